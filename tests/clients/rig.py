"""A gateway for the clients to talk to, and a relay in front of it that a test can make misbehave."""

import json

import pytest

from tests.support.gateway import KEYS
from tests.support.http import HANG_UP, Reply, Server
from tests.support.shop import booking, config

ADMIN_TOKEN = "admin-token-0123456789"
BOOKED = "Your repair is booked."
PENDING = "I've asked to book your repair. That isn't confirmed yet, and I'm still checking."
BUSY = Reply(503, {"code": "over_capacity", "detail": "The gateway is at its capacity."})


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    actions = {"book": booking(), "book.approved": booking(approval={})}
    return start_module_gateway(config(shop, actions, {"timeout": "10s"}))


def tenants_config(shop):
    """The shop's credentials are each tenant's own."""
    keys = [*KEYS, {"name": "root", "role": "admin", "token": ADMIN_TOKEN}]
    whole = config(shop, keys=keys, encryption_key="k" * 43, tenants={"event_hosts": ["hooks.example.com"]})
    return whole | {"connections": {"shop": {"base_url": shop.url, "per_tenant": True}}}


class Relay(Server):
    """Passes requests on to the gateway, but for those that a fault is set for."""

    def __init__(self, gateway):
        super().__init__(self._route)
        self.gateway, self.faults = gateway, []

    def answers(self, ending, *replies):
        """The next requests whose path has this ending do not arrive, and get these."""
        self.faults += [(ending, lambda request, reply=reply: reply) for reply in replies]

    def loses_reply(self, ending):
        self.faults.append((ending, lambda request: self._pass_on(request) and HANG_UP))

    def backdates_permit(self):
        def late(request):
            return Reply(200, json.loads(self._pass_on(request).body) | {"expires_at": "2020-01-01T00:00:00Z"})

        self.faults.append(("/permit", late))

    def goes_down(self):
        self.handle = lambda request: BUSY

    def seen(self, ending):
        return [request for request in self.requests if request.path.endswith(ending)]

    def _route(self, request):
        for at, (ending, _) in enumerate(self.faults):
            if request.path.endswith(ending):
                return self.faults.pop(at)[1](request)
        return self._pass_on(request)

    def _pass_on(self, request):
        headers = {name: value.encode("latin-1") for name, value in request.headers.items()}
        reply = self.gateway.http.request(request.method, request.target, headers=headers, content=request.content)
        return Reply(reply.status_code, reply.content, {"content-type": reply.headers.get("content-type", "")})


@pytest.fixture
def relay(gateway):
    with Relay(gateway) as server:
        yield server


def slot(branch, **more):
    return {"branch": branch.name, "slot": "bay A", **more}


def statements(gateway, effect_id):
    entries = gateway.read(f"/v1/effects/{effect_id}/events?limit=500")["data"]
    return [entry["data"]["message"] for entry in entries if entry["type"] == "statement"]
