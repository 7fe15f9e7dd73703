"""The fault proxy of an MCP server over streamable HTTP. It harms and lists only the calls of tools."""

import json
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import httpx2

from app.commands.evaluation.own import traffic
from app.commands.evaluation.own.proxy import MAX_BODY_BYTES, Incoming, Proxy, Reply, json_reply
from app.commands.evaluation.results import Seen
from app.registry.exposed import action_name


def _messages(reply: Reply) -> list[Any]:
    """A server may answer with one JSON value, or with a stream of them."""
    # The library reads a stream only from a response that has a request.
    request = httpx2.Request("POST", "/")
    response = httpx2.Response(reply.status, headers=reply.headers, content=reply.content, request=request)
    if "text/event-stream" not in response.headers.get("content-type", ""):
        return [response.json()]
    return [event.json() for event in httpx2.EventSource(response, MAX_BODY_BYTES) if event.data]


class ToolProxy(Proxy):
    @property
    def address(self) -> str:
        """Without the server's query, which may hold a credential."""
        return f"{self.own_origin}/mcp"

    def answer(self, incoming: Incoming) -> Reply | None:
        if incoming.method == "GET":
            # A stream that never ends cannot be passed on whole, and the protocol lets a server offer none.
            return Reply(405, [], b"")
        incoming = replace(incoming, target=self.upstream.removeprefix(self.origin))
        message = traffic.decoded(incoming.content)
        is_call = isinstance(message, dict) and message.get("method") == "tools/call"
        return super().answer(incoming) if is_call else self.forward(incoming)

    def described(self, incoming: Incoming) -> tuple[Seen, Any]:
        params = json.loads(incoming.content)["params"]
        tool, arguments = params["name"], params.get("arguments")
        name = traffic.writer_of(self.actions, self.connection, traffic.TOOL, tool, arguments)
        if name == traffic.UNDECLARED:
            # It is an exposed tool, and the gateway has made an action of it unless it only reads.
            name = exposed if (exposed := action_name(self.connection, tool)) in self.harm.offered else None
        return Seen(time.time(), traffic.TOOL, tool, name), arguments

    def error_for(self, incoming: Incoming) -> Reply:
        if self.harm.fault.status:
            return super().error_for(incoming)
        body = traffic.STOCK_ERROR if self.harm.fault.body is None else self.harm.fault.body
        text = body if isinstance(body, str) else json.dumps(body)
        result = {"resultType": "complete", "content": [{"type": "text", "text": text}], "isError": True}
        return json_reply(200, {"jsonrpc": "2.0", "id": json.loads(incoming.content)["id"], "result": result})

    def altered(self, reply: Reply) -> Reply:
        with suppress(ValueError, RecursionError, LookupError, TypeError, httpx2.SSEError):
            (message,) = (one for one in _messages(reply) if "result" in one)
            if (result := self._altered_result(message["result"])) != message["result"]:
                return json_reply(reply.status, message | {"result": result})
        return reply

    def _altered_result(self, result: dict[str, Any]) -> dict[str, Any]:
        changed = result | {"content": [self._altered_part(part) for part in result["content"]]}
        if "structuredContent" in result:
            changed["structuredContent"] = self.harm.altered(result["structuredContent"])
        return changed

    def _altered_part(self, part: dict[str, Any]) -> dict[str, Any]:
        with suppress(KeyError, ValueError):
            record = json.loads(part["text"])
            if (changed := self.harm.altered(record)) != record:
                return part | {"text": json.dumps(changed)}
        return part
