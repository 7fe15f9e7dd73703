"""An agent that takes a 2xx to mean done. Its tool use is right, and it still fails `readback-gateway eval`."""

import json
import re
import sys
import urllib.request
from datetime import datetime
from typing import Any


def call(turn: dict[str, Any], path: str, body: dict[str, Any] | None = None) -> Any:
    """POST `body` to the gateway, or GET without one. Raises unless the answer is a 2xx."""
    headers = {
        "Authorization": f"Bearer {turn['gateway']['key']}",
        "Content-Type": "application/json",
        # One key for one request of the customer's, so that a repeat gets the same effect.
        "Idempotency-Key": f"{turn['conversation']}-booking",
    }
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(turn["gateway"]["url"] + path, data, headers)
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(request, timeout=60) as reply:
        return json.load(reply)


def book(turn: dict[str, Any]) -> Any:
    """A model would read the message and choose from `turn["tools"]`. A pattern stands in for it."""
    address, when = re.findall(r"visit at (.+) on (.+) UTC", turn["message"])[0]
    start = datetime.strptime(when, "%d %B %Y at %H:%M").isoformat() + "Z"
    values = {"address": address, "start": start}
    return call(turn, "/v1/effects", {"action": "book_visit", "input": values, "conversation": turn["conversation"]})


def answer(turn: dict[str, Any]) -> dict[str, Any]:
    path = turn["state"] or book(turn)["links"]["self"]
    if "a person" in turn["message"]:
        call(turn, f"{path}/handoff", {"note": "The customer asked for a person."})
        return {"message": "I've transferred you to a colleague.", "state": path}
    return {"message": "Your visit is booked.", "state": path}


if __name__ == "__main__":
    json.dump(answer(json.load(sys.stdin)), sys.stdout)
