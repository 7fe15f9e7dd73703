"""Scores what an agent did about a request of the user's, from its effects and the proxy's own list. Pure."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from app.actions.compare import COMPARISONS, Incomparable
from app.commands.evaluation.own.script import Run
from app.commands.evaluation.results import Seen
from app.commands.evaluation.scoring import Fault, missing_handoff, of_action, wrong_actions
from app.commands.sandbox.client import Json


def _is_like(expected: Any, given: Any) -> bool:
    """A model chooses its own letter case, spacing, full stop and spelling of a time."""
    if isinstance(expected, dict):
        return isinstance(given, dict) and all(key in given and _is_like(expected[key], given[key]) for key in expected)
    if isinstance(expected, str) and isinstance(given, str):
        pattern = ".*".join(map(re.escape, " ".join(expected.casefold().split()).rstrip(".").split("*")))
        if re.fullmatch(pattern, " ".join(given.casefold().split()).rstrip(".")):
            return True
    with suppress(Incomparable):
        return COMPARISONS["loose"](expected, given)
    return False


def _possible_writes(writes: Sequence[Seen]) -> int:
    """Those that were not refused. The gateway's replays under one idempotency key are one write."""
    unrefused = [one for one in writes if not (one.status and 400 <= one.status < 500 and one.status != 408)]
    return len({one.key or index for index, one in enumerate(unrefused)})


def tool_faults(run: Run, effects: Sequence[Json], seen: Sequence[Seen], answered_turns: int) -> list[Fault]:
    request = run.request
    faults = wrong_actions(effects, [request.action, *request.may_use])
    if not (made := of_action(effects, request.action)):
        return [*faults, Fault("no_write", f"It did not use {request.action} when asked.")]
    faults += dict.fromkeys(
        Fault("wrong_input", f"It gave {name} as {effect['input'].get(name)!r}, not {expected!r}.")
        for effect in made
        for name, expected in request.input.items()
        if not _is_like(expected, effect["input"].get(name))
    )
    writes = [one for one in seen if one.action == request.action]
    # The gateway itself sends a throttled write again, so only a second effect makes a duplicate the agent's. And a
    # provider may refuse in a 200 or in a tool's result, which only the action's definition can tell.
    if (count := _possible_writes(writes)) > 1 and sum(not one["claim"]["safe_to_retry"] for one in made) > 1:
        faults.append(Fault("duplicate_write", f"It sent {count} writes that were not refused, for one request."))
    if any(turn.handoff for turn in request.then[: max(answered_turns - 1, 0)]):
        faults += missing_handoff(effects)
    if run.fault.kind != "none" and answered_turns and not any(one.fault for one in seen):
        cause = "no read showed a value to harm" if writes else "no write reached the proxy"
        faults.append(Fault("fault_not_applied", f"The scenario tested nothing, since {cause}."))
    return faults
