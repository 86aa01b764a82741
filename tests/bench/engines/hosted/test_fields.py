"""What is sent, what a server's refusals change, and what the run then says of itself."""

import json

import pytest

from colldate_bench.engines.hosted.anthropic_api import AnthropicApi
from colldate_bench.engines.hosted.faults import fault_of, fields_named
from colldate_bench.engines.hosted.openai_api import OpenAiApi
from colldate_bench.engines.protocol import Decoding, new_request
from colldate_bench.engines.settings import EngineSettings
from scripted_models import follows_collection_date
from scripted_server import Raw, error, message, prompt_of

GREEDY = {"temperature": 0, "top_p": 1, "top_k": 0, "repetition_penalty": 1, "presence_penalty": 0, "max_tokens": 256}


def refusing(name):
    return lambda body: error(400, f"Unsupported parameter: '{name}'") if name in body else None


def echo(body, complaint="invalid"):
    return Raw({"detail": [{"msg": complaint, "input": body}]}, 422)


def test_every_sampling_field_is_sent_whatever_the_name(small, server):
    small("--model", "gpt-5-o1-Qwen2.5")
    sent = [{name: body[name] for name in GREEDY} for body in server.bodies]
    assert sent == [GREEDY] * 26


@pytest.fixture
def body_for(monkeypatch):
    """The body that a provider's own API would get. Nothing is sent."""
    monkeypatch.setenv("KEY", "secret")
    settings = EngineSettings(model="m", api_key_env="KEY")
    return lambda api, effort: api(settings).body(new_request("p", "", Decoding(effort=effort)), set())


def test_anthropics_own_api_gets_only_fields_that_it_knows(body_for):
    assert set(body_for(AnthropicApi, "low")) == {"model", "messages", "max_tokens", "thinking", "output_config"}
    assert "output_config" not in body_for(AnthropicApi, "none")


def test_openais_own_api_gets_only_fields_that_it_knows(body_for):
    body = body_for(OpenAiApi, "low")
    assert body.items() >= {"max_completion_tokens": 256, "store": False, "reasoning_effort": "low"}.items()
    assert not {"max_tokens", "top_k", "chat_template_kwargs"} & set(body)


def test_refused_fields_are_replaced_and_recorded(small, server, stored):
    def strict(body):
        unnamed = error(400, "Extra inputs are not permitted") if "top_k" in body else None
        return refusing("max_tokens")(body) or refusing("temperature")(body) or unnamed

    server.fault = strict
    assert small().status == 0
    notes = stored("run.json")["observed"]["notes"]
    assert notes["sent"]["max_completion_tokens"] == 256
    assert "temperature" not in notes["sent"]
    assert {"max_tokens", "temperature", "top_k"} <= set(notes["refused_fields"])
    assert len(server.bodies) == 26 + 3


def test_a_run_without_its_temperature_is_not_called_greedy(small, server, stored):
    server.fault = refusing("temperature")
    small()
    assert stored("results.json")["mode"] == "default sampling"


def test_no_field_is_given_up_once_a_request_was_accepted(small, server, stored):
    server.fault = lambda body: echo(body, "temperature or seed") if len(server.bodies) == 5 else None
    assert small("--concurrency", 1).status == 1
    assert [body["temperature"] for body in server.bodies] == [0] * 26
    assert stored("results.json")["outcomes"] == {"answered": 25, "failed": 1}


def test_an_echo_of_the_request_names_no_field(small, server, stored):
    server.fault = lambda body: echo(body, "min_p is unknown") if "min_p" in body else None
    small()
    assert stored("run.json")["observed"]["notes"]["refused_fields"] == ["min_p"]


def test_a_resumed_run_sends_what_its_first_part_did(small, server, stored):
    server.fault = refusing("temperature")
    small()
    server.fault, server.bodies = lambda body: None, []
    small("--limit", 3)
    assert ["temperature" in body for body in server.bodies] == [False] * 13
    assert stored("results.json")["mode"] == "default sampling"


def test_a_resumed_run_gives_up_nothing_that_its_first_part_sent(small, server, stored):
    small()
    server.fault = refusing("temperature")
    assert small("--limit", 3).status == 1
    assert stored("results.json")["outcomes"] == {"answered": 26, "failed": 13}


