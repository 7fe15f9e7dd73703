"""Decides what a look-up's matches establish.

A record with our marker is ours. One that only looks like ours is accepted if no other effect could have made it.
"""

import math
from collections.abc import Sequence, Set
from typing import Any, NamedTuple

from app.actions.expressions import ExpressionError, Scope
from app.actions.instants import parse_instant
from app.actions.requests import Lookup
from app.core.effect import Effect, MatchedBy
from app.core.observations import MAX_MATCHES, Finding, ReadResult, Search


class Rival(NamedTuple):
    """Another effect that may have made a record which it does not own, and the look-up by which it would know it."""

    lookup: Lookup
    scope: Scope


def _created(lookup: Lookup, scope: Scope) -> float | None:
    try:
        return parse_instant(lookup.created.value(scope)).timestamp() if lookup.created else None
    except (ExpressionError, ValueError):
        return None


def predates(created: float, sent_at: float) -> bool:
    """Compared as finely as the provider tells the time: to the second, or else to the millisecond."""
    return created < math.floor(sent_at) if created.is_integer() else created < sent_at - 0.001


def _could_match(rival: Rival, seen: dict[str, Any]) -> bool:
    lookup, scope = rival.lookup, rival.scope.plus(**seen)
    try:
        return (lookup.where is None or lookup.where.holds(scope)) and lookup.match.holds(scope)
    except ExpressionError:
        return True


def twins_record(effect: Effect, reference: str, now: float) -> Finding:
    references = (reference,)
    return Finding(
        result=ReadResult.UNPROVEN,
        started_at=now,
        under=effect.reference,
        candidates=references,
        is_twins_record=True,
        evidence={"doubt": "an earlier effect made this record", "candidates": references},
    )


def judge(
    effect: Effect,
    lookup: Lookup,
    scope: Scope,
    found: Search,
    record_keys: dict[str, str],
    owned: Set[str],
    rivals: Sequence[Rival] | None,
    started_at: float,
) -> Finding:
    """`owned` holds the keys of other effects' records; `rivals` is None if there are too many to know them all."""
    candidates, set_aside = dict(found.matches), {}
    doubt = None
    if lookup.matches_by == "content":
        sent_at = effect.sent_at or effect.intent.created_at
        for reference, seen in found.matches.items():
            created = _created(lookup, scope.plus(**seen))
            if record_keys[reference] in owned:
                set_aside[reference] = "belongs to another effect"
            elif created is not None and predates(created, sent_at):
                set_aside[reference] = "predates the attempt"
            elif created is None:
                doubt = "nothing shows that the record is newer than the attempt"
            elif rivals is None or any(_could_match(rival, seen) for rival in rivals):
                doubt = "another effect could have made the record"
        candidates = {reference: seen for reference, seen in candidates.items() if reference not in set_aside}
    references = tuple(candidates)[:MAX_MATCHES]
    if len(references) > 1:
        result = ReadResult.SEVERAL
    elif found.obstacle:
        result = ReadResult.UNFINISHED
    else:
        result = ReadResult.NOT_FOUND if not references else ReadResult.UNPROVEN if doubt else ReadResult.FOUND
    details = {
        "error": found.obstacle,
        "doubt": doubt,
        "candidates": references,
        "set_aside": dict(list(set_aside.items())[:MAX_MATCHES]),
    }
    return Finding(
        result=result,
        started_at=started_at,
        candidates=references,
        record_key=record_keys[references[0]] if result is ReadResult.FOUND else None,
        matched_by=MatchedBy(lookup.matches_by),
        retry_after=found.retry_after,
        evidence={"matched_by": lookup.matches_by, "pages": found.pages, "items": found.items, "calls": found.calls}
        | {name: value for name, value in details.items() if value},
    )
