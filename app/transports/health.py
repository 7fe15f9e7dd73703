"""Notices that a provider is down, from this process's calls to it. Times are those of the event loop."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

EFFECTS_TO_TRIP = 5
"""One record that cannot be read is no outage, however often it is tried."""
SECONDS_TO_TRIP = 5.0
EFFECTS_TO_TRIP_SLOWLY = 2
FAILURES_TO_TRIP_SLOWLY = 10
SECONDS_TO_TRIP_SLOWLY = 60.0
REFUSALS_TO_TRIP = 3
"""A credential does not mend itself, so there is no waiting to see whether it will."""
PROBE_GAP_SECONDS = (1.0, 10.0)
"""The shortest and the longest. In between, it is a tenth of the time that the provider has been down."""


class Side(StrEnum):
    """Each fails by itself: a provider may take writes while its reads are down."""

    WRITES = "writes"
    READS = "reads"


class Trouble(StrEnum):
    UNREACHABLE = "unreachable"
    NO_REPLY = "no_reply"
    SERVER_ERRORS = "server_errors"
    CREDENTIALS = "credentials"


class Spot(NamedTuple):
    """What can be down."""

    connection: str
    realm: str
    side: Side


@dataclass
class Streak:
    """The calls that have failed since the last that did not."""

    began_at: float
    trouble: Trouble
    failures: int = 0
    effects: set[str] = field(default_factory=set)
    tenants: set[str] = field(default_factory=set)
    """Whose calls have failed, or have been kept back."""
    is_down: bool = False
    is_shared: bool = False
    """The stored outage has shown it."""
    probe_at: float = 0

    def add(self, trouble: Trouble, effect_id: str, now: float) -> None:
        self.trouble, self.failures = trouble, self.failures + 1
        if len(self.effects) < EFFECTS_TO_TRIP:
            self.effects.add(effect_id)
        if not self.is_down and self._is_enough(now - self.began_at):
            self.is_down = True
            self.put_off_probe(now)

    def _is_enough(self, seconds: float) -> bool:
        effects = len(self.effects)
        if self.trouble is Trouble.CREDENTIALS and effects >= REFUSALS_TO_TRIP:
            return True
        is_long = seconds >= SECONDS_TO_TRIP_SLOWLY and self.failures >= FAILURES_TO_TRIP_SLOWLY
        return (effects >= EFFECTS_TO_TRIP and seconds >= SECONDS_TO_TRIP) or (
            is_long and effects >= EFFECTS_TO_TRIP_SLOWLY
        )

    def put_off_probe(self, now: float) -> None:
        shortest, longest = PROBE_GAP_SECONDS
        self.probe_at = now + min(max((now - self.began_at) / 10, shortest), longest)


class Health:
    """Only what is failing has an entry, so a healthy realm costs nothing."""

    def __init__(self) -> None:
        self.streaks: dict[Spot, Streak] = {}
        self.mended: set[Spot] = set()
        """Where a call has succeeded after an outage. Whoever keeps the record of outages empties it."""

    def failed(self, spot: Spot, trouble: Trouble, tenant: str, effect_id: str, now: float) -> None:
        streak = self.streaks.get(spot) or self.streaks.setdefault(spot, Streak(now, trouble))
        streak.tenants.add(tenant)
        streak.add(trouble, effect_id, now)

    def succeeded(self, spot: Spot) -> None:
        if (streak := self.streaks.pop(spot, None)) and streak.is_down:
            self.mended.add(spot)

    def down(self, spot: Spot) -> Streak | None:
        streak = self.streaks.get(spot)
        return streak if streak and streak.is_down else None

    def affects(self, spot: Spot, tenant: str) -> None:
        if streak := self.streaks.get(spot):
            streak.tenants.add(tenant)

    def adopt(self, spot: Spot, trouble: Trouble, began_at: float, now: float) -> None:
        """Another process has found it down."""
        streak = self.streaks.setdefault(spot, Streak(began_at, trouble))
        if not streak.is_down:
            streak.is_down = streak.is_shared = True
            streak.put_off_probe(now)

    def is_probe_due(self, spot: Spot, now: float) -> bool:
        return (streak := self.down(spot)) is not None and now >= streak.probe_at

    def wait_for_probe(self, spot: Spot, tenant: str, now: float) -> float:
        """How long a repeat has to wait. If it is nothing and the provider is down, the caller is the probe."""
        if (streak := self.down(spot)) is None:
            return 0
        streak.tenants.add(tenant)
        if now < streak.probe_at:
            return streak.probe_at - now
        streak.put_off_probe(now)
        return 0
