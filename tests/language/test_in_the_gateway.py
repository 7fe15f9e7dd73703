"""The words that a running gateway finds, where they depend on what its reads saw."""

import pytest

from tests.support.gateway import OPERATOR
from tests.support.shop import TOKEN, booking

VAN = {
    "name": "van",
    "path": "/{{ input.branch }}/records/van",
    "require": [{"that": "record.free", "else": "The van for {{ input.slot }} has left."}],
}
WORDING = {
    "attempt": "book your repair",
    "confirmed": "Your repair is booked with {{ before.van.driver }}.",
    "recovery": "I can ask {{ before.van.driver }} for another day.",
    "translations": {
        "es": {
            "attempt": "reservar su reparación",
            "confirmed": "Su reparación está reservada con {{ before.van.driver }}.",
            "phrases": {"The van for {1} has left.": "La furgoneta del {1} ya salió."},
        }
    },
}


@pytest.fixture(scope="module")
def gateway(shop, start_module_gateway):
    actions = {"book": booking(wording={"attempt": "book it"}), "visit": booking(before=[VAN], wording=WORDING)}
    connections = {"shop": {"base_url": shop.url, "auth": {"bearer": TOKEN}}}
    return start_module_gateway({"connections": connections, "actions": actions})


@pytest.mark.parametrize(
    ("language", "free", "state", "sentence"),
    [
        ("en", True, "done", "Your repair is booked with Dana."),
        ("es", True, "done", "Su reparación está reservada con Dana."),
        ("en", True, "refused", "I couldn't book your repair. I can ask Dana for another day."),
        ("en", False, "done", "I couldn't book your repair: the van for 12 has left."),
        ("es", False, "done", "No he podido reservar su reparación: la furgoneta del 12 ya salió."),
    ],
)
def test_wording_speaks_of_the_before_reads(gateway, branch, language, free, state, sentence):
    branch.records["van"] = {"id": "van", "free": free, "driver": "Dana"}
    branch.keeps_as(state=state)
    effect = gateway.submit("visit", {"branch": branch.name, "slot": "12"}, customer={"language": language})
    effect = gateway.until(effect, lambda one: one["status"] in ("confirmed", "contradicted", "canceled"))
    assert effect["claim"]["say"] == sentence


def test_a_mistyped_pick_is_never_spoken(gateway, branch):
    branch.answers()
    effect = gateway.until(gateway.submit("book", {"branch": branch.name, "slot": "1"}, wait_ms=0), "unknown")
    gateway.did(effect, "pick", {"reference": "B9999typo"}, OPERATOR)
    resolved = gateway.did(effect, "resolve", {"outcome": "happened", "note": "Rang the shop"}, OPERATOR)
    assert resolved["claim"]["say"] == "A colleague has confirmed that the request to book it went through."


def test_a_record_that_never_matched_is_not_said_to_have_changed(gateway, branch):
    branch.keeps_as(slot="2")
    effect = gateway.until(gateway.submit("book", {"branch": branch.name, "slot": "1"}), "contradicted")
    gateway.did(effect, "resolve", {"outcome": "happened", "note": "Close enough"}, OPERATOR)
    branch.records[effect["reference"]]["slot"] = "3"
    effect = gateway.until(gateway.did(effect, "recheck"), "contradicted")
    assert effect["claim"]["say"] == "I tried to book it, but the slot didn't come out as requested."
