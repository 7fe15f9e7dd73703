"""The statements that store a commit. State, evidence, outbound events and the next due time change in one."""

from typing import Any

import asyncpg
import orjson

from app.core.claims import is_safe_to_retry
from app.core.consequences import Commit
from app.core.effect import UNSENT, Effect
from app.core.handoffs import is_overdue
from app.store.batch import Batcher
from app.store.named import Named
from app.store.outbox import Outbox
from app.store.pool import Database
from app.store.timers import parked_name, timer_of


class RecordTaken(Exception):
    """Another effect has claimed the record. Nothing was stored."""


class BudgetMoved(Exception):
    """Another attempt has spent from the budget since it was read. Nothing was stored."""


# The pause gate has been asked by now, but only this keeps a write from beginning just after a pause.
_UNPAUSED = """(NOT :is_attempt OR NOT EXISTS (
    SELECT FROM pauses WHERE pauses.tenant = :tenant::text
        AND (kind, name) IN (('action', :action::text), ('connection', :connection::text))))"""
# A twin under the same key is stopped by the unique index. These are the twins that were stored under another.
_NO_TWIN = """(:unless_twin_of::text IS NULL OR (
    NOT EXISTS (SELECT FROM effects WHERE input_key = :input_key::text AND NOT settled)
    AND NOT EXISTS (SELECT FROM twin_aliases WHERE duplicate_key = :duplicate_key::text)
    AND (:unless_twin_of = :duplicate_key
        OR NOT EXISTS (SELECT FROM effects WHERE duplicate_key = :unless_twin_of))))"""
_INSERT = f"""
stored AS (
    INSERT INTO effects (id, tenant, idempotency_key, action, connection, conversation, subject, duplicate_key,
        twin_number, input_key, doubt_key, lane, turn, created_at, intent, purged, version, fence, status, settled,
        reference, record_key, matched_by, handoff, overdue, correction_owed, updated_at, line, next_check_at, state,
        customer_id)
    SELECT :id, :tenant::text, :idempotency_key, :action::text, :connection::text, :conversation, :subject,
        :duplicate_key::text, :twin_number, :input_key::text, :doubt_key, :lane, :turn, to_timestamp(:created_at),
        :intent::text::json, false, :version, :fence, :status::text, :settled, :reference, :record_key, :matched_by,
        :handoff, :overdue, :correction_owed, to_timestamp(:updated_at), :backlog, to_timestamp(:due_at),
        :state::text::json, :customer_id
    WHERE {_UNPAUSED} AND {_NO_TWIN}
    ON CONFLICT DO NOTHING RETURNING id, tenant
)"""
_UPDATE = f"""
stored AS (
    UPDATE effects SET version = :version, fence = :fence, status = :status::text, settled = :settled,
        reference = :reference, record_key = :record_key, matched_by = :matched_by, handoff = :handoff,
        overdue = :overdue, correction_owed = :correction_owed, updated_at = to_timestamp(:updated_at), line = :backlog,
        next_check_at = to_timestamp(:due_at), state = :state::text::json
    WHERE id = :id AND version = :version - 1 AND {_UNPAUSED} RETURNING id, tenant
)"""
_APPEND = """
evidence AS (
    INSERT INTO events (effect_id, number, at, type, status, data)
    SELECT id, e.number, to_timestamp(:updated_at), e.type, :status, e.data
    FROM stored, json_to_recordset(:events::text::json) AS e(number int, type text, data json)
), notices AS (
    INSERT INTO deliveries (id, tenant, endpoint, effect_id, number, type, payload, state, attempts,
        created_at, next_attempt_at)
    SELECT d.id, tenant, d.endpoint, stored.id, d.number, d.type, d.payload, 'pending', 0,
        to_timestamp(:updated_at), to_timestamp(:updated_at)
    FROM stored, json_to_recordset(:deliveries::text::json)
        AS d(id text, endpoint text, number int, type text, payload json)
)"""
# A new attempt's spends stand in for those of an attempt that never arrived.
_SPEND = """
earlier_spends AS (
    UPDATE spends SET given_back = :gives_back, amount = CASE WHEN :spends::text = '[]' THEN amount ELSE 0 END
    WHERE effect_id = (SELECT id FROM stored)
), new_spends AS (
    INSERT INTO spends (budget_key, number, effect_id, tenant, amount, given_back, at, keep_until)
    SELECT s.budget_key, s.number, id, tenant, s.amount, false, to_timestamp(:updated_at),
        to_timestamp(:updated_at + s.per)
    FROM stored, json_to_recordset(:spends::text::json) AS s(budget_key text, number bigint, amount numeric, per float8)
)"""
_PURGE = """
stored AS (
    UPDATE effects SET version = :version, fence = :fence, purged = true, subject = NULL, line = :backlog,
        customer_id = NULL, conversation = :conversation,
        next_check_at = to_timestamp(:due_at), intent = :intent::text::json, state = :state::text::json
    WHERE id = :id AND version = :version - 1 RETURNING id
), emptied AS (
    UPDATE events SET data = '{}' WHERE effect_id = (SELECT id FROM stored)
), undelivered AS (
    DELETE FROM deliveries WHERE effect_id = (SELECT id FROM stored)
)"""
_RESCHEDULE = """
stored AS (
    UPDATE effects SET line = :backlog, next_check_at = to_timestamp(:due_at) WHERE id = :id AND version = :version
    RETURNING id
)"""


