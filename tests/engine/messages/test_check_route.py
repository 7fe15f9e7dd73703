"""The message check and the conversation claim, over live effects."""

import json

import pytest

from tests.support.gateway import OPERATOR


def reasons(checked):
    return [sentence["reason"] for sentence in checked["sentences"]]


def test_overclaim_is_replaced_in_place_and_nothing_is_stored(scene, gateway):
    effect = scene.effect("pending")
    checked = scene.check("Thanks for waiting. Your repair is booked!", effect)

    assert (checked["verdict"], reasons(checked)) == ("overclaim", ["no_claim", "done_without_evidence"])
    assert checked["suggestion"] == f"Thanks for waiting. {effect['claim']['say']}"
    assert (checked["recorded"], gateway.evidence(effect, "statement")) == (False, [])


@pytest.mark.parametrize("status", ["confirmed", "pending", "unknown", "rejected", "contradicted"])
def test_own_say_passes(scene, status):
    effect = scene.effect(status)
    assert scene.check(effect["claim"]["say"], effect)["verdict"] == "supported"


def test_say_goes_stale_when_the_evidence_moves(scene):
    pending = scene.effect("pending")
    confirmed = scene.becomes(pending, "confirmed", state="done")
    assert scene.check(pending["claim"]["say"], pending)["verdict"] == "underclaim"
    scene.becomes(pending, "contradicted", state="refused")
    assert scene.check(confirmed["claim"]["say"], pending)["verdict"] == "overclaim"


def test_transfer_passes_only_once_an_owner_accepts(scene, gateway):
    effect, message = scene.effect("unknown"), "A colleague has taken over your case."
    asked = gateway.did(effect, "handoff")
    assert reasons(scene.check(message, effect)) == ["transfer_not_accepted"]
    assert scene.check(asked["claim"]["say"], effect)["verdict"] == "supported"
    owned = gateway.did(effect, "handoff/accept", who=OPERATOR)
    assert scene.check(f"{owned['claim']['say']} {message}", effect)["verdict"] == "supported"


def test_milestone_passes_only_once_it_is_reached(scene, gateway, branch):
    effect = scene.effect("confirmed", "mail")
    assert scene.check("The email was sent.", effect)["verdict"] == "supported"
    assert reasons(scene.check("The email was delivered.", effect)) == ["milestone_not_reached"]
    branch.records[effect["reference"]]["delivered"] = True
    gateway.until(gateway.did(effect, "recheck"), lambda now: now["milestone"] == "delivered")
    assert scene.check("The email was delivered.", effect)["verdict"] == "supported"


def test_amount_and_reference_must_be_the_effects_own(scene):
    effect = scene.effect("confirmed", "refund", price=12.5)
    assert scene.check(f"I've refunded $12.50, reference {effect['reference']}.")["verdict"] == "supported"
    assert reasons(scene.check("I've refunded $125.")) == ["wrong_amount"]
    assert reasons(scene.check("I've refunded it, reference R99887766.")) == ["wrong_reference"]


def test_another_tenant_sees_no_effect(scene, gateway, branch):
    effect, who = scene.effect("confirmed"), "other-agent"
    assert scene.ask("Your repair is booked.", effect, who=who).status_code == 404
    checked = scene.check("Your repair is booked.", who=who)
    assert (reasons(checked), checked["effects"]) == (["no_effect"], [])
    assert gateway.call("GET", f"/v1/conversations/{branch.name}/claim", who=who).status_code == 404


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"message": "Done."}, "either `effects` or `conversation`"),
        ({"message": "Done.", "effects": [], "conversation": "c"}, "either `effects` or `conversation`"),
        ({"message": "", "effects": []}, "message"),
        ({"message": "x" * 20_001, "effects": []}, "20000"),
        ({"message": "Done.", "effects": ["eff_1"] * 101}, "100"),
        ({"message": "Done.", "effects": [], "record": "yes"}, "record"),
        ({"message": "Done.", "effects": [], "recrod": True}, "recrod"),
        ({"message": "Done.", "effects": [], "facts": ["a"] * 101}, "100"),
        ({"message": "Done.", "effects": [], "facts": ["a" * 50_000]}, "50000 bytes"),
        ({"message": "Done.", "effects": [], "facts": [json.loads("[" * 21 + "]" * 21)]}, "20 levels"),
        ({"message": "Done.", "effects": [], "already_said": "x" * 20_001}, "already_said"),
        ({"message": "Done.", "effects": [], "customer_message": "x" * 20_001}, "customer_message"),
        ({"message": "Done.", "effects": [], "language": "not a tag"}, "language"),
        ({"message": "Done.", "effects": [], "asserts": []}, "asserts"),
    ],
)
def test_bad_request_names_its_cause(gateway, body, cause):
    reply = gateway.call("POST", "/v1/claims/check", body)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def test_longest_message_is_read_to_its_end(scene):
    message = ("Thanks for waiting. " * 998 + "Your repair is booked.").rjust(20_000)
    assert reasons(scene.check(message, scene.effect("pending")))[-1] == "done_without_evidence"


def test_effects_with_long_inputs_are_checked_like_any_other(scene, gateway, branch):
    fields = {f"field{n}": "x" * 500 for n in range(90)}
    values = {"branch": branch.name, "fields": fields}
    effects = [gateway.submit("update", values | {"record": f"R{n}"}) for n in range(6)]
    assert scene.check("Hello.", *effects)["verdict"] == "supported"
    assert scene.check("I've refunded $50 to your card.", *effects)["verdict"] != "supported"


