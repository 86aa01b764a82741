"""A program written against a release keeps working: its module paths, names, parameters and flags."""

import importlib
import json
from pathlib import Path

import pytest

from promises.interface import describe_commands, describe_parameters

RELEASED = json.loads((Path(__file__).parents[1] / "data/release-1.0.0/interface.json").read_text())
BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def parameter_breaks(released, current):
    """How a call that fitted the released parameters could fail, or mean something else."""
    now = {name: (place, kind, default) for place, (name, kind, default) in enumerate(current)}
    for place, (name, kind, default) in enumerate(released):
        if name not in now:
            yield f"lost its parameter {name}"
            continue
        new_place, new_kind, new_default = now.pop(name)
        if kind in BY_POSITION and (new_place, new_kind) != (place, kind):
            yield f"moved its parameter {name}"
        if default != "required" and new_default != default:
            yield f"changed the default of {name} from {default} to {new_default}"
    for name, (_, kind, default) in now.items():
        if default == "required" and not kind.startswith("VAR_"):
            yield f"gained the required parameter {name}"


def name_breaks(value, released):
    if released["parameters"] is not None:
        yield from parameter_breaks(released["parameters"], describe_parameters(value))
    for member, parameters in released["members"].items():
        if not hasattr(value, member):
            yield f"lost its member {member}"
        elif parameters is not None:
            for problem in parameter_breaks(parameters, describe_parameters(getattr(value, member))):
                yield f".{member} {problem}"


def flag_breaks(released, current):
    for flag, old in released.items():
        new = current.get(flag)
        if new is None:
            yield f"lost {flag}"
        elif new["values"] != old["values"] or new["repeatable"] < old["repeatable"]:
            yield f"{flag} takes its values differently"
        elif new["required"] and not old["required"]:
            yield f"{flag} became required"
        elif new["choices"] and not (old["choices"] and set(old["choices"]) <= set(new["choices"])):
            yield f"{flag} lost choices"
    for flag, new in current.items():
        if flag not in released and new["required"]:
            yield f"gained the required {flag}"


@pytest.mark.parametrize("path", RELEASED["modules"])
def test_a_released_module_keeps_its_names_and_parameters(path):
    module = importlib.import_module(path)
    breaks = []
    for name, released in RELEASED["modules"][path].items():
        if hasattr(module, name):
            breaks += [f"{name} {problem}" for problem in name_breaks(getattr(module, name), released)]
        else:
            breaks.append(f"{name} is gone")
    assert breaks == []


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_released_command_keeps_its_flags(command):
    assert list(flag_breaks(RELEASED["commands"][command], describe_commands()[command])) == []


@pytest.mark.parametrize(
    ("changed", "complaint"),
    [
        (lambda first: None, "lost its parameter second"),
        (lambda second, first: None, "moved its parameter first"),
        (lambda first, second=2: None, "changed the default of second from 1 to 2"),
        (lambda first, second=1, *, third: None, "gained the required parameter third"),
    ],
)
def test_a_broken_signature_is_noticed(changed, complaint):
    released = describe_parameters(lambda first, second=1: None)
    assert complaint in parameter_breaks(released, describe_parameters(changed))
