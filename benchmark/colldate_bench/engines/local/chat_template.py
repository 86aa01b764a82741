"""Turns requests into token ids and back, the same way for every local engine."""

import json
import logging
import re
from collections.abc import Sequence
from datetime import date
from functools import cache, cached_property
from typing import Any, NamedTuple

from jinja2 import TemplateError

from colldate_bench.engines.conversation import Conversation, Message, Turn
from colldate_bench.engines.protocol import Decoding, Notes, PromptTooLong, Reply, Request, too_long
from colldate_bench.engines.thinking import CLOSERS, OPENERS
from colldate_builder.errors import InputError, first_line, option

logger = logging.getLogger(__name__)

# Some markers are several tokens, as in <|channel|>final<|message|>.
_THINKING_TOKENS = set(re.findall(r"<[^>]+>|\[[^]]+]|◁.+?▷", " ".join(OPENERS + CLOSERS)))
_SOME_DAY, _ANOTHER_DAY = "2001-02-03", "2004-05-06"
_LEAST_ROOM = 32  # Enough for a bare answer. A reply that a short context ends is counted as cut off.
_PROBE = "Is this question kept?"
_PROBE_REPLY = "This reply ends here"

COMPLETION_FORM = "{prompt}\nAnswer:"
"""How a model with no chat template is asked. Its reply is the rest of that line."""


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


def _check_render(text: str, conversation: Conversation, model: str) -> None:
    """Templates may trim a message, but one that drops it would have the model answer something else."""
    for turn in reversed(conversation.turns):
        words = turn.text.strip()
        is_in_json = turn.role == "tool" and json.dumps(words, ensure_ascii=False)[1:-1] in text
        # What an assistant says beside a call is left out by many templates, on a server too.
        if words in text or is_in_json or turn.role == "assistant":
            continue
        if turn.role == "system":
            advice = f"Put its words into a {option('prompt')} file."
            raise InputError(f"The chat template of {model} drops the system message. {advice}")
        part = "a tool's result" if turn.role == "tool" else "the prompt"
        raise InputError(f"The chat template of {model} drops or rewrites {part}, so the model cannot be asked.")


