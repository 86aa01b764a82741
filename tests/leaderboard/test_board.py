import csv
import gzip
import hashlib
import json
import re
import shlex
import shutil

import numpy as np
import pytest

import colldate_bench
from colldate_bench import EngineSettings
from colldate_bench.scoring.ranking import ranks
from colldate_leaderboard import verify
from colldate_leaderboard.submit import submit
from fake_hub import run_against_hub
from scripted_models import follows_collection_date, takes_last_source, takes_latest_revision
from scripted_server import ScriptedServer

HOSTILE = "=1+1<img src=x onerror=alert(1)>"
MODELS = {"follower": follows_collection_date, "steady": takes_latest_revision, "positional": takes_last_source}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    with ScriptedServer() as server:
        for name, server.model in MODELS.items():
            options = {"gateway": "http://10.1.2.3/private", "api_key": "my-secret-key"}
            settings = EngineSettings(model=f"test/{name}", base_url=server.url, engine_args=options)
            colldate_bench.run(settings, split="fictional_record", out=folder / name)
    return folder


@pytest.fixture
def entry(runs, tmp_path):
    return submit(runs / "follower", tmp_path / "board")


@pytest.fixture
def site(runs, board, tmp_path):
    for name in MODELS:
        assert board("submit", runs / name).status == 0
    board("submit", runs / "steady", "--name", "hostile", "--model-name", HOSTILE)
    assert "4 of 4 entries verified" in board("verify").out
    assert board("build", "--out", tmp_path / "site").status == 0
    return tmp_path / "site"


def test_from_a_run_to_the_page(site, page):
    page.goto((site / "index.html").as_uri())

    def models():
        return page.locator(".board tbody tr:visible th a").all_inner_texts()

    assert models() == [HOSTILE, "test/steady", "test/follower", "test/positional"]
    assert page.locator(".board tbody td:first-child").all_inner_texts() == ["1", "1", "3", "–"]
    assert "uninformative" in page.inner_text(".board tr.unranked")
    page.get_by_role("button", name="Swap penalty").focus()
    page.keyboard.press("Enter")
    assert models()[-1] == "test/follower"
    page.keyboard.press("Enter")
    assert models()[0] == "test/follower"
    page.get_by_label("Ranked only").check()
    assert "test/positional" not in models()
    page.get_by_label("Search").fill("FOLLOW")
    assert (models(), page.locator(".plot a:visible").count()) == (["test/follower"], 1)
    assert "+40.1 [+30.6, +49.4]" in page.inner_text("#paper")
    page.click(".board tr:visible a")
    assert page.inner_text("h1") == "test/follower"
    assert "+100.0 [+100.0, +100.0]" in page.inner_text("table")
    assert page.locator("details[open] mark").count() == 4
    page.get_by_role("link", name="Submit").click()
    assert "not who wrote the replies" in page.inner_text("main")


def test_a_phone_in_the_dark_without_javascript(site, browser):
    tab = browser.new_page(java_script_enabled=False, color_scheme="dark", viewport={"width": 360, "height": 800})
    for name in ("method.html", "models/test-follower.html", "models/hostile.html", "index.html"):
        tab.goto((site / name).as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert (tab.locator(".board tbody tr:visible").count(), tab.locator(".controls").is_visible()) == (4, False)
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 28)"
    tab.close()


def test_downloads_and_a_rebuild(site, board, tmp_path):
    rows = json.loads((site / "leaderboard.json").read_text())["rows"]
    assert [(row["rank"], row["penalty"]) for row in rows] == [(1, 0), (1, 0), (3, 100), (None, 0)]
    assert next(csv.DictReader((site / "leaderboard.csv").read_text().splitlines()))["model"] == f"'{HOSTILE}"
    shutil.rmtree(tmp_path / "board/submissions/hostile")
    board("build", "--out", site)
    assert not (site / "models/hostile.html").exists()
    assert board("build", "--out", tmp_path / "board").status == 2


