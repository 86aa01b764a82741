"""`audit_log` checks what it is given as the command does, and takes any kind of model."""

import io
import json
import sys

import pytest

from colldate_bench import LogOptions, Reply, Sampling, audit_log
from colldate_bench.audit import cli
from colldate_bench.audit.measure import asking
from colldate_builder.errors import InputError
from example_log import LOG, follows_dates, records, write_log


class ListEngine:
    def __init__(self):
        self.notes = {}

    def answer(self, requests):
        return [Reply(request.key, follows_dates(request.prompt)) for request in requests]


class CallableEngine(ListEngine):
    def __call__(self, *_):
        raise AssertionError("An engine was taken for a function.")


def never_asked(question, documents):
    raise AssertionError("A request was made.")


@pytest.mark.parametrize("engine", [ListEngine, CallableEngine])
def test_an_engine_is_audited(engine):
    assert audit_log(records()[:4], engine()).stale_shift == 100


def test_an_engine_needs_a_name_to_keep_a_folder(tmp_path):
    with pytest.raises(InputError, match="name="):
        audit_log(LOG, ListEngine(), out=tmp_path)


@pytest.mark.parametrize("ignored", ["fetched_at", ["fetched_at"], ("fetched_at",)])
def test_one_field_may_be_named_alone_or_in_a_list(ignored):
    scan = audit_log(LOG, options=LogOptions(ignore_field=ignored)).scan
    assert [field.name for field in scan.fields] == ["last_modified"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"limit": 0}, "limit"),
        ({"limit": -1}, "limit"),
        ({"limit": "5"}, "limit"),
        ({"template": 5}, "template"),
        ({"out": 5}, "out"),
        ({"options": {"group_by": "url"}}, "LogOptions"),
        ({"options": LogOptions(date_order="ydm")}, "date_order"),
        ({"options": LogOptions(text_key=["text"])}, "text_key"),
        ({"options": LogOptions(ignore_field=[5])}, "ignore_field"),
        ({"options": LogOptions(encoding="klingon")}, "encoding= names no"),
        ({"options": LogOptions(question_date="soon")}, "question_date="),
        ({"sampling": Sampling(temperature=-1)}, "temperature"),
        ({"model": None, "target": 5}, "target must be"),
        ({"model": 5}, "model must be"),
        ({"log": {"question": "Why?"}}, "list of records"),
        ({"log": [5]}, "must be an object"),
    ],
)
def test_bad_input_is_refused_before_any_request(arguments, message):
    with pytest.raises(InputError, match=message):
        audit_log(**{"log": LOG, "model": never_asked} | arguments)


def test_the_folder_has_a_format_of_its_own(tmp_path, monkeypatch):
    (tmp_path / "audit.json").write_text('{"format": 2, "observed": {}}')
    with pytest.raises(InputError, match="format 2, from a newer colldate"):
        audit_log(LOG, out=tmp_path)
    monkeypatch.setattr(asking, "AUDIT_FORMAT", 2)
    assert audit_log(LOG, out=tmp_path).scan.records == 60


def test_half_a_character_in_a_reply_is_mended(tmp_path):
    audit_log(records()[:1], lambda question, documents: "28 \ud83d", out=tmp_path, name="mine")
    assert "28 \ufffd" in (tmp_path / "responses.jsonl").read_text(encoding="utf-8")


def test_json_is_whole_under_a_legacy_code_page(tmp_path, monkeypatch):
    log = write_log(tmp_path / "log.jsonl", [records()[0] | {"question": "年假有几天"}])
    output = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", output)
    cli.main([str(log), "--json"])
    assert json.loads(output.buffer.getvalue())["scan"]["risks"][0]["question"] == "年假有几天"
