"""Walks every route in the spec, and every page of the console, with a key that should find nothing."""

import json
import re

import httpx2
import pytest

from app.interfaces.console.routes import router as console
from tests.support.gateway import eventually
from tests.support.shop import booking
from tests.support.tenants import ADMIN, CALM, LOOPBACK, Tenant, platform_config

PRIVATE = "zebra-private"
CONVERSATION, CUSTOMER, KEY = "call-1", "customer-1", "key-1"
BODIES = [
    None,
    {"note": "a note"},
    {"note": "a note", "outcome": "happened"},
    {"reference": "R1"},
    {"token": "a-token", "outcome": "refused"},
    {"conversation": CONVERSATION, "message": "It is booked."},
]


@pytest.fixture(scope="module")
def gateway(start_module_gateway, provider):
    actions = {"approved": booking(timing=CALM, approval={"expires": "1h"}), "other": booking(timing=CALM)}
    return start_module_gateway(platform_config(provider, actions, tenants=LOOPBACK))


@pytest.fixture(scope="module")
def first(gateway, receiver):
    tenant = Tenant(gateway)
    tenant.admin("PUT", "/endpoints/team", {"url": receiver.url, "format": "slack"})
    about = {"conversation": CONVERSATION, "customer": {"id": CUSTOMER, "contact": PRIVATE}}
    tenant.effects = [tenant.booked(slot=PRIVATE, key=KEY, **about), tenant.submit("approved", PRIVATE + "2", **about)]
    tenant.do("/v1/claims/check", {"conversation": CONVERSATION, "message": f"Hello, {PRIVATE}.", "record": True})
    tenant.delivery = eventually(lambda: tenant.read("/v1/deliveries")["data"])[0]["id"]
    return tenant


def operations(gateway):
    for path, methods in gateway.http.get("/openapi.json").json()["paths"].items():
        yield from ((method.upper(), path, operation) for method, operation in methods.items())


def addresses(path, first):
    ids = [*(effect["id"] for effect in first.effects), first.delivery, CONVERSATION, CUSTOMER, "book", "shop"]
    path = path.replace("{tenant}", first.name)
    return dict.fromkeys(re.sub(r"\{[^}]+\}", one, path) for one in ids)


def queries(first):
    effect = first.effects[0]["id"]
    pairs = f"conversation={CONVERSATION} customer={CUSTOMER} idempotency_key={KEY} reference=R1 effect={effect}"
    return ["", *(f"?{pair}" for pair in (*pairs.split(), "inbox=true", "q=R1", "q=zebra", f"q={CONVERSATION}"))]


def leaks(reply, first):
    """An id that the request itself gave may come back."""
    asked = str(reply.request.url) + reply.request.content.decode()
    return [
        text for text in (PRIVATE, *(one["id"] for one in first.effects)) if text in reply.text and text not in asked
    ]


def walk_api(gateway, first, token, *, methods=("GET", "POST", "PUT", "DELETE")):
    ids = [effect["id"] for effect in first.effects]
    submit = {"action": "other", "input": {"branch": "b", "slot": "9:00"}}
    naming = [{"effects": ids, "message": "It is booked."}, submit | {"retry_of": ids[0]}, submit | {"after": ids}]
    for method, path, operation in operations(gateway):
        if method not in methods:
            continue
        has_query = any(one["in"] == "query" for one in operation.get("parameters", ()))
        bodies = BODIES + naming * ("{" not in path) if "requestBody" in operation else [None]
        for address in list(addresses(path, first))[: 1 if "tenants" in operation["tags"] else None]:
            for query in queries(first) if has_query and "{" not in path and method == "GET" else [""]:
                for body in bodies:
                    yield gateway.call(method, address + query, body, token, {"idempotency-key": KEY})


def walk_console(gateway, first, token):
    with httpx2.Client(base_url=gateway.url, trust_env=False, timeout=60) as browser:
        csrf = re.search(r'name="csrf" value="(\w+)"', browser.get("/console/sign-in").text)[1]
        assert browser.post("/console/sign-in", data={"csrf": csrf, "key": token}).status_code == 303
        for route in console.routes:
            for address in addresses(route.path, first) if "GET" in route.methods else ():
                yield from (
                    browser.get(address + query) for query in (queries(first) if "{" not in route.path else [""])
                )


def state(first):
    paths = [f"/v1/effects/{effect['id']}{end}" for effect in first.effects for end in ("", "/events")]
    return [first.read(path) for path in (*paths, "/v1/pauses")], first.admin("GET", "/keys")


def test_the_walks_do_find_what_a_key_may_see(gateway, first):
    in_api = {
        one.request.url.path for one in walk_api(gateway, first, first.operator, methods=["GET"]) if leaks(one, first)
    }
    in_console = {one.request.url.path for one in walk_console(gateway, first, first.operator) if leaks(one, first)}

    effect = first.effects[0]["id"]
    assert {"/v1/effects", "/v1/deliveries", f"/v1/effects/{effect}/events"} <= in_api
    assert {"/console/search", f"/console/effects/{effect}"} <= in_console


def test_another_tenant_finds_and_changes_nothing(gateway, first):
    second, before = Tenant(gateway), state(first)

    replies = [*walk_api(gateway, first, second.operator), *walk_console(gateway, first, second.operator)]

    assert [(one.request.method, str(one.request.url)) for one in replies if leaks(one, first)] == []
    about_an_effect = [one for one in replies if "/effects/eff_" in one.request.url.path]
    assert {one.status_code for one in about_an_effect} == {404, 422}
    assert max(one.status_code for one in replies) < 500
    assert state(first) == before


def test_a_key_that_reads_only_its_own_actions_finds_no_other(gateway, first):
    token = first.add_key("narrow", "operator", actions=["other"], reads="own")
    own = first.booked("other", who=token)

    replies = [*walk_api(gateway, first, token, methods=["GET"]), *walk_console(gateway, first, token)]
    replies.append(gateway.call("POST", "/v1/claims/check", BODIES[-1], token))
    retry = first.post("other", who=token, retry_of=first.effects[0]["id"])

    assert (retry.status_code, PRIVATE in retry.text) == (422, False)
    assert sorted({one.request.url.path for one in replies if leaks(one, first)}) == []
    assert [effect["id"] for effect in gateway.read("/v1/effects", token)["data"]] == [own["id"]]


def test_an_admin_has_the_admin_routes_and_nobody_else_does(gateway, first):
    for method, path, operation in operations(gateway):
        if "security" in operation:
            token = first.operator if "tenants" in operation["tags"] else ADMIN
            assert gateway.call(method, next(iter(addresses(path, first))), who=token).status_code == 403, path
    tools = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert gateway.call("POST", "/mcp", tools, ADMIN).status_code == 403
    with pytest.raises(AssertionError, match="403"):
        next(walk_console(gateway, first, ADMIN))
    assert PRIVATE not in json.dumps(gateway.read("/v1/tenant-changes", ADMIN))
