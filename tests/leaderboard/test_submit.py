import json
import shutil

import pytest

import colldate_bench
from board_entries import edit_json, published_text, read_json
from fake_hub import run_against_hub
from scripted_models import takes_latest_revision


@pytest.fixture
def refusal(board, tmp_path):
    """The message with which a run is refused, once it is certain that nothing was written."""

    def of(run, *flags, status=1):
        result = board("submit", run, *flags)
        assert result.status == status, result.err
        assert not (tmp_path / "board").exists()
        return result.err

    return of


def test_a_submission_holds_nothing_private(ask, board, tmp_path):
    options = ("--engine-arg", "gateway=http://10.1.2.3/private", "--engine-arg", "api_key=my-secret-key")
    ask("--split", "fictional_record", *options)
    board("submit", tmp_path / "run", "--name", "mine")
    published = published_text(tmp_path / "board/submissions/mine")
    private = ["my-secret-key", "10.1.2.3", "127.0.0.1", str(tmp_path)]
    assert [text for text in private if text in published] == []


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
    assert "incomplete: 1 of 1,152" in refusal(tmp_path / "torn")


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
