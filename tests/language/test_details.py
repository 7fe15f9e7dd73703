"""What the message check is told of an effect's amounts, times and values."""

from datetime import date
from decimal import Decimal

import pytest
from pydantic import ValidationError

from app.language.details import Amount, Value, details
from tests.language.effects import action_with, effect_of

IN_CENTS = {"amount": "input.amount", "currency": "input.currency", "units": "minor"}


def details_of(values, customer=None, **wording):
    return details(effect_of(action_with(**wording), values=values, customer=customer))


@pytest.mark.parametrize(
    ("currency", "more", "value"), [("usd", {}, "50"), ("jpy", {}, "5000"), ("isk", {"decimals": "2"}, "50")]
)
def test_a_declared_amount_is_in_whole_units(currency, more, value):
    found = details_of({"amount": 5000, "currency": currency}, details=[IN_CENTS | more])
    assert found.amounts == (Amount(Decimal(value), currency.upper()),)


def test_an_undeclared_amount_is_guessed_and_marked_so():
    assert details_of({"amount": 5000}).amounts == (Amount(Decimal(5000), guessed=True),)
    assert details_of({"amount_cents": 5000}).amounts == (Amount(Decimal(50)),)
    assert details_of({"quantity": 5000}).amounts == ()


@pytest.mark.parametrize("values", [{}, {"amount": "lots", "currency": "usd"}])
def test_a_detail_that_cannot_be_worked_out_is_left_out(values):
    assert details_of(values, details=[IN_CENTS]).amounts == ()


def test_a_time_is_on_the_customers_clock():
    berlin = {"timezone": "Europe/Berlin"}
    (utc,) = details_of({"start": "2027-03-12T13:30:00Z"}, berlin).times
    declared = [{"time": "input.start", "zone": "'Europe/London'"}]
    (local,) = details_of({"start": "2027-03-12T13:30"}, berlin, details=declared).times
    assert f"{utc.moment:%H:%M}" == f"{local.moment:%H:%M}" == "14:30"


def test_days_and_nested_values_are_found():
    found = details_of({"on": "2027-03-12", "to": {"lines": ["18 Harbour Road"]}, "urgent": True})
    assert (found.days, found.values) == ((date(2027, 3, 12),), (Value("to.lines", "18 Harbour Road"),))


@pytest.mark.parametrize("detail", [{}, {"amount": "1", "time": "2"}, {"value": "1", "units": "minor"}])
def test_a_detail_is_of_one_kind(detail):
    with pytest.raises(ValidationError, match="`amount`"):
        action_with(details=[detail])
