"""An outage as people see it: which cases it accounts for, and the messages at its start and its end."""

from dataclasses import asdict, dataclass
from typing import Any

from app.base.clock import iso, iso_or_none
from app.core.effect import Cause, Effect, Reason

_TROUBLES = {
    "unreachable": "it cannot be reached",
    "no_reply": "it does not answer",
    "server_errors": "it answers with errors",
    "credentials": "it refuses the gateway's credentials or setup",
}
_FAILED_WRITES = frozenset(
    {
        Reason.UNREACHABLE,
        Reason.CREDENTIALS_UNAVAILABLE,
        Reason.SEND_EXPIRED,
        Reason.GATEWAY_MISCONFIGURED,
        Reason.NO_REPLY,
        Reason.UNCLEAR_REPLY,
        Reason.NOT_FOUND,
        Reason.NOT_VISIBLE,
    }
)


@dataclass(frozen=True, kw_only=True)
class Outage:
    id: str
    connection: str
    realm: str
    reads: bool
    writes: bool
    trouble: str
    told: list[str]
    """The tenants whose effects it has touched. No other learns of it."""
    began_at: float
    recovered_at: float | None
    """A call has succeeded. The outage ends once that has lasted, and the reads that it held up have been made."""

    @property
    def side(self) -> str:
        return "reads and writes" if self.reads and self.writes else "reads" if self.reads else "writes"


@dataclass(frozen=True)
class Counts:
    """Of one tenant's effects on the connection. The last two count from the outage's start."""

    unsettled: int
    open_cases: int
    closed_cases: int
    not_sent: int


def covers(outage: Outage, effect: Effect) -> bool:
    """Whether the outage accounts for the effect's case. A contradiction, say, is news of its own."""
    intent, handoff = effect.intent, effect.open_handoff
    if not handoff or handoff.requested_at < outage.began_at or intent.tenant not in outage.told:
        return False
    if outage.realm not in ("", intent.realm) or handoff.cause not in (Cause.DEADLINE, Cause.BAD_NEWS):
        return False
    is_read_there = outage.connection in (intent.connection, *effect.rules.read_connections)
    if outage.reads and is_read_there and (not effect.settled or effect.reason is Reason.SEND_EXPIRED):
        return True
    return outage.writes and intent.connection == outage.connection and effect.reason in _FAILED_WRITES


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def _minute(at: float) -> str:
    return f"{iso(at)[:16].replace('T', ' ')} UTC"


def sentence(outage: Outage) -> str:
    if outage.recovered_at is not None:
        return f"The connection {outage.connection} has been working again since {_minute(outage.recovered_at)}."
    return (
        f"The {outage.side} of the connection {outage.connection} have been failing since {_minute(outage.began_at)}: "
        f"{_TROUBLES[outage.trouble]}."
    )


def announcement_of(outage: Outage, counts: Counts, *, has_ended: bool) -> dict[str, Any]:
    if has_ended:
        tally = (
            f"Since the outage began at {_minute(outage.began_at)}: {_count(counts.closed_cases, 'case')} closed, and "
            f"{_count(counts.not_sent, 'write')} rejected or canceled. "
            f"Now: {_count(counts.open_cases, 'case')} open, and {_count(counts.unsettled, 'effect')} unsettled."
        )
    else:
        tally = (
            f"So far: {_count(counts.unsettled, 'effect')} unsettled, and {_count(counts.not_sent, 'write')} rejected "
            "or canceled. The cases that it causes go to the inbox, with no message for each."
        )
    about = {name: getattr(outage, name) for name in ("id", "connection", "reads", "writes", "trouble")}
    times = {"began_at": iso(outage.began_at), "recovered_at": iso_or_none(outage.recovered_at)}
    return {
        "outage": about | times,
        "counts": asdict(counts),
        "text": f"{sentence(outage)}\n{tally}",
        "path": "/console",
    }
