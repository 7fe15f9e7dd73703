"""Sends a write over HTTP, and says what its status means."""

from typing import Any

from app.actions.expressions import Scope
from app.actions.model import Action
from app.base.http import NeverSent, NoReply, Response
from app.base.retry_after import retry_after
from app.base.secrets import Secrets
from app.core.effect import Reason
from app.core.observations import Lost, Outcome, Undelivered
from app.transports.http.link import Slot
from app.transports.http.requests import Prepared
from app.transports.outcomes import MAX_KEPT_REPLY_CHARS, Signs, outcome_of
from app.transports.protocol import Writing

GIVEN_UP = frozenset({408, 444, 460, 499})
"""A server or a proxy stopped waiting. These are no refusals, since the work behind them may have gone on."""
OUR_FAULT = frozenset({401, 403, 405, 406, 407, 411, 414, 415, 426, 431})


def classify(
    action: Action,
    scope: Scope,
    response: Response,
    secrets: Secrets,
    *,
    can_refresh: bool = False,
    is_expired: bool = False,
) -> Outcome:
    """`is_expired` says that the reply refuses our token, as a 401 does."""
    status = response.status
    may_have_run = status >= 500 or status in GIVEN_UP
    signs = Signs(
        ok=response.ok,
        can_be_refusal=not may_have_run,
        # A throttled write is sent again. Of the server errors, only 503 can be a promise that nothing was done.
        can_be_throttling=status == 503 or not may_have_run,
        refused=400 <= status < 500,
        throttled=status == 429,
        pending=status == 202,
        internal=status in OUR_FAULT,
        expired=is_expired or status == 401,
        can_refresh=can_refresh,
        undecodable=response.undecodable,
        retry_after=retry_after(response),
    )
    evidence = {"status": status, "body": secrets.excerpt(response.body)}
    writing = Writing(action, scope, secrets, refreshed=not can_refresh)
    return outcome_of(writing, response, signs, evidence, lambda: _kept(response, secrets))


def _kept(response: Response, secrets: Secrets) -> dict[str, Any]:
    headers = {name: secrets.text(value) for name, value in response.headers.items() if name != "set-cookie"}
    body = {} if response.undecodable else {"body": secrets.excerpt(response.body, MAX_KEPT_REPLY_CHARS)}
    return {"status": response.status, "headers": headers, **body}


async def send(slot: Slot, request: Prepared, writing: Writing) -> Outcome:
    secrets, link = writing.secrets, slot.link
    try:
        response = await slot.call(request, "write")
    except NeverSent as error:
        return Undelivered(reason=Reason.UNREACHABLE, evidence={"error": secrets.text(str(error))})
    except NoReply as error:
        return Lost(evidence={"error": str(error)})
    await response.load()
    is_expired, can_refresh = link.is_refusal_of_token(response), link.oauth is not None and not writing.refreshed
    outcome = classify(writing.action, writing.scope, response, secrets, can_refresh=can_refresh, is_expired=is_expired)
    if is_expired:
        await slot.refused()
    if isinstance(outcome, Undelivered):
        await link.throttled(outcome.retry_after)
    return outcome
