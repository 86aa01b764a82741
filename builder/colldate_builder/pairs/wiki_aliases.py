"""More names for linked answers: the redirects to their pages, and their Wikidata labels and aliases."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from colldate_builder.english import distinct, name_spellings
from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.item import Item, Revision
from colldate_builder.pairs.candidates import Candidate, unshared
from colldate_builder.pairs.excerpts import Excerpt, check_excerpt
from colldate_builder.sources.wiki import batches, renames
from colldate_builder.sources.wiki_client import WikiClient


class _Subject(NamedTuple):
    title: str
    names: list[str]


def _wikidata_names(wikidata: WikiClient, ids: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    # Many names now exist only under the language code "mul".
    answer = wikidata.call("wbgetentities", ids="|".join(ids), props="labels|aliases", languages="en|mul")
    for entity_id, entity in answer.body.get("entities", {}).items():
        terms = [*(entity.get("labels") or {}).values()]
        terms += [alias for aliases in (entity.get("aliases") or {}).values() for alias in aliases]
        yield entity_id, [term["value"] for term in terms]


def _subjects(wiki: WikiClient, wikidata: WikiClient | None, targets: list[str]) -> dict[str, _Subject]:
    names: dict[str, list[str]] = defaultdict(list)
    renamed: dict[str, str] = {}
    sections: set[str] = set()
    entities: dict[str, str] = {}
    options = {"prop": "redirects|pageprops", "rdprop": "title|fragment", "rdnamespace": "0", "rdlimit": "max"}
    for answer in wiki.query(titles="|".join(targets), redirects="1", ppprop="wikibase_item", **options):
        renamed |= renames(answer.body)
        # A redirect to a section names a part of the page, not its subject.
        sections |= {step["from"] for step in answer.body.get("redirects", []) if step.get("tofragment")}
        for page in answer.body.get("pages", []):
            names[page["title"]] += [step["title"] for step in page.get("redirects", []) if not step.get("fragment")]
            if entity_id := page.get("pageprops", {}).get("wikibase_item"):
                entities[entity_id] = page["title"]
    if wikidata and entities:
        for entity_id, terms in _wikidata_names(wikidata, entities):
            names[entities.get(entity_id, "")] += terms
    subjects = {}
    for target in targets:
        normal = renamed.get(target, target)
        if not {target, normal} & sections:
            title = renamed.get(normal, normal)
            subjects[target] = _Subject(title, [title, *sorted(names[title])])
    return subjects


def _safe(alias: str, rival_revision: Revision, rival_aliases: tuple[str, ...]) -> bool:
    try:
        check_excerpt(Excerpt(rival_revision.raw, rival_revision.plain), rival_aliases, [alias])
    except Dropped:
        return False
    return True


def _widened(item: Item, earlier: _Subject | None, later: _Subject | None) -> Item:
    if earlier and later and earlier.title == later.title:
        raise Dropped("same_link_target")
    before, after = unshared(
        distinct([*item.earlier_aliases, *name_spellings(earlier.names if earlier else [])]),
        distinct([*item.later_aliases, *name_spellings(later.names if later else [])]),
    )
    # The excerpts are already cut, so a new alias that the other excerpt happens to mention is left out.
    return replace(
        item,
        earlier_aliases=tuple(alias for alias in before if _safe(alias, item.newer, item.later_aliases)),
        later_aliases=tuple(alias for alias in after if _safe(alias, item.older, item.earlier_aliases)),
    )


def with_wiki_aliases(
    wiki: WikiClient, wikidata: WikiClient | None, funnel: Funnel, candidates: Iterable[Candidate]
) -> Iterator[Candidate]:
    for batch in batches(candidates, 500):
        subjects: dict[str, _Subject] = {}
        for targets in batches(sorted({target for candidate in batch for target in candidate.targets if target})):
            subjects |= _subjects(wiki, wikidata, targets)
        for candidate in batch:
            item = candidate.item
            try:
                yield replace(candidate, item=_widened(item, *map(subjects.get, candidate.targets)))
            except Dropped as dropped:
                funnel.drop("pair", dropped.reason, item.title, item.predicate)
