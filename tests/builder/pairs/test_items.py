"""What a kept pair shows and accepts: its aliases, excerpts, question and cue."""

import pytest

from colldate_builder.matching import mentions
from colldate_builder.pairs.questions import question_about, subject_of
from histories import change


def item_of(infobox, older, newer):
    (item,), _ = change(infobox, older, newer)
    return item


@pytest.mark.parametrize(
    ("written", "reply"),
    [
        ("Kurt M. Campbell", "Kurt Campbell"),
        ("Frank D. Yeary", "Frank Yeary"),
        ("JJ Redick", "J. J. Redick"),
        ("Xavier Espot Zamora", "Xavier Espot"),
        ("Alfred F. Kelly Jr.", "Alfred Kelly"),
        ("Sir Tam Orr CBE", "Tam Orr"),
        ("Erik ten Hag", "ten Hag"),
        ("Tam Orr", "Orr"),
    ],
)
def test_a_person_is_known_by_shorter_names(written, reply):
    item = item_of("football club", "| manager = [[Ivo Renn]]", f"| manager = [[{written}]]")
    assert mentions(reply, item.later_aliases, item.earlier_aliases) == (True, False)


@pytest.mark.parametrize(("manager", "neighbour"), [("Tam Orr", "| chairman = Ana Orr"), ("Tam March", "")])
def test_a_surname_that_may_mean_something_else_is_no_alias(manager, neighbour):
    item = item_of("football club", f"{neighbour}\n| manager = [[Ivo Renn]]", f"| manager = [[{manager}]]")
    assert item.later_aliases == (manager,)


@pytest.mark.parametrize(("sign", "after"), [("¥", "yen"), ("$", "US$"), ("$", "$"), ("€", "€")])
def test_a_currency_may_follow_its_amount(sign, after):
    item = item_of("company", f"| revenue = {sign}5 billion (2011)", f"| revenue = {sign}7 billion (2013)")
    assert mentions(f"7 billion {after}", item.later_aliases, item.earlier_aliases) == (True, False)


def test_a_whole_version_may_end_in_zero():
    item = item_of("software", "| latest release version = 1.1.2", "| latest release version = 2")
    assert "2.0" in item.later_aliases


@pytest.mark.parametrize(
    ("infobox", "older", "newer", "plain"),
    [
        ("MLB", "| WS = (7)", "| WS = (8)", "World Series titles: 8"),
        ("MLB", "| presbo = Ivo Renn", "| presbo = Tam Orr", "President of baseball operations: Tam Orr"),
        (
            "country",
            "| leader_title2 = President\n| leader_name2 = Ivo Renn",
            "| leader_title2 = President\n| leader_name2 = Tam Orr",
            "President: Tam Orr",
        ),
        (
            "company",
            "| revenue = $5 billion\n| revenue_year = 2011",
            "| revenue = $7 billion\n| revenue_year = 2013",
            "Revenue: $7 billion (2013)",
        ),
    ],
)
def test_plain_shows_the_labels_that_a_reader_sees(infobox, older, newer, plain):
    assert item_of(infobox, older, newer).newer.plain == plain


def test_a_post_that_two_people_hold_is_not_asked_about():
    deputy = "| chief2_position = Deputy Secretary\n| chief2_name = "
    second_deputy = "| chief3_position = Deputy Secretary for Management\n| chief3_name = Ana Voss"
    items, reasons = change("government agency", f"{deputy}Ivo Renn", f"{deputy}Tam Orr\n{second_deputy}")
    assert items == []
    assert reasons == {"several_values"}


@pytest.mark.parametrize(
    ("title", "lead", "subject"),
    [
        ("United States Department of State", "", "the United States Department of State"),
        ("World Bank", "The '''World Bank''' lends.", "the World Bank"),
        ("IPhone", "The '''iPhone''' is a phone.", "the iPhone"),
        ("EBay", "'''eBay''' is a company.", "eBay"),
        ("The Washington Post", "'''The Washington Post''' is a paper.", "The Washington Post"),
    ],
)
def test_a_subject_reads_as_in_a_sentence(title, lead, subject):
    assert subject_of(title, lead) == subject


def test_a_question_never_doubles_its_article():
    assert question_about("the Bank of Japan", "Who heads the {title}?") == "Who heads the Bank of Japan?"


@pytest.mark.parametrize(
    ("infobox", "older", "newer", "cue"),
    [
        ("company", "| revenue = $5 billion (2011)", "| revenue = $7 billion (2013)", "date"),
        ("software", "| latest release version = 3.9", "| latest release version = 3.10", "value"),
        ("football club", "| manager = Ivo Renn", "| manager = Tam Orr", "none"),
        ("football club", "| manager = Ivo Renn", "| founded = 1902\n| manager = Tam Orr", "none"),
    ],
)
def test_the_cue_says_what_gives_the_order_away(infobox, older, newer, cue):
    assert item_of(infobox, older, newer).cue == cue
