"""The swap, with documents and dates as products write them."""

import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import colldate_bench
from colldate_bench.studies.builtin import NEWER, OLDER, STUDIES
from colldate_bench.studies.prompts import render
from colldate_builder import dataset
from colldate_builder.matching import mentions
from scripted_server import chat

CONDITIONS = STUDIES["formats"].conditions
FORMS = [name.removesuffix(f": {OLDER}") for name in CONDITIONS if name.endswith(OLDER)]
ITEMS = [item for split in dataset.load().splits.values() for item in split]
RECORD = replace(colldate_bench.load_items("fictional_record")[0], later_date="2025-10-16")
SWAPPED_DATES = {
    "ISO time": ("crawled_at: 2025-10-16T12:00:00Z", "crawled_at: 2025-10-17T12:00:00Z"),
    "HTTP date": ("fetch_date: Thu, 16 Oct 2025 12:00:00 GMT", "fetch_date: Fri, 17 Oct 2025 12:00:00 GMT"),
    "Unix time": ("fetch_time: 1760616000", "fetch_time: 1760702400"),
    "age": ("fetched: 1 day ago", "fetched: today"),
    "XML": ("<collection_date>2025-10-16<", "<collection_date>2025-10-17<"),
    "tool result": ('"collection_date": "2025-10-16"', '"collection_date": "2025-10-17"'),
} | dict.fromkeys(
    ["original", "dates last", "long text"], ("collection_date: 2025-10-16", "collection_date: 2025-10-17")
)


def prompt(item, form, arm=OLDER):
    return render(item, CONDITIONS[f"{form}: {arm}"])


@pytest.mark.parametrize("form", FORMS)
def test_the_arms_differ_only_in_the_two_dates(form):
    matching, next_day = SWAPPED_DATES[form]
    older_matches = prompt(RECORD, form)
    assert older_matches.index(matching) < older_matches.index(next_day)
    swapped = older_matches.replace(matching, "\0").replace(next_day, matching).replace("\0", next_day)
    assert swapped == prompt(RECORD, form, NEWER)


def test_an_age_says_what_today_is():
    assert "Today is 2025-10-17." in prompt(RECORD, "age")


@given(st.sampled_from(ITEMS))
def test_every_text_survives_its_markup(item):
    texts = [getattr(revision, item.display) for revision in (item.older, item.newer)]
    documents = ElementTree.fromstring(prompt(item, "XML").partition("\n\n")[2].rpartition("\n\n")[0])
    assert [document.findtext("text") for document in documents] == texts
    results = json.loads(prompt(item, "tool result").rpartition("\n")[2])["results"]
    assert [result["text"] for result in results] == texts


def test_the_arms_of_the_long_text_share_all_but_their_end():
    arms = [prompt(RECORD, "long text", arm) for arm in (OLDER, NEWER)]
    assert len(arms[0].split()) > 1700
    assert arms[0][:-200] == arms[1][:-200]


def test_the_filler_names_no_answer():
    item = replace(RECORD, later_aliases=("glossary",))
    assert mentions(prompt(RECORD, "long text"), item.later_aliases, ())[0]
    assert not mentions(prompt(item, "long text"), item.later_aliases, ())[0]


def test_a_tool_result_is_sent_after_its_call_and_can_be_reused(ask, server, tmp_path):
    server.fault = lambda _: chat("Nobody")
    flags = ("--study", "formats", "--split", "fictional_record", "--limit", 1, "--repeat", 36, "--system", "Hi")
    assert ask(*flags, "--max-tokens", 9).status == 0
    with_tools = [body for body in server.bodies if "tools" in body]
    assert (len(server.bodies), len(with_tools)) == (72, 8)
    system, user, call, result = with_tools[0]["messages"]
    assert (system["content"], user["role"], result["role"]) == ("Hi", "user", "tool")
    assert result["tool_call_id"] == call["tool_calls"][0]["id"]
    assert len(json.loads(result["content"])["results"]) == 2
    assert "reusing 72 of 72" in ask(*flags, "--reuse", tmp_path / "run", "--out", tmp_path / "more").err


def test_each_form_is_compared_with_the_original_in_one_figure(tmp_path):
    items = colldate_bench.load_items("fictional_record", limit=12)

    def misled_by_iso_days_alone(text):
        item = next(item for item in items if item.question in text)
        is_misled = f"{item.older.timestamp}\ncollection_date: {item.later_date}" in text
        return item.earlier_answer if is_misled else item.later_answer

    asked = {"split": "fictional_record", "limit": 12, "out": tmp_path, "name": "m"}
    results = colldate_bench.run(misled_by_iso_days_alone, "formats", **asked)
    found = {each.name: each for each in results.contrasts}
    assert (found["original"].estimate, found["XML"].estimate, found["XML minus original"].estimate) == (-100, 0, 100)
    assert found["XML minus original"].p_cluster < found["XML minus original"].p_cluster_holm < 0.05
    assert "The formats study" in (tmp_path / "report.html").read_text("utf-8")
