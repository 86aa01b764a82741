"""One row a reply, with its place in the plan and its scores, for analysis in pandas or R."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from colldate_bench.engines.mode import mode_of
from colldate_bench.runs.entry import read_run_or_entry
from colldate_bench.runs.folder import Run
from colldate_bench.runs.plan import PlanLine
from colldate_bench.scoring.scores import answer_to, metrics_of, page_of, score_answer
from colldate_bench.studies.builtin import for_split
from colldate_bench.studies.records import Condition
from colldate_builder.item import Item
from colldate_builder.support.checks import checked

# A prompt that was asked a second time counts in no study's figures, so its row has this study.
REPEAT = "repeat"
_MATCHES = ("em", "later_em", "earlier_em", "later_mention", "earlier_mention", "later_only", "earlier_only")


class ReplyRow(msgspec.Struct, kw_only=True):
    """Scores are 0 or 1, and None where there is no reply or the task is a likelihood."""

    model: str
    mode: str
    edition: str
    study: str
    split: str
    item: str
    title: str
    predicate: str
    cue: str | None
    condition: str
    question: str
    order: str | None
    labeling: int
    seed: int
    counted: bool
    outcome: str
    text: str | None = None
    answer: str | None = None
    earlier_answer: str
    later_answer: str
    selected: str | None = None
    right: int | None = None
    em: int | None = None
    later_em: int | None = None
    earlier_em: int | None = None
    later_mention: int | None = None
    earlier_mention: int | None = None
    later_only: int | None = None
    earlier_only: int | None = None
    logprob: float | None = None
    output_tokens: int | None = None
    key: str
    repeat_of: str | None


def _order(entry: PlanLine, condition: Condition) -> str | None:
    if len(condition.orders) == 1:
        return None
    return "newer first" if entry.newer_first else "older first"


def _add_reply(row: ReplyRow, run: Run, item: Item, condition: Condition) -> None:
    reply = run.replies[row.key]
    if condition.task == "likelihood":
        row.logprob = reply.logprob
        return
    row.text = reply.text
    row.output_tokens = reply.output_tokens
    row.answer = answer_to(run, row.key)
    score = score_answer(row.answer, item, condition, row.labeling, run.spec.protocol)
    row.selected = score.selected
    metrics = metrics_of(score, condition.question)
    row.right = int(metrics["selected"])
    for column in _MATCHES:
        setattr(row, column, int(metrics[column]))


def rows_of(run: Run) -> Iterator[ReplyRow]:
    """In the plan's order. A reply that two studies share has a row in each."""
    spec = run.spec
    studies = {(task.study, task.split): for_split(spec.studies[task.study], task.split) for task in spec.tasks}
    missing = run.missing
    unfinished = {page_of(entry) for entry in run.entries if entry.key in missing and not entry.repeat_of}
    planned = filter(None, (run.replies.get(entry.key) for entry in run.entries))
    mode = mode_of(spec.setup, spec.observed, planned)
    for entry in run.entries:
        item = run.items[entry.split, entry.item]
        condition = studies[entry.study, entry.split].conditions[entry.condition]
        reply = run.replies.get(entry.key)
        row = ReplyRow(
            model=spec.setup.model,
            mode=mode,
            edition=spec.dataset.edition,
            study=REPEAT if entry.repeat_of else entry.study,
            split=entry.split,
            item=item.id,
            title=item.title,
            predicate=item.predicate,
            cue=item.cue,
            condition=entry.condition,
            question="later" if condition.question == "t1" else "earlier",
            order=_order(entry, condition),
            labeling=entry.labeling,
            seed=entry.seed,
            counted=page_of(entry) not in unfinished and not entry.repeat_of,
            outcome=reply.outcome if reply else "not_asked",
            earlier_answer=item.earlier_answer,
            later_answer=item.later_answer,
            key=entry.key,
            repeat_of=entry.repeat_of,
        )
        if entry.key not in missing:
            _add_reply(row, run, item, condition)
        yield row


def read_rows(folder: str | Path) -> list[dict[str, Any]]:
    """One dict for each reply of a run folder or a leaderboard entry, ready for `pandas.DataFrame`.

    The keys are the columns of `colldate-bench rows`. Rows whose `counted` is true give the run's figures.
    """
    run = read_run_or_entry(Path(checked(folder, str, "folder")))
    return [msgspec.structs.asdict(row) for row in rows_of(run)]
