"""A function that makes its own write, between a permit and a report."""

import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor

import pytest

from readback_client import AsyncReadback, NotSent, Readback, Refused, Unreachable
from tests.clients.rig import BOOKED
from tests.support.gateway import AGENT, OPERATOR, TOKENS


def sdk(branch, then=None, **changes):
    """Stands for a provider's SDK. `then` is raised after the write."""

    def book(branch_name, slot, marker, price=None):
        record = branch.keep({"slot": slot, "price": price, "tag": marker}, **changes)
        if then:
            raise then
        return record

    def write(branch: str, slot: str, marker: str, price: float | None = None) -> dict:
        """Books a repair."""
        return book(branch, slot, marker, price)

    return write


def performs(client, action="book", wait=30, **options):
    return client.performs(action, reference=lambda record: record["id"], wait=wait, **options)


def test_write_is_made_once_by_the_caller_and_read_back(chat, branch):
    book = performs(chat)(sdk(branch))
    effect, again = book(branch.name, "bay A"), book(branch.name, slot="bay A")
    assert (effect.status, effect.input) == ("confirmed", {"branch": branch.name, "slot": "bay A"})
    assert (list(branch.records.values()), branch.writes) == ([effect.result], [])
    assert (again.id, again.twin, again.result) == (effect.id, True, None)
    assert chat.reply(BOOKED) == BOOKED


def test_racing_calls_write_once(gateway, branch):
    with Readback(gateway.url, TOKENS[AGENT]) as client, ThreadPoolExecutor(6) as pool:
        book = performs(client)(sdk(branch))
        effects = list(pool.map(lambda _: book(branch.name, "bay A"), range(6)))
    assert ({effect.status for effect in effects}, len(branch.records)) == ({"confirmed"}, 1)


def test_functions_word_does_not_confirm(client, branch):
    assert performs(client)(sdk(branch, slot="elsewhere"))(branch.name, "bay A").status == "contradicted"


def test_error_after_the_write_is_unknown_and_the_record_is_found(client, branch):
    effect = performs(client)(sdk(branch, then=TimeoutError("https://key@provider")))(branch.name, "bay A")
    assert (effect.status, effect.matched_by, len(branch.records)) == ("confirmed", "marker", 1)
    assert "key@provider" not in str(client.evidence(effect))


@pytest.mark.parametrize("error", [Refused("the bay is closed"), LookupError("the bay is closed")])
def test_refusal_is_safe_to_retry(client, branch, error):
    def write(branch, slot):
        raise error

    effect = performs(client, refused=(LookupError,))(write)(branch.name, "bay A")
    assert (effect.status, effect.detail, effect.claim.safe_to_retry) == ("rejected", "the bay is closed", True)


def test_write_that_never_left_can_be_made_by_a_later_call(client, branch):
    def offline(branch, slot):
        raise NotSent

    assert "done" not in performs(client)(offline)(branch.name, "bay A").claim.may_assert
    assert (performs(client)(sdk(branch))(branch.name, "bay A").status, len(branch.records)) == ("confirmed", 1)


def test_function_waits_for_approval_and_then_runs_only_with_the_approved_input(connect, branch):
    book = performs(connect(), "book.approved")(sdk(branch))
    effect = book(branch.name, "bay A", price=5)
    assert (effect.status, branch.records) == ("awaiting_approval", {})
    connect(OPERATOR).approve(effect)
    performs(connect(), "book.approved", wait=0)(sdk(branch))(branch.name, "bay A", price=500)
    assert branch.records == {}
    assert book(branch.name, "bay A", price=5).status == "confirmed"


def test_permit_whose_reply_was_lost_leads_to_no_write(client, relay, branch):
    relay.loses_reply("/permit")
    effect = performs(client, wait=0.5)(sdk(branch))(branch.name, "bay A")
    assert (branch.records, effect.claim.class_, effect.claim.safe_to_retry) == ({}, "unresolved", False)


def test_permit_that_came_expired_leads_to_no_write(client, relay, branch):
    relay.backdates_permit()
    assert (performs(client)(sdk(branch))(branch.name, "bay A").status, branch.records) == ("queued", {})


def test_report_whose_reply_was_lost_still_gives_the_effect(client, relay, branch):
    relay.loses_reply("/report")
    assert (performs(client)(sdk(branch))(branch.name, "bay A").status, len(branch.records)) == ("confirmed", 1)


def test_outage_after_the_write_keeps_what_the_function_returned(connect, relay, branch):
    relay.loses_reply("/report")
    with pytest.raises(Unreachable) as outage:
        performs(connect(repeat_for=0))(sdk(branch))(branch.name, "bay A")
    assert [outage.value.result] == list(branch.records.values())


def test_async_function_is_awaited_and_needs_the_async_client(gateway, branch):
    async def write(order, *, marker):
        return branch.keep({"slot": order["bay"], "tag": marker})

    async def main():
        async with AsyncReadback(gateway.url, TOKENS[AGENT]) as client:
            options = {
                "input": lambda order: {"branch": branch.name, "slot": order["bay"]},
                "key": lambda v: v["branch"],
            }
            return await performs(client, **options)(write)({"bay": "bay A"})

    effect = asyncio.run(main())
    assert (effect.status, effect.idempotency_key) == ("confirmed", branch.name)
    with Readback(gateway.url, TOKENS[AGENT]) as client, pytest.raises(TypeError, match="AsyncReadback"):
        performs(client)(write)


def test_wrapped_function_shows_a_framework_all_but_the_marker(branch):
    with Readback("http://127.0.0.1:1", "token") as client:
        book = performs(client)(sdk(branch))
    assert (list(inspect.signature(book).parameters), book.__doc__) == (["branch", "slot", "price"], "Books a repair.")


def test_wait_ends_when_it_is_the_callers_turn(client, relay, branch):
    effect = client.wait(client.submit("book", {"branch": branch.name, "slot": "A"}, by_caller=True, wait=0))
    assert (effect.reason, len(relay.seen(effect.id))) == ("ready", 1)
