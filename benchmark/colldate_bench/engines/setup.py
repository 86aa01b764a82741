"""What decides a reply besides its prompt. Replies made under different setups never share a folder."""

import hashlib
import sys
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import msgspec

from colldate_bench.engines.protocol import ANSWER_CAP, NO_EFFORT, THINKING_CAP, Decoding, Notes
from colldate_bench.engines.secrets import without_secrets
from colldate_bench.engines.settings import Name
from colldate_builder.errors import InputError, option
from colldate_builder.support.checks import NonNegative, Positive, checked

_USUAL_SAMPLING = {"temperature": 0.6, "top_p": 0.95}
_LONGEST_QUOTE = 120
# Only an open engine knows these, so they are checked at its replies and not with the rest of the setup.
_MUST_NOT_CHANGE = (
    "dtype",
    "activations",
    "position_scale",
    "served_model",
    "refused_fields",
    "own_server",
    "highest_cap",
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


def mark_of(text: str) -> str:
    """Tells a text from others without showing it."""
    return hashlib.sha256(text.encode()).hexdigest()[:6]


class Setup(msgspec.Struct, frozen=True):
    """`weights` and `adapter_weights` are Hub commits or fingerprints. `prompt` is the text of a user's template.

    `server` is an API's address, without credentials. It stays in the user's folder: an entry leaves it out.
    """

    model: str
    engine: str
    weights: str | None
    options: dict[str, Any]
    decoding: Decoding
    seeds: tuple[int, ...]
    clock: str
    system: str | None = None
    adapter: str | None = None
    prompt: str | None = None
    adapter_weights: str | None = None
    server: str | None = None

    def __post_init__(self) -> None:
        # This runs on reading too, so a stored run that holds a key still resumes, and is submitted without it.
        msgspec.structs.force_setattr(self, "options", without_secrets(self.options))

    @property
    def commit(self) -> str | None:
        """The weights' commit on the Hub. None for an API, and for a local folder, which has only a fingerprint."""
        return None if (self.weights or "").startswith("files-") else self.weights

    @property
    def mitigation(self) -> str | None:
        """A short label for the fixes that are tried, each marked by its content. None for a plain run."""
        fixes = {
            "system prompt": self.system,
            "own prompt": self.prompt,
            "adapter": self.adapter_weights or self.adapter,
        }
        labels = [f"{kind} {mark_of(content)}" for kind, content in fixes.items() if content is not None]
        return ", ".join(labels) or None


class Observed(msgspec.Struct):
    """What a run learned about its model on the way."""

    thinks_anyway: bool = False
    notes: dict[str, Any] = {}

    def changes(self, notes: Notes) -> Iterator[str]:
        """What those notes and these both know about the model, and disagree on."""
        for name in _MUST_NOT_CHANGE:
            if name in self.notes and name in notes:
                yield from differences(self.notes[name], notes[name], name.replace("_", " "))

    def joined(self, later: "Observed") -> "Observed":
        return Observed(self.thinks_anyway or later.thinks_anyway, self.notes | later.notes)


def _seeds_for(sampling: Sampling, decoding: Decoding) -> tuple[int, ...]:
    if sampling.seeds:
        return tuple(sorted(set(sampling.seeds)))
    effort_alone = decoding.thinking and sampling.thinking is None
    if decoding.temperature and not effort_alone:
        return (0, 1)
    return (0,)


def decoding_for(sampling: Sampling, recommended: dict[str, Any]) -> tuple[Decoding, tuple[int, ...]]:
    """The decoding and the seeds: the user's wishes, then the checkpoint's advice, then the protocol's defaults."""
    thinking = sampling.thinking
    if thinking is None:
        thinking = sampling.effort not in (None, NO_EFFORT)

    chosen: dict[str, Any] = {"temperature": 0, "top_p": 1, "top_k": 0}
    if thinking or sampling.sampled:
        chosen |= _USUAL_SAMPLING | recommended
    for name in chosen:
        wish = getattr(sampling, name)
        if wish is not None:
            chosen[name] = wish
    if not 0 < chosen["top_p"] <= 1:
        raise InputError(f"{option('top_p')} must be above 0 and at most 1.")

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


def _quoted(value: object) -> str:
    """A long text by its start and its mark, which tells it from another with the same start."""
    if isinstance(value, str) and len(value) > _LONGEST_QUOTE:
        return f"{value[:40]!r}... ({mark_of(value)})"
    return repr(value)


def differences(stored: Any, asked: Any, name: str = "") -> Iterator[str]:
    """Each differing field of two records, in words."""
    if isinstance(stored, msgspec.Struct):
        stored, asked = (msgspec.json.decode(msgspec.json.encode(record)) for record in (stored, asked))
    if isinstance(stored, dict) and isinstance(asked, dict):
        for key in stored | asked:
            yield from differences(stored.get(key), asked.get(key), f"{name} {key}".strip())
    elif stored != asked:
        yield f"{name} {_quoted(stored)}, not {_quoted(asked)}"
