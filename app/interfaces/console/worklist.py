"""Which of the inbox's items a view lists, in what order, and how many another view would list. Pure."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from app.base.errors import Kind, Refusal
from app.config.model import Key
from app.store.inbox import PAGE_SIZE, Item, Rank

EVERY_ACTION = "*"

Place = tuple[int, float, str]


@dataclass(frozen=True)
class Filter:
    label: str
    empty: str
    holds: Callable[[Item, Key], bool]


FILTERS = {
    "all": Filter("Needs a person", "Nothing needs a person.", lambda item, _: item.rank != Rank.WITHOUT_CASE),
    "mine": Filter("Mine", "You hold no cases.", lambda item, me: item.owner == me.name),
    "overdue": Filter("Overdue", "No case is overdue.", lambda item, _: item.rank == Rank.OVERDUE),
    "correction": Filter("Corrections owed", "No customer is owed a correction.", lambda item, _: item.correction_owed),
    "contradicted": Filter("Contradicted", "No effect is contradicted.", lambda item, _: item.status == "contradicted"),
    "approval": Filter(
        "Awaiting approval", "Nothing is awaiting approval.", lambda item, _: item.status == "awaiting_approval"
    ),
    "unknown": Filter("Unknown", "No outcome is unknown.", lambda item, _: item.status == "unknown"),
    "conversations": Filter("Conversations", "No conversation has an open case.", lambda item, _: item.action is None),
}


@dataclass(frozen=True)
class View:
    show: str = "all"
    queue: str = ""
    action: str = ""
    """By default, the actions that the key may use."""
    outage: str = ""

    def __post_init__(self) -> None:
        if self.show not in FILTERS:
            detail = f"There is no such filter. The filters are: {', '.join(FILTERS)}."
            raise Refusal(Kind.MALFORMED, "bad_filter", detail)

    @property
    def query(self) -> dict[str, str]:
        return vars(self) | {"show": "" if self.show == "all" else self.show}


@dataclass(frozen=True)
class Worklist:
    me: Key
    items: Sequence[Item]
    outages: Sequence[Item] = ()
    under: Mapping[str, str] = field(default_factory=dict)
    """For each effect that an outage accounts for, the outage's id."""

    def listed(self, view: View) -> list[Item]:
        """In no order. In the main view, an outage stands for all that it accounts for."""
        holds, me, under = FILTERS[view.show].holds, self.me, self.under
        items = [item for item in self.items if view.queue in ("", item.queue) and holds(item, me)]
        if not view.action:
            items = [item for item in items if item.action is None or me.may_use(item.action)]
        elif view.action != EVERY_ACTION:
            items = [item for item in items if item.action == view.action]
        if view.outage:
            return [item for item in items if item.action and under.get(item.id) == view.outage]
        if view.show != "all" or not self.outages:
            return items
        touched = {under.get(item.id) for item in items if item.action}
        is_narrowed = view.queue or view.action not in ("", EVERY_ACTION)
        outages = [outage for outage in self.outages if outage.id in touched or not is_narrowed]
        return outages + [item for item in items if not (item.action and item.id in under)]

    def count(self, view: View) -> str:
        items = self.listed(view)
        return f"{len(items):,}{'+' if any(item.is_cut for item in items) else ''}"


def place_of(item: Item) -> Place:
    """Work that waits comes oldest first. What asks nothing of anyone is news, and comes newest first."""
    return item.rank, -item.since if item.rank == Rank.WITHOUT_CASE else item.since, item.id


def _cursor(item: Item) -> str:
    rank, since, name = place_of(item)
    return f"{int(rank)}~{since!r}~{name}"


def _place(cursor: str) -> Place:
    try:
        rank, since, name = cursor.split("~", 2)
        return int(rank), float(since), name
    except ValueError:
        raise Refusal(Kind.MALFORMED, "bad_cursor", "The address's `after` is not a place in the inbox.") from None


@dataclass(frozen=True)
class Page:
    items: list[Item]
    start: int
    previous: str | None
    """The `after` of the page before, which is empty for the first page. None if there is no such page."""
    following: str | None


def page_of(items: Sequence[Item], after: str) -> Page:
    """A page begins after a place, so that no item is skipped when earlier ones are dealt with."""
    ordered = sorted(items, key=place_of)
    start = bisect_right(ordered, _place(after), key=place_of) if after else 0
    shown, earlier = ordered[start : start + PAGE_SIZE], start - PAGE_SIZE
    previous = None if not start else _cursor(ordered[earlier - 1]) if earlier > 0 else ""
    return Page(shown, start, previous, _cursor(shown[-1]) if start + PAGE_SIZE < len(ordered) else None)
