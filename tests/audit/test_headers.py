"""What a chunk's own text says of its source and its dates."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from colldate_bench import LogOptions
from colldate_bench.audit.records.documents import read_document
from colldate_bench.audit.records.names import IN_TEXT

PROSE = "The north depot runs 14 vans. "


def fields_of(text, **options):
    fields = read_document(text, LogOptions(**options)).fields
    return {name.removesuffix(IN_TEXT): value for name, value in fields.items()}


@given(
    day=st.dates().filter(lambda day: day.year >= 1000),
    form=st.sampled_from(["%Y-%m-%d", "%Y-%m-%dT08:00:00Z", "%d %B %Y", "%a, %d %b %Y", "%m/%d/%y", "%j days ago"]),
    page=st.integers(0, 10**12),
    title=st.sampled_from(["", "# Zoë’s 2 depots\n", "北京\n\n"]),
    sentences=st.integers(1, 100),
    is_a_footer=st.booleans(),
)
def test_a_header_or_a_footer_is_read_and_leaves_the_body(day, form, page, title, sentences, is_a_footer):
    source, fetched = f"https://wiki.example.com/{page}", day.strftime(form)
    header, body = f"Source: {source}\nFetched: {fetched}\n", title + PROSE * sentences + "\n"
    text = body + header if is_a_footer else header + body
    assert fields_of(text) == {"Source": source, "Fetched": fetched}
    assert read_document(text, LogOptions()).body == body


def test_a_label_keeps_its_digits():
    text = f"t1: 2025-03-10\nt2: 2025-03-13\n{PROSE}"
    assert fields_of(text, collection_field=("t2",)) == {"t2": "2025-03-13"}


def test_ten_digits_are_a_date_only_in_an_epochs_range():
    assert fields_of(f"1741600000\n{PROSE}") == {"Date": "1741600000"}
    assert fields_of(f"5551234567\n{PROSE}") == {}


@pytest.mark.parametrize(
    ("before", "after", "is_found"), [(980, 2000, True), (1000, 2000, False), (2000, 290, True), (2000, 300, False)]
)
def test_a_date_counts_only_in_the_head_or_the_foot(before, after, is_found):
    text = "x" * before + "\nFetched: 2025-03-10" + "\n" * after
    assert fields_of(text) == ({"Fetched": "2025-03-10"} if is_found else {})
