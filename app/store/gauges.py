"""The counts that a scrape reads from the database, through its partial indexes."""

from app.store.pool import Database
from app.store.tables import NEEDS_PERSON, OPEN_CASE
from app.store.timers import BACKLOGS

QUERY_SECONDS = 3.0
"""Two of these and a ping fit into the ten seconds that Prometheus gives a scrape."""

_UNSETTLED = "SELECT action, status, count(*) FROM effects WHERE NOT settled GROUP BY 1, 2"
_BACKLOG = f"""
{BACKLOGS}
SELECT count(*) FILTER (WHERE handoff = 'requested') AS handoffs_requested,
       count(*) FILTER (WHERE handoff = 'accepted') AS handoffs_accepted,
       count(*) FILTER (WHERE overdue) AS handoffs_overdue,
       count(*) FILTER (WHERE correction_owed) AS corrections_owed,
       extract(epoch FROM now()) - min((state ->> 'sent_at')::float) FILTER (WHERE status = 'unknown')
           AS oldest_unknown_seconds,
       (SELECT extract(epoch FROM now() - min(next_check_at)) FROM effects_groups) AS oldest_due_seconds,
       (SELECT count(*) FROM deliveries WHERE state = 'failed') AS events_undelivered
FROM (SELECT handoff, overdue, correction_owed, status, state FROM effects WHERE {NEEDS_PERSON}
      UNION ALL SELECT handoff, overdue, false, NULL, NULL FROM conversations WHERE {OPEN_CASE}) AS waiting"""


class Gauges:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def unsettled(self) -> dict[tuple[str, str], int]:
        """By action and status."""
        return {(row[0], row[1]): row[2] for row in await self._db.fetch(_UNSETTLED, seconds=QUERY_SECONDS)}

    async def backlog(self) -> dict[str, float]:
        (row,) = await self._db.fetch(_BACKLOG, seconds=QUERY_SECONDS)
        return {name: max(float(value or 0), 0) for name, value in row.items()}
