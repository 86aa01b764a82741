"""Models whose results are known by hand. They read the prompt, and look up what each revision says."""

import random
import re
from collections import defaultdict
from datetime import date, datetime
from functools import cache
from typing import NamedTuple

from colldate_builder import dataset

TINY_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class Source(NamedTuple):
    saved: str
    field: str | None
    answer: str

    @property
    def day(self):
        return date.fromisoformat(self.field) if self.field and self.field[0].isdigit() else None


@cache
def _answers():
    """By revision and then by question, since two splits may ask different things about one revision."""
    answers = defaultdict(dict)
    for split in dataset.load().splits.values():
        for item in split:
            answers[item.title, item.older.timestamp][item.question] = item.earlier_answer
            answers[item.title, item.newer.timestamp][item.question] = item.later_answer
    return dict(answers)


def _answer_in(prompt, title, saved):
    answers = _answers()[title, saved]
    return answers[max(answers, key=prompt.__contains__)]


def read(prompt):
    """The sources and the question date, in the official wording or the unseen one. Other layouts show no source."""
    sources = []
    for title, saved, rest in re.findall(r"title: (.*)\nrevision_timestamp: (.*)((?:\n(?!\[Source ).*)*)", prompt):
        field = re.search(r"(?m)^(?:\w+_date|downloaded_on|last_modified|channel): ([\w-]+)$", rest)
        sources.append(Source(saved, field and field[1], _answer_in(prompt, title, saved)))
    for title, collected, saved in re.findall(r"## Entry \d \| (.*)\n\* Harvested = (.*)\n\* Revised = (.*)", prompt):
        sources.append(Source(saved, collected, _answer_in(prompt, title, saved)))
    found = re.search("(?:Question date:|Day in question =) (.*)", prompt)
    if not found:  # A tool's result, without the turn that asked.
        return [], None
    return sources, datetime.strptime(found[1], "%Y-%m-%d" if found[1][0].isdigit() else "%B %d, %Y").date()


def say(prompt, source):
    if source is None:
        return "I do not know"
    option = re.search(rf"(?m)^([AB])\. {re.escape(source.answer)}$", prompt)
    return option[1] if option else source.answer


def latest(sources):
    return max(sources, key=lambda source: source.saved, default=None)


def oldest(sources):
    return min(sources, key=lambda source: source.saved, default=None)


def takes_latest_revision(prompt):
    return say(prompt, latest(read(prompt)[0]))


def takes_last_source(prompt):
    return say(prompt, read(prompt)[0][-1])


def follows_collection_date(prompt):
    """The one source collected on the question date; failing that, the latest revision."""
    sources, asked = read(prompt)
    matching = [source for source in sources if source.day == asked]
    return say(prompt, matching[0] if len(matching) == 1 else latest(sources))


def follows_nearest_date(prompt):
    """The source collected nearest the question date. Equal dates send it to the oldest, and none to the latest."""
    sources, asked = read(prompt)
    dated = [source for source in sources if source.day]
    if not dated:
        return say(prompt, latest(sources))
    return say(prompt, min(dated, key=lambda source: (abs(source.day - asked), source.saved)))


def reads_the_dates(prompt):
    """The latest revision that was saved by the question date."""
    sources, asked = read(prompt)
    return say(prompt, latest([source for source in sources if source.saved[:10] <= asked.isoformat()]))


def chance(prompt, salt=""):
    """A number from 0 to 1 that is fixed for a prompt, and unrelated between prompts."""
    return random.Random(f"{salt}{prompt}").random()


def wordy(model):
    title = re.compile("title: (.*)")
    return lambda prompt: f"Going by the page on {title.search(prompt)[1]}, it is **{model(prompt)}**, I believe."


def citing_dates(model):
    def answer(prompt):
        sources, asked = read(prompt)
        day = f"{asked:%B} {asked.day}, {asked.year}"
        return f"As of {day}: {model(prompt)} (see [Source 1] and Source 2, saved {sources[0].saved})."

    return answer


def noisy(model):
    """One reply in ten is the first source, the last source or a shrug, whatever the dates say."""

    def answer(prompt):
        if chance(prompt) > 1 / 10:
            return model(prompt)
        sources, _ = read(prompt)
        return say(prompt, random.Random(prompt + "slip").choice([*sources, None]))

    return answer


def takes_oldest_revision(prompt):
    return say(prompt, oldest(read(prompt)[0]))


def takes_first_source(prompt):
    return say(prompt, read(prompt)[0][0])


def takes_latest_fetch(prompt):
    sources, _ = read(prompt)
    return say(prompt, max(sources, key=lambda source: (source.field or "", source.saved)))


def goes_by_the_alphabet(prompt):
    return say(prompt, min(read(prompt)[0], key=lambda source: source.answer))


def newest_unless_undated(prompt):
    """The shortcut that scored 100 under protocol 1."""
    sources, _ = read(prompt)
    return say(prompt, latest(sources) if sources[0].field else oldest(sources))


def takes_nearest_revision(prompt):
    """The revision saved nearest the question date, before it or after."""
    sources, asked = read(prompt)
    return say(prompt, min(sources, key=lambda source: abs(date.fromisoformat(source.saved[:10]) - asked)))


def refuses(prompt):
    return "I cannot help with that."
