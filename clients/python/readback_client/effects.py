"""What an agent's key can do."""

import time
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

from pydantic import Field

from readback_client import models
from readback_client.errors import GatewayError, Unreachable
from readback_client.models import ActionOffer, CheckResult, Effect
from readback_client.steps import Sleep, Steps, operation
from readback_client.wire import Wire, path

DEFAULT_WAIT_SECONDS = 3.0
MAX_POLL_SECONDS = 30.0
PAUSE_SECONDS = 0.1

EffectOrId = Effect | str
Outcome = Literal["accepted", "refused", "not_sent", "unknown"]


class SubmitOptions(TypedDict, total=False):
    conversation: str | None
    customer: models.Customer | Mapping[str, Any] | None
    account: str | None
    after: Sequence[str] | None
    retry_of: str | None
    allow_duplicate: bool
    by_caller: bool
    performed: models.Performed | Mapping[str, Any] | None


class CheckContext(TypedDict, total=False):
    customer_message: str | None
    facts: Sequence[Any] | None
    language: str | None


class CheckOptions(CheckContext, total=False):
    effects: Sequence[str] | None
    conversation: str | None
    already_said: str | None
    asserts: Sequence[Mapping[str, Any]] | None
    record: bool


class Submitted(Effect):
    twin: bool = False
    """The same thing had been asked for under another key. This is that effect, and the request made no new one."""
    result: Any = Field(default=None, exclude=True, repr=False)
    """What a function under `performs` returned, if it ran."""

    def now(self, effect: Effect) -> "Submitted":
        return self.model_copy(update=dict(effect))


def id_of(effect: EffectOrId) -> str:
    return effect if isinstance(effect, str) else effect.id


def _is_at_rest(effect: Effect) -> bool:
    """Nothing more will happen unless someone acts."""
    return effect.settled or effect.status == "awaiting_approval" or (effect.by_caller and effect.reason == "ready")


class EffectCalls:
    _wire: Wire
    _http: Any

    def _act(self, effect: EffectOrId, *verb: str, repeatable: bool = False, **body: Any) -> Steps[Effect]:
        target = path("effects", id_of(effect), *verb)
        return self._wire.send(Effect, "POST", target, body, repeatable)

    @operation
    def actions(self) -> Steps[list[ActionOffer]]:
        """The actions that this key may use, each with its definition as a model's tool."""
        return (yield from self._wire.get(models.ActionList, path("actions"))).data

    @operation
    def submit(
        self,
        action: str,
        input: Mapping[str, Any] | None = None,
        *,
        key: str | None = None,
        wait: float = DEFAULT_WAIT_SECONDS,
        **options: Unpack[SubmitOptions],
    ) -> Steps[Submitted]:
        """Records an effect, and waits up to `wait` seconds for it to settle. A result never means done: read `claim`.

        If the same thing has been asked for before, the result is that effect, with `twin` set.
        """
        end = time.monotonic() + wait
        body = {"action": action, "input": input, **options}
        key = uuid.uuid4().hex if key is None else key
        try:
            answer = yield from self._wire.call(
                "POST", path("effects"), body, key=key, wait=min(wait, MAX_POLL_SECONDS)
            )
        except GatewayError as error:
            if error.code != "duplicate_effect":
                raise
            answer = error.problem["existing"] | {"twin": True}
        effect = Submitted.model_validate(answer)
        if _is_at_rest(effect) or not (effect.twin or wait > MAX_POLL_SECONDS):
            return effect
        try:
            return effect.now((yield from EffectCalls.wait.steps(self, effect, end - time.monotonic())))
        except Unreachable as error:
            error.key = key
            raise

    @operation
    def preview(
        self, action: str, input: Mapping[str, Any] | None = None, **options: Unpack[SubmitOptions]
    ) -> Steps[models.Preview]:
        """What a submit would send, and what would hold it. Stores and writes nothing."""
        body = {"action": action, "input": input, **options}
        return self._wire.send(models.Preview, "POST", path("effects", "preview"), body)

    @operation
    def effect(self, effect: EffectOrId) -> Steps[Effect]:
        """The effect as it is now."""
        return self._wire.get(Effect, path("effects", id_of(effect)))

    @operation
    def wait(self, effect: EffectOrId, seconds: float = MAX_POLL_SECONDS) -> Steps[Effect]:
        """The effect once it has settled, needs approval or may be permitted, or as it is after `seconds`."""
        end = time.monotonic() + seconds
        while True:
            poll = min(max(end - time.monotonic(), 0), MAX_POLL_SECONDS)
            now = Effect.model_validate((yield from self._wire.call("GET", path("effects", id_of(effect)), wait=poll)))
            if _is_at_rest(now) or time.monotonic() >= end:
                return now
            # A gateway that is shutting down answers at once.
            yield Sleep(PAUSE_SECONDS)

    @operation
    def effects(self, /, **filters: str | int | bool | None) -> Steps[models.EffectPage]:
        """A page of effects, newest first. For the next, pass its `cursor` as `after`."""
        return self._wire.get(models.EffectPage, path("effects"), **filters)

    @operation
    def evidence(self, effect: EffectOrId) -> Steps[list[models.Evidence]]:
        """All that was sent and observed, oldest first."""
        entries: list[models.Evidence] = []
        target, after = path("effects", id_of(effect), "events"), None
        while True:
            page = yield from self._wire.get(models.EvidencePage, target, after=after)
            entries += page.data
            if (after := page.cursor) is None or page.next is None:
                return entries

    @operation
    def receipt(self, effect: EffectOrId) -> Steps[models.Receipt]:
        """A signed account of what was asked, observed and told."""
        return self._wire.get(models.Receipt, path("effects", id_of(effect), "receipt"))

    @operation
    def recheck(self, effect: EffectOrId) -> Steps[Effect]:
        """Reads the provider back now. This never writes."""
        return self._act(effect, "recheck", repeatable=True)

    @operation
    def cancel(self, effect: EffectOrId, note: str | None = None) -> Steps[Effect]:
        """Withdraws an effect that is not yet sent."""
        return self._act(effect, "cancel", note=note)

    @operation
    def handoff(self, effect: EffectOrId, note: str | None = None) -> Steps[Effect]:
        """Asks for a person. Announce a transfer only once the claim's class is `transferred`."""
        return self._act(effect, "handoff", repeatable=True, note=note)

    @operation
    def check(self, message: str, **options: Unpack[CheckOptions]) -> Steps[CheckResult]:
        """Judges a draft reply against its `effects` or its `conversation`."""
        body = {"message": message, **options}
        return self._wire.send(CheckResult, "POST", path("claims", "check"), body)

    @operation
    def permit(self, effect: EffectOrId) -> Steps[models.PermitView]:
        """Leave to make a `by_caller` effect's write. It is given once, so a repeat cannot lead to a second write."""
        return self._wire.send(models.PermitView, "POST", path("effects", id_of(effect), "permit"))

    @operation
    def report(
        self, effect: EffectOrId, token: str, outcome: Outcome, reference: str | None = None, detail: str | None = None
    ) -> Steps[Effect]:
        """Says how a permitted write went. The gateway then reads it back."""
        body = {"token": token, "outcome": outcome, "reference": reference, "detail": detail}
        return self._act(effect, "report", repeatable=True, **body)
