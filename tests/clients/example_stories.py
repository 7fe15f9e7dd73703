"""What each guarded_reply example must do. A test file imports these, and supplies the `example` fixture."""

import os
import subprocess

import pytest

from tests.support.gateway import AGENT, TOKENS
from tests.support.paths import ROOT
from tests.support.shop import booking, config

EXAMPLES = ROOT / "examples/agent"
DRAFT = "Your address has been changed."


def run(command, url, *arguments, token=TOKENS[AGENT]):
    environment = {"PATH": os.environ["PATH"], "READBACK_URL": url, "READBACK_TOKEN": token}
    environment["PYTHONPATH"] = str(ROOT / "clients/python")
    return subprocess.run([*command, *arguments], env=environment, capture_output=True, text=True, timeout=120)


def printed(command, url, *arguments, **options):
    done = run(command, url, *arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    """The order's name is a branch of the shop."""
    text = {"type": "string", "minLength": 1}
    action = booking(
        description="Change where an order is delivered.",
        input={"required": ["order", "address"], "properties": {"order": text, "address": text}},
        subject="order {{ input.order }}",
        wording={"attempt": "change the address"},
        write={
            "path": "/{{ input.order }}/records",
            "json": {"address": "{{ input.address }}"},
            "reference": "reply.body.id",
        },
        reads=[
            {
                "name": "change",
                "path": "/{{ input.order }}/records/{{ reference }}",
                "done_when": "record.state == 'done'",
                "expect": [{"field": "address", "observed": "record.address", "equals": "input.address"}],
            }
        ],
        lookup=None,
        duplicates={},
    )
    return start_module_gateway(config(shop, {"change_address": action}))


class Stories:
    @staticmethod
    def earlier(gateway, branch, status):
        """The effect is there first, so that a slow machine cannot change what the example finds."""
        effect = gateway.submit("change_address", {"order": branch.name, "address": "9 Elm Road"}, wait_ms=0)
        return gateway.until(effect, status)

    def test_true_draft_about_a_twin_is_sent_and_recorded_with_no_second_write(self, example, gateway, branch):
        effect = self.earlier(gateway, branch, "confirmed")
        assert printed(example, gateway.url, branch.name, branch.name, "9 Elm Road", DRAFT) == DRAFT
        assert [entry["data"]["message"] for entry in gateway.evidence(effect, "statement")] == [DRAFT]
        assert len(branch.writes) == 1

    def test_overclaim_is_replaced_by_the_claim(self, example, gateway, branch):
        branch.keeps_as(state="working")
        address = """9 O'Neill "Road" \\n $HOME"""
        message = printed(example, gateway.url, branch.name, branch.name, address, DRAFT)
        (effect,) = gateway.read(f"/v1/effects?idempotency_key={branch.name}")["data"]
        assert message == effect["claim"]["say"] != DRAFT
        assert [entry["data"]["message"] for entry in gateway.evidence(effect, "statement")] == [message]
        assert branch.writes == [{"address": address}]

    def test_mismatch_is_handed_to_a_person(self, example, gateway, branch):
        branch.keeps_as(address="somewhere else")
        values = {"order": branch.name, "address": "9 Elm Road"}
        effect = gateway.submit("change_address", values, wait_ms=30_000)
        message = printed(example, gateway.url, branch.name, branch.name, "9 Elm Road", DRAFT)
        effect = gateway.get(effect)
        handoff = effect["handoff"]
        assert message == effect["claim"]["say"]
        assert (handoff["state"], handoff["cause"]) == ("requested", "agent")

    def test_refusal_stops_it_before_the_customer_hears_anything(self, example, gateway, branch):
        done = run(example, gateway.url, branch.name, branch.name, "", DRAFT)
        assert (done.returncode != 0, done.stdout, branch.writes) == (True, "", [])
        assert "input.address" in done.stderr
