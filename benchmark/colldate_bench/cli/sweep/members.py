"""The runs of a sweep: one for each model that is listed, and for each checkpoint of a trainer's folder."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from colldate_bench.cli.sweep.sweep_file import Listed
from colldate_bench.report.paper.series import step_of
from colldate_builder.errors import InputError
from colldate_builder.support.files import digest, file_name

PAPER = "paper"
SWEEP = "sweep.json"

_EVERY_CHECKPOINT = "checkpoint-*"
_MODEL_FILES = ("config.json", "adapter_config.json")
# A model's own settings that its folder is named for, so that it can be listed again with other values.
_NAMING = ("revision", "quantize", "dtype", "thinking", "effort", "temperature", "sampled")


class Member(NamedTuple):
    """`name` is its folder's. `label` is for the tables, which choose one themselves where it is empty."""

    name: str
    label: str
    arguments: Namespace


def checkpoints_in(source: str | None) -> list[str]:
    """The checkpoints of a trainer's folder, by step. A folder that is a model itself stands for that model."""
    if not source:
        return []
    folder = Path(source)
    is_pattern = folder.name == _EVERY_CHECKPOINT
    if is_pattern:
        folder = folder.parent
    elif any((folder / name).exists() for name in _MODEL_FILES):
        return []
    steps = {str(path): step_of(str(path)) for path in folder.glob(_EVERY_CHECKPOINT) if path.is_dir()}
    found = sorted((step, path) for path, step in steps.items() if step is not None)
    if is_pattern and not found:
        raise InputError(f"{folder} holds no folder named checkpoint-N.")
    return [path for _, path in found]


def _with(arguments: Namespace, **changes: Any) -> Namespace:
    return Namespace(**vars(arguments) | changes)


def _one_model_each(arguments: Namespace) -> list[Namespace]:
    models, presets = dict.fromkeys(arguments.model), dict.fromkeys(arguments.preset)
    if len(presets) <= 1:
        return [_with(arguments, model=[model]) for model in models] or [arguments]
    if models:
        raise InputError("Several presets cannot go with --model. List them all in a file, for `colldate-bench sweep`.")
    return [_with(arguments, preset=[preset]) for preset in presets]


def _tail(source: str) -> str:
    return "/".join(Path(source).parts[-2:])


def _usual_name(arguments: Namespace, own: dict[str, Any]) -> str:
    parts = [_tail(source) for source in (*(arguments.model or arguments.preset), arguments.adapter) if source]
    parts += [f"{key}-{own[key]}" for key in _NAMING if key in own]
    parts += [f"{key}-{digest(own[key])[:6]}" for key in ("system", "prompt") if key in own]
    return "-".join(parts)


def _members_of(listed: Listed) -> Iterator[Member]:
    for arguments in _one_model_each(listed.arguments):
        models = checkpoints_in(arguments.model[0] if arguments.model else None)
        series = {path: _with(arguments, model=[path]) for path in models}
        series = series or {path: _with(arguments, adapter=path) for path in checkpoints_in(arguments.adapter)}
        if not series:
            yield Member(file_name(listed.name or _usual_name(arguments, listed.own)), listed.name or "", arguments)
        for path, at_step in series.items():
            label = f"{listed.name}/{Path(path).name}" if listed.name else _tail(path)
            name = label if listed.name else _usual_name(at_step, listed.own)
            yield Member(file_name(name), label, at_step)


def members_of(listed: Sequence[Listed]) -> list[Member]:
    members = [member for each in listed for member in _members_of(each)]
    uses = Counter([PAPER, SWEEP, *(member.name for member in members)])
    for place, member in enumerate(members):
        if uses[member.name] > 1:
            # Two paths can end alike, and two servers can use one name.
            source = [member.arguments.model, member.arguments.adapter, member.arguments.base_url]
            members[place] = member._replace(name=f"{member.name}-{digest(source)[:6]}")
    for name, count in Counter(member.name for member in members).items():
        if count > 1:
            raise InputError(f"Two runs would share the folder {name}. Give each its own name in the sweep's file.")
    return members
