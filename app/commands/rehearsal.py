"""Runs `try`: all of an action but its write. It makes calls only through a Fetcher, which has no way to write."""

import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import orjson
from ulid import ULID

from app.actions.expressions import ExpressionError, Scope
from app.actions.model import Action
from app.actions.requests import Fetch, Lookup
from app.actions.scopes import input_scope
from app.base.clock import iso
from app.base.secrets import Secrets
from app.base.values import one_line
from app.core.observations import ReadResult
from app.transports.before import read_before
from app.transports.errors import CannotCheck
from app.transports.fetcher import Fetcher, Resolve
from app.transports.kinds import prepare_write
from app.transports.lookup import search
from app.transports.protocol import Call, Reply
from app.transports.read import read_all
from app.transports.values import reference_of

MAX_LINE_CHARS = 4000
MAX_SHOWN_BODY_CHARS = 1000

_BLANK_REPLY = {"status": 200, "headers": {}, "body": None, "text": "", "is_error": False}
_VERDICTS = {
    ReadResult.MATCHED: "this would confirm",
    ReadResult.UNCOMPARED: "nothing was compared, so this would not confirm",
    ReadResult.WORKING: "`done_when` does not hold, so this would stay pending",
    ReadResult.FAILED: "`failed_when` holds, so this would contradict",
    ReadResult.DIFFERED: "the record differs, so this would contradict",
    ReadResult.MISSING: "the record is missing, so this would contradict; check the path and the reference",
}


@dataclass(frozen=True)
class Suppose:
    """What stands in for an effect that was never made."""

    input: dict[str, Any]
    customer: dict[str, str]
    sent_at: float
    reference: str | None
    effect_id: str | None
    reply: dict[str, Any] | None


class _Witness(Fetcher):
    """Also keeps the start of each body, which is what shows why an expression does not fit it."""

    async def get(
        self, fetch: Fetch, scope: Scope, call: Call | None = None, *, held: AsyncExitStack | None = None
    ) -> Reply | None:
        response = await super().get(fetch, scope, call, held=held)
        if response is not None:
            self.trail[-1]["body"] = self.secrets.excerpt(response.body, MAX_SHOWN_BODY_CHARS)
        return response


def _json(value: Any) -> str:
    return orjson.dumps(value).decode()


def _answer(call: dict[str, Any]) -> str:
    if "rows" in call:
        return f"gave {call['rows']} row{'' if call['rows'] == 1 else 's'}"
    if "is_error" in call:
        return "answered with an error" if call["is_error"] else "answered"
    return f"answered {call['status']}" if "status" in call else "got no answer"


