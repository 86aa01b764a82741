"""The real Inspect and lm-eval, by their commands, against a loopback server and on a model that they load."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import huggingface_hub
import pytest

import colldate_bench
from colldate_bench.runs.reply_log import read_replies
from scripted_models import TINY_MODEL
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
        requests.append(
            (json.dumps(body["messages"], sort_keys=True), body["temperature"], body["repetition_penalty"], cap)
        )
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


@pytest.fixture(scope="module")
def sampling_model(tmp_path_factory):
    """The real model, with settings that ask for sampling and a penalty, as Qwen's do. Then our replies to one page."""
    folder = tmp_path_factory.mktemp("harness")
    snapshot = huggingface_hub.snapshot_download(TINY_MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    model = shutil.copytree(snapshot, folder / "model")
    settings = {"do_sample": True, "temperature": 0.9, "repetition_penalty": 1.3, "eos_token_id": 2, "pad_token_id": 2}
    (model / "generation_config.json").write_text(json.dumps(settings))
    colldate_bench.run(str(model), split="fictional_record", limit=1, out=folder / "run")
    yield model, {key: reply.text.strip() for key, reply in read_replies(folder / "run").items()}
    shutil.rmtree(model)


def test_inspects_own_back_end_gives_our_replies(sampling_model, need, tmp_path):
    need(find_spec("inspect_ai"), "Inspect")
    folder, ours = sampling_model
    task = ["colldate_bench/swap", "-T", "split=fictional_record", "-T", "pages=1"]
    model = ["--model", "hf/local", "-M", f"model_path={folder}", "-M", "dtype=float32"]
    logging = ["--log-dir", tmp_path / "logs", "--log-format", "json", "--display", "none"]
    python_module(tmp_path, "inspect_ai", "eval", *task, *model, *logging)
    (log,) = (tmp_path / "logs").glob("*_swap_*.json")
    samples = json.loads(log.read_text("utf-8"))["samples"]
    assert {sample["id"]: sample["output"]["completion"].strip() for sample in samples} == ours


def test_lm_evals_own_back_end_gives_our_replies(sampling_model, need, tmp_path):
    need(find_spec("lm_eval"), "lm-eval")
    folder, ours = sampling_model
    tasks = python_module(tmp_path, "colldate_bench.exports.lm_eval").strip()
    task = ["--include_path", tasks, "--tasks", "colldate_fictional_record", "--metadata", '{"pages": 1}']
    model = ["--model", "hf", "--model_args", f"pretrained={folder},dtype=float32", "--device", "cpu"]
    python_module(tmp_path, "lm_eval", *task, *model, "--apply_chat_template", "--log_samples", "--output_path", "out")
    (log,) = tmp_path.glob("out/*/samples_*.jsonl")
    samples = map(json.loads, log.read_bytes().splitlines())
    assert {sample["doc"]["key"]: sample["resps"][0][0].strip() for sample in samples} == ours
