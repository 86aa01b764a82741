import gzip
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from colldate_bench.engines.protocol import Reply
from colldate_bench.engines.thinking import final_answer, has_thought
from colldate_bench.runs import packed_replies
from colldate_bench.runs.entry import read_run_or_entry
from colldate_bench.runs.packed_replies import abridged, pack, read_packed
from colldate_builder.errors import InputError
from histories import DATA

ENTRY = DATA / "format-1/board/submissions/scripted"
THOUGHT = "Let me compare the two sources. " * 4000


def test_an_entry_reads_as_a_complete_run():
    run = read_run_or_entry(ENTRY)
    assert len(run.replies) == 9 * 128
    assert run.missing == set()


def test_a_run_folder_reads_through_the_same_door():
    assert len(read_run_or_entry(DATA / "format-1/run").replies) == 36


def test_an_entry_without_its_replies_is_named(tmp_path):
    entry = shutil.copytree(ENTRY, tmp_path / "mine")
    (entry / "responses.jsonl.gz").unlink()
    with pytest.raises(InputError, match=r"mine: it has no responses\.jsonl\.gz"):
        read_run_or_entry(entry)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (Reply("k", f"<think>{THOUGHT}</think>Boston"), "Boston"),
        (Reply("k", f"{THOUGHT}</think>Boston"), "Boston"),
        (Reply("k", "Boston", reasoning=THOUGHT), "Boston"),
        (Reply("k", f"<think>{THOUGHT}", "cut_off"), ""),
        (Reply("k", THOUGHT, "cut_off"), ""),
    ],
    ids=["inline", "opened by the template", "separate", "unfinished", "unfinished without a tag"],
)
def test_a_long_thought_is_abridged(reply, answer):
    shorter = abridged(reply, thinking_on=True)
    assert len(shorter.text) + len(shorter.reasoning or "") < 700
    assert final_answer(shorter, thinking_on=True) == answer


def test_a_long_answer_stays_whole():
    assert abridged(Reply("k", THOUGHT), thinking_on=False).text == THOUGHT


PIECES = st.lists(st.sampled_from(["<think>", "</think>", "[/THINK]", "Boston", " " * 400, "hm " * 150]), max_size=8)


@given(PIECES, PIECES, st.sampled_from(["answered", "cut_off"]), st.booleans())
def test_abridging_changes_no_answer_and_no_mode(text, reasoning, outcome, thinking_on):
    reply = Reply("k", "".join(text), outcome, "".join(reasoning))
    shorter = abridged(reply, thinking_on)
    assert final_answer(shorter, thinking_on) == final_answer(reply, thinking_on)
    assert has_thought(shorter) == has_thought(reply)
    assert abridged(shorter, thinking_on) == shorter


def test_an_endless_line_is_refused(tmp_path):
    path = tmp_path / "responses.jsonl.gz"
    path.write_bytes(gzip.compress(b" " * (5 << 20), compresslevel=1))
    with pytest.raises(InputError, match=r"a line of .* unpacks to more than 4,194,304 bytes"):
        read_packed(path, {"k"}, thinking_on=False)


def test_only_what_is_kept_counts_against_the_memory_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(packed_replies, "MOST_KEPT", 10_000)
    path = tmp_path / "responses.jsonl.gz"
    path.write_bytes(pack([Reply("k", "Boston", reasoning=THOUGHT)]))
    assert read_packed(path, {"k"}, thinking_on=True)["k"].text == "Boston"
    path.write_bytes(pack([Reply("k", THOUGHT)]))
    with pytest.raises(InputError, match="its answers take more than 10,000 bytes"):
        read_packed(path, {"k"}, thinking_on=True)
