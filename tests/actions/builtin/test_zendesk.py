import pytest

from tests.actions.builtin.steps import (
    compared,
    confirmed,
    contradicted,
    differing,
    last_read,
    rejected,
    reread,
    say,
    ticket,
    unsettled,
)
from tests.support.http import HANG_UP, Reply

TICKET, REPLY, UPDATE = "zendesk.create_ticket", "zendesk.reply_to_ticket", "zendesk.update_ticket"


def test_placeholders_in_a_customers_words_are_not_filled_in(gateway, zendesk):
    confirmed(gateway, TICKET, ticket(subject="{{ticket.account}}", body="{{{current_user.notes}}} {% if a %}"))
    assert zendesk.record["subject"] == "{ {ticket.account}}"
    assert zendesk.record["description"] == "{ { {current_user.notes}}} { % if a %}"


def test_requester_may_write_from_a_secondary_address(gateway, zendesk):
    values = ticket()
    zendesk.users.append(["primary@example.com", values["requester"]["email"].lower()])
    assert "requester" in compared(gateway, confirmed(gateway, TICKET, values))


def test_ticket_for_a_suspended_requester_is_refused(gateway, zendesk):
    values = ticket()
    zendesk.suspended.add(values["requester"]["email"].lower())
    assert say(rejected(gateway, TICKET, values)) == (
        "I couldn't open a support ticket for you: the requester is suspended. "
        "I can try to reach a colleague another way."
    )


def test_zendesks_plain_text_error_is_kept_but_not_spoken(gateway, zendesk):
    zendesk.answers(Reply(400, b"Malformed request"))
    effect = rejected(gateway, TICKET, ticket())
    assert effect["detail"] == "Malformed request"
    assert say(effect).startswith("I couldn't open a support ticket for you because of a problem on our side.")


def test_priority_that_a_trigger_changed_and_a_dropped_field_are_mismatches(gateway, zendesk):
    zendesk.after_write(lambda: zendesk.record.update(priority="low"))
    effect = contradicted(gateway, TICKET, ticket(priority="urgent", custom_fields={"999": "x", "360002": True}))
    assert differing(effect) == ["999", "priority"]
    assert "the priority and additional details didn't come out as requested." in say(effect)


def test_ticket_filed_under_someone_else_is_a_mismatch(gateway, zendesk):
    zendesk.users.append(["agent@example.com"])
    someone_else = len(zendesk.users)
    zendesk.after_write(lambda: zendesk.record.update(requester_id=someone_else))
    assert "the email address didn't come out as requested." in say(contradicted(gateway, TICKET, ticket()))


@pytest.mark.parametrize("reply", [Reply(409, b"Conflict"), Reply(400, {"error": "IdempotentRequestError"})])
def test_ticket_with_no_clear_reply_is_found_by_its_marker(gateway, zendesk, reply):
    zendesk.writes_then(reply)
    effect = confirmed(gateway, TICKET, ticket())
    assert (effect["reference"], len(zendesk.writes)) == (str(zendesk.record["id"]), 1)


def test_ticket_that_never_arrived_is_replayed_only_by_choice(gateway, zendesk):
    zendesk.answers(HANG_UP)
    assert unsettled(gateway, TICKET, ticket(), "unknown")["reason"] == "not_found"
    assert len(zendesk.writes) == 1
    zendesk.answers(HANG_UP)
    effect = confirmed(gateway, "zendesk.replaying", ticket())
    assert [write.headers["idempotency-key"] for write in zendesk.writes[1:]] == [effect["id"]] * 2


def test_every_support_state_means_opened_and_an_unknown_one_waits(gateway, zendesk):
    zendesk.after_write(lambda: zendesk.record.update(status="quarantined"))
    effect = unsettled(gateway, TICKET, ticket(), "pending")
    for status in ("new", "open", "pending", "hold", "solved", "closed"):
        zendesk.record["status"] = status
        effect = reread(gateway, effect, "confirmed")
        assert last_read(gateway, effect)["result"] == "matched"


def test_reworded_ticket_for_the_same_customer_is_a_duplicate(gateway):
    values = ticket()
    confirmed(gateway, TICKET, values)
    assert gateway.post(TICKET, values | {"subject": "Cannot print", "body": "No output."}).status_code == 409


def test_note_whose_reply_was_lost_is_found_on_a_later_page_of_audits(gateway, zendesk):
    number = zendesk.add()["id"]
    for _ in range(4):
        zendesk.audit(number, {"comment": {"body": "Call back.", "public": False}})
    zendesk.writes_then(HANG_UP)
    effect = confirmed(gateway, REPLY, {"ticket_id": number, "body": "Call back.", "public": False})
    assert (say(effect), effect["reference"]) == (f"The note is on ticket {number}.", str(max(zendesk.records)))


def test_added_tags_keep_the_tickets_own_and_the_effect_that_added_another(gateway, zendesk):
    held = zendesk.add()
    first, _ = (confirmed(gateway, UPDATE, {"ticket_id": held["id"], "changes": {"add_tags": [tag]}}) for tag in "ab")
    assert held["tags"] == ["a", "b", "via_api", "vip"]
    assert reread(gateway, first)["status"] == "confirmed"


def test_tags_do_not_overwrite_a_change_made_after_the_check(gateway, zendesk):
    held = zendesk.add()
    zendesk.before_write(lambda: held.update(tags=["fraud"], updated_at="later"))
    effect = rejected(gateway, UPDATE, {"ticket_id": held["id"], "changes": {"add_tags": ["refunded"]}})
    assert ": the ticket has just been changed by someone else." in say(effect)
    assert held["tags"] == ["fraud"]


def test_every_change_is_compared_and_a_solved_ticket_may_close(gateway, zendesk):
    changes = {"status": "solved", "priority": "low", "type": "task", "group_id": 7, "assignee_id": 8}
    values = {"ticket_id": zendesk.add()["id"], "changes": changes | {"custom_fields": {"360001": "gold"}}}
    zendesk.stores_next_as(status="closed")
    assert compared(gateway, confirmed(gateway, UPDATE, values)) == sorted([*changes, "360001"])
