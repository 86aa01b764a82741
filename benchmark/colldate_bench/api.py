"""The Python interface. Import these names from `colldate_bench`."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from colldate_bench.audit.auditor import audit_log
from colldate_bench.audit.findings import Findings
from colldate_bench.audit.keys import LogOptions
from colldate_bench.engines.protocol import Engine, Reply, Request
from colldate_bench.engines.registry import open_model
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Sampling
from colldate_bench.experiment import Selection, new_spec, run_experiment, score
from colldate_bench.runs.folder import read_run
from colldate_bench.runs.plan import pages_of
from colldate_bench.scoring.compare import Comparison, compare_runs
from colldate_bench.scoring.results import Results
from colldate_bench.studies.records import COHORTS, Condition, Contrast, Study, Wording
from colldate_builder.dataset import Dataset
from colldate_builder.dataset.loading import load
from colldate_builder.errors import InputError, unknown
from colldate_builder.item import PAIRED, Item
from colldate_builder.support.checks import NonNegative, Positive, checked

__all__ = [
    "Condition",
    "Contrast",
    "Engine",
    "EngineSettings",
    "Findings",
    "Item",
    "LogOptions",
    "Reply",
    "Request",
    "Results",
    "Sampling",
    "Study",
    "Wording",
    "audit_log",
    "compare_folders",
    "load_items",
    "read_results",
    "run",
]


def _path(value: str | Path, name: str) -> Path:
    return Path(checked(value, str, name))


def _load(dataset: str | Path | None) -> Dataset:
    checked(dataset, str | None, "dataset")
    return load(dataset)


def _listed(value: object) -> list[Any]:
    """One value and a list of values are both welcome."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(value)
    return [value]


def load_items(split: str = PAIRED, *, dataset: str | Path | None = None, limit: int | None = None) -> list[Item]:
    """The items of a split, in the order that `--limit` takes them.

    `dataset` is a folder, a Hub id or an edition's name; by default, the shipped edition.
    """
    split = checked(split, str, "split")
    limit = checked(limit, Positive | None, "limit")
    splits = _load(dataset).splits
    if not (items := pages_of(splits, split)):
        raise unknown("split", split, (name for name in COHORTS if pages_of(splits, name)))
    return items[:limit]


def run(
    model: str | EngineSettings | Engine | Callable[[str], str],
    study: str | Study | Sequence[str | Study] = "swap",
    *,
    split: str | Sequence[str] = (),
    dataset: str | Path | None = None,
    limit: int | None = None,
    out: str | Path | None = None,
    name: str | None = None,
    sampling: Sampling | None = None,
    repeat: int = 0,
) -> Results:
    """Run studies on a model, as `colldate-bench` does.

    Args:
        model: A Hub id or folder; `EngineSettings`, for an API or any other option; a function from a prompt
            to its reply; or an `Engine` of your own.
        study: A study's name, "all", a `Study`, or a list of those.
        split: One or more splits; by default, each study's own.
        dataset: A folder, a Hub id or an edition's name; by default, the shipped edition.
        limit: Pages of each split.
        out: A run folder to keep and resume. Without one, nothing stays on disk.
        name: What to call a function or an engine of your own. With `out` it is required: it is all that
            keeps one function's replies from being taken for another's.
        sampling: Decoding; by default greedy, with thinking off.
        repeat: How many prompts to ask a second time.

    Returns:
        The content of results.json. Check `complete`; `records()` gives flat rows.

    Raises:
        colldate_builder.errors.ColldateError: With a message that says what to change.
    """
    selection = Selection(
        studies=_listed(study),
        splits=checked(_listed(split), list[str], "split"),
        limit=checked(limit, Positive | None, "limit"),
        repeat=checked(repeat, NonNegative, "repeat"),
    )
    data = _load(dataset)
    opened = open_model(model, sampling or Sampling(), data.manifest.acquired, name)
    if opened.is_own and out is not None and not name:
        raise InputError("Give name= with out=, so that the folder is resumed only by the same model.")
    spec = new_spec(data, selection, opened.setup)
    if out is not None:
        return run_experiment(spec, data, _path(out, "out"), opened.open)
    with tempfile.TemporaryDirectory() as scratch:
        return run_experiment(spec, data, Path(scratch), opened.open, report=False)


def read_results(folder: str | Path) -> Results:
    """Score a run folder again from its replies. It needs no model and writes nothing."""
    return score(read_run(_path(folder, "folder")))


def compare_folders(first: str | Path, second: str | Path) -> list[Comparison]:
    """Each effect of the first run minus that of the second, paired by page."""
    return compare_runs(read_run(_path(first, "first")), read_run(_path(second, "second")))
