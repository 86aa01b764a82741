import json
import re
import shlex
import zlib
from pathlib import Path

import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import colldate_bench
from colldate_bench.cli import main
from colldate_bench.report.paper import assembly
from colldate_bench.report.paper.numbered_tables import TABLES
from histories import DATA
from scripted_models import follows_collection_date, follows_nearest_date, takes_last_source, takes_latest_revision

ROOT = Path(__file__).parents[4]
STUDIES = ["swap", "grid", "prompts", "observed"]


def sometimes_nearest(prompt):
    model = follows_nearest_date if zlib.crc32(prompt.encode()) % 3 else takes_latest_revision
    return model(prompt)


def figures_in(out, number):
    return pd.read_csv(out / f"table-{number}.csv")


def swap_run(out, limit=3, name="follower", **more):
    colldate_bench.run(follows_collection_date, split="paired_revision", limit=limit, out=out, name=name, **more)
    return out


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    models = {"follower": follows_collection_date, "通义_50% & $x <b>": sometimes_nearest}
    folders = []
    for name, model in models.items():
        folders.append(tmp_path_factory.mktemp("run"))
        colldate_bench.run(model, STUDIES, limit=10, out=folders[-1], name=name)
    return folders


@pytest.fixture(scope="module")
def written(runs, tmp_path_factory):
    out = tmp_path_factory.mktemp("paper")
    assert main(["paper", *map(str, runs), "--out", str(out), "--with-paper"]) == 0
    return out


@pytest.fixture
def tables_only(monkeypatch):
    """Drawing takes most of the command's time."""
    monkeypatch.setattr(assembly, "charts_of", lambda *_: [])


def test_table_2_has_the_figures_of_results_json_with_the_papers_sign(runs, written):
    swap = json.loads((runs[1] / "results.json").read_text("utf-8"))["swap_penalty"]["paired_revision"]
    exact = swap["exact_match"]
    table = figures_in(written, 2).query("split == 'paired_revision' and model != 'follower'").set_index("metric")
    assert table.estimate["em"] == -exact["estimate"] < 0
    assert table.ci_low["em"] == -exact["ci"][1]
    assert table.estimate["selected"] == -swap["selection"]["estimate"]
    assert table.estimate["earlier_only"] == exact["to_earlier_mention"]["estimate"]


def test_the_levels_of_a_known_model(written):
    levels = figures_in(written, 15).query("model == 'follower' and metric == 'em'")
    assert list(levels.estimate) == [0, 100, 100, 100, 100]


def test_holms_family_spans_the_models(written):
    tests = figures_in(written, 14).query("source == 'run' and metric == 'em'")
    assert len(tests) == 8
    assert tests.p_holm.min() < 1
    assert list(tests.p_holm) == pytest.approx(multipletests(tests.p, method="holm")[1])
    assert "all 8 tests" in (written / "table-14.md").read_text("utf-8")


