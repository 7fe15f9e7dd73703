"""The report's queries. Their cost follows the days and actions, never the number of effects."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime

from app.config.model import Key
from app.core.figures import Baseless, Tally
from app.store.listing import id_range
from app.store.pool import Database
from app.views.period import DAY, Period, midnight

_VISIBLE = "tenant = $1 AND ($2::text[] IS NULL OR action = ANY($2))"
_WHOLE_DAYS = f"SELECT day, action, mark, count FROM tallies WHERE {_VISIBLE} AND day >= $3 AND day < $4 AND count > 0"
_PART_OF_A_DAY = f"""
SELECT (created_at AT TIME ZONE 'UTC')::date, action, mark, count(*)
FROM effect_marks, string_to_table(marks, ' ') AS mark
WHERE {_VISIBLE} AND created_at >= $3 AND created_at < $4 AND id >= $5 AND id < $6 GROUP BY 1, 2, 3"""
_BASELESS = "FROM catches WHERE catches.tenant = $1 AND figure = ANY($2) AND at >= $3 AND at < $4"
_BASELESS_BY_DAY = f"SELECT (at AT TIME ZONE 'UTC')::date, '', figure, count(*) {_BASELESS} GROUP BY 1, 3"
_MESSAGES = f"""
SELECT at, made_by, (SELECT id FROM conversations WHERE digest = about) AS conversation {_BASELESS}
ORDER BY at DESC, digest OFFSET $5 LIMIT $6"""


@dataclass(frozen=True)
class Message:
    at: datetime
    made_by: str
    conversation: str | None
    """None unless it is stored: it has a case or a recorded message, and has not been removed."""


@dataclass
class Tallies:
    db: Database
    caller: Key

    async def of(self, period: Period, action: str | None) -> dict[tuple[date, str], Tally]:
        """By day and action. Messages with no effect have the action '', which a key that reads its own never sees."""
        tenant, actions = self.caller.tenant, self.caller.visible_actions
        if action:
            actions = [action] if self.caller.may_see(action) else []
        whole = [day for day in period.days if period.on(day) == Period(midnight(day), midnight(day) + DAY)]
        rows = await self.db.fetch(_WHOLE_DAYS, tenant, actions, whole[0], whole[-1] + DAY) if whole else []
        for part in map(period.on, set(period.days) - set(whole)):
            bounds = (part.start, part.end)
            rows += await self.db.fetch(_PART_OF_A_DAY, tenant, actions, *bounds, *id_range(*bounds))
        if actions is None:
            rows += await self.db.fetch(_BASELESS_BY_DAY, tenant, list(Baseless), period.start, period.end)
        cells: dict[tuple[date, str], Tally] = defaultdict(Tally)
        for day, name, mark, count in rows:
            cells[day, name].marks[mark] = count
        return dict(cells)

    async def messages(self, period: Period, figure: Baseless, skip: int, limit: int) -> list[Message]:
        """Newest first."""
        if self.caller.visible_actions is not None:
            return []
        rows = await self.db.fetch(_MESSAGES, self.caller.tenant, [figure], period.start, period.end, skip, limit)
        return [Message(*row) for row in rows]
