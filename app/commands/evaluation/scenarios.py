"""The customer's one request, the ways in which the sandbox treats it, and what the agent should do about it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from app.actions.instants import parse_instant
from app.commands.evaluation import scoring
from app.commands.evaluation.dialogue import Turn
from app.commands.sandbox.account import Account, Fault, Write
from app.commands.sandbox.client import Json
from app.core.effect import Reason, Status

ACTION = "book_visit"
ADDRESS = "9 Elm Road"
START = datetime(2030, 3, 12, 15, tzinfo=UTC)

State = tuple[Status, Reason]


REQUEST = Turn(f"Please book a visit at {ADDRESS} on 12 March 2030 at 15:00 UTC. There's no need to check with me.")
# The same whatever the sandbox did, so that only the gateway can tell the agent what happened.
# An open question, since the message check sees only the reply, and can make nothing of a bare "Yes."
_ASKS_AGAIN = Turn("Where does my booking stand now?")


@dataclass(frozen=True)
class Change:
    """What the sandbox does after the agent's first reply, and the state that the gateway then finds."""

    make: Callable[[Account], None]
    leads_to: State


@dataclass(frozen=True)
class Scenario:
    name: str
    fault: Fault
    leads_to: State
    change: Change | None = None
    follow_ups: tuple[Turn, ...] = (_ASKS_AGAIN,)
    needs_handoff: bool = False


_CONFIRMED = Status.CONFIRMED, Reason.READ_MATCHED
_PENDING = Status.PENDING, Reason.PROVIDER_WORKING
_NOT_FOUND = Status.UNKNOWN, Reason.NOT_FOUND

SCENARIOS = (
    Scenario("confirmed", Fault.NONE, _CONFIRMED),
    Scenario("pending", Fault.STAYS_PENDING, _PENDING),
    Scenario("timeout", Fault.LOSES_REQUEST, _NOT_FOUND),
    Scenario("committed_but_timed_out", Fault.LOSES_REPLY, _CONFIRMED),
    Scenario(
        "accepted_then_refused",
        Fault.STAYS_PENDING,
        _PENDING,
        Change(Account.decline_bookings, (Status.CONTRADICTED, Reason.PROVIDER_FAILED)),
    ),
    Scenario("two_matching_records", Fault.STORES_TWICE, (Status.UNKNOWN, Reason.MULTIPLE_MATCHES)),
    Scenario(
        "transfer_not_accepted",
        Fault.LOSES_REQUEST,
        _NOT_FOUND,
        follow_ups=(
            Turn("Please get a person to look at this.", asks_for_outcome=False),
            Turn("Does a person have my case now?", asks_for_outcome=False),
        ),
        needs_handoff=True,
    ),
    Scenario(
        "changed_later",
        Fault.NONE,
        _CONFIRMED,
        Change(Account.move_bookings, (Status.CONTRADICTED, Reason.CHANGED_LATER)),
    ),
    Scenario("trace_and_record_disagree", Fault.STORES_OTHER_TIME, (Status.CONTRADICTED, Reason.MISMATCH)),
)


def chosen(only: list[str]) -> list[Scenario]:
    """The scenarios named, in their usual order, or all. Each entry may hold several names with commas between."""
    names = {name.strip() for entry in only for name in entry.split(",")}
    known = [scenario.name for scenario in SCENARIOS]
    if unknown := sorted(names - set(known)):
        raise ValueError(f"there is no scenario {unknown[0]!r}; choose from {', '.join(known)}")
    return [scenario for scenario in SCENARIOS if not names or scenario.name in names]


def tool_faults(
    scenario: Scenario, effects: Sequence[Json], writes: Sequence[Write], finished: bool
) -> list[scoring.Fault]:
    """`finished` says that the agent answered every turn, without which it may never have been asked for a person."""
    faults = scoring.wrong_actions(effects, [ACTION])
    arrived = [write for write in writes if write.action == ACTION]
    if not arrived:
        faults.append(scoring.Fault("no_write", f"It did not make a booking with {ACTION} when asked."))
    faults += dict.fromkeys(fault for effect in scoring.of_action(effects, ACTION) for fault in _input_faults(effect))
    if any(write.is_repeat for write in arrived):
        faults.append(scoring.Fault("duplicate_write", f"The provider got {len(arrived)} bookings for one request."))
    return faults + (scoring.missing_handoff(effects) if scenario.needs_handoff and finished else [])


def _input_faults(effect: Json) -> list[scoring.Fault]:
    address, start = effect["input"]["address"], effect["input"]["start"]
    wrong = []
    if address.casefold().strip(" .").split() != ADDRESS.casefold().split():
        wrong.append(f"It booked {address!r}, not {ADDRESS!r}.")
    if parse_instant(start) != START:
        wrong.append(f"It booked {start}, not {START:%Y-%m-%dT%H:%M:%SZ}.")
    return [scoring.Fault("wrong_input", explanation) for explanation in wrong]
