"""The Python interface. Import these names from `colldate_bench`."""

import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from colldate_bench.audit.auditor import audit_log
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.report.findings import Findings
from colldate_bench.engines.protocol import Engine, Reply, Request
from colldate_bench.engines.registry import open_model
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Sampling
from colldate_bench.engines.thinking import final_answer
from colldate_bench.experiment import Experiment, Selection, dataset_to_resume, new_spec, results_of
from colldate_bench.runs.entry import read_run_or_entry
from colldate_bench.runs.page_order import pages_of
from colldate_bench.runs.plan import split_names
from colldate_bench.scoring.compare import Comparison, compare_runs
from colldate_bench.scoring.results import Results
from colldate_bench.scoring.rows import read_rows
from colldate_bench.scoring.scores import Score
from colldate_bench.scoring.selection import select
from colldate_bench.studies.files import read_template
from colldate_bench.studies.records import Condition, Contrast, Study, Wording
from colldate_builder.dataset import Dataset
from colldate_builder.dataset.loading import load
from colldate_builder.errors import InputError, unknown
from colldate_builder.item import PAIRED, Cue, Item
from colldate_builder.matching import match
from colldate_builder.support.checks import NonNegative, Positive, checked
from colldate_builder.support.languages import ENGLISH, language_tag
from colldate_builder.support.text import mend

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
    "Score",
    "Study",
    "Wording",
    "audit_log",
    "compare_folders",
    "load_items",
    "read_results",
    "read_rows",
    "run",
    "score",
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
        raise unknown("split", split, split_names(splits))
    return items[:limit]


def run(
    model: str | EngineSettings | Engine | Callable[[str], str],
    study: str | Study | Sequence[str | Study] = "swap",
    *,
    split: str | Sequence[str] = (),
    dataset: str | Path | None = None,
    limit: int | None = None,
    since: date | str | None = None,
    cue: Cue | None = None,
    out: str | Path | None = None,
    name: str | None = None,
    sampling: Sampling | None = None,
    repeat: int = 0,
    system: str | None = None,
    prompt: str | Path | None = None,
    reuse: str | Path | Sequence[str | Path] = (),
) -> Results:
    """Run studies on a model, as `colldate-bench` does.

    Args:
        model: A Hub id or folder; `EngineSettings`, for an API or any other option; a function from a prompt
            to its reply; or an `Engine` of your own.
        study: A study's name, "all", a `Study`, or a list of those.
        split: One or more splits, or "all"; by default, each study's own.
        dataset: A folder, a Hub id or an edition's name; by default, the shipped edition.
        limit: Pages of each split, drawn in its own mix.
        since: Only pages whose newer revision was saved on this day or later, such as "2025-01-01".
        cue: Only pages with this cue. With "none", the excerpts do not tell which of them is newer.
        out: A run folder to keep and resume. Without one, nothing stays on disk.
        name: What to call a function or an engine of your own. With `out` it is required: it is all that
            keeps one function's replies from being taken for another's.
        sampling: Decoding; by default greedy, with thinking off.
        repeat: How many prompts to ask a second time.
        system: A system message.
        prompt: The file of a template to use in place of our wording.
        reuse: Runs or entries of the same model, whose replies to identical requests are taken over.

    Returns:
        The content of results.json. Check `complete`; `records()` gives flat rows.

    Raises:
        colldate_builder.errors.ColldateError: With a message that says what to change.
    """
    first_day: Any = checked(since, date | None, "since")  # It also reads a text as a day.
    selection = Selection(
        studies=_listed(study),
        splits=checked(_listed(split), list[str], "split"),
        limit=checked(limit, Positive | None, "limit"),
        since=first_day,
        cue=checked(cue, Cue | None, "cue"),
        repeat=checked(repeat, NonNegative, "repeat"),
    )
    reused = [_path(path, "reuse") for path in _listed(reuse)]
    template = None if prompt is None else read_template(_path(prompt, "prompt"))
    folder = None if out is None else _path(out, "out")
    data = _load(dataset)
    if folder and dataset is None:
        data = dataset_to_resume(folder, data)
    opened = open_model(model, sampling, data.manifest.acquired, name, system=system, prompt=template)
    if opened.is_own and (folder or reused) and not name:
        raise InputError("Give name= with out= or reuse=, so that stored replies are taken only for the same model.")
    if opened.settings and opened.settings.batch and not folder:
        raise InputError("Give out= with batch=True, so that a batch which is paid for cannot be lost.")
    experiment = Experiment(new_spec(data, selection, opened.setup), data, opened, reused)
    if folder:
        return experiment.run(folder)
    with tempfile.TemporaryDirectory() as scratch:
        return experiment.run(Path(scratch), report=False)


def score(reply: str, item: Item | Mapping[str, Any]) -> Score:
    """Score one reply as the benchmark does, after removing its thinking.

    Args:
        reply: What the model wrote.
        item: From `load_items`; or a row of the dataset, or any mapping with `later_aliases`, `earlier_aliases`
            and optionally `title` and `language`, a tag such as "de".

    Returns:
        `selected` is "later", "earlier", "both" or "neither"; `later_em` and `earlier_em` are exact match.
    """
    fields = asdict(item) if isinstance(item, Item) else item
    if not isinstance(fields, Mapping):
        raise InputError(f"item must be an Item or a row of the dataset, not a {type(item).__name__}.")
    later = checked(fields.get("later_aliases", ""), tuple[str, ...], "later_aliases")
    earlier = checked(fields.get("earlier_aliases", ""), tuple[str, ...], "earlier_aliases")
    title = checked(fields.get("title", ""), str, "title")
    language = language_tag(checked(fields.get("language") or ENGLISH, str, "language"))
    answer = final_answer(Reply("", mend(checked(reply, str, "reply"))))
    return Score(select(answer, later, earlier, title, language), *match(answer, later, earlier, language))


def read_results(folder: str | Path) -> Results:
    """Score a run folder or a leaderboard entry again from its replies. It needs no model and writes nothing."""
    return results_of(read_run_or_entry(_path(folder, "folder")))


def compare_folders(first: str | Path, second: str | Path) -> list[Comparison]:
    """Each effect of the first run minus that of the second, paired by page."""
    return compare_runs(read_run_or_entry(_path(first, "first")), read_run_or_entry(_path(second, "second")))
