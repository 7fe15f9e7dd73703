"""Writes that the caller makes through its own SDK: the one permit to make it, and the report on how it went."""

from dataclasses import dataclass

from app.base.clock import Clock
from app.base.errors import Kind, Refusal, conflict
from app.config.model import Key
from app.core import attempts, decisions, queueing
from app.core.effect import UNSENT, Effect, Reason
from app.core.observations import Accepted, Lost, Outcome, Refused, Undelivered
from app.engine.acts import Acts, agent_of
from app.engine.driver import Driver
from app.engine.ledger import Ledger, Run, Transition
from app.engine.writer import Writer
from app.transports.providers import Providers
from app.views import brief
from app.views.effect import view_of
from app.views.schemas import ReportRequest

MAX_RACES = 10
MAX_DETAIL_CHARS = 1000


@dataclass(frozen=True)
class Permit:
    token: str
    marker: str
    expires_at: float


@dataclass
class Permits:
    providers: Providers
    ledger: Ledger
    writer: Writer
    driver: Driver
    acts: Acts
    clock: Clock

    async def permit(self, caller: Key, effect_id: str) -> Permit:
        """Given only after the commit that makes the effect `sending`, and so only once."""
        effect, token = await self.acts.open(caller, effect_id, operators_only=False), self.clock.token()
        if not effect.intent.by_caller:
            raise conflict("not_by_caller", "The effect was not submitted with `by_caller: true`.")
        effect = await self.ledger.apply(effect, lambda current, _: queueing.acknowledge(current))
        for _ in range(MAX_RACES):
            version, effect = effect.version, await self.writer.send(effect, Run(), permit=token)
            if effect.attempt_token == token:
                return Permit(token, effect.id, (effect.lease_until or 0) - attempts.LEASE_MARGIN_SECONDS)
            # If it is still ready, another change overtook this way through the gates.
            if effect.reason is not Reason.READY or effect.version == version:
                break
        advice = "Wait on the effect, and ask again." if effect.status in UNSENT else "Speak from its claim."
        detail = f"Do not make the write: the effect is {effect.status}. {brief.why(effect)} {advice}"
        raise Refusal(Kind.CONFLICT, "not_permitted", detail, existing=view_of(effect))

    async def report(self, caller: Key, effect_id: str, report: ReportRequest) -> Effect:
        effect = await self.acts.open(caller, effect_id, operators_only=False)
        decisions.require_permit(effect, report.token)

        def reported(record_key: str | None) -> Transition:
            outcome = self._outcome(caller, report, record_key)
            return lambda current, now: decisions.report(current, report.token, outcome, now)

        if report.outcome == "accepted" and report.reference and effect.rules.needs_reference:
            effect = await self.acts.claim_record(effect, report.reference, reported)
        else:
            effect = await self.ledger.apply(effect, reported(None), agent=agent_of(caller, effect))
        self.driver.carry_on(effect)
        return effect

    def _outcome(self, caller: Key, report: ReportRequest, record_key: str | None) -> Outcome:
        detail = report.detail and self.providers.secrets.text(report.detail, MAX_DETAIL_CHARS)
        evidence = {"reported_by": caller.name, "reference": report.reference, "detail": detail}
        match report.outcome:
            case "accepted":
                return Accepted(reference=report.reference, record_key=record_key, evidence=evidence)
            case "refused":
                return Refused(detail=detail, evidence=evidence)
            case "not_sent":
                return Undelivered(reason=Reason.UNREACHABLE, evidence=evidence)
        return Lost(reason=Reason.UNCLEAR_REPLY, evidence=evidence)
