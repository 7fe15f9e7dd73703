"""The MCP server that one key sees."""

from importlib.metadata import version
from typing import Any

import orjson
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsResult, PaginatedRequestParams, TextContent
from pydantic import ValidationError
from starlette.types import Receive, Scope, Send

from app.base.errors import Refusal, invalid
from app.base.http import MAX_REPLY_BYTES
from app.base.logs import log
from app.base.values import map_text, shorten
from app.config.model import Key
from app.core.effect import Effect, Status
from app.engine.gateway import Gateway
from app.engine.planning import Submission
from app.interfaces.errors import Problem
from app.interfaces.mcp import tools
from app.interfaces.mcp.menu import Menu
from app.interfaces.mcp.shapes import EffectQuery, EffectResult, HandoffRequest, Options, Owner, TransferRequest
from app.interfaces.mcp.writes import not_applied, repeat_notice, submission_of
from app.interfaces.rest.problems import invalid_fields
from app.interfaces.rest.routing import end_waits_on_hang_up
from app.registry.catalog import Definition
from app.store.pool import Unavailable
from app.transports.errors import CannotCheck, NotReady
from app.views import metrics
from app.views.check_schemas import CheckRequest
from app.views.conversation_case import case_of
from app.views.effect import view_of
from app.views.schemas import DEFAULT_WAIT_MS

EVIDENCE_SEARCHED = 100
OPTIONS_META = "readback-gateway/options"
ACCOUNT_META = "readback-gateway/account"
"""Only the host program can say whose credentials a write goes with. No argument of a tool does."""
RECORDED = "The request is recorded, which does not mean done. Speak from its claim."
FAILED = (
    "The gateway failed, and whether this call took effect is not known. Claim nothing. Repeat the same call: "
    "it cannot cause a second write."
)

_ANSWERED = "readback.answered"
"""In a request's scope: the bad news that its answer carries."""

Context = ServerRequestContext[Any, Any]


