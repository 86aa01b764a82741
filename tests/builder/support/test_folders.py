import errno
import fcntl
import json
import subprocess
import sys

import pytest

from colldate_builder.errors import InputError
from colldate_builder.support import folders, locks
from colldate_builder.support.folders import LEDGER, FolderKind, claimed, replace_files
from folders import files_in

KIND = FolderKind("trial", "trial.json", ("pages",), own_files=("log.jsonl",))
MARKER = json.dumps({"format": 1, "pages": 3})


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def texts(folder):
    return {str(name): content.decode() for name, content in files_in(folder).items() if name.name != LEDGER}


@pytest.mark.parametrize(
    "marker", [None, "", "[1]", '{"pages": 3}', '{"format": "v1", "pages": 3}', '{"format": 1}', "[" * 100_000]
)
def test_a_markers_name_alone_makes_no_folder_ours_and_a_refusal_changes_nothing(tmp_path, marker):
    theirs = {"notes.txt": "mine", ".trial.json.7.tmp": "{"} | ({} if marker is None else {"trial.json": marker})
    fill(tmp_path, theirs)
    with pytest.raises(InputError, match="out= a new or empty folder"), claimed(tmp_path, KIND):
        pass
    assert texts(tmp_path) == theirs


def test_only_our_own_drafts_are_cleared_and_only_after_the_work(tmp_path):
    kept = {"trial.json": MARKER, ".notes.txt.7.tmp": "", "sub/.log.jsonl.7.tmp": ""}
    drafts = {".trial.json.7.tmp": "", ".log.jsonl.8.tmp": ""}
    fill(tmp_path, kept | drafts)
    with pytest.raises(InputError), claimed(tmp_path, KIND):
        raise InputError("It is of another model.")
    assert texts(tmp_path) == kept | drafts
    with claimed(tmp_path, KIND):
        pass
    assert texts(tmp_path) == kept


def test_a_claim_that_wrote_nothing_leaves_no_folder(tmp_path):
    with claimed(tmp_path / "new", KIND):
        pass
    assert list(tmp_path.iterdir()) == []


def test_old_output_goes_and_the_users_files_stay(tmp_path):
    replace_files(tmp_path, {"a.md": "1", "sub/b.md": "1", "c.md": "1"})
    fill(tmp_path, {"sub/mine.md": "mine", "c.md": "edited"})
    replace_files(tmp_path, {"a.md": "2"})
    assert texts(tmp_path) == {"a.md": "2", "sub/mine.md": "mine", "c.md": "edited"}


@pytest.mark.parametrize("name", ["a.md", "new.md"])
def test_an_edited_or_foreign_file_is_never_replaced(tmp_path, name):
    replace_files(tmp_path, {"a.md": "1", "b.md": "1"})
    fill(tmp_path, {name: "mine"})
    before = files_in(tmp_path)
    with pytest.raises(InputError, match=f"holds {name}, which colldate did not write"):
        replace_files(tmp_path, {"b.md": "2", "a.md": "2", "new.md": "2"}, presumed_ours=[name])
    assert files_in(tmp_path) == before


def test_other_line_ends_are_no_edit(tmp_path):
    replace_files(tmp_path, {"a.md": "1\n"})
    (tmp_path / "a.md").write_bytes(b"1\r\n")
    replace_files(tmp_path, {"a.md": "2\n"})
    assert texts(tmp_path) == {"a.md": "2\n"}


def test_a_folder_without_a_ledger_loses_only_what_its_marker_lists_inside_it(tmp_path):
    fill(tmp_path, {"outside.md": "mine", "out/old.md": "1", "out/a.md": "1", "out/mine.md": "mine"})
    replace_files(tmp_path / "out", {"a.md": "2"}, ["a.md", "old.md", "../outside.md", str(tmp_path / "outside.md")])
    assert texts(tmp_path) == {"outside.md": "mine", "out/a.md": "2", "out/mine.md": "mine"}


@pytest.mark.parametrize("writes", range(4))
def test_a_write_that_was_killed_is_mended_by_the_next(tmp_path, monkeypatch, writes):
    replace_files(tmp_path, {"a.md": "1", "old.md": "1"})
    write, allowed = folders.write_atomically, iter(range(writes))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(folders, "write_atomically", lambda *arguments: (next(allowed), write(*arguments)))
        replace_files(tmp_path, {"a.md": "2", "b.md": "2"})
    replace_files(tmp_path, {"a.md": "3"})
    assert texts(tmp_path) == {"a.md": "3"}


@pytest.fixture(params=[None, errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def any_file_system(request, monkeypatch):
    def no_flock(*_):
        raise OSError(request.param, "no locks here")

    monkeypatch.setattr(locks, "_LEASE_SECONDS", 0.4)
    if request.param:
        monkeypatch.setattr(fcntl, "flock", no_flock)


def test_one_holder_at_a_time_with_or_without_flock(tmp_path, any_file_system):
    with claimed(tmp_path, KIND), pytest.raises(InputError, match="Another process"), claimed(tmp_path, KIND):
        pass
    with claimed(tmp_path, KIND):
        pass
    assert list(tmp_path.iterdir()) == []


KILLED_ON_ANOTHER_MACHINE = """
import os, socket, sys
socket.gethostname = lambda: "another-node"
import filelock
lease = filelock.SoftFileLease(sys.argv[1], lease_duration=0.4)
lease.acquire()
os._exit(0)
"""


@pytest.mark.parametrize("any_file_system", [errno.ENOSYS], indirect=True)
def test_the_lease_of_a_killed_job_runs_out(tmp_path, any_file_system):
    subprocess.run([sys.executable, "-c", KILLED_ON_ANOTHER_MACHINE, tmp_path / locks.LEASE], check=True)
    assert "another-node" in (tmp_path / locks.LEASE).read_text()
    with claimed(tmp_path, KIND):
        assert "another-node" not in (tmp_path / locks.LEASE).read_text()
