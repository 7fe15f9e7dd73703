import pytest

from tests.actions.builtin.fakes.google import error
from tests.actions.builtin.steps import (
    ALARMS,
    address,
    after_settling,
    confirmed,
    differing,
    event,
    outcome,
    rejected,
    replies,
    reread,
    say,
)

RECOVERY = "I can ask a colleague to arrange it with you."
ATTEMPT = "schedule “Fitting” for Tuesday, March 2 at 9:00 AM Eastern Standard Time"
CREATE, MOVE, CANCEL = (f"google_calendar.{verb}_event" for verb in ("create", "move", "cancel"))
ALL_DAY = {"start": "2027-03-02", "end": "2027-03-03"}


def schedule(gateway, status="confirmed", **changes):
    return outcome(gateway, CREATE, event(**changes), status, customer={"timezone": "America/New_York"})


def test_an_event_is_confirmed_in_the_customers_zone_whatever_the_calendars(gateway, google_calendar):
    effect = schedule(gateway, attendees=[address().upper(), address()], location="Shop 2", description="Tea & cake")

    assert say(effect) == "“Fitting” is on the calendar for Tuesday, March 2 at 9:00 AM Eastern Standard Time."
    assert google_calendar.record["start"] == {"dateTime": "2027-03-02T06:00:00-08:00", "timeZone": "America/New_York"}
    assert google_calendar.record["description"] == "Tea & cake"
    assert google_calendar.writes[0].query == {"sendUpdates": "all"}


def test_an_event_needs_no_guests_and_no_zone(gateway, google_calendar):
    values = {key: value for key, value in event().items() if key != "attendees"}

    effect = outcome(gateway, CREATE, values, "confirmed")

    assert say(effect) == "“Fitting” is on the calendar for Tuesday, March 2 at 3:00 PM UTC+01:00."
    schedule(gateway, summary="Stocktaking", attendees=[])


def test_notes_are_never_rendered_as_html(gateway, google_calendar):
    schedule(gateway, description='<a href="https://example.com">Pay here</a>')

    assert google_calendar.record["description"] == '&lt;a href="https://example.com"&gt;Pay here&lt;/a&gt;'


def test_a_guest_under_another_spelling_of_a_gmail_address_is_the_same_guest(gateway, google_calendar):
    google_calendar.stores_next_as(attendees=[{"email": "adalane@gmail.com"}, {"displayName": "Room 2"}])

    assert not schedule(gateway, attendees=["Ada.Lane@googlemail.com"])["mismatches"]


def test_an_end_before_the_start_is_refused_in_plain_words(gateway, google_calendar):
    effect = schedule(gateway, "rejected", end="2027-03-02T14:00:00+01:00")

    assert say(effect) == f"I couldn't {ATTEMPT}: the end is not after the start. {RECOVERY}"


@pytest.mark.parametrize("start", ["2027-03-02T15:00:00", "2027-02-30T15:00:00Z", "2027-02-30", "tomorrow at 3"])
def test_a_start_that_is_not_an_instant_is_refused_before_sending(gateway, google_calendar, start):
    assert gateway.post(CREATE, event(start=start)).status_code == 422
    assert not google_calendar.writes


@pytest.mark.parametrize(
    ("dropped", "changes", "field", "label"),
    [
        (["location"], {}, "location", "location"),
        (["description"], {}, "description", "description"),
        ((), {"start": {"dateTime": "2027-03-02T15:00:00Z"}}, "start", "start time"),
        ((), {"end": {"date": "2027-03-03"}}, "end", "end time"),
    ],
)
def test_an_event_that_differs_is_a_mismatch(gateway, google_calendar, dropped, changes, field, label):
    google_calendar.stores_next_as(*dropped, **changes)

    effect = schedule(gateway, "contradicted", location="Shop 2", description="Bring the receipt")

    assert differing(effect) == [field]
    assert f"the {label} didn't come out as requested." in say(effect)


def test_a_partial_guest_list_proves_nothing_and_a_tentative_event_is_pending(gateway, google_calendar):
    google_calendar.stores_next_as(attendeesOmitted=True, status="tentative")
    effect = after_settling(gateway, schedule(gateway, "acknowledged"))
    assert effect["status"] == "acknowledged"

    google_calendar.record["attendeesOmitted"] = False
    effect = reread(gateway, effect, "pending")
    google_calendar.record["status"] = "confirmed"
    reread(gateway, effect, "confirmed")


def test_an_id_that_is_already_taken_leads_to_the_event_and_not_to_a_refusal(gateway, google_calendar):
    google_calendar.writes_then(error(409, "duplicate", "The requested identifier already exists."))

    assert schedule(gateway)["reference"] == google_calendar.record["id"]


def test_the_same_guests_at_the_same_instant_are_a_duplicate_under_any_title(gateway, google_calendar):
    guest = address()
    schedule(gateway, attendees=[guest])

    reworded = event(summary="Suit fitting", start="2027-03-02T14:00:00Z", attendees=[guest.upper()])
    assert gateway.post(CREATE, reworded).status_code == 409


def test_an_all_day_event_is_on_its_day_in_every_zone(gateway, google_calendar):
    effect = schedule(gateway, **ALL_DAY)

    assert say(effect) == "“Fitting” is on the calendar for Tuesday, March 2."
    assert google_calendar.record["start"] == {"date": "2027-03-02"}


def test_moving_and_canceling_an_event_of_ours_raises_no_alarm(gateway, google_calendar):
    made = schedule(gateway)

    moved = confirmed(gateway, MOVE, {"event_id": made["reference"], **ALL_DAY})
    assert google_calendar.record["end"].keys() == {"date", "timeZone"}
    assert after_settling(gateway, made)["status"] in ("confirmed", "superseded")
    confirmed(gateway, CANCEL, {"event_id": made["reference"]})

    for effect in (made, moved):
        gateway.until(effect, "superseded", never=ALARMS)


@pytest.mark.parametrize(("action", "values"), [(MOVE, ALL_DAY), (CANCEL, {})])
def test_an_event_that_changed_after_its_check_is_left_alone(gateway, google_calendar, action, values):
    held = google_calendar.add()
    google_calendar.before_write(lambda: held.update(etag='"2"'))

    effect = rejected(gateway, action, {"event_id": held["id"], **values})

    assert ": the event has just been changed by someone else." in say(effect)


def test_an_event_that_someone_else_has_just_deleted_is_canceled_all_the_same(gateway, google_calendar):
    held = google_calendar.add()
    google_calendar.before_write(google_calendar.delete)

    assert replies(gateway, confirmed(gateway, CANCEL, {"event_id": held["id"]})) == ["unknown"]
