"""Pausing and resuming from the console."""

import pytest

from tests.interfaces.console.support import LIMITED, signed_in


@pytest.mark.parametrize(("kind", "name"), [("connection", "shop"), ("action", "book")])
def test_a_pause_holds_writes_and_shows_a_banner_until_it_is_resumed(gateway, desk, branch, kind, name):
    paused = desk.submit(desk.open("/console/pauses").form("pause", name=name), act="pause", note="Their outage.")
    effect = gateway.submit("book", {"branch": branch.name, "slot": "noon"}, wait_ms=0)
    gateway.until(effect, lambda effect: effect["reason"] == "paused")

    assert "By desk, just now: Their outage." in paused.text and branch.writes == []
    for place in ("/console", "/console/search", effect):
        assert f"Writes are paused for {kind} {name}." in desk.open(place).text
    assert "Writes are paused" not in signed_in(gateway, "other-desk").open("/console").text

    desk.press(f"/console/pauses/resume?kind={kind}&name={name}", "resume")

    gateway.until(effect, "confirmed")
    assert "Writes are paused" not in desk.open("/console").text


def test_a_limited_key_is_offered_only_what_it_covers(gateway):
    operator = signed_in(gateway, LIMITED["token"])
    (form,) = [form for form in operator.open("/console/pauses").forms if form.acts]

    forced = operator.submit(form, act="pause", kind="connection", name="shop", note="Just because.")

    assert form.hidden["name"] == "book"
    assert forced.status == 403 and "Just because." in forced.text and gateway.read("/v1/pauses")["data"] == []


@pytest.mark.parametrize(
    ("fields", "status"), [({"name": "nothing"}, 404), ({"name": "\0"}, 422), ({"kind": "x"}, 400), ({"act": ""}, 400)]
)
def test_a_form_that_names_nothing_pauses_nothing(gateway, desk, fields, status):
    assert desk.submit(desk.open("/console/pauses").form("pause"), **{"act": "pause"} | fields).status == status
    assert gateway.read("/v1/pauses")["data"] == []
