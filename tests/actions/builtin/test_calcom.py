from datetime import UTC, datetime, timedelta

import pytest

from tests.actions.builtin.fakes.calcom import BLOCKED_GUEST, HOST, NEEDS_APPROVAL, PLAIN, RECURRING, SEATED, error
from tests.actions.builtin.steps import (
    booking,
    compared,
    confirmed,
    contradicted,
    differing,
    outcome,
    rejected,
    replies,
    reread,
    say,
    stopped,
    unsettled,
)
from tests.support.http import HANG_UP, Reply

BOOK, MOVE, CANCEL = (f"calcom.{verb}_booking" for verb in ("create", "move", "cancel"))
OUT_OF_RANGE = "It is too soon (violating the minimum booking notice) or too far in the future"
MONDAY, TUESDAY = datetime(2027, 3, 1, 14, tzinfo=UTC), "2027-03-02T14:00:00Z"


def test_booking_is_confirmed_in_the_customers_time_zone(gateway, calcom):
    values = booking(start="2031-03-04T21:00:00+01:00", guests=["Bo@example.com", HOST], length_minutes=45, notes="Hi")
    effect = confirmed(gateway, BOOK, values, customer={"timezone": "America/New_York"})
    assert say(effect) == "Your appointment is booked for Tuesday, March 4 at 3:00 PM Eastern Standard Time."
    assert effect["reference"] == calcom.record["uid"]
    (write,) = calcom.writes
    assert write.json["attendee"]["timeZone"] == "America/New_York"
    assert compared(gateway, effect) == ["attendee", "event_type_id", "guests", "length_minutes", "notes", "start"]


def test_taken_time_is_refused(gateway):
    confirmed(gateway, BOOK, booking(start="2031-05-06T09:00:00Z"))
    assert say(rejected(gateway, BOOK, booking(start="2031-05-06T09:00:00Z"))) == (
        "I couldn't book your appointment for Tuesday, May 6 at 9:00 AM UTC: that time is not available. "
        "I can look for another time."
    )


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        (PLAIN, error(409, "booking_conflict_error")),
        (PLAIN, error(400, "Missing payment credentials")),
        (PLAIN, error(400, "Stripe: Payment method could not be collected")),
        (PLAIN, Reply(409, b"Conflict")),
        (RECURRING, error(400, OUT_OF_RANGE)),
    ],
)
def test_error_that_can_follow_a_saved_booking_is_no_refusal(gateway, calcom, kind, reply):
    calcom.writes_then(reply)
    assert replies(gateway, confirmed(gateway, BOOK, booking(kind))) == ["unknown"]


def test_single_booking_out_of_range_and_series_at_a_taken_time_are_refused(gateway, calcom):
    calcom.answers(error(400, OUT_OF_RANGE))
    assert ": that time is too soon or too far ahead." in say(rejected(gateway, BOOK, booking()))
    taken = confirmed(gateway, BOOK, booking())["input"]["start"]
    assert ": that time is not available." in say(rejected(gateway, BOOK, booking(RECURRING, start=taken)))


def test_unknown_event_type_is_our_own_fault(gateway):
    assert rejected(gateway, BOOK, booking(99))["reason"] == "gateway_misconfigured"


def test_same_slot_in_another_offset_is_a_duplicate(gateway):
    values = booking(start="2031-06-03T09:00:00Z")
    confirmed(gateway, BOOK, values)
    assert gateway.post(BOOK, values | {"start": "2031-06-03T11:00:00+02:00", "notes": "Again"}).status_code == 409


def test_guest_and_note_that_calcom_drops_are_mismatches(gateway, calcom):
    calcom.after_write(lambda: calcom.record["bookingFieldsResponses"].clear())
    effect = contradicted(gateway, BOOK, booking(guests=[BLOCKED_GUEST], notes="Step-free, please"))
    assert "the guest list and note didn't come out as requested." in say(effect)
    assert not effect["claim"]["safe_to_retry"]


@pytest.mark.parametrize("status", ["pending", "awaiting_host", "something_new"])
def test_booking_is_pending_until_the_host_accepts(gateway, calcom, status):
    calcom.after_write(lambda: calcom.record.update(status=status))
    effect = unsettled(gateway, BOOK, booking(NEEDS_APPROVAL), "pending")
    assert say(effect).endswith("isn't confirmed yet. Please don't count on that time until it's confirmed.")
    calcom.record["status"] = "accepted"
    reread(gateway, effect, "confirmed")


