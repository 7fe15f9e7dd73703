"""The connections and actions with their pauses, and the question that comes before a resume."""

from dataclasses import dataclass
from typing import Any

from fastapi import Response

from app.base.errors import Refusal, conflict
from app.base.values import fingerprint
from app.interfaces.console.labels import counted
from app.interfaces.console.notices import Notice
from app.interfaces.console.visit import Visit
from app.interfaces.errors import Problem
from app.views.operator_schemas import PauseKind
from app.views.pause import actions_under

KINDS: tuple[PauseKind, ...] = ("connection", "action")
MAX_LISTED = 50

_BAD_ACT = "The form must pause or resume a connection or an action."


@dataclass(frozen=True)
class Switch:
    """A connection or an action, as its pause and the pauses around it leave it."""

    kind: PauseKind
    name: str
    pause: dict[str, Any] | None
    actions: list[str]
    others: list[dict[str, Any]]
    """The other pauses that hold some of its actions."""
    queued: dict[str, int]
    """How many writes wait, by action."""

    @property
    def held_by_others(self) -> set[str]:
        return {action for other in self.others for action in other["holds"] if action in self.actions}

    @property
    def frees(self) -> list[str]:
        return [action for action in self.actions if action not in self.held_by_others]

    @property
    def freed_writes(self) -> int:
        return sum(count for action, count in self.queued.items() if action not in self.held_by_others)

    @property
    def stamp(self) -> str:
        """Changes when a colleague adds a note, or when a resume would free more than the page said."""
        return fingerprint(self.pause, self.frees)


class Board:
    def __init__(self, visit: Visit, pauses: list[dict[str, Any]], queued: dict[tuple[str, str], int]) -> None:
        self._visit, self._pauses, self._queued = visit, pauses, queued

    @classmethod
    async def load(cls, visit: Visit) -> "Board":
        return cls(visit, await visit.pauses(), await visit.gateway.store.pauses.queued_counts(visit.caller.tenant))

    def switch(self, kind: PauseKind, name: str) -> Switch:
        own = next((one for one in self._pauses if (one["kind"], one["name"]) == (kind, name)), None)
        actions = actions_under(self._visit.gateway.catalog.current, kind, name)
        others = [one for one in self._pauses if one is not own and set(one["holds"]) & set(actions)]
        queued = {
            action: count
            for (action, connection), count in self._queued.items()
            if name == (action if kind == "action" else connection) and self._visit.caller.may_see(action)
        }
        return Switch(kind, name, own, actions, others, queued)

    def switches(self, kind: PauseKind) -> list[Switch]:
        """In the config's order, paused or not, so that a row stays where it is."""
        names = self._visit.gateway.pauses.names(self._visit.caller.tenant, kind)
        names += [one["name"] for one in self._pauses if one["kind"] == kind and one["name"] not in names]
        return [self.switch(kind, name) for name in names]


def _kind(value: str | None) -> PauseKind:
    if (kind := next((kind for kind in KINDS if kind == value), None)) is None:
        raise Problem(400, "bad_act", _BAD_ACT)
    return kind


async def show(visit: Visit, problem: Refusal | None = None) -> Response:
    board, pauses = await Board.load(visit), visit.gateway.pauses
    return await visit.page(
        "pauses.html",
        problem,
        switches={kind: board.switches(kind) for kind in KINDS},
        outages=await visit.gateway.store.outages.open_for(visit.caller.tenant),
        connection_of=lambda action: visit.gateway.catalog.current[action].action.connection,
        may_control=lambda switch: pauses.may_control(visit.caller, switch.kind, switch.name),
    )


async def pause(visit: Visit) -> Response:
    try:
        kind, name, note = _kind(visit.form.get("kind")), visit.text("name"), visit.text("note")
        if visit.form.get("act") != "pause":
            raise Problem(400, "bad_act", _BAD_ACT)
        await visit.gateway.pauses.pause(visit.caller, kind, name, note or None)
    except Refusal as problem:
        return await show(visit, problem)
    return visit.done("/pauses", _paused((await Board.load(visit)).switch(kind, name), visit.caller.name, note))


def _paused(switch: Switch, me: str, note: str) -> Notice:
    named = f"the {switch.kind} {switch.name}"
    if switch.pause is None:
        return Notice(f"You paused {named}, and a colleague has resumed it since.", "doubt")
    if (first := switch.pause["paused_by"]) != me:
        return Notice(f"{first} had already paused {named}." + (" Your note has been added." if note else ""))
    if not (switch.actions or switch.queued):
        return Notice(f"You paused {named}, but that holds nothing: no action writes to it, and reads go on.", "doubt")
    return Notice(f"You paused {named}. Its writes queue up, and reads go on.")


async def ask_to_resume(visit: Visit, problem: Refusal | None = None) -> Response:
    kind, name, caller = _kind(visit.asked("kind")), visit.asked("name"), visit.caller
    queued = await visit.gateway.store.pauses.queued(caller.tenant, kind, name, MAX_LISTED)
    return await visit.page(
        "resume.html",
        problem,
        switch=(await Board.load(visit)).switch(kind, name),
        writes=[effect for effect in queued if caller.may_see(effect.intent.action)],
        may_control=visit.gateway.pauses.may_control(caller, kind, name),
    )


async def resume(visit: Visit) -> Response:
    switch = (await Board.load(visit)).switch(_kind(visit.asked("kind")), visit.asked("name"))
    if switch.pause is None:
        return visit.done("/pauses", Notice(f"The {switch.kind} {switch.name} was no longer paused.", "doubt"))
    try:
        if visit.form.get("seen") != switch.stamp:
            raise conflict("changed", "The pauses changed after you opened this page, so nothing was resumed.")
        await visit.gateway.pauses.resume(visit.caller, switch.kind, switch.name)
    except Refusal as problem:
        return await ask_to_resume(visit, problem)
    return visit.done("/pauses", _resumed(switch))


def _resumed(switch: Switch) -> Notice:
    parts = [f"You resumed the {switch.kind} {switch.name}."]
    if switch.freed_writes:
        parts.append(f"That freed {counted(switch.freed_writes, 'queued write')} from the pause.")
    if switch.others:
        holders = " and ".join(f"the {other['kind']} {other['name']}" for other in switch.others)
        parts.append(f"{'Some of its' if switch.frees else 'Its'} writes are still held by the pause of {holders}.")
    return Notice(" ".join(parts), "doubt" if switch.others else "plain")
