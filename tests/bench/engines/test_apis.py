import json
import random
import threading
import time

import pytest

from colldate_bench.engines.hosted import api_engine
from colldate_bench.engines.hosted.anthropic_api import AnthropicApi
from colldate_bench.engines.hosted.openai_api import OpenAiApi
from colldate_bench.engines.protocol import Decoding, new_request
from colldate_bench.engines.settings import EngineSettings
from local_wiki import free_port
from scripted_models import follows_collection_date
from scripted_server import DROP, Raw, chat, error, message, prompt_of

SMALL = ("--split", "fictional_record", "--limit", 2)
BOTH = pytest.mark.parametrize("engine", ["openai", "anthropic"])


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(api_engine, "_FIRST_WAIT", 0.001)


def stored(tmp_path, name):
    return json.loads((tmp_path / "run" / name).read_text())


def test_every_sampling_field_is_sent_whatever_the_name(ask, server):
    ask(*SMALL, "--model", "gpt-5-o1-Qwen2.5")
    expected = {
        "temperature": 0,
        "top_p": 1,
        "top_k": 0,
        "repetition_penalty": 1,
        "presence_penalty": 0,
        "max_tokens": 32,
    }
    assert all(body.items() >= expected.items() for body in server.bodies)
    assert len(server.bodies) == 18


def test_hosted_requests_hold_only_fields_that_their_apis_know(monkeypatch):
    monkeypatch.setenv("KEY", "secret")
    settings, request = EngineSettings(model="m", api_key_env="KEY"), new_request("p", "", Decoding(effort="low"))
    assert set(AnthropicApi(settings).body(request, set())) == {
        "model",
        "messages",
        "max_tokens",
        "thinking",
        "output_config",
    }
    body = OpenAiApi(settings).body(request, set())
    assert (body["max_completion_tokens"], body["store"], body["reasoning_effort"]) == (32, False, "low")
    assert not {"max_tokens", "top_k", "chat_template_kwargs"} & set(body)


def test_refused_fields_are_replaced_and_recorded(ask, server, tmp_path):
    def strict(body):
        for name in ("max_tokens", "temperature"):
            if name in body:
                return error(400, f"Unsupported parameter: '{name}'")
        return error(400, "Extra inputs are not permitted") if "top_k" in body else None

    server.fault = strict
    assert ask(*SMALL).status == 0
    notes = stored(tmp_path, "run.json")["observed"]["notes"]
    assert (notes["sent"]["max_completion_tokens"], "temperature" in notes["sent"]) == (32, False)
    assert {"max_tokens", "temperature", "top_k"} <= set(notes["refused_fields"])
    assert len(server.bodies) == 18 + 3


def test_a_refused_effort_is_an_error_and_not_dropped(ask, server):
    server.fault = lambda body: error(400, "Unsupported parameter: 'reasoning_effort'")
    result = ask(*SMALL, "--effort", "high")
    assert (result.status, "reasoning_effort" in result.err) == (2, True)
    assert all(body["reasoning_effort"] == "high" for body in server.bodies)


def test_anthropic_thinking_falls_back_to_a_budget(ask, server, tmp_path):
    def budget_only(body):
        if body["thinking"]["type"] == "adaptive":
            return error(400, "adaptive thinking is not supported on this model")
        return message(
            {"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": follows_collection_date(prompt_of(body))}
        )

    server.fault = budget_only
    ask(*SMALL, "--engine", "anthropic", "--thinking", "on")
    swap = stored(tmp_path, "results.json")["swap_penalty"]["fictional_record"]
    assert (swap["estimate"], list(swap["by_seed"])) == (100, ["0", "1"])
    assert (server.bodies[-1]["max_tokens"], server.bodies[-1]["temperature"]) == (32_768, 0.6)


@pytest.mark.parametrize(
    ("engine", "answer", "outcome"),
    [
        ("openai", chat(None, "length"), "cut_off"),
        ("openai", chat(None, refusal="I can't."), "refused"),
        ("openai", chat(None, "content_filter"), "refused"),
        ("openai", error(400, "content_policy_violation"), "refused"),
        ("openai", chat("a\u2028b\x85\ud83d"), "answered"),
        ("anthropic", message(stop="max_tokens"), "cut_off"),
        ("anthropic", message(stop="refusal"), "refused"),
    ],
)
def test_finished_replies_are_counted_and_never_asked_again(ask, server, tmp_path, engine, answer, outcome):
    server.fault = lambda body: answer
    results = [ask(*SMALL, "--engine", engine) for _ in range(2)]
    assert ([result.status for result in results], len(server.bodies)) == ([0, 0], 18)
    assert stored(tmp_path, "results.json")["outcomes"] == {outcome: 18}
    assert ("were cut off" in results[0].err) == (outcome == "cut_off")


