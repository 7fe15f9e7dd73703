"""An effect as the message check sees it."""

import re
from collections.abc import Mapping
from typing import Any

from app.actions.model import Action
from app.base.values import in_words
from app.core.claims import is_safe_to_retry, may_assert, milestones_ahead
from app.core.effect import Effect, Status
from app.language.check import Standing
from app.language.details import details
from app.language.sentences import say

_NOTICE = re.compile(r"\b(?:notif|send (?:updates|invit))")


def notifies(variables: Mapping[str, Any], inputs: Mapping[str, Any]) -> bool:
    """Whether a write names someone by email, and has a setting such as `notify` or `send_updates` turned on."""
    settings = [value for name, value in {**variables, **inputs}.items() if _NOTICE.search(in_words(name))]
    is_on = bool(settings) and all(value is True or value == "all" for value in settings)
    return is_on and any("@" in str(value) for value in inputs.values() if isinstance(value, list | dict))


def standing_of(
    effect: Effect, action: Action | None = None, language: str | None = None, among_others: bool = False
) -> Standing:
    intent, ahead = effect.intent, milestones_ahead(effect)
    spoken = say(effect, language, among_others=among_others)
    others = {say(effect, tag, among_others=among) for tag in {language, None} for among in (False, True)}
    return Standing(
        id=effect.id,
        attempt=effect.words.attempt,
        may_assert=frozenset(may_assert(effect)),
        say=spoken,
        also_says=tuple(sorted(others - {spoken})),
        description=f"{in_words(intent.action)}. {action.description if action else ''}",
        subject=intent.subject or "",
        reference=effect.reference,
        details=details(effect),
        owner=effect.open_handoff.owner if effect.open_handoff else None,
        notifies=notifies(action.vars if action else {}, intent.input or {}),
        milestones_reached=tuple(
            name for name in effect.rules.milestones if name not in ahead and effect.status is Status.CONFIRMED
        ),
        milestones_ahead=ahead,
        safe_to_retry=is_safe_to_retry(effect),
    )
