"""A conversation: its own case, the messages that were recorded in it, and its effects."""

from collections.abc import Callable

from fastapi import Response

from app.base.errors import Refusal, conflict, forbidden, not_found
from app.base.values import fingerprint
from app.core import conversations
from app.core.conversations import Conversation
from app.interfaces.console.acts import required, succeeds
from app.interfaces.console.notices import Notice
from app.interfaces.console.rendering import conversation_path
from app.interfaces.console.timeline import ENTRIES_PER_PAGE, last_shown, timeline
from app.interfaces.console.visit import Visit
from app.interfaces.errors import Problem

MAX_EFFECTS = 100


def _stamp(conversation: Conversation) -> str:
    handoff = conversation.handoff
    return fingerprint(conversation.unbacked, handoff and [handoff.state, handoff.owner, handoff.note])


def _offered(one: Conversation, by: str) -> set[str]:
    trials: dict[str, Callable[[], object]] = {
        "accept": lambda: conversations.accept(one, by, None, 0),
        "release": lambda: conversations.release(one, by, None, 0),
        "close": lambda: conversations.close(one, by, "", 0),
    }
    return {act for act, trial in trials.items() if succeeds(trial)}


async def _conversation(visit: Visit) -> Conversation:
    # Its messages may speak of any action's effects.
    if visit.caller.visible_actions is not None:
        raise forbidden("This key sees only the effects of its own actions, and no conversations.")
    return await visit.gateway.conversations.get(visit.caller, visit.request.path_params["id"])


async def show(visit: Visit, problem: Refusal | None = None) -> Response:
    one, gateway, upto = await _conversation(visit), visit.gateway, visit.asked("upto")
    effects = await gateway.store.effects.in_conversation(one.tenant, one.id, MAX_EFFECTS + 1)
    if not (one.version or effects):
        raise not_found("There is no such conversation.")
    last = last_shown(upto, one.events)
    after = max(last - ENTRIES_PER_PAGE, 0)
    entries, _ = await gateway.conversations.entries(visit.caller, one.id, after, last - after) if last else ([], None)
    return await visit.page(
        "conversation.html",
        problem,
        conversation=one,
        stamp=_stamp(one),
        offered=_offered(one, visit.caller.name),
        effects=effects[:MAX_EFFECTS],
        has_more_effects=len(effects) > MAX_EFFECTS,
        timeline=timeline([entry | {"status": ""} for entry in entries]),
        upto=upto,
    )


async def act(visit: Visit) -> Response:
    one = await _conversation(visit)
    try:
        done = await _perform(visit, one)
    except Refusal as problem:
        return await show(visit, problem)
    return visit.done(conversation_path(one.id), Notice(done))


async def _perform(visit: Visit, one: Conversation) -> str:
    service, caller, note = visit.gateway.conversations, visit.caller, visit.text("note")
    match visit.form.get("act"):
        case "accept":
            await service.accept(caller, one.id)
            return "The case is yours."
        case "release":
            await service.release(caller, one.id, note or None)
            return "The case is back in its queue."
        case "close":
            if visit.form.get("seen") != _stamp(one):
                raise conflict("changed", "The case changed after you opened it, so nothing was done. Look again.")
            await service.close(caller, one.id, required(note, "Write a note that says how the case ended."))
            return "The case is closed."
    raise Problem(400, "bad_act", "The form names nothing that the console can do.")
