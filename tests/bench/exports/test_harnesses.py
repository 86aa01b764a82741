"""The real Inspect and lm-eval, by their commands, against a loopback server."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

import colldate_bench
from scripted_server import Raw, prompt_of

pytestmark = pytest.mark.harness

SPLIT, PAGES = "paired_revision", 12


def python_module(folder, *arguments, **variables):
    command = [sys.executable, "-m", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def take_requests(server):
    bodies, server.bodies = server.bodies, []
    requests = []
    for body in bodies:
        cap = body.get("max_tokens") or body["max_completion_tokens"]
        requests.append((json.dumps(body["messages"], sort_keys=True), body["temperature"], cap))
    return sorted(requests)


def completion(text):
    """With every field of a real server's reply. The harnesses need more of them than we do."""
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return Raw({"id": "1", "object": "chat.completion", "created": 0, "model": "scripted", "choices": [choice]})


@pytest.fixture
def expected(ask, server, uneven_model, harness_figures, tmp_path):
    """The figures of colldate-bench, and the requests that it sent."""
    server.fault = lambda body: completion(uneven_model(prompt_of(body)))
    ask("--split", SPLIT, "--limit", PAGES)
    swap = colldate_bench.read_results(tmp_path / "run").swap_penalty[SPLIT]
    return harness_figures(swap), take_requests(server)


def test_inspect_finds_the_task_and_gives_our_figures(expected, server, need, tmp_path):
    need(find_spec("inspect_ai"), "Inspect")
    task = ["colldate_bench/swap", "-T", f"split={SPLIT}", "-T", f"pages={PAGES}"]
    model = ["--model", "openai-api/loopback/scripted", "--model-base-url", server.url]
    logging = ["--log-dir", tmp_path / "logs", "--log-format", "json", "--display", "none"]
    python_module(tmp_path, "inspect_ai", "eval", *task, *model, *logging, LOOPBACK_API_KEY="none")
    (log,) = (tmp_path / "logs").glob("*_swap_*.json")
    (scores,) = json.loads(log.read_text("utf-8"))["results"]["scores"]
    figures, requests = expected
    assert {name: metric["value"] for name, metric in scores["metrics"].items()} == figures
    assert take_requests(server) == requests


def test_lm_eval_gives_our_figures(expected, server, need, tmp_path):
    need(find_spec("lm_eval"), "lm-eval")
    folder = python_module(tmp_path, "colldate_bench.exports.lm_eval").strip()
    task = ["--include_path", folder, "--tasks", f"colldate_{SPLIT}", "--metadata", json.dumps({"pages": PAGES})]
    model = [
        "--model",
        "local-chat-completions",
        "--model_args",
        f"model=scripted,base_url={server.url}/chat/completions",
    ]
    python_module(tmp_path, "lm_eval", *task, *model, "--apply_chat_template", "--log_samples", "--output_path", "out")
    (log,) = tmp_path.glob("out/*/results_*.json")
    results = json.loads(log.read_text("utf-8"))["results"][f"colldate_{SPLIT}"]
    figures, requests = expected
    assert {name: results[f"{name},none"] for name in figures} == figures
    assert take_requests(server) == requests
