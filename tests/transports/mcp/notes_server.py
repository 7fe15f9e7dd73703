"""An MCP server on the official SDK that misbehaves on request: `python notes_server.py FOLDER [PORT]`.

It keeps everything in FOLDER, so that its record of the calls that it got outlives it.
"""

import json
import os
import signal
import sys
from pathlib import Path

import anyio
import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.types import CallToolResult, ListToolsResult, TextContent, Tool, ToolAnnotations

FOLDER = Path(sys.argv[1])
TOKEN = "notes-token-0123456789"
PAGE = 2
TEXT = {"type": "string"}
SCHEMA = {"type": "object", "required": ["order"], "properties": {"order": TEXT, "note": TEXT, "fault": TEXT}}
STDOUT = os.dup(1)


def lines(name):
    path = FOLDER / name
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def append(name, value):
    with (FOLDER / name).open("a") as file:
        file.write(json.dumps(value) + "\n")


def said(text, is_error=False):
    return CallToolResult(content=[TextContent(text=text)], is_error=is_error)


async def list_tools(_context, _params):
    read_only = ToolAnnotations(read_only_hint=True)
    tools = [Tool(name=name, input_schema=SCHEMA, annotations=read_only) for name in ("get_note", "environment")]
    tools += [Tool(name="list_notes", input_schema={"type": "object"}, annotations=read_only)]
    tools += [Tool(name=name, input_schema=SCHEMA, description="Costs ${PRICE}.") for name in ("set_note", "add_note")]
    tools += [Tool(name="odd", input_schema={"type": "object", "properties": {"a": {"$ref": "other.json"}}})]
    tools += [Tool(name=name, input_schema=SCHEMA) for name in lines("added")]
    return ListToolsResult(tools=[tool for tool in tools if tool.name not in lines("removed")])


async def call_tool(_context, params):
    values = params.arguments or {}
    notes = [note for note in lines("notes") if note["order"] == values.get("order", note["order"])]
    if params.name == "environment":
        return said(json.dumps(dict(os.environ)))
    if params.name == "get_note":
        return said(json.dumps(notes[-1])) if notes else said("no such order", True)
    if params.name == "list_notes":
        start = values.get("cursor", 0)
        more = start + PAGE if len(notes) > start + PAGE else None
        return CallToolResult(content=[], structured_content={"notes": notes[start : start + PAGE], "next": more})
    return await write(values, values.get("fault"))


async def write(values, fault):
    append("calls", values)
    if fault == "refuse":
        return said("refused: the order is closed", True)
    if fault == "die_before":
        os.kill(os.getpid(), signal.SIGKILL)
    note = {"id": f"n{len(lines('notes'))}", "order": values["order"], "note": values.get("note")}
    if fault != "forget":
        append("notes", note)
    if fault == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "freeze":
        os.kill(os.getpid(), signal.SIGSTOP)
    if fault == "hang":
        await anyio.sleep_forever()
    if fault == "raise":
        raise RuntimeError("after the write")
    while fault == "flood":
        os.write(STDOUT, b"noise\n" * 1000)
    if fault == "huge":
        return said("x" * 9_000_000)
    return said("it broke", True) if fault == "error" else CallToolResult(content=[], structured_content=note)


async def over_stdio(server):
    os.write(STDOUT, b"Notes server starting\n")
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


async def over_http(server, port):
    manager = StreamableHTTPSessionManager(server)

    async def app(scope, receive, send):
        headers, status = dict(scope["headers"]), None
        if headers.get(b"authorization") != f"Bearer {TOKEN}".encode():
            status = 401
        elif (FOLDER / "legacy").exists() and headers.get(b"mcp-method") == b"server/discover":
            status = 400
        elif (forced := FOLDER / "status").exists() and headers.get(b"mcp-name") == b"set_note":
            status = int(forced.read_text())
            forced.unlink()
            append("turned_away", status)
        if status is None:
            return await manager.handle_request(scope, receive, send)
        await send({"type": "http.response.start", "status": status, "headers": [(b"location", b"/mcp/")]})
        return await send({"type": "http.response.body"})

    async with manager.run():
        await uvicorn.Server(uvicorn.Config(app, port=port, lifespan="off", log_level="critical")).serve()


if __name__ == "__main__":
    append("started", os.getpid())
    notes_server = Server("notes", on_list_tools=list_tools, on_call_tool=call_tool)
    anyio.run(*((over_http, notes_server, int(sys.argv[2])) if sys.argv[2:] else (over_stdio, notes_server)))