def test_a_submission_holds_nothing_private(entry, runs):
    content = gzip.decompress((entry / "responses.jsonl.gz").read_bytes()).decode()
    content += "".join(path.read_text() for path in entry.glob("*.json"))
    assert not re.search(rf"my-secret-key|10\.1\.2\.3|127\.0\.0\.1|{re.escape(str(runs))}", content)


def test_a_key_inside_a_stored_option_is_not_submitted_and_the_run_resumes(ask, board, server, tmp_path):
    headers = {"Authorization": "Bearer my-secret-key", "X-Team": "blue"}
    command = ("--split", "fictional_record", "--engine-arg", f"extra_headers={json.dumps(headers)}")
    ask(*command)
    edit_json(tmp_path / "run/run.json", lambda run: run["setup"]["options"].update(extra_headers=headers))
    board("submit", tmp_path / "run")
    submitted = json.loads((tmp_path / "board/submissions/scripted/submission.json").read_text())
    assert submitted["setup"]["options"] == {"extra_headers": {"X-Team": "blue"}}
    server.bodies.clear()
    assert (ask(*command).status, server.bodies) == (0, [])
    assert "my-secret-key" not in (tmp_path / "run/run.json").read_text()


def test_the_published_command_asks_the_same_prompts(ask, bench, board, server, tmp_path):
    ask("--split", "fictional_record", "--temperature", 0.3, "--seeds", 5, "--max-tokens", 9, "--engine-arg", "stop=x")
    board("submit", tmp_path / "run", "--name", "warm")
    board("build", "--out", tmp_path / "site")
    page = (tmp_path / "site/models/warm.html").read_text().replace("&#39;", "'").replace("&#34;", '"')
    command = re.search("<pre>colldate-bench (.*)</pre>", page)[1].replace("YOUR_SERVER", server.url)
    server.bodies.clear()
    assert (bench(*shlex.split(command), "--out", tmp_path / "run").status, server.bodies) == (0, [])


def test_limited_incomplete_and_unofficial_runs_are_refused(ask, board, build, runs, tmp_path):
    ask("--limit", 2)
    shutil.copytree(runs / "steady", tmp_path / "torn")
    log = tmp_path / "torn/responses.jsonl"
    log.write_bytes(log.read_bytes()[:-50])
    build("fictional", "--out", tmp_path / "mine", "--records", 2)
    ask("--dataset", tmp_path / "mine", "--out", tmp_path / "own", "--retries", 0)
    colldate_bench.run(takes_latest_revision, split="fictional_record", out=tmp_path / "function", name="f")
    reasons = {
        "run": "limited to 2 of the 150",
        "torn": "incomplete: 1 of 1,152",
        "own": "not on an official",
        "function": "Python function",
    }
    for name, reason in reasons.items():
        result = board("submit", tmp_path / name)
        assert (result.status, reason in result.err) == (1, True)
    assert not (tmp_path / "board").exists()


def test_a_local_path_needs_a_public_name_and_an_entry_is_not_overwritten(entry, runs, board, tmp_path):
    shutil.copytree(runs / "steady", tmp_path / "local")
    edit_json(tmp_path / "local/run.json", lambda run: run["setup"].update(model="/home/someone/model"))
    assert "--model-name" in board("submit", tmp_path / "local").err
    assert "--replace" in board("submit", tmp_path / "local", "--model-name", "test/follower").err
    assert board("submit", tmp_path / "local", "--model-name", "test/follower", "--replace").status == 0
    assert "someone" not in (entry / "submission.json").read_text()


