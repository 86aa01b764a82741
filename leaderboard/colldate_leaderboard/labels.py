"""An entry's mode and track. They follow from what was sent and from the replies, never from a stored label."""

from typing import Literal, NamedTuple

from msgspec.structs import replace

from colldate_bench.engines.mode import THINKS_ANYWAY, mode_of, quantization_of
from colldate_bench.engines.setup import Setup
from colldate_bench.report.run_settings import fixes_of
from colldate_bench.runs.entry import Submission
from colldate_bench.runs.folder import Run
from colldate_builder.support.files import digest
from colldate_builder.support.text import one_line
from colldate_leaderboard.public import has_withheld, public_options
from colldate_leaderboard.training import parts_in_words

_LONGEST_WORD = 30
# Their text is withheld, but it only says where a request goes or who pays for it.
_ROUTING_OPTIONS = frozenset({"extra_headers", "metadata", "prompt_cache_key", "provider", "safety_identifier", "user"})


class Label(NamedTuple):
    """`change` is a hash of what was added to the model as it comes, if anything."""

    mode: str
    change: str | None = None

    @property
    def track(self) -> Literal["plain", "mitigation"]:
        return "plain" if self.change is None else "mitigation"

    @property
    def asked_mode(self) -> str:
        """Without thinking that nobody asked for, which a fix may start or stop."""
        return self.mode.replace(f", {THINKS_ANYWAY}", "")

    @property
    def unusual(self) -> str:
        """The mode, less what most entries share."""
        return ", ".join(word for word in self.mode.split(", ") if word != "greedy")


def unseen_options(setup: Setup) -> list[str]:
    """The engine arguments whose text is not published, and which could therefore hold a prompt."""
    options = public_options(setup.options)
    return sorted(name for name, value in options.items() if has_withheld(value) and name not in _ROUTING_OPTIONS)


def precision_of(submission: Submission) -> str | None:
    """Such as "bfloat16" or "awq, float16". None where the weights cannot be seen, as behind an API."""
    known = (quantization_of(submission.setup, submission.observed), submission.observed.notes.get("dtype"))
    return ", ".join(one_line(str(word), _LONGEST_WORD) for word in known if word) or None


def changes_of(submission: Submission) -> dict[str, str]:
    """All that sets an entry apart from the model as it comes, in words, by its kind."""
    changes = fixes_of(submission.setup)
    if unseen := unseen_options(submission.setup):
        changes["withheld engine arguments"] = ", ".join(unseen)
    if submission.trained_on:
        changes["training"] = parts_in_words(submission.trained_on)
    return changes


def label_of(submission: Submission, run: Run) -> Label:
    setup = submission.setup
    as_it_comes = replace(setup, system=None, prompt=None, adapter=None, adapter_weights=None)
    mode = mode_of(as_it_comes, submission.observed, run.replies.values())
    changes = changes_of(submission)
    if not changes:
        return Label(mode)
    return Label(mode, digest([setup.mitigation, unseen_options(setup), submission.trained_on or ()]))
