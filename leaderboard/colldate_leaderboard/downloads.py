"""The rows of leaderboard.csv and leaderboard.json. Each column of figures names its metric."""

from colldate_bench.report.run_settings import in_words
from colldate_bench.scoring.statistics import Effect
from colldate_bench.scoring.swap_result import Penalty
from colldate_leaderboard.labels import changes_of
from colldate_leaderboard.standings import Standing

Columns = dict[str, object]


def _effect_columns(name: str, effect: Effect | None) -> Columns:
    names = (name, f"{name}_low", f"{name}_high", f"{name}_p", f"{name}_p_cluster")
    if effect is None:
        return dict.fromkeys(names)
    return dict(zip(names, (effect.estimate, *effect.ci, effect.p, effect.p_cluster), strict=True))


def _penalty_columns(metric: str, penalty: Penalty) -> Columns:
    levels = {f"{metric}_newer_matches": penalty.newer_matches, f"{metric}_older_matches": penalty.older_matches}
    return levels | _effect_columns(f"{metric}_penalty", penalty)


def record_of(row: Standing) -> Columns:
    listing = row.listing
    swap = row.swap
    trained_on = listing.submission.trained_on
    changes = changes_of(listing.submission)
    score, low, high = (swap.robust_score, *swap.robust_ci) if row.has_score else (None, None, None)
    difference = row.difference
    return {
        "edition": listing.edition,
        "protocol": listing.protocol,
        "split": row.split,
        "rank": row.rank,
        "entry": listing.name,
        "model": listing.results.model,
        "mode": listing.label.mode,
        "precision": listing.precision,
        "track": listing.label.track,
        "mitigation": in_words(changes) if changes else None,
        "trained_on": "unknown" if trained_on is None else in_words(trained_on),
        "status": listing.status,
        "pages": swap.pages,
        "finding": row.finding,
        "robust_score": score,
        "robust_score_low": low,
        "robust_score_high": high,
        **_penalty_columns("selection", swap.selection),
        **_effect_columns("selection_earlier_shift", swap.earlier_shift),
        **_penalty_columns("exact_match", swap.exact_match),
        "exact_match_informative": swap.exact_match.informative,
        "repeat_of": row.repeat_of,
        "plain_entry": difference.plain.listing.name if difference else None,
        **_effect_columns("robust_score_change", difference.robust_score if difference else None),
        **_effect_columns("selection_penalty_change", difference.penalty if difference else None),
    }
