"""Finds the rows whose timers are due, and claims them for this process.

A claim only puts the row's timer back. If the process dies, the timer falls due again and another takes the row.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

from app.core.effect import Effect
from app.core.schedule import Step, backlog_of, next_step
from app.store.effects import effect_of, effects_where
from app.store.pool import Database

CLAIM_SECONDS = 6.0
RENEW_SECONDS = 1.0
"""How often a process renews those of its claims that are half used up."""
PROBE_SAMPLE = 500
_PARKED = "parked"


@dataclass(frozen=True)
class Backlog:
    """Due work waits apart by provider, tenant and kind of call, so that none is behind another's trouble."""

    connections: tuple[str, ...] = ()
    """Empty for the steps that need no provider."""
    side: str = ""
    """`reads` or `writes`."""
    tenant: str = ""
    realm: str = ""
    is_parked: bool = False
    """Its reads are overdue, and wait for the provider to come back. Its timers are for the effects' other steps."""

    @property
    def name(self) -> str:
        return _name(self.connections, self.side, self.tenant, self.realm, self.is_parked)

    @property
    def unparked(self) -> Self:
        return replace(self, is_parked=False)


def _name(connections: tuple[str, ...], side: str, tenant: str, realm: str, is_parked: bool) -> str:
    name = f"{'+'.join(connections)} {side} {tenant} {realm}" if connections else ""
    return f"{name} {_PARKED}" if is_parked else name


@lru_cache(maxsize=4096)
def backlog_named(name: str) -> Backlog:
    """Release 0.1 names a backlog by its connections alone."""
    connections, side, tenant, realm, parked = [*name.split(" "), "", "", "", ""][:5]
    return Backlog(tuple(connections.split("+")) if connections else (), side, tenant, realm, parked == _PARKED)


def timer_of(effect: Effect, delay: float) -> tuple[str, float | None]:
    """The name of the backlog that the effect's next step waits in, and when it is due."""
    if (due := next_step(effect)) is None:
        return "", None
    at, step = due
    connections, intent = backlog_of(effect, step), effect.intent
    side = "writes" if step in (Step.SEND, Step.REPLAY) else "reads"
    name = _name((connections,) if connections else (), side, intent.tenant, intent.realm, False)
    return name, at + (delay if effect.lease_until is None else 0)


def parked_name(effect: Effect) -> str:
    intent = effect.intent
    return _name((backlog_of(effect, Step.CHECK),), "reads", intent.tenant, intent.realm, True)


def _earliest(table: str, group: str, timer: str) -> str:
    """Each group with its earliest timer, found by skipping through the index."""
    first = f"SELECT {group}, {timer} FROM {table} WHERE {timer} IS NOT NULL {{}} ORDER BY {group}, {timer} LIMIT 1"
    return f"""({first.format("")}) UNION ALL
    SELECT following.* FROM {table}_groups AS last, LATERAL ({first.format(f"AND {group} > last.{group}")}) following"""


BACKLOGS = f"WITH RECURSIVE effects_groups AS ({_earliest('effects', 'line', 'next_check_at')})"

_DUE = f"""
{BACKLOGS}, deliveries_groups AS ({_earliest("deliveries", "endpoint", "next_attempt_at")})
SELECT true AS is_backlog, line AS name, extract(epoch FROM next_check_at)::float8 AS at FROM effects_groups
WHERE next_check_at <= to_timestamp($1) OR line LIKE '% {_PARKED}'
UNION ALL
SELECT false, endpoint, extract(epoch FROM next_attempt_at)::float8 FROM deliveries_groups
WHERE next_attempt_at <= to_timestamp($1)
UNION ALL
SELECT NULL, NULL, extract(epoch FROM clock_timestamp() - statement_timestamp())::float8
ORDER BY at"""
_CLAIMED = f"""
UPDATE effects SET next_check_at = to_timestamp($1 + {CLAIM_SECONDS}), line = regexp_replace(line, ' {_PARKED}$', '')
WHERE id = ANY(ARRAY({{}})) RETURNING line, intent, state"""
_CLAIM = _CLAIMED.format("""
    SELECT due.id FROM unnest($2::text[], $3::int[], $4::float8[]) AS backlog(name, room, due_by), LATERAL (
        SELECT id FROM effects WHERE line = backlog.name AND next_check_at <= to_timestamp(backlog.due_by)
        ORDER BY next_check_at LIMIT backlog.room FOR UPDATE SKIP LOCKED) AS due""")
