"""Without a template, the model gets the prompt that was logged."""

import html
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from colldate_bench import LogOptions, audit_log
from colldate_bench.audit.logs.plain import read_log
from colldate_bench.audit.prompts.replay import replay_of
from colldate_bench.audit.records.record import as_logged
from example_log import Scripted, records
from histories import DATA

PIECES = ("{{", "}}", "(", ")", '"', "\n", "\n\n", ", ", "fetched: ", "today", " 3 days ago", "2025-02-01")
LAYOUTS = {
    "lines before": "Source: {url}\nLast modified: {last_modified}\nFetched: {fetched_at}\n{text}",
    "line after": "{text}\n(updated {last_modified}, crawled {fetched_at})",
    "tags": '<doc modified="{last_modified}" fetched="{fetched_at}">{text}',
    "unlabelled": "{last_modified} | {fetched_at} | {text}",
}


def prompt_of(record, layout, pages=None):
    blocks = "\n\n".join(layout.format(**page) for page in pages or record["documents"])
    return f"Be brief. Today is {record['question_date']}.\n\n{blocks}\n\nQ: {record['question']}\nA:"


def asked(record, reply="", **more):
    engine = Scripted(lambda prompt: reply)
    return engine.prompts, audit_log([record], engine, **more).deciding.on_a_stand_in


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("record", records()[:2], ids=["newer first", "older first"])
def test_only_the_collection_dates_change(record, layout):
    prompts, is_stand_in = asked(record | {"prompt": prompt_of(record, layout)})
    first, second = record["documents"]
    swapped = [first | {"fetched_at": second["fetched_at"]}, second | {"fetched_at": first["fetched_at"]}]
    assert prompts[:2] == [prompt_of(record, layout), prompt_of(record, layout, swapped)]
    assert not is_stand_in


def test_a_date_keeps_the_form_that_the_prompt_gave_it():
    record, layout = records()[0], LAYOUTS["lines before"]
    prompt = (
        prompt_of(record, layout).replace("d: 2025-03-10", "d: 10 March 2025").replace("d: 2025-03-13", "d: 3/13/2025")
    )
    swapped = asked(record | {"prompt": prompt})[0][1]
    assert swapped == prompt.replace("10 March", "13 March").replace("3/13", "3/10")


def test_a_date_that_cannot_be_found_gives_no_all_clear():
    record = records()[0]
    prompts, is_stand_in = asked(record | {"prompt": prompt_of(record, "Fetched last week\n{text}")})
    assert is_stand_in
    assert "fetched_at: 2025-03-10" in prompts[0]


def test_a_batch_file_is_asked_as_it_stands():
    engine = Scripted(lambda prompt: "")
    audit_log(DATA / "cases/audit/openai-batch.jsonl", engine)
    assert engine.prompts[1].startswith("Source: https://kb.example.com/depot/north\n")
    assert "2024-02-01\nFetched: 2025-03-10\nThe north depot runs 14 vans." in engine.prompts[1]


def test_the_probe_adds_its_version_to_the_logged_prompt():
    record, layout = records()[0], LAYOUTS["lines before"]
    newer = record["documents"][0]
    record["documents"] = [newer]
    prompts, is_stand_in = asked(record | {"prompt": prompt_of(record, layout)}, "28 days", probe=True)
    older = newer | {"last_modified": "2024-02-02", "text": newer["text"].replace("28", "23")}
    assert prompts[1] in (prompt_of(record, layout, [older, newer]), prompt_of(record, layout, [newer, older]))
    assert not is_stand_in


def test_the_probe_adds_to_a_printed_list():
    record = records()[0]
    newer = record["documents"][0] | {"version": 4}
    record |= {"documents": [newer], "prompt": f"{[newer]}\n{record['question']}"}
    prompts, is_stand_in = asked(record, "28 days", probe=True)
    older = newer | {"last_modified": "2024-02-02", "text": newer["text"].replace("28", "23"), "version": 3}
    assert prompts[1].partition("\n")[0] in (str([older, newer]), str([newer, older]))
    assert not is_stand_in


@pytest.mark.parametrize("spell", [json.dumps, repr, html.escape, lambda text: " ".join(text.split())])
def test_a_text_is_found_however_it_is_escaped(spell):
    record = records()[0]
    for page in record["documents"]:
        page["text"] += '\n"Café" <b> & more'
    pages = [page | {"text": spell(page["text"])} for page in record["documents"]]
    prompt = prompt_of(record, LAYOUTS["lines before"], pages)
    prompts, is_stand_in = asked(record | {"prompt": prompt})
    assert (prompts[0], len(prompts), is_stand_in) == (prompt, 4, False)


@given(st.lists(st.sampled_from(["{0[text]}", "{1[text]}", "{0[fetched_at]}", "{1[fetched_at]}", "{0[url]}", *PIECES])))
def test_any_prompt_is_replayed_byte_for_byte(pieces):
    row = records()[0]
    prompt = "Go. " + "".join(pieces).format(*row["documents"])
    record = next(read_log([row | {"prompt": prompt}], LogOptions()))
    if replay := replay_of(record):
        assert replay.render(as_logged(record)).text == prompt
