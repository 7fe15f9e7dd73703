"""OAuth and tenants' own credentials on an MCP connection. The server counts the calls that reach a tool."""

import asyncio
import uuid
from collections import defaultdict
from contextlib import ExitStack

import pytest

from app.commands.wiring import secrets_of
from app.config.load import loads
from app.store.outbox import Outbox
from app.store.pool import Database
from app.store.store import Store
from app.transports import links
from tests.support.http import HANG_UP, Reply
from tests.support.tenants import ALL_KEYS, Tenant, tables_with
from tests.transports.issuer import ENCRYPTION_KEY, Issuer
from tests.transports.mcp.notes import set_note

TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in ("set_note", "get_note", "list_notes")]
GRANTS = ("expiring", "refusing", "unclear", "unreadable", "handshake", "own_grant")


class Notes(Issuer):
    """It takes the issuer's token, and any that starts with `provider-`. Each token's owner has their own notes."""

    def __init__(self):
        super().__init__()
        self.notes, self.sessions, self.ended = defaultdict(list), {}, []
        self.after_write = lambda message, result: answer(message, result=result)

    def config(self, **more):
        return {"mcp": {"url": f"{self.url}/mcp"}, "auth": self.connection()["auth"]} | more

    def _route(self, request):
        if request.path == "/token":
            return self._token(request)
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        owner = token if token.startswith("provider-") else "grant" if token == self.access else None
        if request.method == "DELETE":
            self.ended.append(owner)
        if request.method != "POST":
            return Reply(405)
        if owner is None or self.refuses(request.json):
            self.refusals.append(request.json)
            return Reply(401, {"error": f"{token} is not valid"})
        if self.sessions.get(request.headers.get("mcp-session-id"), owner) != owner:
            return Reply(403)
        return self._serve(request.json, owner) if "id" in request.json else Reply(202)

    def _serve(self, message, owner):
        params, notes = message.get("params", {}), self.notes[owner]
        match message["method"], params.get("name"):
            case "initialize", _:
                self.sessions[session := uuid.uuid4().hex] = owner
                server = {"capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}}
                reply = answer(message, result=server | {"protocolVersion": params["protocolVersion"]})
                return Reply(200, reply.body, {"mcp-session-id": session})
            case "tools/list", _:
                return answer(message, result={"tools": TOOLS})
            case "tools/call", "set_note":
                notes.append({"id": f"n{len(notes)}", **params["arguments"]})
                return self.after_write(message, {"content": [], "structuredContent": notes[-1]})
            case "tools/call", name:
                body = notes[-1] if name == "get_note" else {"notes": notes, "next": None}
                return answer(message, result={"content": [], "structuredContent": body})
        return answer(message, error={"code": -32601, "message": "There is no such method"})


def answer(message, **outcome):
    return Reply(200, {"jsonrpc": "2.0", "id": message["id"], **outcome})


def calls(tool):
    return lambda message: message.get("params", {}).get("name") == tool


@pytest.fixture(scope="module")
def servers():
    with ExitStack() as stack:
        yield {name: stack.enter_context(Notes()) for name in (*GRANTS, "own")}


@pytest.fixture(scope="module")
def gateway(start_module_gateway, servers):
    connections = {name: server.config() for name, server in servers.items()}
    connections["own"] |= {"per_tenant": True, "auth": None}
    connections["own_grant"]["per_tenant"] = True
    del connections["own_grant"]["auth"]["oauth"]["refresh_token"]
    whole = {"keys": ALL_KEYS, "encryption_key": ENCRYPTION_KEY, "connections": connections}
    return start_module_gateway(whole | {"actions": {name: set_note(name) for name in connections}})


def note(gateway, action, wanted="confirmed", **options):
    effect = gateway.submit(action, {"order": uuid.uuid4().hex}, wait_ms=0, **options)
    return gateway.until(effect, wanted, never={"rejected"} - {wanted})


def test_call_that_was_refused_for_its_token_runs_once_with_a_fresh_one_in_the_same_session(gateway, servers):
    server = servers["expiring"]
    note(gateway, "expiring")
    server.access = "ended early"

    effect = note(gateway, "expiring")

    assert (effect["attempts"], len(server.notes["grant"]), len(server.refreshes)) == (2, 2, 2)
    assert len(server.sessions) == 1
    assert not tables_with(gateway, *server.issued)
    assert not any(token in gateway.log() for token in server.issued)


def test_second_refusal_rejects_the_write(gateway, servers):
    server = servers["refusing"]
    server.refuses = calls("set_note")

    effect = note(gateway, "refusing", "rejected")

    assert (effect["reason"], len(server.refusals), server.notes["grant"]) == ("gateway_misconfigured", 2, [])


@pytest.mark.parametrize(
    "reply",
    [
        lambda message: answer(message, error={"code": 401, "message": "401 Unauthorized"}),
        lambda message: answer(message, result={"content": [{"type": "text", "text": "401"}], "isError": True}),
        lambda message: HANG_UP,
    ],
    ids=["a JSON-RPC error", "a tool's error", "no reply"],
)
def test_call_that_ran_as_its_token_ended_is_looked_up_and_not_repeated(gateway, servers, reply):
    server = servers["unclear"]
    written = len(server.notes["grant"])
    server.after_write = lambda message, _: setattr(server, "access", "ended early") or reply(message)

    effect = note(gateway, "unclear")

    assert (effect["attempts"], effect["matched_by"], len(server.notes["grant"])) == (1, "marker", written + 1)


def test_reads_that_no_token_may_make_do_not_refresh_for_each_poll(gateway, servers):
    server = servers["unreadable"]
    server.refuses = calls("get_note")

    effect = gateway.after_checks(note(gateway, "unreadable", "acknowledged"), 4)

    assert (effect["check_error"], len(server.refreshes)) == ("the server answered 401", 2)


def test_token_that_is_refused_at_the_handshake_is_replaced(gateway, servers):
    server = servers["handshake"]
    server.refuses = lambda _: len(server.refreshes) == 1

    assert (note(gateway, "handshake")["attempts"], len(server.notes["grant"]), len(server.refreshes)) == (1, 1, 2)


def noted(tenant, action, **options):
    effect = tenant.gateway.submit(action, {"order": "A17"}, who=tenant.agent, **options)
    return tenant.until(effect, "confirmed")


def test_each_tenant_and_account_calls_in_a_session_of_its_own(gateway, servers):
    server, one, two = servers["own"], Tenant(gateway, connected=False), Tenant(gateway, connected=False)
    one.connect("own")
    two.admin("PUT", "/connections/own/accounts/ada", {"auth": {"bearer": two.secret}})

    effects = {one.secret: noted(one, "own"), two.secret: noted(two, "own", account="ada")}

    assert {owner: [one["note"] for one in notes] for owner, notes in server.notes.items()} == {
        owner: [effect["id"]] for owner, effect in effects.items()
    }
    assert sorted(server.sessions.values()) == sorted(effects)
    assert gateway.post("own", {"order": "A17"}, who=two.agent).json()["code"] == "not_connected"
    assert "MCP server" in one.connect("own", 422, base_url=server.url)["detail"]

    one.admin("DELETE", "/connections/own")
    assert "no credentials" in one.do(f"/v1/effects/{effects[one.secret]['id']}/recheck")["check_error"]


def test_tenant_brings_its_own_grant(gateway, servers):
    server, tenant = servers["own_grant"], Tenant(gateway, connected=False)
    tenant.connect("own_grant", auth={"oauth": {"refresh_token": server.first_refresh}})

    noted(tenant, "own_grant")

    assert (len(server.notes["grant"]), len(server.refreshes)) == (1, 1)


def test_tenants_idle_session_is_ended_and_the_next_call_opens_another(gateway, servers, monkeypatch):
    server, tenant = servers["own"], Tenant(gateway, connected=False)
    tenant.connect("own")
    loaded = loads(gateway.config_path.read_bytes(), "gateway.yaml", {})

    async def ended_after(idle_seconds):
        monkeypatch.setattr(links, "IDLE_SESSION_SECONDS", idle_seconds)
        await (await found.of("own", tenant.name, None))[0].tools()
        await found.close_retired()
        return server.ended.count(tenant.secret)

    async def run():
        await db.open()
        try:
            return [await ended_after(seconds) for seconds in (600, 0, 600)]
        finally:
            await found.close()
            await db.close()

    db = Database(gateway.database_url, 3)
    found = links.Links(loaded.config, Store(db, Outbox(lambda _: [])), secrets_of(loaded))

    assert asyncio.run(run()) == [0, 1, 1]
    assert server.ended.count(tenant.secret) == list(server.sessions.values()).count(tenant.secret) == 2
