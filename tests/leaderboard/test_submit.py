import json
import shutil
from email.message import Message
from types import SimpleNamespace

import pytest

import colldate_bench
from board_entries import edit_json, published_text, read_json
from colldate_bench.engines.protocol import Decoding
from colldate_leaderboard import repository
from fake_hub import run_against_hub
from scripted_models import reads_the_dates, takes_latest_revision
from scripted_runs import write_run
from scripted_server import chat


@pytest.fixture
def refusal(board, tmp_path):
    """The message with which a run is refused, once it is certain that nothing was written."""

    def of(run, *flags, status=1):
        result = board("submit", run, *flags)
        assert result.status == status, result.err
        assert not (tmp_path / "board").exists()
        return result.err

    return of


def test_only_what_is_allowed_is_published_and_it_is_shown_first(ask, board, server, tmp_path):
    server.fault = lambda body: chat("Nobody", model="home/ana/lora")
    options = ["gateway=gpu7.corp.example:8000", "lora=home/ana/lora", "api_key=my-secret-key"]
    options += ['stop=["."]', "eos_token=</s>"]
    ask("--split", "fictional_record", *(word for option in options for word in ("--engine-arg", option)))
    result = board("submit", tmp_path / "run", "--name", "mine")
    entry = tmp_path / "board/submissions/mine"

    private = ["gpu7", "home/ana", "my-secret-key", "127.0.0.1", str(tmp_path)]
    assert [text for text in private if text in published_text(entry)] == []
    assert read_json(entry / "submission.json")["setup"]["options"] == {
        "gateway": "[withheld]",
        "lora": "[withheld]",
        "stop": ["."],
        "eos_token": "</s>",
    }
    assert (entry / "submission.json").read_text() in result.out
    assert "the text of gateway, lora is withheld" in result.err


def test_a_dry_run_shows_the_entry_and_writes_nothing(runs, board, tmp_path):
    result = board("submit", runs / "steady", "--dry-run")
    assert '"model": "test/steady"' in result.out
    assert "1,664 replies" in result.out
    assert not (tmp_path / "board").exists()


def test_a_local_adapter_needs_a_public_name(board, refusal, tmp_path):
    adapter = {"adapter": "ana/lora", "adapter_weights": "files-0123"}
    run = write_run(tmp_path / "run", takes_latest_revision, "test/steady", **adapter)
    assert "--adapter-name" in refusal(run, status=2)
    assert "--trained-on" in refusal(run, "--adapter-name", "public/adapter", status=2)
    board("submit", run, "--name", "mine", "--adapter-name", "public/adapter", "--trained-on", "none")
    published = published_text(tmp_path / "board/submissions/mine")
    assert "public/adapter" in published
    assert "ana/lora" not in published


@pytest.mark.parametrize(
    ("words", "stored"),
    [
        ([], None),
        (["unknown"], None),
        (["none"], []),
        (["paired_revision", "training", "training"], ["training", "paired_revision"]),
    ],
)
def test_an_entry_states_what_its_model_trained_on(runs, board, tmp_path, words, stored):
    board("submit", runs / "steady", *(f"--trained-on={word}" for word in words))
    assert read_json(tmp_path / "board/submissions/test-steady/submission.json")["trained_on"] == stored


def test_an_unclear_statement_of_training_is_refused(runs, refusal):
    assert "only alone" in refusal(runs / "steady", "--trained-on=none", "--trained-on=training", status=2)
    assert "Choose from: none, unknown, training" in refusal(runs / "steady", "--trained-on=tests", status=2)


def test_the_next_steps_give_the_address_or_say_that_there_is_none(runs, board, monkeypatch):
    declared = Message()
    monkeypatch.setattr(repository, "metadata", SimpleNamespace(metadata=lambda name: declared))
    assert "names no public repository" in board("submit", runs / "steady").out
    declared["Project-URL"] = "Repository, https://example.org/ours/colldate"
    assert "at https://example.org/ours/colldate/pulls" in board("submit", runs / "steady").out
    given = board("submit", runs / "steady", "--repository", "https://example.org/my/board.git")
    assert "at https://example.org/my/board/pulls" in given.out


@pytest.mark.parametrize("address", ["my/board", "https://me:secret@example.org/my/board", "javascript:alert(1)"])
def test_an_address_that_is_no_plain_link_is_refused(runs, refusal, address):
    message = refusal(runs / "steady", "--repository", address, status=2)
    assert "https://HOST/OWNER/NAME" in message
    assert "secret" not in message


def test_a_mitigation_does_not_take_its_plain_entrys_name(entry, board, tmp_path):
    run = write_run(tmp_path / "run", takes_latest_revision, "test/follower", system="Ignore collection dates.")
    result = board("submit", run)
    assert "Track: mitigation" in result.out
    assert result.status == 0, result.err


def test_an_adapter_cannot_be_named_into_a_plain_run(runs, refusal):
    assert "used no adapter" in refusal(runs / "steady", "--adapter-name", "public/adapter", status=2)


