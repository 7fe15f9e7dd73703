"""Gathers the stored effects that bear on a request, for the twin policy in the core to judge."""

from dataclasses import dataclass

from app.base.clock import Clock
from app.base.errors import invalid
from app.core import lanes, twins
from app.core.effect import Effect, Intent
from app.core.twins import Neighbours, Twin
from app.engine.planning import Plan, Submission
from app.engine.twin_keys import keys_under, likeness
from app.registry.catalog import Catalog, Definition
from app.store.store import Store

BATCH = 200


def twin_request(submission: Submission, plan: Plan) -> twins.Request:
    return twins.Request(
        intent=plan.intent,
        window=plan.action.duplicates.window,
        is_operator=submission.caller.role == "operator",
        allow_duplicate=submission.request.allow_duplicate,
        second_of=submission.second_of,
        memory=submission.memory,
    )


@dataclass
class Neighbourhood:
    catalog: Catalog
    store: Store
    clock: Clock

    async def named(self, submission: Submission) -> dict[str, Effect]:
        """The effects that the request names, by id. Raises Refusal if one is not its tenant's."""
        request = submission.request
        fields = [("second_of", submission.second_of), ("retry_of", request.retry_of)]
        fields += [(f"after.{at}", effect_id) for at, effect_id in enumerate(request.after)]
        if not (ids := [effect_id for _, effect_id in fields if effect_id]):
            return {}
        stored = await self.store.effects.load_all(ids)
        caller = submission.caller
        found = {
            one.id: one for one in stored if one.intent.tenant == caller.tenant and caller.may_see(one.intent.action)
        }
        for field, effect_id in fields:
            if effect_id and effect_id not in found:
                raise invalid(field, "there is no such effect")
        return found

    async def around(self, plan: Plan) -> Neighbours:
        intent, related = plan.intent, self.store.related
        since = self.clock.now() - plan.action.duplicates.window
        found = [
            one for one in await related.possible_twins(intent, plan.former_key, since) if self._is_twin(plan, one)
        ]
        found.sort(key=lambda one: _place_among_twins(intent, one.intent), reverse=True)
        retried = await self.store.effects.load(intent.retry_of) if intent.retry_of else None
        later = await related.retries(retried.intent) if retried else ()
        return Neighbours(
            twins=[await self._twin(plan, one) for one in found],
            retried=retried,
            other_retries=[one for one in later if one.intent.retry_of == intent.retry_of],
            same_doubt_key=await related.in_doubt(intent.doubt_key) if intent.doubt_key else (),
        )

    async def _twin(self, plan: Plan, effect: Effect) -> Twin:
        return Twin(
            effect,
            likeness(plan.action, plan.intent, effect.intent, is_purged=effect.purged),
            lanes.is_overwritten(effect, await self.store.related.later(effect.intent)),
        )

    def _heirs(self, intent: Intent) -> list[Definition]:
        """What a stored effect's action is today. If its name has gone, any action on its connection may be it."""
        if definition := self.catalog.current.get(intent.action):
            return [definition]
        return [one for one in self.catalog.current.values() if one.action.connection == intent.connection]

    def _is_twin(self, plan: Plan, effect: Effect) -> bool:
        new, old = plan.intent, effect.intent
        if old.duplicate_key == new.duplicate_key:
            return True
        if all(heir.name != new.action for heir in self._heirs(old)):
            return False
        if effect.purged:
            return old.input_key is None
        keys = keys_under(plan.definition, old)
        has_same_input = old.input_key == new.input_key and (old.action, old.definition) != (new.action, new.definition)
        return has_same_input or (keys is not None and keys.duplicate == new.duplicate_key)

    async def alias_older_effects(self) -> None:
        """After a config edit, let the unsettled effects be found by the twin keys that they would get today."""
        current = [definition.digest for definition in self.catalog.current.values()]
        ids = await self.store.effects.ids_under_other_definitions(current, list(self.catalog.current))
        for start in range(0, len(ids), BATCH):
            aliases = [
                (keys.duplicate, effect.id)
                for effect in await self.store.effects.load_all(ids[start : start + BATCH])
                for heir in self._heirs(effect.intent)
                if (keys := keys_under(heir, effect.intent)) and keys.duplicate != effect.intent.duplicate_key
            ]
            await self.store.related.add_aliases(aliases)


def _place_among_twins(new: Intent, twin: Intent) -> tuple[int, float]:
    """Twins under one key are numbered, whatever the replicas' clocks said. Those under other keys are older."""
    return twin.twin_number if twin.duplicate_key == new.duplicate_key else -1, twin.created_at
