import re
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import colldate_bench
from colldate_bench.studies.builtin import STUDIES
from colldate_bench.studies.distractors import DistractorPool
from colldate_bench.studies.prompts import render
from colldate_builder import dataset
from colldate_builder.matching import mentions
from scripted_models import follows_collection_date, takes_latest_revision

SPLITS = dataset.load().splits
POOLS = {split: DistractorPool(items) for split, items in SPLITS.items()}
PAGES = st.sampled_from([(split, item) for split, items in SPLITS.items() for item in items])
CONDITIONS = STUDIES["distractors"].conditions


@given(PAGES)
def test_no_distractor_holds_an_answer_or_a_date_of_the_swap(page):
    split, item = page
    next_day = (date.fromisoformat(item.later_date) + timedelta(1)).isoformat()
    sources = POOLS[split].draw(item, 8)
    assert len({source.item.id for source in sources} - {item.id}) == 8
    for source in sources:
        assert mentions(f"{source.title} {source.text}", item.later_aliases, item.earlier_aliases) == (False, False)
        assert source.field_value not in (item.later_date, next_day)
        assert source.field_value > source.timestamp[:10]


@given(PAGES, st.booleans())
def test_the_arms_differ_only_in_the_pages_own_dates(page, newer_first):
    split, item = page
    distractors = POOLS[split].draw(item, 8)
    older, newer = (
        render(item, CONDITIONS[f"8 distractors: {arm} matches"], newer_first, 0, distractors).split("\n")
        for arm in ("older", "newer")
    )
    changed = [one for one, other in zip(older, newer, strict=True) if one != other]
    assert [line[:16] for line in changed] == ["collection_date:"] * 2
    assert sum(line.startswith("[Source ") for line in older) == 10


def prompts_asked(limit):
    asked = set()
    colldate_bench.run(lambda prompt: asked.add(prompt) or "", "distractors", split="fictional_record", limit=limit)
    return asked


def test_the_draw_does_not_depend_on_the_limit():
    assert prompts_asked(2) < prompts_asked(5)


def test_a_model_that_is_misled_only_in_a_crowd():
    def misled_in_a_crowd(prompt):
        head, *blocks, question = prompt.split("\n\n")
        own = [block for block in blocks if re.search("title: (.*)", block)[1] in question]
        model = follows_collection_date if len(blocks) == 10 else takes_latest_revision
        return model("\n\n".join([head, *own, question]))

    results = colldate_bench.run(misled_in_a_crowd, "distractors", split="fictional_record", limit=6)
    assert {contrast.name: contrast.estimate for contrast in results.contrasts} == {
        "0 distractors": 0,
        "3 distractors": 0,
        "8 distractors": -100,
        "3 distractors minus none": 0,
        "8 distractors minus none": -100,
    }


@pytest.mark.parametrize("records", [3, 8])
def test_a_split_with_too_few_pages_is_refused(ask, build, server, tmp_path, records):
    build("fictional", "--records", records, "--out", tmp_path / "few")
    result = ask("--study", "distractors", "--dataset", tmp_path / "few", "--split", "all")
    assert "unrelated pages as distractors" in result.err
    assert server.bodies == []
