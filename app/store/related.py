"""Finds the other effects that bear on one: its twins, its lane, and whoever else may own a record."""

from collections.abc import Sequence

from app.core.effect import Effect, Intent
from app.store.effects import effects_where
from app.store.pool import Database
from app.store.tables import UNNAMED

MAX_RELATED = 200
MAX_TWINS = 50
RETRIES_SEARCHED = 5000

_NEXT_NUMBERS = """
SELECT (SELECT coalesce(max(twin_number) + 1, 0) FROM effects WHERE duplicate_key = $1),
       (SELECT coalesce(max(turn) + 1, 0) FROM effects WHERE lane = $2)"""
_TWINS = f"""id = ANY(ARRAY(
    (SELECT id FROM effects WHERE duplicate_key IN ($1, $2) AND (NOT settled OR updated_at > to_timestamp($4))
        AND status NOT IN ('rejected', 'canceled', 'superseded')
        ORDER BY status IN ('sending', 'unknown') DESC, status = 'contradicted', twin_number DESC LIMIT {MAX_TWINS})
    UNION ALL (SELECT id FROM effects WHERE duplicate_key = $1 ORDER BY twin_number DESC LIMIT 1)
    UNION ALL (SELECT id FROM effects WHERE duplicate_key = $2 ORDER BY twin_number DESC LIMIT 1)
    UNION ALL (SELECT id FROM effects WHERE input_key = $3 AND NOT settled
        ORDER BY status IN ('sending', 'unknown') DESC LIMIT {MAX_TWINS})
    UNION ALL (SELECT effect_id FROM twin_aliases WHERE duplicate_key = $1
        ORDER BY effect_id DESC LIMIT {MAX_TWINS})))"""
_RETRIES = f"""id = ANY(ARRAY(
    (SELECT id FROM effects WHERE duplicate_key = $1 AND twin_number > $2 ORDER BY twin_number LIMIT {MAX_TWINS})
    UNION ALL (SELECT id FROM effects WHERE tenant = $3 AND conversation = $5 AND intent ->> 'retry_of' = $4)
    UNION ALL (SELECT id FROM (
        SELECT id, intent FROM effects WHERE tenant = $3 AND action = $6 AND id > $4 ORDER BY id
        LIMIT {RETRIES_SEARCHED}) AS later WHERE intent ->> 'retry_of' = $4)))
ORDER BY id LIMIT {MAX_TWINS}"""
_ALIAS = """
INSERT INTO twin_aliases (duplicate_key, effect_id) SELECT * FROM unnest($1::text[], $2::text[])
ON CONFLICT DO NOTHING"""
# The tenant is compared first, so that the intents of other tenants need not be parsed.
_IN_REALM = "CASE WHEN $3 = '' OR tenant = $4 THEN coalesce(intent ->> 'realm', '') = $3 END"
_OTHERS = f"SELECT id FROM effects WHERE connection = $1 AND id <> $2 AND {_IN_REALM}"
_MAY_HAVE_MADE_IT = (
    # An operator's pick can still prove wrong.
    """NOT settled AND status IN ('sending', 'unknown', 'pending', 'acknowledged')
        AND (reference IS NULL OR matched_by = 'operator')""",
    f"{UNNAMED} AND status IN ('confirmed', 'acknowledged') AND updated_at >= to_timestamp($5)",
    # So can "did not happen", for as long as the record is looked for.
    f"{UNNAMED} AND status = 'contradicted' AND (updated_at >= to_timestamp($5) OR next_check_at IS NOT NULL)",
    # An action that reads the record at another address, or not at all, gives it another key.
    "reference = ANY($6) AND coalesce(record_key, '') <> ALL($7)",
)
# One statement sees one moment, so an effect that moves from one of these groups to another is not missed.
_RIVALS = "id = ANY(ARRAY({}))".format(
    " UNION ALL ".join(f"({_OTHERS} AND {group} LIMIT {MAX_RELATED})" for group in _MAY_HAVE_MADE_IT)
)
_STANDS = "(NOT settled OR status IN ('confirmed', 'acknowledged'))"


