"""Each shipped recipe, on invented files of its source's shape."""

import json

import pytest

from colldate_builder.dataset.loading import shipped
from repositories import Drawn

OLD, NEW = "2024-03-05", "2025-06-20"


def product(version, released, line_released="2020-01-01"):
    release = f"  - releaseDate: {line_released}\n    latest: {version}\n    latestReleaseDate: {released}\n"
    return {"products/kiln.md": f"---\ntitle: Kiln\ncategory: db\nreleases:\n{release}---\nKiln is a database.\n"}


def proposal(status, path="pep-9001.txt"):
    return {
        path: f"PEP: 9001\nTitle: Tidier\n  tabs\nAuthor: A <a@example.org>\nStatus: {status}\nType: Process\n\nWhy."
    }


def country(exports="$5.2 billion (2022 est.)", chief="President Ana MORVEN (since 2 May 2019)"):
    government = {
        "Country name": {"conventional short form": {"text": "Tern Islands"}},
        "Executive branch": {"chief of state": {"text": chief}},
    }
    economy = {"Exports": {"Exports 2010": {"text": "$4 billion (2010 est.)"}, "Latest": {"text": exports}}}
    return {"oceans/ti.json": json.dumps({"Government": government, "Economy": economy})}


IOWA = "ocd-jurisdiction/country:us/state:ia/government"


def legislator(*roles):
    listed = "".join(f"- {{jurisdiction: '{IOWA}', {role}}}\n" for role in roles)
    contact = "email: ana@example.org\noffices:\n- {address: 1 Mill Lane, voice: 555-0100}\n"
    return {
        "data/ia/legislature/ana.yml": f"id: p1\nname: Ana Morven\n{contact}party:\n- name: Green\nroles:\n{listed}"
    }


def committee(chair, person, role="chair"):
    head = f"id: c1\nname: Ferries\njurisdiction: {IOWA}\nchamber: upper\n"
    return {
        "data/ia/committees/ferries.yml": f"{head}members:\n- {{name: {chair}, role: {role}, person_id: {person}}}\n"
    }


def test_a_version_keeps_its_zero(draw):
    [item] = draw((OLD, product("3.9", OLD)), (NEW, product("3.10", "2025-06-18")), recipe="endoflife").items
    assert item.newer.plain == "product: Kiln\ncategory: database\nlatest version: 3.10"
    assert item.cue == "value"


def test_a_version_that_was_overtaken_by_its_question_date_is_dropped(draw):
    noted_late = ("2025-08-01", product("3.11", "2025-06-29"))
    drawn = draw((OLD, product("3.9", OLD)), (NEW, product("3.10", NEW)), noted_late, recipe="endoflife")
    assert drawn.dropped_by("term_dates")
    assert drawn.items == []


def test_a_status_is_shown_where_it_was_first_entered(draw):
    edited = ("2025-01-09", {"pep-9001.txt": proposal("Draft")["pep-9001.txt"].replace("tabs", "spaces")})
    moved = {"pep-9001.txt": None} | proposal("Final", "peps/pep-9001.rst")
    [item] = draw((OLD, proposal("Draft")), edited, (NEW, moved), recipe="peps").items
    assert item.question == "What is the status of PEP 9001?"
    assert item.older.plain == "subject: Tidier tabs\nkind of proposal: Process\nstatus: Draft"


def test_a_figure_is_that_of_the_latest_year(draw):
    [item] = draw((OLD, country()), (NEW, country(exports="$6.1 billion (2024 est.)")), recipe="factbook").items
    assert item.question == "What is the latest reported value of the exports of the Tern Islands?"
    assert "value of exports: $6.1 billion (2024)" in item.newer.plain
    assert item.cue == "date"


def test_an_office_holder_loses_the_title_and_gains_the_surname(draw):
    elected = country(chief="Acting President Tam ORRIN (since 1 June 2025); note - an election is due")
    [item] = draw((OLD, country()), (NEW, elected), recipe="factbook").items
    assert item.later_aliases == ("Tam ORRIN", "ORRIN")


