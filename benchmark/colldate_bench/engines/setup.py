"""What decides a reply besides its prompt. Replies made under different setups never share a folder."""

import re
import sys
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import msgspec

from colldate_bench.engines.protocol import ANSWER_CAP, THINKING_CAP, Decoding
from colldate_bench.engines.settings import EngineSettings, Name
from colldate_builder.errors import InputError
from colldate_builder.support.checks import NonNegative, Positive, checked

_USUAL_SAMPLING = {"temperature": 0.6, "top_p": 0.95}
_SECRET = re.compile(r"(token|key|secret|password|authorization)$", re.IGNORECASE)
# These say where and how fast a model runs, so a run may resume on other hardware.
_PLACEMENT = re.compile(
    r"parallel|executor|memory|max_num_|max_model_len|enforce_eager|device_map|nnodes|node_rank|master_|offload"
    r"|block_size|download_dir|log_stats"
)


class Sampling(NamedTuple):
    """The user's wishes; None leaves a setting to the protocol. Each field is the flag of the same name."""

    thinking: bool | None = None
    sampled: bool = False
    effort: Name | None = None
    temperature: Annotated[float, msgspec.Meta(ge=0, le=sys.float_info.max)] | None = None
    top_p: float | None = None
    top_k: NonNegative | None = None
    max_tokens: Positive | None = None
    seeds: tuple[NonNegative, ...] | None = None


def checked_sampling(sampling: Sampling) -> Sampling:
    if not isinstance(sampling, Sampling):
        raise InputError(f"sampling must be a Sampling, as in Sampling(temperature=0.7), not {sampling!r:.60}.")
    return checked(sampling, Sampling, "sampling")


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_secrets(inner) for name, inner in value.items() if not _SECRET.search(str(name))}
    return list(map(_without_secrets, value)) if isinstance(value, list | tuple) else value


class Setup(msgspec.Struct, frozen=True):
    model: str
    engine: str
    weights: str | None
    options: dict[str, Any]
    decoding: Decoding
    seeds: tuple[int, ...]
    clock: str

    def __post_init__(self) -> None:
        # This runs on reading too, so a stored run that holds a key still resumes, and is submitted without it.
        msgspec.structs.force_setattr(self, "options", _without_secrets(self.options))


class Observed(msgspec.Struct):
    """What a run learned about its model on the way."""

    thinks_anyway: bool = False
    notes: dict[str, Any] = {}


def mode_of(setup: Setup, observed: Observed) -> str:
    return setup.decoding.mode + (", thinks anyway" if observed.thinks_anyway else "")


def recorded_options(settings: EngineSettings) -> dict[str, Any]:
    """The settings that can change a reply."""
    options = {name: value for name, value in settings.engine_args.items() if not _PLACEMENT.search(name)}
    if settings.dtype:
        options["dtype"] = settings.dtype
    if settings.batch_invariant:
        options["batch_invariant"] = True
    return options


def _seeds_for(sampling: Sampling, decoding: Decoding) -> tuple[int, ...]:
    if sampling.seeds:
        return tuple(sorted(set(sampling.seeds)))
    effort_alone = sampling.effort and sampling.thinking is None
    if decoding.temperature and not effort_alone:
        return (0, 1)
    return (0,)


def decoding_for(sampling: Sampling, recommended: dict[str, Any]) -> tuple[Decoding, tuple[int, ...]]:
    """The decoding and the seeds: the user's wishes, then the checkpoint's advice, then the protocol's defaults."""
    thinking = sampling.thinking
    if thinking is None:
        thinking = bool(sampling.effort)

    chosen: dict[str, Any] = {"temperature": 0, "top_p": 1, "top_k": 0}
    if thinking or sampling.sampled:
        chosen |= _USUAL_SAMPLING | recommended
    for name in chosen:
        wish = getattr(sampling, name)
        if wish is not None:
            chosen[name] = wish
    if not 0 < chosen["top_p"] <= 1:
        raise InputError("--top-p must be above 0 and at most 1.")

    usual_cap = THINKING_CAP if thinking else ANSWER_CAP
    decoding = Decoding(
        max_tokens=sampling.max_tokens or usual_cap,
        thinking_cap=sampling.max_tokens or THINKING_CAP,
        temperature=float(chosen["temperature"]),
        top_p=float(chosen["top_p"]),
        top_k=chosen["top_k"],
        thinking=thinking,
        effort=sampling.effort,
    )
    return decoding, _seeds_for(sampling, decoding)


def differences(stored: Any, asked: Any, name: str = "") -> Iterator[str]:
    """Each differing field of two records, in words."""
    if isinstance(stored, msgspec.Struct):
        stored, asked = (msgspec.json.decode(msgspec.json.encode(record)) for record in (stored, asked))
    if isinstance(stored, dict) and isinstance(asked, dict):
        for key in stored | asked:
            yield from differences(stored.get(key), asked.get(key), f"{name} {key}".strip())
    elif stored != asked:
        yield f"{name} {stored!r}, not {asked!r}"