def dump(value: Any) -> str:
    return orjson.dumps(value).decode()


def state_of(effect: Effect) -> str:
    """Every field's default is empty, so empty ones are left out."""
    return dump({name: value for name, value in effect.__dict__.items() if value and name != "intent"})


def _needs_fence(effect: Effect) -> bool:
    """Whether a replica of release 0.1 could send it wrongly, or drop one of its fields, during an upgrade."""
    intent = effect.intent
    if intent.by_caller or intent.realm or intent.rules.budgeted or effect.before_seen:
        return True
    return effect.status in UNSENT and bool(intent.after or intent.second or effect.provisional_until)


class _Statement:
    def __init__(self, db: Database, *parts: str) -> None:
        self._named = Named(f"WITH {','.join(parts)} SELECT EXISTS (SELECT FROM stored)")
        self.batcher = Batcher(db, self._named.sql)

    async def run(self, order: str, values: dict[str, Any]) -> bool:
        try:
            return await self.batcher.run(order, self._named.arguments(values))
        except asyncpg.UniqueViolationError as error:
            raise (BudgetMoved if error.table_name == "spends" else RecordTaken) from None


class Commits:
    def __init__(self, db: Database, outbox: Outbox) -> None:
        self.outbox = outbox
        self._insert, self._update = _Statement(db, _INSERT, _APPEND), _Statement(db, _UPDATE, _APPEND)
        self._spend, self._purge = _Statement(db, _UPDATE, _APPEND, _SPEND), _Statement(db, _PURGE)
        self._reschedule = _Statement(db, _RESCHEDULE)

    @property
    def unanswered(self) -> int:
        """How many changes to effects are waiting for the database."""
        return self._insert.batcher.unanswered + self._update.batcher.unanswered

    def _values(self, commit: Commit, delay: float) -> dict[str, Any]:
        effect, intent = commit.effect, commit.effect.intent
        first = effect.events - len(commit.events) + 1
        events = [{"number": at, "type": one.type, "data": one.data} for at, one in enumerate(commit.events, first)]
        backlog, due_at = timer_of(effect, delay)
        return {
            "id": intent.id,
            "tenant": intent.tenant,
            "action": intent.action,
            "connection": intent.connection,
            "is_attempt": commit.is_attempt,
            "version": effect.version,
            "fence": effect.version if _needs_fence(effect) else None,
            "status": effect.status,
            "settled": effect.settled,
            "reference": effect.reference,
            "record_key": effect.record_key,
            "matched_by": effect.matched_by,
            "handoff": effect.handoff.state if effect.handoff else None,
            "overdue": is_overdue(effect.handoff),
            "correction_owed": effect.correction_owed,
            "updated_at": effect.updated_at,
            "backlog": backlog,
            "due_at": due_at,
            "state": state_of(effect),
            "events": dump(events),
            "deliveries": dump(self.outbox.deliveries(commit)),
        }

    async def insert(self, commit: Commit, delay: float = 0, *, unless_twin_of: str | None = None) -> bool:
        """False if its key, twin number, turn or record is taken, or if it would be sent during a pause.

        A caller that has not looked for twins gives the plan's former key as `unless_twin_of`. The insert then also
        fails if an effect under another key may be a twin.
        """
        intent = commit.effect.intent
        values = intent.__dict__ | self._values(commit, delay)
        values["intent"], values["unless_twin_of"] = dump(intent), unless_twin_of
        values["customer_id"] = (intent.customer or {}).get("id")
        return await self._insert.run(intent.duplicate_key, values)

    async def save(self, commit: Commit, delay: float = 0) -> bool:
        """False if another change came first, or if it begins an attempt during a pause.

        `delay` keeps the timer back while the caller means to go on itself. Raises RecordTaken or BudgetMoved.
        """
        effect, values = commit.effect, self._values(commit, delay)
        if effect.purged:
            return await self._purge.run(
                effect.id, values | {"intent": dump(effect.intent), "conversation": effect.intent.conversation}
            )
        if not commit.moves_budget:
            return await self._update.run(effect.id, values)
        spends = [vars(spend) | {"amount": str(spend.amount)} for spend in commit.spends]
        return await self._spend.run(
            effect.id, values | {"spends": dump(spends), "gives_back": is_safe_to_retry(effect)}
        )

    async def reschedule(self, effect: Effect) -> None:
        """Hand the timer back to the background workers."""
        await self._set_timer(effect, *timer_of(effect, 0))

    async def park(self, effect: Effect, until: float) -> None:
        """Leave its overdue reads until their provider is back, or at the most until `until`."""
        await self._set_timer(effect, parked_name(effect), until)

    async def _set_timer(self, effect: Effect, backlog: str, due_at: float | None) -> None:
        values = {"id": effect.id, "version": effect.version, "backlog": backlog, "due_at": due_at}
        await self._reschedule.run(effect.id, values)