def test_a_model_that_thinks_anyway_gets_the_thinking_cap(ask, server, tmp_path):
    def thinks(body):
        answer = follows_collection_date(prompt_of(body))
        return (
            chat(None, "length", reasoning=answer)
            if body["max_tokens"] < 100
            else chat(answer, reasoning_content="Hm.")
        )

    server.fault = thinks
    ask(*SMALL)
    results = stored(tmp_path, "results.json")
    assert (results["mode"], results["outcomes"]) == ("greedy, thinks anyway", {"answered": 18})
    assert results["swap_penalty"]["fictional_record"]["estimate"] == 100


def test_a_users_own_cap_stands_and_reasoning_is_not_scored(ask, server, tmp_path):
    server.fault = lambda body: chat(None, "length", reasoning=follows_collection_date(prompt_of(body)))
    ask(*SMALL, "--max-tokens", 40)
    assert [body["max_tokens"] for body in server.bodies] == [40] * 18
    assert stored(tmp_path, "results.json")["swap_penalty"]["fictional_record"]["em_newer_matches"] == 0


@BOTH
def test_a_fifth_of_requests_failing_changes_no_result(ask, server, tmp_path, engine):
    options = ("--limit", 4, "--engine", engine, "--timeout", 1, "--json")
    clean = ask(*options, "--out", tmp_path / "clean")
    dice, used = random.Random(0), set()

    def flaky(_):
        if dice.random() >= 0.2:
            return None
        used.add(kind := dice.randrange(5))
        if kind == 0:
            time.sleep(1.3)
        return (DROP, error(429, "slow down"), error(500, "oops"), DROP, Raw("<html>"))[kind]

    server.fault = flaky
    assert ask(*options)[:2] == (0, clean.out)
    assert len(used) == 5


def test_retry_after_is_obeyed(ask, server):
    times = []
    server.fault = lambda _: (
        times.append(time.monotonic()) or (error(429, "", ("Retry-After", "1")) if len(times) == 1 else None)
    )
    ask(*SMALL)
    assert times[1] - times[0] >= 1


@BOTH
@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        (error(401, "Incorrect API key: my-secret-key"), 2, "refused the key"),
        (error(429, "insufficient_quota"), 1, "quota is used up"),
        (error(400, "Your credit balance is too low"), 1, "quota is used up"),
        (error(404, "no such model"), 2, "Check --model"),
        (error(400, "This model's maximum context length is 128 tokens"), 2, "(fictional_record, "),
    ],
)
def test_a_lasting_fault_stops_at_the_first_request(ask, server, monkeypatch, engine, answer, status, words):
    monkeypatch.setenv(f"{engine.upper()}_API_KEY", "my-secret-key")
    server.fault = lambda body: answer
    result = ask(*SMALL, "--engine", engine)
    assert (result.status, len(server.bodies), result.err.count("\n")) == (status, 1, 1)
    assert words in result.err
    assert "my-secret-key" not in result.err


@BOTH
def test_the_key_is_sent_but_reaches_no_file(ask, server, tmp_path, monkeypatch, engine):
    monkeypatch.setenv(f"{engine.upper()}_API_KEY", "my-secret-key")
    server.fault = lambda body: error(500, "key my-secret-key broke it") if len(server.bodies) % 2 else None
    options = ("--engine-arg", "hf_token=my-secret-key", "--engine-arg", 'routes=[{"x-api-key": "my-secret-key"}]')
    result = ask(*SMALL, "--engine", engine, "--retries", 0, "--concurrency", 1, *options)
    assert server.bodies[0]["routes"] == [{"x-api-key": "my-secret-key"}]
    assert "my-secret-key" in server.authorization
    assert "broke it" in result.err
    assert all(
        "my-secret-key" not in text for text in (result.err, *(p.read_text() for p in (tmp_path / "run").iterdir()))
    )


@BOTH
def test_a_missing_key_or_a_dead_server_gives_one_line(ask, engine):
    missing = ask("--engine", engine, "--api-key-env", "NOT_SET_ANYWHERE")
    dead = ask(*SMALL, "--engine", engine, "--base-url", f"http://127.0.0.1:{free_port()}/v1")
    assert [(result.status, result.err.count("\n")) for result in (missing, dead)] == [(2, 1), (2, 1)]
    assert "Set NOT_SET_ANYWHERE" in missing.err
    assert "Start the server" in dead.err


def test_a_server_that_keeps_failing_ends_the_run(ask, server):
    server.fault = lambda body: error(503, "down")
    result = ask("--retries", 0)
    assert (result.status, "keeps failing" in result.err) == (1, True)
    assert len(server.bodies) < 60


def test_another_served_model_is_refused(ask, server):
    ask(*SMALL)
    server.fault = lambda body: chat("x", model="scripted-2027")
    result = ask(*SMALL, "--limit", 3)
    assert (result.status, "'scripted', not 'scripted-2027'" in result.err) == (2, True)


def test_requests_are_concurrent(ask, server):
    together = threading.Barrier(17, timeout=20)

    def wait_for_the_others(_):
        if len(server.bodies) > 1:
            together.wait()

    server.fault = wait_for_the_others
    assert ask(*SMALL, "--concurrency", 17, "--retries", 0).status == 0
