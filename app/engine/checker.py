"""Reads an effect back, or looks it up, and takes in the finding."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from app.actions.model import Action
from app.actions.requests import Lookup
from app.actions.scopes import check_scope
from app.base import traces
from app.base.clock import Clock
from app.base.logs import log
from app.core import findings, identity
from app.core.effect import Effect, MatchedBy, Reason
from app.core.observations import EXCUSABLE, NONE_LATER, Finding, ReadResult
from app.engine import matching
from app.engine.ledger import Ledger, Run
from app.engine.successors import Successors
from app.registry.catalog import Catalog, NoDefinition
from app.store.commits import RecordTaken
from app.store.pool import Unavailable
from app.store.related import MAX_RELATED
from app.store.store import Store
from app.transports.providers import Providers


@dataclass
class Checker:
    catalog: Catalog
    providers: Providers
    store: Store
    successors: Successors
    ledger: Ledger
    clock: Clock

    async def check(self, effect: Effect, run: Run | None = None, *, may_replay: bool = True) -> Effect:
        finding, later = await self._whatever_fails(effect, self._find), NONE_LATER
        if finding.result in EXCUSABLE or effect.reason is Reason.OPERATOR_DID_NOT_HAPPEN:
            later = await self.successors.of(effect)

        async def take_in(finding: Finding) -> Effect:
            return await self.ledger.apply(
                effect, lambda current, now: findings.checked(current, finding, now, later, replay=may_replay), run
            )

        try:
            return await take_in(finding)
        except RecordTaken:
            # Another effect claimed the record after we had looked.
            return await take_in(replace(finding, result=ReadResult.UNPROVEN))

    async def recheck(self, effect: Effect, run: Run | None = None) -> Effect:
        """Look it up if need be, and read it back. This never leads to a write."""
        if not effect.can_check:
            return effect
        could_read = effect.can_read
        effect = await self.check(effect, run, may_replay=False)
        return await self.check(effect, run, may_replay=False) if effect.can_read and not could_read else effect

    async def audit(self, effect: Effect, run: Run) -> Effect:
        """Look a confirmed effect up once more, in case its record was made twice."""
        finding = await self._whatever_fails(effect, self._look_up)
        return await self.ledger.apply(effect, lambda current, now: identity.audited(current, finding, now), run)

    async def _whatever_fails(self, effect: Effect, find: Callable[[Action, Effect], Awaitable[Finding]]) -> Finding:
        """A check that raised would stay due for ever, and keep the deadline from coming."""
        started_at = self.clock.now()
        try:
            with traces.span("read" if effect.can_read and find == self._find else "lookup", effect.intent) as shown:
                finding = await find(await self.catalog.action(effect.intent.definition), effect)
                shown["result"] = finding.result
            return finding
        except Unavailable:
            raise
        except NoDefinition as error:
            cause = str(error)
        except Exception as error:
            log.exception("check.failed", effect_id=effect.id)
            cause = f"the gateway failed ({type(error).__name__})"
        return Finding(
            result=ReadResult.UNAVAILABLE, started_at=started_at, under=effect.reference, evidence={"error": cause}
        )

    async def _find(self, action: Action, effect: Effect) -> Finding:
        if not effect.can_read and action.lookup:
            return await self._look_up(action, effect)
        if effect.matched_by is MatchedBy.REPLY and await self._is_twins(effect, effect.reference, effect.record_key):
            return matching.twins_record(effect, effect.reference or "", self.clock.now())
        return await self.providers.read_back(effect, action)

    async def _look_up(self, action: Action, effect: Effect) -> Finding:
        lookup, started_at, scope = action.lookup, self.clock.now(), check_scope(action, effect)
        assert lookup is not None
        found = await self.providers.search(effect.intent, lookup, scope)
        keys = {one: self.providers.record_key(effect.intent, action, scope, one) for one in found.matches}
        rivals: list[matching.Rival] | None = []
        owned: set[str] = set()
        if keys and lookup.matches_by == "content":
            # In this order, an effect that learns its reference in between is seen twice, and not missed.
            rivals = await self._rivals(action, lookup, effect, keys)
            owned = await self.store.related.owned(keys, effect.id)
        finding = matching.judge(effect, lookup, scope, found, keys, owned, rivals, started_at)
        if finding.record_key and await self._is_twins(effect, finding.candidates[0], finding.record_key):
            return matching.twins_record(effect, finding.candidates[0], started_at)
        return finding

    async def _is_twins(self, effect: Effect, reference: str | None, record_key: str | None) -> bool:
        if not (identity.needs_own_record(effect) and reference and record_key):
            return False
        return bool(await self.store.related.owned({reference: record_key}, effect.id))

    async def _rivals(
        self, action: Action, lookup: Lookup, effect: Effect, record_keys: dict[str, str]
    ) -> list[matching.Rival] | None:
        """The effects whose record would be in the same list, even under another action's name."""
        others = await self.store.related.rivals(effect.intent, record_keys)
        if len(others) >= MAX_RELATED:
            return None
        rivals = []
        for other in others:
            try:
                theirs = await self.catalog.action(other.intent.definition)
            except NoDefinition:
                theirs = action
            if theirs.lookup and self.providers.lists_alike(theirs.lookup, lookup):
                rivals.append(matching.Rival(theirs.lookup, check_scope(theirs, other)))
            elif self.providers.writes_alike(theirs, action):
                rivals.append(matching.Rival(lookup, check_scope(action, other)))
        return rivals
