import bz2
import gzip
import json
import lzma
from collections import Counter

import pytest

from colldate_builder import dataset
from colldate_builder.cohorts import assign_splits
from colldate_builder.dataset import store
from colldate_builder.item import DISJOINT, ENGLISH, PAIRED
from folders import files_in
from histories import ACQUIRED, EXCERPT

NO_SUCH_DAY = b"<mediawiki><page><title>A</title><id>1</id><revision><timestamp>2023-02-30T00:00:00Z</timestamp>"
NO_SUCH_DAY += b"</revision></page></mediawiki>"


def dump(build, source, out, *more):
    return build("dump", source, "--out", out, "--acquired", ACQUIRED, *more)


def test_a_build_gives_the_same_bytes_from_any_compression(build, tmp_path):
    first = dump(build, EXCERPT, tmp_path / "first")
    assert "paired_revision has 7 of the 595" in first.err
    assert "later_change_taken" in first.out
    xml = lzma.decompress(EXCERPT.read_bytes())
    for number, content in enumerate((xml, bz2.compress(xml), gzip.compress(xml))):
        (tmp_path / "dump").write_bytes(content)
        dump(build, tmp_path / "dump", tmp_path / str(number))
        assert files_in(tmp_path / str(number)) == files_in(tmp_path / "first")
    assert build("verify", tmp_path / "first").status == 0


def test_the_funnel_accounts_for_every_pair(build, tmp_path):
    dump(build, EXCERPT, tmp_path, "--main-pages", 4, "--disjoint-pages", 2)
    built = dataset.load(tmp_path).splits
    assert [len(built[name]) for name in (PAIRED, DISJOINT, ENGLISH)] == [4, 2, 2]
    pairs = json.loads((tmp_path / store.FUNNEL).read_text())["pair"]
    listed = map(json.loads, gzip.decompress((tmp_path / store.DROPPED).read_bytes()).splitlines())
    assert pairs.pop("seen") == sum(pairs.values()) + 6
    assert Counter(row["filter"] for row in listed if row["unit"] == "pair") == pairs


def test_the_seed_changes_the_draw_and_an_exclusion_removes_its_pair(build, tmp_path):
    def pairs(name, *more):
        dump(build, EXCERPT, tmp_path / name, *more)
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
    warnings = dump(build, EXCERPT, tmp_path / "mistyped", "--exclusions", tmp_path / "two.toml").err
    assert warnings.count("no pair matches") == 1
    assert f"to {'x' + item.later_answer!r}" in warnings


def test_cohorts_take_pages_in_turn_within_each_predicate(shipped):
    splits = assign_splits(shipped.splits[PAIRED] + shipped.splits[DISJOINT], 595, 596, 0)
    main, disjoint = (Counter(item.predicate for item in splits[name]) for name in (PAIRED, DISJOINT))
    assert max(abs(main[name] - disjoint[name]) for name in main + disjoint) == 1


@pytest.mark.parametrize(
    "content", [b"", b"not xml", b"<html></html>", NO_SUCH_DAY, EXCERPT.read_bytes()[:9000]], ids=len
)
def test_a_bad_dump_is_named_and_the_old_dataset_stays(build, tmp_path, content):
    build("export", "--out", tmp_path / "out")
    before = files_in(tmp_path / "out")
    (tmp_path / "bad.xml").write_bytes(content)
    result = dump(build, tmp_path / "bad.xml", tmp_path / "out")
    assert result.status == 2
    assert files_in(tmp_path / "out") == before
    assert "bad.xml is not a whole MediaWiki XML export" in result.err
