from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from colldate_builder.support.dates import AmbiguousDate, days_meant, order_shown, read_date

# 16 July 2025, and 3 August 2025 in the same form.
FORMS = [
    ("2025-07-16", "2025-08-03"),
    ("2025/7/16", "2025/8/3"),
    ("2025. 7. 16.", "2025. 8. 3."),
    ("2025년 7월 16일", "2025년 8월 3일"),
    ("20250716", "20250803"),
    ("D:20250716101500+02'00'", "D:20250803101500+02'00'"),
    ("2025-07-16T23:30:00.250-05:00", "2025-08-03T23:30:00.250-05:00"),
    ("2025-07-16 08:00:00 UTC", "2025-08-03 08:00:00 UTC"),
    ("July 16, 2025", "August 3, 2025"),
    ("16th July 2025 at 3:05 PM", "3rd August 2025 at 3:05 PM"),
    ("16Jul2025", "3Aug2025"),
    ("July 16,2025 2:30 p.m.", "August 3,2025 2:30 p.m."),
    ("16-JUL-25", "3-AUG-25"),
    ("2025-Jul-16", "2025-Aug-3"),
    ("Wed, 16 Jul 2025 10:00:00 GMT", "Sun, 03 Aug 2025 10:00:00 GMT"),
    ("Wed Jul 16 10:00:00 UTC 2025", "Sun Aug 03 10:00:00 UTC 2025"),
    ("16.07.2025", "03.08.2025"),
    ("16. 7. 2025", "3. 8. 2025"),
    (1752660000, 1754215200),
    (1752660000.5, 1754215200.5),
    ("1752660000123", "1754215200123"),
    ("45854", "45872"),
]
DAYS = st.dates(date(2002, 1, 1), date(2060, 1, 1))


@pytest.mark.parametrize(("written", "moved"), FORMS)
def test_a_date_is_written_back_in_its_own_form(written, moved):
    stamp = read_date(written)
    assert (stamp.day, stamp.on(date(2025, 8, 3)), stamp.on(stamp.day)) == (date(2025, 7, 16), moved, written)


@given(st.sampled_from(FORMS), DAYS)
def test_any_day_reads_back(form, day):
    assert read_date(read_date(form[0]).on(day)).day == day


@given(DAYS, st.sampled_from(["dmy", "mdy", "ymd"]), st.sampled_from("/-"), st.sampled_from("yY"))
def test_three_numbers_are_read_rightly_or_not_at_all(day, order, mark, year):
    written = day.strftime(mark.join(f"%{part}" for part in order).replace("y", year))
    assert read_date(written, order).day == day
    assert day in days_meant(written)
    if len(days_meant(written)) == 1:
        assert read_date(written).day == day
    else:
        with pytest.raises(AmbiguousDate):
            read_date(written)


@given(st.text("0123456789/-.: TZ+APM", max_size=24))
def test_anything_else_is_a_value_error(text):
    try:
        assert 1000 <= read_date(text).day.year <= 9000
    except ValueError as error:
        assert str(error)


@pytest.mark.parametrize("written", ["03/04/2025", "24/03/05", "24.03.05", "24-03-05"])
def test_an_unclear_order_is_never_guessed(written):
    with pytest.raises(AmbiguousDate, match="date_order='dmy'"):
        read_date(written)


def test_a_given_order_is_obeyed():
    with pytest.raises(ValueError, match="if the day comes first"):
        read_date("7/16/2025", "dmy")
    assert read_date("03.04.2025", "mdy").day.month == 3
    assert read_date("16.07.2025", "mdy").day.month == 7


@pytest.mark.parametrize(
    ("values", "order"),
    [
        (["03/04/2025", "25/03/2024", None, "2024-01-02"], "dmy"),
        (["03/04/25", "03/25/24"], "mdy"),
        (["24/03/05", "25/06/20"], None),
        (["25/03/2024", "03/25/2024"], None),
    ],
)
def test_a_files_dates_may_show_their_order(values, order):
    assert order_shown(values) == order


@pytest.mark.parametrize(
    "written",
    [
        "2025-07-16T21:30:00+09:00",
        "2025-07-16 09:00 -03:30",
        "July 16, 2025 4:30 AM PST",
        "16 Jul 2025 14:30 GMT+2",
        "20250716T123000Z",
        "Wed Jul 16 14:30:00 CEST 2025",
        datetime(2025, 7, 16, 12, 30),
    ],
)
def test_a_zone_counts_in_the_moment(written):
    stamp = read_date(written)
    assert (stamp.moment, stamp.unclear_zone) == (datetime(2025, 7, 16, 12, 30, tzinfo=UTC).timestamp(), "")


@pytest.mark.parametrize("zone", ["CST", "XYZ"])
def test_a_zone_that_had_to_be_assumed_is_named(zone):
    assert read_date(f"2025-07-16 10:00 {zone}").unclear_zone == zone


def test_a_swap_keeps_each_fields_form():
    iso, epoch = read_date("2025-08-03"), read_date(1752660000)
    assert (iso.in_place_of(epoch), epoch.in_place_of(iso)) == (1754215200, "2025-07-16")
    assert read_date("2025-08-03T09:00Z").in_place_of(read_date("2025-08-03T17:00Z")) == "2025-08-03T09:00Z"


def test_may_is_short_between_dashes():
    assert read_date("12-MAY-25").on(date(2025, 9, 3)) == "3-SEP-25"
    assert read_date("May 12, 2025 20:00 PST").on(date(2025, 9, 3)) == "September 3, 2025 20:00 PST"


def test_nanoseconds_that_a_table_turned_into_a_float():
    assert read_date(1.7418564e18).day == date(2025, 3, 13)
