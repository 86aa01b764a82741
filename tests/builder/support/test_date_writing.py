from datetime import date

from colldate_builder.support.date_writing import age, http_date, iso_time, unix_time


def test_one_day_in_each_form():
    day = date(2025, 7, 16)
    assert iso_time(day) == "2025-07-16T12:00:00Z"
    assert http_date(day) == "Wed, 16 Jul 2025 12:00:00 GMT"
    assert unix_time(day) == "1752667200"
    ages = [age(day, date(2025, 7, today)) for today in (15, 16, 17, 19)]
    assert ages == ["in 1 day", "today", "1 day ago", "3 days ago"]
