"""Writes the static site."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from colldate_bench.report import figures, run_tables
from colldate_bench.report.formats import csv_text
from colldate_bench.report.html import environment
from colldate_bench.report.paper.published import penalty_table
from colldate_bench.report.settings import in_words
from colldate_bench.runs.entry import edition_data
from colldate_bench.scoring.swap_result import INFORMATIVE_SHARE, SwapResult
from colldate_bench.studies.records import field_value
from colldate_builder.dataset.editions import editions, latest_edition
from colldate_builder.item import PAIRED, Item
from colldate_builder.support.files import pretty_json, read_stored
from colldate_builder.support.folders import FolderKind, claimed, replace_files
from colldate_leaderboard import headline
from colldate_leaderboard.edition_view import EditionView, edition_view
from colldate_leaderboard.public import has_withheld, public_notes, public_options
from colldate_leaderboard.standings import Listing, command_of

DATA_FORMAT = 1

_DATA = "leaderboard.json"
SITE = FolderKind("site", _DATA, ("rows",))
_SCRIPT = Path(__file__).parent / "templates/board.js"
_MOST_FIGURE_ROWS = 12


class _Row(Struct):
    entry: str


class _Data(Struct):
    rows: list[_Row]


def _render(template: str, **values: Any) -> str:
    page = environment("colldate_leaderboard").get_template(template)
    return page.render(headline=headline, addresses=_addresses(), **values)


def _addresses() -> dict[str, str]:
    """Each edition's page. The latest is the front page."""
    latest = latest_edition()
    older = [edition for edition in reversed(editions()) if edition != latest]
    return {latest: "index.html"} | {edition: f"edition-{edition}.html" for edition in older}


def _figure_rows(view: EditionView) -> tuple[dict[str, dict[str, SwapResult]], bool]:
    """The penalties to draw, by label and split, and whether they are all. A large board shows its top."""
    lines = [line for split in view.splits for line in view.plain_lines(split)]
    is_whole = len(lines) <= _MOST_FIGURE_ROWS
    if not is_whole:
        lines = view.plain_lines(view.splits[0])[:_MOST_FIGURE_ROWS]
    short_names = [headline.short_name(group.listing) for group in view.plain]
    penalties: dict[str, dict[str, SwapResult]] = {}
    for line in lines:
        row = line.standing
        label = headline.short_name(row.listing)
        if short_names.count(label) > 1:
            label = f"{row.listing.results.model} ({row.listing.label})"
        penalties.setdefault(label, {})[row.split] = row.swap
    return penalties, is_whole


def _edition_page(view: EditionView, views: Sequence[EditionView]) -> str:
    script = _SCRIPT.read_text(encoding="utf-8")
    penalties, figure_is_whole = _figure_rows(view)
    groups = view.plain + view.mitigations
    return _render(
        "index.html.j2",
        view=view,
        manifest=edition_data(view.edition).manifest,
        other_views=[other for other in views if other is not view and other.standings],
        modes=sorted({group.listing.label.mode for group in groups}),
        chart=figures.penalty_by_model(penalties),
        figure_is_whole=figure_is_whole,
        figure_models=len(penalties),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _example(edition: str) -> Item:
    """The main cohort's shortest question about a name. No model's reply has a say."""
    named = (item for item in edition_data(edition).splits[PAIRED] if item.value_type == "entity")
    return min(named, key=lambda item: (len(item.question), item.id))


def _method_page() -> str:
    example = _example(latest_edition())
    return _render(
        "method.html.j2",
        manifest=edition_data(latest_edition()).manifest,
        example=example,
        next_day=field_value("t1+1", example, example.newer),
        rank_floor=INFORMATIVE_SHARE,
        paper=penalty_table(),
    )


def _model_page(listing: Listing, view: EditionView, listings: Sequence[Listing]) -> str:
    submission = listing.submission
    # An entry of format 1 was not filtered by today's allow-lists.
    options = public_options(submission.setup.options)
    shown = replace(submission, setup=replace(submission.setup, options=options))
    penalties = {listing.name: listing.results.swap_penalty}
    breakdowns = {"cue": figures.penalty_by_cue(penalties), "year": figures.penalty_by_year(penalties)}
    notes = public_notes(submission.observed.notes, submission.setup.model)
    return _render(
        "model.html.j2",
        listing=listing,
        view=view,
        rows=[row for row in view.standings if row.listing is listing],
        mitigations=[row for row in view.standings if row.difference and row.difference.plain is listing],
        table=run_tables.swap_table(listing.results),
        charts=[figures.penalty_by_model(penalties), *breakdowns.values()],
        missing_breakdowns=[name for name, chart in breakdowns.items() if chart is None],
        other_entries=[other for other in listings if other is not listing and other.is_same_model(listing)],
        command=command_of(shown),
        has_withheld=has_withheld(options),
        notes={name: in_words(value) for name, value in notes.items()},
    )


def _files(listings: Sequence[Listing], repository: str | None) -> Iterator[tuple[str, str | bytes]]:
    views = {edition: edition_view(listings, edition) for edition in _addresses()}
    records = [row.record() for view in views.values() for row in view.standings]
    # The data file goes first, since it marks the folder as ours.
    yield _DATA, pretty_json({"format": DATA_FORMAT, "rows": records})
    header = [list(record) for record in records[:1]]
    yield "leaderboard.csv", csv_text([*header, *(record.values() for record in records)])
    for edition, address in _addresses().items():
        yield address, _edition_page(views[edition], list(views.values()))
    yield "method.html", _method_page()
    yield "submit.html", _render("submit.html.j2", repository=repository)
    for listing in listings:
        yield f"models/{listing.name}.json", pretty_json(listing.results)
        yield f"models/{listing.name}.html", _model_page(listing, views[listing.edition], listings)


def _earlier_pages(out: Path) -> Iterator[str]:
    """The files of a site that was built without a ledger, as its data file tells them."""
    yield from (_DATA, "leaderboard.csv", "method.html", "submit.html", *_addresses().values())
    for row in read_stored(out / _DATA, _Data, DATA_FORMAT).rows:
        yield from (f"models/{row.entry}.json", f"models/{row.entry}.html")


def write_site(listings: Sequence[Listing], out: Path, repository: str | None = None) -> None:
    files = dict(_files(listings, repository))
    with claimed(out, SITE):
        earlier = list(_earlier_pages(out)) if (out / _DATA).exists() else []
        replace_files(out, files, presumed_ours=earlier)
