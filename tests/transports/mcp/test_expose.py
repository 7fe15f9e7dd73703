"""`expose`: a server's tools at /mcp, with no action written for them."""

import json
import signal
import uuid
from contextlib import ExitStack

import psutil
import pytest
from anyio.from_thread import start_blocking_portal

from tests.interfaces.mcp.conftest import Session, _client
from tests.support.gateway import KEYS, OPERATOR, TOKENS, eventually
from tests.transports.mcp.notes import Notes, listed, set_note

READER = {"name": "reader", "tenant": "acme", "role": "agent", "token": "reader-token-0123456789"}
SECRET = "s3cret-of-the-notes-server"


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return Notes(tmp_path_factory.mktemp("notes"))


def settings(notes, expose=True):
    connection = notes.over_stdio(env={"NOTES_TOKEN": SECRET, "PORT": 8080}) | {"expose": expose, "tenants": ["acme"]}
    return {
        "keys": [*KEYS, READER | {"actions": ["notes.get_note"]}],
        "connections": {"notes": connection},
        "actions": {"proven_note": set_note("notes", "add_note")},
    }


@pytest.fixture(scope="module")
def gateway(notes, start_module_gateway):
    return listed(start_module_gateway(settings(notes)))


@pytest.fixture(scope="module")
def sessions(gateway):
    tokens = {"agent": TOKENS["support-agent"], "other": TOKENS["other-agent"], "reader": READER["token"]}
    with start_blocking_portal() as portal, ExitStack() as stack:
        clients = {who: _client(gateway.url, {"authorization": f"Bearer {one}"}, "auto") for who, one in tokens.items()}
        yield {
            who: Session(portal, stack.enter_context(portal.wrap_async_context_manager(client)))
            for who, client in clients.items()
        }


def upstream(session):
    return {name for name in session.tools() if name.startswith("notes")}


def test_tools_are_offered_but_not_one_that_an_action_guards_nor_one_that_cannot_be_checked(gateway, sessions):
    assert upstream(sessions["agent"]) == {"notes_get_note", "notes_list_notes", "notes_environment", "notes_set_note"}
    assert "Costs ${PRICE}." in sessions["agent"].tools()["notes_set_note"].description
    assert '"expose.tool_left_out"' in gateway.log()


def test_a_key_gets_only_its_own_tools(sessions):
    assert (upstream(sessions["reader"]), upstream(sessions["other"])) == ({"notes_get_note"}, set())
    sessions["reader"].refusal("notes_set_note", {"order": "A"})
    sessions["other"].refusal("notes_get_note", {"order": "A"})


def test_a_write_is_an_effect_that_is_sent_once_and_a_read_passes_through(gateway, notes, sessions):
    agent, values = sessions["agent"], {"order": uuid.uuid4().hex, "note": "Ring twice"}
    first, again = agent.call("notes_set_note", values), agent.call("notes_set_note", values)
    assert (first["action"], first["status"], first["settled"]) == ("notes.set_note", "acknowledged", True)
    assert (again["id"], again["repeated"], notes.writes(values["order"])) == (first["id"], True, 1)
    assert first["tool_result"] == again["tool_result"] == {"is_error": False, "body": notes.lines("notes")[-1]}
    assert gateway.post("notes.set_note", values).status_code == 409

    read = agent.start("notes_get_note", {"order": values["order"]}).result()
    assert json.loads(read.content[0].text)["note"] == "Ring twice"
    assert agent.start("notes_get_note", {"order": "none"}).result().is_error


def test_a_tools_error_reaches_the_agent_and_the_call_is_not_sent_again(notes, sessions):
    values = {"order": uuid.uuid4().hex, "fault": "error"}
    first, again = (sessions["agent"].call("notes_set_note", values) for _ in range(2))
    assert (first["status"], first["tool_result"]) == ("unknown", {"is_error": True, "body": "it broke"})
    assert (again["repeated"], notes.writes(values["order"])) == (True, 1)


def test_bad_arguments_and_a_pause_keep_the_call_from_the_server(gateway, notes, sessions):
    assert "order" in sessions["agent"].refusal("notes_set_note", {"note": "x"})
    assert gateway.call("POST", "/v1/actions/notes.set_note/pause", {}, OPERATOR).is_success
    effect = gateway.submit("notes.set_note", {"order": "paused"}, wait_ms=200)
    assert (effect["status"], notes.writes("paused")) == ("queued", 0)
    assert gateway.call("POST", "/v1/actions/notes.set_note/resume", {}, OPERATOR).is_success
    gateway.until(effect, "acknowledged")


def test_the_child_has_only_the_environment_that_is_named_and_its_secret_stays_in(sessions):
    seen = json.loads(sessions["agent"].start("notes_environment", {"order": ""}).result().content[0].text)
    # Python sets this one for itself.
    seen.pop("LC_CTYPE", None)
    assert seen == {"NOTES_TOKEN": "[redacted]", "PORT": "8080"}


def test_the_offer_follows_the_server_and_a_reload(gateway, notes, sessions):
    notes.append("added", "pin_note")
    notes.append("removed", "set_note")
    psutil.Process(notes.lines("started")[-1]).kill()
    eventually(lambda: upstream(sessions["agent"]) & {"notes_pin_note", "notes_set_note"} == {"notes_pin_note"})
    assert sessions["agent"].call("notes_pin_note", {"order": "pinned"})["status"] == "acknowledged"

    started = notes.lines("started")
    gateway.configure(settings(notes, ["get_note"]))
    gateway.process.send_signal(signal.SIGHUP)
    eventually(lambda: upstream(sessions["agent"]) == {"notes_get_note"})
    assert gateway.post("notes.pin_note", {"order": "late"}).status_code == 422
    assert notes.lines("started") == started

    gateway.stop()
    assert not psutil.pid_exists(started[-1])
