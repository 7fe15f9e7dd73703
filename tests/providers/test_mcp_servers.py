"""Two MCP servers that others wrote, each killed in the middle of a call. Writes are counted at the server."""

import json
import os
import subprocess
import uuid

import pytest

from tests.providers.conftest import _installed
from tests.support.gateway import AGENT, TOKENS
from tests.support.paths import ROOT
from tests.transports.mcp.notes import listed

# The server runs a repository's hooks itself, so a hook's parent is the server.
HOOK = """#!/bin/sh
echo >> .git/{name}.count
if rm .git/die-at-{name} 2>/dev/null; then kill -9 $PPID; fi
"""
# The server saves its graph by renaming a file over the old one.
PRELOAD = """
const fs = require("fs"), rename = fs.promises.rename;
const dieAt = (when) => {
  if (fs.existsSync(when)) { fs.unlinkSync(when); process.kill(process.pid, "SIGKILL"); }
};
fs.promises.rename = async (from, to) => {
  fs.appendFileSync("saves", "\\n");
  dieAt("before");
  await rename(from, to);
  dieAt("after");
};
"""


def count(path):
    return len(path.read_text()) if path.exists() else 0


def git(repo, *arguments):
    return subprocess.run(["git", "-C", repo, *arguments], check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = tmp_path_factory.mktemp("repo")
    git(repo, "init")
    git(repo, "config", "user.name", "Test")
    git(repo, "config", "user.email", "test@example.com")
    git(repo, "commit", "--allow-empty", "-m", "Begin")
    (repo / ".git/hooks").mkdir(exist_ok=True)
    for name in ("pre-commit", "post-commit"):
        (repo / ".git/hooks" / name).write_text(HOOK.format(name=name))
        (repo / ".git/hooks" / name).chmod(0o755)
    return repo


@pytest.fixture(scope="module")
def coder(start_module_gateway, repo):
    path = f"{_installed('mcp-git/bin')}:{os.environ['PATH']}"
    env = {"AGENT_TOKEN": TOKENS[AGENT], "REPO": str(repo), "PATH": path, "HOME": str(repo)}
    return listed(start_module_gateway((ROOT / "examples/git-mcp.yaml").read_text(encoding="utf-8"), env=env))


def stage(coder, repo):
    (repo / (name := uuid.uuid4().hex)).write_text("text")
    coder.until(coder.submit("repo.git_add", {"repo_path": str(repo), "files": [name]}), "acknowledged")
    return f"Add {name}"


def test_a_commit_is_read_back_from_the_log(coder, repo):
    effect = coder.until(coder.submit("repo.git_commit", {"message": stage(coder, repo)}), "confirmed")
    assert effect["claim"]["say"] == f"The changes are committed as {git(repo, 'rev-parse', 'HEAD')[:7]}."

    git(repo, "reset", "--hard", "HEAD~")
    coder.did(effect, "recheck")
    coder.until(effect, lambda one: one["status"] != "confirmed")


def test_a_commit_of_nothing_is_rejected(coder):
    assert (
        coder.until(coder.submit("repo.git_commit", {"message": "Empty"}), "rejected")["detail"] == "Nothing is staged"
    )


@pytest.mark.parametrize(("hook", "ends", "commits"), [("post-commit", "confirmed", 1), ("pre-commit", "unknown", 0)])
def test_git_killed_in_a_commit_is_not_asked_again(coder, repo, hook, ends, commits):
    message, calls = stage(coder, repo), count(repo / ".git/pre-commit.count")
    (repo / f".git/die-at-{hook}").touch()
    effect = coder.submit("repo.git_commit", {"message": message}, wait_ms=0)
    effect = coder.until(effect, lambda one: one["status"] == ends and coder.evidence(one, "lookup"), seconds=60)

    assert coder.evidence(effect, "reply")[0]["data"]["error"] == "the server's process ended"
    assert coder.post("repo.git_commit", {"message": message}).status_code == 409
    assert count(repo / ".git/pre-commit.count") == calls + 1
    assert git(repo, "log", "--format=%s").splitlines().count(message) == commits


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    folder = tmp_path_factory.mktemp("memory")
    (folder / "preload.cjs").write_text(PRELOAD)
    return folder


@pytest.fixture(scope="module")
def assistant(start_module_gateway, memory):
    program = _installed("mcp-memory/node_modules/@modelcontextprotocol/server-memory/dist/index.js")
    server = {
        "command": [str(_installed("node/bin/node")), "--require", "./preload.cjs", str(program)],
        "env": {"MEMORY_FILE_PATH": str(memory / "graph.jsonl")},
        "cwd": str(memory),
    }
    entity = {"name": "{{ input.name }}", "entityType": "person", "observations": ["{{ input.fact }}"]}
    remember = {
        "connection": "memory",
        "input": {"required": ["name", "fact"], "properties": {"name": {"type": "string"}, "fact": {"type": "string"}}},
        "write": {"tool": "create_entities", "arguments": {"entities": [entity]}},
        "reads": [
            {
                "tool": "open_nodes",
                "arguments": {"names": ["{{ input.name }}"]},
                "record": "response.body.entities[?0].orValue(null)",
                "expect": [{"field": "fact", "observed": "record.observations", "equals": "[input.fact]"}],
            }
        ],
        "timing": {"settle": "500ms", "poll_max": "500ms", "watch": []},
    }
    connections = {"memory": {"mcp": server, "expose": True}}
    return listed(start_module_gateway({"connections": connections, "actions": {"remember": remember}}))


def names(memory):
    return [json.loads(line).get("name") for line in (memory / "graph.jsonl").read_text().splitlines()]


def test_a_fact_that_the_server_silently_drops_is_contradicted(assistant):
    assistant.until(assistant.submit("remember", {"name": "Ada", "fact": "Likes tea"}), "confirmed")
    again = assistant.submit("remember", {"name": "Ada", "fact": "Likes coffee"})
    assistant.until(again, "contradicted", never={"confirmed"})


@pytest.mark.parametrize(("when", "ends", "stored"), [("after", "confirmed", 1), ("before", "unknown", 0)])
def test_memory_killed_in_a_save_is_not_asked_again(assistant, memory, when, ends, stored):
    saves = count(memory / "saves")
    (memory / when).touch()
    effect = assistant.submit("remember", {"name": when, "fact": "Was cut off"}, wait_ms=0)
    effect = assistant.until(effect, lambda one: one["status"] == ends and assistant.evidence(one, "read"))
    assert assistant.evidence(effect, "reply")[0]["status"] == "unknown"
    assert (count(memory / "saves"), names(memory).count(when)) == (saves + 1, stored)


def test_an_exposed_tool_that_was_cut_off_stays_unknown_and_guards_its_repeat(assistant, memory):
    offered = {one["name"] for one in assistant.read("/v1/actions")["data"]}
    assert {"memory.add_observations", "memory.delete_entities"} < offered
    assert not {"memory.create_entities", "memory.read_graph"} & offered

    assistant.until(assistant.submit("remember", {"name": "Grace", "fact": "Sails"}), "confirmed")
    saves, values = count(memory / "saves"), {"observations": [{"entityName": "Grace", "contents": ["Rows"]}]}
    (memory / "after").touch()
    assistant.until(assistant.submit("memory.add_observations", values, wait_ms=0), "unknown")
    assert assistant.post("memory.add_observations", values).status_code == 409
    assistant.until(assistant.submit("memory.delete_entities", {"entityNames": ["Grace"]}), "acknowledged")
    assert count(memory / "saves") == saves + 2
