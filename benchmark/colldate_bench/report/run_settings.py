"""A run's settings, in words."""

from collections.abc import Mapping

from msgspec.structs import asdict

from colldate_bench.engines.setup import Setup
from colldate_bench.report.table import Table
from colldate_bench.runs.spec import RunSpec


def in_words(value: object) -> str:
    """A recorded value without Python's brackets and quotes."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Mapping):
        parts = [f"{_spaced(str(name))}: {in_words(inner)}" for name, inner in value.items()]
        return "; ".join(parts) or "none"
    if isinstance(value, list | tuple):
        return ", ".join(map(in_words, value)) or "none"
    return "none" if value is None else str(value)


def _spaced(name: str) -> str:
    return name.replace("_", " ")


def fixes_of(setup: Setup) -> dict[str, str]:
    """What was added to the model as it comes: a prompt's text or an adapter's name, by its kind."""
    fixes = {"system message": setup.system, "prompt template": setup.prompt, "adapter": setup.adapter}
    return {kind: text for kind, text in fixes.items() if text is not None}


def settings_table(spec: RunSpec) -> Table:
    setup = spec.setup
    settings: dict[str, object] = {
        "engine": setup.engine,
        "weights": setup.weights or "not known",
        **fixes_of(setup),
        "engine options": setup.options or None,
    }
    if setup.engine != "function":  # A function gets the prompt alone, and decodes as it likes.
        settings |= {**asdict(setup.decoding), "the chat template's today": setup.clock}
    settings |= {"seeds": setup.seeds, **spec.observed.notes}
    rows = []
    for name, value in settings.items():
        if value is not None:
            rows.append([_spaced(name).capitalize(), in_words(value)])
    return Table("settings", "How the model was asked", ["Setting", "Value"], rows, text_columns=2)
