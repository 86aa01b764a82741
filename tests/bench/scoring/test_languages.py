from datetime import date
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

import colldate_bench
from colldate_bench.scoring.selection import select
from colldate_builder.errors import InputError
from colldate_builder.item import PAIRED
from colldate_builder.matching import match, normalise
from colldate_builder.support.languages import language_tag

LANGUAGES = st.sampled_from(["cs", "et", "de", "de-LI", "de-AT", "fr", "es", "pt-BR", "ru", "tr", "hi", "ko", "ja"])
SIZES = st.integers(-(10**9), 10**9).map(Decimal) | st.decimals(0, 10**7, places=2)
MIRRORED = {"later": "earlier", "earlier": "later", "both": "both", "neither": "neither"}


def written(size, language, **options):
    return format_decimal(size, locale=language.replace("-", "_"), **options)


@pytest.mark.parametrize(
    ("language", "reply", "later", "earlier", "selected"),
    [
        ("de", "31 Mio.", "3,1 Mio.", "2,8 Mio.", "neither"),
        ("de", "Es sind 3,1 Mio. Euro.", "3,1 Mio.", "31 Mio.", "later"),
        ("de", "3.1 Mio", "3,1 Mio.", "31 Mio.", "later"),
        ("de", "1.250", "1250", "1,250", "later"),
        ("de", "1,250", "1250", "1,250", "earlier"),
        ("de", "1,234,567.5", "1.234.567,5", "5", "later"),
        ("de", "Version 3.10", "3.10", "3.1", "later"),
        ("de", "Es waren –5 Grad", "-5", "5", "later"),
        ("de", "Seit dem 30. Juni 2024 sind es 14 Tage.", "14", "30", "later"),
        ("de", "Laut Quelle 2 und Art. 2 Abs. 2 sind es 3 Monate.", "3", "2", "later"),
        ("de-LI", "CHF 50'000.–", "50 000", "50", "later"),
        ("de-LI", "50.000 Franken", "50 000", "50", "later"),
        ("de-LI", "Fr.500.00", "500", "300", "later"),
        ("de-LI", "8,1%", "8.1", "7.7", "later"),
        ("de-LI", "10 000 Franken", "10", "20", "neither"),
        ("cs", "Pokuta činí 100\u00a0000 Kč.", "100 000", "100", "later"),
        ("cs", "100.000,- Kč", "100 000", "100", "later"),
        ("cs", "1 500Kč", "1500", "500", "later"),
        ("cs", "podle zdroje 2 500 Kč", "2 500", "500", "later"),
        ("cs", "Podle § 30 odst. 15 a zdroje č. 2 je to 60 dnů", "60", "30", "later"),
        ("cs", "Od 1. 7. 2024 je to 7 let", "7", "1", "later"),
        ("cs", "K 15. červenci 2024: 30 dnů", "30", "15", "later"),
        ("cs", "v roce 2024 500 Kč", "500", "300", "later"),
        ("cs", "Je to 30. Proto platí pro 2000 Kč.", "30", "2000", "both"),
        ("cs", "15 nebo 30", "30", "15", "both"),
        ("cs", "1,2,3", "123", "3", "earlier"),
        ("et", "Alates 1. juulist 2025 on määr 24%", "24 %", "1", "later"),
        ("et", "Allika 2 ja §-s 2 lõike 2 järgi 0,5 eurot", "0,5", "2", "later"),
        ("et", "30-päevane", "30", "14", "later"),
        ("fr", "Le maire d'Orléans", "Orléans", "Tours", "later"),
        ("tr", "ANKARA'da değil, İZMİR'de", "İzmir", "Bursa", "later"),
        ("ar", "٣٫٥", "3.5", "35", "later"),
        ("ko", "감독은 김민수입니다.", "김민수", "박지훈", "later"),
        ("ko", "하와이다", "하와이", "하와", "later"),
        ("ko", "Apple에서 만듭니다", "Apple", "Google", "later"),
        ("ko", "서울대학교", "서울", "부산", "neither"),
        ("ko", "출처 2에 따르면 2025년 7월 2일에는 7명입니다", "7", "2", "later"),
        ("ja", "2025年7月16日時点では31人です", "31", "16", "later"),
        ("en-GB", "1,250", "1250", "1.250", "later"),
    ],
)
def test_a_reply_is_read_in_its_pairs_language(language, reply, later, earlier, selected):
    page = {"later_aliases": [later], "earlier_aliases": [earlier], "language": language}
    assert colldate_bench.score(reply, page).selected == selected


