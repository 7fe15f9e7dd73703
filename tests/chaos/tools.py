"""The provider as an MCP server: two tools over streamable HTTP, with the faults of its REST side."""

import orjson

from tests.chaos.provider import THROTTLED, Reply, reply

PATH = "/mcp"
TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in ("write", "read")]


class WithTools:
    """Answers as the provider does, and at `PATH` as its MCP server."""

    def __init__(self, provider):
        self._provider = provider

    async def answer(self, method, target, headers, content):
        if target != PATH:
            return await self._provider.answer(method, target, headers, content)
        if method != "POST":
            return reply(405)
        message = orjson.loads(content)
        if "id" not in message:
            return reply(202)
        match message["method"]:
            case "initialize":
                server = {"capabilities": {"tools": {}}, "serverInfo": {"name": "provider", "version": "1"}}
                return _rpc(message, result=server | {"protocolVersion": message["params"]["protocolVersion"]})
            case "tools/list":
                return _rpc(message, result={"tools": TOOLS})
            case "tools/call":
                return await self._call(message, headers)
        return _rpc(message, error={"code": -32601, "message": "There is no such method"})

    async def _call(self, message, headers):
        tool, arguments = message["params"]["name"], message["params"]["arguments"]
        if tool == "write":
            answer = await self._provider.answer("POST", arguments["path"], headers, orjson.dumps(arguments))
        else:
            target = arguments["path"] + (f"?from={arguments['from']}" if "from" in arguments else "")
            answer = await self._provider.answer("GET", target, {"x-effect": arguments["effect"]}, b"")
        if not isinstance(answer, Reply) or answer is THROTTLED or answer.status in (302, 502):
            return answer
        charset = answer.headers["content-type"].partition("charset=")[2] or "utf-8"
        # Nothing caches a tool's result, so a stale copy is an error here.
        is_error = answer.status >= 300 or "age" in answer.headers
        text = answer.content.decode(charset, errors="replace")
        return _rpc(message, result={"content": [{"type": "text", "text": text}], "isError": is_error})


def _rpc(message, **outcome):
    return reply(200, {"jsonrpc": "2.0", "id": message["id"], **outcome})
