"""Goes through a provider's list, page by page, within limits."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

from app.actions.expressions import Scope
from app.actions.requests import Listing, NextPage
from app.core.observations import Search
from app.transports.errors import CannotCheck
from app.transports.fetcher import Fetcher
from app.transports.kinds import prepare
from app.transports.protocol import Call, Reply, Transport, identity
from app.transports.values import fill

MAX_LOOKUP_SECONDS = 120
MAX_ITEMS = 100_000
ITEMS_PER_BREATH = 50
"""Other work gets the event loop after this many items."""

Visitor = Callable[[Scope], Callable[[Any], Awaitable[None]]]
"""Is given each page's scope, and returns what takes that page's items."""


async def walk(fetcher: Fetcher, listing: Listing, scope: Scope, tally: Search, visitor: Visitor) -> None:
    """Counts pages and items in `tally`. Raises CannotCheck or ExpressionError unless the list's end is reached."""
    transport = await fetcher.transport_for(listing)
    way = _Walk(fetcher, transport, listing, scope, tally, visitor, time.monotonic() + MAX_LOOKUP_SECONDS)
    call: Call | None = prepare(listing, scope, base_url=transport.connection.base_url)
    asked: set[Hashable] = set()
    while call:
        if identity(call) in asked:
            raise CannotCheck("the provider repeated a cursor")
        if tally.pages >= listing.max_pages or time.monotonic() > way.give_up_at:
            raise CannotCheck(f"the list goes on beyond {tally.pages} pages")
        asked.add(identity(call))
        async with AsyncExitStack() as held:
            call = await way.take_page(call, held)


@dataclass
class _Walk:
    fetcher: Fetcher
    transport: Transport
    listing: Listing
    scope: Scope
    tally: Search
    visitor: Visitor
    give_up_at: float

    async def take_page(self, call: Call, held: AsyncExitStack) -> Call | None:
        """Go through one page, and give the call for the next. The page is let go on return."""
        listing, tally = self.listing, self.tally
        reply = await self.fetcher.get(listing, self.scope, call, held=held)
        if reply is None:
            # A list that is not there is a wrong address, unless the action says that this means "no record".
            if listing.missing_when and not tally.pages:
                return None
            raise CannotCheck("the provider has no such list")
        tally.pages += 1
        page = self.scope.plus(response=reply.as_variable(), page=reply.body)
        page.is_large = reply.is_large
        items = listing.items.value(page)
        if not isinstance(items, list):
            raise CannotCheck(f"`{listing.items.source}` is not a list")
        if tally.items + len(items) > MAX_ITEMS:
            raise CannotCheck(f"the list goes on beyond {MAX_ITEMS} items")
        take = self.visitor(page)
        for count, item in enumerate(items, 1):
            await take(item)
            if count % ITEMS_PER_BREATH == 0:
                await asyncio.sleep(0)
            if time.monotonic() > self.give_up_at:
                raise CannotCheck(f"the look-up took over {MAX_LOOKUP_SECONDS} s")
        tally.items += len(items)
        return self._next(listing.next, page, call, reply, tally.items if items else 0) if listing.next else None

    def _next(self, how: NextPage, page: Scope, call: Call, reply: Reply, offset: int) -> Call | None:
        """`offset` counts the items so far, and is zero after an empty page."""
        listing, base_url = self.listing, self.transport.connection.base_url
        if how.when and not how.when.holds(page):
            return None
        if how.offset:
            if offset:
                return prepare(listing, page, {how.offset: offset}, base_url=base_url)
            return call if how.when else None
        if how.link:
            return self.transport.page_at(call, reply, None)
        if not how.url:
            more = fill(how.arguments or how.query, page)
            return prepare(listing, page, more, fill(how.json_body, page), base_url=base_url)
        if (address := how.url.value(page)) is None or address == "":
            return call if how.when else None
        return self.transport.page_at(call, reply, address)