def test_a_renamed_record_gives_one_item(draw):
    def renamed(files):
        return {path: text.replace("Tern Islands", "Ternland") for path, text in files.items()}

    grown = "$6.1 billion (2023 est.)"
    elected = country(grown, "President Tam ORRIN (since 1 June 2025)")
    commits = ("2023-03-05", country()), (OLD, country(grown)), ("2024-09-09", renamed(country(grown)))
    drawn = draw(*commits, (NEW, renamed(elected)), recipe="factbook")
    assert drawn.dropped_by("one_item_a_page")
    assert len(drawn.items) == 1


SEVENTH = "type: lower, district: '07'"
TWELFTH = "type: lower, district: 12, start_date: 2025-01-13"


def test_a_new_district_is_shown_without_contact_details(draw):
    moved = legislator(f"{SEVENTH}, end_date: 2025-01-12", TWELFTH)
    [item] = draw((OLD, legislator(SEVENTH)), (NEW, moved), recipe="openstates").items
    assert item.earlier_answer == "7"
    assert item.newer.plain == "name: Ana Morven\nlegislature: Iowa\nchamber: House\ndistrict: 12\nparty: Green"


def test_a_change_that_the_record_later_takes_back_is_dropped(draw):
    moved = legislator(f"{SEVENTH}, end_date: 2025-01-12", TWELFTH)
    corrected = legislator(f"{SEVENTH}, start_date: 2021-01-11, end_date: 2026-01-11")
    drawn = draw((OLD, legislator(SEVENTH)), (NEW, moved), ("2026-09-09", corrected), recipe="openstates")
    assert drawn.dropped_by("corrected_later")


def test_a_term_that_the_record_later_ends_before_its_question_date_is_dropped(draw):
    moved = legislator(f"{SEVENTH}, end_date: 2025-01-12", TWELFTH)
    resigned = legislator(f"{SEVENTH}, end_date: 2025-01-12", f"{TWELFTH}, end_date: 2025-06-01")
    drawn = draw((OLD, legislator(SEVENTH)), (NEW, moved), ("2026-09-09", resigned), recipe="openstates")
    assert drawn.dropped_by("corrected_later")


def test_a_value_that_the_recipe_lists_is_no_placeholder(draw):
    older = legislator(SEVENTH)
    left = "Green\n  end_date: 2025-03-01\n- name: Independent\n  start_date: 2025-03-02"
    newer = {path: text.replace("Green", left) for path, text in older.items()}
    assert draw((OLD, older), (NEW, newer), recipe="openstates").answers == [("Green", "Independent")]


def test_the_example_recipe_reads_the_file_in_its_comment(draw):
    recipe = shipped("examples/my-recipe.toml").read_text()
    newer = "".join(line.removeprefix("#   ") for line in recipe.splitlines(True) if line.startswith("#   "))
    older = newer.partition(", to:")[0] + "}\n"
    drawn = draw((OLD, {"ships/petrel.yml": older}), (NEW, {"ships/petrel.yml": newer}), recipe=recipe)
    assert drawn.answers == [("Ana Morven", "Tam Orrin")]


def test_a_committee_gets_a_new_chair(draw):
    commits = (OLD, committee("Ana Morven", "p1")), (NEW, committee("Tam Orrin", "p2", role="Chair"))
    [item] = draw(*commits, recipe="openstates").items
    assert item.question == "Who is the chair of the Ferries Committee of the Iowa Senate?"
    assert item.later_aliases == ("Tam Orrin", "Orrin")


