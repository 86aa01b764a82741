"""Scores a run's replies into one table for each study and split."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, NamedTuple, get_args

import numpy as np

from colldate_bench.engines.protocol import Reply
from colldate_bench.engines.thinking import final_answer
from colldate_bench.runs.folder import Run
from colldate_bench.runs.plan import PlanLine
from colldate_bench.scoring.choice import chosen_label
from colldate_bench.scoring.grouping import grouped
from colldate_bench.scoring.selection import Selected, select, selection_of
from colldate_bench.scoring.statistics import Bools, Effect, Floats, effect, tidy
from colldate_bench.studies.builtin import CLOSED_BOOK, for_split
from colldate_bench.studies.prompts import PROTOCOL
from colldate_bench.studies.records import Condition, Contrast, Metric, Study, selects
from colldate_builder.item import Item
from colldate_builder.matching import Match, match

METRICS: tuple[Metric, ...] = get_args(Metric)

# What keeps a reply from showing what the model would answer. "unread" is a choice that names neither letter.
Flaw = Literal["cut_off", "refused", "empty", "unread"]
FLAWS: tuple[Flaw, ...] = get_args(Flaw)
BLANK: tuple[Flaw, ...] = ("refused", "empty")

_COLUMNS = (*METRICS, *FLAWS)


class Score(NamedTuple):
    """`selected` says which answer a reply gives: "later", "earlier", "both" or "neither".

    The `_em` fields are exact match, and the `_mention` fields say whether an alias occurs at all.
    """

    selected: Selected
    later_em: bool
    earlier_em: bool
    later_mention: bool
    earlier_mention: bool

    @property
    def later_only(self) -> bool:
        return self.later_mention and not self.earlier_mention

    @property
    def earlier_only(self) -> bool:
        return self.earlier_mention and not self.later_mention


def _match(answer: str, item: Item, condition: Condition, labeling: int) -> Match:
    if condition.task != "choice":
        return match(answer, item.later_aliases, item.earlier_aliases, item.language)
    label = chosen_label(answer)
    later = label == labeling
    earlier = label == 1 - labeling
    return Match(later, earlier, later, earlier)


def page_of(entry: PlanLine) -> tuple[str, str, str]:
    """The entries that share it count together, or not at all."""
    return entry.study, entry.split, entry.item


def answer_to(run: Run, key: str) -> str:
    """The run's reply to that request, without its thinking."""
    return final_answer(run.replies[key], run.spec.setup.decoding.thinking)


def selected_on(item: Item, answer: str, protocol: int) -> Selected:
    return select(answer, item.later_aliases, item.earlier_aliases, item.title, item.language, protocol)


def score_answer(answer: str, item: Item, condition: Condition, labeling: int = 0, protocol: int = PROTOCOL) -> Score:
    """`answer` is a reply without its thinking. A choice with no letter may still select an option by its text."""
    found = _match(answer, item, condition, labeling)
    if found.later_em or found.earlier_em:
        return Score(selection_of(found.later_em, found.earlier_em), *found)
    return Score(selected_on(item, answer, protocol), *found)


def metrics_of(score: Score, question: str) -> dict[str, bool]:
    """`em` and `selected` are about the answer that is right for the question."""
    asks_later = question == "t1"
    return {
        "em": score.later_em if asks_later else score.earlier_em,
        "later_em": score.later_em,
        "earlier_em": score.earlier_em,
        "later_mention": score.later_mention,
        "earlier_mention": score.earlier_mention,
        "later_only": score.later_only,
        "earlier_only": score.earlier_only,
        "selected": score.selected == ("later" if asks_later else "earlier"),
        "later_selected": score.selected == "later",
        "earlier_selected": score.selected == "earlier",
    }


class ByPage(NamedTuple):
    items: list[Item]
    values: Floats


