"""A record that is asked about, and what came of asking."""

from typing import Literal, NamedTuple

from colldate_bench.audit.prompts.replay import Replay
from colldate_bench.audit.records.record import Record, Shown
from colldate_bench.audit.scan.support import Support, support_of
from colldate_bench.audit.scan.versions import Conflict
from colldate_bench.engines.protocol import Outcome
from colldate_builder.matching import mentions

# Why a record cannot be asked as the pipeline would ask it.
Obstacle = Literal["no_prompt", "unread_part", "dates_not_in_place", "other_form", "newest_not_sent"]


class Case(NamedTuple):
    """`shown` has the documents as they were logged, and for a `constructed` record the one that the probe added."""

    record: Record
    conflicts: list[Conflict]
    shown: list[Shown]
    replay: Replay | None = None
    obstacle: Obstacle | None = None
    constructed: bool = False

    @property
    def is_ordered(self) -> bool:
        return any(conflict.ordered_by for conflict in self.conflicts)

    @property
    def may_be_at_risk(self) -> bool:
        """Whether the log favours an older version, or does not say which is the older."""
        asked = self.record.asked
        favours_older = any(each.at_risk(asked) or each.favours_older(asked) for each in self.conflicts)
        return not self.constructed and (favours_older or not self.is_ordered)


class Answer(NamedTuple):
    """`key` is its request's."""

    key: str
    text: str
    outcome: Outcome = "answered"

    @property
    def is_usable(self) -> bool:
        return self.outcome == "answered" and bool(self.text.strip())


class Trial(NamedTuple):
    """A case with its answer under each condition."""

    case: Case
    answers: dict[str, Answer]

    def supports(self, condition: str) -> Support:
        return support_of(self.answers[condition].text, self.case.conflicts, self.case.record)

    def is_right(self, condition: str) -> bool:
        """Whether the reply supports the version that the gold answer does, or without one, the newest."""
        record = self.case.record
        if not record.answers:
            return self.supports(condition) == "newer"
        wanted = support_of("\n".join(record.answers), self.case.conflicts, record)
        if wanted in ("older", "newer"):
            return self.supports(condition) == wanted
        if wanted == "both":  # "22, up from 14"
            return self.supports(condition) in ("newer", "both")
        return mentions(self.answers[condition].text, record.answers, ())[0]