class KeyServer:
    def __init__(self, gateway: Gateway, caller: Key) -> None:
        self._gateway, self._caller = gateway, caller
        self._latest = Menu(gateway, caller)
        self._server = Server(
            "readback-gateway",
            version=version("readback-gateway"),
            instructions=tools.INSTRUCTIONS,
            get_tool_input_schema=lambda name: self._menu.schemas.get(name),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )

    @property
    def _menu(self) -> Menu:
        if self._latest.version != self._gateway.exposure.version:
            self._latest = Menu(self._gateway, self._caller)
        return self._latest

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The endpoint has checked Origin. Host goes unchecked, since a proxy may rewrite it and every call needs a key.
        manager = StreamableHTTPSessionManager(self._server, json_response=True, stateless=True)
        answered: list[tuple[Submission, Effect]] = []
        async with manager.run():
            await manager.handle_request({**scope, _ANSWERED: answered}, receive, send)
        for submission, effect in answered:
            self._gateway.submissions.answered(submission, effect)

    async def _list_tools(self, _context: Context, _params: PaginatedRequestParams | None) -> ListToolsResult:
        await self._gateway.exposure.refresh()
        return ListToolsResult(tools=self._menu.tools)

    async def _call_tool(self, context: Context, params: CallToolRequestParams) -> CallToolResult:
        try:
            if params.name not in self._menu.schemas:
                # Another replica may have listed it.
                await self._gateway.exposure.refresh()
            if upstream := self._menu.read_only.get(params.name):
                return await self._pass_through(*upstream, params.arguments or {})
            text = orjson.dumps(await self._run(context, params.name, params.arguments or {})).decode()
        except Refusal as problem:
            return _refusal(problem)
        except ValidationError as error:
            return _refusal(invalid_fields(error.errors()))
        except Unavailable:
            return _refusal(Problem(503, "database_unavailable", "The database is not answering. Repeat the call."))
        except Exception:
            # The SDK would pass on the exception's message, which can quote a row.
            log.exception("mcp.failed")
            return CallToolResult(content=[TextContent(text=FAILED)], is_error=True)
        return CallToolResult(content=[TextContent(text=text)], structured_content=orjson.loads(text))

    async def _pass_through(self, connection: str, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        gateway = self._gateway
        try:
            result = await gateway.exposure.pass_through(self._caller, connection, tool, arguments)
        except (CannotCheck, NotReady) as error:
            text = f"This read could not be made, which shows nothing: {gateway.secrets.text(str(error))}."
            return CallToolResult(content=[TextContent(text=text)], is_error=True)
        kept = {key: result[key] for key in ("content", "structuredContent", "isError") if key in result}
        return CallToolResult.model_validate(map_text(kept, lambda text: gateway.secrets.text(text, MAX_REPLY_BYTES)))

    async def _run(self, context: Context, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        gateway, caller = self._gateway, self._caller
        assert context.request is not None
        end_waits_on_hang_up(context.request)
        if definition := self._menu.actions.get(name):
            return await self._write(context, definition, arguments)
        if name == tools.CHECK_EFFECT.name:
            query = EffectQuery.model_validate(arguments)
            return _result(await gateway.effects.get(caller, query.id, query.wait_ms / 1000))
        if name == tools.CHECK_MESSAGE.name:
            return await gateway.statements.check(caller, CheckRequest.model_validate(arguments))
        if name == tools.REQUEST_HANDOFF.name:
            request = HandoffRequest.model_validate(arguments)
            return _result(await gateway.acts.request_handoff(caller, request.id, request.note))
        if name == tools.TRANSFER.name:
            transfer = TransferRequest.model_validate(arguments)
            handed = await gateway.conversations.request_handoff(caller, transfer.conversation, transfer)
            assert handed.handoff is not None
            return case_of(handed, handed.handoff)
        down = [one for one in gateway.exposure.troubles if name.startswith(f"{one}_")]
        hint = f" The server {down[0]!r} cannot be reached now, so its tools may be missing." if down else ""
        raise Problem(404, "not_found", f"This key has no tool {shorten(name, 100)!r}.{hint}")

    async def _write(self, context: Context, definition: Definition, arguments: dict[str, Any]) -> dict[str, Any]:
        name, values = tools.options_name(definition), dict(arguments)
        # What the host program says outranks what its model says.
        given = {
            one: values.pop(one, None) for one in (tools.options_name(definition, tools.FORMER_OPTIONS_NAME), name)
        }
        given[OPTIONS_META] = dict(context.meta or {}).get(OPTIONS_META)
        merged: dict[str, Any] = {}
        for place, options in given.items():
            if not isinstance(options, dict | None):
                raise invalid(place, "expected an object")
            merged |= options or {}
        http, gateway = context.request, self._gateway
        assert http is not None
        account = dict(context.meta or {}).get(ACCOUNT_META, http.headers.get("readback-account"))
        if not isinstance(account, str | None):
            raise invalid(ACCOUNT_META, "expected a string")
        submission = submission_of(
            self._caller,
            definition,
            values,
            Options.model_validate(merged),
            http.headers.get("traceparent"),
            gateway.clock,
            account,
        )
        submitted = await gateway.submissions.submit(submission, DEFAULT_WAIT_MS / 1000)
        effect, repeated = submitted.effect, submitted.replayed
        if effect.unheard_at is not None and not await http.is_disconnected():
            http.scope[_ANSWERED].append((submission, effect))
        return {
            "repeated": repeated,
            "notice": repeat_notice(definition, effect, name) if repeated else RECORDED,
            "not_applied": not_applied(definition, effect, values) if repeated else [],
            **_result(effect),
        } | ({"tool_result": await self._tool_result(effect)} if tools.is_of_a_tool(definition) else {})

    async def _tool_result(self, effect: Effect) -> dict[str, Any] | None:
        if effect.reply:
            return {"is_error": False, "body": effect.reply.get("body")}
        if effect.status not in (Status.UNKNOWN, Status.REJECTED):
            return None
        # An error is kept only as evidence.
        entries, _ = await self._gateway.effects.evidence(effect, 0, EVIDENCE_SEARCHED)
        replies = (entry["data"] for entry in reversed(entries) if entry["type"] == "reply")
        return next(
            ({"is_error": one["is_error"], "body": one.get("body")} for one in replies if "is_error" in one), None
        )


def _result(effect: Effect) -> dict[str, Any]:
    view = view_of(effect)
    handoff = view["handoff"] and {name: view["handoff"][name] for name in Owner.model_fields}
    return {name: view[name] for name in EffectResult.model_fields} | {"handoff": handoff}


def _refusal(problem: Refusal) -> CallToolResult:
    metrics.REFUSALS.labels(problem.code).inc()
    text = f"Refused ({problem.code}): nothing was sent by this call. {problem.detail}"
    return CallToolResult(content=[TextContent(text=text)], is_error=True)
