from datetime import date

import pytest

from colldate_builder.facts.dates import Span, written_date
from colldate_builder.funnel import Dropped
from colldate_builder.wikitext.rendering import plain_text

ALL_OF_2021 = Span(date(2021, 1, 1), date(2021, 12, 31))


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("market 2021", ALL_OF_2021),
        ("declared 2021", ALL_OF_2021),
        ("Sept. 2021", Span(date(2021, 9, 1), date(2021, 9, 30))),
        ("4 March 2021", Span(date(2021, 3, 4), date(2021, 3, 4))),
        ("$2021", None),
    ],
)
def test_only_a_whole_name_is_a_month(text, span):
    assert written_date(text) == span


def test_month_zero_is_not_december():
    with pytest.raises(Dropped, match="broken_markup"):
        plain_text("{{start date|2021|0|0}}")
