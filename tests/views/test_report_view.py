"""Periods as people write them, times, and the CSV's cells."""

import csv
import io
from collections import Counter
from datetime import UTC, date, datetime

import pytest

from app.core.figures import Tally, rounded_up, within
from app.views.period import Period, moment_of
from app.views.report import Report


@pytest.mark.parametrize(
    "text",
    ["2027-03-02", " 2027/3/2 ", "20270302", "2027-03-02t00:00:00z", "2027-03-02 00:00", "2027-03-02T01:00:00 01:00"],
)
def test_a_moment_has_many_spellings(text):
    assert moment_of(text) == datetime(2027, 3, 2, tzinfo=UTC)


@pytest.mark.parametrize("text", ["03/02/2027", "2027-02-30", "0001-01-01", "9999-12-31", "1798316882", ""])
def test_an_unclear_moment_is_refused(text):
    with pytest.raises(ValueError, match="year first"):
        moment_of(text, is_end=True)


def test_a_time_is_never_rounded_down():
    assert [rounded_up(seconds) for seconds in (-1, 0.25, 0.251, 61, 86400 * 8.1)] == [
        10,
        250,
        300,
        90_000,
        777_600_000,
    ]
    assert [within([(100, 19), (5000, 1)], percent) for percent in (50, 95, 96)] == [0.1, 0.1, 5]
    assert within([], 50) is None


@pytest.mark.parametrize(
    ("action", "cell"),
    [("book", "book"), ('a,"b"\nü', 'a,"b"\nü'), ("=1+1", "'=1+1"), ("-A1", "'-A1"), (" @x", "' @x"), ("1-2", "'1-2")],
)
def test_text_in_the_csv_stays_text(action, cell):
    report = Report(Period.of("2027-03-02", "2027-03-02", 0), None, {(date(2027, 3, 2), action): Tally(Counter())}, 0)

    _, row = csv.reader(io.StringIO(report.as_csv().decode("utf-8-sig")))

    assert row[:2] == ["2027-03-02", cell]
