"""One conversation with a customer: its writes, and the guard on its replies."""

import logging
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Generator, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypedDict, Unpack

from readback_client import models, tools
from readback_client.effects import (
    DEFAULT_WAIT_SECONDS,
    CheckContext,
    CheckOptions,
    EffectCalls,
    SubmitOptions,
    Submitted,
)
from readback_client.errors import GatewayError, Unreachable
from readback_client.performing import Performer, PerformOptions
from readback_client.sentences import MAX_MESSAGE_CHARS, cut
from readback_client.steps import Awaiting, Blocking, Steps, operation
from readback_client.wire import path

log = logging.getLogger("readback_client")


class ConversationOptions(TypedDict, total=False):
    customer: models.Customer | Mapping[str, Any] | None
    account: str | None
    wait: float
    """Seconds that a submit or a tool call waits for its effect to settle."""
    if_unreachable: Literal["hold", "send"]
    """With no gateway to check a reply, `hold` (the default) raises Unreachable, and `send` lets it out unchecked."""
    twins: Iterable[str]
    """The `twins` of an earlier object for the same conversation."""


@dataclass
class _Reply:
    context: CheckContext
    waiting: str = ""
    said: str = ""
    unchecked: bool = False


class ConversationCalls:
    def __init__(self, gateway: EffectCalls, id: str, options: ConversationOptions) -> None:
        if options.get("if_unreachable", "hold") not in ("hold", "send"):
            raise ValueError("`if_unreachable` is 'hold' or 'send'.")
        self.id, self._gateway, self._options = id, gateway, options
        self.twins = list(options.get("twins", ()))
        """Effects of other conversations that this one asked for again, and so may speak of."""
        self._actions: list[models.ActionOffer] | None = None
        self._http = gateway._http

    @operation
    def actions(self) -> Steps[list[models.ActionOffer]]:
        """The actions to offer to the model. They are fetched once."""
        if self._actions is None:
            self._actions = yield from EffectCalls.actions.steps(self._gateway)
        return self._actions

    @operation
    def submit(
        self,
        action: str,
        input: Mapping[str, Any] | None = None,
        *,
        key: str | None = None,
        wait: float | None = None,
        **options: Unpack[SubmitOptions],
    ) -> Steps[Submitted]:
        """Submits in this conversation, and asks for a person if the claim says to."""
        ours: SubmitOptions = {"customer": self._options.get("customer"), "account": self._options.get("account")}
        options = ours | options | {"conversation": self.id}
        wait = self._options.get("wait", DEFAULT_WAIT_SECONDS) if wait is None else wait
        effect = yield from EffectCalls.submit.steps(self._gateway, action, input, key=key, wait=wait, **options)
        if effect.conversation != self.id and effect.id not in self.twins:
            self.twins.append(effect.id)
        if effect.claim.next_action != "request_handoff":
            return effect
        try:
            return effect.now((yield from EffectCalls.handoff.steps(self._gateway, effect)))
        except (GatewayError, Unreachable) as error:
            # The effect exists, so this must not pass for a refusal of the submit.
            log.warning("No handoff was opened for %s: %s", effect.id, error)
            return effect

    @operation
    def call_tool(self, name: str, arguments: Mapping[str, Any] | str, call_id: str) -> Steps[dict[str, Any]]:
        """Carries out a model's tool call. Give the result to the model as JSON: it has a `claim` or an `error`."""
        if (values := tools.parsed(arguments)) is None:
            return tools.refusal("The arguments must be a JSON object.")
        try:
            offered = yield from ConversationCalls.actions.steps(self)
            action = next((one.name for one in offered if one.tool_name == name), name)
            key = tools.call_key(self.id, call_id, action, values)
            return tools.result_of((yield from ConversationCalls.submit.steps(self, action, values, key=key)), values)
        except Unreachable as error:
            log.warning("%s", error)
            return dict(tools.NO_ANSWER)
        except GatewayError as error:
            if error.status != 422 or error.code == "idempotency_key_reused":
                raise
            return tools.refusal(error.detail)

    @operation
    def claim(self) -> Steps[models.ConversationClaim]:
        """One claim over the conversation's effects. A conversation with none is a 404."""
        return self._gateway._wire.get(models.ConversationClaim, path("conversations", self.id, "claim"))

    def _case(self, *verb: str, **body: Any) -> Steps[models.ConversationCase]:
        target = path("conversations", self.id, "handoff", *verb)
        return self._gateway._wire.send(models.ConversationCase, "POST", target, body, repeatable=not verb)

    @operation
    def case(self) -> Steps[models.ConversationCase]:
        """The handoff as it is now. A conversation with none is a 404."""
        return self._gateway._wire.get(models.ConversationCase, path("conversations", self.id, "handoff"))

    @operation
    def handoff(
        self, note: str | None = None, *, queue: str | None = None, overdue_after_seconds: int | None = None
    ) -> Steps[models.ConversationCase]:
        """Asks for a person, with no write behind the request."""
        customer = self._options.get("customer")
        return self._case(note=note, customer=customer, queue=queue, overdue_after_seconds=overdue_after_seconds)

    @operation
    def accept_handoff(self, owner: str | None = None) -> Steps[models.ConversationCase]:
        """For an operator's key. `owner` names the person in your own help desk."""
        return self._case("accept", owner=owner)

    @operation
    def release_handoff(self, note: str | None = None) -> Steps[models.ConversationCase]:
        return self._case("release", note=note)

    @operation
    def close_handoff(self, note: str) -> Steps[models.ConversationCase]:
        return self._case("close", note=note)

    @operation
    def check(self, message: str, **options: Unpack[CheckOptions]) -> Steps[models.CheckResult]:
        """The gateway's verdict on a draft, sentence by sentence."""
        about = yield from self._about()
        return (yield from EffectCalls.check.steps(self._gateway, message, **(about | options)))

    def _about(self) -> Steps[CheckOptions]:
        """A check takes a conversation or a list, so with twins from elsewhere the list is spelled out."""
        if not self.twins:
            return {"conversation": self.id}
        try:
            parts = (yield from ConversationCalls.claim.steps(self)).parts
        except GatewayError as error:
            if error.status != 404:
                raise
            parts = []
        return {"effects": [*(part.effect for part in parts if part.counts or part.correction), *self.twins]}

    @operation
    def reply(self, draft: str, *, record: bool = True, **context: Unpack[CheckContext]) -> Steps[str]:
        """The draft, with true sentences in place of any others. It is recorded as told to the customer.

        If you may yet not send it, pass `record=False`, and call `record` once you have.
        """
        reply = _Reply(context)
        reply.said = yield from self._safe(reply, draft)
        if record:
            yield from self._record(reply)
        return reply.said

    @operation
    def record(self, message: str, **context: Unpack[CheckContext]) -> Steps[None]:
        """Stores what the customer was told, so that a correction is owed if it turns out untrue."""
        return self._record(_Reply(context, said=message))

    def _checked(self, reply: _Reply, text: str, **options: Unpack[CheckOptions]) -> Steps[models.CheckResult | None]:
        """None if the text may go unchecked. One outage is waited out once for a reply, not once for each sentence."""
        if reply.unchecked:
            return None
        try:
            merged: CheckOptions = {**reply.context, **options}
            return (yield from ConversationCalls.check.steps(self, text, **merged))
        except Unreachable as error:
            if self._options.get("if_unreachable") != "send":
                raise
            log.warning("A reply goes out unchecked or unrecorded: %s", error)
            reply.unchecked = True
            return None

    def _safe(self, reply: _Reply, text: str, already_said: str | None = None) -> Steps[str]:
        if not text.strip():
            return text
        checked = yield from self._checked(reply, text, already_said=already_said)
        if checked is None or checked.verdict == "supported":
            return text
        # An empty suggestion means that the true sentence has been said already.
        return checked.suggestion + text[len(text.rstrip()) :] if checked.suggestion else ""

    def _next(self, reply: _Reply, ended: bool) -> Steps[str]:
        """What may be said next, or nothing if more tokens are needed."""
        while reply.waiting:
            fits = ended and len(reply.waiting) <= MAX_MESSAGE_CHARS
            ready, reply.waiting = (reply.waiting, "") if fits else cut(reply.waiting)
            if not ready:
                break
            if safe := (yield from self._safe(reply, ready, reply.said[-MAX_MESSAGE_CHARS:])):
                reply.said += safe
                return safe
        return ""

    def _record(self, reply: _Reply) -> Steps[None]:
        rest = reply.said.strip()
        while rest:
            part, rest = (rest, "") if len(rest) <= MAX_MESSAGE_CHARS else cut(rest)
            yield from self._checked(reply, part, record=True)

    def _performer(self, action: str, options: PerformOptions) -> Performer:
        return Performer(self._gateway, partial(ConversationCalls.submit.steps, self), action, options)


