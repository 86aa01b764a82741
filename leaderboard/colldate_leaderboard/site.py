"""Writes the static site."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from colldate_bench.report import run_tables
from colldate_bench.report.formats import csv_text
from colldate_bench.report.html import environment
from colldate_bench.report.table import Table
from colldate_bench.runs.entry import edition_data
from colldate_bench.studies.builtin import EARLIER_QUESTION
from colldate_bench.studies.records import field_value
from colldate_builder.dataset.editions import editions, latest_edition
from colldate_builder.errors import InputError
from colldate_builder.item import PAIRED, Item
from colldate_builder.support.files import pretty_json, read_toml, write_atomically
from colldate_leaderboard.standings import Listing, command_of, standings

DATA_FORMAT = 1

_HERE = Path(__file__).parent
_DATA = "leaderboard.json"


class _PaperTable(msgspec.Struct):
    number: int
    pages: str
    effects: dict[str, tuple[float, float, float]]


def _paper_table() -> Table:
    rows = [
        [model, table.pages, str(table.number), f"{-change:+z.1f} [{-high:+z.1f}, {-low:+z.1f}]"]
        for table in read_toml(_HERE / "paper.toml", dict[str, list[_PaperTable]])["table"]
        for model, (change, low, high) in table.effects.items()
    ]
    title = "The paper's figures: other pages, another prompt, not ranked"
    return Table("paper", title, ["Model", "Pages", "Table", "Swap penalty"], rows, 2)


def _example(edition: str) -> Item:
    """The main cohort's shortest question about a name. No model's reply has a say."""
    named = (item for item in edition_data(edition).splits[PAIRED] if item.value_type == "entity")
    return min(named, key=lambda item: (len(item.question), item.id))


def _pages(listings: Sequence[Listing]) -> Iterator[tuple[str, str | bytes]]:
    pages = environment("colldate_leaderboard")
    latest = latest_edition()
    older = [edition for edition in editions() if edition != latest]
    addresses = {latest: "index.html"} | {edition: f"edition-{edition}.html" for edition in older}
    script = (_HERE / "templates/board.js").read_text(encoding="utf-8")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    records: list[dict[str, object]] = []
    for edition, address in addresses.items():
        by_split, example = standings(listings, edition), _example(edition)
        records += [row.record() for rows in by_split.values() for row in rows]
        yield (
            address,
            pages.get_template("index.html.j2").render(
                edition=edition,
                editions=addresses,
                by_split=by_split,
                modes=sorted({row.listing.results.mode for rows in by_split.values() for row in rows}),
                example=example,
                next_day=field_value("t1+1", example, example.newer),
                earlier_question=EARLIER_QUESTION,
                paper=_paper_table(),
                script=script,
                script_hash=script_hash,
            ),
        )
    yield "method.html", pages.get_template("method.html.j2").render(manifest=edition_data(latest).manifest)
    for listing in listings:
        yield f"models/{listing.name}.json", pretty_json(listing.results)
        yield (
            f"models/{listing.name}.html",
            pages.get_template("model.html.j2").render(
                listing=listing,
                board=addresses[listing.submission.dataset.edition],
                command=command_of(listing.submission),
                table=run_tables.swap_table(listing.results),
            ),
        )
    yield (
        "leaderboard.csv",
        csv_text([*(record.keys() for record in records[:1]), *(record.values() for record in records)]),
    )
    yield _DATA, pretty_json({"format": DATA_FORMAT, "rows": records})


def check_destination(out: Path) -> None:
    if out.exists() and not (out / _DATA).is_file() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} holds other files. Give --out a new or empty folder.")


def write_site(listings: Sequence[Listing], out: Path) -> None:
    files = dict(_pages(listings))
    # The data file goes first, since it marks the folder as ours.
    for name in sorted(files, key=lambda name: name != _DATA):
        write_atomically(out / name, files[name])
    for path in (*out.glob("models/*.html"), *out.glob("models/*.json")):
        if f"models/{path.name}" not in files:
            path.unlink()
