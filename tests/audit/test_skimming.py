"""The quick scan of a long log gives what reading every record gives."""

import random

import pytest

from colldate_bench import LogOptions
from colldate_bench.audit import scan
from colldate_bench.audit.readers.rows import Reading
from colldate_bench.audit.records import read_log
from colldate_bench.audit.skim import Skimmer
from example_log import records

DAYS = ["2025-03-09", "2025-03-13", "2025-03-13T23:00:00-05:00", "2025-03-14T01:00:00Z", "17 March 2025", 1741856400]
USUAL = {
    "url": ["https://a.example/x", "https://www.a.example/x/?utm_source=y", "https://a.example/z"],
    "last_modified": DAYS,
    "fetched_at": DAYS,
    "title": ["Vans", "Top 10 vans"],
    "text": ["It runs 14 vans.", "It runs 14 vans. ", "It runs 22 vans."],
}
ODD = [None, "", " ", "soon", "2025-02-30", "2024-01-05", 7, True, [], {"crawled_at": "2025-01-01"}, "confluence"]
ODD += ['{"crawled_at": "2025-01-01"}', "[fetched 2025-03-01] It runs 9 vans.", "['a', ['b']]"]


def messy_log(dice, count, source, nested):
    def value(usual):
        return dice.choice(ODD if dice.random() < 0.02 else usual)

    def document():
        fields = {source if name == "url" else name: value(usual) for name, usual in USUAL.items()}
        return {"page_content": fields.pop("text"), "metadata": fields} if nested else fields

    return [
        {
            "question": value(["Why?"]),
            "question_date": value(DAYS),
            "answer": value(["22"]),
            "documents": [document() for _ in range(dice.choice([0, 1, 2, 2, 2, 2, 3]))],
        }
        for _ in range(count)
    ]


@pytest.mark.parametrize(("source", "nested"), [("url", False), ("source", True), ("none", False)])
def test_skimming_changes_no_count(monkeypatch, source, nested):
    monkeypatch.setattr(scan, "RISKS_LISTED", 3)
    monkeypatch.setattr(scan, "_ANSWERS_EXAMINED", 5)
    log = messy_log(random.Random(source), 1500, source, nested)
    skimming, skimmed = scan.Scanner(LogOptions(), None), Reading()
    skimming.skim(log, skimmed)
    read = Reading()
    assert skimming.scan == scan.scan_log(read_log(log, LogOptions(), read), LogOptions(), None, 0)[0]
    assert skimmed == read


def test_a_record_like_an_earlier_one_is_only_counted():
    skimmer = Skimmer(LogOptions())
    first, other_order = records()[:2]
    assert not skimmer.counts(first)
    skimmer.remember(next(read_log([first], LogOptions())))
    assert skimmer.counts(first | {"question": "Another?"})
    assert not skimmer.counts(other_order)
