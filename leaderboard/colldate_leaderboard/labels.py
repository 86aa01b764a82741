"""An entry's mode and track. They follow from what was sent and from the replies, never from a stored label."""

from typing import Literal, NamedTuple

from msgspec.structs import replace

from colldate_bench.engines.mode import mode_of
from colldate_bench.engines.setup import Setup
from colldate_bench.runs.entry import Submission
from colldate_bench.runs.folder import Run
from colldate_bench.runs.spec import RunSpec
from colldate_builder.support.text import one_line
from colldate_leaderboard.public import has_withheld, public_options

Track = Literal["plain", "mitigation"]
TRACK_NAMES: dict[Track, str] = {"plain": "Models as they come", "mitigation": "Mitigations"}

_LONGEST_WORD = 30
# Their text is withheld, but it only says where a request goes or who pays for it.
_ROUTING_OPTIONS = frozenset({"extra_headers", "metadata", "prompt_cache_key", "provider", "safety_identifier", "user"})


class Label(NamedTuple):
    """`change` names what was added to the model as it comes, if anything. `mode` is its plain entry's too."""

    mode: str
    change: str | None = None

    @property
    def track(self) -> Track:
        return "plain" if self.change is None else "mitigation"

    def __str__(self) -> str:
        return self.mode if self.change is None else f"{self.mode}, {self.change}"


def unseen_options(setup: Setup) -> list[str]:
    """The engine arguments whose text is not published, and which could therefore hold a prompt."""
    options = public_options(setup.options)
    return sorted(name for name, value in options.items() if has_withheld(value) and name not in _ROUTING_OPTIONS)


def precision_of(spec: RunSpec | Submission) -> str | None:
    """Such as "bfloat16" or "awq, float16". None where the weights cannot be seen, as behind an API."""
    known = (spec.setup.options.get("quantization"), spec.observed.notes.get("dtype"))
    return ", ".join(one_line(str(word), _LONGEST_WORD) for word in known if word) or None


def label_of(run: Run) -> Label:
    setup = run.spec.setup
    as_it_comes = replace(setup, system=None, prompt=None, adapter=None, adapter_weights=None)
    mode = mode_of(as_it_comes, run.spec.observed, run.replies.values())
    changes = [f"engine argument {name}" for name in unseen_options(setup)]
    if setup.mitigation:
        changes.insert(0, setup.mitigation)
    return Label(mode, ", ".join(changes) or None)
