import pytest

from colldate_builder import dataset
from colldate_builder.sources import git as git_source
from folders import files_in
from repositories import SHIPS, git, repository, ship

FILE = "ships/petrel.yml"
OLD = ("2024-03-05", {FILE: ship("Bergen")})
NEW = ("2025-06-20", {FILE: ship("Leith")})
FLEET = [
    (day, {f"ships/{number}.yml": ship(port, f"Tern {number}", number) for number in range(5)})
    for day, port in (("2024-03-05", "Bergen"), ("2025-06-20", "Leith"))
]


def test_a_change_becomes_an_item(draw, build):
    drawn = draw(OLD, NEW)
    [item] = drawn.items
    assert item.question == "What is the home port of Petrel?"
    assert item.predicate == "ship.port"
    assert (item.earlier_date, item.later_date) == ("2024-03-16", "2025-07-01")
    assert item.older.plain == "ship: Petrel\nport: Bergen"
    assert item.newer.plain == "ship: Petrel\nport: Leith"
    assert item.cue == "none"
    assert build("verify", drawn.out).status == 0


def test_the_url_names_the_commit(draw):
    drawn = draw(OLD, NEW)
    tip = git(drawn.clone, "rev-parse", "HEAD").decode().strip()
    assert drawn.items[0].newer.url == f"https://example.org/{tip}/{FILE}"


def test_the_card_credits_the_source_and_claims_no_licence(draw):
    card = (draw(OLD, NEW).out / "README.md").read_text()
    assert "- The harbour office" in card
    assert "license: unknown" in card


def test_a_time_is_the_committers_in_utc(draw):
    drawn = draw(("2024-03-15T22:30:00-05:00", OLD[1]), NEW)
    assert drawn.items[0].older.timestamp == "2024-03-16T03:30:00Z"


def test_a_record_is_followed_across_a_move(draw):
    moved = ("2025-06-20", {FILE: None, "ships/laid up/pétrel.yml": ship("Leith")})
    [item] = draw(OLD, moved).items
    assert item.newer.url.endswith("/ships/laid%20up/p%C3%A9trel.yml")


def test_a_merged_change_is_dated_by_its_merge(build, tmp_path):
    clone = repository(tmp_path / "clone", OLD, ("2024-04-02", {FILE: ship("Leith")}))
    who = {"GIT_AUTHOR_NAME": "A", "GIT_COMMITTER_NAME": "C", "EMAIL": "c@example.org"}
    environment = who | {"GIT_COMMITTER_DATE": "2025-06-20T12:00:00Z"}
    merge = git(clone, "commit-tree", "main^{tree}", "-p", "main~", "-p", "main", "-m", "Merge", env=environment)
    (tmp_path / "ships.toml").write_text(SHIPS)
    out = tmp_path / "out"
    build("git", clone, "--recipe", tmp_path / "ships.toml", "--out", out, "--commit", merge.decode().strip())
    assert dataset.load(out).splits["open_record"][0].newer.timestamp == "2025-06-20T12:00:00Z"


@pytest.mark.parametrize(
    ("rule", "commits"),
    [
        ("reverted", [OLD, NEW, ("2025-08-01", OLD[1])]),
        ("respelling", [("2024-03-05", {FILE: ship("Kristiansund")}), ("2025-06-20", {FILE: ship("Kristiansand")})]),
        ("changed_before_question_date", [OLD, ("2024-03-14", NEW[1])]),
        ("time_runs_backwards", [OLD, ("2023-01-05", NEW[1])]),
        ("title_changed", [OLD, ("2025-06-20", {FILE: ship("Leith", name="Fulmar")})]),
        ("id_in_several_files", [OLD, ("2025-06-20", {"ships/copy.yml": ship("Leith")})]),
        ("answer_in_question", [OLD, ("2025-06-20", {FILE: ship("Petrel")})]),
    ],
)
def test_what_is_no_clean_change_is_dropped_by_name(draw, rule, commits):
    drawn = draw(*commits)
    assert drawn.dropped_by(rule)
    assert drawn.result.status == 1
    assert not drawn.out.exists()


@pytest.mark.parametrize(
    ("rule", "content"),
    [
        ("unreadable_file", "port: [Oslo"),
        ("unreadable_file", b"port: Troms\xf8"),
        ("unreadable_file", ""),
        ("no_id", "port: Oslo"),
        ("file_too_large", "#" * 300),
    ],
)
def test_a_bad_file_is_counted_and_the_rest_is_read(draw, monkeypatch, rule, content):
    monkeypatch.setattr(git_source, "LARGEST_FILE", 200)
    drawn = draw(OLD, ("2024-09-09", {FILE: content}), NEW)
    assert drawn.funnel["revision"] == {"seen": 3, rule: 1}
    assert drawn.answers == [("Bergen", "Leith")]


def test_two_records_of_one_title_give_one_page(draw):
    twins = [(day, files | {"ships/twin.yml": files[FILE].replace("id: 1", "id: 2")}) for day, files in (OLD, NEW)]
    assert draw(*twins).funnel["pair"] == {"seen": 2, "repeated_title": 1}


@pytest.mark.parametrize(
    ("flags", "answers"),
    [
        ((), [("Leith", "Cork")]),
        (("--until", "2026-01-01"), [("Bergen", "Leith")]),
        (("--commit", "main~"), [("Bergen", "Leith")]),
        (("--since", "2026-06-01"), []),
        (("--until", "2025-06-30"), []),
    ],
)
def test_the_latest_change_in_the_window_is_taken(draw, flags, answers):
    assert draw(OLD, NEW, ("2026-02-02", {FILE: ship("Cork")}), flags=flags).answers == answers


