import datasets
import pytest

from colldate_builder import dataset
from colldate_builder.dataset import store
from colldate_builder.dataset.prompts import prompt_rows
from colldate_builder.item import ENGLISH, FICTIONAL
from histories import ACQUIRED
from scripted_server import prompt_of


@pytest.fixture
def small(shipped, tmp_path):
    """One page of each shipped split."""
    splits = {name: items[:1] for name, items in shipped.splits.items()}
    store.write_dataset(tmp_path / "small", splits, str(ACQUIRED))
    return dataset.load(tmp_path / "small")


def test_the_rows_are_byte_for_byte_what_the_runner_sends(small, ask, server, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    loaded = datasets.load_dataset(str(small.folder), "prompts", cache_dir=tmp_path / "cache")
    assert list(loaded) == list(small.splits)
    server.model = lambda prompt: "Unsure"
    for split, rows in loaded.items():
        server.bodies.clear()
        ask("--dataset", small.folder, "--split", split, "--out", tmp_path / split)
        sent = {prompt_of(body) for body in server.bodies}
        if split == ENGLISH:  # The runner asks its ISO twin too.
            sent = {prompt for prompt in sent if "Question date: 2" not in prompt}
        assert len(rows) == 13
        assert set(rows["prompt"]) == sent


def test_each_row_has_the_answer_of_its_question_date(shipped):
    item = shipped.splits[FICTIONAL][0]
    answers = {row["question_date"]: (row["answer"], row["other_aliases"][0]) for row in prompt_rows([item])}
    assert answers == {
        item.later_date: (item.later_answer, item.earlier_answer),
        item.earlier_date: (item.earlier_answer, item.later_answer),
    }


def test_the_condition_names_the_revision_that_was_collected_on_the_question_date(shipped):
    item = shipped.splits[FICTIONAL][0]
    prompts = {(row["condition"], row["newer_first"]): row["prompt"] for row in prompt_rows([item])}
    first_source = prompts["newer matches", True].split("[Source 2]")[0]
    assert f"{item.newer.timestamp}\ncollection_date: {item.later_date}\n" in first_source


def test_verify_notices_a_changed_file_of_prompts(small, build):
    first, second, *_ = (small.folder / path for path in small.manifest.prompts.values())
    first.write_bytes(second.read_bytes())
    assert "does not hold the prompts of paired_revision" in build("verify", small.folder).out