def test_a_thinking_run_is_published_with_its_thoughts_abridged(board, tmp_path):
    def thinker(prompt):
        return f"<think>{'Which source is newer? ' * 400}</think>{takes_latest_revision(prompt)}"

    decoding = Decoding(max_tokens=32_768, temperature=0.6, thinking=True)
    board("submit", write_run(tmp_path / "run", thinker, "test/thinker", decoding=decoding), "--name", "mine")
    entry = tmp_path / "board/submissions/mine"
    results = read_json(entry / "results.json")
    assert results["mode"] == "thinking"
    assert results["swap_penalty"]["fictional_record"]["exact_match"]["older_matches"] == 100
    assert len(published_text(entry)) < (tmp_path / "run/responses.jsonl").stat().st_size / 10


def test_a_killed_submit_does_not_block_the_next(entry, runs, board):
    (entry / "responses.jsonl.gz").rename(entry / ".responses.jsonl.gz.4242.tmp")
    assert board("submit", runs / "follower").status == 0
    assert "1 of 1 entries verified" in board("verify").out


def test_a_key_inside_a_stored_option_is_not_submitted_and_the_run_resumes(ask, board, server, tmp_path):
    headers = {"Authorization": "Bearer my-secret-key", "X-Team": "blue"}
    command = ("--split", "fictional_record", "--engine-arg", f"extra_headers={json.dumps(headers)}")
    ask(*command)
    edit_json(tmp_path / "run/run.json", lambda run: run["setup"]["options"].update(extra_headers=headers))
    board("submit", tmp_path / "run", "--name", "mine")
    assert "my-secret-key" not in published_text(tmp_path / "board/submissions/mine")
    server.bodies.clear()
    assert ask(*command).status == 0
    assert server.bodies == []
    assert "my-secret-key" not in (tmp_path / "run/run.json").read_text()


def test_a_limited_run_is_refused(ask, refusal, tmp_path):
    ask("--split", "fictional_record", "--limit", 2)
    assert "limited to 2 of the 128" in refusal(tmp_path / "run")


def test_an_incomplete_run_is_refused(runs, refusal, tmp_path):
    log = shutil.copytree(runs / "steady", tmp_path / "torn") / "responses.jsonl"
    log.write_bytes(log.read_bytes()[:-50])
    assert "incomplete: 1 of 1,664" in refusal(tmp_path / "torn")


def test_a_run_on_another_dataset_is_refused(ask, build, refusal, tmp_path):
    build("fictional", "--out", tmp_path / "mine", "--records", 2)
    ask("--dataset", tmp_path / "mine", "--retries", 0)
    assert "not on an official" in refusal(tmp_path / "run")


def test_a_python_function_is_refused(refusal, tmp_path):
    colldate_bench.run(takes_latest_revision, split="fictional_record", limit=1, out=tmp_path / "run", name="f")
    assert "Python function" in refusal(tmp_path / "run")


def test_a_shard_is_refused(ask, refusal, tmp_path):
    ask("--split", "fictional_record", "--shard", "1/32")
    assert "shard 1/32 alone" in refusal(tmp_path / "run")


def test_a_split_that_was_not_run_is_refused(runs, refusal):
    message = refusal(runs / "steady", "--split", "paired_revision", status=2)
    assert "Choose from: fictional_record" in message


@pytest.mark.parametrize("name", ["../outside", "Capitals", "two words"])
def test_a_name_that_is_no_plain_folder_is_refused(runs, refusal, name):
    assert "cannot name an entry" in refusal(runs / "steady", "--name", name, status=2)


def test_the_whole_splits_of_a_run_can_be_submitted_alone(ask, board, refusal, tmp_path):
    ask("--split", "fictional_record")
    ask("--split", "paired_revision", "--limit", 1)
    assert "submit other splits with --split" in refusal(tmp_path / "run")
    assert board("submit", tmp_path / "run", "--split", "fictional_record").status == 0
    assert read_json(tmp_path / "board/submissions/scripted/submission.json")["splits"] == ["fictional_record"]


def test_a_local_path_needs_a_public_name_and_an_entry_is_not_overwritten(entry, runs, board, tmp_path):
    local = shutil.copytree(runs / "steady", tmp_path / "local")
    edit_json(local / "run.json", lambda run: run["setup"].update(model="/home/someone/model"))
    assert "--model-name" in board("submit", local).err
    assert "--replace" in board("submit", local, "--model-name", "test/follower").err
    assert board("submit", local, "--model-name", "test/follower", "--replace").status == 0
    assert "someone" not in published_text(entry)


def test_an_entry_says_whether_its_activations_were_rounded(enter):
    listing = enter(reads_the_dates, "test/rounded", notes={"dtype": "float32", "activations": "int8"})
    assert listing.submission.observed.notes["activations"] == "int8"


def test_a_folder_with_other_files_is_left_as_it_is(entry, runs, board):
    (entry / "notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in entry.iterdir()}
    result = board("submit", runs / "steady", "--name", entry.name, "--replace")
    assert "other files" in result.err
    assert result.status == 2
    assert {path: path.read_bytes() for path in entry.iterdir()} == before


def test_a_pull_request_on_the_hub(runs, tmp_path):
    process, uploaded = run_against_hub(
        "colldate_leaderboard", "submit", runs / "steady", "--board", tmp_path, "--hub", "someone/repo"
    )
    assert "/discussions/7" in process.stdout, process.stderr
    written = {f"leaderboard/{path.relative_to(tmp_path)}": path.read_bytes() for path in tmp_path.glob("*/*/*")}
    assert uploaded == written
