"""A server's limits: on the length of a reply, and, in silence, on the length of a prompt."""

import json

import pytest

from colldate_bench.engines.hosted.faults import allowed_cap
from colldate_bench.engines.protocol import Decoding, PromptTooLong, new_request
from colldate_bench.engines.registry import open_model
from colldate_bench.engines.settings import EngineSettings
from scripted_server import Raw, chat, error, prompt_of

RANGE = error(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]")


@pytest.mark.parametrize(
    "complaint",
    [
        "Range of max_tokens should be [1, 8192]",
        "max_tokens is too large: 32768. This model supports at most 8192 completion tokens, whereas you gave 32768.",
        "`max_tokens` must be less than or equal to `8192`, which is less than the `context_window` for this model",
        "max_tokens: 32768 > 8192, which is the maximum allowed number of output tokens",
        "max_tokens is not valid: expected a value <= 8192, but got 32768",
        "max_completion_tokens must be between 1 and 8192",
        "a maxOutputTokens value of 32768, but the supported range is from 1 (inclusive) to 8193 (exclusive)",
    ],
)
def test_the_highest_cap_is_read_from_the_complaint(complaint):
    assert allowed_cap(400, json.dumps({"error": {"message": complaint}})) == 8192


@pytest.mark.parametrize(
    "complaint",
    [
        "Unsupported parameter: 'max_tokens'",
        "Range of input length should be [1, 8192]",
        'top_k must be between 1 and 100, in {"max_tokens": 256, "top_k": 0}',
        "`inputs` tokens + `max_new_tokens` must be <= 8192",
    ],
)
def test_other_complaints_give_no_cap(complaint):
    assert allowed_cap(400, complaint) is None


@pytest.mark.parametrize("engine", ["openai", "anthropic"])
def test_the_cap_is_lowered_recorded_and_kept_on_resuming(small, server, stored, engine):
    server.fault = lambda body: RANGE if body["max_tokens"] > 8192 else None
    flags = ("--engine", engine, "--thinking", "on", "--seeds", 0)
    assert small(*flags).status == 0
    assert small(*flags, "--limit", 3).status == 0
    assert [body["max_tokens"] for body in server.bodies] == [32_768] + [8192] * 39
    notes = stored("run.json")["observed"]["notes"]
    assert (notes["sent"]["max_tokens"], notes["highest_cap"], notes["refused_fields"]) == (8192, 8192, [])


def test_the_cap_is_lowered_also_for_a_model_that_thinks_anyway(small, server, stored):
    answers = {256: chat("<think>Hm", "length"), 32_768: RANGE, 8192: None}
    server.fault = lambda body: answers[body["max_tokens"]]
    assert small().status == 0
    assert stored("results.json")["outcomes"] == {"answered": 26}
    assert stored("run.json")["observed"]["notes"]["sent"]["max_tokens"] == 8192


def counting(reported):
    """A server that reports `reported(true count)` prompt tokens, at four characters a token."""
    return lambda body: Raw(chat("x").body | {"usage": {"prompt_tokens": reported(len(prompt_of(body)) // 4)}})


def outcomes(server, *lengths):
    prompts = [("revision " * tokens)[: 4 * tokens] for tokens in lengths]
    requests = [new_request(prompt, "2020-01-01", Decoding()) for prompt in prompts]
    engine = open_model(EngineSettings(model="m", base_url=server.url), None, "2020-01-01").open()
    replies = {reply.key: reply for reply in engine.answer(requests)}
    return ["cut" if replies[request.key].is_too_long else replies[request.key].outcome for request in requests]


@pytest.mark.parametrize("kept", [4096, 4095, 2050], ids=["the context", "all but one", "half"])
def test_a_prompt_that_the_server_cut_fails_however_little_is_lost(server, kept):
    server.fault = counting(lambda count: count if count <= 4096 else kept)
    assert outcomes(server, 300, 2050, 4090, 4100, 20_000) == ["answered", "answered", "answered", "cut", "cut"]


def test_a_context_of_an_unusual_size_is_noticed_when_most_of_the_prompt_is_lost(server):
    server.fault = counting(lambda count: min(count, 3000))
    assert outcomes(server, 300, 9000) == ["answered", "cut"]


def test_a_server_that_cuts_even_the_shortest_prompt_stops_the_run(server):
    server.fault = counting(lambda count: 64)
    with pytest.raises(PromptTooLong, match="cut it to 64 tokens"):
        outcomes(server, 300, 400)


def test_a_server_that_leaves_cached_tokens_out_of_its_count_is_tested_once(server):
    server.fault = counting(lambda count: count - 280)
    assert outcomes(server, 300, 310, 320) == ["answered"] * 3
    assert len(server.bodies) == 3 + 1
