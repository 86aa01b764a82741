"""Takes replies from another run or entry of the same model, wherever the request is the same but for its cap."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from colldate_bench.engines.address import check_same_server
from colldate_bench.engines.protocol import Reply, Request, variant_of
from colldate_bench.engines.setup import Observed, Setup, differences
from colldate_bench.engines.thinking import ran_out_of_room
from colldate_bench.runs.entry import read_run_or_entry
from colldate_bench.runs.folder import Run
from colldate_bench.runs.reply_log import finished, unanswered
from colldate_bench.runs.spec import RunSpec
from colldate_builder.errors import InputError, option


class Reused(NamedTuple):
    """`observed` is what the run knows of its model once it holds these replies."""

    replies: dict[str, Reply]
    observed: Observed


def _check_same_model(path: Path, source: RunSpec, setup: Setup, observed: Observed, same_model: bool) -> None:
    # A request's key holds its seed and its clock, so those may differ. The server is judged last.
    comparable = replace(source.setup, seeds=setup.seeds, clock=setup.clock, server=setup.server)
    thinks_anyway = source.observed.thinks_anyway
    if source.setup.decoding.cap(thinks_anyway) <= setup.decoding.cap(thinks_anyway):
        caps = {"max_tokens": setup.decoding.max_tokens, "thinking_cap": setup.decoding.thinking_cap}
        comparable = replace(comparable, decoding=replace(comparable.decoding, **caps))
    if setup.options.get("dtype") == source.observed.notes.get("dtype", "unknown"):
        # The source ran in the precision that is now named, whether or not it named it.
        comparable = replace(comparable, options={**comparable.options, "dtype": setup.options["dtype"]})
    conflicts = [*differences(comparable, setup), *source.observed.changes(observed.notes)]
    if conflicts:
        listed = "; ".join(conflicts)
        raise InputError(f"{option('reuse')} needs the same model and settings, but {path} has {listed}.")
    check_same_server(path, source.setup, source.observed, setup, same_model=same_model)


def _key_under(cap: int, request: Request) -> str:
    """The key that this request has in a run with another cap."""
    if request.continuation is not None or request.decoding.max_tokens == cap:
        return request.key
    is_repeat = variant_of(request, request.decoding).key != request.key
    return variant_of(request, replace(request.decoding, max_tokens=cap), int(is_repeat)).key


def _usable(source: Run, wanted: Iterable[Request], setup: Setup, observed: Observed) -> Iterator[Reply]:
    """A reply that ended by itself is the same reply under a larger cap. One that was cut off is asked again."""
    decoding, thought = source.spec.setup.decoding, source.spec.observed.thinks_anyway
    had_less_room = decoding.cap(thought) < setup.decoding.cap(thought or observed.thinks_anyway)
    for request in wanted:
        reply = source.replies.get(_key_under(decoding.max_tokens, request))
        if reply and finished(reply) and not (had_less_room and ran_out_of_room(reply)):
            yield replace(reply, key=request.key)


def reusable(
    paths: Sequence[Path], spec: RunSpec, requests: Mapping[str, Request], saved: Mapping[str, Reply], same_model: bool
) -> Reused:
    """The replies to those of `requests` that `saved` does not answer."""
    waiting = unanswered(requests.values(), saved)
    replies: dict[str, Reply] = {}
    observed = spec.observed
    for path in paths:
        source = read_run_or_entry(path)
        _check_same_model(path, source.spec, spec.setup, observed, same_model)
        wanted = unanswered(waiting, replies)
        found = {reply.key: reply for reply in _usable(source, wanted, spec.setup, observed)}
        if found:
            replies |= found
            observed = source.spec.observed.joined(observed)
    return Reused(replies, observed)