def test_booking_that_the_host_declines_may_be_tried_again(gateway, calcom):
    effect = gateway.until(gateway.submit(BOOK, booking(NEEDS_APPROVAL), wait_ms=0), "pending")
    calcom.record["status"] = "rejected"
    effect = gateway.until(effect, "contradicted", never=("confirmed",))
    assert ": the host declined the booking." in say(effect)
    assert effect["claim"]["safe_to_retry"]


def test_rescheduled_booking_is_another_time_and_not_a_failure(gateway, calcom):
    calcom.after_write(lambda: calcom.record.update(status="cancelled", rescheduledToUid="other"))
    effect = contradicted(gateway, BOOK, booking())
    assert "the time didn't come out as requested." in say(effect)
    assert not effect["claim"]["safe_to_retry"]


@pytest.mark.parametrize("kind", [PLAIN, SEATED, RECURRING])
@pytest.mark.parametrize("is_lost", [False, True])
def test_each_kind_of_booking_is_confirmed_with_one_write(gateway, calcom, kind, is_lost):
    values = booking(kind)
    start = datetime.fromisoformat(values["start"])
    for _ in range(100):
        calcom.add(kind, start + timedelta(hours=1), status="cancelled", metadata=None)
    if kind == SEATED:
        calcom.add(kind, start, attendees=[{"email": "first@example.com", "metadata": {}}])
    if is_lost:
        calcom.writes_then(HANG_UP)
    effect = confirmed(gateway, BOOK, values)
    assert datetime.fromisoformat(calcom.records[effect["reference"]]["start"]) == start
    assert len(calcom.writes) == 1


def test_someone_elses_booking_of_the_slot_is_not_taken_for_ours(gateway, calcom):
    values = booking()
    calcom.add(PLAIN, datetime.fromisoformat(values["start"]), metadata=None, attendees=[{"email": "bo@example.com"}])
    calcom.answers(HANG_UP)
    assert unsettled(gateway, BOOK, values, "unknown")["reason"] == "not_found"
    assert len(calcom.writes) == 1


def test_hidden_attendees_are_unchecked(gateway, calcom):
    calcom.after_write(lambda: calcom.record.update(attendees=[]))
    effect = unsettled(gateway, BOOK, booking(SEATED), "acknowledged")
    assert "the attendees are hidden" in gateway.evidence(effect, "read")[-1]["data"]["error"]


def test_full_event_is_a_plain_refusal(gateway, calcom):
    calcom.answers(error(409, "No more seats left at this seated booking."))
    assert ": there are no seats left at that time." in say(rejected(gateway, BOOK, booking(SEATED)))


@pytest.mark.parametrize("kind", [RECURRING, SEATED])
def test_canceled_booking_that_may_have_been_moved_is_not_safe_to_retry(gateway, calcom, kind):
    calcom.after_write(lambda: [one.update(status="cancelled") for one in calcom.records.values()])
    effect = contradicted(gateway, BOOK, booking(kind))
    assert (differing(effect), effect["claim"]["safe_to_retry"]) == (["start"], False)


def test_move_to_a_taken_time_is_refused(gateway, calcom):
    calcom.add(PLAIN, datetime.fromisoformat(TUESDAY))
    effect = rejected(gateway, MOVE, {"booking_uid": calcom.add(PLAIN, MONDAY)["uid"], "start": TUESDAY})
    assert ": that time is not available." in say(effect)


def test_move_that_the_host_declines_does_not_suggest_that_the_old_time_stands(gateway, calcom):
    values = {"booking_uid": calcom.add(NEEDS_APPROVAL, MONDAY)["uid"], "start": TUESDAY}
    effect = outcome(gateway, MOVE, values, "pending")
    calcom.change(status="rejected")
    claim = reread(gateway, effect, "contradicted")["claim"]
    assert ("failed" in claim["may_assert"], claim["safe_to_retry"]) == (False, False)


def test_uid_of_a_series_cancels_nothing(gateway, calcom):
    calcom.add(RECURRING, MONDAY)
    assert (stopped(gateway, CANCEL, {"booking_uid": "series"}), calcom.writes) == ("The booking is a whole series", [])
