"""Judges a probe by its HTTP status."""

from app.actions.expressions import ExpressionError, Scope
from app.actions.requests import Fetch
from app.actions.templates import as_text
from app.base.http import NeverSent, NoReply, Response
from app.base.secrets import Secrets
from app.store.pool import Unavailable
from app.transports.errors import NotReady
from app.transports.http.fetch import as_read, says_missing
from app.transports.http.link import Link
from app.transports.http.requests import prepare
from app.transports.probing import MAX_QUOTED_CHARS, NO_PROBE, Health


def judge(fetch: Fetch, scope: Scope, response: Response, sent: dict[str, str]) -> Health:
    """Raises ExpressionError if a condition cannot be applied to a 2xx."""
    seen = scope.plus(response=response.as_variable(), record=response.body)
    if response.status in (408, 429) or response.status >= 500:
        return Health.FAILED
    if response.status == 401:
        return Health.CANNOT_READ
    try:
        if fetch.throttled_when and fetch.throttled_when.holds(seen):
            return Health.FAILED
        # A 404 can be a wrong address, so it shows a working key only where the probe expects it.
        if fetch.missing_when and says_missing(fetch, seen, response, sent):
            return Health.OK
        if response.ok or response.status in fetch.accept:
            return Health.CANNOT_READ if fetch.unavailable_when and fetch.unavailable_when.holds(seen) else Health.OK
    except ExpressionError:
        if response.ok:
            raise
    return Health.CANNOT_READ if response.status == 403 else Health.FAILED


async def run(link: Link, fetch: Fetch | None, scope: Scope, secrets: Secrets) -> tuple[Health, str]:
    if fetch is None:
        return Health.NOT_CHECKED, NO_PROBE
    try:
        request = as_read(fetch, prepare(fetch, scope), link)
        response = await link.read(request)
        is_expired = link.is_refusal_of_token(response)
        health = Health.CANNOT_READ if is_expired else judge(fetch, scope, response, request.headers)
    except (NeverSent, NoReply) as error:
        return Health.UNREACHABLE, str(error)
    except (NotReady, Unavailable) as error:
        return Health.FAILED, str(error)
    cause = f"{request.method} {request.target.partition('?')[0]} answered {response.status}"
    if health is not Health.OK and response.body is not None:
        cause += f" {as_text(secrets.excerpt(response.body, MAX_QUOTED_CHARS))}"
    return health, cause
