"""Edits a leaderboard entry, as a careless or dishonest submitter might."""

import gzip
import hashlib
import json

from msgspec.structs import replace

from colldate_leaderboard.submit import draft_entry, write_entry


def submit(run, board, **flags):
    """Gives the new entry's folder."""
    return write_entry(draft_entry(run, board, **flags), board)


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def edit_json(path, change):
    content = read_json(path)
    change(content)
    path.write_text(json.dumps(content), encoding="utf-8")


def rehash(entry):
    def update(submission):
        for name in submission["files"]:
            submission["files"][name] = hashlib.sha256((entry / name).read_bytes()).hexdigest()

    edit_json(entry / "submission.json", update)


def settings(change):
    return lambda entry: edit_json(entry / "submission.json", change)


def results(change):
    def edit(entry):
        edit_json(entry / "results.json", change)
        rehash(entry)

    return edit


def replies(change, with_hash=True):
    def edit(entry):
        path = entry / "responses.jsonl.gz"
        lines = gzip.decompress(path.read_bytes()).splitlines(keepends=True)
        path.write_bytes(gzip.compress(b"".join(change(lines)), compresslevel=1))
        if with_hash:
            rehash(entry)

    return edit


def published_text(entry):
    packed = gzip.decompress((entry / "responses.jsonl.gz").read_bytes()).decode()
    return packed + "".join(path.read_text(encoding="utf-8") for path in entry.glob("*.json"))


def copy_of(listing, name, model=None, own_replies=False, **setup):
    """A listing as if its run had been submitted again; with `own_replies`, as if another run had scored the same."""
    model = model or listing.results.model
    submission = replace(listing.submission, setup=replace(listing.submission.setup, model=model, **setup))
    if own_replies:
        submission = replace(submission, files={"responses.jsonl.gz": name})
    return listing._replace(name=name, submission=submission, results=replace(listing.results, model=model))
