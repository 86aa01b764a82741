"""Scores a run's replies into one table for each study and split."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

import numpy as np

from colldate_bench.engines.protocol import Reply
from colldate_bench.engines.thinking import final_answer
from colldate_bench.runs.folder import Run
from colldate_bench.runs.plan import Entry
from colldate_bench.scoring.statistics import Effect, Floats, effect
from colldate_bench.studies.builtin import CLOSED_BOOK, for_split
from colldate_bench.studies.records import Condition, Contrast, Metric, Study, selects
from colldate_builder.item import Item
from colldate_builder.matching import Match, match

METRICS: tuple[Metric, ...] = get_args(Metric)

_CHOICE = re.compile(
    r"\W*(?i:(?:the )?(?:correct )?(?:answer|option|choice)(?: is)?\W*)?(?:([AB])(?:[.):*\n]|\W*$)|([ab])\W*$)"
)


def chosen_label(answer: str) -> int | None:
    """0 for A and 1 for B. "A new coach" chooses nothing, and nor does a reply that lists both options."""
    found = _CHOICE.match(answer)
    if not found or len(set(re.findall(r"(?m)(?:^|\s)\(?([AB])[.)](?:\s|$)", answer))) > 1:
        return None
    return "AB".index((found[1] or found[2]).upper())


def judge(answer: str, item: Item, condition: Condition, labeling: int) -> Match:
    if condition.task != "choice":
        return match(answer, item.later_aliases, item.earlier_aliases)
    label = chosen_label(answer)
    later, earlier = label == labeling, label == 1 - labeling
    return Match(later, earlier, later, earlier)


@dataclass
class ScoreTable:
    """The pages with every reply in, by id. Each condition's array is pages x seeds x orders x labelings x metrics."""

    study: Study
    split: str
    items: list[Item]
    scores: dict[str, Floats]
    outcomes: dict[str, Counter[str]]
    pages_dropped: int
    borrowed_hits: dict[str, bool] | None

    def metric(self, condition: str, metric: Metric) -> Floats:
        """Pages x seeds x orders."""
        values = self.scores[condition][..., METRICS.index(metric)]
        return values[..., 0] - values[..., 1] if metric == "margin" else values.mean(axis=3)

    def by_page(self, condition: str, metric: Metric) -> Floats:
        return np.asarray(self.metric(condition, metric).mean(axis=(1, 2)))

    def closed_book_hits(self) -> dict[str, bool]:
        if self.borrowed_hits is not None or CLOSED_BOOK not in self.scores:
            return self.borrowed_hits or {}
        return {item.id: bool(em) for item, em in zip(self.items, self.by_page(CLOSED_BOOK, "em"), strict=True)}

    def differences(self, contrast: Contrast, metric: Metric | None = None) -> tuple[list[Item], Floats]:
        hits = self.closed_book_hits()
        chosen = [at for at, item in enumerate(self.items) if selects(contrast.pages, item, hits.get(item.id))]
        parts = [weight * self.by_page(name, metric or contrast.metric) for name, weight in contrast.weights.items()]
        return [self.items[at] for at in chosen], np.sum(parts, axis=0)[chosen]


def clusters_of(items: list[Item]) -> list[str] | None:
    return None if any(item.fictional for item in items) else [item.predicate for item in items]


def page_effect(items: list[Item], differences: Floats, metric: Metric = "em") -> Effect:
    return effect(differences, clusters_of(items), 1 if metric == "margin" else 100)


def _row(reply: Reply, found: Match | None, condition: Condition) -> tuple[float, ...]:
    if found is None:
        return (0, 0, 0, 0, 0, 0, reply.logprob or 0.0)
    right = found.earlier_em if condition.question == "t0" else found.later_em
    return (right, found.later_em, found.earlier_em, found.later_mention, found.later_only, found.earlier_only, 0)


def _table(run: Run, study: Study, split: str, entries: list[Entry]) -> ScoreTable:
    ids = sorted({entry.item for entry in entries})
    pages = {item: at for at, item in enumerate(ids)}
    seeds = {seed: at for at, seed in enumerate(run.spec.setup.seeds)}
    scores = {
        name: np.full((len(ids), len(seeds), len(condition.orders), len(condition.labelings), len(METRICS)), np.nan)
        for name, condition in study.conditions.items()
    }
    outcomes: dict[str, Counter[str]] = {name: Counter() for name in study.conditions}
    for entry in entries:
        reply, condition = run.replies.get(entry.key), study.conditions[entry.condition]
        outcomes[entry.condition][reply.outcome if reply else "not_asked"] += 1
        if reply is None or reply.outcome == "failed":
            continue
        found = None
        if condition.task != "likelihood":
            answer = final_answer(reply, run.spec.setup.decoding.thinking)
            found = judge(answer, run.items[split, entry.item], condition, entry.labeling)
        place = (pages[entry.item], seeds[entry.seed], int(entry.newer_first), entry.labeling)
        scores[entry.condition][place] = _row(reply, found, condition)
    # A preview drops whole pages: a missing arm must never move a score.
    whole = ~np.any([np.isnan(values).any(axis=(1, 2, 3, 4)) for values in scores.values()], axis=0)
    items = [run.items[split, item] for item, kept in zip(ids, whole, strict=True) if kept]
    kept_scores = {name: values[whole] for name, values in scores.items()}
    return ScoreTable(
        study, split, items, kept_scores, outcomes, len(ids) - len(items), run.spec.closed_book_hits.get(split)
    )


def score_run(run: Run) -> Iterator[ScoreTable]:
    by_task: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in run.entries:
        if entry.repeat_of is None:
            by_task[entry.study, entry.split].append(entry)
    for task in run.spec.tasks:
        if entries := by_task.get((task.study, task.split)):
            yield _table(run, for_split(run.spec.studies[task.study], task.split), task.split, entries)
