"""Checks a draft reply against live effects, and records what the customer was told."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from app.base.errors import forbidden, invalid
from app.config.model import Config, Key
from app.core import corrections
from app.core.changes import Change
from app.core.claims import counted, may_assert
from app.core.conversations import Conversation
from app.core.effect import Effect
from app.engine.conversations import Conversations
from app.engine.ledger import Ledger
from app.engine.messages import threads, unfounded
from app.engine.messages.judge import Judge
from app.engine.messages.standings import standing_of
from app.engine.queries import Effects
from app.language.check import Assertion, Asserts, Checked, Context, Standing, Verdict, check_asserted, check_message
from app.language.sentences import say, say_handoff
from app.views import metrics
from app.views.check_schemas import CheckRequest


def _chars(standing: Standing) -> int:
    return len(standing.attempt) + len(standing.say) + sum(len(value.text) + 1 for value in standing.details.values)


def _asserted(request: CheckRequest, standings: Sequence[Standing]) -> list[Assertion]:
    milestones = {one.id: (None, *one.milestones_reached, *one.milestones_ahead) for one in standings}
    for at, one in enumerate(request.asserts or ()):
        if one.effect is not None and one.effect not in milestones:
            raise invalid(f"asserts.{at}.effect", "it is not among the effects being checked")
        if one.milestone not in milestones.get(one.effect or "", (None,)):
            raise invalid(f"asserts.{at}.milestone", "the effect has no such milestone")
    return [Assertion(one.effect, one.asserts, one.milestone) for one in request.asserts or ()]


def _customer(effects: Sequence[Effect]) -> dict[str, str] | None:
    latest = max(effects, key=lambda effect: effect.intent.created_at, default=None)
    return latest.intent.customer if latest else None


def _context(request: CheckRequest, effects: Sequence[Effect], conversation: Conversation | None) -> Context:
    customer = _customer(effects) or (conversation.customer if conversation else None) or {}
    # Also a language that has no catalogue: the draft is in it all the same.
    language = request.language or customer.get("language") or "en"
    handoff = conversation.open_handoff if conversation else None
    return Context(
        customer_message=request.customer_message or "",
        facts=tuple(request.facts or ()),
        already_said=request.already_said,
        language=language,
        owner=conversation.owner if conversation else None,
        handoff_say=say_handoff(handoff.state, language, handoff.owner) if handoff else None,
    )


def said_of(effect_id: str, checked: Checked) -> set[str]:
    """What the message asserts of one effect."""
    return {
        str(one.asserts)
        for sentence in checked.sentences
        for one in sentence.assertions
        if one.effect == effect_id and one.asserts is not Asserts.NOTHING
        # "Not delivered yet" takes nothing back from "sent".
        if one.milestone is None or one.asserts in corrections.OUTCOMES
    }


@dataclass
class Statements:
    config: Config
    effects: Effects
    ledger: Ledger
    judge: Judge | None
    conversations: Conversations

    async def check(self, caller: Key, request: CheckRequest) -> dict[str, Any]:
        effects = await self._effects(caller, request)
        conversation = await self._conversation(caller, request, effects)
        context = _context(request, effects, conversation)
        checked = await self._read(caller, request, effects, context)
        metrics.MESSAGE_CHECKS.labels(checked.verdict).inc()
        # A claim with no effect behind it opens a case, so it is given a conversation if it has none.
        name, recorded = conversation.id if conversation else self.conversations.clock.new_id("message"), False
        if request.record:
            recorded = await self._record(caller, request.message, effects, checked)
            recorded |= await self._record_in_conversation(caller, request, effects, name, checked)
        if checked.verdict is Verdict.OVERCLAIM:
            await unfounded.count(self.effects.store, caller, request.message, checked, name, is_sent=request.record)
        return {
            "verdict": checked.verdict,
            "sentences": [vars(one) for one in checked.sentences],
            "suggestion": checked.suggestion,
            "effects": [effect.id for effect in effects],
            "recorded": recorded,
        }

    def _standings(self, effects: Sequence[Effect], language: str) -> list[Standing]:
        actions, among_others = self.config.actions, len(effects) > 1
        return [standing_of(effect, actions.get(effect.intent.action), language, among_others) for effect in effects]

    async def _read(self, caller: Key, request: CheckRequest, effects: Sequence[Effect], context: Context) -> Checked:
        message, tenant = request.message, caller.tenant
        standings = await threads.run(tenant, 200 * len(effects), partial(self._standings, effects, context.language))
        chars = len(message) + len(context.already_said or "") + len(context.customer_message) + len(str(context.facts))
        size = chars * (1 + len(standings) / 10) + sum(map(_chars, standings))
        if request.asserts is not None:
            asserted = _asserted(request, standings)
            return await threads.run(tenant, size, partial(check_asserted, message, standings, asserted, context))
        check = partial(check_message, message, standings, context)
        checked = await threads.run(tenant, size, check)
        if self.judge and (readings := await self.judge.read(message, checked, standings, context)):
            return await threads.run(tenant, size, partial(check, readings, overrule=self.judge.reads_all))
        return checked

    async def _conversation(self, caller: Key, request: CheckRequest, effects: Sequence[Effect]) -> Conversation | None:
        """The one that was named, or else the one that all the effects are in."""
        names = {request.conversation} if request.conversation else {effect.intent.conversation for effect in effects}
        name = names.pop() if len(names) == 1 else None
        return await self.conversations.get(caller, name) if name else None

    async def _record_in_conversation(
        self,
        caller: Key,
        request: CheckRequest,
        effects: Sequence[Effect],
        conversation: str,
        checked: Checked,
    ) -> bool:
        unbacked = [sentence.text for sentence in checked.without_effect]
        if not (unbacked or request.conversation):
            return False
        await self.conversations.record(
            caller,
            conversation,
            request.message,
            supported=checked.verdict is Verdict.SUPPORTED,
            unbacked=unbacked,
            customer=_customer(effects),
        )
        return True

    async def _effects(self, caller: Key, request: CheckRequest) -> list[Effect]:
        if request.conversation is None:
            return [await self.effects.get(caller, effect_id) for effect_id in dict.fromkeys(request.effects or ())]
        effects = await self.effects.in_conversation(caller, request.conversation)
        current = {effect.id for effect in counted(effects)}
        # One that no longer counts may still be owed its correction.
        return [effect for effect in effects if effect.id in current or effect.correction_owed]

    async def _record(self, caller: Key, message: str, effects: Sequence[Effect], checked: Checked) -> bool:
        """Whether there was any effect to store it with."""
        said = {effect.id: said_of(effect.id, checked) for effect in effects}
        for effect in effects:
            if said[effect.id] and not caller.may_use(effect.intent.action):
                raise forbidden(f"This key may not record a statement about the action {effect.intent.action!r}.")
        # A sentence that could not be placed may take back what the others say, so the message counts as a whole.
        supported = checked.verdict is Verdict.SUPPORTED
        kept = [effect for effect in effects if not effect.purged and caller.may_use(effect.intent.action)]
        for effect in kept:
            await self.ledger.apply(effect, partial(_told, effect, said[effect.id], supported, message, caller.name))
        return bool(kept)


def _told(
    judged: Effect, asserts: set[str], supported: bool, message: str, by: str, current: Effect, now: float
) -> Change:
    # The evidence may have moved between the check and this commit, and then the message does not speak to it.
    unmoved = (judged.status, judged.reason) == (current.status, current.reason)
    still = supported and (unmoved or asserts <= set(may_assert(current)))
    return corrections.record(current, asserts, still, message, by, say(current), now)
