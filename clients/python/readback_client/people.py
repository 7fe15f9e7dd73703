"""What an operator's key can do. An act whose answer was lost is not repeated, as a second one would be refused."""

from collections.abc import Sequence
from typing import Literal

from readback_client.effects import EffectCalls, EffectOrId
from readback_client.models import Effect, Erasure
from readback_client.steps import Steps, operation
from readback_client.wire import path


class OperatorCalls(EffectCalls):
    @operation
    def approve(self, effect: EffectOrId, note: str | None = None) -> Steps[Effect]:
        return self._act(effect, "approve", note=note)

    @operation
    def deny(self, effect: EffectOrId, note: str | None = None) -> Steps[Effect]:
        return self._act(effect, "deny", note=note)

    @operation
    def resolve(self, effect: EffectOrId, outcome: Literal["happened", "did_not_happen"], note: str) -> Steps[Effect]:
        """Records the operator's word on an effect that the gateway could not settle."""
        return self._act(effect, "resolve", outcome=outcome, note=note)

    @operation
    def accept_handoff(self, effect: EffectOrId) -> Steps[Effect]:
        return self._act(effect, "handoff", "accept")

    @operation
    def release_handoff(self, effect: EffectOrId, note: str | None = None) -> Steps[Effect]:
        return self._act(effect, "handoff", "release", note=note)

    @operation
    def close_handoff(self, effect: EffectOrId, note: str) -> Steps[Effect]:
        return self._act(effect, "handoff", "close", note=note)

    @operation
    def erase(self, customer: str, contacts: Sequence[str] = ()) -> Steps[Erasure]:
        """Removes what is personal from the effects with this `customer.id`, or with none and one of `contacts`."""
        return self._wire.send(Erasure, "POST", path("customers", customer, "erase"), {"contacts": contacts})
