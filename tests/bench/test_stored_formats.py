"""The folders in tests/data/format-1 were written by release 1.0.0, and are never written again."""

import json
import shutil

from example_log import records, write_log
from histories import DATA


def holds(new, old):
    """Whether every stored figure is still there. A later release may add keys, and reword its sentences."""
    if isinstance(old, dict):
        return all(holds(new[key], old[key]) for key in old if key not in ("verdict", "warnings"))
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def test_a_stored_run_rescores_and_resumes(ask, bench, server, tmp_path):
    folder = shutil.copytree(DATA / "format-1/run", tmp_path / "run")
    stored = json.loads((folder / "results.json").read_text())
    assert holds(json.loads(bench("report", folder, "--json").out), stored)
    assert holds(json.loads(ask("--limit", 1, "--dataset", "1.0", "--json").out), stored)
    assert server.bodies == []


def test_a_stored_audit_resumes(audit, server, tmp_path):
    folder = shutil.copytree(DATA / "format-1/audit", tmp_path / "audit")
    stored = json.loads((folder / "results.json").read_text())
    log = write_log(tmp_path / "log.jsonl", records()[:2])
    result = audit(log, "--model", "scripted", "--base-url", server.url, "--out", folder, "--json")
    assert holds(json.loads(result.out)["measured"], stored["measured"])
    assert server.bodies == []


def test_a_folder_from_a_newer_release_is_refused(bench, tmp_path):
    (tmp_path / "run.json").write_text('{"format": 2}')
    assert "from a newer colldate" in bench("report", tmp_path).err
