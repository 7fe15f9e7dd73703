"""Finds what is stored about a customer, and keeps the list of what is still to be erased."""

from collections.abc import Sequence

from app.core.effect import Effect
from app.core.retention import ERASED, pseudonym
from app.store.effects import SCAN_SECONDS, effects_where
from app.store.pool import Database
from app.store.tables import NEEDS_PERSON, OPEN_CASE

BATCH = 200

_BY_ID = """
SELECT id, conversation FROM effects WHERE tenant = $1 AND customer_id = $2
UNION ALL SELECT digest, id FROM conversations WHERE tenant = $1 AND customer_id = $2"""
_BY_CONTACT = """
SELECT id, conversation FROM effects WHERE tenant = $1 AND customer_id IS NULL AND NOT purged
    AND lower(trim(intent -> 'customer' ->> 'contact')) IN (SELECT lower(trim(one)) FROM unnest($2::text[]) AS one)
UNION ALL SELECT digest, id FROM conversations WHERE tenant = $1 AND customer_id IS NULL
    AND lower(trim(state -> 'customer' ->> 'contact')) IN (SELECT lower(trim(one)) FROM unnest($2::text[]) AS one)"""
# A recorded message is stored with every effect of its conversation, so those that name nobody go as well.
_MARK = """
WITH joined AS (
    SELECT conversation FROM conversation_links WHERE tenant = $1 AND effect_id = ANY($2)
), names AS (
    SELECT ARRAY(SELECT unnest($3::text[]) UNION TABLE joined) AS list
), found AS (
    SELECT unnest($2::text[]) AS id
    UNION SELECT id FROM effects, names
        WHERE tenant = $1 AND conversation = ANY(list) AND customer_id IS NULL AND NOT purged
    UNION SELECT digest FROM conversations, names WHERE tenant = $1 AND id = ANY(list) AND customer_id IS NULL
), marked AS (
    INSERT INTO erasures SELECT id FROM found ORDER BY id ON CONFLICT DO NOTHING
)
SELECT id FROM found ORDER BY id"""
# Erasure drops an effect's outbound events. The one that tells of its outcome gets a minute for a first try.
_READY = f"""id = ANY(ARRAY(
    SELECT id FROM erasures WHERE id > $1 AND EXISTS (
        SELECT FROM effects WHERE id = erasures.id AND settled AND {NEEDS_PERSON} IS NOT TRUE)
    AND NOT EXISTS (SELECT FROM deliveries WHERE effect_id = erasures.id AND state = 'pending' AND attempts = 0
        AND created_at > now() - interval '1 minute')
    ORDER BY id LIMIT {BATCH})) ORDER BY id"""
_LINKS = f"""
SELECT tenant, conversation, effect_id FROM conversation_links
WHERE tenant = ANY($1) AND effect_id = ANY($2) AND NOT starts_with(conversation, '{ERASED}')"""
_RELINK = """
WITH removed AS (DELETE FROM conversation_links WHERE (tenant, conversation, effect_id) = ($1, $2, $3))
INSERT INTO conversation_links (tenant, conversation, effect_id) VALUES ($1, $4, $3) ON CONFLICT DO NOTHING"""
_FINISH = """
WITH spent AS (DELETE FROM spends AS old WHERE effect_id = ANY($1) AND (given_back OR keep_until < now())
    AND EXISTS (SELECT FROM spends WHERE budget_key = old.budget_key AND number > old.number))
DELETE FROM erasures WHERE id = ANY($1)"""
_CONVERSATIONS = f"""
WITH marked AS (
    SELECT ARRAY(SELECT id FROM erasures
        WHERE id > 'con_' AND id < 'coo' AND ($1::text[] IS NULL OR id = ANY($1))) AS ids
), removed AS (
    DELETE FROM conversations USING marked WHERE digest = ANY(ids) AND ({OPEN_CASE}) IS NOT TRUE RETURNING digest
), entries AS (
    DELETE FROM conversation_entries WHERE digest = ANY(ARRAY(TABLE removed))
), announced AS (
    DELETE FROM deliveries WHERE effect_id = ANY(ARRAY(TABLE removed))
)
DELETE FROM erasures USING marked WHERE id = ANY(ids)
    AND (id IN (TABLE removed) OR NOT EXISTS (SELECT FROM conversations WHERE digest = erasures.id))"""


class Erasures:
    """An id here is an effect's, or a conversation's digest."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def mark(self, tenant: str, customer: str, contacts: Sequence[str]) -> list[str]:
        """The ids of all that is the customer's. They stay on the list until they are erased, whatever crashes."""
        rows = await self._db.fetch(_BY_ID, tenant, customer)
        if contacts:
            rows += await self._db.fetch(_BY_CONTACT, tenant, contacts, seconds=SCAN_SECONDS)
        ids, conversations = [row[0] for row in rows], [row[1] for row in rows if row[1]]
        return [row[0] for row in await self._db.fetch(_MARK, tenant, ids, conversations, seconds=SCAN_SECONDS)]

    async def ready(self, after: str) -> list[Effect]:
        """A batch of the listed effects that have settled, and need nobody."""
        return await effects_where(self._db, _READY, after)

    async def finish(self, effects: Sequence[Effect]) -> None:
        """Erase what other tables hold of these purged effects, and take them off the list."""
        tenants, ids = list({effect.intent.tenant for effect in effects}), [effect.id for effect in effects]
        if links := await self._db.fetch(_LINKS, tenants, ids, seconds=SCAN_SECONDS):
            await self._db.fetch_each(_RELINK, [(*link, pseudonym(link[0], link[1])) for link in links])
        await self._db.fetch(_FINISH, ids)

    async def erase_conversations(self, among: Sequence[str] | None = None) -> None:
        """Those on the list that have no open case."""
        await self._db.fetch(_CONVERSATIONS, among)

    async def conversations(self, ids: Sequence[str]) -> list[str]:
        """The names of those that are still stored."""
        return [row[0] for row in await self._db.fetch("SELECT id FROM conversations WHERE digest = ANY($1)", ids)]
