import pytest

from tests.actions.builtin.fakes.stripe import error
from tests.actions.builtin.steps import (
    ALARMS,
    KEEPING_TRACK,
    after_settling,
    confirmed,
    contradicted,
    differing,
    outcome,
    rejected,
    reread,
    say,
)
from tests.support.http import HANG_UP, Reply

RECOVERY = "I can ask a colleague to look into the refund."


def refund(gateway, payment, status="confirmed", customer=None, **values):
    return outcome(gateway, "stripe.refund", {"payment": payment, **values}, status, customer=customer)


def test_without_an_amount_the_rest_is_refunded_and_the_record_says_how_much(gateway, stripe):
    charge = stripe.payments[stripe.payment(5000)]["charge"]
    stripe.refund({"charge": charge, "amount": 1000})

    assert say(refund(gateway, charge)).startswith("Your refund of $40.00 has been issued")
    assert stripe.writes[0].form.keys() == {"charge", "metadata[readback_effect]"}


@pytest.mark.parametrize(
    ("currency", "locale", "spoken"),
    [
        ("jpy", "en-US", "¥1,200"),
        ("kwd", "en-US", "1.200 Kuwaiti dinars"),
        ("isk", "en-US", "12 Icelandic krónur"),
        ("ugx", "en-US", "12 Ugandan shillings"),
        ("mga", "en-US", "1,200 Malagasy ariaries"),
        ("twd", "en-US", "NT$12.00"),
        ("eur", "de-DE", "12,00 €"),
    ],
)
def test_money_is_spoken_in_stripes_unit_for_the_currency(gateway, stripe, currency, locale, spoken):
    effect = refund(
        gateway, stripe.payment(1200, currency), customer={"locale": locale}, amount=1200, currency=currency
    )

    assert say(effect).startswith(f"Your refund of {spoken} has been issued")
    assert f"that the request to refund {spoken}" in effect["claim"]["must_not_claim"][0]


def test_a_refusal_gives_its_business_reason_without_stripes_ids(gateway, stripe):
    payment = stripe.payment(5000)
    too_much = refund(gateway, payment, "rejected", amount=5001, currency="usd")
    stripe.refund({"payment_intent": payment})
    again = refund(gateway, payment, "rejected")

    assert say(too_much) == f"I couldn't refund $50.01: that amount cannot be refunded on this payment. {RECOVERY}"
    assert say(again) == f"I couldn't refund your payment: the payment has already been refunded. {RECOVERY}"
    assert stripe.payments[payment]["charge"] in again["detail"]
    assert "the payment could not be found" in say(refund(gateway, "pi_0", "rejected"))


@pytest.mark.parametrize("status", ["pending", "requires_action", None, "a_new_status"])
def test_a_refund_is_pending_until_it_has_succeeded(gateway, stripe, status):
    stripe.stores_next_as(status=status)

    effect = reread(gateway, refund(gateway, stripe.payment(), "pending", amount=100))

    assert say(effect) == f"I've asked to issue your refund, but that isn't confirmed yet. {KEEPING_TRACK}"
    assert gateway.evidence(effect, "read")[-1]["data"]["result"] == "provider_working"
    stripe.record["status"] = "succeeded"
    gateway.until(effect, "confirmed")


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"status": "failed", "failure_reason": "declined"}, "the bank declined the refund"),
        ({"status": "failed", "failure_reason": "unknown"}, "the refund failed"),
        ({"status": "canceled"}, "the refund was canceled"),
    ],
)
def test_a_refund_that_was_accepted_and_failed_may_be_tried_again(gateway, stripe, changes, why):
    stripe.stores_next_as(**changes)

    effect = refund(gateway, stripe.payment(), "contradicted")

    assert (effect["reason"], effect["claim"]["safe_to_retry"]) == ("provider_failed", True)
    assert say(effect) == f"I couldn't refund your payment: {why}. {RECOVERY}"


def test_a_refund_that_fails_after_succeeding_is_taken_back(gateway, stripe):
    effect = refund(gateway, stripe.payment())
    stripe.record.update(status="failed", failure_reason="expired_or_canceled_card")

    effect = reread(gateway, effect, "contradicted")

    assert say(effect) == (
        "The request to refund your payment was confirmed earlier, but that has since changed: "
        f"the bank returned the refund because the card has expired or was canceled. {RECOVERY}"
    )


def test_the_look_up_passes_other_refunds_of_the_same_amount_on_earlier_pages(gateway, stripe):
    payment = stripe.payment()
    alike = {"payment_intent": payment, "amount": 100}
    stripe.writes_then(change=lambda: [stripe.refund(alike) for _ in range(7)])

    effect = refund(gateway, payment, amount=100)

    assert effect["reference"] == next(iter(stripe.records))
    assert len(stripe.writes) == 1


@pytest.mark.parametrize(
    "reply",
    [
        error(409, "The key is in use", code="idempotency_key_in_use"),
        error(424, "A dependency failed"),
        error(400, "Other parameters", "idempotency_error"),
        error(400, "Try again", headers={"stripe-should-retry": "true"}),
    ],
)
def test_an_error_that_leaves_the_outcome_open_is_not_a_refusal(gateway, stripe, reply):
    stripe.writes_then(reply)

    assert refund(gateway, stripe.payment())["reference"] == stripe.record["id"]


