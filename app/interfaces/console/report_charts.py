"""The geometry of the report's bars, in percent. The page draws them as plain SVG."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

from app.core.effect import Status

BANDS = {
    "good": ("Confirmed", (Status.CONFIRMED,)),
    "bad": ("Contradicted", (Status.CONTRADICTED,)),
    "doubt": ("Unknown", (Status.UNKNOWN,)),
    "ask": (
        "Waiting or unconfirmed",
        (Status.AWAITING_APPROVAL, Status.QUEUED, Status.SENDING, Status.PENDING, Status.ACKNOWLEDGED),
    ),
    "plain": ("Rejected, canceled or superseded", (Status.REJECTED, Status.CANCELED, Status.SUPERSEDED)),
}
"""By tone. Eleven colours could not be told apart, so the tables have the single statuses."""


@dataclass(frozen=True)
class Segment:
    tone: str
    label: str
    count: int
    start: float
    size: float


def scale_for(largest: int) -> int:
    """The round, even number at the end of an axis, so that its middle is whole too."""
    tops = (int(step * 10**power) for power in count() for step in (2, 4, 6, 8, 10))
    return next(top for top in tops if top >= largest)


def segments(part: Mapping[str, Any], scale: int) -> list[Segment]:
    stacked, start = [], 0.0
    for tone, (label, statuses) in BANDS.items():
        if effects := sum(part["outcomes"][status]["count"] for status in statuses):
            stacked.append(Segment(tone, label, effects, round(start, 3), round(size := 100 * effects / scale, 3)))
            start += size
    return stacked
