import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from colldate_builder.funnel import Funnel
from colldate_builder.records import markdown
from colldate_builder.records.leads import lead_document
from colldate_builder.records.recipe import ProseRule, read_recipe
from colldate_builder.records.sentences import GAP, gaps_in
from colldate_builder.sources.page import Page, SavedText, Window
from colldate_builder.verify import item_problems
from repositories import Drawn

DAYS = ("2022-03-04", "2023-06-20", "2024-05-06")
LEAVE = "Each member of staff has {} days of paid leave a year."


@pytest.fixture
def edits(build, tmp_path):
    def draw(*texts, recipe="markdown", days=DAYS, path="docs/handbook.md", flags=()):
        commits = [(day, {path: text}) for day, text in zip(days, texts, strict=False)]
        drawn = Drawn(build, tmp_path, recipe, commits, flags)
        assert [problem for item in drawn.items for problem in item_problems(item)] == []
        return drawn

    return draw


def handbook(body):
    return f"# Staff handbook\n\nWelcome aboard.\n\n## Leave\n\n{body}\n\n## Pay\n\nWe pay monthly.\n"


def test_a_figure_that_changes_in_a_sentence_is_asked_as_a_gap(edits):
    (item,) = edits(*(handbook(f"Rest matters. {LEAVE.format(days)}") for days in (25, 28))).items
    assert item.title == "Staff handbook, Leave"
    assert item.predicate == "docs/handbook"
    assert item.question == f'Which number fills the gap in this sentence? "{LEAVE.format(GAP)}"'
    assert (item.earlier_aliases, item.later_aliases) == (("25", "25 days"), ("28", "28 days"))
    assert (item.earlier_date, item.later_date) == ("2022-03-16", "2023-07-01")
    assert item.newer.plain == f"Rest matters. {LEAVE.format(28)}"
    assert (item.style, item.cue, item.language) == ("sentence", "none", "en")


@pytest.mark.parametrize(
    "written",
    [
        "Each member of staff\nhas **{}** days of [paid leave](leave.md)\na year.[^1]\n\n[^1]: Since 1999.",
        "- Each member of staff has {} days of *paid* leave a year.\n- Ask first.",
        "1. Each member of staff has `{}` days of paid leave a year.",
        "> Each member of staff has {}&nbsp;days of paid leave a year. <!-- ask\n\nHR -->",
    ],
)
def test_markup_and_line_ends_do_not_reach_the_excerpt(edits, written):
    older = "\ufeff---\ntitle: Rules\n---\n" + handbook(written.format(25))
    (item,) = edits(older.replace("\n", "\r\n"), handbook(written.format(28)).replace("\n", "\r")).items
    assert (item.older.plain, item.newer.plain) == (LEAVE.format(25), LEAVE.format(28))


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("The form for leave is described in section 25 of the annex.", None),
        ("Leave: 25 days", None),
        (f"```\n{LEAVE.format(25)}\n\n# {LEAVE.format(25)}\n```", None),
        (f"Rule | Note\n--|--\n{LEAVE.format(25)} | none", None),
        ("Each member of staff has 20–25 days of paid leave a year.", None),
        (LEAVE.format(25), "Each manager has 28 days of paid leave a year."),
        (f"{LEAVE.format(25)}\n\n{LEAVE.format(10)}", None),
        (LEAVE.format("1000"), LEAVE.format("1,000")),
        (LEAVE.format(25), LEAVE.format(2500)),
        ("Staff have 25 days of leave, of which 28 hours are for training.", None),
    ],
    ids=["no unit", "short", "code", "table", "range", "reworded", "twice", "respelt", "slip", "answer in question"],
)
def test_what_is_no_clean_change_gives_no_item(edits, older, newer):
    drawn = edits(handbook(older), handbook(newer or older.replace("25", "28")))
    assert drawn.items == []
    assert drawn.result.status == 1


def test_a_figure_that_is_undone_or_replaced_before_its_question_is_no_answer(edits):
    texts = [handbook(LEAVE.format(days)) for days in (25, 82, 28, 30, 28)]
    days = ("2022-03-04", "2023-06-20", "2023-06-22", "2024-01-05", "2024-03-05")
    assert edits(*texts, days=days).answers == [("25", "28")]


