"""Describes the installed colldate's interface as plain data.

With a release installed, `python tests/promises/interface.py > tests/data/release-VERSION/interface.json` freezes it.
"""

import argparse
import ast
import dataclasses
import importlib
import inspect
import json
import pkgutil
from unittest import mock

PACKAGES = ("colldate_builder", "colldate_bench", "colldate_leaderboard")
COMMANDS = {
    "colldate-build": "colldate_builder.cli",
    "colldate-bench": "colldate_bench.cli",
    "colldate-audit": "colldate_bench.audit.cli",
    "colldate-board": "colldate_leaderboard.cli",
}
# colldate-bench picks a parser by its first word, so its commands are not subparsers.
BENCH_COMMANDS = ("studies", "report", "compare", "merge")


def describe_default(default):
    """Plain values are compared. Of any other default, only that there is one."""
    if default is inspect.Parameter.empty:
        return "required"
    if default is None or type(default) in (bool, int, float, str):
        return repr(default)
    return "optional"


def describe_parameters(function):
    parameters = inspect.signature(function).parameters.values()
    return [[each.name, each.kind.name, describe_default(each.default)] for each in parameters]


def _builds_records(cls):
    return hasattr(cls, "__struct_fields__") or hasattr(cls, "_fields") or dataclasses.is_dataclass(cls)


def _describe_class(cls):
    members = {}
    for name, member in vars(cls).items():
        if name.startswith("_"):
            continue
        members[name] = describe_parameters(member) if inspect.isfunction(member) else None
    has_constructor = _builds_records(cls) or "__init__" in vars(cls)
    is_protocol = getattr(cls, "_is_protocol", False)
    parameters = describe_parameters(cls) if has_constructor and not is_protocol else None
    return {"parameters": parameters, "members": members}


def _describe_value(value):
    if inspect.isclass(value) and value.__module__.startswith(PACKAGES):
        return _describe_class(value)
    if inspect.isfunction(inspect.unwrap(value)):
        return {"parameters": describe_parameters(value), "members": {}}
    return {"parameters": None, "members": {}}


def _own_names(module):
    """The public names that a module defines or lists in `__all__`, without those that it merely imports."""
    names = list(getattr(module, "__all__", ()))
    for statement in ast.parse(inspect.getsource(module)).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names.append(statement.name)
        elif isinstance(statement, ast.Assign):
            targets = [node for target in statement.targets for node in ast.walk(target)]
            names += [target.id for target in targets if isinstance(target, ast.Name)]
        elif isinstance(statement, ast.AnnAssign):
            names.append(statement.target.id)
    return [name for name in names if not name.startswith("_")]


def describe_modules():
    described = {}
    for package in map(importlib.import_module, PACKAGES):
        inner = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        for name in [package.__name__, *(found.name for found in inner)]:
            module = importlib.import_module(name)
            described[name] = {own: _describe_value(getattr(module, own)) for own in _own_names(module)}
    return described


class _Parsed(Exception):
    pass


def _parser_of(module, *words):
    def stop(parser, *_):
        raise _Parsed(parser)

    with mock.patch.object(argparse.ArgumentParser, "parse_args", stop):
        try:
            importlib.import_module(module).main(list(words))
        except _Parsed as parsed:
            return parsed.args[0]
    raise AssertionError(f"{module} parsed no arguments")


def _add_flags(command, parser, described):
    flags = described[command] = {}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, subparser in action.choices.items():
                _add_flags(f"{command} {name}", subparser, described)
            continue
        for flag in action.option_strings or [action.dest]:
            flags[flag] = {
                "values": action.nargs,
                "required": action.required,
                "repeatable": isinstance(action, argparse._AppendAction),
                "choices": list(action.choices) if action.choices else None,
            }


def describe_commands():
    described = {}
    for command, module in COMMANDS.items():
        _add_flags(command, _parser_of(module), described)
    for word in BENCH_COMMANDS:
        _add_flags(f"colldate-bench {word}", _parser_of(COMMANDS["colldate-bench"], word), described)
    return described


def _one_line_a_name(groups):
    blocks = []
    for group, names in groups.items():
        lines = ",".join(f"\n  {json.dumps(name)}: {json.dumps(value)}" for name, value in names.items())
        blocks.append(f"\n {json.dumps(group)}: {{{lines}}}")
    return "{" + ",".join(blocks) + "}"


if __name__ == "__main__":
    modules = _one_line_a_name(describe_modules())
    commands = _one_line_a_name(describe_commands())
    print(f'{{"modules": {modules},\n"commands": {commands}}}')
