"""`creates`, `changes` and `ends`: a later write to a record that an effect made."""

import pytest

from tests.support import shop as shops
from tests.support.gateway import OPERATOR
from tests.support.http import Reply

TIMING = shops.TIMING | {"settle": "100ms", "watch": []}


@pytest.fixture(scope="module")
def gateway(shop, start_module_gateway):
    change = shops.update(timing=TIMING, changes="{{ input.record }}")
    cancel = change | {"ends": True, "replaces": False}
    actions = {
        "book": shops.booking(timing=TIMING, creates="account {{ reference }} at {{ input.branch }}"),
        "change": change,
        "cancel": cancel,
        "guarded": cancel | {"approval": {}},
        "misnamed": cancel | {"subject": "invoice {{ input.record }}"},
    }
    return start_module_gateway(shops.config(shop, actions))


@pytest.fixture
def book(gateway, branch):
    return lambda **options: gateway.post("book", {"branch": branch.name, "slot": "9:00", "price": 5}, **options)


@pytest.fixture
def then(gateway, branch):
    def submit(action, record, wanted="confirmed", who="support-agent", **fields):
        values = {"branch": branch.name, "record": record, "fields": fields or {"state": "refused"}}
        return gateway.until(gateway.submit(action, values, wait_ms=3000 * (wanted == "confirmed"), who=who), wanted)

    return submit


def test_the_answer_to_a_cancellation_finds_the_booking_superseded_and_free_to_be_made_again(
    gateway, branch, book, then
):
    booking = book().json()

    then("cancel", booking["reference"])

    assert (booking["status"], gateway.get(booking)["status"]) == ("confirmed", "superseded")
    assert (book().json()["status"], len(branch.writes)) == ("confirmed", 3)


@pytest.mark.parametrize(
    ("action", "wanted", "who"),
    [
        ("guarded", "awaiting_approval", "support-agent"),
        ("cancel", "confirmed", "other-agent"),
        ("misnamed", "confirmed", "support-agent"),
    ],
)
def test_unsent_write_another_tenants_and_another_subjects_excuse_nothing(
    gateway, branch, book, then, action, wanted, who
):
    booking = book().json()
    then(action, booking["reference"], wanted, who)

    branch.records[booking["reference"]]["state"] = "refused"

    assert gateway.until(gateway.did(booking, "recheck"), "contradicted")["handoff"]["cause"] == "bad_news"


def test_write_in_doubt_excuses_a_difference_only_until_it_is_known_not_to_have_happened(gateway, branch, book, then):
    booking = book().json()
    branch.on_update = lambda name, body: None
    change = then("change", booking["reference"], "unknown", slot="10:00")
    branch.records[booking["reference"]]["slot"] = "17:00"
    assert gateway.did(booking, "recheck")["status"] == "confirmed"

    gateway.did(change, "resolve", {"outcome": "did_not_happen", "note": "Looked."}, OPERATOR)

    assert gateway.until(booking, "contradicted")["reason"] == "changed_later"


def test_change_of_every_field_neither_hides_a_deletion_nor_lets_a_twin_through(gateway, branch, book, then):
    booking = book().json()
    then("change", booking["reference"], slot="10:00", price=6)
    assert (gateway.did(booking, "recheck")["status"], book().status_code) == ("confirmed", 409)

    branch.records.clear()

    assert gateway.until(gateway.did(booking, "recheck"), "contradicted")["reason"] == "changed_later"
    assert len(branch.writes) == 2


def test_record_that_was_changed_before_it_was_read_is_not_confirmed_and_not_made_twice(gateway, branch, book, then):
    branch.on_read = lambda name: branch.fetch(name) if len(branch.writes) > 1 else Reply(403)
    booking = gateway.until(book(wait_ms=0).json(), "acknowledged")

    then("change", booking["reference"], slot="10:00")

    booking = gateway.until(booking, lambda now: now["settled"], never={"confirmed", "contradicted"})
    assert (booking["reason"], booking["handoff"]) == ("nothing_to_compare", None)
    assert (book().status_code, len(branch.writes)) == (409, 2)


def test_change_from_before_the_create_excuses_nothing(gateway, branch, book, then):
    then("change", "OLD", slot="17:00", price=5, state="done")
    branch.answers(Reply(200, {"id": "OLD"}))

    assert gateway.until(book().json(), "contradicted")["reason"] == "mismatch"
