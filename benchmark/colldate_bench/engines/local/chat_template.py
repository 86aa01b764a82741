"""Turns requests into token ids and back, the same way for every local engine."""

import logging
import re
from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import Any, NamedTuple

from colldate_bench.engines.protocol import (
    ANSWER_CAP,
    Decoding,
    Notes,
    PromptTooLong,
    Reply,
    Request,
    chat_messages,
    too_long,
)
from colldate_bench.engines.thinking import CLOSERS, OPENERS
from colldate_builder.errors import InputError, first_line
from colldate_builder.support.command import notify

logger = logging.getLogger(__name__)

# Some markers are several tokens, as in <|channel|>final<|message|>.
_THINKING_TOKENS = set(re.findall(r"<[^>]+>|\[[^]]+]|◁.+?▷", " ".join(OPENERS + CLOSERS)))
_SOME_DAY, _ANOTHER_DAY = "2001-02-03", "2004-05-06"
_PROBE = "Is this question kept?"


class Job(NamedTuple):
    request: Request
    prompt_ids: list[int]
    continuation_ids: list[int]
    cap: int
    opened_tag: str

    @property
    def ids(self) -> list[int]:
        return self.prompt_ids + self.continuation_ids


@cache
def _pinned_clock(today: date) -> str:
    """A macro that shadows the template's `strftime_now`; transformers passes no function of ours to a template."""
    values = {f"%{code}": today.strftime(f"%{code}") for code in "aAbBcdDeFHIjmMpSTuwxXyYzZ"}
    values |= {"%-d": str(today.day), "%-m": str(today.month)}
    filters = "".join(f" | replace({code!r}, {value!r})" for code, value in values.items())
    return "{% macro strftime_now(format) %}{{ format" + filters + " }}{% endmacro %}\n"


def _check_render(text: str, request: Request, model: str) -> None:
    """Templates may trim a message, but one that drops it would have the model answer something else."""
    if request.prompt.strip() not in text:
        raise InputError(f"The chat template of {model} drops or rewrites the prompt, so the model cannot be asked.")
    if request.system and request.system.strip() not in text:
        raise InputError(f"The chat template of {model} drops the system message. Put its words into a --prompt file.")


