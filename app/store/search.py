"""Finds effects by any part of what names them."""

from dataclasses import dataclass

from app.base.errors import Kind, Refusal
from app.base.paging import page_of
from app.config.model import Key
from app.core.effect import Effect
from app.core.search import MIN_CODE_CHARS, needle_of
from app.store.digests import Digests
from app.store.effects import effects_where
from app.store.pool import Database

PAGE_SIZE = 50
MAX_NAMED = 10
MAX_QUERY_CHARS = 500
SEARCH_SECONDS = 15.0
_AFTER_EVERY_ID = "~"

# $1 is the tenant, $2 the actions that the key may see, and $3 the query. OFFSET 0 keeps a subquery to its own index.
_VISIBLE = "tenant = $1 AND ($2::text[] IS NULL OR action = ANY($2))"
_NAMED = f"""
SELECT id FROM (
    SELECT id, tenant, action FROM effects WHERE id = $3
    UNION SELECT id, tenant, action FROM effects WHERE tenant = $1 AND idempotency_key = $3
    UNION SELECT id, tenant, action FROM effects WHERE reference = $3 OFFSET 0) AS named
WHERE {_VISIBLE} ORDER BY id DESC"""
_WHOLE = f"""
SELECT id FROM (
    SELECT id, tenant, action FROM effects WHERE tenant = $1 AND subject = $3
    UNION SELECT id, tenant, action FROM effects WHERE tenant = $1 AND conversation = $3 OFFSET 0) AS whole
WHERE {_VISIBLE} AND id < $4 ORDER BY id DESC LIMIT $5"""
_HOLDS = "(strpos({0}words, $3) > 0 OR ($6 AND strpos({0}codes, $3) > 0))"
# Each action's blocks are read from the newest, until they have given a page.
IN_PART = f"""
WITH RECURSIVE actions AS (
    SELECT $1::text COLLATE "C" AS tenant, min(action) AS action FROM search_blocks WHERE tenant = $1
    UNION ALL
    SELECT tenant, (SELECT min(action) FROM search_blocks WHERE tenant = $1 AND action > actions.action)
    FROM actions WHERE action IS NOT NULL)
SELECT id FROM (SELECT action FROM actions WHERE {_VISIBLE}) AS visible, LATERAL (
    SELECT id FROM (
        SELECT codes, words FROM search_blocks
        WHERE tenant = $1 AND action = visible.action AND first < $4 AND {_HOLDS.format("")}
        ORDER BY first DESC LIMIT $5 + 1) AS block,
    ROWS FROM (string_to_table(block.codes, E'\\n'), string_to_table(block.words, E'\\n')) AS line(codes, words),
    split_part(line.codes, E'\\t', 1) AS id
    WHERE id < $4 AND {_HOLDS.format("line.")} ORDER BY id DESC LIMIT $5) AS found
ORDER BY id DESC LIMIT $5"""


@dataclass(frozen=True)
class Found:
    effects: list[Effect]
    cursor: str | None = None
    behind: int = 0
    """How many effects are so far found only by a whole value."""


@dataclass
class Search:
    db: Database
    caller: Key

    async def _ids(self, statement: str, *arguments: object) -> list[str]:
        whose = (self.caller.tenant, self.caller.visible_actions)
        return [row["id"] for row in await self.db.fetch(statement, *whose, *arguments, seconds=SEARCH_SECONDS)]

    async def find(self, query: str, cursor: str = "") -> Found:
        """Newest first, after those whose id, key or reference is the query itself."""
        if len(query) > MAX_QUERY_CHARS:
            raise Refusal(Kind.INVALID, "invalid_request", f"A search is limited to {MAX_QUERY_CHARS} characters.")
        if not query:
            return Found([])
        behind = await Digests(self.db).catch_up(self.caller.tenant)
        before, limit = cursor or _AFTER_EVERY_ID, PAGE_SIZE + MAX_NAMED + 1
        named = await self._ids(_NAMED, query)
        ids = {one for one in named if one < before} | set(await self._ids(_WHOLE, query, before, limit))
        if needle := needle_of(query):
            ids.update(await self._ids(IN_PART, needle, before, limit, len(needle) >= MIN_CODE_CHARS))
        rest, following = page_of(sorted(ids - set(named[:MAX_NAMED]), reverse=True), PAGE_SIZE, str)
        shown = ([] if cursor else named[:MAX_NAMED]) + rest
        effects = {effect.id: effect for effect in await effects_where(self.db, "id = ANY($1)", shown)}
        return Found([effects[one] for one in shown if one in effects], following, behind)
