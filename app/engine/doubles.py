"""Links an effect that has turned up after all with the retries that were made while it was given up."""

from app.core import doubles
from app.core.effect import Effect
from app.engine.ledger import Ledger, Run
from app.store.store import Store


async def link_retries(store: Store, ledger: Ledger, effect: Effect, run: Run) -> None:
    if not doubles.awaits_links(effect):
        return
    retries = doubles.doubling(effect, await store.related.retries(effect.intent))
    for retry in retries:
        await ledger.apply(retry, lambda current, _: doubles.linked(current, [effect.id]))
    ids = [retry.id for retry in retries]
    await ledger.apply(effect, lambda current, now: doubles.linked_with_case(current, ids, now), run)
