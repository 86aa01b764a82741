"""Swap results drawn at random from a model of known penalty, to measure how often a finding is wrong.

`python tests/support/simulated_pages.py` prints the rates that docs/method.md gives.
"""

from collections import Counter

import numpy as np

from colldate_bench.scoring.finding import PageValues, judge

ACCURACY = 0.85


def _prompts_flip(generator, predicates, penalty):
    """Each prompt is right or wrong by itself, on pages of unequal difficulty."""
    accuracy = generator.beta(10 * ACCURACY, 10 * (1 - ACCURACY), len(predicates))[:, None]
    newer = generator.random((len(predicates), 2)) < accuracy
    older = generator.random((len(predicates), 2)) < accuracy * (1 - penalty / ACCURACY)
    return newer, older


def _predicates_differ(generator, predicates, penalty):
    """Each predicate leans its own way, by up to 10 points, around the true penalty."""
    lean = generator.uniform(-0.1, 0.1, predicates.max() + 1)[predicates][:, None]
    newer = generator.random((len(predicates), 2)) < ACCURACY
    older = generator.random((len(predicates), 2)) < ACCURACY - penalty + lean
    return newer, older


def _predicates_flip(generator, predicates, penalty):
    """The hardest case: the whole penalty comes from a few predicates that always flip."""
    flips = (generator.random(predicates.max() + 1) < penalty)[predicates][:, None]
    newer = np.ones((len(predicates), 2), bool)
    return newer, newer & ~flips


MODELS = {"prompts flip": _prompts_flip, "predicates differ": _predicates_differ, "predicates flip": _predicates_flip}


def finding_rates(model, pages, penalty, runs):
    """The share of runs with each finding. There are two pages to a predicate, as in the main cohort."""
    generator = np.random.default_rng([pages, round(100 * penalty)])
    predicates = np.arange(pages) // 2
    names = list(map(str, predicates))
    findings = Counter()
    for _ in range(runs):
        newer, older = MODELS[model](generator, predicates, penalty)
        # The earlier question has noise of its own and no true shift, which makes a penalty hardest to find.
        first, second = MODELS[model](generator, predicates, 0)
        shifts = {
            "later": PageValues(newer.mean(axis=1) - older.mean(axis=1), names),
            "earlier": PageValues(first.mean(axis=1) - second.mean(axis=1), names),
        }
        findings[judge(shifts, PageValues(1.0 * newer.all(axis=1), names)).finding] += 1 / runs
    return findings


if __name__ == "__main__":
    for model in MODELS:
        for pages in (30, 64, 150):
            ignoring = finding_rates(model, pages, 0, 1000)
            moved = finding_rates(model, pages, 0.15, 1000)
            print(
                f"{model}, {pages} pages. No penalty: affected {ignoring['affected']:.1%}, "
                f"unaffected {ignoring['unaffected']:.1%}. "
                f"Penalty 15: affected {moved['affected']:.1%}, unaffected {moved['unaffected']:.1%}"
            )
