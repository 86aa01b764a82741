import bz2
import gzip
import json
import lzma
import shutil
from collections import Counter

import datasets
import msgspec
import pytest
from msgspec.structs import replace

from colldate_builder import dataset
from colldate_builder.cohorts import assign_splits
from colldate_builder.dataset import store
from colldate_builder.dataset.editions import editions
from colldate_builder.errors import InputError
from colldate_builder.fictional import fictional_records
from colldate_builder.item import DISJOINT, ENGLISH, FICTIONAL, PAIRED, SPLITS
from colldate_builder.verify import item_problems
from histories import ACQUIRED, EXCERPT

NO_SUCH_DAY = b"<mediawiki><page><title>A</title><id>1</id><revision><timestamp>2023-02-30T00:00:00Z</timestamp>"
NO_SUCH_DAY += b"</revision></page></mediawiki>"


@pytest.fixture(autouse=True)
def _offline(monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def dump(build, source, out, *more):
    return build("dump", source, "--out", out, "--acquired", ACQUIRED, *more)


def test_every_released_edition_opens_with_its_hash(build):
    assert editions()["1.0"].hash == "a77ced322a4d2b0a1ae1cc1bfe5cd9aaaac909d3232b52659f9ddf2507b2f740"
    for name, edition in editions().items():
        assert dataset.load(name).manifest.hash == edition.hash
        assert build("verify", name).status == 0


@pytest.mark.parametrize("split", [PAIRED, DISJOINT])
def test_the_shipped_cohorts_are_large_and_spread(shipped, split):
    predicates = Counter(item.predicate for item in shipped.splits[split])
    assert predicates.total() >= 128
    assert len(predicates) >= 40
    assert max(predicates.values()) <= 0.3 * predicates.total()


def test_load_dataset_works_as_typed_in_the_root_of_a_clone(shipped, tmp_path, monkeypatch):
    monkeypatch.chdir(shipped.folder.parent)
    loaded = datasets.load_dataset("colldate-swap", cache_dir=tmp_path)
    assert tuple(loaded) == SPLITS
    for name, items in shipped.splits.items():
        assert loaded[name].to_list() == json.loads(msgspec.json.encode(items))


def test_a_rebuilt_folder_never_loads_stale_rows(build, tmp_path):
    folder = tmp_path / "colldate-swap"
    assert build("export", "--out", folder).status == 0
    titles = []
    for seed in (1, 2):
        build("fictional", "--out", folder, "--records", 8, "--seed", seed, "--acquired", ACQUIRED)
        titles.append(list(datasets.load_dataset(str(folder), cache_dir=tmp_path / "cache")[FICTIONAL]["title"]))
        assert titles[-1] == [item.title for item in fictional_records(8, seed, ACQUIRED)]
    assert titles[0] != titles[1]
    assert len(list((folder / "data").iterdir())) == 1


def test_a_build_gives_the_same_bytes_from_any_compression(build, tmp_path):
    first = dump(build, EXCERPT, tmp_path / "first")
    assert "paired_revision has 7 of the 595" in first.err
    assert "later_change_taken" in first.out
    xml = lzma.decompress(EXCERPT.read_bytes())
    for number, content in enumerate((xml, bz2.compress(xml), gzip.compress(xml))):
        (tmp_path / "dump").write_bytes(content)
        dump(build, tmp_path / "dump", tmp_path / str(number))
        assert files(tmp_path / str(number)) == files(tmp_path / "first")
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
    assert (warnings.count("no pair matches"), f"to {'x' + item.later_answer!r}" in warnings) == (1, True)


def test_cohorts_take_pages_in_turn_within_each_predicate(shipped):
    splits = assign_splits(shipped.splits[PAIRED] + shipped.splits[DISJOINT], 595, 596, 0)
    main, disjoint = (Counter(item.predicate for item in splits[name]) for name in (PAIRED, DISJOINT))
    assert max(abs(main[name] - disjoint[name]) for name in main + disjoint) == 1


@pytest.mark.parametrize(
    "content", [b"", b"not xml", b"<html></html>", NO_SUCH_DAY, EXCERPT.read_bytes()[:9000]], ids=len
)
def test_a_bad_dump_is_named_and_the_old_dataset_stays(build, tmp_path, content):
    build("export", "--out", tmp_path / "out")
    before = files(tmp_path / "out")
    (tmp_path / "bad.xml").write_bytes(content)
    result = dump(build, tmp_path / "bad.xml", tmp_path / "out")
    assert (result.status, files(tmp_path / "out")) == (2, before)
    assert "bad.xml is not a whole MediaWiki XML export" in result.err


def test_a_folder_of_other_files_is_not_overwritten(build, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert build("export", "--out", tmp_path).status == 2
    assert (tmp_path / "README.md").read_text() == "mine"


def test_fictional_records_are_balanced_distinct_and_unordered():
    records = list(fictional_records(4000, 3, ACQUIRED))
    assert set(Counter((item.predicate, item.style) for item in records).values()) == {500}
    assert len({name for item in records for name in (item.title, item.earlier_answer, item.later_answer)}) == 12_000
    assert sum(item.earlier_answer < item.later_answer for item in records) == 2000
    assert [problem for item in records[::7] for problem in item_problems(item)] == []


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda item: replace(item, later_date="2030-01-01"), "not the first 1st or 16th"),
        (lambda item: replace(item, later_aliases=item.later_aliases + item.earlier_aliases), "both answers"),
        (lambda item: replace(item, newer=replace(item.newer, plain="nothing")), "answer not shown"),
        (
            lambda item: replace(item, newer=replace(item.newer, raw=item.newer.raw + "<ref>x</ref>")),
            "same whole fields",
        ),
        (lambda item: replace(item, display="plain"), "belongs to another split"),
    ],
)
def test_verify_finds_broken_rules_and_changes_nothing(build, shipped, tmp_path, spoil, problem):
    store.write_dataset(tmp_path, {PAIRED: [spoil(shipped.splits[PAIRED][0])]}, str(ACQUIRED))
    before = files(tmp_path)
    result = build("verify", tmp_path)
    assert (result.status, files(tmp_path)) == (1, before)
    assert problem in result.out


def test_an_edited_split_is_refused(build, shipped, tmp_path):
    build("export", "--out", tmp_path)
    shutil.copy(*(tmp_path / shipped.manifest.splits[name].path for name in (DISJOINT, PAIRED)))
    with pytest.raises(InputError, match="changed after it was built"):
        dataset.load(tmp_path)
