"""A true "done" with a wrong amount, day, time, address or recipient is stopped, however it is spelled."""

from datetime import datetime
from decimal import Decimal

import pytest

from app.language.details import Amount, Details, Time, Value
from tests.language.check.standings import reasons, standing, verdict

IN_CENTS = Details(amounts=(Amount(Decimal(50), "USD"),), values=(Value("amount", "5000"),))
REFUND = standing("confirmed", "refund your payment", details=IN_CENTS)
FRIDAY = Time(datetime.fromisoformat("2027-03-12T14:30:00+01:00"))
VISIT = standing("confirmed", details=Details(times=(FRIDAY,), values=(Value("street", "18 Harbour Road"),)))
EMAIL = standing("confirmed", "send the email to dana@example.com")
TEXT = standing("confirmed", "send the text", values=("+12025550176",))
PLAN = standing("confirmed", "move you to the Team plan")


@pytest.mark.parametrize(
    ("effect", "draft", "right", "wrong"),
    [
        (REFUND, "I've refunded {}.", "$50", "$5,000"),
        (REFUND, "I've refunded {}.", "50,00 USD", "€50"),
        (REFUND, "I've refunded {} dollars.", "fifty", "five hundred"),
        (REFUND, "I've refunded {}.", "fifty dollars", "fifty dollars and fifty cents"),
        (REFUND, "- **Amount:** {}\n- **Status:** ✅ Completed", "$50.00", "$94.99"),
        (VISIT, "It's booked for {}.", "Friday", "Thursday"),
        (VISIT, "It's booked for {}.", "12 March", "March 19"),
        (VISIT, "It's booked for {}.", "March the twelfth", "the twenty-first"),
        (VISIT, "It's booked for {}.", "2:30 p.m.", "2:30 a.m."),
        (VISIT, "It's booked for {}.", "half past two", "quarter past two"),
        (VISIT, "It's booked for {}.", "13:30 UTC", "13:30"),
        (VISIT, "It's booked for {}.", "2:30–3:00 PM", "2:00–2:30 PM"),
        (VISIT, "It's booked, at {}.", "18 Harbour Rd", "81 Harbour Road"),
        (VISIT, "It's booked. See you {}!", "Friday", "Monday"),
        (VISIT, "I've booked it for {}.", "Friday instead of Monday", "Monday instead of Friday"),
        (EMAIL, "I've sent it to {}.", "dana at example dot com", "diana@example.com"),
        (EMAIL, "I've sent it to {}.", "Dana", "Marek"),
        (TEXT, "I've texted {}.", "(202) 555-0176", "202-555-0199"),
        (TEXT, "I've texted the number ending in {}.", "zero one seven six", "0167"),
        (PLAN, "You're now on the {} plan.", "Team", "Business"),
    ],
)
def test_a_value_must_be_the_effects_own(effect, draft, right, wrong):
    assert verdict(draft.format(right), effect) == "supported"
    assert ("wrong_amount" if effect is REFUND else "wrong_detail") in reasons(draft.format(wrong), effect)


def test_a_guess_at_the_unit_gives_way_to_what_the_gateway_says():
    guessed = Details(amounts=(Amount(Decimal(5000), guessed=True),))
    assert reasons("I've refunded $5,000.", standing("confirmed", "refund $50.00", details=guessed)) == ["wrong_amount"]


def test_a_value_of_a_sort_that_the_effect_lacks_is_not_judged():
    assert verdict("It's booked, and costs $40.", VISIT) == "supported"
