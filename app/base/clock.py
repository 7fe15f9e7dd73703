"""The clock, and times on the wire."""

import secrets
import time
from datetime import UTC, datetime
from functools import lru_cache

from ulid import ULID


class Clock:
    """The engine's only source of time and chance, which a simulation replaces. Waits use asyncio's timers."""

    def now(self) -> float:
        return time.time()

    def token(self) -> str:
        return secrets.token_hex(16)

    def new_id(self, prefix: str) -> str:
        """Ids sort by the time at which they were made."""
        return f"{prefix}_{ULID()}"


@lru_cache(maxsize=1024)
def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def iso_or_none(seconds: float | None) -> str | None:
    return None if seconds is None else iso(seconds)
