"""More names for linked answers: the redirects to their pages, and their Wikidata labels and aliases."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from colldate_builder.english import distinct, name_spellings
from colldate_builder.funnel import Dropped, Funnel
from colldate_builder.item import Item, Revision
from colldate_builder.pairs.candidates import Candidate, unshared
from colldate_builder.pairs.excerpts import Excerpt, check_excerpt
from colldate_builder.sources.wiki import MOST_IDS
from colldate_builder.sources.wiki_client import WikiClient
from colldate_builder.support.iterables import batches

_NAMES_QUERY = {
    "redirects": "1",
    "prop": "redirects|pageprops",
    "ppprop": "wikibase_item",
    "rdprop": "title|fragment",
    "rdnamespace": "0",
    "rdlimit": "max",
}


class _Subject(NamedTuple):
    """The page that a link leads to, and all names for what it is about."""

    title: str
    names: list[str]


def _wikidata_names(wikidata: WikiClient, ids: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    # Many names now exist only under the language code "mul".
    answer = wikidata.call("wbgetentities", ids="|".join(ids), props="labels|aliases", languages="en|mul")
    for entity_id, entity in answer.body.get("entities", {}).items():
        labels = entity.get("labels") or {}
        aliases = entity.get("aliases") or {}
        terms = chain(labels.values(), *aliases.values())
        yield entity_id, [term["value"] for term in terms]


def _subjects(wiki: WikiClient, wikidata: WikiClient | None, targets: list[str]) -> dict[str, _Subject]:
    names: dict[str, list[str]] = defaultdict(list)
    renamed: dict[str, str] = {}
    titles_by_entity: dict[str, str] = {}
    # A redirect to a section names a part of the page, not its subject.
    section_redirects: set[str] = set()
    for answer in wiki.query(titles="|".join(targets), **_NAMES_QUERY):
        for step in answer.body.get("normalized", []) + answer.body.get("redirects", []):
            renamed[step["from"]] = step["to"]
            if step.get("tofragment"):
                section_redirects.add(step["from"])
        for page in answer.body.get("pages", []):
            for redirect in page.get("redirects", []):
                if not redirect.get("fragment"):
                    names[page["title"]].append(redirect["title"])
            if entity_id := page.get("pageprops", {}).get("wikibase_item"):
                titles_by_entity[entity_id] = page["title"]
    if wikidata and titles_by_entity:
        for entity_id, terms in _wikidata_names(wikidata, titles_by_entity):
            names[titles_by_entity.get(entity_id, "")] += terms

    subjects = {}
    for target in targets:
        # The wiki first normalises a title, then follows its redirect.
        normalised = renamed.get(target, target)
        if target in section_redirects or normalised in section_redirects:
            continue
        title = renamed.get(normalised, normalised)
        subjects[target] = _Subject(title, [title, *sorted(names[title])])
    return subjects


def _is_safe(alias: str, rival_revision: Revision, rival_aliases: tuple[str, ...]) -> bool:
    try:
        check_excerpt(Excerpt(rival_revision.raw, rival_revision.plain), rival_aliases, [alias])
    except Dropped:
        return False
    return True


def _with_names(aliases: tuple[str, ...], subject: _Subject | None) -> tuple[str, ...]:
    if not subject:
        return aliases
    return distinct([*aliases, *name_spellings(subject.names)])


def _widened(item: Item, earlier: _Subject | None, later: _Subject | None) -> Item:
    if earlier and later and earlier.title == later.title:
        raise Dropped("same_link_target")
    before, after = unshared(_with_names(item.earlier_aliases, earlier), _with_names(item.later_aliases, later))
    # The excerpts are already cut, so a new alias that the other excerpt happens to mention is left out.
    earlier_aliases = [alias for alias in before if _is_safe(alias, item.newer, item.later_aliases)]
    later_aliases = [alias for alias in after if _is_safe(alias, item.older, item.earlier_aliases)]
    return replace(item, earlier_aliases=tuple(earlier_aliases), later_aliases=tuple(later_aliases))


def with_wiki_aliases(
    wiki: WikiClient, wikidata: WikiClient | None, funnel: Funnel, candidates: Sequence[Candidate]
) -> Iterator[Item]:
    targets = {target for candidate in candidates for target in candidate.targets if target}
    subjects: dict[str, _Subject] = {}
    for batch in batches(sorted(targets), MOST_IDS):
        subjects |= _subjects(wiki, wikidata, batch)
    for item, (earlier_target, later_target) in candidates:
        try:
            yield _widened(item, subjects.get(earlier_target), subjects.get(later_target))
        except Dropped as dropped:
            funnel.drop("pair", dropped.reason, item.title, item.predicate)
