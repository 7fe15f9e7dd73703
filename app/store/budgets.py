"""What has been spent from each budget. The spends themselves are stored by the commits that begin attempts."""

from decimal import Decimal

from app.store.pool import Database

PRUNE_BATCH = 5000

# One statement, so that the sum and the number are of the same moment.
_SPENT = """
SELECT (SELECT coalesce(sum(amount), 0) FROM spends
        WHERE budget_key = $1 AND at > to_timestamp($2) AND NOT given_back AND effect_id <> $3),
       (SELECT coalesce(max(number) + 1, 0) FROM spends WHERE budget_key = $1)"""
# A month's grace lets a `per` be lengthened. A budget's last spend stays, so that its numbers never start again.
_PRUNE = f"""
DELETE FROM spends WHERE (budget_key, number) IN (
    SELECT budget_key, number FROM spends AS old WHERE keep_until < now() - interval '31 days'
        AND EXISTS (SELECT FROM spends WHERE budget_key = old.budget_key AND number > old.number)
    LIMIT {PRUNE_BATCH})"""


class Budgets:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def spent(self, budget_key: str, since: float, other_than: str) -> tuple[Decimal, int]:
        """What the other effects hold of the budget, and the number that the next spend must take."""
        (row,) = await self._db.fetch(_SPENT, budget_key, since, other_than)
        return row[0], row[1]

    async def prune(self) -> None:
        await self._db.fetch(_PRUNE)
