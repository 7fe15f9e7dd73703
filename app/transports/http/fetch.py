"""Makes the requests that change nothing, and tells the provider's word from a proxy's or a cache's."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from weakref import WeakKeyDictionary

from app.actions.expressions import Scope
from app.actions.instants import parse_instant
from app.actions.parts import uses
from app.actions.requests import Fetch
from app.base.http import COMMON_HEADERS, NeverSent, NoReply, Response
from app.base.retry_after import retry_after
from app.transports.errors import CannotCheck
from app.transports.http.link import Link
from app.transports.http.requests import Prepared
from app.transports.protocol import Reading
from app.transports.values import answered

LARGE_PAGES_AT_ONCE = 1
"""A parsed page takes ten times its size in memory, and a look-up keeps it while it goes through the items."""

_ROOM: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


def _family(media_type: str) -> str:
    """`application/problem+json` and `text/json` are both JSON."""
    kind = media_type.partition(";")[0].strip().lower()
    return "html" if "html" in kind else next((family for family in ("json", "xml") if family in kind), kind)


def _expected(headers: Mapping[str, str]) -> set[str]:
    families = {_family(one) for one in headers.get("accept", COMMON_HEADERS["accept"]).split(",")}
    # A CalDAV server gives its errors in XML.
    return families | ({"json"} if "*/*" in families else set()) | ({"xml"} if "text/calendar" in families else set())


def is_providers_own(response: Response, sent: Mapping[str, str]) -> bool:
    """Whether an error reply is empty or of the type that was asked for. Any other may be a proxy's page."""
    if response.undecodable:
        return False
    if response.body is None or (isinstance(response.body, str) and not response.body.strip()):
        return True
    expected, family = _expected(sent), _family(response.headers.get("content-type", ""))
    if not isinstance(response.body, str):
        return "json" in expected
    # Text that is labelled JSON and does not parse is somebody else's, whatever its label.
    return family in expected and (family != "json" or not response.body.lstrip().startswith("<"))


def says_missing(fetch: Fetch, seen: Scope, response: Response, sent: Mapping[str, str]) -> bool:
    """Whether the provider itself says that there is no such record. Raises ExpressionError."""
    if fetch.missing_when is None:
        return response.status == 404 and 404 not in fetch.accept and is_providers_own(response, sent)
    if not fetch.missing_when.holds(seen):
        return False
    content = (("record",), ("page",), ("response", "body"), ("response", "headers"))
    if response.ok or any(uses(fetch.missing_when, *path) for path in content) or is_providers_own(response, sent):
        return True
    # Servers of XML and calendars often answer in plain text, and here the action's author vouches for the status.
    return "json" not in _expected(sent) and _family(response.headers.get("content-type", "")) == "text/plain"


def age_of(response: Response) -> int:
    """For how many seconds a cache has kept this copy."""
    ages = (age.strip() for age in response.headers.get("age", "").split(","))
    return max((int(age[:12]) for age in ages if age.isascii() and age.isdigit()), default=0)


def predates(age: int, asked_at: float, scope: Scope, not_before: float) -> bool:
    """Whether a cached copy may be older than the write, or than the request if nothing has been sent."""
    effect = scope.variables.get("effect", {})
    if moment := effect.get("sent_at") or effect.get("created_at"):
        not_before = max(not_before, parse_instant(moment).timestamp())
    # An age is rounded down to whole seconds.
    return asked_at - age - 1 < not_before


def as_read(fetch: Fetch, request: Prepared, link: Link) -> Prepared:
    """The request with the headers of every read. The action's and the connection's own come first."""
    usual = {"cache-control": "no-cache"} | ({"accept": fetch.document_type} if fetch.document_type else {})
    return replace(request, headers=usual | link.headers | request.headers)


async def get(link: Link, request: Prepared, reading: Reading) -> Response | None:
    """None if the provider says that there is no such record. Raises CannotCheck, NotReady or ExpressionError."""
    fetch, scope = reading.fetch, reading.scope
    request = as_read(fetch, request, link)
    if fetch.url and link.follow("", request.target) is None:
        raise CannotCheck("the address that the provider gave is not on the connection's origin")
    try:
        response = await link.read(request)
    except (NeverSent, NoReply) as error:
        raise CannotCheck(str(error)) from None
    reading.evidence["status"] = status = response.status
    if status == 429:
        await link.throttled(retry_after(response))
    if (status in (401, 408, 429, 499) or status >= 500) and status not in fetch.accept:
        raise CannotCheck(f"the provider answered {status}", retry_after(response), is_denied=status == 401)
    if link.is_refusal_of_token(response):
        raise CannotCheck("the provider says that the token has expired", is_denied=True)
    if (age := age_of(response)) and predates(age, reading.started_at, scope, reading.not_before):
        raise CannotCheck(f"a cache answered with a copy that is {age} s old")
    if reading.held and response.is_large:
        loop = asyncio.get_running_loop()
        await reading.held.enter_async_context(_ROOM.setdefault(loop, asyncio.Semaphore(LARGE_PAGES_AT_ONCE)))
    await response.load()
    if response.undecodable:
        cause = f"the provider answered {status} with text that is not in its declared charset"
        raise CannotCheck(cause, retry_after(response), is_denied=status == 403)
    seen = answered(scope, response)
    if fetch.throttled_when and fetch.throttled_when.holds(seen):
        await link.throttled(wait := retry_after(response))
        raise CannotCheck("the provider is throttling us", wait or 1.0)
    if says_missing(fetch, seen, response, request.headers):
        return None
    is_own = response.ok or is_providers_own(response, request.headers)
    is_record = response.ok or (status in fetch.accept and is_own and response.body is not None)
    if not is_record or (fetch.unavailable_when and fetch.unavailable_when.holds(seen)):
        reading.evidence["body"] = reading.secrets.excerpt(response.body, 500)
        cause = f"the provider answered {status} with an error"
        if not is_own and status in (404, *fetch.accept):
            cause = f"the {status} is not of the type that the read asks for, so it may be a proxy's"
        raise CannotCheck(cause, retry_after(response), is_denied=status == 403)
    return response
