"""Signs receipts on request, and publishes the keys that check them."""

import asyncio
from dataclasses import dataclass
from typing import Any

from app.base.clock import Clock
from app.base.errors import conflict
from app.config.model import Config, Key
from app.engine.queries import Effects
from app.registry.catalog import Catalog
from app.store.store import Store
from app.views.receipt import Signer, content_of, jwk_of

MAX_ENTRIES = 20_000


def _signer(config: Config) -> Signer | None:
    secret = config.receipts.key or config.encryption_key
    return Signer(secret) if secret else None


@dataclass
class Receipts:
    catalog: Catalog
    effects: Effects
    store: Store
    clock: Clock

    async def publish(self, config: Config) -> None:
        if signer := _signer(config):
            await self.store.receipt_keys.publish(signer.jwk["kid"], signer.jwk["x"])

    async def public_keys(self) -> list[dict[str, str]]:
        keys = map(jwk_of, await self.store.receipt_keys.all())
        return [key for key in keys if key["kid"] not in self.catalog.config.receipts.revoked]

    async def issue(self, caller: Key, effect_id: str) -> dict[str, Any]:
        effect, config = await self.effects.get(caller, effect_id), self.catalog.config
        if (signer := _signer(config)) is None or signer.jwk["kid"] in config.receipts.revoked:
            detail = "Receipts need `receipts.key` or `encryption_key` in the config, and one that is not revoked."
            raise conflict("no_signing_key", detail)
        if effect.events > MAX_ENTRIES:
            raise conflict("too_much_evidence", f"A receipt covers at most {MAX_ENTRIES} entries of evidence.")
        # Later entries are left out, so that the state and the evidence are of one moment.
        evidence = await self.store.effects.evidence(effect.id, 0, effect.events)
        if not effect.purged and (await self.effects.get(caller, effect_id)).purged:
            return await self.issue(caller, effect_id)
        issuer, now = config.public_url or "readback-gateway", self.clock.now()
        jws = await asyncio.to_thread(lambda: signer.sign(content_of(effect, evidence, issuer, now)))
        return {"jws": jws, "key_id": signer.jwk["kid"]}
