"""What a server's error means."""

import re
from collections.abc import Iterable
from typing import Literal

Fault = Literal["key", "quota", "not_found", "passing", "too_long", "filtered", "spent_cap", "rejected"]


class TryAgain(Exception):
    """A fault that may pass. `wait` is what the server asked for, in seconds."""

    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait


class RateLimited(TryAgain):
    pass


class Rejected(Exception):
    """The server will not take this request, whichever fields are left out."""


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_QUOTA = _any_of("insufficient_quota", "credit balance", "billing_(hard_limit|error|not_active)", "usage limits")
_TOO_LONG = _any_of(
    "context[ _](length|size|window|limit)",
    "max_model_len",
    "(prompt|input) is too long",
    "maximum (prompt|input) length",
    "input token count",
    "range of input length",
)
_FILTERED = _any_of(
    "content[ _](filter|policy|management policy)",
    "invalid_prompt",
    "moderation",
    "(input|prompt) was flagged",
    "content exists risk",  # DeepSeek
    "data_?inspection_?failed",  # Alibaba
)
_SPENT_CAP = _any_of("max_tokens or model output limit was reached")

_NAMES_THE_CAP = _any_of("max_?(completion_?|output_?|new_?)?tokens")
_HIGHEST_CAP = _any_of(
    r"\[\d+, ?(?P<range>\d+)\]",  # DeepSeek, Alibaba
    r"(at most|less than or equal to|<=|\\u003c=|between \d+ and|(must not|cannot) exceed) `?(?P<bound>\d+)",
    r"> (?P<maximum>\d+), which is the maximum",  # Anthropic
    r"to (?P<exclusive>\d+) \(exclusive\)",  # Gemini
)
# A limit on the prompt and the reply together differs from one prompt to the next.
_COUNTS_THE_PROMPT = _any_of("(input|prompt)s?`?[ _](tokens|length)", "in the messages")

# Validation errors often quote the whole request, as JSON, as JSON inside JSON, or as Python.
_ECHOED_TEXT = re.compile(r"""content(\\*["']): ?(\\*["']).*?(?<!\\)\2""", re.DOTALL)
_ECHOED_FIELD = re.compile(r"""\w+\\*["']: ?(?=[-\d{]|[Tt]rue|[Ff]alse)""")
_OTHER_NAMES = {"chat_template_kwargs": "chat_template"}  # vLLM's word for it, under Mistral's tokenizer.


def fault_of(status: int, message: str) -> Fault:
    message = _ECHOED_TEXT.sub("", message)
    if status == 402 or _QUOTA.search(message):
        return "quota"
    if status in (404, 405):
        return "not_found"
    if status in (408, 409, 429) or status >= 500:
        return "passing"
    if status != 401 and _FILTERED.search(message):
        return "filtered"
    if status in (401, 403):
        return "key"
    if _SPENT_CAP.search(message):
        return "spent_cap"
    if status == 413 or _TOO_LONG.search(message):
        return "too_long"
    return "rejected"


def allowed_cap(status: int, message: str) -> int | None:
    """The highest cap on a reply, where an error states one."""
    message = _ECHOED_TEXT.sub("", message)
    if status not in (400, 422) or _COUNTS_THE_PROMPT.search(message):
        return None
    found = _HIGHEST_CAP.search(message)
    if not found or not found.lastgroup or not _NAMES_THE_CAP.search(_ECHOED_FIELD.sub("", message)):
        return None
    number = int(found[found.lastgroup])
    return number - 1 if found.lastgroup == "exclusive" else number


def fields_named(message: str, fields: Iterable[str]) -> set[str]:
    """The fields that an error complains of, without those that it merely quotes with their values."""
    complaint = _ECHOED_FIELD.sub("", _ECHOED_TEXT.sub("", message))
    words = set(re.findall(r"\w+", complaint))
    return {name for name in fields if name in words or _OTHER_NAMES.get(name) in words}
