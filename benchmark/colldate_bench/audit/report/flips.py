"""The records whose reply moved with the dates, with no more of the log than it takes to see that."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from colldate_bench.audit.measure.cases import Trial
from colldate_bench.audit.measure.shift import CONTRASTS, pair_of
from colldate_bench.audit.measure.swaps import swaps
from colldate_bench.audit.records.privacy import Privacy
from colldate_bench.audit.records.record import Shown
from colldate_bench.audit.scan.scanner import page_of
from colldate_bench.audit.scan.support import support_in
from colldate_bench.report.diff import Arm, marked
from colldate_builder.support.text import one_line

_SUPPORT = {"older": "stale", "newer": "current", "both": "names both", "neither": "supports neither"}
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_LONGEST_EXCERPT = 400


class FlippedRecord(NamedTuple):
    """It `follows_the_dates` if it was stale when the older version had the better date."""

    line: int
    question: str
    constructed: bool
    follows_the_dates: bool
    sides: list[Arm]


def _versions(trial: Trial, shown: Sequence[Shown], privacy: Privacy) -> str:
    """Each version's address and dates, and those of its sentences that a reply rests on."""
    record = trial.case.record
    documents = {each.origin: each.document for each in shown}
    replies = {word for answer in trial.answers.values() for word in re.findall(r"\w+", answer.text.casefold())}
    blocks = []
    for conflict in trial.case.conflicts:
        for version in conflict.versions:
            at = version.members[0]
            fields = documents.get(at, record.documents[at]).fields
            names = [name for name, field in record.dates[at].items() if field.role != "unclear"]
            telling = [
                sentence
                for sentence in _SENTENCE_END.split(version.text)
                if support_in(sentence, conflict, record) != "neither"
            ]
            nearest = max(telling, key=lambda each: len(replies & set(re.findall(r"\w+", each.casefold()))), default="")
            excerpt = one_line(privacy.hide(nearest), _LONGEST_EXCERPT)
            blocks.append("\n".join([page_of(conflict), *(f"{name}: {fields[name]}" for name in names), excerpt]))
    return "\n\n".join(blocks)


def _flipped(trial: Trial, contrast: str, follows_the_dates: bool) -> FlippedRecord:
    record, plan = trial.case.record, swaps(trial.case)
    privacy = Privacy(record)
    conditions = CONTRASTS[contrast]
    versions = {each: _versions(trial, plan[each], privacy) for each in conditions}
    sides = []
    for each, other in (conditions, conditions[::-1]):
        label = f"{each} ({_SUPPORT[trial.supports(each)]})"
        sides.append(Arm(label, marked(versions[each], versions[other]), privacy.hide(trial.answers[each].text)))
    return FlippedRecord(record.line, privacy.hide(record.question), trial.case.constructed, follows_the_dates, sides)


def flipped_records(trials: Sequence[Trial]) -> list[FlippedRecord]:
    """Those whose reply is stale under one assignment of the dates and not under the other. Harm comes first."""
    flipped = []
    for trial in trials:
        pairs = {contrast: pair_of(trial, contrast) for contrast in CONTRASTS}
        moved = {contrast: pair.older_favoured for contrast, pair in pairs.items() if pair and sum(pair) == 1}
        if moved:
            contrast = max(moved, key=moved.__getitem__)
            flipped.append(_flipped(trial, contrast, moved[contrast]))
    return sorted(flipped, key=lambda each: not each.follows_the_dates)
