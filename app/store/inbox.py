"""The console's queries. Their cost follows the open work, never the number of stored effects."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import orjson

from app.base.clock import iso
from app.config.model import Key
from app.core.effect import Effect
from app.store.pool import Database
from app.store.tables import NEEDS_PERSON, OPEN_CASE

PAGE_SIZE = 50
MAX_GROUP = 1000
"""The inbox holds this many items of one rank and action. The others follow as these are dealt with."""
MAX_WORDS = 50


class Rank(IntEnum):
    OUTAGE = 0
    OVERDUE = 1
    CORRECTION = 2
    CONTRADICTED = 3
    APPROVAL = 4
    UNOWNED = 5
    OWNED = 6
    CHECKING = 7
    WITHOUT_CASE = 8
    """Contradicted, with nothing asked of a person."""


class Item(NamedTuple):
    """Enough of an effect, or of a conversation's case, to count it and to put it in order."""

    rank: int
    since: float
    """When its case was opened, or else when it was submitted."""
    id: str
    action: str | None = None
    """A conversation's case has none."""
    queue: str | None = None
    status: str | None = None
    owner: str | None = None
    correction_owed: bool = False
    is_cut: bool = False
    """There are more like it than the inbox holds."""


_RANK = f"""CASE WHEN handoff = 'accepted' THEN {Rank.OWNED} WHEN overdue THEN {Rank.OVERDUE}
    WHEN correction_owed THEN {Rank.CORRECTION} WHEN status = 'contradicted' THEN {Rank.CONTRADICTED}
    WHEN status = 'awaiting_approval' THEN {Rank.APPROVAL} WHEN handoff = 'requested' THEN {Rank.UNOWNED}
    ELSE {Rank.CHECKING} END"""
_VISIBLE = "tenant = $1 AND ($2::text[] IS NULL OR action || '' = ANY($2))"
_OPENED = "(state -> 'handoff' ->> 'requested_at')::float8"
_OWNER = "CASE WHEN handoff = 'accepted' THEN state -> 'handoff' ->> 'owner' END"
# Only the rows that are kept have their JSON parsed. The range on the status, in place of equality, keeps the planner
# from walking back through all of the tenant's effects by id.
EFFECTS = f"""
WITH waiting AS (
    SELECT id, rank, row_number() OVER (alike ORDER BY id) AS place, count(*) OVER alike AS size
    FROM (SELECT id, action, {_RANK} AS rank FROM effects WHERE {_VISIBLE} AND {NEEDS_PERSON}) AS ranked
    WINDOW alike AS (PARTITION BY rank, action)
), without_case AS (
    SELECT id, {Rank.WITHOUT_CASE} AS rank, row_number() OVER (ORDER BY id DESC) AS place, count(*) OVER () AS size
    FROM (
        SELECT id FROM effects WHERE {_VISIBLE} AND status >= 'contradicted' AND status <= 'contradicted'
            AND {NEEDS_PERSON} IS NOT TRUE ORDER BY status DESC, id DESC LIMIT {MAX_GROUP + 1}) AS latest
)
SELECT rank, since, id, action, queue, status, owner, correction_owed, size > {MAX_GROUP}
FROM (TABLE waiting UNION ALL TABLE without_case) AS item, LATERAL (
    SELECT action, status, correction_owed, intent -> 'rules' ->> 'queue' AS queue, {_OWNER} AS owner,
        CASE WHEN {OPEN_CASE} THEN {_OPENED} ELSE extract(epoch FROM created_at)::float8 END AS since
    FROM effects WHERE id = item.id LIMIT 1) AS effect
WHERE place <= {MAX_GROUP}"""
CONVERSATIONS = f"""
SELECT rank, {_OPENED}, id, NULL, state ->> 'queue', NULL, {_OWNER}, is_owed, size > {MAX_GROUP} FROM (
    SELECT *, row_number() OVER (alike ORDER BY updated_at) AS place, count(*) OVER alike AS size FROM (
        SELECT *, CASE WHEN handoff = 'accepted' THEN {Rank.OWNED} WHEN overdue THEN {Rank.OVERDUE}
            WHEN is_owed THEN {Rank.CORRECTION} ELSE {Rank.UNOWNED} END AS rank
        FROM (
            SELECT *, coalesce(json_array_length(state -> 'unbacked'), 0) > 0 AS is_owed
            FROM conversations WHERE tenant = $1 AND {OPEN_CASE}) AS open) AS ranked
    WINDOW alike AS (PARTITION BY rank)) AS placed
WHERE place <= {MAX_GROUP}"""
_WORDS = f"""
(SELECT number, at, type, data FROM events WHERE effect_id = $1 AND type IN ('note', 'handoff_released')
    AND data ->> 'note' IS NOT NULL ORDER BY number DESC LIMIT {MAX_WORDS})
UNION ALL (SELECT number, at, type, data FROM events WHERE effect_id = $1 AND type = 'statement'
    AND json_array_length(data -> 'asserts') > 0 ORDER BY number DESC LIMIT {MAX_WORDS})
ORDER BY number"""


@dataclass
class Inbox:
    db: Database
    caller: Key

    async def items(self) -> list[Item]:
        """All that the key may see, in no order. Every count and every list is taken from these, so they agree."""
        tenant, visible = self.caller.tenant, self.caller.visible_actions
        rows = await self.db.fetch(EFFECTS, tenant, visible)
        if visible is None:
            rows += await self.db.fetch(CONVERSATIONS, tenant)
        return [Item(*row) for row in rows]

    async def words_about(self, effect: Effect) -> list[dict[str, Any]]:
        """The latest notes for its owner, and the latest messages that told the customer of it. Oldest first."""
        return [
            {**row, "at": iso(row["at"].timestamp()), "data": orjson.loads(row["data"])}
            for row in await self.db.fetch(_WORDS, effect.id)
        ]
