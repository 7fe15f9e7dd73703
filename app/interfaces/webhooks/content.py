"""Reads which effects a webhook names. Nothing else in it is used, and nothing in it is stored."""

from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from app.actions.expressions import Expression, ExpressionError, Scope
from app.actions.model import Action
from app.actions.templates import as_text
from app.base.values import BadJson, clean, parse_tolerantly
from app.interfaces.webhooks.signatures import Inbound, form_fields

MAX_NAMES = 1000
MAX_NAME_CHARS = 1000


class Names(NamedTuple):
    references: list[str]
    ids: list[str]
    subjects: list[str]


def _form(text: str) -> dict[str, str]:
    with suppress(ValueError):
        return {clean(name): clean(value) for name, value in form_fields(text)}
    return {}


def _body(inbound: Inbound) -> Any:
    text = inbound.body.decode(errors="replace")
    with suppress(BadJson):
        return parse_tolerantly(text)
    if not inbound.header("content-type").lower().startswith("application/x-www-form-urlencoded"):
        return None
    form = _form(text)
    if list(form) == ["payload"]:
        # GitHub's default, and Slack's interactions: the JSON is the one field of a form.
        with suppress(BadJson):
            return parse_tolerantly(form["payload"])
    return form


def as_variable(inbound: Inbound) -> dict[str, Any]:
    headers = {name: clean(value) for name, value in inbound.headers.items()}
    return {"headers": headers, "query": _form(urlsplit(inbound.url).query), "body": _body(inbound)}


def slack_challenge(body: Any) -> str | None:
    """What Slack asks to have repeated before it sends events to an address."""
    is_asked = isinstance(body, dict) and body.get("type") == "url_verification"
    return challenge if is_asked and isinstance(challenge := body.get("challenge"), str) else None


def _texts(expression: Expression | None, scope: Scope) -> list[str]:
    try:
        found = expression.value(scope) if expression else []
    except ExpressionError:
        # One address gets all of a provider's kinds of event, and most lack the field.
        return []
    values = found[:MAX_NAMES] if isinstance(found, list) else [found]
    texts = (as_text(value) for value in values if isinstance(value, str | int | float) and not isinstance(value, bool))
    return list(dict.fromkeys(clean(text) for text in texts if 0 < len(text) <= MAX_NAME_CHARS))


def names_in(webhook: dict[str, Any], action: Action) -> Names:
    if (cues := action.webhook) is None:
        return Names([], [], [])
    scope = Scope(webhook=webhook, vars=action.vars)
    return Names(_texts(cues.references, scope), _texts(cues.effects, scope), _texts(cues.subjects, scope))
