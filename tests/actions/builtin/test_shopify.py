import pytest

from tests.actions.builtin.fakes.shopify import failure, transaction
from tests.actions.builtin.steps import (
    ALARMS,
    after_settling,
    compared,
    confirmed,
    contradicted,
    differing,
    last_read,
    new_address,
    rejected,
    replies,
    reread,
    say,
    unsettled,
)
from tests.support.http import HANG_UP, Reply

MOVE, CANCEL, REFUND = "shopify.change_shipping_address", "shopify.cancel_order", "shopify.refund_order"


def test_address_is_confirmed_although_shopify_respells_it(gateway, shopify):
    order = shopify.add()
    values = new_address(order, city="YORK", zip="yo17hh", company='"} { shop { name }', phone="+447700900123")
    effect = confirmed(gateway, MOVE, values)
    assert say(effect).startswith("The shipping address on order 1001 is now 12 Mill Lane, YORK.")
    assert len(compared(gateway, effect)) == 9
    assert (order["shippingAddress"]["address2"], order["shippingAddress"]["company"]) == (None, '"} { shop { name }')


def test_user_error_beside_an_order_is_a_refusal(gateway, shopify):
    order = shopify.add()
    assert say(rejected(gateway, MOVE, new_address(order, zip=""))) == (
        "I couldn't change the shipping address on your order: Enter a postal code. "
        "I can ask a colleague what can still be done about the delivery."
    )


@pytest.mark.parametrize(
    "reply", [failure("ACCESS_DENIED", {"orderUpdate": None}), Reply(402, {"errors": "Unavailable Shop"}), None]
)
def test_mutation_that_never_ran_is_refused_without_shopifys_words(gateway, shopify, reply):
    order = shopify.add()
    if reply:
        shopify.answers(reply)
    effect = rejected(gateway, MOVE, new_address(order, country_code="UK"))
    assert "because of a problem on our side" in say(effect)
    assert effect["detail"]


def test_old_apartment_that_stays_on_the_new_street_is_a_mismatch(gateway, shopify):
    order = shopify.add()
    shopify.after_write(lambda: order["shippingAddress"].update(address2="Flat 9", provinceCode="NV"))
    effect = contradicted(gateway, MOVE, new_address(order, country_code="US", province_code="CA"))
    assert "the apartment or suite and state or province didn't come out as requested." in say(effect)


def test_order_with_no_address_is_a_mismatch_and_one_with_a_hidden_address_is_unchecked(gateway, shopify):
    order = shopify.add()
    shopify.after_write(lambda: order.update(shippingAddress=None))
    assert "address1" in differing(contradicted(gateway, MOVE, new_address(order)))
    assert not unsettled(gateway, MOVE, new_address(shopify.add(redacted=True)), "acknowledged")["mismatches"]


@pytest.mark.parametrize("status", ["IN_PROGRESS", "PARTIALLY_FULFILLED", "SOMETHING_NEW"])
def test_change_while_a_warehouse_has_the_order_stays_pending(gateway, shopify, status):
    order = shopify.add(displayFulfillmentStatus=status)
    effect = unsettled(gateway, MOVE, new_address(order), "pending")
    assert say(effect).endswith("Until it's confirmed, the order may still go to the old address.")
    order["displayFulfillmentStatus"] = "FULFILLED"
    assert after_settling(gateway, effect)["status"] == "pending"


@pytest.mark.parametrize("is_lost", [False, True])
def test_shipping_or_canceling_after_the_change_is_no_alarm(gateway, shopify, is_lost):
    order = shopify.add()
    if is_lost:
        shopify.writes_then(HANG_UP)
    effect = confirmed(gateway, MOVE, new_address(order))
    statuses = ({"displayFulfillmentStatus": status} for status in ("IN_PROGRESS", "FULFILLED"))
    for change in (*statuses, {"cancelledAt": "2026-01-02T03:04:05Z"}):
        order.update(change)
        effect = reread(gateway, effect)
        result = last_read(gateway, effect)["result"]
        assert (effect["status"], result) == ("confirmed", "could_not_check" if is_lost else "matched")


@pytest.mark.parametrize(
    "reply",
    [
        failure("INTERNAL_SERVER_ERROR"),
        failure("ACCESS_DENIED", {"orderUpdate": {"order": None, "userErrors": []}}),
        Reply(200, {"errors": [{"message": "Timeout"}]}),
        Reply(200, b"<html>"),
    ],
)
def test_address_change_with_no_clear_reply_is_confirmed_by_its_state(gateway, shopify, reply):
    order = shopify.add()
    shopify.writes_then(reply)
    assert replies(gateway, confirmed(gateway, MOVE, new_address(order))) == ["unknown"]
    assert len(shopify.writes) == 1