def test_a_document_gives_at_most_twenty_pages(edits):
    def rules(rise):
        return "\n\n".join(f"## Grade {number}\n\n{LEAVE.format(100 + number + rise)}" for number in range(25))

    drawn = edits(rules(0), rules(200))
    assert len(drawn.items) == 20
    assert drawn.funnel["pair"]["document_full"] == 5


def test_a_statute_is_dated_by_its_local_day_and_asked_in_its_language(edits):
    def act(day, fee):
        front_matter = f'---\ntitle: "Zákon o přívozech"\nofficial_code: "999/2019 Sb."\nlast_updated: "{day}"\n---\n'
        return f"{front_matter}##### § 4<sup>1</sup>\n\n#### Poplatek\n\nZa povolení přívozu se platí {fee} Kč.\n"

    days = ("2020-01-01", "2023-04-16", "2027-01-01")
    acts = [act(day, fee) for day, fee in zip(days, ("1\u00a0990", "2 020", "3 000"), strict=True)]
    midnights = [f"{day}T00:00:00+01:00" for day in days]
    (item,) = edits(*acts, recipe="czech_law", days=midnights, path="cz/SB-2019-999.md").items
    assert (item.older.timestamp, item.newer.timestamp) == ("2020-01-01T00:00:00Z", "2023-04-16T00:00:00Z")
    assert item.title == "999/2019 Sb. Zákon o přívozech, § 4¹ Poplatek"
    assert item.question.startswith("Které číslo")
    assert item.later_aliases == ("2 020", "2 020 Kč")
    assert (item.language, item.cue) == ("cs", "value")


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"units": []}, "it needs `units`"),
        ({"units": ["days("]}, "is not a regular expression"),
        ({"units": ["(?i)days"]}, "is not a regular expression"),
        ({"language": "chech"}, "no language that we know"),
        ({"question": "What is it?"}, "must show {sentence}"),
        ({"direction": "down"}, "Choose from: any, mostly_up, up"),
    ],
)
def test_a_faulty_recipe_is_told_what_to_change(edits, keys, complaint):
    table = {"files": ["*.md"], "question": "{sentence}", "units": ["days"]} | keys
    recipe = "[documents]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())
    drawn = edits("text", recipe=recipe)
    assert drawn.result.status == 2
    assert complaint in drawn.result.err


@given(st.integers(1, 10**9), st.sampled_from(["czech_law", "estonian_law", "liechtenstein_law"]))
def test_a_grouped_figure_is_read_whole(number, recipe):
    figure = f"{number:,}".replace(",", " ")
    (gap,) = gaps_in(f"aa bb cc dd ee ff {figure} % gg.", read_recipe(recipe).documents)
    assert (gap.size, gap.frame) == (number, f"aa bb cc dd ee ff {GAP} % gg.")


@given(st.text("ab1.)-(§ *_#|>", min_size=1, max_size=12))
def test_the_quick_path_reads_a_line_as_the_parser_does(line):
    # A soft break at the end sends the same text through the parser.
    if markdown._PLAIN_LINE.fullmatch(line):
        assert markdown.paragraphs(line) == markdown.paragraphs(f"{line}\n")


def test_a_wiki_lead_gives_a_tally_that_rose_and_not_one_that_fell():
    def items(*tallies):
        text = (
            "{{{{Infobox club\n| titles = 9 league titles in all the years\n}}}}\n'''Gulls''' are a [[club]]."
            "<ref>{{{{cite web}}}}</ref> They have won {} [[League|league titles]] since they began.\n== Past ==\n"
        )
        saved = [
            SavedText(None, f"{day}T10:00:00Z", "2026-12-25", text.format(tally))
            for day, tally in zip(DAYS, tallies, strict=False)
        ]
        rule, day = ProseRule(question="{sentence}", units=("league titles",), direction="up"), date(2026, 12, 25)
        return list(lead_document(Page(1, "Gulls", None, saved), rule, Funnel()).items(Window(None, day), day))

    (item,) = items(11, 12)
    assert item.newer.plain == "Gulls are a club. They have won 12 league titles since they began."
    assert items(12, 11) == []
