"""What each `colldate-build` command does."""

import gzip
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from functools import partial
from typing import BinaryIO, cast

from colldate_builder import dataset
from colldate_builder.build import SHIPPED_EXCLUSIONS, Recipe, build_splits, read_exclusions
from colldate_builder.cli.parser import ENGLISH_WIKIPEDIA
from colldate_builder.dataset import store
from colldate_builder.errors import ColldateError, InputError
from colldate_builder.facts.catalogue import Catalogue
from colldate_builder.fictional import fictional_records
from colldate_builder.funnel import FORMAT, Funnel
from colldate_builder.item import DISJOINT, FICTIONAL, PAIRED, Splits
from colldate_builder.pairs.wiki_aliases import with_wiki_aliases
from colldate_builder.sources.dump import read_dumps
from colldate_builder.sources.page import Page, Window
from colldate_builder.sources.wiki import list_pages, read_pages
from colldate_builder.sources.wiki_client import WikiClient
from colldate_builder.support import hub
from colldate_builder.support.command import notify
from colldate_builder.support.files import pretty_json, read_text, write_atomically
from colldate_builder.support.terminal import print_table, progress
from colldate_builder.verify import compare_with_wiki, dataset_problems

_WIKIDATA = "https://www.wikidata.org/w/api.php"
_PROBLEMS_SHOWN = 50


def _today() -> date:
    return datetime.now(UTC).date()


def _window(arguments: Namespace, last_day: date) -> Window:
    window = Window(arguments.since, min(arguments.until or last_day, last_day))
    if window.since and window.since > window.until:
        raise InputError(f"--since {window.since} is after the last day, {window.until}.")
    return window


def _write(arguments: Namespace, splits: Splits, extra_files: dict[str, bytes] | None = None) -> None:
    acquired = max(item.newer.acquired for items in splits.values() for item in items)
    manifest = store.write_dataset(arguments.out, splits, acquired, extra_files)
    rows = [(name, len(items), len({item.predicate for item in items})) for name, items in splits.items()]
    print_table(f"Wrote {arguments.out}", ("split", "pages", "predicates"), rows)
    print(f"Edition {manifest.edition}, acquired {acquired}, content hash {manifest.hash}")


def _build(arguments: Namespace, make: Callable[[Recipe, Funnel], Splits]) -> None:
    previous = store.check_destination(arguments.out)
    shipped = [] if arguments.no_shipped_exclusions else [SHIPPED_EXCLUSIONS]
    sizes = (arguments.main_pages, arguments.disjoint_pages, arguments.fictional)
    own = read_exclusions(arguments.exclusions)
    recipe = Recipe(*sizes, arguments.seed, read_exclusions(shipped) + own)
    with tempfile.TemporaryFile() as packed:
        with gzip.GzipFile("", "wb", fileobj=packed, mtime=0) as listing:
            funnel = Funnel(cast(BinaryIO, listing))
            splits = make(recipe, funnel)
        packed.seek(0)
        dropped = packed.read()
    counts = funnel.counts()
    rows = [(unit, name, f"{count:,}") for unit, filters in counts.items() for name, count in filters.items()]
    print_table(f"Funnel ({store.DROPPED} lists each drop)", ("unit", "filter", "count"), rows, text_columns=2)
    for title, predicate, earlier, later in (e.pair for e in own if e.pair not in funnel.excluded):
        notify(f"warning: no pair matches your exclusion of {title!r}, {predicate}, from {earlier!r} to {later!r}.")
    no_pages = PAIRED not in splits and DISJOINT not in splits
    if not splits or (no_pages and previous and PAIRED in previous.splits):
        raise ColldateError(f"No page gave a usable change, so {arguments.out} was left as it is.")
    for name, wanted in ((PAIRED, recipe.main_pages), (DISJOINT, recipe.disjoint_pages)):
        if (found := len(splits.get(name, ()))) < wanted:
            notify(f"warning: {name} has {found} of the {wanted} pages asked for; the input gives no more.")
    _write(arguments, splits, {store.FUNNEL: pretty_json({"format": FORMAT, **counts}), store.DROPPED: dropped})


