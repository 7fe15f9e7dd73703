"""The tools and the transport, through the official client."""

import json
import re
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import httpx2
import pytest

from tests.support.gateway import AGENT, OPERATOR, TOKENS, eventually
from tests.support.http import Reply
from tests.support.postgres import sql
from tests.support.shop import config

CHECK, MESSAGE, HANDOFF = "readback_check_effect", "readback_check_message", "readback_request_handoff"
TRANSFER = "readback_transfer_conversation"
HEADERS = {"accept": "application/json, text/event-stream", "content-type": "application/json"}


def slot(branch, **options):
    return {"branch": branch.name, "slot": "9:00", "readback": options}


def rpc(arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "book", "arguments": arguments}}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_write_is_confirmed_and_carries_its_claim_under_any_host_name(connect, gateway, branch, mode):
    session = connect(mode=mode, host="gateway.example.com")
    options = {"idempotency_key": branch.name, "conversation": branch.name, "customer": {"contact": "ada@example.com"}}

    result = session.call("book", slot(branch, **options))
    stored = gateway.until(gateway.read(f"/v1/effects/{result['id']}"), "confirmed")
    checked = session.call(CHECK, {"id": result["id"]})

    assert (result["repeated"], checked["status"], checked["claim"]) == (False, "confirmed", stored["claim"])
    assert stored["input"] == {"branch": branch.name, "slot": "9:00"}
    assert (stored["idempotency_key"], stored["conversation"]) == (branch.name, branch.name)
    assert stored["customer"]["contact"] == "ada@example.com"
    assert len(branch.writes) == 1


def test_client_that_reads_only_text_gets_the_same_result(agent, branch):
    result = agent.start("book", slot(branch)).result()
    assert json.loads(result.content[0].text) == result.structured_content


def test_key_sees_and_calls_only_its_own_actions(connect, branch):
    booker = connect("booker")
    assert set(booker.tools()) == {"book", CHECK, MESSAGE, HANDOFF, TRANSFER}
    assert "no tool 'book_freely'" in booker.refusal("book_freely", slot(branch))
    assert branch.writes == []


def test_checking_and_writing_are_marked_apart(agent):
    tools = agent.tools()
    assert tools[CHECK].annotations.read_only_hint
    assert tools["book"].annotations.destructive_hint
    assert not any(tools[name].annotations.destructive_hint for name in (CHECK, MESSAGE, HANDOFF))
    assert "$ref" not in json.dumps([[tool.input_schema, tool.output_schema] for tool in tools.values()])


@pytest.mark.parametrize("options", ["readback_", "_readback_"])
def test_action_cannot_take_a_tools_name_nor_its_input_the_options_name(agent, gateway, branch, options):
    offers = {offer["name"]: offer["tool_name"] for offer in gateway.read("/v1/actions")["data"]}
    assert len({*offers.values(), CHECK, MESSAGE, HANDOFF, TRANSFER}) == len(agent.tools()) == len(offers) + 4
    values = {
        "branch": branch.name,
        "slot": "9:00",
        "_readback": "mine",
        "readback": "mine",
        "conversation": "mine too",
    }

    result = agent.call(offers[CHECK], values | {options: {"conversation": "call-9"}})

    stored = gateway.read(f"/v1/effects/{result['id']}")
    assert (stored["input"], stored["conversation"]) == (values, "call-9")


def test_schemas_hold_nothing_that_a_frameworks_converter_fails_on(agent):
    schemas = [tool.input_schema for tool in agent.tools().values()]
    assert not re.search(r'"additionalProperties": (true|false)', json.dumps(schemas))
    assert [name for name in agent.tools()["book"].input_schema["properties"] if "readback" in name] == ["readback"]


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("https://gateway.example.com", 200),
        ("http://localhost:6274", 200),
        ("https://gateway.example.com.example.net", 403),
        ("http://localhost.example.net", 403),
        ("null", 403),
    ],
)
def test_a_web_page_may_call_only_from_the_gateways_own_origin(gateway, branch, origin, status):
    reply = gateway.call("POST", "/mcp", rpc(slot(branch)), headers=HEADERS | {"origin": origin})
    assert (reply.status_code, len(branch.writes)) == (status, int(status == 200))


def test_conversation_is_transferred_only_once_a_person_has_accepted(agent, gateway, branch):
    assert agent.call(TRANSFER, {"conversation": branch.name, "note": "Wants a person"})["state"] == "requested"
    gateway.call("POST", f"/v1/conversations/{branch.name}/handoff/accept", who=OPERATOR).raise_for_status()
    assert agent.call(TRANSFER, {"conversation": branch.name})["owner"] == OPERATOR


def test_step_after_a_refused_one_is_never_sent(agent, branch):
    branch.answers(Reply(409, {"error": "taken"}))
    first = agent.call("book", slot(branch))
    second = agent.call("book", slot(branch, after=[first["id"]]) | {"slot": "10:00"})
    second = agent.call(CHECK, {"id": second["id"], "wait_ms": 30_000})
    assert (second["status"], second["gate"], len(branch.writes)) == (
        "canceled",
        {"kind": "after", "name": first["id"]},
        1,
    )


