"""Puts a function that writes through the caller's own SDK between a permit and a report."""

import inspect
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial, wraps
from typing import Any, TypedDict

from pydantic_core import to_jsonable_python

from readback_client.effects import DEFAULT_WAIT_SECONDS, PAUSE_SECONDS, EffectCalls, Outcome, Submitted
from readback_client.errors import GatewayError, NotSent, Refused, Unreachable
from readback_client.steps import Awaiting, Blocking, Sleep, Steps

MAX_DETAIL_CHARS = 500

log = logging.getLogger("readback_client")


class PerformOptions(TypedDict, total=False):
    reference: Callable[[Any], Any]
    """Takes the provider's id for the record from what the function returned."""
    key: Callable[[dict[str, Any]], str]
    """Makes the idempotency key from the input."""
    input: Callable[..., Mapping[str, Any]]
    """Makes the action's input from the function's arguments. By default it is those arguments, by name."""
    refused: tuple[type[Exception], ...]
    """Exceptions that mean that the provider certainly did not carry out the write."""
    not_sent: tuple[type[Exception], ...]
    """Exceptions that mean that the write certainly never left."""
    wait: float
    """Seconds to wait for the gates, and then for the read-back."""


@dataclass
class Performer:
    gateway: EffectCalls
    submit: Callable[..., Steps[Submitted]]
    action: str
    options: PerformOptions

    def wrap(self, runner: Blocking | Awaiting, function: Callable[..., Any]) -> Callable[..., Any]:
        # Calling one of these runs none of its body, and the write would be reported without having been made.
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("`performs` cannot wrap a generator.")
        if isinstance(runner, Blocking) and inspect.iscoroutinefunction(function):
            raise TypeError("An async function needs AsyncReadback.")
        whole = inspect.signature(function)
        offered = whole.replace(
            parameters=[one for one in whole.parameters.values() if one.name != "marker"], return_annotation=Submitted
        )

        def steps(*args: Any, **kwargs: Any) -> Steps[Submitted]:
            bound = offered.bind(*args, **kwargs)
            bound.apply_defaults()
            values = self.options["input"](*args, **kwargs) if "input" in self.options else _input_of(bound)

            def write(marker: str) -> Callable[[], Any]:
                call = whole.bind_partial()
                call.arguments.update(bound.arguments | ({"marker": marker} if "marker" in whole.parameters else {}))
                return partial(function, *call.args, **call.kwargs)

            return self._perform(to_jsonable_python(values), write)

        run: Callable[[Steps[Submitted]], Any] = runner._run

        def blocking(*args: Any, **kwargs: Any) -> Any:
            return run(steps(*args, **kwargs))

        async def awaiting(*args: Any, **kwargs: Any) -> Any:
            return await run(steps(*args, **kwargs))

        wrapper = wraps(function)(blocking if isinstance(runner, Blocking) else awaiting)
        # Frameworks build a tool from the signature, and must not offer `marker` to the model.
        wrapper.__signature__ = offered  # type: ignore[attr-defined]
        wrapper.__annotations__ = {name: kind for name, kind in wrapper.__annotations__.items() if name != "marker"}
        wrapper.__annotations__["return"] = Submitted
        return wrapper

    def _perform(self, values: dict[str, Any], write: Callable[[str], Callable[[], Any]]) -> Steps[Submitted]:
        wait = self.options.get("wait", DEFAULT_WAIT_SECONDS)
        key = self.options["key"](values) if "key" in self.options else None
        effect = yield from self.submit(self.action, values, key=key, wait=0, by_caller=True)
        end = time.monotonic() + wait
        # A twin's permit covers the twin's input, and no other.
        while effect.by_caller and effect.status == "queued" and not (effect.twin and effect.input != values):
            try:
                permit = yield from EffectCalls.permit.steps(self.gateway, effect)
            except GatewayError as error:
                if error.status != 409:
                    raise
            else:
                report, result = yield from self._attempt(write(permit.marker), permit.expires_at)
                effect = effect.model_copy(update={"result": result, "twin": False})
                try:
                    return (yield from self._report(effect, permit.token, report, wait))
                except Unreachable as error:
                    error.result = result
                    raise
            if time.monotonic() >= end:
                break
            yield Sleep(PAUSE_SECONDS)
            effect = effect.now((yield from EffectCalls.wait.steps(self.gateway, effect, end - time.monotonic())))
        return effect.now((yield from EffectCalls.wait.steps(self.gateway, effect, end - time.monotonic())))

    def _attempt(self, write: Callable[[], Any], expires_at: datetime) -> Steps[tuple[dict[str, Any], Any]]:
        """An exception is not passed on: a framework would tell the model that the tool failed, which nobody knows."""
        if datetime.now(UTC) >= expires_at:
            log.warning("The permit for %s came expired: the network is slow, or this clock is ahead.", self.action)
            return {"outcome": "not_sent"}, None
        try:
            result = yield write
        except Exception as error:
            outcome = self._outcome_of(error)
            if outcome == "unknown":
                log.exception("The write of %s raised, so its outcome is unknown.", self.action)
            # Only a provider's refusal is meant for the customer. Other errors may quote addresses and credentials.
            detail = str(error)[:MAX_DETAIL_CHARS] if outcome == "refused" else None
            return {"outcome": outcome, "detail": detail or None}, None
        try:
            reference = self.options["reference"](result) if "reference" in self.options else None
        except Exception:
            log.exception("The write of %s returned, and its reference could not be read.", self.action)
            return {"outcome": "unknown"}, result
        return {"outcome": "accepted", "reference": None if reference is None else str(reference)}, result

    def _outcome_of(self, error: Exception) -> Outcome:
        if isinstance(error, (Refused, *self.options.get("refused", ()))):
            return "refused"
        return "not_sent" if isinstance(error, (NotSent, *self.options.get("not_sent", ()))) else "unknown"

    def _report(self, effect: Submitted, token: str, report: dict[str, Any], wait: float) -> Steps[Submitted]:
        try:
            reported = yield from EffectCalls.report.steps(self.gateway, effect, token, **report)
            # A write that never left is queued again, and nothing more will happen until the function is called again.
            if reported.status == "queued":
                return effect.now(reported)
        except GatewayError as error:
            # The write has been tried, so this must not look like its failure. The gateway looks it up by itself.
            log.warning("The report on %s was not taken: %s", effect.id, error)
        return effect.now((yield from EffectCalls.wait.steps(self.gateway, effect, wait)))


def _input_of(bound: inspect.BoundArguments) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in bound.arguments.items():
        parameter = bound.signature.parameters[name]
        if parameter.kind is parameter.VAR_KEYWORD:
            values |= value
        elif name not in ("self", "cls") and not (value is None and parameter.default is None):
            values[name] = value
    return values