def dump(arguments: Namespace) -> None:
    acquired = arguments.acquired or _today()
    catalogue, window = Catalogue(arguments.predicates), _window(arguments, acquired)
    size = sum(path.stat().st_size for path in arguments.files)

    def make(recipe: Recipe, funnel: Funnel) -> Splits:
        with progress("Reading", size, counted=False) as advance:
            pages = read_dumps(arguments.files, acquired.isoformat(), advance)
            return build_splits(pages, catalogue, window, acquired, recipe, funnel)

    _build(arguments, make)


def wiki(arguments: Namespace) -> None:
    if arguments.until >= _today():
        raise InputError("--until must be a day that is over in UTC, so that its history is whole.")
    catalogue, window = Catalogue(arguments.predicates), _window(arguments, arguments.until)
    listed = read_text(arguments.titles).split("\n") if arguments.titles else []
    titles = [title.strip() for title in (*arguments.title, *listed) if title.strip()]
    templates = [name for name in arguments.infobox if name != "all"]
    if "all" in arguments.infobox:
        templates += [family.templates[0] for family in catalogue.families.values()]
    if not (titles or arguments.category or templates):
        raise InputError("Say which pages to read, with --title, --titles, --category or --infobox.")
    client = WikiClient(arguments.api, arguments.contact, arguments.cache, arguments.rate)
    wikibase = arguments.wikidata_api or (_WIKIDATA if arguments.api == ENGLISH_WIKIPEDIA else "none")
    # Wikidata counts the lag of its query service too, which can stall plain reads for minutes.
    wikidata = (
        None if wikibase == "none" else WikiClient(wikibase, arguments.contact, arguments.cache, arguments.rate, None)
    )

    def make(recipe: Recipe, funnel: Funnel) -> Splits:
        wanted = list_pages(client, titles, arguments.category, templates, arguments.pages_per_source, funnel)
        with progress("Pages", len(wanted)) as advance:

            def pages() -> Iterator[Page]:
                for page in read_pages(client, wanted, window):
                    yield page
                    advance(1)

            began = date.fromisoformat(next(client.query(meta="siteinfo")).acquired)
            aliases = partial(with_wiki_aliases, client, wikidata, funnel)
            return build_splits(pages(), catalogue, window, began, recipe, funnel, aliases)

    _build(arguments, make)
    notify(f"Sent {client.requests + (wikidata.requests if wikidata else 0):,} requests; the rest came from the cache.")


def fictional(arguments: Namespace) -> None:
    records = fictional_records(arguments.records, arguments.seed, arguments.acquired or _today())
    _write(arguments, {FICTIONAL: list(records)})


def verify(arguments: Namespace) -> int:
    loaded = dataset.load(arguments.dataset, check_hashes=False)
    problems = list(dataset_problems(loaded))
    if arguments.api:
        if loaded.folder.resolve() in arguments.recovered.resolve().parents:
            raise InputError("--recovered must lie outside the dataset, which verify never changes.")
        compared = list(
            compare_with_wiki(loaded, WikiClient(arguments.api, arguments.contact or "", rate=arguments.rate))
        )
        problems += [f"{found.title} at {found.timestamp}: {found.problem}" for found in compared if found.problem]
        print(f"{sum(not found.problem for found in compared)} of {len(compared)} excerpts are in their revisions.")
        if ids := [
            dict(zip(("title", "timestamp", "revision_id"), found, strict=False))
            for found in compared
            if found.recovered
        ]:
            write_atomically(arguments.recovered, pretty_json({"format": 1, "api": arguments.api, "revisions": ids}))
            print(f"Wrote {len(ids)} recovered revision ids to {arguments.recovered}.")
    for problem in problems[:_PROBLEMS_SHOWN]:
        print(problem)
    rows = sum(map(len, loaded.splits.values()))
    print(f"{len(problems)} problems." if problems else f"All {rows} rows of edition {loaded.manifest.edition} pass.")
    return 1 if problems else 0


def export(arguments: Namespace) -> None:
    store.export(dataset.load(arguments.dataset), arguments.out)
    print(f"Wrote {arguments.out}. Open it with load_dataset({str(arguments.out)!r}).")


def push(arguments: Namespace) -> None:
    loaded = dataset.load(arguments.dataset)
    if problem := next(dataset_problems(loaded), None):
        raise ColldateError(f"The dataset fails `colldate-build verify`, so it was not uploaded: {problem}")
    message = f"colldate-swap, edition {loaded.manifest.edition} ({loaded.manifest.hash[:16]})"
    print(hub.upload(loaded.folder, store.files_of(loaded), arguments.repo, message, private=arguments.private))
