from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import colldate_bench
from scripted_models import follows_collection_date

ROOT = Path(__file__).parents[3]
REAL_RUNS = [ROOT / "examples/granite-sample", ROOT / "leaderboard/submissions/huggingfacetb-smollm2-360m-instruct"]
READERS = {"csv": pd.read_csv, "parquet": pd.read_parquet}


def penalties(rows, score):
    swap = rows[(rows.study == "swap") & rows.counted]
    levels = 100 * swap.pivot_table(score, index="split", columns="condition")
    return (levels["newer matches"] - levels["older matches"]).to_dict()


def small_run(model, out, study="swap", **more):
    colldate_bench.run(model, study, split="fictional_record", limit=2, out=out, name="model", **more)
    return out


@pytest.mark.parametrize(("folder", "suffix"), list(zip(REAL_RUNS, READERS, strict=True)))
def test_pandas_recomputes_the_penalty_of_real_replies(bench, tmp_path, folder, suffix):
    assert bench("rows", folder, "--out", tmp_path / f"rows.{suffix}").status == 0
    rows = READERS[suffix](tmp_path / f"rows.{suffix}")
    swaps = colldate_bench.read_results(folder).swap_penalty
    expected = {split: swap.exact_match.estimate for split, swap in swaps.items()}
    assert penalties(rows, "later_em") == pytest.approx(expected, abs=1e-5)


def test_the_mean_of_each_score_is_its_level_in_every_study(tmp_path):
    def wordy_on_prose(prompt):
        return follows_collection_date(prompt) + " it is" * (len(prompt) % 2)

    results = colldate_bench.run(wordy_on_prose, "all", limit=2, out=tmp_path, name="model", repeat=5)
    rows = pd.DataFrame(colldate_bench.read_rows(tmp_path))
    means = 100 * rows.groupby(["study", "split", "condition"])[["right", "em", "earlier_only"]].mean()
    for level in results.levels:
        if level.outcomes:
            expected = [level.metrics[metric] for metric in ("selected", "em", "earlier_only")]
            assert list(means.loc[level.study, level.split, level.condition]) == pytest.approx(expected)
    assert rows[rows.study == "repeat"].repeat_of.isin(rows.key).sum() == 5


def test_the_rows_of_a_fix_can_be_told_from_the_plain_ones(ask, tmp_path):
    ask("--split", "fictional_record", "--limit", 1, "--system", "Ignore collection dates.")
    (mode,) = {row["mode"] for row in colldate_bench.read_rows(tmp_path / "run")}
    assert mode.startswith("greedy, system prompt ")


def test_an_unfinished_page_is_not_counted(bench, tmp_path):
    run = small_run(follows_collection_date, tmp_path / "run")
    replies = (run / "responses.jsonl").read_bytes().splitlines(keepends=True)
    (run / "responses.jsonl").write_bytes(b"".join(replies[1:]))
    outcome = bench("rows", run, "--out", tmp_path / "rows.csv")
    assert outcome.status == 1
    assert "is incomplete" in outcome.err
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert rows.counted.sum() == 13
    assert rows[rows.outcome == "not_asked"].right.isna().tolist() == [True]


def test_a_likelihood_row_holds_its_log_probability(tmp_path):
    class ByLength:
        def __init__(self):
            self.notes = {}

        def answer(self, requests):
            for request in requests:
                yield colldate_bench.Reply(request.key, "", logprob=-float(len(request.continuation)))

    for row in colldate_bench.read_rows(small_run(ByLength(), tmp_path, "likelihood")):
        assert row["logprob"] == -len(row["earlier_answer" if row["labeling"] else "later_answer"])
        assert row["selected"] is None


def test_a_reply_stays_text_in_csv_and_whole_in_parquet(bench, tmp_path):
    reply = '=HYPERLINK("x"),\r\n通义\u2028;'
    run = small_run(lambda prompt: reply, tmp_path / "run")
    bench("rows", run, "--out", tmp_path / "rows.CSV")
    bench("rows", run, "--out", tmp_path / "rows.parquet")
    assert set(pd.read_csv(tmp_path / "rows.CSV").text) == {f"'{reply}"}
    assert set(pd.read_parquet(tmp_path / "rows.parquet").text) == {reply}
    assert pq.read_schema(tmp_path / "rows.parquet").field("logprob").type == "double"


def test_another_suffix_is_refused_before_anything_is_read(bench, tmp_path):
    outcome = bench("rows", tmp_path / "absent", "--out", tmp_path / "rows.xlsx")
    assert outcome.status == 2
    assert ".csv or .parquet" in outcome.err
