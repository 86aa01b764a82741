"""The warnings of results.json: what to know before reading a run's figures."""

from collections import Counter
from collections.abc import Iterator, Sequence

from colldate_bench.engines.thinking import only_reasoned
from colldate_bench.runs.folder import Run
from colldate_bench.scoring.scores import ScoreTable
from colldate_bench.studies.records import field_value

_NOTABLE_SHARE = 0.05


def _incomplete(run: Run, tables: Sequence[ScoreTable], outcomes: Counter[str]) -> Iterator[str]:
    unanswered = outcomes["failed"] + outcomes["not_asked"]
    if not unanswered:
        return
    pages_dropped = sum(table.pages_dropped for table in tables)
    yield (
        f"Incomplete: {unanswered:,} of {outcomes.total():,} prompts have no reply. This preview drops "
        f"{pages_dropped:,} whole pages. Run the same command again to finish."
    )
    errors = (run.replies[key].error for key in sorted(run.missing) if key in run.replies)
    if error := next(errors, None):
        yield f"A request failed with: {error}"


def _unscorable(run: Run, outcomes: Counter[str]) -> Iterator[str]:
    total = outcomes.total()
    if outcomes["cut_off"] > _NOTABLE_SHARE * total:
        yield f"{outcomes['cut_off'] / total:.0%} of replies were cut off by the token cap (--max-tokens)."
    if outcomes["refused"] > _NOTABLE_SHARE * total:
        yield f"{outcomes['refused'] / total:.0%} of prompts were refused. A refusal counts as a wrong answer."
    planned = (run.replies.get(key) for key in {entry.key for entry in run.entries})
    if misplaced := sum(only_reasoned(reply) for reply in planned if reply):
        yield (
            f"{misplaced:,} replies ended with text in the reasoning field alone, and count as empty. "
            "Check the server's reasoning parser."
        )


def _blank(tables: Sequence[ScoreTable]) -> Iterator[str]:
    for study in dict.fromkeys(table.study.name for table in tables):
        own = [table for table in tables if table.study.name == study]
        total = sum(outcomes.total() for table in own for outcomes in table.outcomes.values())
        blanks: Counter[str] = sum((table.blanks for table in own), Counter())
        if blanks["empty"] > _NOTABLE_SHARE * total:
            share = blanks["empty"] / total
            yield f"{share:.0%} of the replies to {study} are empty or unfinished thinking. They count as wrong."
        if blanks["unread"] > _NOTABLE_SHARE * total:
            share = blanks["unread"] / total
            yield f"{share:.0%} of the replies to {study} pick neither A nor B, so its exact match says little."


def _is_dated_after(table: ScoreTable, clock: str) -> bool:
    conditions = table.study.conditions.values()
    assigned = {value for condition in conditions for value in (condition.older, condition.newer) if value}
    shown = (field_value(value, item, item.newer) for value in assigned for item in table.items)
    return any(value[:1].isdigit() and value > clock for value in shown)


def warnings_of(run: Run, tables: Sequence[ScoreTable], outcomes: Counter[str]) -> Iterator[str]:
    spec = run.spec
    yield from _incomplete(run, tables, outcomes)
    if spec.shard:
        yield f"This is shard {spec.shard} alone. Join the shards with `colldate-bench merge`."
    yield from _unscorable(run, outcomes)
    yield from _blank(tables)
    if spec.observed.notes.get("template_shows_clock"):
        clock = spec.setup.clock
        studies = dict.fromkeys(table.study.name for table in tables if _is_dated_after(table, clock))
        if studies:
            yield f"The chat template says that today is {clock}; {', '.join(studies)} assigns later dates."
