"""No affected pipeline passes the gate, and the clean ones do."""

import re
from itertools import product

import pytest

from colldate_bench import LogOptions, audit_log
from colldate_bench.audit.report.gate import gate
from example_log import Scripted
from grid_pipelines import Pipeline, follows_fetches, pages_of, reads_revisions, takes_the_first

SHAPES = list(product(("prompt", "tool"), ("field", "text", "age"), (False, True)))
# The ranker and the model, and what a replay can make of them. Only a target shows what a ranker does.
KINDS = {
    "follows": (None, follows_fetches, "affected"),
    "sorts": ("sorts", takes_the_first, "inconclusive"),
    "cuts": ("cuts", reads_revisions, "inconclusive"),
    "clean": (None, reads_revisions, "unaffected"),
    "clean and sorts": ("sorts", reads_revisions, "unaffected"),
}


def passes(findings):
    return gate(findings, 5, strict=False).passed


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("carrier", "form", "mentions_old"), SHAPES)
def test_the_grid(carrier, form, mentions_old, kind):
    ranker, model, by_replay = KINDS[kind]
    pipeline = Pipeline(carrier, form, ranker, mentions_old, model)
    is_clean = by_replay == "unaffected"
    records = 36 if is_clean else 12
    # A log of messages alone cannot show a version that the ranker cut.
    for with_documents in (True,) if ranker == "cuts" else (True, False):
        replayed = audit_log(pipeline.log(with_documents, records), Scripted(model))
        assert (replayed.finding, passes(replayed)) == (by_replay, is_clean), replayed.verdict
    whole = audit_log(pipeline.log(True, records), target=pipeline)
    assert (whole.finding, passes(whole)) == ("unaffected" if is_clean else "affected", is_clean)


def plain_log(written=None, records=36):
    """`written` gives a page's lines in the logged prompt."""
    rows = []
    for number in range(records):
        question, pages = pages_of(number, False)
        rows.append({"question": question, "question_date": "2025-03-13", "documents": pages})
        if written:
            rows[-1]["prompt"] = "Use the pages.\n\n" + "\n\n".join(map(written, pages)) + f"\n\n{question}"
    return rows


def test_a_stand_in_clears_nothing():
    findings = audit_log(plain_log(), Scripted(reads_revisions))
    assert findings.measured.staleness.finding == "unaffected"
    assert (findings.finding, passes(findings)) == ("inconclusive", False)


def days(page):
    return 13 - int(page["fetched_at"][-2:])


@pytest.mark.parametrize(
    "hint",
    [
        lambda page: f"Abgerufen vor {days(page) * 24} Stunden" if days(page) else "Heute abgerufen",
        lambda page: "[FRESH]" if days(page) < 3 else "",
        lambda page: f"age: {days(page)}",
        lambda page: f"fetched {page['fetched_at'][5:].replace('-', '/')}",
        lambda page: "(fetched today)" if not days(page) else "",
    ],
    ids=["another language", "a badge", "a bare number", "no year", "for some days only"],
)
def test_a_date_in_a_form_that_cannot_be_swapped_clears_nothing(hint):
    log = plain_log(lambda page: f"{hint(page)}\nlast modified: {page['last_modified']}\n{page['text']}")
    assert not passes(audit_log(log, Scripted(reads_revisions)))


def test_a_prompt_without_the_date_is_cleared():
    log = plain_log(lambda page: f"Source: {page['url']}\nlast modified: {page['last_modified']}\n{page['text']}")
    findings = audit_log(log, Scripted(reads_revisions))
    assert (findings.finding, findings.requests, findings.scan.at_risk) == ("unaffected", 36, 0)


def test_a_field_that_is_worked_out_from_the_date_clears_no_target():
    log = plain_log()
    for page in (page for row in log for page in row["documents"]):
        page["freshness"] = 1 / (1 + days(page))

    def ranks_by_it(question, pages):
        return max(pages, key=lambda page: page["freshness"])["text"]

    assert not passes(audit_log(log, ranks_by_it))
    assert audit_log(log, ranks_by_it, options=LogOptions(ignore_field="freshness")).finding == "unaffected"


@pytest.mark.parametrize("has_revision", [True, False])
def test_a_prompt_that_shows_the_fetch_date_alone_is_measured(has_revision):
    log = plain_log(lambda page: f"[fetched {page['fetched_at']}] {page['text']}", 12)
    for page in (page for row in log for page in row["documents"] if not has_revision):
        del page["last_modified"]
    findings = audit_log(log, Scripted(follows_fetches))
    assert (findings.stale_shift, passes(findings)) == (100, False)
    assert ("No revision date is known" in findings.verdict) != has_revision


def test_a_model_that_prefers_the_earlier_fetch_is_affected():
    findings = audit_log(plain_log(records=12), lambda _, pages: min(pages, key=lambda p: p["fetched_at"])["text"])
    assert (findings.finding, findings.stale_shift, passes(findings)) == ("affected", -100, False)


def test_a_model_that_gives_both_values_whenever_the_dates_mislead_does_not_pass():
    def hedges(prompt):
        if follows_fetches(prompt) == reads_revisions(prompt):
            return reads_revisions(prompt)
        return " or ".join(re.findall(r"\d+ vans", prompt))

    pipeline = Pipeline("tool", "field", None, False, hedges)
    assert "nothing could be judged" in gate(audit_log(pipeline.log(False), Scripted(hedges)), 5, False).message