def test_hosts_options_outrank_the_models(agent, gateway, branch):
    meta = {"readback-gateway/options": {"conversation": "from-host"}}
    result = agent.call("book", slot(branch, conversation="made-up"), meta=meta)
    assert gateway.read(f"/v1/effects/{result['id']}")["conversation"] == "from-host"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"slot": 9}, "input.slot"),
        ({"prise": 5}, "prise"),
        ({"_readback": "x"}, "_readback: expected an object"),
        ({"_readback": {"allow_duplicate": True}}, "allow_duplicate"),
        ({"_readback": {"idempotency_key": "a\nb"}}, "idempotency_key"),
        ({"_readback": {"customer": {"timezone": "Mars"}}}, "customer.timezone"),
        ({"_readback": {"retry_of": "eff_0"}}, "retry_of: there is no such effect"),
        ({"_readback": {"second_of": "eff_0"}}, "second_of: there is no such effect"),
        ({"_readback": {"second_of": "a", "retry_of": "b"}}, "not both"),
    ],
)
def test_bad_arguments_are_a_tool_error_that_names_the_cause(agent, branch, change, cause):
    assert cause in agent.refusal("book", slot(branch) | change)
    assert branch.writes == []


def test_pending_effect_is_checked_spoken_of_and_handed_over(agent, gateway, branch):
    branch.keeps_as(state="working")
    effect = agent.call("book", slot(branch))

    checked = agent.call(MESSAGE, {"message": "Your repair is booked.", "effects": [effect["id"]]})
    asked = agent.call(HANDOFF, {"id": effect["id"], "note": "The customer is in a hurry."})
    accepted = gateway.did(effect, "handoff/accept", who=OPERATOR)
    owned = agent.call(CHECK, {"id": effect["id"], "wait_ms": 0})

    assert (checked["verdict"], checked["suggestion"]) == ("overclaim", effect["claim"]["say"])
    assert asked["handoff"] == {"state": "requested", "owner": None}
    assert accepted["handoff"]["note"] == "The customer is in a hurry."
    assert (owned["claim"]["class"], owned["handoff"]["owner"]) == ("transferred", OPERATOR)
    assert len(branch.writes) == 1


def test_another_tenant_cannot_reach_an_effect(agent, connect, branch):
    effect_id, other = agent.call("book", slot(branch))["id"], connect("other-agent")
    for name, arguments in [
        (CHECK, {"id": effect_id}),
        (HANDOFF, {"id": effect_id}),
        (MESSAGE, {"message": "Done.", "effects": [effect_id]}),
        ("book", slot(branch, second_of=effect_id)),
    ]:
        assert "no such effect" in other.refusal(name, arguments)


@pytest.mark.parametrize("method", ["POST", "GET", "DELETE"])
@pytest.mark.parametrize("who", [None, "wrong-token-0123456789"])
def test_request_without_a_valid_key_is_a_401_problem(gateway, method, who):
    reply = gateway.call(method, "/mcp", who=who)
    assert (reply.status_code, reply.json()["code"]) == (401, "unauthorized")
    assert reply.headers["content-type"] == "application/problem+json"


def test_there_is_no_session_and_no_stream(gateway, branch):
    reply = gateway.call("POST", "/mcp", rpc(slot(branch)), headers=HEADERS)
    assert reply.json()["result"]["structuredContent"]["action"] == "book"
    assert "mcp-session-id" not in reply.headers
    assert gateway.call("GET", "/mcp", headers=HEADERS).status_code == 405


@pytest.mark.parametrize(
    ("value", "status", "cause"),
    [
        ('"9:00", "slot": "10:00"', 400, "duplicate key"),
        ('"9:00", "price": NaN', 400, "NaN"),
        ('"9\\u0000"', 400, "NUL"),
        ("[" * 70 + "]" * 70, 400, "nesting"),
        ("{", 400, "malformed"),
        ('"' + "x" * 2**20 + '"', 413, "1 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_body_has_the_guards_of_the_rest_api(gateway, branch, value, status, cause):
    body = json.dumps(rpc(slot(branch))).replace('"9:00"', value).encode()
    reply = gateway.call("POST", "/mcp", headers=HEADERS, content=iter([body]))
    assert (reply.status_code, branch.writes) == (status, [])
    assert cause in reply.json()["detail"]


def test_refusal_that_the_caller_hung_up_on_reaches_a_person(gateway, agent, branch):
    hung_up = threading.Event()
    branch.on_write = lambda body: hung_up.wait(30) and Reply(400, {"error": "no such slot"})
    headers = HEADERS | {"authorization": f"Bearer {TOKENS[AGENT]}"}
    with httpx2.Client(timeout=httpx2.Timeout(30, read=0.2), trust_env=False, verify=False) as http:
        with pytest.raises(httpx2.ReadTimeout):
            http.post(f"{gateway.url}/mcp", json=rpc(slot(branch, conversation=branch.name)), headers=headers)
        hung_up.set()

    (effect,) = eventually(lambda: gateway.read(f"/v1/effects?conversation={branch.name}")["data"])

    assert gateway.until(effect, lambda now: now["handoff"])["handoff"]["cause"] == "bad_news"


def test_call_with_the_database_away_is_refused_and_sends_nothing(start_gateway, connect, postgres, shop, branch):
    cut_off = start_gateway(config(shop))
    session = connect(to=cut_off)
    name = urlsplit(cut_off.database_url).path[1:]
    sql(postgres.url, f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    sql(postgres.url, "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = $1", name)

    assert "database_unavailable" in session.refusal("book", slot(branch))
    assert branch.writes == []


def test_starting_the_gateway_does_not_import_the_sdk():
    probe = "import sys, app.commands.serve; print({'mcp', 'app.interfaces.mcp'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "{'app.interfaces.mcp'}"
