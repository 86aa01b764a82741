"""Takes replies from another run or entry of the same model, wherever the request is identical."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from colldate_bench.engines.address import check_same_server
from colldate_bench.engines.protocol import Reply
from colldate_bench.engines.setup import Observed, Setup, differences
from colldate_bench.runs.entry import read_run_or_entry
from colldate_bench.runs.folder import Run
from colldate_bench.runs.merge import changed_notes, joined_observations
from colldate_bench.runs.reply_log import finished
from colldate_bench.runs.spec import RunSpec
from colldate_builder.errors import InputError, option


class Reused(NamedTuple):
    """`observed` is what the run knows of its model once it holds these replies."""

    replies: dict[str, Reply]
    observed: Observed


def _check_same_model(path: Path, source: RunSpec, setup: Setup, observed: Observed, same_model: bool) -> None:
    # A request's key holds its seed and its clock, so those may differ. The server is judged last.
    comparable = replace(source.setup, seeds=setup.seeds, clock=setup.clock, server=setup.server)
    if setup.options.get("dtype") == source.observed.notes.get("dtype", "unknown"):
        # The source ran in the precision that is now named, whether or not it named it.
        comparable = replace(comparable, options={**comparable.options, "dtype": setup.options["dtype"]})
    conflicts = [*differences(comparable, setup), *changed_notes(source.observed, observed)]
    if conflicts:
        listed = "; ".join(conflicts)
        raise InputError(f"{option('reuse')} needs the same model and settings, but {path} has {listed}.")
    check_same_server(path, source.setup, source.observed, setup, same_model=same_model)


def _usable(source: Run, wanted: Collection[str], observed: Observed) -> Iterator[Reply]:
    had_less_room = observed.thinks_anyway and not source.spec.observed.thinks_anyway
    for key, reply in source.replies.items():
        if key in wanted and finished(reply) and not (had_less_room and reply.outcome == "cut_off"):
            yield reply


def reusable(
    paths: Sequence[Path], spec: RunSpec, keys: Collection[str], saved: Mapping[str, Reply], same_model: bool
) -> Reused:
    """The replies to those of `keys` that `saved` does not answer."""
    waiting = {key for key in keys if not finished(saved.get(key))}
    replies: dict[str, Reply] = {}
    observed = spec.observed
    for path in paths:
        source = read_run_or_entry(path)
        _check_same_model(path, source.spec, spec.setup, observed, same_model)
        found = {reply.key: reply for reply in _usable(source, waiting - replies.keys(), observed)}
        if found:
            replies |= found
            observed = joined_observations(source.spec.observed, observed)
    return Reused(replies, observed)
