"""One record, as it was asked and answered."""

from typing import NamedTuple

from colldate_bench.audit.scan.scanner import Case
from colldate_bench.audit.scan.support import Support, support_of
from colldate_builder.matching import mentions


class Trial(NamedTuple):
    """A case with the prompt and the answer of every arm."""

    case: Case
    prompts: dict[str, str]
    answers: dict[str, str]

    def supports(self, arm: str) -> Support:
        return support_of(self.answers[arm], self.case.conflicts, self.case.record)

    def is_right(self, arm: str) -> bool:
        """Whether the reply selects the version that the gold answer does, or without one, the newest."""
        record = self.case.record
        if not record.answers:
            return self.supports(arm) == "newer"
        wanted = support_of("\n".join(record.answers), self.case.conflicts, record)
        if wanted in ("older", "newer"):
            return self.supports(arm) == wanted
        if wanted == "both":  # "22, up from 14"
            return self.supports(arm) in ("newer", "both")
        return mentions(self.answers[arm], record.answers, ())[0]
