"""The Python interface. Import these names from `colldate_bench`."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from colldate_bench.audit.auditor import audit_log
from colldate_bench.audit.findings import Findings
from colldate_bench.audit.keys import LogOptions
from colldate_bench.engines.function import FunctionEngine
from colldate_bench.engines.protocol import Engine, Reply, Request
from colldate_bench.engines.registry import open_engine
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Sampling, Setup, decoding_for, resolve_setup
from colldate_bench.experiment import Selection, new_spec, run_experiment
from colldate_bench.runs.folder import read_run
from colldate_bench.runs.plan import pages_of
from colldate_bench.scoring.compare import Comparison, compare_runs
from colldate_bench.scoring.results import Results, summarise
from colldate_bench.scoring.scores import score_run
from colldate_bench.studies.records import COHORTS, Condition, Contrast, Study, Wording
from colldate_builder.dataset.loading import load
from colldate_builder.errors import InputError, unknown
from colldate_builder.item import PAIRED, Item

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


def load_items(split: str = PAIRED, *, dataset: str | Path | None = None, limit: int | None = None) -> list[Item]:
    """The items of a split, in the order that `--limit` takes them.

    `dataset` is a folder, a Hub id or an edition's name; by default, the shipped edition.
    """
    splits = load(dataset).splits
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
    if limit is not None and limit < 1:
        raise InputError("limit must be 1 or more.")
    data, sampling = load(dataset), sampling or Sampling()
    opener: Callable[[], Engine]
    if isinstance(model, str | EngineSettings):
        settings = EngineSettings(model=model) if isinstance(model, str) else model
        setup = resolve_setup(settings, sampling, data.manifest.acquired)
        opener = partial(open_engine, setup.engine, settings, setup.weights)
    else:
        if out is not None and not name:
            raise InputError("Give name= with out=, so that the folder is resumed only by the same model.")
        kind, engine = ("function", FunctionEngine(model)) if callable(model) else ("custom", model)
        setup = Setup(name or kind, kind, None, {}, *decoding_for(sampling, {}), data.manifest.acquired)

        def opener() -> Engine:
            return engine

    studies = [study] if isinstance(study, str | Study) else study
    spec = new_spec(data, Selection(studies, [split] if isinstance(split, str) else split, limit, repeat), setup)
    with tempfile.TemporaryDirectory() if out is None else nullcontext(out) as folder:
        return run_experiment(spec, data, Path(folder), opener)


def read_results(folder: str | Path) -> Results:
    """Score a run folder again from its replies. It needs no model and writes nothing."""
    stored = read_run(Path(folder))
    return summarise(stored, list(score_run(stored)))


def compare_folders(first: str | Path, second: str | Path) -> list[Comparison]:
    """Each effect of the first run minus that of the second, paired by page."""
    return compare_runs(read_run(Path(first)), read_run(Path(second)))
