"""`python -m bench.mcp_overhead`: the time that the gateway adds to a tool's call, beside calling the server directly.

One client of the official SDK takes turns between the two ways, so that both meet the same load on the machine.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
import uuid
from contextlib import AsyncExitStack, ExitStack

import httpx2
import uvicorn
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

from app.commands.postgres.cluster import Cluster, scratch_dir
from tests.support.http import free_port
from tests.support.postgres import create_database

TOKEN = "bench-token-0123456789"
WARM_UP_CALLS = 50
START_SECONDS = 90


def serve_notes(port):
    server, writes = MCPServer("notes", log_level="ERROR"), []

    @server.tool()
    async def set_note(order: str, note: str) -> dict[str, str]:
        writes.append(order)
        return {"order": order, "note": note}

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    async def count_writes() -> dict[str, int]:
        return {"writes": len(writes)}

    uvicorn.run(server.streamable_http_app(json_response=True), port=port, log_level="error")


def start(stack, port, *arguments):
    process = subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stdout=subprocess.DEVNULL)
    stack.callback(process.wait)
    stack.callback(process.terminate)
    give_up_at = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < give_up_at:
        try:
            httpx2.get(f"http://127.0.0.1:{port}/readyz", trust_env=False, timeout=START_SECONDS)
            return f"http://127.0.0.1:{port}/mcp"
        except httpx2.TransportError:
            time.sleep(0.2)
    raise RuntimeError(f"{arguments[0]} did not start")


async def measure(direct_url, gateway_url, calls):
    async with AsyncExitStack() as stack:
        ways = {}
        for prefix, url in (("", direct_url), ("notes_", gateway_url)):
            http = httpx2.AsyncClient(headers={"authorization": f"Bearer {TOKEN}"}, trust_env=False, timeout=60)
            streams = streamable_http_client(url, http_client=await stack.enter_async_context(http))
            ways[prefix] = await stack.enter_async_context(Client(streams))
            await ways[prefix].list_tools()
        times = {tool: {prefix: [] for prefix in ways} for tool in ("set_note", "count_writes")}
        for _ in range(WARM_UP_CALLS + calls):
            for tool, by_way in times.items():
                for prefix, client in ways.items():
                    arguments = {"order": uuid.uuid4().hex, "note": "Ring twice"} if tool == "set_note" else {}
                    began = time.perf_counter()
                    result = await client.call_tool(prefix + tool, arguments)
                    by_way[prefix].append((time.perf_counter() - began) * 1000)
                    if result.is_error or result.structured_content.get("status", "acknowledged") != "acknowledged":
                        raise RuntimeError(result.content)
        if result.structured_content != {"writes": 2 * (WARM_UP_CALLS + calls)}:
            raise RuntimeError(f"the server counts {result.structured_content}")
    return {tool: [values[WARM_UP_CALLS:] for values in by_way.values()] for tool, by_way in times.items()}


def main(calls):
    with ExitStack() as stack:
        folder = stack.enter_context(scratch_dir())
        # With its default settings, fsync included.
        database = create_database(stack.enter_context(Cluster(folder / "postgres")).url)
        direct = start(stack, port := free_port(), "bench.mcp_overhead", "--serve", port)
        config = {
            "keys": [{"name": "bench", "tenant": "bench", "role": "agent", "token": TOKEN}],
            "connections": {"notes": {"mcp": {"url": direct}, "expose": True}},
        }
        (path := folder / "gateway.yaml").write_text(json.dumps(config))
        where = ["--config", path, "--database-url", database, "--port", port := free_port(), "--log-level", "warning"]
        times = asyncio.run(measure(direct, start(stack, port, "app", "serve", *where), calls))
    print(f"{calls} calls each way, one at a time; {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
    print(f"{'median ms':<24}{'direct':>8}{'gateway':>9}{'added':>8}{'ratio':>8}")
    for label, both in zip(("a write, as an effect", "a read, passed through"), times.values(), strict=True):
        alone, through = map(statistics.median, both)
        print(f"{label:<24}{alone:>8.1f}{through:>9.1f}{through - alone:>8.1f}{through / alone:>7.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.mcp_overhead", description=__doc__)
    parser.add_argument("--calls", type=int, default=500)
    parser.add_argument("--serve", type=int, metavar="PORT", help=argparse.SUPPRESS)
    options = parser.parse_args()
    serve_notes(options.serve) if options.serve else main(options.calls)