@pytest.mark.parametrize("name", ["figure-2", "figure-penalty", "figure-prompts"])
def test_each_figure_comes_in_three_formats(written, name):
    assert (written / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert (written / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert b">follower" in (written / f"{name}.svg").read_bytes()


def test_the_papers_own_figures_are_credited_and_set_apart(written):
    ours, theirs = (written / "table-2.md").read_text("utf-8").split("**From Oh, Jwa, Kim and Yoon (2026)")
    assert "Phi-4" not in ours
    assert "-47.3 [-62.2, -32.0]" in theirs
    assert set(figures_in(written, 2).query("model == 'Phi-4'").source) == {"Oh, Jwa, Kim and Yoon (2026)"}


def test_the_latex_compiles_and_fits_the_page(written, typeset):
    typeset(written, "all.tex")


def test_a_table_needs_booktabs_alone(written, typeset):
    typeset(written, r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table-4}\end{document}")


@pytest.mark.parametrize("width", [1280, 360])
def test_one_page_shows_them_all(page, written, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((written / "index.html").as_uri())
    assert page.locator("section").count() == len(list(written.glob("*.csv")))
    assert page.locator("figure").count() == len(list(written.glob("*.png")))
    assert "通义_50% & $x <b>" in page.inner_text("#table-2")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    links = page.locator("a").evaluate_all("links => links.map(link => link.getAttribute('href'))")
    assert [link for link in links if not (written / link).is_file()] == []


def test_a_loss_is_negative_in_the_figures_too(written):
    drawn = (written / "figure-penalty.svg").read_text("utf-8")
    assert "−100.0" in drawn
    assert "+100.0" not in drawn


@pytest.mark.usefixtures("tables_only")
class TestTheCommand:
    def test_the_printed_commands_fill_every_table(self, bench, build, server, tmp_path, monkeypatch):
        monkeypatch.setattr("colldate_bench.report.run_page._report_page", lambda *_: "")
        build("fictional", "--out", tmp_path / "own", "--seed", 7)
        server.model = lambda prompt: "I cannot say"
        monkeypatch.chdir(tmp_path)
        bench("--model", "m", "--base-url", server.url, "--split", "fictional_record", "--limit", 1)
        printed = bench("paper", *tmp_path.glob("runs/*"), "--out", tmp_path / "paper").out
        assert "Table 5 (its other columns)" in printed
        printed = printed.replace("YOUR_SERVER", server.url).replace("NEW_FOLDER", "runs/own")
        printed = printed.replace("YOUR_DATASET", f"{shlex.quote(str(tmp_path / 'own'))} --split fictional_record")
        commands = {line.strip() for line in printed.splitlines() if "colldate-bench --model m " in line}
        for command in sorted(commands):
            outcome = bench(*shlex.split(command)[1:], "--limit", 1)
            assert outcome.status == 0, outcome.err
        assert "cannot fill" not in bench("paper", *tmp_path.glob("runs/*"), "--out", tmp_path / "paper").out
        assert [table.number for table in TABLES if figures_in(tmp_path / "paper", table.number).empty] == []

    def test_the_printed_commands_keep_to_the_runs_edition(self, bench, tmp_path):
        old, new = tmp_path / "old", swap_run(tmp_path / "new")
        colldate_bench.run(str.upper, split="paired_revision", dataset="1.0", limit=1, out=old, name="m")
        assert "--study grid --dataset 1.0\n" in bench("paper", old, "--out", tmp_path / "paper").out
        assert "--study grid\n" in bench("paper", new, "--out", tmp_path / "paper").out

    def test_runs_on_other_pages_get_panels_of_their_own(self, bench, tmp_path):
        runs = [swap_run(tmp_path / "a", 2, "a"), swap_run(tmp_path / "b", 3, "b")]
        outcome = bench("paper", *runs, "--out", tmp_path / "paper")
        assert "swap on paired_revision was run on different pages" in outcome.err
        two_pages, three_pages = (tmp_path / "paper/table-2.md").read_text("utf-8").split("3 pages", 1)
        assert "| b |" not in two_pages
        assert "| a |" not in three_pages

    def test_common_pages_join_them(self, bench, tmp_path):
        runs = [swap_run(tmp_path / "a", 2, "a"), swap_run(tmp_path / "b", 3, "b")]
        outcome = bench("paper", *runs, "--out", tmp_path / "paper", "--common-pages")
        assert "different pages" not in outcome.err
        assert set(figures_in(tmp_path / "paper", 2).pages) == {2}

    @pytest.mark.parametrize("is_empty_on_the_shared_page", [False, True])
    def test_only_empty_replies_on_common_pages_count(self, bench, tmp_path, is_empty_on_the_shared_page):
        (shared,) = colldate_bench.load_items("paired_revision", limit=1)

        def sometimes_empty(prompt):
            is_empty = (shared.question in prompt) == is_empty_on_the_shared_page
            return "" if is_empty else follows_collection_date(prompt)

        colldate_bench.run(sometimes_empty, split="paired_revision", limit=3, out=tmp_path / "a", name="a")
        runs = [tmp_path / "a", swap_run(tmp_path / "b", 1, "b")]
        outcome = bench("paper", *runs, "--out", tmp_path / "paper", "--common-pages")
        assert outcome.status == 0
        shares = re.findall(r"(\d+)% of the replies are empty", outcome.err)
        assert shares == (["100"] if is_empty_on_the_shared_page else [])

    def test_runs_on_other_datasets_stay_apart_even_then(self, bench, build, tmp_path):
        build("fictional", "--out", tmp_path / "own")
        for name, dataset in (("official", None), ("own", tmp_path / "own")):
            out = tmp_path / f"{name}-run"
            colldate_bench.run(str.upper, split="fictional_record", dataset=dataset, limit=2, out=out, name=name)
        outcome = bench("paper", *tmp_path.glob("*-run"), "--out", tmp_path / "paper", "--common-pages")
        assert "different pages" in outcome.err
        assert (tmp_path / "paper/findings.md").read_text("utf-8").count("**fictional") == 2

    def test_two_runs_of_one_name_are_told_apart(self, bench, tmp_path):
        runs = [swap_run(tmp_path / "a"), swap_run(tmp_path / "b")]
        bench("paper", *runs, "--out", tmp_path / "paper")
        assert set(figures_in(tmp_path / "paper", 2).model) == {"follower (run 1)", "follower (run 2)"}
        bench("paper", *runs, "--out", tmp_path / "paper", "--label", "Before", "--label", "After")
        assert set(figures_in(tmp_path / "paper", 2).model) == {"Before", "After"}

    def test_each_seed_has_its_own_figures(self, bench, tmp_path):
        class MisledUnderSeedOne:
            def __init__(self):
                self.notes = {}

            def answer(self, requests):
                for request in requests:
                    model = follows_collection_date if request.seed else takes_latest_revision
                    yield colldate_bench.Reply(request.key, model(request.prompt))

        sampling = colldate_bench.Sampling(sampled=True)
        run = tmp_path / "run"
        colldate_bench.run(MisledUnderSeedOne(), split="paired_revision", limit=2, out=run, name="m", sampling=sampling)
        bench("paper", run, "--out", tmp_path / "paper")
        by_seed = figures_in(tmp_path / "paper", 27).query("metric == 'em'").set_index("row").estimate
        assert by_seed.to_dict() == {0: 0, 1: -100}

    def test_table_28_subtracts_the_sampled_run_from_the_thinking_one(self, bench, tmp_path):
        modes = {"sampled": follows_nearest_date, "thinking": takes_latest_revision}
        for mode, model in modes.items():
            sampling = colldate_bench.Sampling(**{mode: True})
            colldate_bench.run(model, "baselines", limit=2, out=tmp_path / mode, name="m", sampling=sampling)
        bench("paper", tmp_path / "sampled", tmp_path / "thinking", "--out", tmp_path / "paper")
        later = figures_in(tmp_path / "paper", 28).query("metric == 'em' and column == 'Later question'")
        expected = {"sampled": -100, "thinking": 0, "thinking minus sampled": 100}
        assert later.set_index("row").estimate.to_dict() == expected

    def test_the_studies_that_the_paper_lacks_have_tables_too(self, bench, tmp_path):
        class LikesTheFollowersAnswer:
            def __init__(self):
                self.notes = {}

            def answer(self, requests):
                for request in requests:
                    logprob = 0.0 if request.continuation == follows_collection_date(request.prompt) else -1.25
                    yield colldate_bench.Reply(request.key, "", logprob=logprob)

        pages = {"split": "fictional_record", "limit": 2, "name": "m"}
        colldate_bench.run(LikesTheFollowersAnswer(), "likelihood", out=tmp_path / "a", **pages)
        crowded = colldate_bench.run(takes_last_source, "distractors", out=tmp_path / "b", **pages)
        bench("paper", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "paper")
        assert "| m | -2.50 [-2.50, -2.50] |" in (tmp_path / "paper/likelihood.md").read_text("utf-8")
        table = pd.read_csv(tmp_path / "paper/distractors.csv").query("metric == 'em'")
        assert list(table.column) == [contrast.name for contrast in crowded.contrasts]

    def test_a_study_of_the_users_own_is_not_dropped_silently(self, bench, tmp_path):
        own = colldate_bench.Study("mine", {"plain": colldate_bench.Condition()}, {})
        colldate_bench.run(str.upper, own, limit=1, out=tmp_path / "run", name="m")
        assert "the study mine is your own" in bench("paper", tmp_path / "run", "--out", tmp_path / "paper").err

    def test_a_run_that_a_table_does_not_take_is_named_with_the_reason(self, bench, tmp_path):
        greedy = swap_run(tmp_path / "greedy")
        thinking = swap_run(tmp_path / "thinking", sampling=colldate_bench.Sampling(thinking=True))
        said = " ".join(bench("paper", greedy, thinking, "--out", tmp_path / "paper").err.split())
        assert "Table 6 takes only sampled and thinking runs on real pages, so it leaves out" in said
        assert "Table 2 takes" not in said
        assert f"leaves out {greedy}." in (tmp_path / "paper/index.html").read_text("utf-8")

    def test_every_built_in_study_has_a_table(self, bench, hostile_run, tmp_path):
        bench("paper", hostile_run, "--out", tmp_path)
        studies = {contrast.study for contrast in colldate_bench.read_results(hostile_run).contrasts}
        tabled = {table.study for table in TABLES} | {path.stem for path in tmp_path.glob("*.csv")}
        assert studies - tabled == set()

    def test_an_unfinished_run_is_marked(self, bench, unfinished_run, tmp_path):
        assert bench("paper", unfinished_run, "--out", tmp_path / "paper").status == 1
        assert "follower (incomplete)" in (tmp_path / "paper/table-2.tex").read_text("utf-8")
        assert not figures_in(tmp_path / "paper", 2).complete.any()

    def test_a_second_command_removes_stale_tables_and_nothing_else(self, bench, runs, tmp_path):
        out = tmp_path / "paper"
        bench("paper", runs[0], "--out", out)
        (out / "notes.tex").write_text("mine")
        bench("paper", swap_run(tmp_path / "swap"), "--out", out)
        assert not (out / "table-4.tex").exists()
        assert (out / "notes.tex").read_text() == "mine"

    def test_a_folder_of_other_files_is_refused(self, bench, runs, tmp_path):
        (tmp_path / "index.html").write_text("mine")
        assert "holds other files" in bench("paper", runs[0], "--out", tmp_path).err
        assert (tmp_path / "index.html").read_text() == "mine"

    @pytest.mark.parametrize(
        ("more", "complaint"),
        [
            ([ROOT / "examples/granite-sample/."], "is given twice"),
            ([ROOT / "docs"], "is not a run folder"),
            (["--label", "a", "--label", "b"], "once for each run"),
        ],
    )
    def test_bad_input_writes_nothing(self, bench, tmp_path, more, complaint):
        outcome = bench("paper", ROOT / "examples/granite-sample", *more, "--out", tmp_path / "paper")
        assert outcome.status == 2
        assert complaint in outcome.err
        assert not (tmp_path / "paper").exists()

    def test_an_entry_gives_its_stored_penalty(self, bench, tmp_path):
        entry = DATA / "format-1/board/submissions/scripted"
        stored = json.loads((entry / "results.json").read_text("utf-8"))["swap_penalty"]["fictional_record"]
        assert bench("paper", entry, "--out", tmp_path).status == 0
        (estimate,) = figures_in(tmp_path, 5).query("metric == 'em' and column == 'Fictional'").estimate
        assert estimate == -stored["estimate"]