class Conversation(ConversationCalls, Blocking):
    def stream(self, tokens: Iterable[str], *, record: bool = True, **context: Unpack[CheckContext]) -> Generator[str]:
        """Takes a model's tokens, and gives sentences that are safe to say. What it gave is recorded when it ends."""
        reply = _Reply(context)
        try:
            for token in tokens:
                reply.waiting += token
                while safe := self._run(self._next(reply, ended=False)):
                    yield safe
            while safe := self._run(self._next(reply, ended=True)):
                yield safe
        finally:
            if record:
                self._run(self._record(reply))

    def performs(
        self, action: str, **options: Unpack[PerformOptions]
    ) -> Callable[[Callable[..., Any]], Callable[..., Submitted]]:
        """As `Readback.performs`, in this conversation."""
        return partial(self._performer(action, options).wrap, self)


class AsyncConversation(ConversationCalls, Awaiting):
    async def stream(
        self, tokens: AsyncIterable[str], *, record: bool = True, **context: Unpack[CheckContext]
    ) -> AsyncGenerator[str]:
        """Takes a model's tokens, and gives sentences that are safe to say. What it gave is recorded when it ends."""
        reply = _Reply(context)
        try:
            async for token in tokens:
                reply.waiting += token
                while safe := await self._run(self._next(reply, ended=False)):
                    yield safe
            while safe := await self._run(self._next(reply, ended=True)):
                yield safe
        finally:
            if record:
                await self._run(self._record(reply))

    def performs(
        self, action: str, **options: Unpack[PerformOptions]
    ) -> Callable[[Callable[..., Any]], Callable[..., Awaitable[Submitted]]]:
        """As `AsyncReadback.performs`, in this conversation."""
        return partial(self._performer(action, options).wrap, self)