@pytest.mark.parametrize("errors", ["Exceeded 2 calls per second", [{"message": "Throttled"}]])
def test_throttling_that_comes_as_429_is_waited_out(gateway, shopify, errors):
    order = shopify.add()
    shopify.answers(Reply(429, {"errors": errors}))
    assert replies(gateway, confirmed(gateway, MOVE, new_address(order))) == ["not_delivered", "accepted"]


def test_later_address_with_fewer_parts_supersedes(gateway, shopify):
    order = shopify.add()
    first = confirmed(gateway, MOVE, new_address(order, country_code="US", province_code="CA", phone="+14155550123"))
    confirmed(gateway, MOVE, new_address(order) | {"order_id": order["id"].rpartition("/")[2]})
    gateway.until(first, "superseded", never=ALARMS)


def test_order_that_ships_between_the_check_and_the_change_is_not_confirmed(gateway, shopify):
    order = shopify.add()
    shopify.before_write(lambda: order.update(displayFulfillmentStatus="FULFILLED"))
    effect = contradicted(gateway, MOVE, new_address(order))
    assert say(effect).startswith(
        "I couldn't change the shipping address on your order: the order has already shipped."
    )


def test_lost_reply_for_an_order_that_has_since_shipped_is_never_confirmed(gateway, shopify):
    order = shopify.add()
    shopify.writes_then(HANG_UP, lambda: order.update(displayFulfillmentStatus="FULFILLED"))
    assert not unsettled(gateway, MOVE, new_address(order), "unknown")["settled"]


@pytest.mark.parametrize("status", ["ON_HOLD", "SCHEDULED"])
def test_hold_confirms_only_if_no_part_has_shipped(gateway, shopify, status):
    whole, rest = (
        shopify.add(displayFulfillmentStatus=status, fulfillments=[{"status": part}])
        for part in ("CANCELLED", "SUCCESS")
    )
    confirmed(gateway, MOVE, new_address(whole))
    unsettled(gateway, MOVE, new_address(rest), "pending")


def test_owner_that_the_app_may_not_see_holds_the_change(gateway, shopify):
    effect = gateway.submit(MOVE, new_address(shopify.add(redacted=True)) | {"email": "ada@example.com"}, wait_ms=0)
    assert gateway.until(effect, lambda effect: effect["reason"] == "unreachable")["gate"]["kind"] == "before"
    assert shopify.writes == []


def test_cancellation_is_pending_until_the_order_shows_it(gateway, shopify):
    order = shopify.add(redacted=True)
    shopify.stores_next_as(cancelledAt=None)
    effect = unsettled(gateway, CANCEL, {"order_id": order["id"]}, "pending")
    order["cancelledAt"] = "2026-01-02T03:04:05Z"
    reread(gateway, effect, "confirmed")


def test_internal_error_among_the_user_errors_is_no_refusal(gateway, shopify):
    errors = [{"code": "INTERNAL_ERROR", "message": "Unexpected internal error happened."}]
    shopify.writes_then(Reply(200, {"data": {"orderCancel": {"jobResult": None, "userErrors": errors}}}))
    assert replies(gateway, confirmed(gateway, CANCEL, {"order_id": shopify.add()["id"]})) == ["unknown"]


def test_refund_follows_a_cancellation_and_takes_the_last_cent_of_the_captured_payment(gateway, shopify):
    capture = transaction("CAPTURE", "50.0")
    earlier = [transaction("REFUND", *one, capture["id"]) for one in (("30.01", "SUCCESS"), ("19.99", "FAILURE"))]
    order = shopify.add(transactions=[transaction("AUTHORIZATION", "50.0"), capture, *earlier])
    first = gateway.submit(CANCEL, {"order_id": order["id"]}, wait_ms=0)

    confirmed(gateway, REFUND, {"order_id": order["id"], "amount": 19.99, "currency": "USD"}, after=[first["id"]])

    (sent,) = shopify.writes[1].json["variables"]["input"]["transactions"]
    assert (sent["amount"], sent["parentId"]) == ("19.99", capture["id"])


@pytest.mark.parametrize("status", ["PENDING", "ERROR", "UNKNOWN"])
def test_refund_whose_money_may_not_have_moved_is_pending(gateway, shopify, status):
    shopify.after_write(lambda: shopify.record["transactions"]["nodes"][0].update(status=status))
    unsettled(gateway, REFUND, {"order_id": shopify.add()["id"], "amount": 5, "currency": "USD"}, "pending")


def test_fraction_of_a_cent_is_refused_unsent(gateway, shopify):
    reply = gateway.post(REFUND, {"order_id": shopify.add()["id"], "amount": 19.999, "currency": "USD"})
    assert (reply.status_code, shopify.writes) == (422, [])
    assert "more decimal places than USD has" in reply.text
