"""Notices a server that cuts a prompt to its context without an error, as Ollama does.

The only sign is the count of prompt tokens in the reply. A count that looks wrong is put to the test: the prompt is
sent again with more words, and a server that cuts reports the same count.
"""

import re

from msgspec.structs import replace

from colldate_bench.engines.protocol import Reply, Request, too_long

_SMALLEST_COUNT = 16  # Servers that do not count give 0, 1 or the like.
_CONTEXT_STEP, _NEAR = 512, 8
_SMALL_CONTEXTS = (128, 256)
_LETTER = re.compile(r"[^\W_]")
_MOST_LETTERS_A_TOKEN = 8
_PADDING = " one two three four" * 16


def _is_like_a_context(count: int) -> bool:
    """A cut prompt fills the context or half of it, give or take a few tokens."""
    return count in _SMALL_CONTEXTS or min(count % _CONTEXT_STEP, -count % _CONTEXT_STEP) <= _NEAR


def _is_too_few(count: int, text: str) -> bool:
    """Whether the count is below what any tokenizer makes of the text."""
    if count < len(text.split()):
        return True
    letters_allowed = count * _MOST_LETTERS_A_TOKEN
    return len(text) > letters_allowed and len(_LETTER.findall(text)) > letters_allowed


class CutPrompts:
    def __init__(self) -> None:
        self._counts_every_token = True

    def is_suspect(self, request: Request, count: int | None) -> bool:
        if count is None or count < _SMALLEST_COUNT:
            return False
        if _is_like_a_context(count):
            return True
        return self._counts_every_token and _is_too_few(count, request.conversation.text)

    def trial_of(self, request: Request) -> Request:
        """The same prompt made longer, with room for hardly any reply."""
        *earlier, last = request.conversation.turns
        longer = request.conversation._replace(turns=(*earlier, last._replace(text=last.text + _PADDING)))
        return replace(request.under_cap(1), logged=longer)

    def verdict(self, reply: Reply, trial_count: int | None) -> Reply:
        """The reply itself, or the failure that takes its place."""
        count = reply.prompt_tokens or 0
        if trial_count == count:
            advice = "Give it a larger context; for Ollama, set OLLAMA_CONTEXT_LENGTH."
            return too_long(reply.key, f"the server cut it to {count:,} tokens. {advice}")
        if trial_count is not None and not _is_like_a_context(count):
            self._counts_every_token = False  # It leaves out cached tokens, say, so low counts prove nothing.
        return reply
