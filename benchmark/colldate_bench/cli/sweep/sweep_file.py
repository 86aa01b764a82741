"""Reads a sweep's TOML file. Its keys are the flags of `colldate-bench`, so the command's own parser checks them."""

import json
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from colldate_bench.cli.parser import run_parser
from colldate_builder.errors import InputError
from colldate_builder.support.files import read_toml

Settings = dict[str, Any]

# These say what the whole sweep does, and not what one model is asked.
_OF_THE_COMMAND = ("out", "json", "full", "dry-run", "show", "shard", "help", "version")
_EXAMPLE = 'a [[models]] table for each, with a line such as model = "Qwen/Qwen2.5-7B-Instruct"'


class Listed(NamedTuple):
    """One model as the user lists it. `own` holds the settings that it does not share with the others."""

    arguments: Namespace
    name: str | None = None
    own: Settings = {}  # noqa: RUF012


def _words(key: str, value: Any, is_repeatable: bool) -> Iterator[str]:
    """One setting, as it would be typed."""
    if key == "thinking" and isinstance(value, bool):
        value = "on" if value else "off"
    elif key == "seeds" and isinstance(value, list):
        value = ",".join(map(str, value))
    elif key == "engine-arg" and isinstance(value, dict):
        value = [f"{name}={json.dumps(inner, default=str)}" for name, inner in value.items()]

    if isinstance(value, dict) or (isinstance(value, list) and not is_repeatable):
        raise InputError(f"{key} takes one value")
    for each in value if isinstance(value, list) else [value]:
        if each is True:
            yield f"--{key}"
        elif each is not False:
            yield f"--{key}={each}"


def _refuse(message: str) -> NoReturn:
    raise InputError(message.replace("argument --", ""))


def _parsed(settings: Settings) -> Namespace:
    parser = run_parser()
    parser.error = _refuse  # type: ignore[method-assign]
    words: list[str] = []
    for key, value in settings.items():
        action = parser._option_string_actions.get(f"--{key}")
        if key in _OF_THE_COMMAND:
            raise InputError(f"{key} belongs to the whole command. Give it there, as --{key}")
        if action is None:
            raise InputError(f"{key} is no flag of colldate-bench. See its --help")
        words += _words(key, value, is_repeatable=isinstance(action.default, list))
    return parser.parse_args(words)


def _as_flags(settings: Settings) -> Settings:
    return {key.replace("_", "-"): value for key, value in settings.items()}


def _listed(entry: object, shared: Settings) -> Listed:
    if not isinstance(entry, str | dict):
        raise InputError("it must be a model's name, or a table")
    own = _as_flags({"model": entry} if isinstance(entry, str) else entry)
    name = own.pop("name", None)
    if name is not None and not isinstance(name, str):
        raise InputError("name must be text")
    arguments = _parsed(shared | own)
    if not arguments.model and not arguments.preset:
        raise InputError("it needs a model or a preset")
    return Listed(arguments, name, own)


def read_sweep(path: Path, command: Namespace) -> list[Listed]:
    """A flag of the command comes before a model's own setting, and that before one at the top of the file."""
    if command.model or command.preset:
        raise InputError(f"A sweep takes its models from {path}. Add this one there.")
    shared = _as_flags(read_toml(path, Settings))
    entries = shared.pop("models", None)
    if not entries or not isinstance(entries, list):
        raise InputError(f"{path} lists no models. Give it {_EXAMPLE}.")
    typed = {name: value for name, value in vars(command).items() if value is not None}
    models = []
    for number, entry in enumerate(entries, 1):
        try:
            listed = _listed(entry, shared)
        except InputError as error:
            raise InputError(f"{path}, model {number}: {error}.") from None
        vars(listed.arguments).update(typed)
        models.append(listed)
    return models
