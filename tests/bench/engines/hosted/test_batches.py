"""--batch, against a stand-in for both providers."""

import json
import multiprocessing
import os
import signal
from collections import Counter

import pytest

import colldate_bench
from batch_server import EXPIRED, BatchServer
from colldate_bench import cli
from colldate_bench.engines.hosted.batches import engine as batch_engine
from colldate_bench.engines.hosted.batches.anthropic_batches import AnthropicBatches
from colldate_bench.engines.hosted.batches.openai_batches import OpenAiBatches
from colldate_bench.runs.reply_log import ReplyLog, read_replies
from colldate_builder.errors import InputError
from scripted_server import DROP, chat, error, prompt_of

BOTH = pytest.mark.parametrize("engine", ["openai", "anthropic"])
PROMPTS = 26
TITLE = colldate_bench.load_items("fictional_record", limit=2)[0].title


@pytest.fixture
def server():
    with BatchServer() as running:
        yield running


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(batch_engine, "_FIRST_PAUSE", 0.001)


@pytest.fixture
def batch(small):
    return lambda engine, *more: small("--engine", engine, "--batch", *more)


def sizes(server):
    return [batch["size"] for batch in server.batches.values()]


def times_paid(server):
    """How many prompts were paid for once, twice and so on."""
    return Counter(Counter(map(prompt_of, server.bodies)).values())


def stop_at(server, wanted):
    """Ends the command with an error at the first step that starts with these words."""
    server.at_step = lambda step: error(401, "stop") if step.replace("/messages", "").startswith(wanted) else None


@BOTH
def test_a_batch_sends_and_gives_what_direct_requests_do(small, batch, server, tmp_path, engine):
    server.fault = lambda body: error(400, "content_policy_violation") if "unknown" in prompt_of(body) else None
    direct = small("--engine", engine, "--json", "--out", tmp_path / "direct")
    sent, server.bodies, server.paths = server.bodies, [], []
    assert batch(engine, "--json").out == direct.out
    assert sorted(server.bodies, key=prompt_of) == sorted(sent, key=prompt_of)
    assert (server.paths, sizes(server)) == ([], [PROMPTS])
    assert read_replies(tmp_path / "run") == read_replies(tmp_path / "direct")
    assert not (tmp_path / "run" / "batches.json").exists()


