"""Faults that pass, faults that last, and faults of one prompt."""

import itertools
import threading
import time

import pytest

import colldate_bench
from colldate_bench.engines.hosted import api_engine, rate_limit
from local_wiki import free_port
from scripted_server import DROP, KEEP_ALIVE, Raw, chat, error, prompt_of

BOTH = pytest.mark.parametrize("engine", ["openai", "anthropic"])
TITLES = [item.title for item in colldate_bench.load_items("fictional_record", limit=2)]
TOO_LONG = error(400, "This model's maximum context length is 128 tokens")


@BOTH
def test_a_fifth_of_requests_failing_changes_no_result(small, server, tmp_path, engine):
    options = ("--limit", 8, "--engine", engine, "--json")
    clean = small(*options, "--out", tmp_path / "clean")
    faults = (DROP, error(429, "slow down"), error(500, "oops"), Raw("<html>"), Raw({"error": {"code": 502}}))
    turns = itertools.cycle([answer for fault in faults for answer in (None, None, None, None, fault)])
    server.fault = lambda _: next(turns)
    server.bodies.clear()
    result = small(*options)
    assert len(server.bodies) == 104 + 25
    assert result.status == 0
    assert result.out == clean.out


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_obeyed(small, server, status):
    times = []

    def busy_once(_):
        times.append(time.monotonic())
        return error(status, "", ("Retry-After", "1")) if len(times) == 1 else None

    server.fault = busy_once
    small()
    assert times[1] - times[0] >= 1


class Clock:
    """Stands in for `time` and `asyncio` in the rate limit, so that a minute passes at once."""

    now = 0.0

    def monotonic(self):
        return time.monotonic() + self.now

    async def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(api_engine, "_FIRST_WAIT", 0.25)
    monkeypatch.setattr(api_engine, "time", clock)
    monkeypatch.setattr(rate_limit, "time", clock)
    monkeypatch.setattr(rate_limit, "asyncio", clock)
    return clock


def test_a_limit_of_a_minute_is_waited_out_without_retry_after(small, server, clock):
    server.fault = lambda _: error(429, "too many") if len(server.bodies) > 3 and clock.now < 60 else None
    result = small()
    assert result.status == 0
    assert result.err.count("limits the rate") == 1


def test_a_limit_of_four_requests_a_minute_loses_no_reply(small, server, clock):
    served, lock = [], threading.Lock()

    def limited(_):
        with lock:
            if sum(clock.now - then < 55 for then in served) >= 4:
                return error(429, "too many")
            served.append(clock.now)
            return None

    server.fault = limited
    assert small().status == 0


def test_all_workers_pause_when_one_meets_the_limit(small, server):
    times = []

    def second_is_limited(_):
        times.append(time.monotonic())
        if len(times) == 2:
            return error(429, "", ("Retry-After", "2"))
        time.sleep(0.1)
        return None

    server.fault = second_is_limited
    small("--concurrency", 2)
    assert times[-2] - times[1] >= 2


def test_a_limit_that_never_lifts_ends_the_run(ask, server, clock):
    server.fault = lambda _: error(429, "too many")
    result = ask()
    assert result.status == 1
    assert "keeps failing" in result.err


def test_the_timeout_bounds_a_request_that_is_kept_alive(small, server, stored):
    server.fault = lambda _: KEEP_ALIVE if len(server.bodies) == 1 else None
    result = small("--timeout", 2, "--retries", 0)
    assert stored("results.json")["outcomes"] == {"answered": 25, "failed": 1}
    assert "within 2 s" in result.err


