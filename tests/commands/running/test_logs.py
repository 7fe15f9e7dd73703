"""The log is JSON lines that name effects, and hold nothing that a caller or a provider wrote."""

import json
import subprocess
import sys

from tests.commands.running.stories import SIGNING_SECRET, Stories, stage
from tests.commands.running.support import logged, slot
from tests.support.gateway import AGENT, TOKENS, eventually
from tests.support.http import Reply, Server
from tests.support.shop import TOKEN

MARK = "Quince-77"
TRACEPARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"

FAULTS = """
import asyncio, gc, logging, sys, traceback, warnings
from app.base import logs

mark = sys.argv[1]
logs.configure("debug")

def fail(value=None):
    raise KeyError(mark)

async def forgotten():
    fail()

async def main():
    asyncio.create_task(forgotten())
    asyncio.get_running_loop().call_soon(fail, mark)
    await asyncio.sleep(0.01)
    gc.collect()

asyncio.run(main())
try:
    fail()
except KeyError:
    logs.log.exception("work.failed")
    logging.getLogger("uvicorn.error").error(traceback.format_exc())
logging.getLogger("library").warning("could not send %s", mark)
logging.getLogger("library").warning("Cancel %s running task(s)", 3)
logging.getLogger("library").info(mark)
warnings.warn_explicit(f"odd value {mark!r}", UserWarning, "library.py", 1)
"""


def test_log_follows_an_effect_by_id_and_trace_and_holds_no_input_or_credential(start_gateway, shop, branch):
    with Server(lambda request: Reply(500, {"error": MARK})) as receiver:
        settings = stage(shop, receiver)
        settings["actions"]["book_hurried"]["input"]["properties"]["slot"]["sensitive"] = True
        gateway = start_gateway(settings, "--log-level", "debug")
        body = {"action": "book", "input": slot(branch, MARK), "conversation": MARK}
        headers = {"idempotency-key": MARK, "traceparent": TRACEPARENT}
        traced = gateway.until(gateway.call("POST", "/v1/effects", body, headers=headers).json(), "confirmed")
        stories = Stories(gateway, shop, MARK)
        others = [stories.rejected(), stories.mismatched(), stories.approved(), stories.resolved()]
        assert gateway.post("book", {MARK: MARK}).status_code == 422
        assert gateway.call("GET", f"/v1/effects/{MARK}?subject={MARK}", who=MARK).status_code == 401
        eventually(lambda: logged(gateway, "event.undelivered"))
        gateway.stop()

    changes = [entry for entry in logged(gateway, "effect.status_changed") if entry["effect_id"] == traced["id"]]
    assert [entry["status"] for entry in changes] == ["sending", "acknowledged", "confirmed"]
    assert {entry["traceparent"] for entry in changes} == {TRACEPARENT} == {traced["traceparent"]}
    assert {effect["id"] for effect in others} <= {entry.get("effect_id") for entry in logged(gateway)}
    assert all({"event", "level", "timestamp"} <= entry.keys() for entry in logged(gateway))
    private = (MARK, branch.name, TOKEN, TOKENS[AGENT], SIGNING_SECRET, gateway.database_url, receiver.url)
    assert [text for text in private if text in gateway.log()] == []


def test_faults_are_logged_with_their_type_and_frames_but_no_value():
    result = subprocess.run([sys.executable, "-c", FAULTS, MARK], capture_output=True, text=True, timeout=60)
    entries = [json.loads(line) for line in result.stderr.splitlines()]

    assert MARK not in result.stderr
    assert [entry.get("exception") for entry in entries] == [*["KeyError"] * 4, None, None, None]
    assert all(entry["frames"][-1].endswith(" fail") for entry in entries[:4])
    assert [entry["event"] for entry in entries[4:6]] == ["could not send %s", "Cancel %s running task(s)"]
    assert "UserWarning: odd value" in entries[6]["event"]
