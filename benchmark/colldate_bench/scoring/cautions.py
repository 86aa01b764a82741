"""The warnings of results.json: what to know before reading a run's figures."""

from collections import Counter
from collections.abc import Iterator, Sequence

from colldate_bench.engines.protocol import Reply
from colldate_bench.engines.thinking import only_reasoned
from colldate_bench.runs.folder import Run
from colldate_bench.scoring.scores import Flaw, ScoreTable
from colldate_bench.studies.records import field_value
from colldate_builder.errors import option

_NOTABLE_SHARE = 5.0  # Percent of replies.
_NOTABLE_SHARE_OF_A_CONDITION = 20.0
_NOTABLE_SHARE_OF_HEDGES = 20.0


def _incomplete(run: Run, tables: Sequence[ScoreTable], prompts: int) -> Iterator[str]:
    missing = sorted(run.missing)
    if not missing:
        return
    pages_dropped = sum(table.pages_dropped for table in tables)
    yield (
        f"Incomplete: {len(missing):,} of {prompts:,} prompts have no reply. This preview drops "
        f"{pages_dropped:,} whole pages. Run the same command again to finish."
    )
    errors = (run.replies[key].error for key in missing if key in run.replies)
    if error := next(errors, None):
        yield f"A request failed with: {error}"


def _flawed(table: ScoreTable) -> Iterator[str]:
    """Each split is judged alone, and each condition: pooled, the flaws of one would hide among the others."""
    consequences: dict[Flaw, str] = {
        "cut_off": f"were cut off by the token cap ({option('max_tokens')})",
        "refused": "were refused. A refusal counts as a wrong answer",
        "empty": "are empty or unfinished thinking. They count as wrong",
        "unread": "pick neither A nor B, so its exact match says little",
    }
    for flaw, consequence in consequences.items():
        in_worst_condition = max(table.share([flaw], [condition]) for condition in table.scores)
        if table.share([flaw]) > _NOTABLE_SHARE or in_worst_condition > _NOTABLE_SHARE_OF_A_CONDITION:
            yield f"In {table.study.name} on {table.split}, {table.share_in_words([flaw])} {consequence}."
    selections = Counter(table.selections.values())
    if 100 * selections["both"] > _NOTABLE_SHARE_OF_HEDGES * selections.total():
        yield (
            f"In {table.study.name} on {table.split}, {selections['both'] / selections.total():.0%} of the replies "
            "name both answers. They count as wrong, even where one of the two is meant."
        )


def _is_dated_after(table: ScoreTable, clock: str) -> bool:
    conditions = table.study.conditions.values()
    assigned = {value for condition in conditions for value in (condition.older, condition.newer) if value}
    shown = (field_value(value, item, item.newer) for value in assigned for item in table.items)
    return any(value[:1].isdigit() and value > clock for value in shown)


def warnings_of(run: Run, tables: Sequence[ScoreTable], replies: Sequence[Reply | None]) -> Iterator[str]:
    """`replies` has one for each prompt of the plan, or None where it was not asked."""
    spec = run.spec
    yield from _incomplete(run, tables, len(replies))
    if spec.shard:
        yield f"This is shard {spec.shard} alone. Join the shards with `colldate-bench merge`."
    for task in spec.tasks:
        if task.filters:
            yield f"Filtered: {task.study} on {task.split} asks only the pages {task.filters}."
    if spec.protocol == 1:
        yield (
            "This run is of protocol 1, whose finding and robust score a shortcut can earn. To bring it to protocol 2, "
            f"run the model into another folder, and give this one as {option('reuse', 'FOLDER')}."
        )
    for table in tables:
        if table.items:
            yield from _flawed(table)
    if misplaced := sum(only_reasoned(reply) for reply in replies if reply):
        yield (
            f"{misplaced:,} replies ended with text in the reasoning field alone, and count as empty. "
            "Check the server's reasoning parser."
        )
    if spec.observed.notes.get("template_shows_clock"):
        clock = spec.setup.clock
        studies = dict.fromkeys(table.study.name for table in tables if _is_dated_after(table, clock))
        if studies:
            yield f"The chat template says that today is {clock}; {', '.join(studies)} assigns later dates."