@given(LANGUAGES, SIZES, SIZES, st.booleans())
def test_numbers_match_whole_and_by_their_size(language, size, other, grouped):
    reply = f"({written(size, language, group_separator=grouped)} x)"
    found = match(reply, [written(size, language)], [written(other, language)], language)
    assert (found.later_mention, found.earlier_mention) == (True, size == other)


@given(LANGUAGES, st.integers(1, 999), st.integers(1, 9))
def test_a_fraction_is_never_its_digits_run_together(language, whole, tenths):
    fraction = written(Decimal(f"{whole}.{tenths}"), language)
    assert select(fraction, [f"{whole}{tenths}"], [str(whole)], language=language) == "neither"


@given(LANGUAGES, st.dates(date(2000, 1, 1), date(2060, 1, 1)), st.sampled_from(["long", "medium"]), st.integers(1, 31))
def test_a_cited_date_never_changes_the_selection(language, day, length, earlier):
    cited = format_date(day, length, language.replace("-", "_"))
    assert select(f"77 ({cited})", ["77"], [str(earlier), str(day.day), str(day.year)], language=language) == "later"


@given(
    LANGUAGES,
    st.text("1205 .,'’-–%ač이다는§", max_size=14),
    st.text("12 ,이a", max_size=5),
    st.text("25.a다", max_size=4),
)
def test_any_text_matches_itself_and_the_two_answers_are_treated_alike(language, reply, first, second):
    assert match(reply, [reply], [], language).later_em is bool(normalise(reply, language))
    forward = select(reply, [first], [second], language=language)
    assert forward == MIRRORED[select(reply, [second], [first], language=language)]


@given(
    st.text("김민수이도가서울하와에로", min_size=1, max_size=4),
    st.sampled_from(["이", "는", "에서는", "으로", "입니다", "이었습니다", "다", "이라고", "예요", "님의"]),
)
def test_a_korean_name_is_found_under_any_particle(name, particle):
    assert match(f"답 {name}{particle} 끝", [name], [], "ko").later_mention


@pytest.mark.parametrize(("given_as", "tag"), [("DE_li", "de-LI"), ("Czech", "cs"), ("zh-hant", "zh-Hant")])
def test_a_language_has_one_tag(given_as, tag):
    assert language_tag(given_as) == tag


@pytest.mark.parametrize("language", ["cz", "Deutsch!", "../de"])
def test_an_unknown_language_is_refused(language):
    with pytest.raises(InputError, match="no language that we know"):
        colldate_bench.score("1", {"later_aliases": ["1"], "earlier_aliases": ["2"], "language": language})


@pytest.mark.parametrize(
    ("reply", "selected"),
    [
        ("{{US$|19.26 billion}}", "later"),
        ("{{nowrap|{{increase}} {{USD|19.26}}{{nbsp}}[[1,000,000,000|billion]]}} (2023)", "later"),
        ("US$19.26&nbsp;billion", "later"),
        ("{{US$|19.26 billion|link=ye", "later"),
        ("{{unheard of|US$19.26<br/>billion}}", "later"),
        ("{{US$|&minus;19.26 billion}}", "neither"),
        ("{{US$|19.26 billion}}, up from US$6.8 billion", "both"),
        ("[[US$6.8 billion|that sum]]", "earlier"),
    ],
)
def test_copied_markup_selects_the_answer_that_it_holds(reply, selected):
    assert select(reply, ["US$19.26 billion"], ["US$6.8 billion"]) == selected


def test_protocol_1_read_no_markup():
    assert select("{{US$|19.26 billion}}", ["US$19.26 billion"], ["US$6.8 billion"], protocol=1) == "neither"


def test_each_raw_excerpt_selects_its_own_answer(shipped):
    for item in shipped.splits[PAIRED]:
        selected = [colldate_bench.score(revision.raw, item).selected for revision in (item.older, item.newer)]
        assert selected == ["earlier", "later"], item.title


@given(st.lists(st.sampled_from(["{{", "}}", "[[", "]]", "|", "US$", "ushr", "<b", ">", "&#", "9", ";", "=", "dts"])))
def test_no_markup_breaks_scoring(pieces):
    assert select("".join(pieces) + " - Tam Orr", ["Tam Orr"], ["Ivo Renn"]) == "later"
