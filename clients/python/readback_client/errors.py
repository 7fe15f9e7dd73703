"""What the client raises, and what a wrapped function may raise to it."""

from typing import Any


class ReadbackError(Exception):
    pass


class GatewayError(ReadbackError):
    """The gateway refused the request, which therefore stored and sent nothing."""

    def __init__(self, status: int, problem: dict[str, Any]) -> None:
        super().__init__(status, problem)
        self.status, self.problem = status, problem
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]

    def __str__(self) -> str:
        return f"{self.detail} ({self.status} {self.code})"


class Unreachable(ReadbackError):
    """No usable answer came. This never means that the request failed: it may have been carried out.

    After a submit, `key` is the idempotency key to submit again with. After a function under `performs` has run,
    `result` is what it returned.
    """

    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(message)
        self.key = key
        self.result: Any = None


class Refused(Exception):
    """For a function under `performs`: the provider answered, and certainly did not carry out the write."""


class NotSent(Exception):
    """For a function under `performs`: the write certainly never left."""
