"""Gathers what the inbox shows."""

import time
from dataclasses import replace
from typing import Any

from fastapi import Response

from app.core.cases import with_case
from app.core.effect import Cause, Effect
from app.interfaces.console.rendering import address
from app.interfaces.console.visit import Visit
from app.interfaces.console.worklist import EVERY_ACTION, FILTERS, View, Worklist, page_of
from app.store.inbox import Inbox, Item, Rank
from app.views.outage import Outage, covers

_FOLDED = (Rank.OVERDUE, Rank.UNOWNED, Rank.CHECKING)


def _accounts_for(outage: Outage, effect: Effect) -> bool:
    """An unknown effect that has no case yet is treated as it will be at its deadline."""
    return covers(outage, with_case(effect, Cause.DEADLINE, time.time()))


async def _worklist(visit: Visit, outages: list[Outage]) -> Worklist:
    store = visit.gateway.store
    items = await Inbox(store.db, visit.caller).items()
    if not outages:
        return Worklist(visit.caller, items)
    # What somebody has taken on, and what a customer is owed, stay in sight.
    loose = [one.id for one in items if one.action and one.rank in _FOLDED and not one.correction_owed]
    effects = await store.effects.load_all(loose)
    under = {effect.id: outage.id for outage in outages for effect in effects if _accounts_for(outage, effect)}
    return Worklist(visit.caller, items, [Item(Rank.OUTAGE, one.began_at, one.id) for one in outages], under)


async def _loaded(visit: Visit, items: list[Item], outages: list[Outage]) -> list[tuple[Item, Any]]:
    """Each item with its effect, its outage or its conversation."""
    gateway = visit.gateway
    effects = {one.id: one for one in await gateway.store.effects.load_all([one.id for one in items if one.action])}
    rows: list[tuple[Item, Any]] = []
    for item in items:
        if item.rank == Rank.OUTAGE:
            rows.append((item, next(one for one in outages if one.id == item.id)))
        elif item.action is None:
            rows.append((item, await gateway.conversations.get(visit.caller, item.id)))
        elif item.id in effects:
            rows.append((item, effects[item.id]))
    return rows


async def show(visit: Visit) -> Response:
    view = View(visit.asked("show") or "all", visit.asked("queue"), visit.asked("action"), visit.asked("outage"))
    me, after = visit.caller, visit.request.query_params.get("after", "")
    outages = await visit.gateway.store.outages.open_for(me.tenant)
    work = await _worklist(visit, outages)
    page = page_of(work.listed(view), after)
    configured = {definition.rules.queue for definition in visit.gateway.catalog.offered_to(me)}
    waiting = [item for item in work.items if item.rank != Rank.WITHOUT_CASE or view.show == "contradicted"]

    def choice(**changes: str) -> dict[str, Any]:
        other = replace(view, **changes)
        return {"address": address("", **other.query), "count": work.count(other), "is_chosen": other == view}

    return await visit.page(
        "inbox.html",
        view=view,
        after=after,
        choice=choice,
        filters=FILTERS,
        queues=sorted(filter(None, configured | {view.queue} | {item.queue for item in waiting})),
        actions=sorted(filter(None, ({view.action} | {item.action for item in waiting}) - {EVERY_ACTION})),
        page=page,
        total=work.count(view),
        rows=await _loaded(visit, page.items, outages),
        outage=next((one for one in outages if one.id == view.outage), None),
    )