def test_a_folder_with_other_files_is_left_as_it_is(entry, runs, board):
    (entry / "notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in entry.iterdir()}
    result = board("submit", runs / "steady", "--name", entry.name, "--replace")
    assert (result.status, "other files" in result.err) == (2, True)
    assert {path: path.read_bytes() for path in entry.iterdir()} == before


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def settings(change):
    return lambda entry: edit_json(entry / "submission.json", change)


def replies(change, rehash=True):
    def edit(entry):
        path = entry / "responses.jsonl.gz"
        path.write_bytes(gzip.compress(b"".join(change(gzip.decompress(path.read_bytes()).splitlines(True)))))
        if rehash:
            settings(lambda s: s["files"].update({path.name: hashlib.sha256(path.read_bytes()).hexdigest()}))(entry)

    return edit


def link_out(entry):
    (entry / "results.json").rename(entry.parents[1] / "results.json")
    (entry / "results.json").symlink_to("../../results.json")


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        (
            lambda e: edit_json(
                e / "results.json", lambda r: r["swap_penalty"]["fictional_record"].update(estimate=99.9)
            ),
            "estimate is 99.9, but the replies give 100.0",
        ),
        (
            lambda e: edit_json(e / "results.json", lambda r: r["levels"][4]["metrics"].update(em=1)),
            "levels[4].metrics.em is 1.0",
        ),
        (replies(lambda lines: lines[1:]), "1 of its 1,152 replies are missing"),
        (replies(lambda lines: lines + lines[:1]), "is there twice"),
        (replies(lambda lines: [line.replace(b'"text":"', b'"text":"x') for line in lines]), "but the replies give"),
        (replies(lambda lines: lines[::-1], rehash=False), "differs from its hash"),
        (replies(lambda lines: [b" " * 2_000_000]), "unpacks to more than"),
        (lambda e: (e / "responses.jsonl.gz").write_bytes(b"not gzip"), "is damaged"),
        (settings(lambda s: s["dataset"].update(hash="0" * 64)), "not an official edition"),
        (settings(lambda s: s["setup"]["decoding"].update(max_tokens=64)), "answers no official prompt"),
        (settings(lambda s: s["setup"].update(seeds=list(range(999)))), "1 to 16 different seeds"),
        (settings(lambda s: s.update(files={"../../secret": "0"})), "no path that leaves its folder"),
        (settings(lambda s: s.update(reproduced=True)), "unknown field `reproduced`"),
        (settings(lambda s: s.update(format=2)), "from a newer colldate"),
        (link_out, "lead out of its folder"),
        (lambda e: (e / "conftest.py").write_text("raise SystemExit"), "exactly these files"),
    ],
)
def test_tampering_fails_with_a_clear_message(entry, board, tmp_path, monkeypatch, tamper, message):
    monkeypatch.setattr(verify, "LARGEST_UNPACKED", 1_000_000)
    tamper(entry)
    result = board("verify")
    assert (result.status, message in result.out) == (1, True)
    assert (board("build", "--out", tmp_path / "site").status, (tmp_path / "site").exists()) == (1, False)


def test_only_a_maintainers_file_marks_an_entry_and_only_as_it_was(entry, runs, board, tmp_path):
    first = board("verify").out
    (tmp_path / "board/reproduced.toml").write_text(
        f'[test-follower]\nhash = "{re.search("hash (.*)", first)[1]}"\nnote = "ran it"'
    )
    second = board("verify").out
    board("submit", runs / "steady", "--name", "test-follower", "--replace")
    assert [out.split()[0] for out in (first, second, board("verify").out)] == ["rescored", "reproduced", "rescored"]


def test_a_pull_request_on_the_hub(runs, tmp_path):
    process, uploaded = run_against_hub(
        "colldate_leaderboard", "submit", runs / "steady", "--board", tmp_path, "--hub", "someone/repo"
    )
    assert "/discussions/7" in process.stdout, process.stderr
    assert uploaded == {
        f"leaderboard/{path.relative_to(tmp_path)}": path.read_bytes() for path in tmp_path.glob("*/*/*")
    }


def test_only_a_significant_difference_separates_ranks():
    def right_on(pages):
        return (np.arange(100) < pages).astype(float)

    scores = [right_on(pages) for pages in (90, 89, 84, 50, 99)]
    # Six pages apart gives p = 0.03, which does not survive Holm's correction.
    assert ranks(scores, [True, True, True, True, False], None) == [1, 1, 1, 4, None]
    # Nor do forty pages, when they are all of one predicate.
    predicates = [f"p{page // 5}" if page < 50 else "one" for page in range(100)]
    assert ranks([scores[0], scores[3]], [True, True], predicates) == [1, 1]
