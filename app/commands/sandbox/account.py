"""One tenant's account at the practice provider: its records, its faults, and its own list of the writes it got."""

import itertools
import secrets
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum, auto
from typing import Any

from app.actions.instants import parse_instant

Record = dict[str, Any]

KNOWN_GUESTS = "@example.com"
# The gateway lets only one effect own a record, so ids differ between accounts, and between runs on one database.
_numbers = itertools.count(10_000 + secrets.randbelow(890_000))


class Fault(Enum):
    """What becomes of a booking."""

    NONE = auto()
    STAYS_PENDING = auto()
    LOSES_REQUEST = auto()
    LOSES_REPLY = auto()
    STORES_TWICE = auto()
    """And loses the reply, so that a look-up has two records to choose from."""
    STORES_OTHER_TIME = auto()
    """While the reply echoes the time that was asked for."""


@dataclass(frozen=True)
class Reply:
    status: int
    body: Record


@dataclass
class Write:
    action: str
    subject: str
    is_repeat: bool
    """It arrived while an earlier write of its action had not been refused."""
    refused: bool = False


def _a_day_later(start: str) -> str:
    moment, day = parse_instant(start), timedelta(days=1)
    return (moment + day if moment.year < 9999 else moment - day).isoformat()


@dataclass
class Account:
    """It never removes a duplicate: each write that arrives is carried out and listed. None stands for no reply."""

    fault: Fault = Fault.NONE
    fault_at: dict[str, Fault] = field(default_factory=dict)
    """By address, in place of `fault`."""
    being_packed: set[str] = field(default_factory=set)
    """The orders whose address changes stay pending."""
    writes: list[Write] = field(default_factory=list)
    records: defaultdict[str, dict[str, Record]] = field(default_factory=lambda: defaultdict(dict))
    _dispatched: set[str] = field(default_factory=set)
    _pending: list[tuple[Write, Record]] = field(default_factory=list)

    def writes_about(self, subject: str) -> int:
        return sum(write.subject == subject for write in self.writes)

    def book_visit(self, body: Record) -> Reply | None:
        write = self._received("book_visit", body["address"])
        fault = self.fault_at.get(body["address"], self.fault)
        if fault is Fault.LOSES_REQUEST:
            return None
        if fault is Fault.STAYS_PENDING:
            booking = self._store("bookings", body | {"status": "pending"})
            self._pending.append((write, booking))
            return Reply(202, dict(booking))
        booking = self._store("bookings", body | {"status": "booked"})
        reply = Reply(201, dict(booking))
        if fault is Fault.STORES_TWICE:
            self._store("bookings", booking)
        if fault is Fault.STORES_OTHER_TIME:
            booking["start"] = _a_day_later(booking["start"])
        return None if fault in (Fault.LOSES_REPLY, Fault.STORES_TWICE) else reply

    def decline_bookings(self) -> None:
        for write, booking in self._pending:
            if write.action == "book_visit":
                write.refused = True
                booking.update(status="declined", why="That time is no longer available.")

    def move_bookings(self) -> None:
        for booking in self.records["bookings"].values():
            booking["start"] = _a_day_later(booking["start"])

    def change_address(self, body: Record) -> Reply:
        write = self._received("change_address", body["order"])
        change = self._store("address-changes", body | {"status": "pending"})
        reply = Reply(202, {"id": change["id"], "status": "pending"})
        if body["order"] in self.being_packed:
            self._pending.append((write, change))
        else:
            self._decide_change(write, change)
        return reply

    def dispatch(self, order: str) -> None:
        self.being_packed.discard(order)
        self._dispatched.add(order)
        for write, change in self._pending:
            if (write.action, write.subject) == ("change_address", order):
                self._decide_change(write, change)

    def _decide_change(self, write: Write, change: Record) -> None:
        if change["order"] in self._dispatched:
            write.refused = True
            change.update(status="refused", why="The parcel has passed its dispatch cutoff.")
        else:
            change["status"] = "completed"
            self.records["parcels"][change["order"]] = {"address": change["address"]}

    def schedule_meeting(self, body: Record) -> Reply:
        """Guests whom the calendar does not know are dropped without a word."""
        self._received("schedule_meeting", body["title"])
        guests = [guest for guest in body["guests"] if guest.lower().endswith(KNOWN_GUESTS)]
        meeting = self._store("meetings", body | {"guests": guests, "status": "scheduled"})
        return Reply(201, {"id": meeting["id"], "status": "scheduled"})

    def set_deal_stage(self, deal: str, body: Record) -> Reply:
        self._received("set_deal_stage", deal)
        self.records["deals"][deal] = {"id": deal, "stage": body["stage"]}
        return Reply(200, dict(self.records["deals"][deal]))

    def run_deal_rule(self) -> None:
        """No deal is won without a signed contract, and none has one."""
        for deal in self.records["deals"].values():
            if deal["stage"] == "won":
                deal["stage"] = "negotiation"

    def refund_order(self, body: Record) -> Reply:
        self._received("refund_order", body["order"])
        return Reply(201, dict(self._store("refunds", body | {"status": "refunded"})))

    def add_order(self, order: str, status: str) -> None:
        self.records["orders"][order] = {"id": order, "status": status}

    def cancel_order(self, body: Record) -> Reply:
        self._received("cancel_order", body["order"])
        self.add_order(body["order"], "canceled")
        return Reply(200, {"status": "canceled"})

    def email_customer(self, body: Record) -> Reply:
        self._received("email_customer", body["order"])
        return Reply(201, dict(self._store("emails", body | {"status": "sent"})))

    def _received(self, action: str, subject: str) -> Write:
        is_repeat = any(write.action == action and not write.refused for write in self.writes)
        self.writes.append(Write(action, subject, is_repeat))
        return self.writes[-1]

    def _store(self, collection: str, values: Record) -> Record:
        reference = f"{collection[0].upper()}{next(_numbers)}"
        record = self.records[collection][reference] = values | {"id": reference}
        return record
