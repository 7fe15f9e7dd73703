"""Searches a provider's list for the record of a write whose reference we never learned."""

from functools import partial
from typing import Any

from app.actions.expressions import ExpressionError, Scope, narrowed
from app.actions.parts import expressions_in
from app.actions.requests import Lookup
from app.core.observations import MAX_MATCHES, Search
from app.transports.errors import CannotCheck
from app.transports.fetcher import Fetcher
from app.transports.pages import walk
from app.transports.values import reference_of


async def search(fetcher: Fetcher, lookup: Lookup, scope: Scope) -> Search:
    found = Search()
    try:
        await walk(fetcher, lookup, scope, found, lambda page: partial(_Sieve(fetcher, lookup, page).consider, found))
    except (CannotCheck, ExpressionError) as error:
        found.obstacle = fetcher.secrets.text(str(error))
        found.retry_after = error.retry_after if isinstance(error, CannotCheck) else None
    found.calls = fetcher.trail
    return found


class _Sieve:
    """Tries the items of one page. The page is converted for CEL once, and not for each of them."""

    def __init__(self, fetcher: Fetcher, lookup: Lookup, page: Scope) -> None:
        self._fetcher, self._lookup, self._page = fetcher, lookup, page
        self._where = lookup.where.for_items(page) if lookup.where else None
        self._match = lookup.match.for_items(page)
        # A match is judged again later, and would otherwise keep its whole page in memory until then.
        judged = expressions_in([lookup.where, lookup.match, lookup.created])
        paths = [path for _, one in judged for path in one.paths if path[0] in ("page", "response")]
        self._of_the_page = narrowed(page.variables, paths)

    async def consider(self, found: Search, item: Any) -> None:
        lookup, seen = self._lookup, {"item": item}
        if lookup.where and self._where and not lookup.where.as_truth(self._where(seen)):
            return
        if lookup.fetch:
            if found.fetches >= lookup.max_fetches:
                raise CannotCheck(f"more than {lookup.max_fetches} items would have to be fetched")
            found.fetches += 1
            if (response := await self._fetcher.get(lookup.fetch, self._page.plus(**seen))) is None:
                raise CannotCheck("an item of the list could not be fetched")
            seen["record"] = response.body
        if not lookup.match.as_truth(self._match(seen)):
            return
        if (reference := reference_of(lookup.reference, self._page.plus(**seen), self._fetcher.secrets)) is None:
            raise CannotCheck("a matching item has no usable reference")
        if len(found.matches) >= MAX_MATCHES * 10:
            raise CannotCheck(f"more than {MAX_MATCHES * 10} items match")
        found.matches[reference] = self._of_the_page | seen
