"""The public keys that receipts have been signed with."""

from app.store.pool import Database

_PUBLISH = "INSERT INTO receipt_keys (key_id, public, added_at) VALUES ($1, $2, now()) ON CONFLICT DO NOTHING"


class ReceiptKeys:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def publish(self, key_id: str, public: str) -> None:
        await self._db.fetch(_PUBLISH, key_id, public)

    async def all(self) -> list[str]:
        """Newest first, each as a JWK's `x`."""
        return [row[0] for row in await self._db.fetch("SELECT public FROM receipt_keys ORDER BY added_at DESC")]
