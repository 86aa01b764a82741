import numpy as np
import pytest

import colldate_bench
from colldate_bench import Condition, Contrast, Study, api
from colldate_builder.errors import ColldateError, InputError
from scripted_models import follows_collection_date, takes_latest_revision


def study(name="mine", condition=None, contrast=None):
    return Study(name, {"a": condition or Condition("t1", "t1")}, {"a": contrast or Contrast({"a": 1})})


def test_a_run_is_kept_and_read_again(tmp_path):
    results = colldate_bench.run(follows_collection_date, split="paired_revision", limit=3, out=tmp_path, name="mine")
    assert results.records()[0].items() >= {"name": "swap", "estimate": -100, "ci_low": -100, "pages": 3}.items()
    assert colldate_bench.read_results(tmp_path) == results


def test_a_kept_function_needs_a_name(tmp_path):
    with pytest.raises(InputError, match="Give name="):
        colldate_bench.run(takes_latest_revision, out=tmp_path)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"study": study(condition=Condition(question="earlier"))}, "'earlier'"),
        ({"study": study(condition=Condition(older=1))}, "older"),
        ({"study": study(contrast=Contrast({"a": 1}, metric="EM"))}, "'EM'"),
        ({"study": study(contrast=Contrast({"a": 1}, pages="some"))}, "'some'"),
        ({"study": study("swap")}, "taken by a built-in"),
        ({"study": study("all")}, "taken by a built-in"),
        ({"study": [study(), study(condition=Condition())]}, "Two different studies"),
        ({"study": 7}, "Unknown study 7"),
        ({"study": []}, "Nothing to ask"),
        ({"limit": 0}, "limit"),
        ({"limit": 2.5}, "limit"),
        ({"limit": "3"}, "limit"),
        ({"repeat": -1}, "repeat"),
        ({"split": 3}, "split"),
        ({"dataset": 1.0}, "dataset"),
    ],
)
def test_bad_arguments_are_refused_before_any_request(tmp_path, arguments, words):
    asked = []
    with pytest.raises(ColldateError, match=words):
        colldate_bench.run(asked.append, out=tmp_path / "run", name="mine", **arguments)
    assert asked == []
    assert not (tmp_path / "run").exists()


def test_a_record_refuses_with_our_error():
    with pytest.raises(ColldateError, match="not a relative date"):
        Condition("t1 + 1")


def test_a_negative_limit_of_items_is_refused():
    with pytest.raises(ColldateError, match="limit"):
        colldate_bench.load_items(limit=-1)


def test_a_limit_may_come_from_numpy():
    assert len(colldate_bench.load_items(limit=np.int64(3))) == 3


def test_half_a_character_in_a_reply_is_mended(tmp_path):
    results = colldate_bench.run(lambda _: "Tam \ud83d", split="fictional_record", limit=1, out=tmp_path, name="half")
    assert results.complete
    assert "Tam \ufffd" in (tmp_path / "responses.jsonl").read_text(encoding="utf-8")


def test_two_folders_are_compared_on_their_shared_pages(tmp_path):
    for name, model, limit in (("a", follows_collection_date, 12), ("b", takes_latest_revision, 10)):
        colldate_bench.run(model, split="paired_revision", limit=limit, out=tmp_path / name, name=name)
    (found,) = colldate_bench.compare_folders(tmp_path / "a", str(tmp_path / "b"))
    assert (found.first, found.second, found.estimate) == (-100, 0, -100)
    assert found.pages == 10


def test_the_package_lists_its_interface():
    assert colldate_bench.__all__ == api.__all__
    assert set(api.__all__) <= set(dir(colldate_bench))
