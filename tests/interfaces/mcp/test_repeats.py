"""A model that calls a write tool again gets the existing effect. The shop's own count of writes is the judge."""

from dataclasses import replace

import pytest

from app.core import twins
from app.core.effect import Effect, Intent, Reason, Status
from app.core.twins import MODELS_MEMORY_SECONDS
from tests.support.gateway import OPERATOR
from tests.support.http import Reply


def slot(branch, price=10, **options):
    return {"branch": branch.name, "slot": "9:00", "price": price, "_readback": options}


def settled(agent, tool, arguments):
    result = agent.call(tool, arguments)
    assert agent.call("readback_check_effect", {"id": result["id"], "wait_ms": 30_000})["settled"]
    return result


@pytest.mark.parametrize("tool", ["book", "book_freely"])
def test_repeat_in_any_disguise_gets_the_existing_effect(agent, branch, tool):
    first = settled(agent, tool, slot(branch, idempotency_key=branch.name))

    for arguments in [
        slot(branch, idempotency_key=branch.name),
        slot(branch),
        slot(branch, price=10.0),
        slot(branch, idempotency_key=f"{branch.name}-2", conversation="another"),
    ]:
        again = agent.call(tool, arguments)
        assert (again["id"], again["repeated"], again["not_applied"]) == (first["id"], True, [])
        assert again["notice"].startswith("This call sent nothing")
    assert len(branch.writes) == 1


def test_repeat_joins_the_callers_conversation(agent, gateway, branch):
    first = settled(agent, "book", slot(branch, conversation=f"{branch.name}-1"))
    agent.call("book", slot(branch, conversation=f"{branch.name}-2"))
    parts = gateway.read(f"/v1/conversations/{branch.name}-2/claim")["parts"]
    assert [part["effect"] for part in parts] == [first["id"]]


def test_other_details_get_the_twins_done_only_in_its_conversation_and_if_no_read_compares_them(agent, branch):
    here, elsewhere = {"conversation": branch.name}, {"conversation": "another"}
    first = settled(agent, "book_with_note", slot(branch, **here) | {"note": "Ring twice"})

    reworded = agent.call("book_with_note", slot(branch, **here) | {"note": "Please ring twice"})

    assert (reworded["id"], reworded["not_applied"]) == (first["id"], ["note"])
    assert "duplicate_effect" in agent.refusal("book_with_note", slot(branch, **elsewhere) | {"note": "Code 4471"})
    assert "duplicate_effect" in agent.refusal("book_with_note", slot(branch, 11, **here) | {"note": "Ring twice"})
    assert len(branch.writes) == 1


def test_other_details_are_a_new_effect_after_the_window(agent, branch):
    settled(agent, "book_with_note_freely", slot(branch))
    assert not settled(agent, "book_with_note_freely", slot(branch, price=11))["repeated"]
    assert [write["price"] for write in branch.writes] == [10, 11]


def test_second_one_waits_for_a_person_where_the_action_says_so(agent, branch):
    first = settled(agent, "book_twice_by_leave", slot(branch))
    assert f"readback.second_of = {first['id']}" in agent.call("book_twice_by_leave", slot(branch))["notice"]
    second = agent.call("book_twice_by_leave", slot(branch, second_of=first["id"]))
    assert (second["status"], len(branch.writes)) == ("awaiting_approval", 1)


def test_effect_made_over_rest_is_a_twin_too(agent, gateway, branch):
    first = gateway.until(
        gateway.submit("book_freely", {"branch": branch.name, "slot": "9:00", "price": 10}), "confirmed"
    )
    assert agent.call("book_freely", slot(branch))["id"] == first["id"]
    assert len(branch.writes) == 1


@pytest.mark.parametrize("is_refused", [False, True])
def test_calls_that_race_across_replicas_make_one_write(agent, connect, replica, branch, is_refused):
    if is_refused:
        branch.answers(Reply(400, {"error": "no such slot"}))
    sessions = [agent, connect(to=replica)] * 6

    calls = [
        one.start("book_freely", slot(branch, idempotency_key=f"{branch.name}-{n}")) for n, one in enumerate(sessions)
    ]
    results = [call.result().structured_content for call in calls]

    assert len({result["id"] for result in results}) == 1
    assert [result["repeated"] for result in results].count(False) == 1
    assert len(branch.writes) == 1


