import zlib

import pytest

from scripted_models import follows_collection_date, takes_last_source, takes_latest_revision


@pytest.fixture(scope="session")
def uneven_model():
    """Its habit and its wording vary with the prompt, so that no two of its figures are alike."""

    def model(prompt):
        draw = zlib.crc32(prompt.encode())
        habits = (follows_collection_date, follows_collection_date, takes_last_source, takes_latest_revision)
        answer = habits[draw % 4](prompt)
        return answer if draw % 3 else f"It is {answer}.\n\nThat is all."

    return model


@pytest.fixture(scope="session")
def harness_figures():
    """What a harness must report for one of our own results."""

    def of(swap):
        return {
            "pages": swap.pages,
            "swap_penalty": swap.exact_match.estimate,
            "swap_penalty_low": swap.exact_match.ci[0],
            "swap_penalty_high": swap.exact_match.ci[1],
            "selection_penalty": swap.selection.estimate,
            "selection_penalty_low": swap.selection.ci[0],
            "selection_penalty_high": swap.selection.ci[1],
            "selection_p": swap.selection.p_cluster,
            "earlier_shift": swap.earlier_shift.estimate,
            "earlier_shift_low": swap.earlier_shift.ci[0],
            "earlier_shift_high": swap.earlier_shift.ci[1],
            "earlier_shift_p": swap.earlier_shift.p_cluster,
            "robust_score": swap.robust_score,
            "robust_score_low": swap.robust_ci[0],
            "robust_score_high": swap.robust_ci[1],
            "selected_newer_matches": swap.selection.newer_matches,
            "empty_replies": 0,
        }

    return of