# At random, or one record that can never be read would keep an outage going.
_CLAIM_PROBE = _CLAIMED.format(f"""
    SELECT id FROM effects WHERE line = $2 AND id = (
        SELECT id FROM (SELECT id FROM effects WHERE line = $2 AND next_check_at IS NOT NULL
                        ORDER BY next_check_at LIMIT {PROBE_SAMPLE}) AS sample ORDER BY random() LIMIT 1)
    FOR UPDATE SKIP LOCKED""")
_CLAIM_DELIVERIES = f"""
UPDATE deliveries SET next_attempt_at = to_timestamp($1 + {CLAIM_SECONDS}) WHERE id = ANY(ARRAY(
    SELECT due.id FROM unnest($2::text[], $3::int[]) AS receiver(name, room), LATERAL (
        SELECT id FROM deliveries WHERE endpoint = receiver.name AND next_attempt_at <= to_timestamp($1)
        ORDER BY next_attempt_at LIMIT receiver.room FOR UPDATE SKIP LOCKED) AS due))
RETURNING endpoint, id, attempts"""
_RENEW = f"""
UPDATE {{table}} SET {{timer}} = to_timestamp($1 + {CLAIM_SECONDS}) WHERE id = ANY(ARRAY(
    SELECT mine.id FROM unnest($2::text[], $3::int[]) AS seen(id, version), LATERAL (
        SELECT id FROM {{table}} WHERE id = seen.id AND {{version}} = seen.version
            AND {{timer}} < to_timestamp($1 + {CLAIM_SECONDS / 2}) FOR UPDATE SKIP LOCKED) AS mine))"""
_RENEW_EFFECTS = _RENEW.format(table="effects", timer="next_check_at", version="version")
_RENEW_DELIVERIES = _RENEW.format(table="deliveries", timer="next_attempt_at", version="attempts")
_STRANDED = """
line = $1 AND next_check_at <= to_timestamp($2) AND status = 'queued' AND CASE
    WHEN state ->> 'paused_since' IS NULL THEN (state ->> 'send_by')::float8 > $3 AND state ->> 'gate' IS NULL
    ELSE state -> 'gate' ->> 'kind' = 'rate' AND handoff IS NULL
        AND (state ->> 'paused_since')::float8 + (intent -> 'rules' ->> 'deadline')::float8 <= $3 END
LIMIT $4"""


@dataclass(frozen=True)
class Due:
    """The backlogs and the endpoints that have work, each with its earliest timer. The longest wait is first."""

    backlogs: dict[str, float]
    """Parked backlogs are listed whatever their timers."""
    endpoints: dict[str, float]
    seconds: float
    """How long Postgres took to find them."""


class Timers:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def due(self, now: float) -> Due:
        took, *rows = await self._db.fetch(_DUE, now)
        due = Due({}, {}, took["at"])
        for is_backlog, name, at in rows:
            (due.backlogs if is_backlog else due.endpoints)[name] = at
        return due

    async def claim(self, now: float, wanted: Mapping[str, tuple[int, float]]) -> list[tuple[str, Effect]]:
        """`wanted` says, for each backlog, how many to take and by when they must be due. They come out unparked."""
        rooms, times = zip(*wanted.values(), strict=True)
        return [(row["line"], effect_of(row)) for row in await self._db.fetch(_CLAIM, now, list(wanted), rooms, times)]

    async def claim_probe(self, now: float, parked: str) -> list[tuple[str, Effect]]:
        return [(row["line"], effect_of(row)) for row in await self._db.fetch(_CLAIM_PROBE, now, parked)]

    async def claim_deliveries(self, now: float, rooms: Mapping[str, int]) -> list[tuple[str, str, int]]:
        """Each one's endpoint, id and count of attempts."""
        return [tuple(row) for row in await self._db.fetch(_CLAIM_DELIVERIES, now, list(rooms), list(rooms.values()))]

    async def renew(self, now: float, versions: Mapping[str, int]) -> None:
        """Keep others off these effects for longer. One that has changed since has a new timer, and is left alone."""
        if versions:
            await self._db.fetch(_RENEW_EFFECTS, now, list(versions), list(versions.values()))

    async def renew_deliveries(self, now: float, attempts: Mapping[str, int]) -> None:
        if attempts:
            await self._db.fetch(_RENEW_DELIVERIES, now, list(attempts), list(attempts.values()))

    async def stranded(self, backlog: str, due_by: float, now: float, limit: int) -> list[Effect]:
        """Overdue writes whose `send_within` is still running, or whose wait for our rate has passed its deadline."""
        return await effects_where(self._db, _STRANDED, backlog, due_by, now, limit)
