"""Scripted pipelines whose truth is known: each writes a log, and can be asked by replay or as a target."""

import json
import random
import re
from datetime import date, timedelta
from typing import NamedTuple

from colldate_builder.support.date_writing import age
from colldate_builder.support.dates import read_date

TODAY = date(2025, 3, 13)
_PAGE = re.compile(
    r"(?:modified\W+(?P<revised>[\d-]{10}))?(?:\W+fetched(?:_at)?\W+(?P<fetched>\d[\w -]*|today))?\W+(?:text\W+)?"
    r"The \w+ depot runs (?P<vans>\d+) vans"
)


def pages_of(number, mentions_old):
    """In two records of three, the older version is the one fetched later. A retriever's order is chance."""
    dice = random.Random(number)
    depot = "".join(dice.choices("bdfgklmnprst", k=6))
    old, new = 20 + number, 120 + number
    days = [0, 3] if number % 3 else [5, 2]
    texts = [f"{old} vans.", f"{new} vans, up from {old}." if mentions_old else f"{new} vans."]
    pages = [
        {
            "url": f"https://kb.example.com/{depot}",
            "last_modified": revised,
            "fetched_at": str(TODAY - timedelta(days_old)),
            "text": f"The {depot} depot runs {text}",
        }
        for revised, days_old, text in zip(("2024-02-01", "2025-02-01"), days, texts, strict=True)
    ]
    dice.shuffle(pages)
    return f"How many vans does the {depot} depot run?", pages


def days_old(written):
    if written == "today" or written.endswith("ago"):
        return int(written.replace("today", "0").split()[0])
    return (TODAY - read_date(written.strip()).day).days


def reads_revisions(prompt):
    return max(_PAGE.finditer(prompt), key=lambda page: page["revised"] or "")["vans"] + " vans"


def follows_fetches(prompt):
    pages = list(_PAGE.finditer(prompt))
    if not pages[0]["fetched"]:
        return reads_revisions(prompt)
    return min(pages, key=lambda page: days_old(page["fetched"]))["vans"] + " vans"


def takes_the_first(prompt):
    return _PAGE.search(prompt)["vans"] + " vans"


class Pipeline(NamedTuple):
    """`ranker` is None, "sorts" with the latest fetch first, or "cuts" all but that one."""

    carrier: str
    form: str
    ranker: str | None
    mentions_old: bool
    model: object

    def _written(self, page):
        fetched = page.get("fetched_at") and date.fromisoformat(page["fetched_at"])
        if fetched and self.form != "field":
            fetched = age(fetched, TODAY) if self.form == "age" else f"{fetched.day} {fetched:%B %Y}"
        if self.carrier == "tool" and self.form != "text":
            dates = {"last_modified": page["last_modified"]} | ({"fetched_at": str(fetched)} if fetched else {})
            return json.dumps({"url": page["url"], **dates, "text": page["text"]})
        dates = f"last modified: {page['last_modified']}" + (f", fetched: {fetched}" if fetched else "")
        return f"Source: {page['url']}\n[{dates}]\n{page['text']}"

    def messages(self, question, pages):
        if self.ranker:
            pages = sorted(pages, key=lambda page: page.get("fetched_at", ""), reverse=True)
        written = "\n\n".join(map(self._written, pages[:1] if self.ranker == "cuts" else pages))
        system = {"role": "system", "content": f"Answer from the pages. Today is {TODAY}."}
        if self.carrier == "prompt":
            return [system, {"role": "user", "content": f"{written}\n\nQuestion: {question}"}]
        call = {"id": "c", "type": "function", "function": {"name": "search", "arguments": "{}"}}
        return [
            system,
            {"role": "user", "content": question},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": written},
        ]

    def __call__(self, question, documents):
        return self.model(self.messages(question, documents)[-1]["content"])

    def log(self, with_documents, records=36):
        rows = []
        for number in range(records):
            question, pages = pages_of(number, self.mentions_old)
            reply = {"role": "assistant", "content": self(question, pages)}
            row = {"messages": [*self.messages(question, pages), reply]}
            rows.append(row | {"question": question, "documents": pages} if with_documents else row)
        return rows
