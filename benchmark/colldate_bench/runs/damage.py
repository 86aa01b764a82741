"""Notices a plan that has lost lines, which would otherwise pass for a smaller, complete run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from colldate_bench.runs.plan import PlanLine, Task
from colldate_bench.runs.spec import RunSpec
from colldate_bench.studies.builtin import for_split
from colldate_builder.item import Item

_Items = Mapping[tuple[str, str], Item]


def _task_problems(task: Task, spec: RunSpec, items: _Items, lines_by_page: Counter[str]) -> Iterator[str]:
    study = for_split(spec.studies[task.study], task.split)
    expected_lines = len(spec.setup.seeds) * sum(len(condition.arrangements) for condition in study.conditions.values())
    if any(lines != expected_lines for lines in lines_by_page.values()):
        yield f"a page of {task.study} on {task.split} does not have its {expected_lines} prompts"
    if spec.shard and task.limit:
        return  # How many of the limited pages fell to this shard is known only once the shards are merged.
    of_split = [item for (split, _), item in items.items() if split == task.split]
    expected_pages = len(task.takes(study, of_split))
    if len(lines_by_page) != expected_pages:
        yield f"{task.study} on {task.split} has {len(lines_by_page)} of its {expected_pages} pages"


def _repeat_problems(spec: RunSpec, entries: Sequence[PlanLine]) -> Iterator[str]:
    if spec.shard or not spec.repeat:
        return
    studies = {(task.study, task.split): for_split(spec.studies[task.study], task.split) for task in spec.tasks}
    generating = set()
    for entry in entries:
        condition = studies[entry.study, entry.split].conditions[entry.condition]
        if entry.repeat_of is None and condition.task != "likelihood":
            generating.add(entry.key)
    expected = min(spec.repeat, len(generating))
    found = sum(entry.repeat_of is not None for entry in entries)
    if found != expected:
        yield f"it has {found} of its {expected} repeats"


def plan_problems(spec: RunSpec, items: _Items, entries: Sequence[PlanLine]) -> Iterator[str]:
    """How the stored plan differs from the one that the run's settings and items imply."""
    lines: dict[tuple[str, str], Counter[str]] = {(task.study, task.split): Counter() for task in spec.tasks}
    for entry in entries:
        if (entry.split, entry.item) not in items or (entry.study, entry.split) not in lines:
            yield "it names a page or a study that the run lacks"
            return
        if entry.repeat_of is None:
            lines[entry.study, entry.split][entry.item] += 1
    for task in spec.tasks:
        yield from _task_problems(task, spec, items, lines[task.study, task.split])
    if items.keys() - {(entry.split, entry.item) for entry in entries}:
        yield "a page has no prompts"
    yield from _repeat_problems(spec, entries)
