"""Reads a moment in time from the spellings that providers use."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

# As seconds this is the year 5138, and as milliseconds 1973.
_MILLISECONDS_FROM = 1e11
_UNIX_TIME = re.compile(r"\d{9,14}(\.\d+)?")


def parse_instant(value: Any) -> datetime:
    """ISO 8601 or RFC 2822 with an offset, or Unix seconds or milliseconds. Raises ValueError for anything else."""
    try:
        if isinstance(value, str) and _UNIX_TIME.fullmatch(value):
            value = float(value)
        if isinstance(value, int | float) and not isinstance(value, bool):
            return datetime.fromtimestamp(value / 1000 if value >= _MILLISECONDS_FROM else value, UTC)
        if isinstance(value, str):
            text = value.strip().upper()
            moment = datetime.fromisoformat(text) if text[:4].isdigit() else parsedate_to_datetime(text)
            if moment.tzinfo is not None:
                return moment.astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        pass
    raise ValueError("the value is not a time with an offset")
