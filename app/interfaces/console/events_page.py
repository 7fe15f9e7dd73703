"""The outbound events, and their replay."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, get_args

from fastapi import Response

from app.base.errors import Refusal
from app.engine.outbound import MAX_REPLAYS, Outbound
from app.interfaces.console.labels import counted
from app.interfaces.console.notices import Notice
from app.interfaces.console.visit import Visit
from app.interfaces.errors import Problem
from app.store.inbox import PAGE_SIZE
from app.views.operator_schemas import DeliveryFilter, DeliveryState

STATES = get_args(DeliveryState)
MAX_CURSOR_CHARS = 64

_CHOSEN = "delivery-"


def _wanted(visit: Visit) -> DeliveryFilter:
    state, after = visit.asked("state"), visit.asked("after")
    if state not in ("", *STATES):
        raise Problem(400, "bad_filter", f"There is no such state. The states are: {', '.join(STATES)}.")
    if len(after) > MAX_CURSOR_CHARS or not after.isprintable():
        raise Problem(400, "bad_cursor", "The address's `after` is not the id of an event.")
    wanted = {"state": state or None, "after": after or None, "announcements": True, "limit": PAGE_SIZE}
    return DeliveryFilter.model_validate(wanted)


async def show(visit: Visit, problem: Refusal | None = None) -> Response:
    outbound, wanted = Outbound(visit.gateway, visit.caller), _wanted(visit)
    deliveries, cursor = await outbound.page(wanted)
    effects = await visit.gateway.store.effects.load_all([one["effect_id"] for one in deliveries if "effect_id" in one])
    return await visit.page(
        "events.html",
        problem,
        states=STATES,
        wanted=wanted,
        deliveries=deliveries,
        effects={effect.id: effect for effect in effects},
        previous=wanted.after and await outbound.cursor_before(wanted),
        following=cursor,
    )


async def act(visit: Visit) -> Response:
    outbound, wanted = Outbound(visit.gateway, visit.caller), _wanted(visit)
    try:
        match visit.form.get("act"):
            case "replay_failed":
                ids = (await outbound.replayable_failures())[:MAX_REPLAYS]
            case "replay_chosen":
                ids = [name.removeprefix(_CHOSEN) for name in visit.form if name.startswith(_CHOSEN)]
                if not ids or not all(one.isascii() and one.isprintable() for one in ids):
                    raise Problem(422, "invalid_request", "Tick the events that you want to replay.")
            case _:
                raise Problem(400, "bad_act", "The form names nothing that the console can do.")
    except Refusal as problem:
        return await show(visit, problem)
    query: dict[str, Any] = {"state": wanted.state, "after": wanted.after}
    return visit.done("/events", await _replay(outbound, ids), **query)


async def _replay(outbound: Outbound, ids: Sequence[str]) -> Notice:
    refusals: Counter[str] = Counter()
    for delivery_id in ids:
        try:
            await outbound.replay(delivery_id)
        except Refusal as refusal:
            refusals[refusal.detail] += 1
    replayed = len(ids) - refusals.total()
    parts = [f"You queued {counted(replayed, 'event')} to be sent again." if replayed else "Nothing was replayed."]
    parts += [f"{count} refused: {detail}" for detail, count in refusals.items()]
    return Notice(" ".join(parts), "plain" if replayed and not refusals else "doubt")
