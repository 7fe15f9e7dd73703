"""Conversations that have a case or a recorded message. State, entries and outbound events change in one statement."""

from typing import Any

import orjson
from pydantic import TypeAdapter

from app.base.clock import iso
from app.base.values import fingerprint
from app.core.conversations import Conversation, ConversationChange
from app.core.effect import HandoffState
from app.core.handoffs import is_overdue
from app.store.announcements import ANNOUNCE, Announcement, deliveries_of
from app.store.commits import dump
from app.store.named import Named
from app.store.outbox import Outbox
from app.store.pool import Database
from app.store.tables import OPEN_CASE
from app.views.conversation_case import announcement_of

BATCH = 200

_CONVERSATION = TypeAdapter(Conversation)
_SAVE = Named(f"""
WITH stored AS (
    INSERT INTO conversations AS old (digest, tenant, id, version, customer_id, handoff, overdue, announce_at,
        updated_at, state)
    VALUES (:digest, :tenant, :id, :version, :customer_id, :handoff, :overdue, to_timestamp(:announce_at),
        to_timestamp(:updated_at), :state::text::json)
    ON CONFLICT (digest) DO UPDATE SET version = excluded.version, customer_id = excluded.customer_id,
        handoff = excluded.handoff, overdue = excluded.overdue, announce_at = excluded.announce_at,
        updated_at = excluded.updated_at, state = excluded.state
    WHERE old.version = excluded.version - 1 RETURNING digest
), entries AS (
    INSERT INTO conversation_entries (digest, number, at, type, data)
    SELECT digest, e.number, to_timestamp(:updated_at), e.type, e.data
    FROM stored, json_to_recordset(:entries::text::json) AS e(number int, type text, data json)
), {ANNOUNCE}
SELECT EXISTS (SELECT FROM stored)""")
_ENTRIES = (
    "SELECT number, at, type, data FROM conversation_entries WHERE digest = $1 AND number > $2 ORDER BY 1 LIMIT $3"
)
_PURGE = f"""
WITH purged AS (
    DELETE FROM conversations WHERE digest = ANY(ARRAY(
        SELECT digest FROM conversations WHERE updated_at < to_timestamp($1) AND ({OPEN_CASE}) IS NOT TRUE
        ORDER BY updated_at LIMIT {BATCH} FOR UPDATE SKIP LOCKED)) RETURNING digest
), entries AS (
    DELETE FROM conversation_entries WHERE digest = ANY(ARRAY(TABLE purged))
), announced AS (
    DELETE FROM deliveries WHERE effect_id = ANY(ARRAY(TABLE purged))
)
SELECT count(*) FROM purged"""


def digest_of(tenant: str, conversation: str) -> str:
    return f"con_{fingerprint(tenant, conversation)}"


class StoredConversations:
    def __init__(self, db: Database, outbox: Outbox) -> None:
        self._db, self._outbox = db, outbox

    async def _where(self, condition: str, *arguments: Any) -> list[Conversation]:
        rows = await self._db.fetch(f"SELECT state FROM conversations WHERE {condition}", *arguments)
        return [_CONVERSATION.validate_json(row["state"]) for row in rows]

    async def load(self, tenant: str, conversation: str) -> Conversation:
        """One that has never been stored is empty."""
        found = await self._where("digest = $1", digest_of(tenant, conversation))
        return found[0] if found else Conversation(tenant=tenant, id=conversation)

    async def save(self, change: ConversationChange) -> bool:
        """False if another change came first. The conversation has its new version and count of entries."""
        one, handoff, announcements = change.conversation, change.conversation.handoff, []
        digest = digest_of(one.tenant, one.id)
        if change.notice and handoff:
            data = announcement_of(change.notice, one, handoff)
            announcement = Announcement(
                type=change.notice,
                tenant=one.tenant,
                about=digest,
                number=one.version,
                at=one.updated_at,
                data=data,
                queue=one.queue,
            )
            announcements = deliveries_of(announcement, self._outbox.endpoints_of(one.tenant))
        numbered = enumerate(change.events, one.events - len(change.events) + 1)
        values = vars(one) | {
            "digest": digest,
            "customer_id": (one.customer or {}).get("id"),
            "handoff": handoff.state if handoff else None,
            "overdue": is_overdue(handoff),
            "announce_at": handoff.announce_at if handoff else None,
            "state": dump(one),
            "entries": dump([{"number": at, "type": event.type, "data": event.data} for at, event in numbered]),
            "announcements": dump(announcements),
        }
        return bool((await self._db.fetch(_SAVE.sql, *_SAVE.arguments(values)))[0][0])

    async def cases(self, tenant: str, state: HandoffState | None, after: str, limit: int) -> list[Conversation]:
        """In the order of their ids. With no state, the open ones."""
        states = [state] if state else [HandoffState.REQUESTED, HandoffState.ACCEPTED]
        condition = "tenant = $1 AND handoff = ANY($2) AND id > $3 ORDER BY id LIMIT $4"
        return await self._where(condition, tenant, states, after, limit)

    async def entries(self, tenant: str, conversation: str, after: int, limit: int) -> list[dict[str, Any]]:
        return [
            {**row, "at": iso(row["at"].timestamp()), "data": orjson.loads(row["data"])}
            for row in await self._db.fetch(_ENTRIES, digest_of(tenant, conversation), after, limit)
        ]

    async def due(self, now: float) -> list[Conversation]:
        return await self._where(f"announce_at <= to_timestamp($1) ORDER BY announce_at LIMIT {BATCH}", now)

    async def purge(self, before: float) -> int:
        """Remove one batch of those that have no open case, and say how large it was."""
        return int((await self._db.fetch(_PURGE, before))[0][0])
