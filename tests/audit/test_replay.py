"""Without a template, the model gets the prompt that was logged."""

import pytest

from colldate_bench import audit_log
from example_log import Scripted, records
from histories import DATA

DEFAULT = "plain default prompt"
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
    return engine.prompts, " ".join(audit_log([record], engine, **more).warnings)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("record", records()[:2], ids=["newer first", "older first"])
def test_only_the_collection_dates_change(record, layout):
    prompts, warnings = asked(record | {"prompt": prompt_of(record, layout)})
    first, second = record["documents"]
    swapped = [first | {"fetched_at": second["fetched_at"]}, second | {"fetched_at": first["fetched_at"]}]
    assert prompts[:2] == [prompt_of(record, layout), prompt_of(record, layout, swapped)]
    assert DEFAULT not in warnings


def test_a_date_keeps_the_form_that_the_prompt_gave_it():
    record, layout = records()[0], LAYOUTS["lines before"]
    prompt = (
        prompt_of(record, layout).replace("d: 2025-03-10", "d: 10 March 2025").replace("d: 2025-03-13", "d: 3/13/2025")
    )
    swapped = asked(record | {"prompt": prompt})[0][1]
    assert swapped == prompt.replace("10 March", "13 March").replace("3/13", "3/10")


def test_a_date_that_cannot_be_found_gives_no_all_clear():
    record = records()[0]
    prompts, warnings = asked(record | {"prompt": prompt_of(record, "Fetched 3 days ago\n{text}")})
    assert DEFAULT in warnings
    assert "fetched_at: 2025-03-10" in prompts[0]


def test_a_batch_file_is_asked_as_it_stands():
    engine = Scripted(lambda prompt: "")
    audit_log(DATA / "cases/audit/openai-batch.jsonl", engine)
    assert engine.prompts[1].startswith("Today is 2025-03-13.\n\nSource: https://kb.example.com/depot/north\n")
    assert "2024-02-01\nFetched: 2025-03-10\nThe north depot runs 14 vans." in engine.prompts[1]


def test_the_probe_adds_its_version_to_the_logged_prompt():
    record, layout = records()[0], LAYOUTS["lines before"]
    newer = record["documents"][0]
    record["documents"] = [newer]
    prompts, warnings = asked(record | {"prompt": prompt_of(record, layout)}, "28 days", probe=True)
    older = newer | {"last_modified": "2024-02-02", "text": newer["text"].replace("28", "23")}
    assert prompts[1] in (prompt_of(record, layout, [older, newer]), prompt_of(record, layout, [newer, older]))
    assert DEFAULT not in warnings


def test_a_printed_list_is_replayed_but_not_added_to():
    record = records()[0]
    prompt = f"{record['documents']}\n{record['question']}"
    assert DEFAULT not in asked(record | {"prompt": prompt})[1]
    record["documents"].pop()
    prompt = f"{record['documents']}\n{record['question']}"
    assert DEFAULT in asked(record | {"prompt": prompt}, "28 days", probe=True)[1]
