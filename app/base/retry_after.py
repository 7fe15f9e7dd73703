"""How long the other side has asked us to wait."""

import math
import time
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime

from app.base.http import Response

LONGEST_RETRY_AFTER_SECONDS = 86400.0


def bounded_delay(seconds: float) -> float | None:
    return min(max(seconds, 0.0), LONGEST_RETRY_AFTER_SECONDS) if math.isfinite(seconds) else None


def _http_date(text: str) -> float | None:
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None


def retry_after(response: Response) -> float | None:
    """A date is counted from the provider's own `Date`, since its clock may differ from ours."""
    if (value := response.headers.get("retry-after")) is None:
        return None
    with suppress(ValueError):
        return bounded_delay(float(value))
    if (at := _http_date(value)) is None:
        return None
    return bounded_delay(at - (_http_date(response.headers.get("date", "")) or time.time()))
