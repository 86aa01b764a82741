"""What the site keeps of a verified entry. It leaves most replies behind, so that a large board fits in memory."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from colldate_bench.report.diff import Arm, arms_of
from colldate_bench.report.run_page import one_flip_a_page
from colldate_bench.runs.entry import Submission
from colldate_bench.runs.folder import Run
from colldate_bench.scoring.flips import Flip, flips
from colldate_bench.scoring.results import Results
from colldate_bench.scoring.scores import ScoreTable, answer_to, clusters_of
from colldate_bench.scoring.selection import Selected
from colldate_bench.scoring.swap import penalty_by_page, robust_score_by_page
from colldate_bench.studies.builtin import NEWER, OLDER
from colldate_builder.dataset.editions import widest_edition
from colldate_builder.item import Item
from colldate_builder.support.draws import shuffle_key
from colldate_builder.support.text import one_line
from colldate_leaderboard.labels import Label, label_of, precision_of
from colldate_leaderboard.training import has_seen
from colldate_leaderboard.verify import Reproduction, Verified

SHORT_PAGES = 24

_EXAMPLES = 8
_LONGEST_REPLY = 200


class Said(NamedTuple):
    text: str
    selected: Selected


class ReplyPair(NamedTuple):
    """The replies to one page in one order, under each pair of collection dates."""

    item_id: str
    newer_first: bool
    newer_matches: Said
    older_matches: Said


class SplitDetail(NamedTuple):
    """The first three lists are by page. `replies` are those to the split's shortest pages."""

    robust: list[float]
    penalties: list[float]
    clusters: list[str] | None
    replies: list[ReplyPair]
    was_trained_on: bool


class Listing(NamedTuple):
    """`reproduction` is a maintainer's note that the entry was run again."""

    name: str
    hash: str
    submission: Submission
    results: Results
    label: Label
    details: dict[str, SplitDetail]
    examples: list[tuple[Flip, tuple[Arm, Arm]]]
    flip_count: int
    reproduction: str | None = None

    @property
    def status(self) -> str:
        return "rescored" if self.reproduction is None else "reproduced"

    @property
    def edition(self) -> str:
        """The edition on whose page the entry stands."""
        return widest_edition(self.submission.dataset.edition)

    @property
    def protocol(self) -> int:
        return self.submission.protocol

    @property
    def replies(self) -> int:
        return sum(self.results.outcomes.values())

    @property
    def precision(self) -> str | None:
        return precision_of(self.submission)

    @property
    def short_name(self) -> str:
        """Without the owner, and with whatever is unusual about its mode."""
        name = self.results.model.rpartition("/")[2] or self.results.model
        return f"{name} ({self.label.unusual})" if self.label.unusual else name

    def with_mark(self, marks: Mapping[str, Reproduction]) -> "Listing":
        """With the maintainer's note, if there is one about exactly this content."""
        mark = marks.get(self.name)
        return self._replace(reproduction=mark.note) if mark and mark.hash == self.hash else self

    def is_same_model(self, other: "Listing") -> bool:
        """By name in any case, or by the commit of the weights under any name."""
        ours = self.submission.setup
        theirs = other.submission.setup
        if ours.weights and ours.weights == theirs.weights:
            return True
        return ours.model.casefold() == theirs.model.casefold()


def _reading_effort(item: Item) -> tuple[bool, int, str]:
    """A question about a name is the easiest to follow."""
    return item.value_type != "entity", len(item.older.raw) + len(item.newer.raw), item.id


def _reply_pairs(run: Run, table: ScoreTable) -> Iterator[ReplyPair]:
    ids = [item.id for item in sorted(table.items, key=_reading_effort)[:SHORT_PAGES]]
    said = {}
    for entry in run.entries:
        if entry.split == table.split and entry.seed == run.spec.setup.seeds[0] and entry.item in ids:
            place = (entry.item, entry.newer_first, entry.condition)
            said[place] = Said(one_line(answer_to(run, entry.key), _LONGEST_REPLY), table.selections[entry.key])
    for item_id in ids:
        for newer_first in (False, True):
            yield ReplyPair(item_id, newer_first, said[item_id, newer_first, NEWER], said[item_id, newer_first, OLDER])


def _detail(entry: Verified, table: ScoreTable) -> SplitDetail:
    return SplitDetail(
        robust=robust_score_by_page(table).tolist(),
        penalties=penalty_by_page(table, "selected").tolist(),
        clusters=clusters_of(table.items),
        replies=list(_reply_pairs(entry.run, table)),
        was_trained_on=has_seen(entry.submission, table.split),
    )


def listing_of(entry: Verified) -> Listing:
    flipped = one_flip_a_page(flips(entry.run, entry.tables))
    flipped.sort(key=lambda flip: shuffle_key(flip.item.title))
    return Listing(
        name=entry.name,
        hash=entry.hash,
        submission=entry.submission,
        results=entry.results,
        label=label_of(entry.submission, entry.run),
        details={table.split: _detail(entry, table) for table in entry.tables},
        examples=[(flip, arms_of(flip, entry.run)) for flip in flipped[:_EXAMPLES]],
        flip_count=len(flipped),
    )