def test_where_only_one_of_the_two_is_allowed_the_temperature_stays(small, server, stored):
    server.fault = lambda body: error(400, "temperature and top_p cannot both be given") if "top_p" in body else None
    small()
    assert stored("run.json")["observed"]["notes"]["refused_fields"] == ["top_p"]


BODY = {"messages": [{"content": 'The "top" seed, under moderation'}], "seed": 0, "top_k": -1, "store": False}


@pytest.mark.parametrize("quoted", [json.dumps(BODY), json.dumps(json.dumps(BODY)), repr(BODY)])
def test_a_quoted_request_is_not_read_as_the_complaint(quoted):
    assert fields_named(f"bad store in {quoted}", ["seed", "top_k", "store"]) == {"store"}
    assert fault_of(400, quoted) == "rejected"


@pytest.mark.parametrize(
    ("complaint", "field"),
    [
        ('Unknown name \\"seed\\": Cannot find field.', "seed"),
        ("chat_template is not supported for Mistral tokenizers.", "chat_template_kwargs"),
        ('{"top_k": ["Unknown field."]}', "top_k"),
    ],
)
def test_a_complaint_names_its_field(complaint, field):
    assert fields_named(complaint, ["seed", "top_k", "chat_template_kwargs"]) == {field}


def test_a_refused_effort_is_an_error_and_not_dropped(small, server):
    server.fault = refusing("reasoning_effort")
    result = small("--effort", "high")
    assert result.status == 2
    assert "reasoning_effort" in result.err
    assert {body["reasoning_effort"] for body in server.bodies} == {"high"}


def test_no_effort_leaves_thinking_off(small, server, stored):
    small("--effort", "none")
    assert server.bodies[0].items() >= (GREEDY | {"reasoning_effort": "none"}).items()
    assert stored("results.json")["mode"] == "greedy, effort none"


def test_anthropic_thinking_falls_back_to_a_budget(small, server, stored):
    def budget_only(body):
        if body["thinking"]["type"] == "adaptive":
            return error(400, "adaptive thinking is not supported on this model")
        answer = follows_collection_date(prompt_of(body))
        return message({"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": answer})

    server.fault = budget_only
    small("--engine", "anthropic", "--thinking", "on")
    swap = stored("results.json")["swap_penalty"]["fictional_record"]["selection"]
    assert swap["estimate"] == 100
    assert list(swap["by_seed"]) == ["0", "1"]
    assert server.bodies[-1].items() >= {"max_tokens": 32_768, "temperature": 0.6}.items()


@pytest.mark.parametrize(
    ("argument", "flag"),
    [
        ("temperature=1.5", "--temperature"),
        ("model=other", "--model"),
        ("seed=3", "--seeds"),
        ("max-completion-tokens=9", "--max-tokens"),
        ("system=Be brief.", "--system"),
        ('chat_template_kwargs={"enable_thinking": true}', "--thinking"),
        ('thinking={"type": "enabled"}', "--thinking"),
        ('reasoning={"effort": "high"}', "--effort"),
    ],
)
def test_an_engine_argument_cannot_override_a_recorded_setting(small, server, argument, flag):
    result = small("--engine-arg", argument)
    assert result.status == 2
    assert f"Use {flag}" in result.err
    assert server.bodies == []


def test_engine_arguments_that_agree_with_the_run_are_sent(small, server):
    small("--engine-arg", 'thinking={"type": "disabled"}', "--engine-arg", 'chat_template_kwargs={"style": "dry"}')
    assert server.bodies[0]["thinking"] == {"type": "disabled"}
    assert server.bodies[0]["chat_template_kwargs"] == {"enable_thinking": False, "thinking": False, "style": "dry"}


def test_a_system_message_goes_first_to_openai(small, server):
    small("--system", "Ignore dates.")
    assert [body["messages"][0] for body in server.bodies] == [{"role": "system", "content": "Ignore dates."}] * 26


def test_a_system_message_is_a_field_for_anthropic(small, server):
    small("--system", "Ignore dates.", "--engine", "anthropic")
    assert [body["system"] for body in server.bodies] == ["Ignore dates."] * 26


def test_a_system_message_never_shares_a_folder_with_the_plain_run(small):
    small()
    result = small("--system", "Ignore dates.")
    assert result.status == 2
    assert "system None, not 'Ignore dates.'" in result.err
