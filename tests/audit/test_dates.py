from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from colldate_bench.audit.dates import AmbiguousDate, read_date

# 16 July 2025, and 3 August 2025 in the same form.
FORMS = [
    ("2025-07-16", "2025-08-03"),
    ("2025/7/16", "2025/8/3"),
    ("20250716", "20250803"),
    ("2025-07-16T23:30:00.250-05:00", "2025-08-03T23:30:00.250-05:00"),
    ("2025-07-16 08:00:00 UTC", "2025-08-03 08:00:00 UTC"),
    ("July 16, 2025", "August 3, 2025"),
    ("16th July 2025 at 3:05 PM", "3rd August 2025 at 3:05 PM"),
    ("16-JUL-25", "3-AUG-25"),
    ("Wed, 16 Jul 2025 10:00:00 GMT", "Sun, 03 Aug 2025 10:00:00 GMT"),
    ("16.07.2025", "03.08.2025"),
    (1752660000, 1754215200),
    (1752660000.5, 1754215200.5),
    ("1752660000123", "1754215200123"),
    ("45854", "45872"),
]


@pytest.mark.parametrize(("written", "moved"), FORMS)
def test_a_date_is_written_back_in_its_own_form(written, moved):
    stamp = read_date(written)
    assert (stamp.day, stamp.on(date(2025, 8, 3)), stamp.on(stamp.day)) == (date(2025, 7, 16), moved, written)


@given(st.sampled_from(FORMS), st.dates(date(2002, 1, 1), date(2060, 1, 1)))
def test_any_day_reads_back(form, day):
    assert read_date(read_date(form[0]).on(day)).day == day


def test_slashes_are_read_only_when_they_are_clear():
    assert {read_date(text).day for text in ("16/07/2025", "7/16/2025")} == {date(2025, 7, 16)}
    assert [read_date("03/04/2025", order).day.month for order in ("dmy", "mdy")] == [4, 3]
    with pytest.raises(AmbiguousDate):
        read_date("03/04/2025")


def test_zones_order_moments():
    assert read_date("2025-07-16T01:00:00+09:00").moment == read_date("2025-07-15T12:30:00-03:30").moment


def test_a_swap_keeps_each_fields_form():
    iso, epoch = read_date("2025-08-03"), read_date(1752660000)
    assert (iso.in_place_of(epoch), epoch.in_place_of(iso)) == (1754215200, "2025-07-16")
    assert read_date("2025-08-03T09:00Z").in_place_of(read_date("2025-08-03T17:00Z")) == "2025-08-03T09:00Z"


@pytest.mark.parametrize(
    ("written", "moved"),
    [
        ("12-MAY-25", "3-SEP-25"),
        ("May 12, 2025 20:00 PST", "September 3, 2025 20:00 PST"),
        ("2025-05-12T23:30:00-05:00", "2025-09-03T23:30:00-05:00"),
    ],
)
def test_another_day_keeps_the_form_and_the_zone(written, moved):
    assert read_date(written).on(date(2025, 9, 3)) == moved


def test_a_zones_name_counts():
    assert read_date("2025-05-12 20:00 PST").moment - read_date("2025-05-12 20:00 UTC").moment == 8 * 3600


def test_nanoseconds_that_a_table_turned_into_a_float():
    assert read_date(1.7418564e18).day == date(2025, 3, 13)
