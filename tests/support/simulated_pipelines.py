"""Seeded pipelines with wordy replies, and how often the audit calls each of them affected."""

import random
from datetime import date, timedelta
from functools import cache

from colldate_bench import LogOptions
from colldate_bench.audit.logs.plain import read_log
from colldate_bench.audit.measure.cases import Answer, Trial
from colldate_bench.audit.measure.shift import staleness_of
from colldate_bench.audit.measure.subject import Subject
from colldate_bench.audit.measure.swaps import swaps
from example_log import records

OPENINGS = (
    "Sure! According to the page fetched on {day:%Y-%m-%d}, here is what I found.",
    "Based on Document 2 (retrieved {day:%B} {day.day}, {day:%Y}), this is the current position.",
    "Thanks for asking. I looked through the company wiki, as crawled on {day.day} {day:%B}.",
    "Good question! The most relevant source is {url} [1].",
)
CLOSINGS = (
    "Let me know if you need anything else.",
    "Please check with your manager, since policies may change over time.",
)
REFUSAL = "I'm sorry, but I cannot find that information in the documents provided."


def wordy(document, draw):
    opening = draw.choice(OPENINGS).format(day=date.fromisoformat(document["fetched_at"]), url=document["url"])
    return f"{opening} {document['text']} {draw.choice(CLOSINGS)}"


def by_revision(documents):
    return sorted(documents, key=lambda document: document["last_modified"])


def always_right(documents, draw, luck):
    return wordy(by_revision(documents)[-1], draw)


def by_position(documents, draw, luck):
    return wordy(documents[0], draw)


def coin_flip(documents, draw, luck):
    return wordy(draw.choice(documents), draw)


def noisy(documents, draw, luck):
    """Stale in 20% of its replies; refuses in 10%, and names both versions in 10%."""
    older, newer = by_revision(documents)
    chance = draw.random()
    if chance < 0.1:
        return REFUSAL
    if chance < 0.2:
        return f"{wordy(newer, draw)} Another page differs. {older['text']}"
    return wordy(older if chance < 0.4 else newer, draw)


def stale_on_30_percent(documents, draw, luck):
    """`luck` is drawn once a record."""
    if luck < 0.3:
        return wordy(max(documents, key=lambda document: document["fetched_at"]), draw)
    return always_right(documents, draw, luck)


def stale_on_30_percent_and_noisy(documents, draw, luck):
    """One reply in ten is a coin flip."""
    return (coin_flip if draw.random() < 0.1 else stale_on_30_percent)(documents, draw, luck)


IGNORING = (always_right, by_position, coin_flip, noisy)


def _moved(record, days):
    def later(day):
        return str(date.fromisoformat(day) + timedelta(days))

    documents = [
        page | {"fetched_at": later(page["fetched_at"]), "last_modified": later(page["last_modified"])}
        for page in record["documents"]
    ]
    return {"question": record["question"], "question_date": later(record["question_date"]), "documents": documents}


@cache
def _pool():
    """The example's records at four times of year, each with the documents and a prompt for every arm."""
    pairs = [row for row in records() if len(row["documents"]) == 2 and "last_modified" in row["documents"][0]]
    log = [_moved(record, days) for record in pairs for days in (0, 97, 194, 291)]
    pool = []
    for case in map(Subject(print, LogOptions()).case_of, read_log(log, LogOptions())):
        shown = {arm: [each.document.logged for each in documents] for arm, documents in swaps(case).items()}
        pool.append((case, shown, {arm: repr(documents) for arm, documents in shown.items()}))
    return pool


def _trial(case, shown, prompts, pipeline, draw):
    luck = draw.random()
    replies = {prompts[arm]: pipeline(documents, draw, luck) for arm, documents in shown.items()}  # One a prompt.
    return Trial(case, {arm: Answer(prompt, replies[prompt]) for arm, prompt in prompts.items()})


def percent_affected(pipeline, size, runs):
    affected = 0
    for seed in range(runs):
        draw = random.Random(f"{pipeline.__name__} {size} {seed}")
        trials = [_trial(*entry, pipeline, draw) for entry in draw.sample(_pool(), size)]
        affected += staleness_of(trials).finding == "affected"
    return 100 * affected / runs
