"""A provider's explanation reaches the customer only if it is meant for one."""

import pytest

from app.base.values import in_words
from app.language.speech import business_reason


@pytest.mark.parametrize(
    ("detail", "spoken"),
    [
        ("The parcel has passed its dispatch cutoff.", "the parcel has passed its dispatch cutoff"),
        ("That time is taken. See our docs for more.", "that time is taken"),
        ("The bank refused it. It gave no cause.", "the bank refused it"),
        ("lost_or_stolen_card", "lost or stolen card"),
        ("SlotUnavailable", "slot unavailable"),
        ("Dr. Okafor is away\non Monday", "Dr. Okafor is away on Monday"),
        ("only 250 remain in stock", "only 250 remain in stock"),
        ("300 seats is more than the hall holds", "300 seats is more than the hall holds"),
    ],
)
def test_a_business_reason_becomes_a_clause(detail, spoken):
    assert business_reason(detail) == spoken


@pytest.mark.parametrize(
    "detail",
    [
        None,
        "",
        "409",
        "409 Conflict",
        "Not Found",
        "Slot taken (409)",
        "Request failed with status code 422",
        '{"code": 7}',
        "<html><body>Bad</body></html>",
        "see https://errors.example/17",
        "NullPointerException in Booking",
        "expired at 2027-03-02T15:00:00Z",
        "No such charge: ch_3MtwBwLkdIwHu7ix",
        "Invalid API key provided",
        "the token [redacted] was refused",
        "404 page not found",
        "Request failed with 400",
        "Locked until 1766656800",
        "ERR_SLOT_42",
        "booking.slot_taken",
        "start_time is required",
        "Slot taken, see req 3f2b8c1e-1111-4222-8333-444455556666",
        "Token has expired",
        "Authentication failed",
        "word " * 100,
    ],
)
def test_what_is_meant_for_a_programmer_is_not_spoken(detail):
    assert business_reason(detail) is None


def test_a_field_name_is_spoken_as_words():
    assert [in_words(name) for name in ("zip_code", "shippingAddress.city", "Renewal_Date__c")] == [
        "zip code",
        "shipping address city",
        "renewal date",
    ]
