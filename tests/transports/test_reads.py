"""Expectations over a caller's map of fields, and milestones after the first."""

import pytest

from tests.support.http import Reply
from tests.support.shop import TIMING, booking, config, update

MILESTONES = [
    {"name": "sent"},
    {
        "name": "delivered",
        "reads": [{"name": "log", "path": "/{{ input.branch }}/records/log-{{ reference }}"}],
        "reached_when": "record.event in ['delivered', 'opened']",
        "failed_when": "record.event == 'bounced'",
        "detail": "record.why",
        "say": "Your email was delivered.",
        "say_failed": "Your email bounced.",
        "proves": ["that it was delivered"],
    },
    {"name": "opened", "reached_when": "reads.log.event == 'opened'", "say": "Your email was opened."},
]


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    wording = {"attempt": "send it", "confirmed": "Your email was sent.", "does_not_prove": ["that it was delivered"]}
    mail = booking(milestones=MILESTONES, wording=wording, timing=TIMING | {"watch": []})
    fields = update()
    fields["reads"][0]["expect"][0]["field_as"] = {"amount": "decimal"}
    return start_module_gateway(config(shop, {"mail": mail, "update": fields}))


def change(gateway, branch, fields, **stored):
    branch.on_update = lambda name, body: branch.update(name, body | stored)
    return gateway.submit("update", {"branch": branch.name, "record": "A1", "fields": fields})


def test_every_field_of_the_map_is_compared(gateway, branch):
    effect = change(gateway, branch, {"plan": "gold", "amount": 12.5, "note": None}, amount="12.50")
    compared = gateway.evidence(gateway.until(effect, "confirmed"), "read")[0]["data"]["calls"][0]["compared"]
    assert {one["field"]: one["same"] for one in compared} == {"plan": True, "amount": True, "note": True}


def test_every_field_that_differs_is_reported(gateway, branch):
    effect = change(gateway, branch, {"plan": "gold", "seats": 3, "owner": "Ada"}, plan="basic", seats=None)
    effect = gateway.until(effect, "contradicted", never=["confirmed"])
    assert effect["mismatches"] == [
        {"field": "plan", "expected": "gold", "observed": "basic"},
        {"field": "seats", "expected": 3, "observed": None},
    ]
    assert len(branch.writes) == 1


def test_empty_map_confirms_nothing(gateway, branch):
    effect = gateway.until(change(gateway, branch, {}), lambda effect: effect["settled"], never=["confirmed"])
    assert effect["reason"] == "nothing_to_compare"


@pytest.fixture
def mail(gateway, branch):
    """Rechecks a sent email, with this answer from its log."""
    effect = gateway.until(gateway.submit("mail", {"branch": branch.name, "slot": "9:00"}), "confirmed")

    def after(log):
        reply = log if isinstance(log, Reply) else Reply(200, {"event": log, "why": "mailbox full"})
        branch.on_read = lambda name: reply if name.startswith("log-") else branch.fetch(name)
        return gateway.did(effect, "recheck")

    yield after
    assert len(branch.writes) == 1


def standing(effect):
    return effect["status"], effect["claim"]["milestone"], effect["claim"]["say"]


@pytest.mark.parametrize("log", ["queued", Reply(404), Reply(500), Reply(200, {})], ids=str)
def test_claim_does_not_exceed_the_milestone(mail, log):
    effect = mail(log)
    assert standing(effect) == ("confirmed", "sent", "Your email was sent.")
    assert effect["claim"]["does_not_prove"] == ["that it was delivered"]


def test_evidence_says_why_a_milestone_could_not_be_read(gateway, mail):
    assert "403" in gateway.evidence(mail(Reply(403)), "read")[-1]["data"]["milestone_error"]


def test_later_milestones_bring_their_own_sentences(mail):
    delivered = mail("delivered")
    assert standing(delivered) == ("confirmed", "delivered", "Your email was delivered.")
    assert delivered["claim"]["does_not_prove"] == []
    assert standing(mail(Reply(500))) == standing(delivered)
    assert standing(mail("opened")) == ("confirmed", "opened", "Your email was opened.")


@pytest.mark.parametrize("log", [Reply(404), Reply(500)], ids=["expired", "down"])
def test_bounce_stands_when_its_log_can_no_longer_be_read(mail, log):
    bounced = mail("bounced")
    assert (bounced["status"], bounced["reason"], bounced["detail"]) == (
        "contradicted",
        "changed_later",
        "mailbox full",
    )
    assert "Your email bounced." in bounced["claim"]["say"]
    assert mail(log)["status"] == "contradicted"
