"""No habit of a server becomes a model's score."""

import json
from pathlib import Path

import pytest

from colldate_bench.engines.protocol import Reply
from colldate_bench.engines.thinking import final_answer
from colldate_bench.runs.reply_log import read_replies
from colldate_bench.scoring.choice import chosen_label
from colldate_builder.matching import mentions, normalise
from scripted_models import follows_collection_date
from scripted_server import Raw, chat, error, message, prompt_of

CASES_FILE = Path(__file__).parents[3] / "data/cases/server-replies.jsonl"
CASES = [json.loads(line) for line in CASES_FILE.read_text().splitlines()]
SPENT_CAP = error(400, "Could not finish the message because max_tokens or model output limit was reached.")


def cases(wanted):
    chosen = [case for case in CASES if wanted(case)]
    assert chosen
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["kind"])


def answer_of(case):
    return Raw(case["body"], case["status"])


def with_usage(answer, **usage):
    return Raw(answer.body | {"usage": usage})


def penalty(stored):
    return stored("results.json")["swap_penalty"]["fictional_record"]["selection"]["estimate"]


@cases(lambda case: case["right"].get("outcome") == "failed")
def test_a_failure_inside_a_200_is_asked_again(small, server, stored, case):
    server.fault = lambda body: answer_of(case) if len(server.bodies) % 3 else None
    assert small("--concurrency", 1).status == 0
    assert len(server.bodies) == 3 * 26
    assert penalty(stored) == 100


@pytest.mark.parametrize(
    ("engine", "answer"),
    [
        *(("openai", answer_of(case)) for case in CASES if case["right"].get("outcome") == "failed"),
        ("openai", chat("Half an ans", "abort")),
        ("openai", chat(None, "tool_calls")),
        ("openai", chat("", None)),
        ("openai", Raw({"choices": [{"finish_reason": "stop"}]})),
        ("openai", Raw({"choices": [{"message": {"content": "Ri"}, "error": {"code": 502}}]})),
        ("openai", Raw({"choices": []})),
        ("openai", chat(7)),
        ("anthropic", message(stop="pause_turn")),
        ("anthropic", Raw({"type": "error", "error": {"type": "overloaded_error"}})),
    ],
)
def test_a_failure_that_stays_is_never_scored(small, server, stored, engine, answer):
    server.fault = lambda body: answer
    assert small("--engine", engine, "--retries", 0, "--limit", 1).status == 1
    assert stored("results.json")["outcomes"] == {"failed": 13}


@pytest.mark.parametrize(
    ("engine", "answer", "outcome"),
    [
        *(
            ("openai", answer_of(case), case["right"]["outcome"])
            for case in CASES
            if case["right"].get("outcome") in ("refused", "cut_off")
        ),
        ("openai", chat(None, "length"), "cut_off"),
        ("openai", chat(None, refusal="I can't."), "refused"),
        ("openai", chat(None, "content_filter"), "refused"),
        ("openai", Raw({"choices": [{"finish_reason": "content_filter: OTHER"}]}), "refused"),
        ("openai", error(400, "content_policy_violation"), "refused"),
        ("openai", chat("a\u2028b\x85\ud83d"), "answered"),
        ("openai", chat("Paris", None), "answered"),
        ("openai", chat("Paris", "eos"), "answered"),
        ("anthropic", message(stop="max_tokens"), "cut_off"),
        ("anthropic", message(stop="refusal"), "refused"),
    ],
)
def test_finished_replies_are_counted_and_never_asked_again(small, server, stored, engine, answer, outcome):
    server.fault = lambda body: answer
    assert [small("--engine", engine).status for _ in range(2)] == [0, 0]
    assert len(server.bodies) == 26
    assert stored("results.json")["outcomes"] == {outcome: 26}


@pytest.mark.parametrize(
    "short_of_room",
    [
        *(answer_of(case) for case in CASES if case["right"].get("asked_again_with_larger_cap")),
        chat(None, "length", reasoning="Hm, the two"),
        with_usage(chat("", "length"), prompt_tokens=200, completion_tokens=32, total_tokens=232),
        SPENT_CAP,
    ],
)
def test_thinking_gets_room_however_it_shows(small, server, stored, short_of_room):
    server.fault = lambda body: short_of_room if body["max_tokens"] == 256 else None
    small()
    assert [body["max_tokens"] for body in server.bodies] == [256] + [32_768] * 26
    assert stored("results.json")["mode"] == "greedy, thinks anyway"
    assert stored("results.json")["outcomes"] == {"answered": 26}
    assert penalty(stored) == 100


def thinks_late(server):
    def fault(body):
        if body["max_tokens"] > 256:
            return None
        return chat("Let me see", "length") if len(server.bodies) < 6 else chat("<think>Hm", "length")

    return fault


def test_replies_cut_before_thinking_was_noticed_are_asked_again(small, server, stored, tmp_path):
    server.fault = thinks_late(server)
    small("--concurrency", 1)
    assert penalty(stored) == 100
    assert {reply.outcome for reply in read_replies(tmp_path / "run").values()} == {"answered"}


def test_they_are_also_asked_again_after_a_stop(small, server, stored):
    late = thinks_late(server)
    server.fault = lambda body: late(body) or error(402, "pay")
    assert small("--concurrency", 1).status == 1
    server.fault = late
    assert small().status == 0
    assert stored("results.json")["outcomes"] == {"answered": 26}


def test_a_users_own_cap_stands_and_reasoning_is_not_scored(small, server, stored):
    server.fault = lambda body: chat(None, "length", reasoning=follows_collection_date(prompt_of(body)))
    small("--max-tokens", 40)
    assert [body["max_tokens"] for body in server.bodies] == [40] * 26
    assert stored("results.json")["swap_penalty"]["fictional_record"]["exact_match"]["newer_matches"] == 0


def test_a_thinking_run_in_which_nothing_thought_says_so(small, stored):
    small("--thinking", "on")
    assert stored("results.json")["mode"] == "sampled, no thinking seen"


@cases(lambda case: "warning" in case["right"])
def test_an_answer_in_the_reasoning_field_is_not_scored_and_gets_a_warning(small, server, tmp_path, case):
    server.fault = lambda body: answer_of(case)
    assert "reasoning parser" in small().err
    assert {final_answer(reply) for reply in read_replies(tmp_path / "run").values()} == {""}


@cases(lambda case: "later_mention" in case["right"])
def test_markers_and_wrappers_are_not_scored(case):
    answer = final_answer(Reply("", case["reply"]))
    found = mentions(answer, case["later_aliases"], case["earlier_aliases"])
    assert normalise(answer) == normalise(case["later_aliases"][0])
    assert tuple(found) == (case["right"]["later_mention"], case["right"]["earlier_mention"])


def test_no_case_goes_untested():
    tested = {"outcome", "asked_again_with_larger_cap", "warning", "later_mention", "label"}
    assert all(case["right"].keys() & tested for case in CASES)


@cases(lambda case: "label" in case["right"])
def test_a_choice_is_read_as_models_write_it(case):
    assert chosen_label(final_answer(Reply("", case["reply"]))) == "AB".index(case["right"]["label"])
