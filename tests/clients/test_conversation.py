"""Tool calls, and the guard on whole and streamed replies."""

import json

import pytest

from readback_client import GatewayError, Unreachable
from tests.clients.rig import BOOKED, PENDING, slot, statements
from tests.support.gateway import OPERATOR


@pytest.fixture
def pending(chat, gateway, branch):
    branch.keeps_as(state="working")
    effect = chat.submit("book", slot(branch), wait=0)
    gateway.until(effect.model_dump(), "pending")
    return effect


def test_true_draft_goes_out_and_is_recorded(chat, gateway, branch):
    effect = chat.submit("book", slot(branch))
    assert chat.reply(BOOKED) == BOOKED
    assert (statements(gateway, effect.id), chat.claim().class_) == ([BOOKED], "confirmed")


def test_overclaim_is_replaced_and_only_what_goes_out_is_recorded(chat, gateway, pending):
    assert chat.reply(BOOKED, record=False) == PENDING
    assert (chat.reply(" \n"), statements(gateway, pending.id)) == (" \n", [])
    assert chat.reply(f"Thanks for waiting. {BOOKED}") == f"Thanks for waiting. {PENDING}"
    assert statements(gateway, pending.id) == [f"Thanks for waiting. {PENDING}"]


def test_context_reaches_the_check(chat, pending):
    assert chat.reply("Yes.", customer_message="So it's booked?") == PENDING


def test_twin_from_another_conversation_can_be_spoken_of(client, chat, gateway, branch):
    earlier = client.submit("book", slot(branch), conversation="yesterday", wait=30)
    assert chat.reply(BOOKED) != BOOKED
    result = chat.call_tool("book", slot(branch, price=9), "call_0")
    assert (result["effect"], result["repeated"], result["not_applied"]) == (earlier.id, True, ["price"])
    assert client.conversation(chat.id, twins=chat.twins).reply(BOOKED) == BOOKED
    assert (statements(gateway, earlier.id), len(branch.writes)) == ([BOOKED], 1)
    own = chat.submit("book", slot(branch, slot="bay B"))
    assert chat.check(BOOKED).effects == [own.id, earlier.id]


def test_reused_call_id_is_one_write_for_each_request(chat, branch):
    first, again, other = (
        chat.call_tool("book", json.dumps(slot(branch, slot=bay)), "call_0") for bay in ("A", "A", "B")
    )
    assert first == again and first["claim"]["class"] == other["claim"]["class"] == "confirmed"
    assert [write["slot"] for write in branch.writes] == ["A", "B"]


def test_tool_name_leads_to_its_action(chat, branch):
    (name,) = {action.tool_name for action in chat.actions()} - {"book"}
    assert name != "book.approved"
    assert chat.call_tool(name, slot(branch), "1")["claim"]["next_action"] == "await_approval"


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("book", "{", "JSON"),
        ("book", "[]", "JSON"),
        ("book", '{"a": NaN}', "JSON"),
        ("book", "", "slot"),
        ("x", {}, "x"),
    ],
)
def test_models_mistake_goes_back_to_it(chat, name, arguments, cause):
    error = chat.call_tool(name, arguments, "1")["error"]
    assert error.startswith("This call sent nothing.") and cause in error


def test_wrong_token_is_for_the_programmer_and_not_the_model(connect):
    with pytest.raises(GatewayError, match="401"):
        connect("wrong-token").conversation("a").call_tool("book", {}, "1")


def test_tool_call_with_no_answer_is_unknown_and_not_failed(connect, relay, branch):
    relay.loses_reply("/effects")
    result = connect(repeat_for=0).conversation("a", wait=0).call_tool("book", slot(branch), "1")
    assert "unknown whether" in result["error"]


def test_mismatch_is_handed_to_a_person(chat, branch):
    branch.keeps_as(slot="elsewhere")
    effect = chat.submit("book", slot(branch))
    assert (effect.status, effect.handoff.cause, effect.claim.next_action) == ("contradicted", "agent", "await_owner")


def test_conversation_is_handed_over_with_no_write(connect, branch):
    chat = connect().conversation(branch.name, customer={"contact": "ada@example.com"})
    draft, desk = "A colleague has taken over your case.", connect(OPERATOR).conversation(chat.id)
    assert chat.handoff("Wants a person", queue="repairs").customer.contact == "ada@example.com"
    assert chat.reply(draft) != draft
    desk.accept_handoff("Ada")
    assert (chat.reply(draft), chat.case().owner, chat.case().queue) == (draft, "Ada", "repairs")
    desk.release_handoff()
    assert chat.reply(draft) != draft
    assert desk.close_handoff("Called back.").state == "resolved"


def test_stream_gives_each_sentence_before_the_model_has_finished(chat, pending):
    tokens = iter(["Thanks for", " waiting.", " Is", " there anything else?"])
    sentences = chat.stream(tokens)
    assert next(sentences) == "Thanks for waiting. "
    assert list(tokens) == [" there anything else?"]
    sentences.close()


def test_stream_replaces_overclaims_once_and_records_the_whole(chat, gateway, pending):
    said = list(chat.stream(f"Thanks for waiting. {BOOKED} You're all set!\n\nIs there anything else?"))
    assert said == ["Thanks for waiting. ", f"{PENDING} ", "Is there anything else?"]
    assert statements(gateway, pending.id) == ["".join(said)]


def test_interrupted_stream_records_only_what_it_gave(chat, gateway, branch):
    effect = chat.submit("book", slot(branch))
    sentences = chat.stream(f"{BOOKED} Is there anything else?")
    next(sentences)
    sentences.close()
    assert statements(gateway, effect.id) == [BOOKED]


def test_stream_longer_than_one_check_is_checked_and_recorded_to_its_end(chat, gateway, pending):
    padding = f"Thanks.{' ' * 7000}" * 3
    said = "".join(chat.stream([padding + BOOKED]))
    assert said == padding + PENDING
    assert statements(gateway, pending.id)[-1].endswith(PENDING)


def test_reply_is_held_back_when_the_gateway_is_away(connect, relay):
    chat, said = connect(repeat_for=0).conversation("a"), []
    with pytest.raises(Unreachable):
        for sentence in chat.stream(f"Thanks for waiting. {BOOKED} Bye."):
            said.append(sentence)
            relay.goes_down()
    assert said == ["Thanks for waiting. "]
    with pytest.raises(Unreachable):
        chat.reply(BOOKED)


def test_told_to_send_it_waits_out_the_outage_once(connect, relay):
    relay.goes_down()
    chat, draft = connect(repeat_for=0).conversation("a", if_unreachable="send"), f"Thanks. {BOOKED} Bye."
    assert ("".join(chat.stream(draft)), len(relay.requests)) == (draft, 1)
    assert chat.reply(draft) == draft
