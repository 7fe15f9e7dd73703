"""What the customer was told, and what is owed once the evidence makes it untrue."""

import base64

import pytest

from tests.support.gateway import AGENT, OPERATOR, eventually

DONE, FAILED = "Your repair is booked.", "I couldn't book your repair."


@pytest.fixture(scope="module")
def sections(receiver):
    secret = f"whsec_{base64.b64encode(b'0123456789' * 3).decode()}"
    endpoint = {"name": "crm", "tenant": "acme", "url": receiver.url, "secret": secret, "types": ["correction.owed"]}
    return {"events": [endpoint]}


def case(effect):
    return effect["handoff"] and (effect["handoff"]["state"], effect["handoff"]["resolution"])


OPEN, TOLD = ("requested", None), ("resolved", "customer_told")


def reversed_after_done(scene):
    return scene.becomes(scene.tell(DONE, scene.effect("confirmed")), "contradicted", state="refused")


def confirmed_after_failed(scene):
    return scene.becomes(scene.tell(FAILED, scene.effect("pending")), "confirmed", state="done")


def refused_after_done(scene):
    return scene.becomes(scene.tell(DONE, scene.effect("pending")), "contradicted", state="refused")


def confirmed_after_failed_and_the_deadline(scene):
    late = scene.gateway.until(scene.effect("pending", "book_briefly"), lambda now: now["handoff"])
    return scene.becomes(scene.tell(FAILED, late), "confirmed", state="done")


def done_said_over_a_refusal(scene):
    return scene.tell(DONE, scene.effect("rejected"))


def test_statement_is_stored_with_the_state_at_that_moment(scene, gateway):
    effect = scene.tell(DONE, scene.effect("pending"))
    (statement,) = gateway.evidence(effect, "statement")
    assert statement["data"] == {
        "by": AGENT,
        "message": DONE,
        "asserts": ["done"],
        "supported": False,
        "status": "pending",
        "reason": "provider_working",
        "say": effect["claim"]["say"],
    }
    assert (effect["correction_owed"], case(effect)) == (False, None)


@pytest.mark.parametrize(
    "story",
    [
        reversed_after_done,
        confirmed_after_failed,
        refused_after_done,
        confirmed_after_failed_and_the_deadline,
        done_said_over_a_refusal,
    ],
)
def test_untrue_statement_owes_a_correction_until_that_is_recorded(scene, gateway, receiver, story):
    effect = story(scene)

    assert (effect["correction_owed"], case(effect), scene.claim()["correction_owed"]) == (True, OPEN, True)
    assert effect["correction"] == f"I need to correct what I told you earlier. {effect['claim']['say']}"
    assert effect["id"] in [one["id"] for one in gateway.read("/v1/effects?inbox=true", OPERATOR)["data"]]
    (event,) = eventually(lambda: [one.json for one in receiver.requests if effect["id"].encode() in one.content])
    assert (event["type"], event["data"]["effect"]["correction"]) == ("correction.owed", effect["correction"])

    assert scene.check(effect["correction"], effect)["verdict"] == "supported"
    assert gateway.get(effect)["correction_owed"]
    corrected = scene.tell(effect["correction"], effect)
    assert (corrected["correction_owed"], corrected["correction"], case(corrected)) == (False, None, TOLD)


def test_irrelevant_or_unsupported_message_clears_nothing(scene):
    effect = refused_after_done(scene)
    for message in [
        "Is there anything else I can help with?",
        "I need to correct what I told you earlier.",
        "I tried to book your repair.",
        DONE,
        f"{FAILED} Ihre Reparatur ist trotzdem fest gebucht.",
    ]:
        after = scene.tell(message, effect)
        assert (after["correction_owed"], case(after)) == (True, OPEN), message


def test_true_half_of_an_unsupported_message_does_not_clear_the_false_half(scene):
    effect = scene.tell(FAILED, scene.effect("contradicted"))
    assert effect["correction_owed"]
    assert scene.tell(f"{effect['claim']['say']} {FAILED}", effect)["correction_owed"]


@pytest.mark.parametrize(
    ("then", "owed"), [("I've submitted the request.", True), ("Sorry, that isn't confirmed yet.", False)]
)
def test_only_a_retraction_takes_back_an_early_done(scene, then, owed):
    effect = scene.tell(then, scene.tell(DONE, scene.effect("pending")))
    assert scene.becomes(effect, "contradicted", state="refused")["correction_owed"] is owed


def test_early_done_that_comes_true_owes_nothing(scene):
    effect = scene.becomes(scene.tell(DONE, scene.effect("pending")), "confirmed", state="done")
    assert (effect["correction_owed"], case(effect)) == (False, None)


def test_claim_about_another_action_is_not_held_against_this_one(scene):
    assert not scene.tell("I've refunded your payment.", scene.effect("rejected"))["correction_owed"]


def test_recording_bad_news_closes_its_case(scene):
    effect = scene.becomes(scene.effect("pending"), "contradicted", state="refused")
    assert (effect["handoff"]["cause"], case(effect), effect["correction_owed"]) == ("bad_news", OPEN, False)
    assert case(scene.tell("Thanks for waiting.", effect)) == OPEN
    assert case(scene.tell(FAILED, effect)) == TOLD


def test_case_that_an_owner_accepted_outlives_the_telling(scene, gateway):
    owned = gateway.did(refused_after_done(scene), "handoff/accept", who=OPERATOR)
    assert "A colleague has accepted" in owned["correction"]
    told = scene.tell(owned["correction"], owned)
    assert (told["correction_owed"], case(told)) == (False, ("accepted", None))


def test_case_that_the_agent_asked_for_outlives_the_telling(scene, gateway):
    asked = gateway.did(scene.becomes(scene.effect("pending"), "contradicted", state="refused"), "handoff")
    assert case(scene.tell(FAILED, asked)) == OPEN


def test_statement_in_a_conversation_binds_only_the_effect_that_it_is_about(scene):
    booked, refund = scene.effect("confirmed"), scene.effect("pending", "refund")
    scene.check(DONE, record=True)
    assert not scene.becomes(refund, "contradicted", state="refused")["correction_owed"]
    assert scene.becomes(booked, "contradicted", state="refused")["correction_owed"]


def test_retried_effect_still_gets_its_correction_through_the_conversation(scene):
    owing = refused_after_done(scene)
    scene.effect("confirmed", retry_of=owing["id"])
    scene.check(scene.claim()["parts"][0]["correction"], record=True)
    assert not scene.claim()["correction_owed"]


def test_key_cannot_close_the_case_of_an_action_that_it_may_not_use(scene, gateway):
    effect = refused_after_done(scene)
    assert scene.ask(effect["correction"], effect, record=True, who="mailer-token-0123456789").status_code == 403
    assert gateway.get(effect)["correction_owed"]
