"""Keeps the search's text in blocks of about a page.

An inverted index would cost each write dozens of entries, and still miss the middle of a word. Reading blocks costs
a write one line, finds any part of any value, and needs no extension.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

Line = tuple[str, str]
Place = tuple[str, str, str]
"""A tenant, an action and an effect's id."""

FULL_BYTES = 7900
FILLED_BYTES = 7400
"""A block that is split leaves room for the references that its effects have yet to get."""

_HOLDING = """
WITH placed AS (
    SELECT tenant, action, array_agg(id) AS ids, coalesce((
        SELECT first FROM search_blocks AS b WHERE b.tenant = e.tenant AND b.action = e.action AND first <= e.id
        ORDER BY first DESC LIMIT 1), '') AS first
    FROM unnest($1::text[], $2::text[], $3::text[]) AS e(tenant, action, id) GROUP BY 1, 2, 4)
SELECT tenant, action, first, ids, codes, words FROM placed LEFT JOIN LATERAL (
    SELECT codes, words FROM search_blocks AS b
    WHERE (b.tenant, b.action, b.first) = (placed.tenant, placed.action, placed.first) LIMIT 1) AS block ON true"""
_PUT = """
INSERT INTO search_blocks (tenant, action, first, codes, words) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (tenant, action, first) DO UPDATE SET codes = excluded.codes, words = excluded.words"""
_DROP = "DELETE FROM search_blocks WHERE tenant = $1 AND action = $2 AND first = $3"


def _lines(codes: str | None, words: str) -> dict[str, Line]:
    pairs = zip(codes.split("\n"), words.split("\n"), strict=True) if codes else ()
    return {line[0].partition("\t")[0]: line for line in pairs}


def packed(first: str, lines: Mapping[str, Line]) -> list[tuple[str, str, str]]:
    """The blocks that take the place of the one that began at `first`: the first id, codes and words of each."""
    sizes = {effect_id: len(codes) + len(words.encode()) + 2 for effect_id, (codes, words) in sorted(lines.items())}
    room = FULL_BYTES if sum(sizes.values()) <= FULL_BYTES else FILLED_BYTES
    blocks: dict[str, list[Line]] = defaultdict(list)
    used = 0
    for effect_id, size in sizes.items():
        if used and used + size > room:
            first, used = effect_id, 0
        blocks[first].append(lines[effect_id])
        used += size
    return [(at, "\n".join(c for c, _ in held), "\n".join(w for _, w in held)) for at, held in blocks.items()]


async def put_lines(connection: Any, changes: Mapping[Place, Line | None]) -> None:
    """None takes an effect's line out. The caller holds the digest's lock."""
    put, dropped = [], []
    for tenant, action, first, ids, codes, words in await connection.fetch(_HOLDING, *zip(*changes, strict=True)):
        old = _lines(codes, words)
        merged = old | {effect_id: changes[tenant, action, effect_id] for effect_id in ids}
        lines = {effect_id: line for effect_id, line in merged.items() if line}
        if not lines:
            dropped.append((tenant, action, first))
        elif lines != old:
            put += [(tenant, action, *block) for block in packed(first, lines)]
    for statement, rows in ((_PUT, put), (_DROP, dropped)):
        if rows:
            await connection.executemany(statement, rows)
