"""What `colldate-build dump` and `wiki` do."""

import logging
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing

from colldate_builder.build import Recipe, build_splits
from colldate_builder.cli.output import print_funnel, write_splits
from colldate_builder.cli.parser import ENGLISH_WIKIPEDIA
from colldate_builder.dataset.destination import check_replaceable
from colldate_builder.errors import ColldateError, InputError
from colldate_builder.facts.catalogue import Catalogue
from colldate_builder.funnel import Funnel
from colldate_builder.item import DISJOINT, PAIRED, SPLITS, Splits, today
from colldate_builder.live import LiveBuild
from colldate_builder.pairs.exclusions import SHIPPED_EXCLUSIONS, read_exclusions, warn_of_unused
from colldate_builder.sources.dump import read_dumps
from colldate_builder.sources.page import checked_window
from colldate_builder.sources.wiki import Sources
from colldate_builder.sources.wiki_client import Cache, WikiClient
from colldate_builder.support.files import read_text
from colldate_builder.support.terminal import progress

_WIKIDATA = "https://www.wikidata.org/w/api.php"

logger = logging.getLogger(__name__)


def _build(arguments: Namespace, make_splits: Callable[[Recipe, Funnel], Splits]) -> None:
    sizes = (arguments.main_pages, arguments.disjoint_pages, arguments.disjoint_pages, arguments.fictional)
    previous = check_replaceable(arguments.out, [name for name, size in zip(SPLITS, sizes, strict=True) if size])
    own_exclusions = read_exclusions(arguments.exclusions)
    shipped_exclusions = read_exclusions([] if arguments.no_shipped_exclusions else [SHIPPED_EXCLUSIONS])
    recipe = Recipe(
        main_pages=arguments.main_pages,
        disjoint_pages=arguments.disjoint_pages,
        fictional=arguments.fictional,
        seed=arguments.seed,
        exclusions=shipped_exclusions | own_exclusions,
    )
    with closing(Funnel()) as funnel:
        splits = make_splits(recipe, funnel)
    print_funnel(funnel)

    warn_of_unused(own_exclusions, funnel)
    found_pages = PAIRED in splits or DISJOINT in splits
    had_pages = previous is not None and PAIRED in previous.splits
    if not splits or (had_pages and not found_pages):
        raise ColldateError(f"No page gave a usable change, so {arguments.out} was left as it is.")
    for name, wanted in ((PAIRED, recipe.main_pages), (DISJOINT, recipe.disjoint_pages)):
        found = len(splits.get(name, ()))
        if found < wanted:
            logger.warning("%s has %d of the %d pages asked for; the input gives no more.", name, found, wanted)
    write_splits(arguments.out, splits, funnel)


def dump(arguments: Namespace) -> None:
    acquired = arguments.acquired or today()
    catalogue = Catalogue(arguments.predicates)
    window = checked_window(arguments.since, arguments.until, acquired)
    size = sum(path.stat().st_size for path in arguments.files)

    def make_splits(recipe: Recipe, funnel: Funnel) -> Splits:
        with progress("Reading", size, counted=False) as advance:
            pages = read_dumps(arguments.files, acquired.isoformat(), advance)
            return build_splits(pages, catalogue, window, acquired, recipe, funnel)

    _build(arguments, make_splits)


def _titles(arguments: Namespace) -> list[str]:
    titles = list(arguments.title)
    if arguments.titles:
        titles += read_text(arguments.titles).split("\n")
    return [title.strip() for title in titles if title.strip()]


def _templates(arguments: Namespace, catalogue: Catalogue) -> list[str]:
    templates = [name for name in arguments.infobox if name != "all"]
    if "all" in arguments.infobox:
        templates += [family.templates[0] for family in catalogue.families.values()]
    return templates


def _wikidata_client(arguments: Namespace, cache: Cache) -> WikiClient | None:
    api = arguments.wikidata_api
    if not api and arguments.api == ENGLISH_WIKIPEDIA:
        api = _WIKIDATA
    if not api or api == "none":
        return None
    # Wikidata counts the lag of its query service too, which can stall plain reads for minutes.
    return WikiClient(api, arguments.contact, cache, arguments.rate, maxlag=None)


def wiki(arguments: Namespace) -> None:
    if arguments.until >= today():
        raise InputError("--until must be a day that is over in UTC, so that its history is whole.")
    catalogue = Catalogue(arguments.predicates)
    window = checked_window(arguments.since, arguments.until, arguments.until)
    titles = _titles(arguments)
    templates = _templates(arguments, catalogue)
    if not (titles or arguments.category or templates or arguments.search):
        raise InputError("Say which pages to read, with --title, --titles, --category, --infobox or --search.")
    sources = Sources(titles, arguments.category, templates, arguments.search, arguments.pages_per_source)
    cache = Cache(arguments.cache, arguments.until)
    client = WikiClient(arguments.api, arguments.contact, cache, arguments.rate)
    wikidata = _wikidata_client(arguments, cache)
    _build(arguments, LiveBuild(client, wikidata, sources, catalogue, window, arguments.exhaustive).splits)
    sent = client.requests
    if wikidata:
        sent += wikidata.requests
    logger.info("Sent %s requests; the rest came from the cache.", f"{sent:,}")
