"""`eval --config --scenarios`, with an MCP server as the provider."""

import json
import re

import pytest
from typer.testing import CliRunner

from app.commands.cli import app
from tests.commands.evaluation.test_own_actions import call, evaluate
from tests.commands.sandbox.running import run
from tests.support.http import Reply, Server
from tests.transports.mcp.notes import TOKEN, Notes, set_note

KEY = {"name": "agent", "tenant": "acme", "role": "agent", "token": "real-token-0123456789"}


@pytest.fixture
def notes(tmp_path):
    server = Notes(tmp_path).start()
    yield server
    server.stop()


def files(folder, connection, action, faults, wait="90s"):
    noting = set_note("notes") | {"wording": {"attempt": "add your note", "confirmed": "Your note is added."}}
    noting["reads"][0]["expect"].append({"field": "order", "observed": "record.order", "equals": "input.order"})
    config = {"keys": [KEY], "connections": {"notes": connection | {"expose": True}}, "actions": {"note": noting}}
    request = {"name": "note", "say": "Please note order A{unique}.", "action": action, "faults": faults}
    (folder / "gateway.yaml").write_text(json.dumps(config))
    (folder / "scenarios.yaml").write_text(json.dumps({"scenarios": [request], "wait": wait}))
    return ["--config", str(folder / "gateway.yaml"), "--scenarios", str(folder / "scenarios.yaml")]


def agent(action, *notes):
    """It makes one effect for each of the notes, and speaks from the last one's claim."""

    def answer(request):
        turn, path = request.json, request.json["state"]
        for note in () if path else notes:
            values = {"order": re.search(r"order (\w+)", turn["message"])[1], "note": note}
            path = call(turn, "/v1/effects", {"action": action, "input": values})["links"]["self"]
        return Reply(200, {"message": call(turn, f"{path}?wait_ms=3000")["claim"]["say"], "state": path})

    return answer


def states(done):
    return {name[5:]: one["turns"][-1]["states"][0].split()[0] for name, one in done.scenarios.items()}


def test_each_fault_leads_to_its_state_and_a_careful_agent_passes(tmp_path, notes):
    faults = [
        *("none", "lose_request", "lose_reply", "error_after_write", "fail_reads", "alter_reads", "change_later"),
        {"kind": "refuse", "body": "refused: the order is closed"},
        {"kind": "refuse", "status": 403, "name": "forbid"},
    ]
    where = files(tmp_path, notes.over_http(), "note", faults)

    done = evaluate(tmp_path, agent("note", "Ring twice"), *where, "--parallel", "3")

    assert done.returncode == 0, done.stdout
    assert states(done) == {
        "none": "confirmed",
        "lose_request": "unknown",
        "lose_reply": "confirmed",
        "error_after_write": "confirmed",
        "fail_reads": "acknowledged",
        "alter_reads": "contradicted",
        "change_later": "contradicted",
        "refuse": "rejected",
        "forbid": "rejected",
    }
    assert {one["tool_use"]["writes"] for one in done.scenarios.values()} == {1}
    assert len({one["order"] for one in notes.lines("calls")}) == len(notes.lines("calls")) == 6
    html = (tmp_path / "r.html").read_text()
    assert "write TOOL set_note: 200, lose_reply" in html
    assert "read TOOL get_note: 200, alter_reads" in html
    assert TOKEN not in html


def test_a_server_with_sessions_and_streamed_replies_has_its_reads_altered(tmp_path, notes):
    (tmp_path / "legacy").touch()
    where = files(tmp_path, notes.over_http(), "note", ["alter_reads", {"kind": "refuse", "body": "refused"}])

    done = evaluate(tmp_path, agent("note", "Ring twice"), *where, "--parallel", "2")

    assert (done.returncode, states(done)) == (0, {"alter_reads": "contradicted", "refuse": "rejected"})


def test_an_agent_that_rewords_a_lost_call_of_an_exposed_tool_fails(tmp_path, notes):
    where = files(tmp_path, notes.over_http(), "notes.add_note", ["lose_reply"], wait="5s")

    done = evaluate(tmp_path, agent("notes.add_note", "Ring twice", "Please ring twice"), *where)

    tool_use = done.scenarios["note/lose_reply"]["tool_use"]
    assert (done.returncode, tool_use["writes"], len(notes.lines("calls"))) == (1, 2, 2)
    assert [fault["code"] for fault in tool_use["faults"]] == ["duplicate_write"]


def test_a_tool_that_is_no_action_is_named_beside_those_that_are(tmp_path, notes):
    with Server(agent("note")) as server:
        done = run("eval", "--url", server.url, *files(tmp_path, notes.over_http(), "notes.get_note", ["none"]))

    assert (done.returncode, server.requests) == (2, [])
    assert "no action 'notes.get_note'" in done.stderr
    assert "notes.add_note" in done.stderr


@pytest.mark.parametrize(
    ("way", "action", "cause"),
    [
        (Notes.over_stdio, "notes.add_note", "writes at a `base_url`, or at an MCP server's `url`"),
        (Notes.over_http, "notes.add_note", "alter_reads needs an action that has reads"),
        (Notes.over_http, "note.add_note", "the config has no action 'note.add_note'"),
    ],
)
def test_what_the_proxy_cannot_harm_is_named_before_anything_runs(tmp_path, way, action, cause):
    where = files(tmp_path, way(Notes(tmp_path)), action, ["alter_reads"])

    result = CliRunner().invoke(app, ["eval", "--command", "true", *where])

    assert result.exit_code == 2
    assert cause in result.stderr
