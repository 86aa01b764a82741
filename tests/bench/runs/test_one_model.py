"""Replies from one server never pass for another's: not by resuming, reusing or merging."""

import json
import shutil

import pytest

import colldate_bench
from colldate_bench.engines.address import is_providers, recorded_address
from colldate_bench.engines.registry import open_model
from colldate_bench.engines.settings import EngineSettings
from colldate_builder.errors import InputError
from example_log import records, write_log
from histories import DATA
from scripted_server import ScriptedServer

SMALL = ("--split", "fictional_record", "--limit", 2)


@pytest.fixture
def other():
    with ScriptedServer() as running:
        yield running


def setup_in(folder, name="run.json"):
    return json.loads((folder / name).read_text())["setup"]


@pytest.mark.parametrize("more", [(), ("--dry-run",)])
def test_a_folder_refuses_another_server_with_the_same_model_name(ask, server, other, tmp_path, more):
    ask(*SMALL)
    result = ask(*SMALL, "--base-url", other.url, *more)
    assert result.status == 2
    assert f"from {server.url}, not from {other.url}" in result.err
    assert "--same-model" in result.err
    assert other.bodies == []
    assert setup_in(tmp_path / "run")["server"] == server.url


def test_a_model_that_has_moved_resumes_and_then_belongs_to_its_new_address(ask, server, other):
    ask(*SMALL, "--limit", 1)
    assert ask(*SMALL, "--base-url", other.url, "--same-model").status == 0
    assert len(other.bodies) == len(server.bodies)
    assert ask(*SMALL, "--base-url", other.url).status == 0
    assert ask(*SMALL).status == 2


def test_the_flag_excuses_the_address_alone(ask, other):
    ask(*SMALL)
    result = ask(*SMALL, "--base-url", other.url, "--same-model", "--model", "another")
    assert result.status == 2
    assert "model 'scripted', not 'another'" in result.err


def test_replies_are_reused_from_another_server_only_on_the_users_word(ask, other, tmp_path):
    ask(*SMALL)
    again = (*SMALL, "--base-url", other.url, "--out", tmp_path / "second", "--reuse", tmp_path / "run")
    assert "--same-model" in ask(*again).err
    assert ask(*again, "--same-model").status == 0
    assert other.bodies == []


def test_shards_from_two_servers_are_merged_only_on_the_users_word(ask, bench, other, tmp_path):
    ask(*SMALL, "--shard", "1/2", "--out", tmp_path / "a")
    ask(*SMALL, "--shard", "2/2", "--out", tmp_path / "b", "--base-url", other.url)
    merge = ("merge", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "whole")
    assert "--same-model" in bench(*merge).err
    assert bench(*merge, "--same-model").status == 0


def test_an_audit_folder_refuses_another_server(audit, server, other, tmp_path):
    log = write_log(tmp_path / "log.jsonl", records()[:2])
    flags = (log, "--model", "scripted", "--out", tmp_path / "audit", "--base-url")
    audit(*flags, server.url)
    assert "--same-model" in audit(*flags, other.url).err
    assert audit(*flags, other.url, "--same-model").status == 0
    assert other.bodies == []


def test_a_folder_from_before_addresses_were_recorded_takes_the_first_that_resumes_it(ask, server, other, tmp_path):
    shutil.copytree(DATA / "format-1" / "run", tmp_path / "run")
    result = ask("--limit", 1)
    assert result.status == 0
    assert f"belongs to {server.url}" in result.err
    assert ask("--limit", 1, "--base-url", other.url).status == 2


def test_replies_from_an_unrecorded_server_are_reused_only_on_the_users_word(ask, tmp_path):
    ask(*SMALL)
    spec = json.loads((tmp_path / "run" / "run.json").read_text())
    del spec["setup"]["server"]
    (tmp_path / "run" / "run.json").write_text(json.dumps(spec))
    flags = (*SMALL, "--out", tmp_path / "second", "--reuse", tmp_path / "run")
    assert "address is not recorded" in ask(*flags).err
    assert ask(*flags, "--same-model").status == 0


def test_an_entry_holds_no_address(ask, board, server, tmp_path):
    ask("--split", "fictional_record")
    assert board("submit", tmp_path / "run").status == 0
    (entry,) = (tmp_path / "board" / "submissions").iterdir()
    assert setup_in(entry, "submission.json")["server"] is None
    assert not any(b"127.0.0.1" in path.read_bytes() for path in entry.iterdir())


def test_every_field_that_a_server_gets_is_recorded(ask, server, tmp_path):
    ask(*SMALL, "--engine-arg", "memory=long")
    assert server.bodies[0]["memory"] == "long"
    assert setup_in(tmp_path / "run")["options"] == {"memory": "long"}
    assert ask(*SMALL, "--engine-arg", "memory=short").status == 2


@pytest.mark.parametrize("engine", ["openai", "anthropic"])
def test_the_address_in_an_sdks_variable_is_the_runs(server, monkeypatch, engine):
    def recorded():
        return open_model(EngineSettings(model="m", engine=engine), None, "2020-01-01").setup.server

    assert recorded() == f"https://api.{engine}.com/v1"
    monkeypatch.setenv(f"{engine.upper()}_BASE_URL", server.url)
    assert recorded() == server.url


@pytest.mark.parametrize(
    ("address", "recorded"),
    [
        ("HTTP://ana:s3cret@Box.example:80/v1/", "http://box.example/v1"),
        ("https://box.example:443/v1?key=s3cret&api-version=7#s3cret", "https://box.example/v1?api-version=7"),
        ("http://[::1]:8080/Team/v1", "http://[::1]:8080/Team/v1"),
    ],
)
def test_an_address_is_recorded_in_one_spelling_without_credentials(address, recorded):
    assert recorded_address(address) == recorded


def test_a_query_tells_addresses_apart_without_being_shown():
    first, second = (recorded_address(f"http://box.example/v1?sig={value}") for value in ("s3cret", "other"))
    assert first != second
    assert "s3cret" not in first


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("https://api.openai.com/v1", True),
        ("https://EU.api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.box.example/v1", False),
        ("https://api.openai.com@box.example/v1", False),
        ("https://box.example/api.openai.com", False),
        ("https://api.anthropic.com/v1", False),
    ],
)
def test_only_the_providers_own_hosts_are_the_providers(address, expected):
    assert is_providers("openai", address) is expected


def test_a_python_caller_is_told_of_arguments_and_not_of_flags(server, other, tmp_path):
    def run(address, **settings):
        model = EngineSettings(model="scripted", base_url=address, **settings)
        return colldate_bench.run(model, split="fictional_record", limit=1, out=tmp_path / "run")

    run(server.url)
    mistakes = {
        "same_model=True": {},
        "out=": {"engine": "anthropic"},
        "base_url=": {"engine": "vllm"},
        "adapter=": {"adapter": "lora"},
        "batch_invariant=": {"batch_invariant": True},
    }
    for named, settings in mistakes.items():
        with pytest.raises(InputError, match=named) as refusal:
            run(other.url, **settings)
        assert " --" not in str(refusal.value)
    assert run(other.url, same_model=True).complete