@pytest.mark.parametrize(
    ("recipe", "older", "newer", "rule"),
    [
        ("endoflife", product("3.9", "2023-01-01"), product("3.10", "2024-01-01"), "term_dates"),
        ("endoflife", product("3.9", OLD), product("3.10", "null"), "no_proof"),
        ("endoflife", product("3.9", "2023-01-01"), product("3.10", NEW), "may_be_stale"),
        ("endoflife", product("3.9", OLD), product("4.0.2", NEW, line_released="2024-03-15"), "term_dates"),
        ("factbook", country(exports="$5 billion (2015)"), country(), "may_be_stale"),
        ("peps", proposal("Accepted"), proposal("Draft"), "went_backwards"),
        ("peps", proposal("Draft"), proposal("Deferred"), "no_proof"),
        ("factbook", country(), country(exports="$6.1 billion (2022 est.)"), "same_period"),
        ("factbook", country(), country(chief="President Tam ORRIN (since 1 June 2023)"), "term_dates"),
        ("factbook", country(), country(chief="President Tam ORRIN (since 1 June 2024)"), "noted_late"),
        ("openstates", legislator(SEVENTH), legislator(TWELFTH), "no_proof"),
        ("openstates", committee("Ana Morven", "p1"), committee("Ana Brandt", "p1"), "same_identity"),
    ],
)
def test_a_change_without_the_records_own_proof_is_dropped(draw, recipe, older, newer, rule):
    drawn = draw((OLD, older), (NEW, newer), recipe=recipe)
    assert drawn.dropped_by(rule)
    assert drawn.items == []


def suffix_list(dated=False, **operators):
    entries = [f"// {name} : {'2014-10-24 ' * dated}{operator}\n{name}\n" for name, operator in operators.items()]
    return {"public_suffix_list.dat": "// The list\n\n" + "\n".join(entries)}


def test_a_list_gives_a_record_for_each_domain_that_changed_hands(build, tmp_path):
    older = suffix_list(True, gull="Orrin Names, LLC", tern="I-Skua Ltd.", auk="undefined", puffin="Dot Kestrel AS")
    newer = suffix_list(gull="Gen Marine Inc.", tern="iSkua Names GmbH", auk="Voss Ltd", puffin="Kestrel Registry Ltd")
    (item,) = Drawn(build, tmp_path, "public_suffixes", [("2022-03-04", older), ("2024-05-06", newer)], ()).items
    assert item.newer.plain == "top-level domain: .gull\nregistry operator: Gen Marine Inc."
    assert (item.earlier_aliases, item.cue) == (("Orrin Names, LLC", "Orrin Names"), "none")


def test_one_buyer_of_many_domains_is_the_answer_of_few(build, tmp_path):
    names = ["gull", "tern", "auk", "skua", "petrel", "fulmar"]
    older = suffix_list(**{name: f"Old{name} Town, LLC" for name in names})
    newer = suffix_list(**dict.fromkeys(names, "Voss Names, LLC"))
    drawn = Drawn(build, tmp_path, "public_suffixes", [("2022-03-04", older), ("2024-05-06", newer)], ())
    assert len(drawn.items) == 4
    assert drawn.funnel["pair"]["common_answer"] == 2


def test_a_team_lead_is_shown_by_name_alone_and_must_be_another_person(build, tmp_path):
    def teams(*leads):
        lines = [
            f"{team}:\n  ptl: {{name: {name}, irc: {irc}, email: {irc}@example.org}}\n" for team, name, irc in leads
        ]
        return {"reference/projects.yaml": "".join(lines)}

    older = teams(("gull", "Ana Voss", "av"), ("tern", "Cy Odell", "cy"), ("auk", "Ivo Renn", "ir"))
    newer = teams(("gull", "Ben Tarn", "bt"), ("tern", "Cyril Marsh", "CY"), ("auk", "APPOINTMENT NEEDED", "x"))
    (item,) = Drawn(build, tmp_path, "openstack", [("2022-03-04", older), ("2024-05-06", newer)], ()).items
    assert (item.older.plain, item.later_answer) == ("team: gull\nproject team lead: Ana Voss", "Ben Tarn")