@dataclass
class ScoreTable:
    """The pages with every reply in, by id. Each condition's array is pages x seeds x orders x labelings x columns.

    The columns are a reply's metrics, and then its flaws. `selections` has each scored reply, by its request's key.
    """

    study: Study
    split: str
    items: list[Item]
    scores: dict[str, Floats]
    outcomes: dict[str, Counter[str]]
    pages_dropped: int
    borrowed_hits: dict[str, bool] | None
    selections: dict[str, Selected]

    def on_pages(self, ids: Collection[str]) -> "ScoreTable":
        kept = [row for row, item in enumerate(self.items) if item.id in ids]
        scores = {condition: values[kept] for condition, values in self.scores.items()}
        return replace(self, items=[self.items[row] for row in kept], scores=scores)

    def by_seed(self, seeds: Sequence[int]) -> dict[str, "ScoreTable"]:
        """A table for each of the run's seeds."""
        tables = {}
        for column, seed in enumerate(seeds):
            scores = {condition: values[:, [column]] for condition, values in self.scores.items()}
            tables[str(seed)] = replace(self, scores=scores)
        return tables

    def metric(self, condition: str, metric: Metric) -> Floats:
        """Pages x seeds x orders."""
        values = self.scores[condition][..., METRICS.index(metric)]
        if metric == "margin":
            return values[..., 0] - values[..., 1]
        return np.asarray(values.mean(axis=3))

    def by_page(self, condition: str, metric: Metric) -> Floats:
        return np.asarray(self.metric(condition, metric).mean(axis=(1, 2)))

    def level(self, name: str, metric: Metric) -> float:
        """The mean under a condition, or under a group of them: in percent, or in nats for a margin."""
        by_page = [self.by_page(condition, metric) for condition in self.study.groups.get(name, (name,))]
        return tidy(np.mean(by_page) * scale_of(metric))

    def _flawed(self, flaws: Sequence[Flaw], conditions: Iterable[str]) -> Bools:
        """Pages x their replies under these conditions: whether each has one of the flaws."""
        columns = [_COLUMNS.index(flaw) for flaw in flaws]
        shape = (len(self.items), -1, len(flaws))
        replies = np.hstack([self.scores[condition][..., columns].reshape(shape) for condition in conditions])
        return np.asarray(replies.any(axis=2))

    def usable(self, conditions: Iterable[str]) -> Bools:
        """The pages on which no reply under these conditions has a flaw."""
        return np.asarray(~self._flawed(FLAWS, conditions).any(axis=1))

    def share(self, flaws: Sequence[Flaw], conditions: Sequence[str] = ()) -> float:
        """The percentage of replies with one of these flaws, under the conditions given or else under all."""
        flawed = self._flawed(flaws, conditions or self.scores)
        return 100 * int(flawed.sum()) / flawed.size

    def share_in_words(self, flaws: Sequence[Flaw], conditions: Sequence[str] = ()) -> str:
        """It names the condition that has most of them, if that stands out: the dates may be the cause."""
        share = self.share(flaws, conditions)
        by_condition = {condition: self.share(flaws, [condition]) for condition in conditions or self.scores}
        worst = max(by_condition, key=by_condition.__getitem__)
        if by_condition[worst] <= 1.5 * share:
            return f"{share:.0f}% of the replies"
        return f"{share:.0f}% of the replies ({by_condition[worst]:.0f}% under {worst})"

    def closed_book_hits(self) -> dict[str, bool]:
        if self.borrowed_hits is not None:
            return self.borrowed_hits
        if CLOSED_BOOK not in self.scores:
            return {}
        exact = self.by_page(CLOSED_BOOK, "em")
        return {item.id: bool(em) for item, em in zip(self.items, exact, strict=True)}

    def differences(self, contrast: Contrast, metric: Metric | None = None) -> ByPage:
        """The contrast's pages, and its value on each."""
        hits = self.closed_book_hits()
        chosen = [row for row, item in enumerate(self.items) if selects(contrast.pages, item, hits.get(item.id))]
        parts = [weight * self.by_page(name, metric or contrast.metric) for name, weight in contrast.weights.items()]
        return ByPage([self.items[row] for row in chosen], np.sum(parts, axis=0)[chosen])


