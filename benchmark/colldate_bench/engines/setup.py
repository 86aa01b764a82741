"""What decides a reply besides its prompt. Replies made under different setups never share a folder."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from colldate_bench.engines.local.checkpoint import recommended_sampling, resolve_weights
from colldate_bench.engines.protocol import ANSWER_CAP, THINKING_CAP, Decoding
from colldate_bench.engines.registry import installed
from colldate_bench.engines.settings import ENGINES, LOCAL_ENGINES, EngineSettings
from colldate_builder.errors import InputError, unknown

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
    effort: str | None = None
    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    max_tokens: int | None = None
    seeds: tuple[int, ...] | None = None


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


def choose_engine(settings: EngineSettings) -> str:
    if settings.engine not in ENGINES:
        raise unknown("engine", settings.engine, ENGINES)
    if settings.base_url is not None:
        if urlsplit(settings.base_url).scheme not in ("http", "https"):
            raise InputError("--base-url must start with http:// or https://, as in http://localhost:8000/v1.")
        if settings.engine in LOCAL_ENGINES:
            raise InputError(f"--engine {settings.engine} runs in this process. For a server, give --base-url alone.")
    if settings.engine != "auto":
        return settings.engine
    return "openai" if settings.base_url else "vllm" if installed("vllm") else "transformers"


def decoding_for(sampling: Sampling, recommended: dict[str, Any]) -> tuple[Decoding, tuple[int, ...]]:
    thinking = bool(sampling.effort) if sampling.thinking is None else sampling.thinking
    chosen: dict[str, Any] = {"temperature": 0.6, "top_p": 0.95} | recommended if thinking or sampling.sampled else {}
    wishes = {name: getattr(sampling, name) for name in ("temperature", "top_p", "top_k")}
    chosen |= {name: value for name, value in wishes.items() if value is not None}
    decoding = Decoding(
        max_tokens=sampling.max_tokens or (THINKING_CAP if thinking else ANSWER_CAP),
        thinking_cap=sampling.max_tokens or THINKING_CAP,
        temperature=float(chosen.get("temperature", 0)),
        top_p=float(chosen.get("top_p", 1)),
        top_k=chosen.get("top_k", 0),
        thinking=thinking,
        effort=sampling.effort,
    )
    if not 0 < decoding.top_p <= 1:
        raise InputError("--top-p must be above 0 and at most 1.")
    effort_alone = sampling.effort and sampling.thinking is None
    seeds = sampling.seeds or ((0, 1) if decoding.temperature and not effort_alone else (0,))
    return decoding, tuple(sorted(set(seeds)))


def resolve_setup(settings: EngineSettings, sampling: Sampling, clock: str) -> Setup:
    """Loads no weights."""
    engine = choose_engine(settings)
    weights, recommended = None, {}
    if engine in LOCAL_ENGINES:
        weights = resolve_weights(settings)
        if sampling.thinking or sampling.sampled or sampling.effort:
            recommended = recommended_sampling(settings, weights)
    options = {name: value for name, value in settings.engine_args.items() if not _PLACEMENT.search(name)}
    options |= {name: value for name in ("dtype", "batch_invariant") if (value := getattr(settings, name))}
    return Setup(settings.model, engine, weights, options, *decoding_for(sampling, recommended), clock)


def differences(stored: Any, asked: Any, name: str = "") -> Iterator[str]:
    """Each differing field of two records, in words."""
    if isinstance(stored, msgspec.Struct):
        stored, asked = (msgspec.json.decode(msgspec.json.encode(record)) for record in (stored, asked))
    if isinstance(stored, dict) and isinstance(asked, dict):
        for key in stored | asked:
            yield from differences(stored.get(key), asked.get(key), f"{name} {key}".strip())
    elif stored != asked:
        yield f"{name} {stored!r}, not {asked!r}"
