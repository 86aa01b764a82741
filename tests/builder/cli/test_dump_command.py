import bz2
import gzip
import json
import lzma
from collections import Counter
from pathlib import Path

import pytest

from colldate_builder import dataset
from colldate_builder.cli import wiki_commands
from colldate_builder.cohorts import assign_splits
from colldate_builder.dataset.destination import DROPPED
from colldate_builder.item import DISJOINT, ENGLISH, FICTIONAL, PAIRED
from folders import files_in
from histories import ACQUIRED, EXPORT, cohort_items, funnel_of

NO_SUCH_DAY = b"<mediawiki><page><title>A</title><id>1</id><revision><timestamp>2023-02-30T00:00:00Z</timestamp>"
NO_SUCH_DAY += b"</revision></page></mediawiki>"


SAMPLE = Path(__file__).parents[4] / "shared/wikipedia/enwiki-sample.xml.xz"
CHANGES = {
    "Harwick Town F.C.": ("Tam Orr", "José Núñez"),
    "Ashby Rovers": ("Kestrel GmbH", "Orrin Capital"),
    "Kestrel Motors": ("€5.27 billion", "€6.08 billion"),
    "Orrin Capital": ("Michael T. Dray", "Lena Ortiz"),
    "Lumen Air": ("US$−2.6 billion", "US$410 million"),
    "Ada Quill": ("13th", "8th"),
    "Luc Ferrand": ("17th", "13th"),
    "Norland": ("Jan Roth", "Ute Lenz"),
    "Norland Weather Agency": ("Tim Hale", "Mira Sand"),
    "Ridge Wolves Baseball": ("Sam Ives", "Ray Dunn"),
    "Pia Holm (tennis)": ("3", "7"),
    "Norland Premier League": ("Harwick Town", "Ashby Rovers"),
    "Quillpad": ("3.9.2", "3.10.0"),
    "Lumen One": ("LumenOS 11.1", "LumenOS 13.4"),
    "University of Ostvik": ("27,227", "25,900"),
}


def dump(build, source, out, *more):
    return build("dump", source, "--out", out, "--acquired", ACQUIRED, *more)


def changes_in(folder):
    return {title: (item.earlier_answer, item.later_answer) for title, item in cohort_items(folder).items()}


def test_each_change_of_the_export_is_found(build, tmp_path):
    result = dump(build, EXPORT, tmp_path)
    assert changes_in(tmp_path) == CHANGES
    assert "paired_revision has 7 of the 595" in result.err
    assert "later_change_taken" in result.out
    assert build("verify", tmp_path).status == 0


def test_the_real_sample_builds_to_the_shipped_cohorts(build, shipped, tmp_path):
    if not SAMPLE.is_file():
        pytest.skip("the sample of Wikipedia's history is not here")
    dump(build, SAMPLE, tmp_path)
    built = dataset.load(tmp_path).splits
    for name in (PAIRED, DISJOINT, ENGLISH):
        assert built[name] == shipped.splits[name]


@pytest.mark.parametrize("compress", [lzma.compress, bz2.compress, gzip.compress], ids=["xz", "bzip2", "gzip"])
def test_a_build_gives_the_same_bytes_from_any_compression(build, tmp_path, compress):
    dump(build, EXPORT, tmp_path / "plain")
    (tmp_path / "dump").write_bytes(compress(EXPORT.read_bytes()))
    dump(build, tmp_path / "dump", tmp_path / "packed")
    assert files_in(tmp_path / "packed") == files_in(tmp_path / "plain")


def test_a_page_runs_on_from_one_file_into_the_next(build, tmp_path):
    xml = EXPORT.read_text(encoding="utf-8")
    first_revision_ends = xml.index("</revision>") + len("</revision>")
    page_head = xml[: xml.index("<revision>")]
    (tmp_path / "1.xml").write_text(xml[:first_revision_ends] + "</page></mediawiki>", encoding="utf-8")
    (tmp_path / "2.xml").write_text(page_head + xml[first_revision_ends:], encoding="utf-8")
    build("dump", tmp_path / "1.xml", tmp_path / "2.xml", "--out", tmp_path / "out", "--until", "2020-01-01")
    assert changes_in(tmp_path / "out")["Harwick Town F.C."] == ("Ivo Renn", "Tam Orr")


def test_since_keeps_only_later_changes(build, tmp_path):
    dump(build, EXPORT, tmp_path, "--since", "2024-03-01")
    assert set(changes_in(tmp_path)) == {"Kestrel Motors", "Orrin Capital", "Ridge Wolves Baseball"}


