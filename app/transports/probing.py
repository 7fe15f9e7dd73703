"""What a probe of a connection can show."""

from enum import StrEnum

MAX_QUOTED_CHARS = 200
NO_PROBE = "add a harmless read to the connection or the action, as in `probe: {path: /me}`"


class Health(StrEnum):
    OK = "ok"
    NOT_CHECKED = "not checked"
    CANNOT_READ = "cannot read back"
    UNREACHABLE = "unreachable"
    FAILED = "failed"