def clusters_of(items: list[Item]) -> list[str] | None:
    if any(item.fictional for item in items):
        return None
    return [item.predicate for item in items]


def scale_of(metric: Metric) -> int:
    """Shares are given in points, and a margin in nats."""
    return 1 if metric == "margin" else 100


def page_effect(items: list[Item], differences: Floats, metric: Metric = "em") -> Effect:
    return effect(differences, clusters_of(items), scale_of(metric))


def _row(values: Mapping[str, float]) -> tuple[float, ...]:
    return tuple(values.get(column, 0.0) for column in _COLUMNS)


@cache
def _answer_row(score: Score, question: str, *flaws: str) -> tuple[float, ...]:
    return _row(metrics_of(score, question) | dict.fromkeys(flaws, True))


def _flaws_of(reply: Reply, answer: str, condition: Condition) -> Iterator[Flaw]:
    if reply.outcome == "cut_off":
        yield "cut_off"
    if reply.outcome == "refused":
        yield "refused"
    elif not answer:
        yield "empty"
    elif condition.task == "choice" and chosen_label(answer) is None:
        yield "unread"


def _unscored(pages: int, seeds: int, condition: Condition) -> Floats:
    return np.full((pages, seeds, len(condition.orders), len(condition.labelings), len(_COLUMNS)), np.nan)


def _table(run: Run, study: Study, split: str, entries: list[PlanLine]) -> ScoreTable:
    ids = sorted({entry.item for entry in entries})
    page_rows = {item: row for row, item in enumerate(ids)}
    seed_columns = {seed: column for column, seed in enumerate(run.spec.setup.seeds)}
    scores = {name: _unscored(len(ids), len(seed_columns), each) for name, each in study.conditions.items()}
    outcomes: dict[str, Counter[str]] = {name: Counter() for name in study.conditions}
    selections = {}
    page = ""
    page_scores: dict[tuple[str, str, int], Score] = {}  # A page's prompts come together, and get few distinct answers.
    for entry in entries:
        reply = run.replies.get(entry.key)
        outcomes[entry.condition][reply.outcome if reply else "not_asked"] += 1
        if reply is None or reply.outcome == "failed":
            continue
        condition = study.conditions[entry.condition]
        place = (page_rows[entry.item], seed_columns[entry.seed], int(entry.newer_first), entry.labeling)
        if condition.task == "likelihood":
            scores[entry.condition][place] = _row({"margin": reply.logprob or 0.0})
            continue
        answer = answer_to(run, entry.key)
        if entry.item != page:
            page, page_scores = entry.item, {}
        said = (answer, condition.task, entry.labeling)
        if said not in page_scores:
            item = run.items[split, page]
            page_scores[said] = score_answer(answer, item, condition, entry.labeling, run.spec.protocol)
        score = page_scores[said]
        scores[entry.condition][place] = _answer_row(score, condition.question, *_flaws_of(reply, answer, condition))
        selections[entry.key] = score.selected

    # A preview drops whole pages: a missing arm must never move a score.
    lacks_a_reply = np.any([np.isnan(values).any(axis=(1, 2, 3, 4)) for values in scores.values()], axis=0)
    kept_rows = np.flatnonzero(~lacks_a_reply)
    return ScoreTable(
        study,
        split,
        items=[run.items[split, ids[row]] for row in kept_rows],
        scores={name: values[kept_rows] for name, values in scores.items()},
        outcomes=outcomes,
        pages_dropped=len(ids) - len(kept_rows),
        borrowed_hits=run.spec.closed_book_hits.get(split),
        selections=selections,
    )


def score_run(run: Run) -> Iterator[ScoreTable]:
    counted = (entry for entry in run.entries if entry.repeat_of is None)
    by_task = grouped(counted, lambda entry: (entry.study, entry.split))
    for task in run.spec.tasks:
        if entries := by_task.get((task.study, task.split)):
            study = for_split(run.spec.studies[task.study], task.split)
            yield _table(run, study, task.split, entries)