def test_a_window_that_ends_before_it_begins_is_refused(build, tmp_path):
    result = dump(build, EXPORT, tmp_path, "--since", "2024-03-01", "--until", "2023-01-01")
    assert result.status == 2
    assert "--since 2024-03-01 is after the last day" in result.err


def test_the_number_of_fictional_records_is_chosen(build, tmp_path):
    dump(build, EXPORT, tmp_path, "--fictional", 8)
    assert len(dataset.load(tmp_path).splits[FICTIONAL]) == 8


def test_a_file_of_predicates_adds_facts(build, tmp_path):
    (tmp_path / "mine.toml").write_text(
        '[person]\ntemplates = ["Infobox person"]\n'
        '[person.facts.home]\nfields = ["birth_place"]\nquestion = "Where is {title} from?"'
    )
    dump(build, EXPORT, tmp_path / "out", "--predicates", tmp_path / "mine.toml")
    assert changes_in(tmp_path / "out")["Ned Sarr"] == ("Ashby", "Harwick")


@pytest.mark.parametrize(("flags", "kept"), [((), False), (("--no-shipped-exclusions",), True)])
def test_shipped_exclusions_apply_unless_switched_off(build, tmp_path, monkeypatch, flags, kept):
    (tmp_path / "shipped.toml").write_text(
        '[[exclude]]\ntitle = "Norland"\npredicate = "country.prime_minister"\n'
        'earlier = "Jan Roth"\nlater = "Ute Lenz"\nreason = "wrong"'
    )
    monkeypatch.setattr(wiki_commands, "SHIPPED_EXCLUSIONS", tmp_path / "shipped.toml")
    dump(build, EXPORT, tmp_path / "out", *flags)
    assert ("Norland" in changes_in(tmp_path / "out")) is kept


def test_the_funnel_accounts_for_every_pair(build, tmp_path):
    dump(build, EXPORT, tmp_path, "--main-pages", 4, "--disjoint-pages", 2)
    built = dataset.load(tmp_path).splits
    assert [len(built[name]) for name in (PAIRED, DISJOINT, ENGLISH)] == [4, 2, 2]
    pairs = funnel_of(tmp_path)["pair"]
    listed = map(json.loads, gzip.decompress((tmp_path / DROPPED).read_bytes()).splitlines())
    assert pairs.pop("seen") == sum(pairs.values()) + 6
    assert Counter(row["filter"] for row in listed if row["unit"] == "pair") == pairs


def test_the_seed_changes_the_draw_and_an_exclusion_removes_its_pair(build, tmp_path):
    def pairs(name, *more):
        dump(build, EXPORT, tmp_path / name, *more)
        return dataset.load(tmp_path / name).splits[PAIRED]

    item, *_ = usual = pairs("usual")
    assert pairs("seeded", "--seed", 5) != usual
    named = {
        "title": item.title,
        "predicate": item.predicate,
        "earlier": item.earlier_answer,
        "later": item.later_answer,
    }
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in named.items())
    (tmp_path / "out.toml").write_text(f'[[exclude]]\n{lines}reason = "wrong"')
    assert item not in pairs("excluded", "--exclusions", tmp_path / "out.toml")
    (tmp_path / "two.toml").write_text(
        "".join(f'[[exclude]]\n{keys}reason = "wrong"\n' for keys in (lines, lines.replace('later = "', 'later = "x')))
    )
    warnings = dump(build, EXPORT, tmp_path / "mistyped", "--exclusions", tmp_path / "two.toml").err
    assert warnings.count("no pair matches") == 1
    assert f"to {'x' + item.later_answer!r}" in warnings


def test_cohorts_take_pages_in_turn_within_each_predicate(shipped):
    splits = assign_splits(shipped.splits[PAIRED] + shipped.splits[DISJOINT], 595, 596, 0)
    main, disjoint = (Counter(item.predicate for item in splits[name]) for name in (PAIRED, DISJOINT))
    assert max(abs(main[name] - disjoint[name]) for name in main + disjoint) == 1


@pytest.mark.parametrize(
    "content", [b"", b"not xml", b"<html></html>", NO_SUCH_DAY, EXPORT.read_bytes()[:9000]], ids=len
)
def test_a_bad_dump_is_named_and_the_old_dataset_stays(build, tmp_path, content):
    build("fictional", "--out", tmp_path / "out", "--records", 1)
    before = files_in(tmp_path / "out")
    (tmp_path / "bad.xml").write_bytes(content)
    result = dump(build, tmp_path / "bad.xml", tmp_path / "out")
    assert result.status == 2
    assert files_in(tmp_path / "out") == before
    assert "bad.xml is not a whole MediaWiki XML export" in result.err
