"""Turns requests into token ids and back, the same way for every local engine."""

from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import Any, NamedTuple

from colldate_bench.engines.protocol import ANSWER_CAP, Decoding, Notes, PromptTooLong, Reply, Request
from colldate_bench.engines.thinking import CLOSERS, OPENERS
from colldate_builder.errors import InputError
from colldate_builder.support.command import notify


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


class ChatTemplate:
    def __init__(self, tokenizer: Any, model: str) -> None:
        if not tokenizer.chat_template:
            raise InputError(f"{model} has no chat template. Use its instruction-tuned version.")
        self.tokenizer = tokenizer
        tags = {tokenizer.get_added_vocab().get(tag) for tag in OPENERS + CLOSERS}
        self.has_thinking_tags = tags != {None}
        special = {index for index, token in tokenizer.added_tokens_decoder.items() if token.special}
        self._hidden_ids = (special | set(tokenizer.all_special_ids)) - tags

    def render(self, prompt: str, clock: str, decoding: Decoding) -> str:
        today = date.fromisoformat(clock)
        text: str = self.tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}],
            tokenize=False,
            add_generation_prompt=True,
            chat_template=_pinned_clock(today) + self.tokenizer.get_chat_template(),
            date_string=today.strftime("%d %b %Y"),
            enable_thinking=decoding.thinking,
            thinking=decoding.thinking,
            **({"reasoning_effort": decoding.effort} if decoding.effort else {}),
        )
        return text

    def _responds_to(self, clock: str, decoding: Decoding) -> bool:
        return self.render("?", "2001-02-03", Decoding()) != self.render("?", clock, decoding)

    @property
    def has_thinking_switch(self) -> bool:
        return self._responds_to("2001-02-03", Decoding(thinking=True))

    def describe(self, decoding: Decoding) -> Notes:
        """What the template does with our settings; a setting that it ignores gets a notice."""
        if not self.has_thinking_switch and (decoding.thinking or self.has_thinking_tags):
            notify("note: this model's chat template ignores the thinking switch.")
        if decoding.effort and not self._responds_to("2001-02-03", Decoding(effort=decoding.effort)):
            notify("note: this model's chat template ignores --effort.")
        return {
            "template_shows_clock": self._responds_to("2004-05-06", Decoding()),
            "template_has_thinking_switch": self.has_thinking_switch,
        }

    def _encode(self, texts: list[str]) -> list[list[int]]:
        # The template has already written any special tokens; adding them again would double the BOS.
        ids: list[list[int]] = self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
        return ids

    def jobs(self, requests: Sequence[Request], context: int | None) -> list[Job]:
        """Tokenise every request and check its length before any work starts. Nothing is ever truncated."""
        texts = [self.render(request.prompt, request.clock, request.decoding) for request in requests]
        continuations = self._encode([request.continuation or "" for request in requests])
        jobs = []
        for request, text, ids, continuation in zip(requests, texts, self._encode(texts), continuations, strict=True):
            cap = 1 if continuation else request.decoding.max_tokens
            room = context - len(ids) - len(continuation) if context else cap
            if room < min(cap, ANSWER_CAP):
                raise PromptTooLong(
                    request.key,
                    f"a prompt of {len(ids):,} tokens leaves no room for a reply in a context of {context:,}. "
                    "Prompts are never truncated: use a model or setting with a longer context.",
                )
            opened = next((tag for tag in OPENERS if text.rstrip().endswith(tag)), "")
            jobs.append(Job(request, ids, continuation, min(cap, room), opened))
        if any(job.cap < job.request.decoding.max_tokens and not job.continuation_ids for job in jobs):
            notify(f"note: the context of {context:,} tokens ends replies before their cap.")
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


def scored_reply(job: Job, logprob: float) -> Reply:
    return Reply(job.request.key, job.request.continuation or "", logprob=logprob, prompt_tokens=len(job.ids))