@pytest.mark.parametrize(("days", "answers"), [(200, [("Leith", "Cork")]), (300, [])])
def test_a_value_that_stood_too_briefly_is_no_answer_on_either_side(draw, days, answers):
    drawn = draw(OLD, NEW, ("2026-02-02", {FILE: ship("Cork")}), recipe=f"{SHIPS}shortest_days = {days}\n")
    assert drawn.answers == answers


def test_pages_limits_the_draw(draw):
    assert draw(*FLEET, flags=("--pages", 2)).funnel["pair"] == {"seen": 5, "cohorts_full": 3}


@pytest.mark.parametrize("split", ["fleet", "paired_revision", "disjoint_cohort"])
def test_a_split_of_another_name_verifies(draw, build, split):
    drawn = draw(*FLEET, flags=("--split", split))
    assert len(dataset.load(drawn.out).splits[split]) == 5
    assert build("verify", drawn.out).status == 0


def test_an_excluded_pair_is_left_out(draw, tmp_path):
    entry = (
        '[[exclude]]\ntitle = "{}"\npredicate = "ship.port"\nearlier = "Bergen"\nlater = "Leith"\nreason = "A typo"\n'
    )
    (tmp_path / "bad.toml").write_text(entry.format("Tern 3") + entry.format("Tern 9"))
    drawn = draw(*FLEET, flags=("--exclusions", tmp_path / "bad.toml"))
    assert [item.title for item in drawn.items] == ["Tern 0", "Tern 1", "Tern 2", "Tern 4"]
    assert "no pair matches your exclusion of 'Tern 9'" in drawn.result.err


def test_the_clones_own_settings_run_nothing_and_it_is_left_unchanged(build, tmp_path):
    clone = repository(tmp_path / "clone", OLD, NEW)
    mark = tmp_path / "ran"
    for key in ("core.fsmonitor", "core.pager", "diff.external", "diff.any.textconv", "gpg.program"):
        git(clone, "config", key, f"touch {mark}")
    git(clone, "config", "log.showSignature", "true")
    git(clone, "config", "log.showRoot", "false")
    before = files_in(clone)
    (tmp_path / "ships.toml").write_text(SHIPS)
    assert build("git", clone, "--recipe", tmp_path / "ships.toml", "--out", tmp_path / "out").status == 0
    assert not mark.exists()
    assert files_in(clone) == before


@pytest.mark.parametrize(
    ("flag", "message"), [("--depth=1", "git fetch --unshallow"), ("--filter=blob:none", "without --filter")]
)
def test_a_clone_without_its_whole_history_is_refused(build, tmp_path, flag, message):
    origin = repository(tmp_path / "origin", OLD, NEW)
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--no-checkout", flag, origin.as_uri(), "part")
    result = build("git", tmp_path / "part", "--recipe", "peps", "--out", tmp_path / "out")
    assert result.status == 2
    assert message in result.err


def test_a_folder_that_is_no_clone_is_refused(build, tmp_path):
    assert "is not a git clone" in build("git", tmp_path, "--recipe", "peps", "--out", tmp_path / "out").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "peps"}, "matches the recipe's files: pep-*.txt"),
        ({"recipe": "pep"}, "Give a file, or one of: czech_law, endoflife"),
        ({"flags": ("--commit", "v9")}, "has no commit 'v9'"),
        ({"flags": ("--since", "2030-01-01")}, "is after the last day"),
        ({"flags": ("--split", "my-ships")}, "letters, digits and underscores"),
        ({"flags": ("--split", "all")}, "has a meaning of its own"),
    ],
)
def test_a_bad_argument_is_named(draw, options, message):
    result = draw(OLD, NEW, **options).result
    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('value = "port"', 'value = "port["', "[records.ship.facts.port]: 'port[' is not JMESPath"),
        ('value = "port"', 'value = "upper(port)"', "there is no function upper()"),
        ('value = "port"', "value = \"extract(port, '(')\"", "is not a regular expression"),
        ('value = "port"', "value = \"lookup(port, 'ports')\"", "the recipe has no [tables.ports]"),
        ('value = "port"', 'valu = "port"', "unknown field `valu`"),
        ('proof = "none"', 'proof = "since"', "needs the key `since`"),
        ('proof = "none"', 'group = "term"', "there is no group 'term'"),
        ('proof = "none"', 'proof = "none"\nline = "{label}"', "`line` must show {value}"),
        ("of {title}", "of {ship}", "uses {ship}. Choose from: name, title, label"),
        ('"yaml"', '"xml"', "[records.ship]: Invalid enum value 'xml'"),
        ('"yaml"', '"YAML"', "Choose from: yaml, json"),
        ('"none"', '"dates"', "Choose from: since, until"),
        ('title = "{name}"', 'title = ""', "is empty"),
        ("{commit}/", "", "must name the {commit}"),
        ('id = "id"', "id = id", "line 8"),
    ],
)
def test_a_bad_recipe_is_told_its_place_and_cause(draw, old, new, message):
    result = draw(OLD, NEW, recipe=SHIPS.replace(old, new)).result
    assert result.status == 2
    assert message in result.err
