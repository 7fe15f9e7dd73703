"""Actions whose claims have something to get wrong, and short ways to put an effect in a state."""

import pytest

from tests.support.gateway import AGENT, KEYS
from tests.support.http import Reply, Server
from tests.support.shop import TIMING, booking, config, update

LIMITED = {"name": "mailer", "tenant": "acme", "role": "agent", "token": "mailer-token-0123456789", "actions": ["mail"]}


def _actions():
    delivered = {"name": "delivered", "reached_when": "record.?delivered.orValue(false)", "say": "It has arrived."}
    return {
        "book": booking(),
        "book_briefly": booking(timing=TIMING | {"deadline": "300ms"}),
        "book_approved": booking(approval={}),
        "refund": booking(description="Refund a payment.", subject=None, wording={"attempt": "refund your payment"}),
        "mail": booking(
            description="Send an email.",
            wording={"attempt": "send the email"},
            milestones=[{"name": "sent"}, delivered],
        ),
        "update": update(),
    }


class Scene:
    """One conversation, on one branch of the shop."""

    def __init__(self, gateway, branch):
        self.gateway, self.branch, self.slots = gateway, branch, iter("ABCDEFGH")

    def effect(self, status, action="book", price=12.5, **more):
        branch = self.branch
        branch.keeps_as(**{"pending": {"state": "working"}, "contradicted": {"slot": "other"}}.get(status, {}))
        if status in ("rejected", "unknown"):
            branch.answers(Reply(400 if status == "rejected" else 500, {"error": "the workshop is closed"}))
        values = {"branch": branch.name, "slot": f"bay {next(self.slots)}", "price": price}
        wait_ms = 30_000 if status in ("confirmed", "rejected", "contradicted") else 0
        effect = self.gateway.submit(action, values, conversation=branch.name, wait_ms=wait_ms, **more)
        return self.gateway.until(effect, status)

    def becomes(self, effect, status, **changes):
        self.branch.records[effect["reference"]] |= changes
        return self.gateway.until(self.gateway.did(effect, "recheck"), status)

    def ask(self, message, *effects, who=AGENT, **more):
        about = {"effects": [effect["id"] for effect in effects]} if effects else {"conversation": self.branch.name}
        return self.gateway.call("POST", "/v1/claims/check", {"message": message, **about, **more}, who)

    def check(self, message, *effects, **more):
        reply = self.ask(message, *effects, **more)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def tell(self, message, effect):
        """The effect once the message is recorded."""
        assert self.check(message, effect, record=True)["recorded"]
        return self.gateway.get(effect)

    def claim(self):
        return self.gateway.read(f"/v1/conversations/{self.branch.name}/claim")


@pytest.fixture(scope="module")
def receiver():
    with Server(lambda request: Reply(204)) as server:
        yield server


@pytest.fixture(scope="module")
def sections():
    """A test file overrides this to add to the config."""
    return {}


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop, sections):
    return start_module_gateway(config(shop, _actions(), keys=[*KEYS, LIMITED], **sections))


@pytest.fixture
def scene(gateway, branch):
    return Scene(gateway, branch)