class Rehearsal:
    def __init__(self, action: Action, suppose: Suppose) -> None:
        self._action, self._suppose, self._secrets = action, suppose, Secrets([])
        self.lines: list[str] = []
        self.has_fault = False

    async def run(self, resolve: Resolve, secrets: Secrets) -> None:
        action, suppose, self._secrets = self._action, self._suppose, secrets

        def fetcher() -> Fetcher:
            return _Witness(resolve, action.connection, secrets, time.time())

        scope = input_scope(
            action, suppose.effect_id or f"eff_{ULID()}", suppose.sent_at, suppose.input, suppose.customer
        )
        if action.before:
            scope = scope.plus(before=await self._before(fetcher, scope))
        self._gates(scope)
        with self._part("write, which is not sent"):
            self._write(scope)
        scope = scope.plus(effect=scope.variables["effect"] | {"sent_at": iso(suppose.sent_at)})
        reference = suppose.reference
        if suppose.reply is not None:
            scope = scope.plus(reply=_BLANK_REPLY | suppose.reply)
            reference = reference or reference_of(action.write.reference if action.write else None, scope, secrets)
        if action.lookup:
            found = await self._look_up(fetcher(), action.lookup, scope)
            reference = reference or found
        with self._part("reads"):
            await self._reads(fetcher(), scope.plus(reference=reference) if reference else scope)

    def _say(self, text: str, depth: int = 1, *, is_fault: bool = False) -> None:
        # The provider's text goes to a terminal, and must stay on its line.
        printable = "".join(char if char.isprintable() else " " for char in self._secrets.text(text, MAX_LINE_CHARS))
        self.lines.append("  " * depth + printable)
        self.has_fault |= is_fault

    @contextmanager
    def _part(self, title: str) -> Iterator[None]:
        self._say(title, 0)
        try:
            yield
        except (CannotCheck, ExpressionError) as error:
            self._say(f"cannot be worked out: {error}", is_fault=True)

    def _calls(self, calls: list[dict[str, Any]], *, with_body: bool) -> None:
        for call in calls:
            name = f"{call['name']}: " if "name" in call else ""
            self._say(f"{name}{call['method']} {one_line(call['path'])} {_answer(call)}")
            for one in call.get("required", ()):
                self._say(f"{ {True: 'holds', False: 'FAILS', None: 'skipped'}[one['holds']] }: {one['that']}", 2)
            for one in call.get("compared", ()):
                values = f"expected {_json(one['expected'])}, observed {_json(one['observed'])}"
                self._say(f"{'same' if one['same'] else 'DIFFERS'}: {one['field']}: {values}", 2)
            for note in (call[key] for key in ("skipped", "doubt") if key in call):
                self._say(note, 2)
        if with_body and calls and "body" in calls[-1]:
            self._say(f"body: {_json(calls[-1]['body'])}", 2)

    async def _before(self, fetcher: Callable[[], Fetcher], scope: Scope) -> dict[str, Any]:
        self._say("before", 0)
        action = self._action
        found = await read_before(fetcher(), action, scope)
        self._calls(found.calls, with_body=found.error is not None)
        if found.error:
            self._say(f"cannot be worked out, so the write would be held: {found.error}", is_fault=True)
        elif found.obstacle:
            # A record that has had its write often fails the requirement, and the rest is still worth seeing.
            self._say(f"the write would be stopped: {found.detail}")
            lenient = [read.model_copy(update={"require": []}) for read in action.before]
            found = await read_before(fetcher(), action.model_copy(update={"before": lenient}), scope)
            self.has_fault |= found.obstacle is not None
        return found.records

    def _gates(self, scope: Scope) -> None:
        if approval := self._action.approval:
            with self._part("approval"):
                self._say("an operator would be asked" if approval.when.holds(scope) else "not needed")
                if approval.summary:
                    self._say(f"summary: {approval.summary.text(scope)}")
        for budget in self._action.budgets:
            with self._part(f"budget {budget.name}"):
                share = f" for {_json(budget.by.value(scope))}" if budget.by else ""
                self._say(f"takes {_json(budget.amount.value(scope))} of {_json(budget.max.value(scope))}{share}")

    def _write(self, scope: Scope) -> None:
        if self._action.write is None:
            self._say("the caller makes it")
            return
        request = prepare_write(self._action, scope)
        self._say(f"{request.method} {request.target} on the connection {self._action.connection}")
        for name, value in request.headers.items():
            self._say(f"{name}: {value}")
        for line in (request.content or b"").decode().splitlines():
            self._say(line)

    async def _look_up(self, fetcher: Fetcher, lookup: Lookup, scope: Scope) -> str | None:
        self._say("look-up", 0)
        found = await search(fetcher, lookup, scope)
        self._calls(fetcher.trail, with_body=found.obstacle is not None)
        self._say(f"pages: {found.pages}, items: {found.items}, matches: {', '.join(found.matches) or 'none'}")
        wanted = self._suppose.reference
        if found.obstacle:
            self._say(f"did not reach the end: {found.obstacle}", is_fault=True)
        elif lookup.matches_by == "marker" and not self._suppose.effect_id:
            self._say("no record carries a new effect's marker; give --effect-id to find one that exists")
        elif wanted and wanted not in found.matches:
            self._say(f"{wanted} was not found; if it is older than an hour, give --sent-at", is_fault=True)
        return next(iter(found.matches)) if len(found.matches) == 1 else None

    async def _reads(self, fetcher: Fetcher, scope: Scope) -> None:
        if not self._action.reads:
            self._say("there are none, so this action is never confirmed")
            return
        if self._action.needs_reference and "reference" not in scope.variables:
            self._say("not run; give --reference, the id of a record that exists")
            return
        try:
            last = await read_all(fetcher, self._action, scope, lambda _: True)
        except (CannotCheck, ExpressionError):
            self._calls(fetcher.trail, with_body=True)
            raise
        is_match = last.result is ReadResult.MATCHED
        self._calls(fetcher.trail, with_body=not is_match)
        self._say(_VERDICTS[last.result], is_fault=not is_match)
        if last.unchecked:
            self._say(f"a later milestone cannot be worked out: {last.unchecked}", is_fault=True)
        for name, text in (("milestone", last.milestone), ("detail", last.detail), ("says", last.sentence)):
            if text:
                self._say(f"{name}: {text}")
