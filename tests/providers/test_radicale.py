"""The CalDAV actions against a real Radicale, which respells what it stores."""

import re

import icalendar
import pytest

from app.commands.live import check_live
from app.config.load import load
from tests.actions.builtin.steps import (
    ALARMS,
    after_settling,
    confirmed,
    contradicted,
    differing,
    event,
    matched_by,
    reversed_later,
    say,
    stopped,
)
from tests.providers.proxy import FaultProxy, action, connection

USER = {"username": "desk", "password": "radicale-secret-0123456789"}
CALENDAR = "/desk/work"
ICAL = {"content-type": "text/calendar"}
FROM_ANOTHER_APP = """BEGIN:VCALENDAR
VERSION:2.0
PRODID:-//Another app//EN
BEGIN:VEVENT
UID:not-its-name
DTSTAMP:20260101T000000Z
DTSTART;TZID=Europe/Berlin:20270301T090000
DURATION:PT1H
SEQUENCE:4
SUMMARY:Größe\\, Farbe
ATTENDEE;CN="Okafor, Ada";PARTSTAT=ACCEPTED:mailto:Ada@example.com
X-COLOUR:teal
BEGIN:VALARM
ACTION:DISPLAY
DESCRIPTION:Soon
TRIGGER:-PT15M
DURATION:PT5M
REPEAT:2
END:VALARM
END:VEVENT
END:VCALENDAR
"""
LATER = {"start": "2027-03-04T10:00:00-05:00", "end": "2027-03-04T10:45:00-05:00"}


@pytest.fixture(scope="module")
def proxy(radicale):
    with FaultProxy(radicale, "(PUT|DELETE) .*", auth=tuple(USER.values())) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def gateway(start_module_gateway, proxy):
    actions = {verb: action(f"caldav.{verb}_event") for verb in ("create", "move", "cancel")}
    actions["create"]["vars"] = {"organizer": "desk@example.com"}
    connections = {"caldav": connection("caldav", proxy.url + CALENDAR, basic=USER)}
    connections["account"] = connection("caldav", f"{proxy.url}/desk", basic=USER)
    actions["misplaced"] = action("caldav.create_event", connection="account")
    return start_module_gateway({"connections": connections, "actions": actions})


@pytest.fixture
def server(proxy):
    """With an empty calendar."""
    proxy.direct.delete(f"{CALENDAR}/")
    proxy.direct.request("MKCALENDAR", f"{CALENDAR}/").raise_for_status()
    return proxy.reset()


def held(server):
    return icalendar.Calendar.from_ical(server.direct.get(f"{CALENDAR}/").raise_for_status().content).walk("VEVENT")


@pytest.mark.parametrize("loses_reply", [False, True])
def test_event_is_made_moved_and_canceled_with_one_write_each(gateway, server, loses_reply):
    server.loses_reply = loses_reply
    notes = "Tea, cake; a \\ and 🎉\nEND:VEVENT\n" + "long " * 40 + "line"
    values = event(summary="Größe: 10, Farbe; blau", location="Shop 2, upstairs", description=notes)

    made = confirmed(gateway, "create", values)
    (stored,) = held(server)
    assert (stored["summary"], stored["description"]) == (values["summary"], notes)
    assert matched_by(gateway, made) == ("marker" if loses_reply else "reply")

    name = {"event": made["reference"], "attendee": values["attendees"][0]}
    moved = confirmed(gateway, "move", name | LATER)
    (stored,) = held(server)
    assert (stored.start.isoformat(), stored["description"]) == ("2027-03-04T15:00:00+00:00", notes)
    assert after_settling(gateway, made)["status"] in ("confirmed", "superseded")

    confirmed(gateway, "cancel", name)
    assert (held(server), [write.method for write in server.writes]) == ([], ["PUT", "PUT", "DELETE"])
    for effect in (made, moved):
        gateway.until(effect, "superseded", never=ALARMS)


def test_move_keeps_all_else_in_another_apps_event(gateway, server):
    server.direct.put(f"{CALENDAR}/a%20b@c.ics", content=FROM_ANOTHER_APP, headers=ICAL).raise_for_status()

    confirmed(gateway, "move", {"event": "a b@c.ics", "attendee": "ada@example.com", **LATER})

    (stored,) = held(server)
    assert (stored["summary"], stored["x-colour"], stored["sequence"]) == ("Größe, Farbe", "teal", 5)
    assert (stored["attendee"].params["cn"], stored.duration.seconds) == ("Okafor, Ada", 45 * 60)
    assert stored.walk("VALARM")[0]["duration"].dt.seconds == 300


def test_taken_time_is_found_across_zones_and_in_a_series(gateway, server):
    weekly = FROM_ANOTHER_APP.replace("SEQUENCE:4", "RRULE:FREQ=WEEKLY")
    server.direct.put(f"{CALENDAR}/weekly.ics", content=weekly, headers=ICAL).raise_for_status()

    clash = event(start="2027-03-08T08:30:00Z", end="2027-03-08T09:30:00Z")
    assert stopped(gateway, "create", clash) == "That time is not available"
    assert stopped(gateway, "cancel", {"event": "weekly.ics"}) == "The event is a whole series"
    assert stopped(gateway, "cancel", {"event": "other.ics"}) == "The event could not be found"
    assert server.writes == []
    confirmed(gateway, "create", event(start="2027-03-08T09:00:00Z", end="2027-03-08T09:30:00Z"))


def test_all_day_event_is_made_and_moved(gateway, server):
    made = confirmed(gateway, "create", event(start="2027-03-02", end="2027-03-03"))
    assert say(made) == "“Fitting” is on the calendar for Tuesday, March 2."

    confirmed(gateway, "move", {"event": made["reference"], "start": "2027-03-05", "end": "2027-03-07"})

    assert [(str(one.start), str(one.end)) for one in held(server)] == [("2027-03-05", "2027-03-07")]


def test_dropped_guest_is_a_difference(gateway, server):
    server.tamper = lambda content: re.sub(rb"ATTENDEE.*\n", b"", content)

    assert differing(contradicted(gateway, "create", event())) == ["attendees"]


def test_event_that_someone_deletes_is_taken_back(gateway, server):
    effect = confirmed(gateway, "create", event())

    server.direct.delete(f"{CALENDAR}/{effect['reference']}").raise_for_status()

    assert not reversed_later(gateway, effect)["claim"]["safe_to_retry"]


def test_probe_tells_a_calendar_from_the_account_that_holds_it(gateway, server):
    results = check_live(load(gateway.config_path), gateway.database_url, None)

    verdicts = {name: {one.health for one in found} for name, found in results.items()}
    assert verdicts == {"caldav": {"ok"}, "account": {"cannot read back"}}
