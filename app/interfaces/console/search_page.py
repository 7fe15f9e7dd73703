"""The search's page."""

from functools import partial

from fastapi import Response

from app.base.errors import Refusal
from app.core.search import MIN_CODE_CHARS, matches_of
from app.interfaces.console.visit import Visit
from app.store.digests import MAX_BEHIND
from app.store.search import Found, Search


async def show(visit: Visit) -> Response:
    query, after, problem = visit.asked("q"), visit.asked("after"), None
    try:
        found = await Search(visit.gateway.store.db, visit.caller).find(query, after)
    except Refusal as refusal:
        found, problem = Found([]), refusal
    return await visit.page(
        "search.html",
        problem,
        query=query,
        after=after,
        found=found,
        matches=partial(matches_of, query=query),
        MIN_CODE_CHARS=MIN_CODE_CHARS,
        MAX_BEHIND=MAX_BEHIND,
    )