def test_the_same_refund_for_another_reason_is_a_duplicate(gateway, stripe):
    payment = stripe.payment()
    refund(gateway, payment, amount=100)

    assert gateway.post("stripe.refund", {"payment": payment, "amount": 100, "reason": "duplicate"}).status_code == 409
    refund(gateway, payment, amount=200)
    assert len(stripe.writes) == 2


def test_a_refusal_with_a_code_we_do_not_know_keeps_stripes_words_from_the_customer(gateway, stripe):
    stripe.answers(error(400, "Set reverse_transfer and try again.", code="a_new_code"))

    effect = refund(gateway, stripe.payment(), "rejected")

    assert say(effect) == f"I couldn't refund your payment: the payment provider refused the request. {RECOVERY}"
    assert effect["detail"].endswith("Stripe says: Set reverse_transfer and try again.")


def test_without_a_customer_a_refund_needs_no_right_to_read_payments(gateway, stripe):
    payment = stripe.payment()
    stripe.reads_get = stripe.forbidden

    effect = refund(gateway, payment, "acknowledged", amount=1250, reason="duplicate")

    (write,) = stripe.writes
    marker = {"metadata[readback_effect]": effect["id"]}
    assert write.form == {"payment_intent": payment, "amount": "1250", "reason": "duplicate", **marker}


def test_a_customer_who_cannot_be_checked_holds_the_refund(gateway, stripe):
    stripe.reads_get = stripe.forbidden

    effect = gateway.submit("stripe.refund", {"payment": stripe.payment(), "customer": "cus_ada"}, wait_ms=0)

    assert gateway.until(effect, lambda effect: effect["reason"] == "unreachable")["gate"]["kind"] == "before"
    assert stripe.writes == []


def test_a_refund_that_the_caller_made_is_verified_by_its_id_and_its_customer(gateway, stripe):
    ours, another, eves = (
        {"reference": stripe.refund({"payment_intent": stripe.payment(customer=name)}).body["id"]}
        for name in ("cus_ada", "cus_ada", "cus_eve")
    )

    for performed in (ours, another):
        effect = confirmed(gateway, "stripe.verify_refund", {}, performed=performed)
        assert say(effect).startswith("Your refund of $50.00 has been issued.")
    effect = contradicted(gateway, "stripe.verify_refund", {"customer": "cus_ada"}, performed=eves)

    assert differing(effect) == ["customer"]
    assert (gateway.post("stripe.verify_refund", {}).status_code, stripe.writes) == (422, [])


def test_another_amount_is_a_duplicate_while_the_first_refund_is_unknown(gateway, stripe):
    payment, stripe.reads_get = stripe.payment(), Reply(503)
    stripe.writes_then(HANG_UP)
    refund(gateway, payment, "unknown", amount=100)

    assert gateway.post("stripe.refund", {"payment": payment, "amount": 101}).status_code == 409


def test_a_second_credit_waits_for_an_operator(gateway, stripe):
    values = {"customer": stripe.customer(), "amount": 500, "currency": "usd"}
    confirmed(gateway, "stripe.credit_balance", values)

    outcome(gateway, "stripe.credit_balance", values, "awaiting_approval", allow_duplicate=True)

    assert [write.form["amount"] for write in stripe.writes] == ["-500"]


@pytest.mark.parametrize(
    ("values", "quantity"), [({"price": "price_basic", "quantity": 5}, 5), ({"price": "price_usage"}, None)]
)
def test_a_new_quantity_is_set_and_a_metered_price_gets_none(gateway, stripe, values, quantity):
    confirmed(gateway, "stripe.change_subscription", {"subscription": stripe.subscription(), **values})

    assert [item.get("quantity") for item in stripe.record["items"]["data"]] == [quantity]


def test_a_declined_card_leaves_the_plan_as_it_is(gateway, stripe):
    stripe.answers(error(402, "Your card was declined.", "card_error", code="card_declined"))

    effect = rejected(
        gateway, "stripe.change_subscription", {"subscription": stripe.subscription(), "price": "price_pro"}
    )

    assert say(effect).startswith("I couldn't change your subscription: the card was declined.")
    assert stripe.writes[0].form["payment_behavior"] == "error_if_incomplete"


def test_a_pause_that_has_run_its_course_raises_no_alarm(gateway, stripe):
    values = {"subscription": stripe.subscription(), "resumes_at": "2094-03-02T15:00:00Z"}
    effect = confirmed(gateway, "stripe.pause_subscription", values)

    later = {"date": "Wed, 03 Mar 2094 00:00:00 GMT"}
    stripe.reads_get = Reply(200, stripe.record | {"pause_collection": None}, later)

    assert after_settling(gateway, effect)["status"] == "confirmed"


def test_ending_a_subscription_supersedes_its_pause_and_its_cancellation(gateway, stripe):
    values = {"subscription": stripe.subscription()}
    paused = confirmed(gateway, "stripe.pause_subscription", values)
    assert say(paused) == "Payments for your subscription are paused."
    canceled = confirmed(gateway, "stripe.cancel_subscription", values)

    confirmed(gateway, "stripe.end_subscription", values)

    for effect in (paused, canceled):
        gateway.until(effect, "superseded", never=ALARMS)
