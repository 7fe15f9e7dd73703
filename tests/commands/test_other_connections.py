"""`check`, `check --live`, `try` and `eval` with MCP servers and databases."""

import json

import pytest
from typer.testing import CliRunner

from app.commands.cli import app
from app.commands.evaluation.own.rehearsal import not_on_loopback
from app.config.load import ConfigError, loads
from app.config.secrets import configured_secrets
from tests.support.gateway import KEYS
from tests.transports.mcp.notes import Notes, set_note

CONNECTIONS = {
    "api": {"base_url": "http://localhost:1"},
    "notes": {"mcp": {"url": "http://localhost:1/mcp"}},
    "db": {"postgres": "postgresql://me:p%40ssword@localhost:1/shop"},
}
ROW = {"connection": "db", "sql": "SELECT $1::text AS code", "params": ["{{ input.order }}"]}


def config(connections=CONNECTIONS, **changes):
    actions = {"note": set_note("notes") | changes} if "notes" in connections else {}
    return json.dumps({"keys": KEYS, "connections": connections, "actions": actions})


def load(text):
    return loads(text.encode(), "gateway.yaml", {}).config


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"write": {"path": "/notes"}}, "has `mcp`, so this needs `tool`"),
        ({"write": {}}, "`path` is required, or `tool`"),
        ({"write": {"tool": "a", "json": {}}}, "`json` does not go with `tool`"),
        ({"write": {"tool": "a", "idempotency": {}}}, "`idempotency` does not go with `tool`"),
        ({"write": {"path": "/a", "arguments": {}}}, "`arguments` needs `tool`"),
        ({"write": {"tool": "a", "rejected_when": "reply.status == 400"}}, "there is: body, is_error, text"),
        ({"write": {"tool": "{{ input.order }}"}}, "write.tool"),
        ({"connection": "db"}, "serves reads only"),
        ({"connection": "api"}, "has `base_url`, so this needs `path`"),
        ({"reads": [ROW | {"connection": "notes"}]}, "needs `tool`"),
        ({"reads": [ROW | {"sql": "SELECT '{{ input.order }}'"}]}, "list the values under `params`"),
        ({"reads": [ROW | {"params": ["{{ input.nothing }}"]}]}, "has no 'nothing'"),
        ({"sweep": ROW | {"items": "page", "reference": "item.code"}}, "in scope here: since, vars"),
        ({"lookup": set_note("notes")["lookup"] | {"next": {"link": True}}}, "`next.arguments` is for a `tool`"),
    ],
)
def test_a_call_that_does_not_fit_its_connection_is_named(changes, cause):
    with pytest.raises(ConfigError) as raised:
        load(config(**changes))
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("connection", "cause"),
    [
        (CONNECTIONS["api"] | CONNECTIONS["notes"], "only one of"),
        (CONNECTIONS["api"] | {"expose": True}, "`expose` goes with `mcp`"),
        (CONNECTIONS["notes"] | {"per_tenant": True, "expose": True}, "with `per_tenant` write an action for each"),
        ({"mcp": {"command": ["notes"]}, "per_tenant": True}, "`per_tenant` does not go with `command`"),
        (CONNECTIONS["db"] | {"auth": {"bearer": "abc"}}, "`auth` does not go with `postgres`"),
        (CONNECTIONS["db"] | {"probe": {"path": "/me"}}, "`probe` needs `sql`"),
        ({"mcp": {"command": "npx -y server"}}, "a list"),
        ({"mcp": {}}, "either `url` or `command`"),
        ({"mcp": "http://localhost:1/mcp"}, "mcp"),
        ({"postgres": "mysql://me:hunter2hunter2@localhost/shop"}, "such as postgresql://"),
    ],
)
def test_a_connection_that_cannot_work_is_named(connection, cause):
    with pytest.raises(ConfigError) as raised:
        load(config({"one": connection}))
    assert cause in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_a_databases_password_is_a_secret():
    assert {"p%40ssword", "p@ssword"} <= set(configured_secrets(load(config())))


@pytest.fixture
def run(tmp_path):
    def run(text, *arguments):
        (tmp_path / "gateway.yaml").write_text(text)
        result = CliRunner().invoke(app, [*arguments, "--config", f"{tmp_path}/gateway.yaml"], catch_exceptions=False)
        return result.exit_code, result.output

    return run


def test_check_live_reaches_each_kind_and_names_a_missing_tool(run, tmp_path, postgres):
    connections = {
        "notes": Notes(tmp_path).over_stdio(),
        "db": {"postgres": postgres.url},
        "broken": {"mcp": {"command": ["sh", "-c", "echo API_KEY is not set >&2"]}},
    }
    code, output = run(config(connections, write={"tool": "set_notes"}), "check", "--live")
    assert code == 1
    assert "notes: failed for note: the server has no tool 'set_notes'; ok for note: the server lists 6 tools" in output
    assert "db: ok: SQL SELECT 1 answered" in output
    assert "broken: unreachable: the server's process ended; it said: API_KEY is not set" in output


def test_try_reads_through_each_kind_and_calls_no_write(run, tmp_path, postgres):
    notes = Notes(tmp_path)
    notes.append("notes", {"id": "n0", "order": "A1", "note": "eff_1"})
    text = config({"notes": notes.over_stdio(), "db": {"postgres": postgres.url}}, before=[ROW | {"name": "order"}])
    code, output = run(text, "try", "note", "--input", '{"order": "A1"}', "--effect-id", "eff_1")
    assert (code, notes.lines("calls")) == (0, [])
    for line in ("AS code gave 1 row", "TOOL set_note on the connection notes", "matches: n0", "this would confirm"):
        assert line in output


def test_eval_refuses_what_its_proxy_cannot_harm(run, tmp_path):
    def evaluate(text, **more):
        (tmp_path / "s.yaml").write_text(
            json.dumps({"scenarios": [{"name": "a", "action": "note", "say": "Note it.", **more}]})
        )
        return run(text, "eval", "--command", "true", "--scenarios", str(tmp_path / "s.yaml"))[1]

    over_stdio = config(CONNECTIONS | {"notes": {"mcp": {"command": ["notes-server"]}}})
    assert "writes at a `base_url`, or at an MCP server's `url`" in evaluate(over_stdio)
    over_http = config(connection="api", write={"path": "/notes"}, reads=[ROW], lookup=None)
    assert "fail_reads needs an action that has reads at a `base_url`" in evaluate(over_http, faults=["fail_reads"])


def test_eval_tells_which_servers_and_databases_are_elsewhere():
    assert not_on_loopback(load(config())) == []
    away = {
        "db": {"postgres": "postgresql://me:secret@db.example/shop"},
        "n": {"mcp": {"url": "https://n.example/mcp"}},
    }
    assert not_on_loopback(load(config(away))) == ["db (db.example)", "n (n.example)"]