class RelatedEffects:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def next_numbers(self, intent: Intent) -> tuple[int, int]:
        """The next twin number and turn. Whoever takes one first makes the other's insert fail, and look again."""
        (row,) = await self._db.fetch(_NEXT_NUMBERS, intent.duplicate_key, intent.lane)
        return row[0], row[1]

    async def possible_twins(self, intent: Intent, former_key: str, since: float) -> list[Effect]:
        """Under either key: the latest, the unsettled and the recent. Also those with its input, or an alias."""
        return await effects_where(self._db, _TWINS, intent.duplicate_key, former_key, intent.input_key, since)

    async def retries(self, intent: Intent) -> list[Effect]:
        """Its later twins, and those that name it in `retry_of`: in its conversation, or among its action's next."""
        twin = intent.duplicate_key, intent.twin_number
        return await effects_where(
            self._db, _RETRIES, *twin, intent.tenant, intent.id, intent.conversation, intent.action
        )

    async def add_aliases(self, aliases: Sequence[tuple[str, str]]) -> None:
        """Each is a twin key, and the id of an effect that was stored under another key and would now get this one."""
        if aliases:
            await self._db.fetch(_ALIAS, *map(list, zip(*aliases, strict=True)))

    async def in_doubt(self, doubt_key: str) -> list[Effect]:
        condition = f"doubt_key = $1 AND NOT settled AND status IN ('sending', 'unknown') ORDER BY id LIMIT {MAX_TWINS}"
        return await effects_where(self._db, condition, doubt_key)

    async def earlier(self, intent: Intent) -> list[Effect]:
        """Those before it in its lane that it could still affect, the unsent ones first."""
        return await effects_where(
            self._db,
            f"""lane = $1 AND turn < $2 AND {_STANDS}
                ORDER BY status IN ('awaiting_approval', 'queued', 'sending') DESC, turn DESC LIMIT {MAX_RELATED}""",
            intent.lane,
            intent.turn,
        )

    async def later(self, intent: Intent) -> list[Effect]:
        if intent.lane is None:
            return []
        condition = f"lane = $1 AND turn > $2 AND {_STANDS} ORDER BY turn DESC LIMIT {MAX_RELATED}"
        return await effects_where(self._db, condition, intent.lane, intent.turn)

    async def changers(self, tenant: str, subject: str) -> list[Effect]:
        """The effects on a subject that name the record which they change, and may have changed it. Newest first."""
        condition = f"""subject = $2 AND tenant = $1 AND ({_STANDS} OR status = 'superseded')
            AND intent ->> 'changes' IS NOT NULL ORDER BY id DESC LIMIT {MAX_RELATED}"""
        return await effects_where(self._db, condition, tenant, subject)

    async def holders(self, tenant: str, reference: str) -> list[Effect]:
        """The effects with this reference that a later write could still affect. Newest first."""
        # Written so, the tenant's index is not chosen, which would be walked through all of its effects.
        condition = f"""reference = $2 AND tenant || '' = $1 AND {_STANDS} AND NOT purged
            ORDER BY created_at DESC, id DESC LIMIT {MAX_RELATED}"""
        return await effects_where(self._db, condition, tenant, reference)

    async def rivals(self, intent: Intent, record_keys: dict[str, str]) -> list[Effect]:
        """Effects that went to the same account, and may have made one of these records without owning it."""
        same = intent.connection, intent.id, intent.realm, intent.tenant
        return await effects_where(
            self._db, _RIVALS, *same, intent.created_at, list(record_keys), list(record_keys.values())
        )

    async def owned(self, record_keys: dict[str, str], other_than: str) -> set[str]:
        """Which of these records, given by reference, belong to another effect."""
        rows = await self._db.fetch(
            "SELECT record_key FROM effects WHERE reference = ANY($1) AND record_key = ANY($2) AND id <> $3",
            list(record_keys),
            list(record_keys.values()),
            other_than,
        )
        return {row[0] for row in rows}

    async def named(
        self, action: str, references: Sequence[str], ids: Sequence[str], subjects: Sequence[str], tenant: str = ""
    ) -> list[Effect]:
        """The effects of an action that a provider's webhook may be about, newest first. By default, any tenant's."""
        return await effects_where(
            self._db,
            f"""(reference = ANY($2) OR id = ANY($3) OR subject = ANY($4)) AND action || '' = $1 AND NOT purged
                AND $5 IN ('', tenant)
                AND status IN ('unknown', 'pending', 'acknowledged', 'confirmed', 'contradicted')
                ORDER BY created_at DESC LIMIT {MAX_RELATED}""",
            action,
            references,
            ids,
            subjects,
            tenant,
        )
