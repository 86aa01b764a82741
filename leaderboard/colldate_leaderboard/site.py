"""Writes the static site."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from colldate_bench.model_flags.command import command_of
from colldate_bench.report import run_tables
from colldate_bench.report.html import environment
from colldate_bench.report.paper.published import CREDIT, penalty_table
from colldate_bench.report.run_settings import in_words
from colldate_bench.report.table_files import csv_text
from colldate_bench.runs.entry import edition_data
from colldate_bench.scoring.swap_result import LOWEST_RANKED_SCORE
from colldate_builder.dataset.editions import editions, latest_edition, widest_edition
from colldate_builder.support.files import pretty_json, read_stored
from colldate_builder.support.folders import FolderKind, claimed, replace_files
from colldate_leaderboard import headline
from colldate_leaderboard.demo import demo_of
from colldate_leaderboard.downloads import record_of
from colldate_leaderboard.labels import changes_of
from colldate_leaderboard.listing import SHORT_PAGES, Listing
from colldate_leaderboard.public import has_withheld, public_notes, public_options
from colldate_leaderboard.reported import reported_beside
from colldate_leaderboard.standings import Board, board_of
from colldate_leaderboard.training import training_words

DATA_FORMAT = 2

_DATA = "leaderboard.json"
SITE = FolderKind("site", _DATA, ("rows",))
_SCRIPT = Path(__file__).parent / "templates/board.js"


class _Listed(Struct):
    entry: str


class _Data(Struct):
    rows: list[_Listed]


def _render(template: str, **values: Any) -> str:
    page = environment("colldate_leaderboard").get_template(template)
    return page.render(address_of=_address_of, changes_of=changes_of, **values)


def _address_of(edition: str) -> str:
    """The latest edition's page is the front page."""
    return "index.html" if edition == latest_edition() else f"edition-{edition}.html"


def _edition_page(board: Board, boards: Sequence[Board]) -> str:
    script = _SCRIPT.read_text(encoding="utf-8")
    return _render(
        "index.html.j2",
        board=board,
        headline=headline,
        latest=latest_edition(),
        manifest=edition_data(board.edition).manifest,
        other_boards=[other for other in boards if other is not board and other.sections],
        modes=sorted({row.listing.label.mode for row in board.rows}),
        reported_beside=reported_beside,
        credit=CREDIT,
        demo=demo_of(board),
        short_pages=SHORT_PAGES,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _method_page() -> str:
    return _render(
        "method.html.j2",
        manifest=edition_data(latest_edition()).manifest,
        rank_floor=LOWEST_RANKED_SCORE,
        paper=penalty_table(),
    )


def _model_page(listing: Listing, board: Board, listings: Sequence[Listing]) -> str:
    submission = listing.submission
    # An entry of format 1 was not filtered by today's allow-lists.
    setup = replace(submission.setup, options=public_options(submission.setup.options))
    notes = public_notes(submission.observed.notes, setup.model)
    return _render(
        "model.html.j2",
        listing=listing,
        rows=[row for row in board.rows if row.listing is listing],
        mitigations=[row for row in board.mitigations if row.difference and row.difference.plain.listing is listing],
        tables=[run_tables.swap_table(listing.results), *run_tables.cue_and_year_tables(listing.results)],
        other_entries=[other for other in listings if other is not listing and other.is_same_model(listing)],
        command=command_of(setup, submission.observed, submission.dataset.edition, submission.splits),
        has_withheld=has_withheld(setup.options),
        training=training_words(submission.trained_on),
        notes={name: in_words(value) for name, value in notes.items()},
    )


def _files(listings: Sequence[Listing], repository: str | None) -> Iterator[tuple[str, str | bytes]]:
    with_a_page = dict.fromkeys(map(widest_edition, reversed(editions())))
    boards = {edition: board_of(listings, edition) for edition in with_a_page}
    records = [record_of(row) for board in boards.values() for row in board.rows]
    # The data file goes first, since it marks the folder as ours.
    yield _DATA, pretty_json({"format": DATA_FORMAT, "rows": records})
    header = [list(record) for record in records[:1]]
    yield "leaderboard.csv", csv_text([*header, *(record.values() for record in records)])
    for board in boards.values():
        yield _address_of(board.edition), _edition_page(board, list(boards.values()))
    yield "method.html", _method_page()
    yield "submit.html", _render("submit.html.j2", repository=repository)
    for listing in listings:
        yield f"models/{listing.name}.json", pretty_json(listing.results)
        yield f"models/{listing.name}.html", _model_page(listing, boards[listing.edition], listings)


def _earlier_pages(out: Path) -> Iterator[str]:
    """The files of a site that was built without a ledger, as its data file tells them."""
    yield from (_DATA, "leaderboard.csv", "method.html", *map(_address_of, editions()))
    for row in read_stored(out / _DATA, _Data, DATA_FORMAT).rows:
        yield from (f"models/{row.entry}.json", f"models/{row.entry}.html")


def write_site(listings: Sequence[Listing], out: Path, repository: str | None = None) -> None:
    files = dict(_files(listings, repository))
    with claimed(out, SITE):
        earlier = list(_earlier_pages(out)) if (out / _DATA).exists() else []
        replace_files(out, files, presumed_ours=earlier)
