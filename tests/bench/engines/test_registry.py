import math

import numpy as np
import pytest

from colldate_bench.engines.backends import BACKENDS, Backend
from colldate_bench.engines.protocol import Decoding, Reply, new_request
from colldate_bench.engines.registry import open_model
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Sampling
from colldate_builder.errors import InputError

CLOCK = "2020-03-04"
REQUESTS = [new_request(prompt, CLOCK, Decoding()) for prompt in ("a", "b")]


def texts(model):
    return [reply.text for reply in open_model(model, None, CLOCK).open().answer(REQUESTS)]


class ListEngine:
    def answer(self, requests):
        return [Reply(request.key, request.prompt.upper()) for request in requests]


class CallableEngine(ListEngine):
    def __init__(self):
        self.notes = {"version": 3}

    def __call__(self, prompt):
        return "called"


class Pipeline:
    def answer(self, question):
        return question * 2

    def __call__(self, prompt):
        return self.answer(prompt)


def test_an_engine_may_return_a_list_and_have_no_notes():
    assert texts(ListEngine()) == ["A", "B"]


def test_an_engine_that_is_also_callable_is_an_engine():
    assert texts(CallableEngine()) == ["A", "B"]


def test_a_callable_with_some_other_answer_method_is_a_function():
    assert texts(Pipeline()) == ["aa", "bb"]


def test_the_notes_of_an_own_engine_are_passed_on():
    engine = open_model(CallableEngine(), None, CLOCK).open()
    next(engine.answer(REQUESTS))
    assert engine.notes == {"version": 3}


@pytest.mark.parametrize("model", [None, 7, ListEngine, ["gpt"]])
def test_what_is_no_model_is_refused(model):
    with pytest.raises(InputError, match="model must be"):
        open_model(model, None, CLOCK)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (None, "must return or yield"),
        (["Paris"], "Reply records, not str"),
        ([Reply("mine", "Paris")], "each request's `key`"),
        ([Reply(REQUESTS[0].key, "Paris")] * 2, "once"),
        ([Reply(REQUESTS[0].key, None)], "must be a str"),
        ([Reply(REQUESTS[0].key, "Paris", "ok")], "answered, cut_off"),
    ],
)
def test_an_engine_that_breaks_the_protocol_is_told_how(given, words):
    engine = ListEngine()
    engine.answer = lambda requests: given
    with pytest.raises(InputError, match=words):
        texts(engine)


def test_a_new_back_end_is_one_row(monkeypatch):
    monkeypatch.setitem(BACKENDS, "trial", Backend("function:trial"))
    monkeypatch.setattr("colldate_bench.engines.function.trial", lambda settings, weights: ListEngine(), raising=False)
    assert texts(EngineSettings(model="m", engine="trial")) == ["A", "B"]


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"model": ""}, "model"),
        ({"engine": "ollama"}, "Choose from: auto"),
        ({"concurrency": 0}, "concurrency"),
        ({"retries": -1}, "retries"),
        ({"timeout": 0}, "timeout"),
        ({"timeout": math.nan}, "timeout"),
        ({"batch_tokens": "many"}, "batch_tokens"),
        ({"dtype": "int3"}, "dtype"),
        ({"trust_remote_code": "no"}, "trust_remote_code"),
        ({"engine_args": ["seed=1"]}, "engine_args"),
        ({"batch_invariant": True}, "vLLM's"),
        ({"engine_args": {"tensor_parallel_size": 2}}, "vLLM's"),
        ({"base_url": "localhost:8000"}, "must start with http"),
    ],
)
def test_settings_from_python_get_the_checks_of_the_flags(server, wrong, words):
    settings = EngineSettings(**{"model": "m", "base_url": server.url} | wrong)
    with pytest.raises(InputError, match=words):
        open_model(settings, None, CLOCK)


@pytest.mark.parametrize(
    "wrong",
    [
        {"thinking": "off"},
        {"effort": ""},
        {"temperature": -1},
        {"temperature": math.inf},
        {"temperature": math.nan},
        {"top_p": 0},
        {"top_p": 1.5},
        {"top_k": -1},
        {"top_k": 1.5},
        {"max_tokens": 0},
        {"seeds": 3},
        {"seeds": (-1,)},
        {"seeds": "01"},
    ],
    ids=str,
)
def test_sampling_from_python_gets_the_checks_of_the_flags(wrong):
    (name,) = wrong
    with pytest.raises(InputError, match=name.replace("_", ".")):
        open_model(str.upper, Sampling(**wrong), CLOCK)


def test_a_dict_is_no_sampling():
    with pytest.raises(InputError, match="must be a Sampling"):
        open_model(str.upper, {"temperature": 1}, CLOCK)


@pytest.mark.parametrize(
    ("sampling", "decoding", "seeds"),
    [
        (Sampling(), Decoding(), (0,)),
        (Sampling(sampled=True), Decoding(temperature=0.6, top_p=0.95), (0, 1)),
        (Sampling(thinking=True), Decoding(32_768, temperature=0.6, top_p=0.95, thinking=True), (0, 1)),
        (Sampling(thinking=True, temperature=0), Decoding(32_768, top_p=0.95, thinking=True), (0,)),
        (Sampling(effort="low"), Decoding(32_768, temperature=0.6, top_p=0.95, thinking=True, effort="low"), (0,)),
        (Sampling(max_tokens=5), Decoding(5, 5), (0,)),
        (Sampling(temperature=1, top_k=np.int64(4), seeds=[3, 2, 3]), Decoding(temperature=1.0, top_k=4), (2, 3)),
    ],
)
def test_sampling_gives_the_decoding_of_the_protocol(sampling, decoding, seeds):
    setup = open_model(str.upper, sampling, CLOCK).setup
    assert setup.decoding == decoding
    assert setup.seeds == seeds