class ChatTemplate:
    def __init__(self, tokenizer: Any, model: str) -> None:
        if not tokenizer.chat_template:
            raise InputError(f"{model} has no chat template. Use its instruction-tuned version.")
        self.tokenizer = tokenizer
        self._model = model
        added = tokenizer.get_added_vocab()
        tags = {added[token] for token in _THINKING_TOKENS if token in added}
        self.has_thinking_tags = bool(tags)
        special = {index for index, token in tokenizer.added_tokens_decoder.items() if token.special}
        self._hidden_ids = (special | set(tokenizer.all_special_ids)) - tags
        # Some templates for vision models read typed parts alone, and silently drop plain text.
        self._wants_parts = False
        self._wants_parts = _PROBE not in self.render(_PROBE, _SOME_DAY, Decoding())

    def _messages(self, prompt: str, system: str | None) -> list[Any]:
        messages = chat_messages(prompt, system)
        if not self._wants_parts:
            return messages
        return [{"role": each["role"], "content": [{"type": "text", "text": each["content"]}]} for each in messages]

    def render(self, prompt: str, clock: str, decoding: Decoding, system: str | None = None) -> str:
        from jinja2 import TemplateError

        today = date.fromisoformat(clock)
        variables = {
            "date_string": today.strftime("%d %b %Y"),
            "enable_thinking": decoding.thinking,
            "thinking": decoding.thinking,
        }
        if decoding.effort:
            variables["reasoning_effort"] = decoding.effort
        try:
            text: str = self.tokenizer.apply_chat_template(
                self._messages(prompt, system),
                tokenize=False,
                add_generation_prompt=True,
                chat_template=_pinned_clock(today) + self.tokenizer.get_chat_template(),
                **variables,
            )
        except TemplateError as error:
            advice = " If it takes no system message, put the words into a --prompt file." if system else ""
            raise InputError(f"The chat template of {self._model} fails: {first_line(error)}.{advice}") from None
        return text

    def _responds_to(self, clock: str, decoding: Decoding) -> bool:
        return self.render("?", _SOME_DAY, Decoding()) != self.render("?", clock, decoding)

    @property
    def has_thinking_switch(self) -> bool:
        return self._responds_to(_SOME_DAY, Decoding(thinking=True))

    def _takes_effort(self, thinking: bool) -> bool:
        """Two levels are compared, since the one that is asked for may be the template's default."""
        low, high = (Decoding(thinking=thinking, effort=effort) for effort in ("low", "high"))
        return self.render("?", _SOME_DAY, low) != self.render("?", _SOME_DAY, high)

    def describe(self, decoding: Decoding) -> Notes:
        """What the template does with our settings; a setting that it ignores gets a notice."""
        notes: Notes = {
            "template_shows_clock": self._responds_to(_ANOTHER_DAY, Decoding()),
            "template_has_thinking_switch": self.has_thinking_switch,
        }
        if not self.has_thinking_switch and (decoding.thinking or self.has_thinking_tags):
            notify("note: this model's chat template ignores the thinking switch.")
        if decoding.effort:
            notes["template_takes_effort"] = self._takes_effort(decoding.thinking)
            if not notes["template_takes_effort"]:
                notify("note: this model's chat template ignores --effort.")
        return notes

    def _encode(self, texts: list[str]) -> list[list[int]]:
        # The template has already written any special tokens; adding them again would double the BOS.
        ids: list[list[int]] = self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
        return ids

    def _checked_render(self, request: Request) -> str:
        text = self.render(request.prompt, request.clock, request.decoding, request.system)
        _check_render(text, request, self._model)
        return text

    def fitting_jobs(self, requests: Sequence[Request], context: int | None) -> tuple[list[Job], list[Reply]]:
        """Tokenises every request, and gives a failure for each that is too long. Nothing is ever truncated.

        Raises `PromptTooLong` if none fits.
        """
        texts = [self._checked_render(request) for request in requests]
        prompts = self._encode(texts)
        continuations = self._encode([request.continuation or "" for request in requests])
        jobs, failures = [], []
        for request, text, ids, continuation in zip(requests, texts, prompts, continuations, strict=True):
            cap = 1 if continuation else request.decoding.max_tokens
            room = context - len(ids) - len(continuation) if context else cap
            if room < min(cap, ANSWER_CAP):
                reason = (
                    f"its {len(ids):,} tokens leave no room for a reply in a context of {context:,}. "
                    "Prompts are never truncated: use a model or setting with a longer context."
                )
                failures.append(too_long(request.key, reason))
                continue
            opened = next((tag for tag in OPENERS if text.rstrip().endswith(tag)), "")
            jobs.append(Job(request, ids, continuation, min(cap, room), opened))
        if not jobs:
            raise PromptTooLong(failures[0].key, failures[0].error or "")
        return jobs, failures

    def jobs(self, requests: Sequence[Request], context: int | None) -> list[Job]:
        """As `fitting_jobs`, but any prompt that is too long raises `PromptTooLong`."""
        jobs, failures = self.fitting_jobs(requests, context)
        if failures:
            raise PromptTooLong(failures[0].key, failures[0].error or "")
        note_short_context(jobs, context)
        return jobs

    def reply(self, job: Job, ids: Sequence[int], stopped: bool, cached_tokens: int | None = None) -> Reply:
        # A tag that the template opened is stored with the reply, so that unfinished thinking shows as such.
        shown = [token for token in ids if token not in self._hidden_ids]
        text = job.opened_tag + self.tokenizer.decode(shown, clean_up_tokenization_spaces=False)
        return Reply(
            job.request.key,
            text,
            "answered" if stopped else "cut_off",
            prompt_tokens=len(job.prompt_ids),
            cached_tokens=cached_tokens,
            output_tokens=len(ids),
        )


def is_short_of_room(job: Job) -> bool:
    return not job.continuation_ids and job.cap < job.request.decoding.max_tokens


def note_short_context(jobs: Sequence[Job], context: int | None) -> None:
    if any(map(is_short_of_room, jobs)):
        logger.info("the context of %s tokens ends replies before their cap.", f"{context:,}")


def scored_reply(job: Job, logprob: float, cached_tokens: int | None = None) -> Reply:
    text = job.request.continuation or ""
    return Reply(job.request.key, text, logprob=logprob, prompt_tokens=len(job.ids), cached_tokens=cached_tokens)
