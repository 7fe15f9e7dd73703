import pytest

from app.actions.expressions import Expression, ExpressionError, Scope
from app.actions.fields import parse_duration


def value(source, **variables):
    return Expression(source).value(Scope(**variables))


def test_every_price_up_to_a_hundred_has_its_own_cents():
    expression = Expression("minor_units(value, 'usd')")
    assert [expression.value(Scope(value=cents / 100)) for cents in range(10_000)] == list(range(10_000))


@pytest.mark.parametrize(
    ("source", "result"),
    [
        ("minor_units('19.99', 'EUR')", 1999),
        ("minor_units(0.1 + 0.2, 'usd')", 30),
        ("minor_units(500, 'jpy')", 500),
        ("minor_units(1.5, 'kwd')", 1500),
        ("minor_units(5, 'rsd')", 500),
        ("minor_units(5, 'isk', 2)", 500),
        ("round(2.675, 2)", 2.68),
        ("round(-0.5)", -1),
        ("int(round(19.99 * 100.0))", 1999),
        ("at('2027-03-02T15:00', 'America/New_York')", "2027-03-02T15:00:00-05:00"),
        ("at('2027-07-02 15:00:00.0000000', 'Pacific Standard Time')", "2027-07-02T15:00:00-07:00"),
        ("at('2027-03-02T20:00:00Z', 'America/New_York')", "2027-03-02T15:00:00-05:00"),
        ("ical_time('2027-03-02T15:00:00-05:00')", "20270302T200000Z"),
        ("ical_time('2027-03-02')", "20270302"),
    ],
)
def test_function(source, result):
    assert value(source) == result


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("minor_units(19.999, 'usd')", "more decimal places"),
        ("minor_units('1,234', 'usd')", "not a number"),
        ("minor_units(1, 'dollars')", "not a currency"),
        ("round(1e300, 2)", "15 digits"),
        ("at('2027-03-14T02:30', 'America/New_York')", "not one moment"),
        ("at('2027-11-07T01:30', 'America/New_York')", "not one moment"),
        ("at('2027-03-02T15:00', '../etc')", "no time zone"),
        ("at('3pm', 'UTC')", "not a clock time"),
    ],
)
def test_what_has_no_one_answer_is_an_error(source, cause):
    with pytest.raises(ExpressionError, match=cause):
        value(source)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("1 day", 86400), ("2 Hours", 7200), ("1h30m", 5400), ("1 hour, 30 min", 5400), ("1.5 s", 1.5), ("2w", 1209600)],
)
def test_duration_as_people_write_it(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["1 month", "1M", "day", "10", "-1s", "1,5h", "1h 30", ""])
def test_duration_that_could_mean_two_things_is_refused(text):
    with pytest.raises(ValueError, match=r"unit|months"):
        parse_duration(text)