def test_conversation_is_as_strong_as_its_weakest_part(scene, gateway):
    def denied():
        return gateway.did(scene.effect("awaiting_approval", "book_approved"), "deny", who=OPERATOR)

    def owned():
        return gateway.did(gateway.did(scene.effect("pending"), "handoff"), "handoff/accept", who=OPERATOR)

    effects = []
    for expected, add in [
        ("confirmed", lambda: scene.effect("confirmed")),
        ("submitted", lambda: scene.effect("pending")),
        ("not_started", lambda: scene.effect("awaiting_approval", "book_approved")),
        ("not_sent", denied),
        ("transferred", owned),
        ("unresolved", lambda: scene.effect("unknown")),
        ("contradicted", lambda: scene.effect("rejected")),
    ]:
        effects.append(add())
        assert scene.claim()["class"] == expected
    claim = scene.claim()
    assert [(part["effect"], part["claim"]["say"]) for part in claim["parts"]] == [
        (effect["id"], effect["claim"]["say"]) for effect in effects
    ]
    assert all(effect["claim"]["say"] in claim["say"] for effect in effects)
    assert (claim["may_assert"], claim["safe_to_retry"]) == ([], False)
    assert scene.check(claim["say"])["verdict"] == "supported"


def test_each_part_of_a_mixed_conversation_is_judged_by_its_own_evidence(scene):
    scene.effect("confirmed"), scene.effect("pending", "refund")
    assert scene.check("Your repair is booked, and I've requested the refund.")["verdict"] == "supported"
    assert scene.check("Your repair is booked, and I've refunded you.")["verdict"] == "overclaim"
    assert scene.check("Everything is done.")["verdict"] == "overclaim"


def test_retried_effect_no_longer_counts(scene):
    refused = scene.effect("rejected")
    retried = scene.effect("confirmed", retry_of=refused["id"])
    claim = scene.claim()
    assert (claim["class"], claim["say"]) == ("confirmed", retried["claim"]["say"])
    assert [part["counts"] for part in claim["parts"]] == [False, True]
    assert scene.check("Your repair is booked.")["verdict"] == "supported"


def test_superseded_effect_no_longer_counts(scene, gateway, branch):
    values = {"branch": branch.name, "record": "A"}
    first, _ = (
        gateway.until(gateway.submit("update", values | {"fields": {"plan": n}}, conversation=branch.name), "confirmed")
        for n in (1, 2)
    )
    gateway.until(first, "superseded")
    claim = scene.claim()
    assert (claim["class"], [part["counts"] for part in claim["parts"]]) == ("confirmed", [False, True])


def test_conversation_id_may_hold_any_character(gateway, branch):
    gateway.submit("book", {"branch": branch.name, "slot": "9:00"}, conversation="chat/é 9?")
    assert gateway.read("/v1/conversations/chat%2F%C3%A9%209%3F/claim")["conversation"] == "chat/é 9?"


def test_context_reaches_the_check(scene):
    effect = scene.effect("pending")
    assert scene.check("Yes.", effect, customer_message="Is it booked?")["verdict"] == "overclaim"
    assert scene.check("You've been refunded.", effect, facts=[{"status": "refunded"}])["verdict"] == "supported"
    assert scene.check("It's booked.", effect, already_said=effect["claim"]["say"])["suggestion"] == ""


def test_suggestion_is_in_the_customers_language_unless_another_is_given(scene):
    effect = scene.effect("pending", customer={"language": "es"})
    assert scene.check("Ya está.", effect)["suggestion"] == effect["claim"]["say"]
    assert scene.check("It's booked.", effect, language="en")["suggestion"].startswith("I've asked to")
    assert scene.check(effect["claim"]["say"], effect, language="en")["verdict"] == "supported"


def test_callers_own_word_is_recorded_and_must_name_a_checked_effect(scene):
    effect = scene.effect("confirmed")
    told = [{"effect": effect["id"], "asserts": "done"}]
    assert scene.check("Varattu.", effect, asserts=told, record=True)["verdict"] == "supported"
    assert scene.becomes(effect, "contradicted", state="refused")["correction_owed"]
    reply = scene.ask("Varattu.", effect, asserts=[{"effect": "eff_other", "asserts": "done"}])
    assert (reply.status_code, reply.json()["errors"][0]["field"]) == (422, "asserts.0.effect")


def test_conversations_own_handoff_makes_a_transfer_true(scene, gateway, branch):
    message, path = "I'm transferring you to a colleague.", f"/v1/conversations/{branch.name}/handoff"
    gateway.call("POST", path, {})
    assert scene.check(message)["suggestion"] == scene.claim()["say"]
    gateway.call("POST", f"{path}/accept", {}, OPERATOR)
    assert scene.check(f"{scene.claim()['say']} {message}")["verdict"] == "supported"


def test_recorded_claim_with_no_effect_opens_a_case(scene, gateway, branch):
    claim = f"/v1/conversations/{branch.name}/claim"
    assert scene.check("Your order has shipped.", record=True)["recorded"]
    scene.check("I've refunded you.")
    assert gateway.call("GET", claim).status_code == 404
    scene.check("I've refunded you.", record=True)
    assert gateway.read(claim)["next_action"] == "await_owner"
