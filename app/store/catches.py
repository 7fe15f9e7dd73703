"""Notes the duplicates and unfounded claims that the report counts. Nothing else keeps a trace of them."""

from collections.abc import Sequence
from contextlib import suppress

from app.base.values import fingerprint
from app.config.model import Key
from app.core.effect import Effect
from app.core.figures import Baseless, Figure
from app.store.conversations import digest_of
from app.store.pool import Database, Unavailable

MAX_PER_EFFECT = 1000
"""Of each figure. An agent in a loop must not be able to fill the disk with refusals."""

# A draft that is then sent was not stopped, so $7 names the figure whose note this one takes the place of.
_NOTE = f"""
WITH noted AS (
    INSERT INTO catches (tenant, about, figure, digest, made_by, at)
    SELECT $1::text, $2::text, $3::text, $4::text, $5, now()
    WHERE NOT $6 OR (SELECT count(*) FROM catches WHERE tenant = $1 AND about = $2 AND figure = $3) < {MAX_PER_EFFECT}
    ON CONFLICT DO NOTHING RETURNING about
), replaced AS (
    DELETE FROM catches WHERE tenant = $1 AND about = $2 AND figure = $7 AND digest = $4
)
INSERT INTO changed_effects SELECT $1, $2 WHERE $6 AND ($7 <> '' OR EXISTS (TABLE noted))"""


class Catches:
    """A count is not worth a caller's answer, so these calls do not raise Unavailable."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def duplicate(self, twin: Effect, key: str, by: str) -> None:
        """A request under `key` wrote nothing, because of this twin. The same request again counts once."""
        with suppress(Unavailable):
            digest = fingerprint(twin.id, key)
            await self._db.fetch(_NOTE, twin.intent.tenant, twin.id, Figure.DUPLICATES_REFUSED, digest, by, True, "")

    async def claims(
        self, caller: Key, message: str, effects: Sequence[str], *, baseless_in: str | None, is_sent: bool
    ) -> None:
        """A message said too much of these effects. `baseless_in` names its conversation if it also made a deed up."""
        abouts = [(effect_id, Figure.CLAIMS_STOPPED, Figure.CLAIMS_SENT, True) for effect_id in sorted(effects)]
        made_up = [(digest_of(caller.tenant, baseless_in), *Baseless, False)] if baseless_in else []
        rows = [
            (caller.tenant, about, figure, fingerprint(about, message), caller.name, is_effect, replaced)
            for about, stopped, sent, is_effect in (*abouts, *made_up)
            for figure, replaced in [(sent, stopped) if is_sent else (stopped, "")]
        ]
        if rows:
            with suppress(Unavailable):
                await self._db.fetch_each(_NOTE, rows)
