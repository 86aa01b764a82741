"""Streams the changed files of a git history, oldest first. Nothing in the clone is run, fetched or changed."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, NamedTuple

from colldate_builder.errors import InputError
from colldate_builder.funnel import Dropped

LARGEST_FILE = 4 << 20
_CHUNK = 1 << 16
_REGULAR_FILE = b"100"  # How the mode of a file begins, unlike that of a link or a submodule.
_LOG = ("log", "--first-parent", "--reverse", "--diff-merges=first-parent", "--root", "--format=%H %ct")
_AS_RAW_CHANGES = ("--raw", "--no-renames", "--no-abbrev", "-z")


class Commit(NamedTuple):
    """`saved` is the committer's time in UTC, without a time zone."""

    id: str
    saved: datetime


class Change(NamedTuple):
    """`blob` names the file's new content; it is None where the file went. See `History.with_content`."""

    commit: Commit
    path: str
    blob: str | None
    content: bytes | None = None

    def read(self) -> bytes:
        if self.content is None:
            raise Dropped("file_too_large")
        return self.content


def _environment() -> dict[str, str]:
    """Without the caller's own git settings, which could change what a log prints."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return kept | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def _ask(git_dir: Path, *arguments: str) -> str | None:
    """What git prints, or None if it fails."""
    command = ["git", f"--git-dir={git_dir}", *arguments]
    try:
        done = subprocess.run(command, env=_environment(), capture_output=True, check=False)
    except FileNotFoundError:
        raise InputError("Reading a history needs the program git, 2.31 or later. Install it.") from None
    return None if done.returncode else os.fsdecode(done.stdout).strip()


def _whole_clone(clone: Path) -> Path:
    """The git directory of a clone that holds its whole history."""
    git_dir = clone / ".git" if (clone / ".git").exists() else clone
    shallow = _ask(git_dir, "rev-parse", "--is-shallow-repository")
    if shallow is None:
        raise InputError(f"{clone} is not a git clone. Give the top folder of one, or a bare repository.")
    if shallow == "true":
        raise InputError(f"{clone} is a shallow clone, so its history is cut off. Run `git fetch --unshallow` in it.")
    if _ask(git_dir, "config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"):
        raise InputError(f"{clone} is a partial clone, which lacks old files. Clone it again without --filter.")
    return git_dir


def find_commit(clone: Path, name: str) -> tuple[Path, str]:
    """The clone's git directory, and the full id of a commit, branch or tag."""
    git_dir = _whole_clone(clone)
    commit = _ask(git_dir, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    if commit is None:
        raise InputError(f"{clone} has no commit {name!r}.")
    return git_dir, commit


def _tokens(log: IO[bytes]) -> Iterator[bytes]:
    log.seek(0)
    unfinished = b""
    while chunk := log.read(_CHUNK):
        *finished, unfinished = (unfinished + chunk).split(b"\0")
        yield from finished


class History:
    """The changes on the first-parent line up to one commit, without their content. Use `open_history`."""

    def __init__(self, clone: Path, git: list[str], log: IO[bytes], wanted: Callable[[str], object]) -> None:
        self._clone = clone
        self._git = git
        self._log = log
        self._wanted = wanted
        self.length = sum(1 for _ in self)

    def __iter__(self) -> Iterator[Change]:
        """The log has a token for each commit, then two a file: `:mode mode blob blob status`, and the path."""
        commit = Commit("", datetime.min)
        tokens = _tokens(self._log)
        for token in tokens:
            words = token.split()
            if not words[0].startswith(b":"):
                saved = datetime.fromtimestamp(int(words[1]), UTC).replace(tzinfo=None)
                commit = Commit(words[0].decode(), saved)
                continue
            path = next(tokens).decode(errors="replace")
            if self._wanted(path):
                is_file = words[1].startswith(_REGULAR_FILE)
                yield Change(commit, path, words[3].decode() if is_file else None)

    def _next_content(self, stream: IO[bytes], change: Change) -> bytes | None:
        header = stream.readline().split()
        if len(header) != 3:
            raise InputError(f"{self._clone} lacks {change.path} of commit {change.commit.id[:10]}. Clone it again.")
        size = int(header[2])
        if size <= LARGEST_FILE:
            return stream.read(size + 1)[:size]
        for start in range(0, size + 1, _CHUNK):
            stream.read(min(_CHUNK, size + 1 - start))
        return None

    def with_content(self, changes: Iterable[Change]) -> Iterator[Change]:
        """Adds the content of each file up to `LARGEST_FILE`. It goes through `changes` twice."""
        with tempfile.TemporaryFile("w+") as blobs:
            blobs.writelines(f"{change.blob}\n" for change in changes if change.blob)
            blobs.seek(0)
            command = [*self._git, "cat-file", "--batch", "--buffer"]
            with subprocess.Popen(command, stdin=blobs, stdout=subprocess.PIPE, env=_environment()) as reader:
                assert reader.stdout
                for change in changes:
                    content = self._next_content(reader.stdout, change) if change.blob else None
                    yield change._replace(content=content)


@contextmanager
def open_history(clone: Path, commit: str, wanted: Callable[[str], object]) -> Iterator[History]:
    """The changes to the files whose paths are `wanted`."""
    git_dir, tip = find_commit(clone, commit)
    objects = _ask(git_dir, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    object_format = _ask(git_dir, "rev-parse", "--show-object-format")

    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        # A clone's own settings can name programs for git to run, so an empty repository borrows its objects.
        borrower = Path(folder)
        _ask(borrower, "init", "--bare", "--template=", f"--object-format={object_format}")
        (borrower / "objects/info/alternates").write_bytes(os.fsencode(f"{objects}\n"))
        git = ["git", f"--git-dir={borrower}"]
        command = [*git, *_LOG, *_AS_RAW_CHANGES, tip, "--"]
        logged = subprocess.run(command, env=_environment(), stdout=log, stderr=subprocess.PIPE, check=False)
        if logged.returncode:
            raise InputError(f"git cannot read the history of {clone}: {os.fsdecode(logged.stderr).strip()}")
        yield History(clone, git, log, wanted)
