"""Why a call to a provider gave nothing to go on. The messages hold no secret."""

from app.core.effect import Reason


class NotReady(Exception):
    """A call could not be begun."""

    def __init__(self, reason: Reason, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.reason, self.retry_after = reason, retry_after


class CannotCheck(Exception):
    """A read could not run, which proves nothing for or against."""

    def __init__(self, cause: str, retry_after: float | None = None, *, is_denied: bool = False) -> None:
        super().__init__(cause)
        self.retry_after, self.is_denied = retry_after, is_denied