@BOTH
@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        (error(401, "Incorrect API key"), 2, "wants a key"),
        (error(403, "Forbidden"), 2, "wants a key"),
        (error(429, "insufficient_quota"), 1, "quota is used up"),
        (error(400, "Your credit balance is too low"), 1, "quota is used up"),
        (Raw({"error": {"code": 402, "message": "pay"}}), 1, "quota is used up"),
        (error(404, "no such model"), 2, "Check --model"),
        (TOO_LONG, 2, "(fictional_record, "),
    ],
)
def test_a_lasting_fault_stops_at_the_first_request(small, server, engine, answer, status, words):
    server.fault = lambda body: answer
    result = small("--engine", engine)
    assert result.status == status
    assert len(server.bodies) == 1
    assert words in result.err
    assert result.err.count("\n") == 1


@pytest.mark.parametrize("title", TITLES)
@pytest.mark.parametrize(
    "answer",
    [
        error(403, "This model requires moderation and the input was flagged"),
        error(400, "Content Exists Risk"),
        Raw({"error": {"code": "data_inspection_failed"}}, 400),
        Raw({"error": {"code": 403, "message": "Your input was flagged"}}),
    ],
)
def test_moderation_is_a_refusal_and_the_run_goes_on(small, server, stored, title, answer):
    server.fault = lambda body: answer if title in prompt_of(body) else None
    assert small().status == 0
    assert stored("results.json")["outcomes"] == {"answered": 13, "refused": 13}


def test_an_over_long_prompt_fails_alone_and_is_named(small, server, stored, tmp_path):
    small("--out", tmp_path / "first")
    longest = max(map(prompt_of, server.bodies), key=len)
    (title,) = [title for title in TITLES if title in longest]
    server.fault = lambda body: TOO_LONG if prompt_of(body) == longest else None
    for _ in ("run", "resumed"):
        result = small()
        assert result.status == 1
        assert f"warning: {title} (fictional_record, " in result.err
        assert stored("results.json")["outcomes"] == {"answered": 25, "failed": 1}


@pytest.mark.parametrize("status", [400, 403])
def test_one_prompt_that_is_rejected_for_no_known_reason_fails_alone(small, server, stored, tmp_path, status):
    small("--out", tmp_path / "first")
    # A 400 may even meet the very first request. A 403 there would be a wrong key.
    disliked = prompt_of(server.bodies[0 if status == 400 else -1])
    server.fault = lambda body: error(status, "no") if prompt_of(body) == disliked else None
    for _ in ("run", "resumed"):
        assert small().status == 1
        assert stored("results.json")["outcomes"] == {"answered": 25, "failed": 1}
    assert stored("run.json")["observed"]["notes"]["refused_fields"] == []


@BOTH
def test_a_missing_key_gives_one_line(small, engine):
    result = small("--engine", engine, "--api-key-env", "NOT_SET_ANYWHERE")
    assert result.status == 2
    assert result.err.count("\n") == 1
    assert "Set NOT_SET_ANYWHERE" in result.err


@BOTH
def test_a_dead_server_gives_one_line(small, engine):
    result = small("--engine", engine, "--base-url", f"http://127.0.0.1:{free_port()}/v1")
    assert result.status == 2
    assert result.err.count("\n") == 1
    assert "Start the server" in result.err


def test_a_server_that_keeps_failing_ends_the_run(ask, server):
    server.fault = lambda body: error(503, "down")
    result = ask("--retries", 0)
    assert result.status == 1
    assert "keeps failing" in result.err
    assert len(server.bodies) < 60


def test_another_served_model_is_refused(small, server):
    small()
    server.fault = lambda body: chat("x", model="scripted-2027")
    result = small("--limit", 3)
    assert result.status == 2
    assert "'scripted', not 'scripted-2027'" in result.err


def test_requests_are_concurrent(small, server):
    together = threading.Barrier(25, timeout=20)

    def wait_for_the_others(_):
        if len(server.bodies) > 1:
            together.wait()

    server.fault = wait_for_the_others
    assert small("--concurrency", 25, "--retries", 0).status == 0


@BOTH
def test_a_line_that_drops_on_the_first_request_is_tried_again(small, server, engine):
    server.fault = lambda body: DROP if len(server.bodies) <= 2 else None
    assert small("--engine", engine).status == 0
