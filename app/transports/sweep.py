"""Lists a provider's recent records, whoever made them."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from app.actions.expressions import ExpressionError, Scope
from app.actions.requests import Sweep
from app.core.observations import Search
from app.transports.errors import CannotCheck
from app.transports.fetcher import Fetcher
from app.transports.pages import walk
from app.transports.values import MAX_DETAIL_CHARS, reference_of


@dataclass(frozen=True)
class Record:
    reference: str
    marker: str | None
    """The id of the effect that it says it comes from."""
    summary: str | None


async def list_records(fetcher: Fetcher, sweep: Sweep, scope: Scope) -> tuple[list[Record], str | None]:
    """The records, and why the list's end was not reached, if it was not."""
    found: dict[str, Record] = {}
    secrets = fetcher.secrets

    async def take(page: Scope, item: Any) -> None:
        seen = page.plus(item=item)
        if sweep.where and not sweep.where.holds(seen):
            return
        if (reference := reference_of(sweep.reference, seen, secrets)) is None:
            raise CannotCheck("an item has no usable reference")
        summary = None
        with suppress(ExpressionError):
            summary = secrets.text(sweep.summary.text(seen), MAX_DETAIL_CHARS) if sweep.summary else None
        found[reference] = Record(reference, reference_of(sweep.marker, seen, secrets), summary)

    try:
        await walk(fetcher, sweep, scope, Search(), lambda page: partial(take, page))
    except (CannotCheck, ExpressionError) as error:
        return list(found.values()), secrets.text(str(error))
    return list(found.values()), None