@pytest.fixture(scope="module")
def processes():
    """They start in a moment, with the libraries already loaded."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["colldate_bench.cli.commands", "aiohttp", "openai", "anthropic"])
    return context


@BOTH
def test_a_kill_at_any_step_loses_nothing_and_pays_nothing_twice(bench, processes, tmp_path, engine):
    def flags(server, out):
        where = ("--model", "scripted", "--engine", engine, "--base-url", server.url, "--out", str(tmp_path / out))
        return [*where, "--split", "fictional_record", "--limit", "2", "--json"]

    steps = []
    with BatchServer() as server:
        direct = bench(*flags(server, "direct")).out
        server.at_step = steps.append
        bench(*flags(server, "whole"), "--batch")
    # To be killed while it looks at a batch for the second time is no new case.
    steps = list(dict.fromkeys(steps))
    assert len(steps) == 8

    for number, fatal in enumerate(steps):
        with BatchServer() as server:
            process = processes.Process(target=cli.main, args=([*flags(server, str(number)), "--batch"],))
            server.at_step = lambda step, fatal=fatal, process=process: (
                os.kill(process.pid, signal.SIGKILL) or DROP if step == fatal else None
            )
            process.start()
            process.join()
            assert process.exitcode == -signal.SIGKILL, fatal
            server.at_step = lambda step: None
            assert bench(*flags(server, str(number)), "--batch").out == direct, fatal
            assert (sizes(server), times_paid(server)) == ([PROMPTS], {1: PROMPTS}), fatal


@BOTH
def test_a_stop_while_results_are_stored_loses_none(batch, server, monkeypatch, engine):
    append = ReplyLog.append

    def append_five(log, reply):
        if len(log.replies) == 5:
            raise KeyboardInterrupt
        append(log, reply)

    with monkeypatch.context() as patch:
        patch.setattr(ReplyLog, "append", append_five)
        assert batch(engine).status == 1
    assert batch(engine).status == 0
    assert sizes(server) == [PROMPTS]


@BOTH
@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_start_that_gets_no_answer_is_looked_for_among_other_batches(batch, server, engine, moment):
    def lose_the_first_start(step):
        if not step.startswith(f"{moment} POST") or not step.endswith("batches"):
            return None
        server.at_step = lambda step: None
        paid = list(server.bodies)
        others = [{"custom_id": f"n{n}", "params": {"messages": [{"content": "x"}]}} for n in range(PROMPTS)]
        server.model, model = str.upper, server.model
        for _ in range(3):
            server.start_anthropic(others)
        server.model, server.bodies = model, paid
        return DROP

    server.at_step = lose_the_first_start
    result = batch(engine, "--json")
    assert json.loads(result.out)["swap_penalty"]["fictional_record"]["selection"]["estimate"] == 100
    assert times_paid(server) == {1: PROMPTS}


@BOTH
def test_a_lost_network_is_waited_out(batch, server, engine):
    drops = iter([DROP] * 8)
    server.at_step = lambda step: next(drops, None) if step.endswith("batch_0") else None
    assert batch(engine, "--retries", 1).status == 0


@BOTH
@pytest.mark.parametrize("failure", [EXPIRED, error(529, "overloaded")], ids=["expired", "errored"])
def test_only_what_failed_or_expired_is_asked_again(batch, server, engine, failure):
    server.fault = lambda body: failure if not server.batches and TITLE in prompt_of(body) else None
    assert batch(engine).status == 0
    assert (sizes(server), times_paid(server)) == ([26, 13], {1: PROMPTS})


@BOTH
def test_a_failure_that_stays_ends_after_the_retries_and_is_not_scored(batch, server, stored, engine):
    server.fault = lambda body: EXPIRED if TITLE in prompt_of(body) else None
    assert batch(engine, "--retries", 1).status == 1
    assert sizes(server) == [26, 13]
    assert stored("results.json")["outcomes"] == {"answered": 13, "failed": 13}


@BOTH
@pytest.mark.parametrize(
    ("complaint", "outcome"),
    [("content_policy_violation", "refused"), ("prompt is too long", "failed"), ("no", "failed")],
)
def test_an_error_is_judged_as_a_direct_one_is(batch, server, stored, engine, complaint, outcome):
    server.fault = lambda body: error(400, complaint) if TITLE in prompt_of(body) else None
    batch(engine)
    assert stored("results.json")["outcomes"] == {"answered": 13, outcome: 13}
    assert sizes(server) == [PROMPTS]


@BOTH
def test_a_quota_that_runs_out_midway_keeps_what_was_paid_for(batch, server, engine):
    server.fault = lambda body: error(402, "pay") if TITLE in prompt_of(body) else None
    assert "quota is used up" in batch(engine).err
    server.fault = lambda body: None
    assert batch(engine).status == 0
    assert times_paid(server) == {1: PROMPTS}


@BOTH
def test_a_refused_field_is_learned_from_the_errors(batch, server, stored, engine):
    server.fault = lambda body: error(400, "Unsupported parameter: 'top_k'") if "top_k" in body else None
    assert batch(engine).status == 0
    assert stored("run.json")["observed"]["notes"]["refused_fields"] == ["top_k"]
    assert times_paid(server) == {1: PROMPTS}


@BOTH
def test_requests_that_are_always_rejected_end_the_run(batch, server, engine):
    server.fault = lambda body: error(400, "no")
    assert batch(engine).status == 2
    assert len(server.batches) == 2


def test_a_model_that_thinks_anyway_is_asked_again_only_where_it_was_cut_off(batch, server, stored):
    cut = chat("<think>Hm", "length")
    server.fault = lambda body: cut if TITLE in prompt_of(body) and body["max_tokens"] == 256 else None
    assert batch("openai").status == 0
    assert sizes(server) == [26, 13]
    assert stored("results.json")["outcomes"] == {"answered": PROMPTS}


@BOTH
def test_a_cancelled_batch_is_not_started_again_unasked(batch, server, engine):
    server.is_cancelled = True
    server.fault = lambda body: EXPIRED if TITLE in prompt_of(body) else None
    assert "cancelled" in batch(engine).err
    server.is_cancelled, server.fault = False, lambda body: None
    assert batch(engine).status == 0
    assert sizes(server) == [26, 13]


@BOTH
@pytest.mark.parametrize(("limit", "value"), [("most_requests", 10), ("most_bytes", 12_000)])
def test_a_run_is_split_at_the_providers_limits(batch, server, monkeypatch, engine, limit, value):
    for service in (OpenAiBatches, AnthropicBatches):
        monkeypatch.setattr(service, limit, value)
    assert batch(engine).status == 0
    assert len(sizes(server)) == 3
    assert times_paid(server) == {1: PROMPTS}


def test_a_full_queue_gets_smaller_batches_one_at_a_time(batch, server):
    server.queue_limit = 7
    assert batch("openai").status == 0
    assert sizes(server) == [26, 13, 6, 6, 6, 6, 2]


@BOTH
def test_a_running_batch_holds_its_folder(small, batch, server, engine):
    stop_at(server, "before GET /v1/batches/batch_0")
    batch(engine)
    server.at_step = lambda step: None
    assert "not 'another'" in batch(engine, "--model", "another").err
    assert "Add --batch" in small("--engine", engine).err
    # A smaller run takes its own replies, and leaves the rest for later.
    assert [batch(engine, "--limit", limit).status for limit in (1, 2)] == [0, 0]
    assert times_paid(server) == {1: PROMPTS}


@BOTH
def test_a_batch_that_the_account_does_not_have_is_not_paid_for_again(batch, server, engine):
    stop_at(server, "before GET /v1/batches/batch_0")
    batch(engine)
    server.at_step, server.batches = lambda step: None, {}
    assert "Use the account that started it" in batch(engine).err
    assert server.batches == {}


@BOTH
def test_a_batch_takes_nothing_of_the_account_to_another_server(batch, server, monkeypatch, engine):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv(f"{engine.upper()}_CUSTOM_HEADERS", "X-Team: private")
    monkeypatch.setenv("ALL_PROXY", "socks://127.0.0.1:1")
    monkeypatch.setenv("KEY", "named-key")
    assert batch(engine, "--api-key-env", "KEY").status == 0
    assert all("named-key" in headers and "private" not in headers for headers in server.batch_headers)


def test_results_at_another_address_are_fetched_without_the_key(batch, server, monkeypatch):
    monkeypatch.setenv("KEY", "named-key")
    with BatchServer() as storage:
        storage.files = server.files
        address, server.url = server.url, storage.url
        assert batch("anthropic", "--api-key-env", "KEY", "--base-url", address).status == 0
        assert ["named-key" in headers for headers in storage.batch_headers] == [False]


@BOTH
def test_a_server_without_batches_is_said_to_have_none(batch, server, engine):
    server.at_step = lambda step: error(404, "no")
    assert "has no batch API. Leave out --batch" in batch(engine).err


def test_a_batch_needs_an_api_and_a_folder(bench, server):
    assert "--batch" in bench("--model", "m", "--engine", "transformers", "--batch").err
    with pytest.raises(InputError, match="out="):
        colldate_bench.run(colldate_bench.EngineSettings(model="m", base_url=server.url, batch=True))
