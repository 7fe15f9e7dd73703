"""Requests generated from the spec, valid and not, get no 5xx, and answers that the spec describes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.gateway import OPERATOR, TOKENS
from tests.support.http import Reply
from tests.support.shop import TIMING, booking, config

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]
CONVERSATION = "call-9"


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    timing = TIMING | {"poll_max": "30s", "watch": []}
    # The spec's own example names this action.
    example = {
        "connection": "shop",
        "input": {"properties": {"order": {"type": "string"}, "address": {"type": "string"}}},
        "write": {"path": f"/{shop.branch().name}/records", "json": "{{ input }}"},
    }
    actions = {"book": booking(timing=timing), "book_approved": booking(approval={}), "change_address": example}
    return start_module_gateway(config(shop, actions))


def effects_in_many_states(gateway, shop):
    def effect(status, prepare=lambda branch: None, action="book"):
        prepare(branch := shop.branch())
        values = {"branch": branch.name, "slot": "9:00"}
        return gateway.until(gateway.submit(action, values, wait_ms=0, conversation=CONVERSATION), status)["id"]

    return [
        effect("confirmed"),
        effect("pending", lambda branch: branch.keeps_as(state="working")),
        effect("contradicted", lambda branch: branch.keeps_as(slot=["other"])),
        effect("rejected", lambda branch: branch.answers(Reply(400, {"error": "closed"}))),
        effect("unknown", lambda branch: branch.answers()),
        *(effect("awaiting_approval", action="book_approved") for _ in range(4)),
    ]


def test_no_generated_request_gets_a_5xx_or_an_answer_outside_the_spec(gateway, shop, tmp_path):
    ids = effects_in_many_states(gateway, shop)
    (tmp_path / "schemathesis.toml").write_text(
        f"""
        [dictionaries]
        ids.values = {json.dumps(ids)}
        names.values = ["shop", "book"]
        [parameters]
        "path.id" = {{ dictionary = "ids", probability = 0.8 }}
        "path.name" = {{ dictionary = "names", probability = 0.8 }}
        "path.conversation" = "{CONVERSATION}"
        "query.wait_ms" = 0
        """
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{gateway.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {TOKENS[OPERATOR]}", "--checks", ",".join(CHECKS)]
    command += ["--phases", "examples,fuzzing", "--max-examples", "12", "--seed", "1", "--generation-database", "none"]
    command += ["--suppress-health-check", "all", "--no-shrink", "--report-har-path", "run.har"]

    done = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True, timeout=600)

    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    served = [
        entry["request"]["url"].partition("?")[0]
        for entry in json.loads((tmp_path / "run.har").read_text())["log"]["entries"]
        if entry["response"]["status"] in (200, 202)
    ]
    on_real_effects = {url.rpartition(effect_id)[2] for url in served for effect_id in ids if effect_id in url}
    assert {"", "/claim", "/events", "/recheck", "/handoff", "/resolve"} <= on_real_effects
    assert {f"{gateway.url}/v1/effects", f"{gateway.url}/v1/claims/check"} <= set(served)
