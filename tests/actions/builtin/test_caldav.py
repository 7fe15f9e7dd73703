"""What needs no real server. tests/providers/test_radicale.py has the rest."""

import pytest

from tests.actions.builtin.steps import confirmed, event, rejected, replies, say, stopped

CREATE, MOVE, CANCEL = (f"caldav.{verb}_event" for verb in ("create", "move", "cancel"))
TIMES = {"start": "2027-03-01T17:30:00Z", "end": "2027-03-01T18:30:00Z"}


@pytest.mark.parametrize(
    ("times", "why"),
    [
        ({"end": "2027-03-02T14:00:00Z"}, "the end must be after the start"),
        ({"end": "2027-03-03"}, "must both be dates, or both have a time"),
    ],
)
def test_times_that_make_no_span_are_refused_unsent(gateway, caldav, times, why):
    reply = gateway.post(CREATE, event(**times))

    assert (reply.status_code, caldav.writes) == (422, [])
    assert why in reply.text


@pytest.mark.parametrize("name", ["../other/1.ics", "a/b.ics", "..", ""])
def test_name_that_is_not_one_events_is_refused(gateway, name):
    assert gateway.post(CANCEL, {"event": name}).status_code == 422


def test_event_may_move_onto_its_own_time_and_that_of_free_or_canceled_ones(gateway, caldav):
    caldav.add("TRANSP:TRANSPARENT")
    caldav.add("STATUS:CANCELLED")

    confirmed(gateway, MOVE, {"event": caldav.add()["name"], **TIMES})

    assert stopped(gateway, CREATE, event(**TIMES)) == "That time is not available"


@pytest.mark.parametrize(("action", "values"), [(MOVE, TIMES), (CANCEL, {})])
def test_event_that_changed_after_its_check_is_left_alone(gateway, caldav, action, values):
    name = caldav.add()["name"]
    caldav.before_write(lambda: caldav.edit("Fitting", "Alteration"))

    assert ": the event has just been changed by someone else." in say(
        rejected(gateway, action, {"event": name, **values})
    )


def test_event_that_someone_else_has_just_deleted_is_canceled_all_the_same(gateway, caldav):
    name = caldav.add()["name"]
    caldav.before_write(caldav.records.clear)

    assert replies(gateway, confirmed(gateway, CANCEL, {"event": name})) == ["unknown"]
