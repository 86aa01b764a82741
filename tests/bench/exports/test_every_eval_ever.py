import json
import shutil
import subprocess
from pathlib import Path

import pytest

from scripted_server import error

SMALL = ("--split", "fictional_record", "--limit", 4)
ENTRIES = sorted((Path(__file__).parents[3] / "leaderboard" / "submissions").glob("*/"))


@pytest.fixture
def export(bench, tmp_path):
    return lambda *more, folder=tmp_path / "run": bench("export", folder, "--out", tmp_path / "records", *more)


def read(result):
    return json.loads(Path(result.out.strip()).read_text())


def test_a_record_has_the_runs_figures_and_what_was_sent(ask, export, server):
    server.fault = lambda body: error(400, "no temperature") if "temperature" in body else None
    swap = json.loads(ask(*SMALL, "--json").out)["swap_penalty"]["fictional_record"]
    record = read(export("--model-name", "acme/model"))
    figures = {each["metric_config"]["metric_id"]: each for each in record["evaluation_results"]}
    assert figures["colldate.robust_score"]["score_details"]["score"] == swap["robust_score"] == 0
    penalty = figures["colldate.selection_penalty"]
    assert penalty["score_details"]["score"] == swap["selection"]["estimate"] == 100
    assert penalty["score_details"]["details"]["finding"] == swap["finding"]
    assert penalty["score_details"]["uncertainty"]["num_samples"] == 4
    sent = {"top_p": 1, "top_k": 0, "max_tokens": 256, "reasoning": False}
    assert penalty["generation_config"]["generation_args"] == sent


def test_a_record_holds_nothing_private_and_is_written_once(ask, export, tmp_path):
    ask(*SMALL, "--system", "private words", "--engine-arg", "user=private")
    assert "--model-name" in export().err
    assert "--model-name" in export("--model-name", "../..").err
    for _ in range(2):
        record = read(export("--model-name", "acme/model"))
    assert not any(word in json.dumps(record) for word in ("private", "127.0.0.1", "scripted"))
    assert "system prompt" in record["model_info"]["additional_details"]["mode"]
    assert len(list((tmp_path / "records/data/colldate-swap/acme/model").iterdir())) == 1


def test_an_incomplete_run_is_not_exported(ask, export, server):
    server.fault = lambda body: error(500, "no") if len(server.bodies) == 5 else None
    ask(*SMALL, "--retries", 0, "--concurrency", 1)
    assert "incomplete" in export("--model-name", "acme/model").err


def test_records_pass_the_schemas_own_validator(ask, export, tmp_path):
    """It needs Python 3.12 and other versions of our libraries, so it is installed apart: see docs/running.md."""
    validator = shutil.which("every_eval_ever") or pytest.skip("every_eval_ever is not installed")
    ask(*SMALL, "--study", "all", "--limit", 2)
    written = [export("--model-name", "acme/model"), export(folder=ENTRIES[0])]
    paths = [Path(result.out.strip()).relative_to(tmp_path / "records") for result in written]

    def validate():
        return subprocess.run([validator, "validate", *paths], cwd=tmp_path / "records", capture_output=True, text=True)

    assert (result := validate()).returncode == 0, result.stdout + result.stderr
    broken = tmp_path / "records" / paths[0]
    broken.write_text(broken.read_text().replace('"evaluation_run"', '"other"'))
    assert validate().returncode != 0
