"""Runs the notes server, and has actions for it."""

import json
import socket
import subprocess
import sys
from pathlib import Path

from tests.support.gateway import eventually
from tests.support.http import free_port

SCRIPT = str(Path(__file__).with_name("notes_server.py"))
TOKEN = "notes-token-0123456789"
TIMING = {"settle": "300ms", "poll_max": "300ms", "watch": []}


class Notes:
    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None

    def over_stdio(self, **more):
        return {"mcp": {"command": [sys.executable, SCRIPT, str(self.folder)], **more}}

    def over_http(self, token=TOKEN):
        return {"mcp": {"url": f"http://127.0.0.1:{self.port}/mcp"}, "auth": {"bearer": token}}

    def start(self):
        def listens():
            with socket.socket() as client:
                return client.connect_ex(("127.0.0.1", self.port)) == 0

        self.process = subprocess.Popen(
            [sys.executable, SCRIPT, self.folder, str(self.port)], stderr=subprocess.DEVNULL
        )
        eventually(listens, 90)
        return self

    def stop(self):
        self.process.kill()
        self.process.wait()

    def lines(self, name):
        path = self.folder / name
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def append(self, name, value):
        with (self.folder / name).open("a") as file:
            file.write(json.dumps(value) + "\n")

    def writes(self, order):
        return sum(call["order"] == order for call in self.lines("calls"))


def listed(gateway):
    """A gateway does not wait long for a server that is slow to start."""
    eventually(lambda: '"expose.listed"' in gateway.log(), 90)
    return gateway


def set_note(connection, tool="set_note"):
    text, by_order = {"type": "string"}, {"order": "{{ input.order }}"}
    return {
        "connection": connection,
        "input": {"required": ["order"], "properties": {"order": text, "note": text, "fault": text}},
        "write": {
            "tool": tool,
            "arguments": by_order | {"note": "{{ effect.id }}", "fault": "{{ input.fault }}"},
            "reference": "reply.body.id",
            "rejected_when": "reply.is_error && reply.text.startsWith('refused')",
            "detail": "reply.text",
        },
        "reads": [
            {
                "tool": "get_note",
                "arguments": by_order,
                "missing_when": "response.is_error && response.text == 'no such order'",
                "expect": [
                    {"field": "id", "observed": "record.id", "equals": "reference"},
                    {"field": "note", "observed": "record.note", "equals": "effect.id"},
                ],
            }
        ],
        "lookup": {
            "tool": "list_notes",
            "items": "page.notes",
            "match": "item.note == effect.id",
            "reference": "item.id",
            "next": {"when": "page.next != null", "arguments": {"cursor": "{{ page.next }}"}},
        },
        "timing": TIMING,
    }
