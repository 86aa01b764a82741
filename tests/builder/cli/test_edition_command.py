import pytest

from colldate_builder import dataset
from colldate_builder.cli import edition_command
from colldate_builder.dataset.editions import Edition, latest_edition
from colldate_builder.item import OPEN_RECORD, PROSE_RECORD, SPLITS
from histories import EXPORT
from repositories import repository

PLAN = """
acquired = 2026-12-25
leads = { question = "{sentence}", units = ["titles"] }

[[draws]]
split = "open_record"
histories.peps = { commit = "main", until = 2026-01-01 }

[[draws]]
split = "prose_record"
histories.markdown = { commit = "main", until = 2026-01-01 }
"""


@pytest.fixture
def rebuild(build, tmp_path, monkeypatch):
    """On a plan of two small histories."""
    statuses = {"2024-03-05": "Draft", "2025-06-20": "Accepted", "2026-02-02": "Final"}
    commits = [(day, {"pep-9001.txt": f"PEP: 9001\nStatus: {status}\n"}) for day, status in statuses.items()]
    repository(tmp_path / "clones" / "peps", *commits)
    rule = "Each member of staff has {} days of paid leave."
    edits = [(day, {"a.md": rule.format(days)}) for day, days in zip(statuses, (25, 28, 30), strict=True)]
    repository(tmp_path / "clones" / "markdown", *edits)
    (tmp_path / "plan.toml").write_text(PLAN)
    monkeypatch.setattr(edition_command, "PLAN", tmp_path / "plan.toml")
    return lambda: build("edition", "--sample", EXPORT, "--clones", tmp_path / "clones", "--out", tmp_path / "out")


def test_it_succeeds_only_on_the_editions_hash(rebuild, tmp_path, monkeypatch):
    result = rebuild()
    assert result.status == 1
    assert f"is not edition {latest_edition()}" in result.err
    built = dataset.load(tmp_path / "out")
    assert tuple(built.splits) == (*SPLITS, OPEN_RECORD, PROSE_RECORD)
    assert [item.later_answer for item in built.splits[OPEN_RECORD]] == ["Accepted"]
    assert [item.later_answer for item in built.splits[PROSE_RECORD]] == ["28"]
    assert list(built.manifest.training) == ["training", "preference", "worked", "control", "kinds"]

    monkeypatch.setattr(edition_command, "editions", lambda: {latest_edition(): Edition(built.manifest.hash, "", "")})
    assert rebuild().status == 0


def test_a_missing_clone_is_named_before_any_work(build, tmp_path):
    result = build("edition", "--sample", "unread.xml", "--clones", tmp_path, "--out", tmp_path / "out")
    assert result.status == 2
    assert "endoflife is not a git clone" in result.err
