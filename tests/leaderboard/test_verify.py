import re
import shutil

import pytest

from board_entries import read_json, replies, results, settings
from colldate_bench.runs import packed_replies
from colldate_bench.runs.entry import edition_data
from colldate_leaderboard.verify import verify_entry
from histories import DATA


def swap(results):
    return results["swap_penalty"]["fictional_record"]


def link_out(entry):
    (entry / "results.json").rename(entry.parents[1] / "results.json")
    (entry / "results.json").symlink_to("../../results.json")


def spoil_answers(lines):
    return [line.replace(b'"text":"', b'"text":"x') for line in lines]


def claim_thinking(entry):
    settings(lambda s: s["observed"].update(thinks_anyway=True))(entry)
    results(lambda r: r.update(mode="greedy, thinks anyway"))(entry)


TAMPERING = {
    "estimate is 99.9, but the replies give 100.0": results(lambda r: swap(r)["selection"].update(estimate=99.9)),
    "levels[4].metrics.em is 1.0": results(lambda r: r["levels"][4]["metrics"].update(em=1)),
    "informative is 1,": results(lambda r: swap(r)["exact_match"].update(informative=1)),
    "fictional_record.earlier_shift is missing": results(lambda r: swap(r).pop("earlier_shift")),
    "swap_penalty.fictional_record is missing": results(lambda r: r["swap_penalty"].clear()),
    "levels[0].metrics.later_em is missing": results(lambda r: r["levels"][0]["metrics"].pop("later_em")),
    "fictional.director is missing": results(lambda r: swap(r)["by_predicate"].pop("fictional.director")),
    "fictional_record.robust_score is missing": results(lambda r: swap(r).pop("robust_score")),
    "finding is 'unaffected'": results(lambda r: swap(r).update(finding="unaffected")),
    "mode is 'thinking'": results(lambda r: r.update(mode="thinking")),
    "says thinks_anyway is True": claim_thinking,
    "reason is 'refusals'": results(lambda r: swap(r).update(reason="refusals")),
    "levels has 6 elements": results(lambda r: r["levels"].pop()),
    "has 'bonus', which the replies do not give": results(lambda r: swap(r).update(bonus=1.0)),
    "results.json has format 99": results(lambda r: r.update(format=99)),
    "1 of its 1,664 replies are missing": replies(lambda lines: lines[1:]),
    "is there twice": replies(lambda lines: lines + lines[:1]),
    "but the replies give": replies(spoil_answers),
    "differs from its hash": replies(lambda lines: lines[::-1], with_hash=False),
    "unpacks to more than": replies(lambda lines: [b" " * 2_000_000]),
    "is damaged": lambda entry: (entry / "responses.jsonl.gz").write_bytes(b"not gzip"),
    "not an official edition": settings(lambda s: s["dataset"].update(hash="0" * 64)),
    "its dataset is not": settings(lambda s: s["dataset"].update(hash="0" * 64, edition="custom")),
    "its clock is not": settings(lambda s: s["setup"].update(clock="2020-01-01")),
    "its splits must be among": settings(lambda s: s.update(splits=["fictional_record"] * 2)),
    "answers no official prompt": settings(lambda s: s["setup"]["decoding"].update(max_tokens=64)),
    "1 to 16 different seeds": settings(lambda s: s["setup"].update(seeds=list(range(999)))),
    "printable model name": settings(lambda s: s["setup"].update(model="\x1b[2J")),
    "no path that leaves its folder": settings(lambda s: s.update(files={"../../secret": "0"})),
    "unknown field `reproduced`": settings(lambda s: s.update(reproduced=True)),
    "format 99, from a newer colldate": settings(lambda s: s.update(format=99)),
    "trained_on may name only": settings(lambda s: s.update(trained_on=["nothing at all"])),
    "format 0": settings(lambda s: s.update(format=0)),
    "protocol 99": settings(lambda s: s.update(protocol=99)),
    "lead out of its folder": link_out,
    "exactly these files": lambda entry: (entry / "conftest.py").write_text("raise SystemExit"),
}


@pytest.mark.parametrize("message", TAMPERING)
def test_tampering_fails_with_a_clear_message(entry, board, monkeypatch, message):
    monkeypatch.setattr(packed_replies, "LARGEST_UNPACKED", 1_000_000)
    TAMPERING[message](entry)
    result = board("verify")
    assert message in result.out
    assert result.status == 1


def test_a_label_edited_into_an_entry_of_format_1_is_not_believed(stored_entry, caplog):
    claim_thinking(stored_entry)
    assert verify_entry(stored_entry).results.mode == "greedy"
    assert "Its label follows the replies" in caplog.text


def test_an_entry_of_format_1_gains_the_new_figures(stored_entry):
    assert "robust_score" not in swap(read_json(stored_entry / "results.json"))
    assert verify_entry(stored_entry).results.swap_penalty["fictional_record"].finding == "affected"


def test_a_quantised_entry_of_an_earlier_release_passes_and_gains_its_label(stored_entry):
    settings(lambda s: s["setup"]["options"].update(quantization="awq"))(stored_entry)
    assert verify_entry(stored_entry).results.mode == "greedy, awq"


def wrap_answers(lines):
    return [re.sub(rb'"text":"(.*?)"', rb'"text":"<answer>\1</answer>"', line) for line in lines]


def claim_no_exact_match(entry):
    """As release 1.0.0 found for answers inside tags."""
    replies(wrap_answers)(entry)
    results(lambda r: swap(r).update(em_newer_matches=0.0))(entry)


def test_an_entry_of_format_1_that_its_release_scored_wrongly_is_corrected(stored_entry, caplog):
    without_tags = verify_entry(stored_entry).results.swap_penalty
    claim_no_exact_match(stored_entry)
    assert verify_entry(stored_entry).results.swap_penalty == without_tags
    assert "corrected figures" in caplog.text


def test_tags_excuse_no_wrong_figure_in_a_later_format(entry, board):
    replies(wrap_answers)(entry)
    results(lambda r: swap(r)["exact_match"].update(newer_matches=0.0))(entry)
    assert "exact_match.newer_matches is 0.0" in board("verify").out


def test_a_board_with_a_failing_entry_is_not_built(entry, board, tmp_path):
    replies(spoil_answers)(entry)
    assert board("build", "--out", tmp_path / "site").status == 1
    assert not (tmp_path / "site").exists()


def test_a_local_folder_named_like_an_edition_hides_nothing(stored_entry, board, tmp_path, monkeypatch):
    shutil.copytree(DATA / "format-1/dataset", tmp_path / "1.0")
    monkeypatch.chdir(tmp_path)
    edition_data.cache_clear()
    assert "1 of 1 entries verified" in board("verify").out


def test_only_a_maintainers_file_marks_an_entry_and_only_as_it_was(entry, runs, board, tmp_path):
    unmarked = board("verify").out
    assert unmarked.startswith("rescored")

    entry_hash = re.search("hash (.*)", unmarked)[1]
    (tmp_path / "board/reproduced.toml").write_text(f'[test-follower]\nhash = "{entry_hash}"\nnote = "ran it"')
    assert board("verify").out.startswith("reproduced")

    board("submit", runs / "steady", "--name", "test-follower", "--replace")
    assert board("verify").out.startswith("rescored")


def test_a_folder_that_is_no_board_is_refused(board):
    result = board("verify")
    assert "Give --board" in result.err
    assert result.status == 2