class ChatTemplate:
    """A tokenizer's chat template or, for a base model that has none, the completion form."""

    def __init__(self, tokenizer: Any, model: str) -> None:
        self.tokenizer = tokenizer
        self.is_completion = not tokenizer.chat_template
        self._model = model
        added = tokenizer.get_added_vocab()
        tags = {added[token] for token in _THINKING_TOKENS if token in added}
        self.has_thinking_tags = bool(tags)
        special = {index for index, token in tokenizer.added_tokens_decoder.items() if token.special}
        self._hidden_ids = (special | set(tokenizer.all_special_ids)) - tags
        # Some templates for vision models read typed parts alone, and silently drop plain text.
        self._wants_parts = False
        self._wants_parts = _PROBE not in self._trial()

    def _shaped(self, messages: list[Message]) -> list[Message]:
        if not self._wants_parts:
            return messages
        return [each | {"content": [{"type": "text", "text": each["content"]}]} for each in messages]

    def _apply(self, conversation: Conversation, clock: str, decoding: Decoding, opens_reply: bool) -> str:
        today = date.fromisoformat(clock)
        variables = {
            "date_string": today.strftime("%d %b %Y"),
            "enable_thinking": decoding.thinking,
            "thinking": decoding.thinking,
        }
        if decoding.effort:
            variables["reasoning_effort"] = decoding.effort
        text: str = self.tokenizer.apply_chat_template(
            self._shaped(conversation.chat_messages(parse_arguments=True)),
            tools=conversation.chat_tools() or None,
            tokenize=False,
            add_generation_prompt=opens_reply,
            chat_template=_pinned_clock(today) + self.tokenizer.get_chat_template(tools=conversation.tools or None),
            **variables,
        )
        return text

    @cached_property
    def _start_of_text(self) -> str:
        """The token that a base model's tokenizer puts before every text, if it has one."""
        starts_with_bos = self.tokenizer(_PROBE)["input_ids"][0] == self.tokenizer.bos_token_id
        return str(self.tokenizer.bos_token) if starts_with_bos else ""

    def render(self, prompt: str, clock: str, decoding: Decoding) -> str:
        return self._render(Conversation((Turn("user", prompt),)), clock, decoding)

    def _render(self, conversation: Conversation, clock: str, decoding: Decoding) -> str:
        if self.is_completion:
            return self._start_of_text + COMPLETION_FORM.format(prompt=conversation.text.rstrip())
        try:
            return self._apply(conversation, clock, decoding, opens_reply=True)
        except TemplateError as error:
            advice = ""
            if conversation.turns[0].role == "system":
                advice = f" If it takes no system message, put the words into a {option('prompt')} file."
            raise InputError(f"The chat template of {self._model} fails: {first_line(error)}.{advice}") from None

    @cached_property
    def _end_of_turn(self) -> str:
        """The first line that the template writes after a reply, which is how a tuned model learned to end one."""
        if self.is_completion:
            return "\n"
        question = Turn("user", _PROBE)
        answered = (question, Turn("assistant", _PROBE_REPLY))
        # Some templates close no reply: it ends where the user's next turn begins.
        for turns in (answered, (*answered, question)):
            try:
                text = self._apply(Conversation(turns), _SOME_DAY, Decoding(), opens_reply=False)
            except TemplateError:
                break
            after_reply = text.partition(_PROBE_REPLY)[2].partition(_PROBE)[0].strip()
            if after_reply:
                return after_reply.splitlines()[0].strip()
        return ""

    @cached_property
    def _end_of_turn_id(self) -> int | None:
        """None where the end of a turn is spelled in ordinary tokens."""
        ids = self._encode([self._end_of_turn])[0]
        return ids[0] if ids and ids[0] in self.tokenizer.added_tokens_decoder else None

    @cached_property
    def stop_ids(self) -> set[int]:
        """The tokens that end a reply. A fine-tune's settings often leave out the one that its template uses."""
        ids = {index for index in (self.tokenizer.eos_token_id, self._end_of_turn_id) if index is not None}
        if self.is_completion:
            pieces = self.tokenizer.batch_decode([[index] for index in range(len(self.tokenizer))])
            ids |= {index for index, piece in enumerate(pieces) if "\n" in piece}
        return ids

    def _trial(self, clock: str = _SOME_DAY, **decoding: Any) -> str:
        """What the template makes of one question. Two trials differ only if it heeds what differs between them."""
        return self.render(_PROBE, clock, Decoding(**decoding))

    @property
    def has_thinking_switch(self) -> bool:
        return self._trial(thinking=True) != self._trial()

    def _takes_effort(self, thinking: bool) -> bool:
        """Two levels are compared, since the one that is asked for may be the template's default."""
        return self._trial(thinking=thinking, effort="low") != self._trial(thinking=thinking, effort="high")

    def describe(self, decoding: Decoding) -> Notes:
        """What the template does with our settings; a setting that it ignores gets a notice."""
        notes: Notes = {
            "template_shows_clock": self._trial(_ANOTHER_DAY) != self._trial(),
            "template_has_thinking_switch": self.has_thinking_switch,
        }
        if self.is_completion:
            notes["completion_form"] = COMPLETION_FORM
            logger.info("%s has no chat template, so it is asked as a base model, to complete a line.", self._model)
        elif not self.has_thinking_switch and (decoding.thinking or self.has_thinking_tags):
            logger.warning("this model's chat template ignores the thinking switch.")
        if decoding.effort:
            notes["template_takes_effort"] = self._takes_effort(decoding.thinking)
            if not notes["template_takes_effort"]:
                logger.warning("this model's chat template ignores %s.", option("effort"))
        return notes

    def _encode(self, texts: list[str]) -> list[list[int]]:
        # The template has already written any special tokens; adding them again would double the BOS.
        ids: list[list[int]] = self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
        return ids

    def _checked_render(self, request: Request) -> str:
        text = self._render(request.conversation, request.clock, request.decoding)
        _check_render(text, request.conversation, self._model)
        return text

    def _continuation(self, request: Request) -> str:
        if request.continuation and self.is_completion:
            return f" {request.continuation}"  # The form ends in a colon.
        return request.continuation or ""

    def fitting_jobs(self, requests: Sequence[Request], context: int | None) -> tuple[list[Job], list[Reply]]:
        """Tokenises every request, and gives a failure for each that is too long. Nothing is ever truncated.

        Raises `PromptTooLong` if none fits.
        """
        texts = [self._checked_render(request) for request in requests]
        prompts = self._encode(texts)
        continuations = self._encode([self._continuation(request) for request in requests])
        jobs, failures = [], []
        for request, text, ids, continuation in zip(requests, texts, prompts, continuations, strict=True):
            cap = 1 if continuation else request.decoding.max_tokens
            room = context - len(ids) - len(continuation) if context else cap
            if room < min(cap, _LEAST_ROOM):
                reason = (
                    f"its {len(ids):,} tokens leave no room for a reply in a context of {context:,}. "
                    "Prompts are never truncated: use a model or setting with a longer context."
                )
                failures.append(too_long(request.key, reason))
                continue
            opened = next((tag for tag in OPENERS if text.rstrip().endswith(tag)), "")
            jobs.append(Job(request, ids, continuation, min(cap, room), opened))
        if not jobs:
            raise PromptTooLong(failures[0])
        return jobs, failures

    def jobs(self, requests: Sequence[Request], context: int | None) -> list[Job]:
        """As `fitting_jobs`, but any prompt that is too long raises `PromptTooLong`."""
        jobs, failures = self.fitting_jobs(requests, context)
        if failures:
            raise PromptTooLong(failures[0])
        note_short_context(jobs, context)
        return jobs

    def reply(self, job: Job, ids: Sequence[int], stopped: bool, cached_tokens: int | None = None) -> Reply:
        # A tag that the template opened is stored with the reply, so that unfinished thinking shows as such.
        shown = [token for token in ids if token not in self._hidden_ids]
        text = job.opened_tag + self.tokenizer.decode(shown, clean_up_tokenization_spaces=False)
        is_spelled_out = self.is_completion or self._end_of_turn_id is None
        if is_spelled_out and self._end_of_turn and self._end_of_turn in text:
            text, stopped = text.partition(self._end_of_turn)[0], True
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
