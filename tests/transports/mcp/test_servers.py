"""Actions on MCP servers, over both transports. Writes are counted at the server."""

import uuid

import psutil
import pytest

from tests.support.gateway import eventually
from tests.transports.mcp.notes import Notes, set_note

BOTH = pytest.mark.parametrize("way", ["stdio", "http"])


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    made = {way: Notes(tmp_path_factory.mktemp(way)) for way in ("stdio", "http", "legacy")}
    (made["legacy"].folder / "legacy").touch()
    started = [made[way].start() for way in ("http", "legacy")]
    yield made
    for server in started:
        server.stop()


@pytest.fixture(scope="module")
def gateway(servers, start_module_gateway):
    connections = {
        "stdio": servers["stdio"].over_stdio(),
        "http": servers["http"].over_http(),
        "legacy": servers["legacy"].over_http(),
        "wrong_key": servers["http"].over_http("another-token-0123456789"),
        "absent": {"mcp": {"command": ["no-such-program-here"]}},
    }
    careless = set_note("http")
    careless["reads"][0]["missing_when"] = "!response.text.contains(effect.id)"
    actions = {name: set_note(name) for name in connections} | {"gone": set_note("http", "gone"), "careless": careless}
    connections = {name: one | {"timeout": "3s"} for name, one in connections.items()}
    return start_module_gateway({"connections": connections, "actions": actions})


def submit(gateway, action, **values):
    order = uuid.uuid4().hex
    return order, gateway.submit(action, {"order": order, **values}, wait_ms=0)


def causes(gateway, effect):
    return " ".join(str(entry["data"].get("error")) for entry in gateway.evidence(effect))


@BOTH
def test_a_tools_write_is_read_back_through_another_tool(gateway, servers, way):
    order, effect = submit(gateway, way)
    effect = gateway.until(effect, "confirmed", never={"unknown"})
    assert servers[way].writes(order) == 1
    assert effect["reference"] == servers[way].lines("notes")[-1]["id"]


@BOTH
def test_a_result_alone_does_not_confirm(gateway, way):
    gateway.until(submit(gateway, way, fault="forget")[1], "contradicted", never={"confirmed"})


def test_an_error_is_no_missing_record_unless_the_condition_asks_about_errors(gateway):
    effect = gateway.until(submit(gateway, "careless", fault="forget")[1], "acknowledged")
    assert gateway.after_checks(effect)["status"] == "acknowledged"
    assert "the tool answered with an error" in causes(gateway, effect)


@BOTH
def test_an_error_is_a_refusal_only_where_the_action_says_so(gateway, way):
    effect = gateway.until(submit(gateway, way, fault="refuse")[1], "rejected")
    assert effect["detail"] == "refused: the order is closed"


@pytest.mark.parametrize(
    ("way", "fault", "cause"),
    [
        ("http", "error", ""),
        ("http", "raise", ""),
        ("http", "hang", "no result within 3 s"),
        ("http", "huge", "8 MiB"),
        ("stdio", "die", "process ended"),
        ("stdio", "freeze", "no result within 3 s"),
        ("stdio", "flood", "flooded"),
        ("stdio", "huge", "8 MiB"),
    ],
)
def test_a_call_that_fails_after_its_work_is_found_and_never_repeated(gateway, servers, way, fault, cause):
    order, effect = submit(gateway, way, fault=fault)
    gateway.until(effect, "confirmed", never={"rejected", "contradicted"}, seconds=90)
    assert "unknown" in [entry["status"] for entry in gateway.evidence(effect)]
    assert cause in causes(gateway, effect)
    assert servers[way].writes(order) == 1
    eventually(lambda: sum(map(psutil.pid_exists, servers[way].lines("started"))) == 1)


def test_a_call_that_died_before_its_work_stays_unknown(gateway, servers):
    order, effect = submit(gateway, "stdio", fault="die_before")
    effect = gateway.after_checks(gateway.until(effect, "unknown"))
    assert (effect["status"], effect["claim"]["safe_to_retry"]) == ("unknown", False)
    assert servers["stdio"].writes(order) == 1


@pytest.mark.parametrize("status", [307, 400, 404, 502])
def test_a_status_that_promises_nothing_is_unknown_and_a_redirect_is_not_followed(gateway, servers, status):
    (servers["http"].folder / "status").write_text(str(status))
    order, effect = submit(gateway, "http")
    assert gateway.until(effect, "unknown")["claim"]["safe_to_retry"] is False
    assert servers["http"].writes(order) == 0


def test_a_throttled_call_is_sent_again(gateway, servers):
    (servers["http"].folder / "status").write_text("429")
    order, effect = submit(gateway, "http")
    gateway.until(effect, "confirmed", never={"unknown"})
    assert (servers["http"].lines("turned_away")[-1], servers["http"].writes(order)) == (429, 1)


def test_a_server_that_is_down_or_has_forgotten_the_session_gets_the_write_once(gateway, servers):
    server = servers["legacy"]
    gateway.until(submit(gateway, "legacy")[1], "confirmed")
    server.stop()
    server.start()
    forgotten, effect = submit(gateway, "legacy")
    gateway.until(effect, "confirmed", never={"unknown"})
    server.stop()
    waiting, effect = submit(gateway, "legacy")
    gateway.until(effect, lambda one: one["reason"] == "unreachable")
    server.start()
    gateway.until(effect, "confirmed", never={"unknown"})
    assert server.writes(forgotten) == server.writes(waiting) == 1


@pytest.mark.parametrize(("action", "cause"), [("wrong_key", "answered 401"), ("absent", "is not on the PATH")])
def test_a_session_that_cannot_be_opened_holds_the_write_and_says_why(gateway, action, cause):
    effect = gateway.until(submit(gateway, action)[1], lambda one: one["reason"] == "unreachable")
    assert effect["status"] == "queued"
    assert cause in causes(gateway, effect)


def test_a_tool_that_the_server_does_not_list_is_not_called(gateway, servers):
    order, effect = submit(gateway, "gone")
    assert gateway.until(effect, "rejected")["claim"]["safe_to_retry"] is True
    assert servers["http"].writes(order) == 0


def test_a_preview_shows_the_call(gateway):
    preview = gateway.call("POST", "/v1/effects/preview", {"action": "http", "input": {"order": "A1"}}).json()
    request = preview["request"]
    assert (request["method"], request["path"], request["body"]["order"]) == ("TOOL", "set_note", "A1")