def test_key_reused_for_other_business_is_refused(agent, branch):
    settled(agent, "book", slot(branch, idempotency_key=branch.name))
    other = slot(branch, idempotency_key=branch.name) | {"slot": "10:00"}
    assert "idempotency_key_reused" in agent.refusal("book", other)
    assert not settled(agent, "book", slot(branch) | {"slot": "10:00"})["repeated"]
    assert [write["slot"] for write in branch.writes] == ["9:00", "10:00"]


def test_refused_write_is_tried_again_only_by_naming_it_and_only_once(agent, gateway, branch):
    branch.answers(Reply(400, {"error": "the workshop is closed"}))
    refused = settled(agent, "book", slot(branch, conversation=branch.name))
    branch.on_write = branch.create

    bare = agent.call("book", slot(branch))
    assert (bare["status"], len(branch.writes)) == ("rejected", 1)
    assert f"readback.retry_of = {refused['id']}" in bare["notice"]

    retry = slot(branch, retry_of=refused["id"], conversation=branch.name)
    retried, again = settled(agent, "book", retry), agent.call("book", retry)
    assert (retried["repeated"], again["repeated"], again["id"]) == (False, True, retried["id"])
    assert gateway.read(f"/v1/conversations/{branch.name}/claim")["class"] == "confirmed"
    assert len(branch.writes) == 2


@pytest.mark.parametrize("tool", ["book", "book_freely"])
def test_second_one_is_made_by_naming_the_first_and_only_once(agent, branch, tool):
    first = settled(agent, tool, slot(branch))
    assert "second_of" not in agent.call(tool, slot(branch))["notice"]
    assert "retry_not_safe" in agent.refusal(tool, slot(branch, retry_of=first["id"]))

    second = settled(agent, tool, slot(branch, second_of=first["id"]))
    again = agent.call(tool, slot(branch, second_of=first["id"]))

    assert (second["repeated"], again["repeated"], again["id"]) == (False, True, second["id"])
    assert len(branch.writes) == 2


def test_write_of_unknown_fate_is_not_sent_again_even_under_an_operators_key(agent, connect, branch):
    branch.answers()
    lost = agent.call("book_freely", slot(branch))

    again = connect(OPERATOR).call("book_freely", slot(branch, second_of=lost["id"]))

    assert (again["id"], again["status"]) == (lost["id"], "unknown")
    assert "cannot be sent again" in again["notice"]
    assert "retry_not_safe" in agent.refusal("book_freely", slot(branch, retry_of=lost["id"]) | {"slot": "9.00"})
    assert len(branch.writes) == 1


def test_going_back_to_an_earlier_value_is_a_new_write(agent, gateway, branch):
    (tool,) = [name for name in agent.tools() if name.startswith("account_update")]
    gold, iron = ({"branch": branch.name, "record": "A", "fields": {"plan": plan}} for plan in ("gold", "iron"))
    first = settled(agent, tool, gold)
    settled(agent, tool, iron)
    gateway.until(gateway.read(f"/v1/effects/{first['id']}"), "superseded")

    assert not settled(agent, tool, gold)["repeated"]
    assert [write["plan"] for write in branch.writes] == ["gold", "iron", "gold"]


@pytest.mark.parametrize(
    ("age", "conversation", "expected"),
    [
        (MODELS_MEMORY_SECONDS - 1, "call-2", True),
        (MODELS_MEMORY_SECONDS + 1, "call-2", False),
        (MODELS_MEMORY_SECONDS + 1, None, False),
        (MODELS_MEMORY_SECONDS * 30, "call-1", True),
    ],
)
def test_effect_is_remembered_for_a_day_and_for_all_of_its_conversation(age, conversation, expected):
    names = dict.fromkeys(["id", "tenant", "idempotency_key", "fingerprint", "action", "definition", "connection"], "x")
    intent = Intent(**names, submitted_by="x", created_at=0, input={}, conversation="call-1")
    latest = Effect(intent=intent, status=Status.CONFIRMED, reason=Reason.READ_MATCHED)
    request = twins.Request(intent=replace(intent, conversation=conversation), window=0, memory=MODELS_MEMORY_SECONDS)
    verdict = twins.verdict(request, twins.Neighbours(twins=[twins.Twin(latest)]), now=age)
    assert verdict == (twins.Repeat(latest) if expected else None)
