"""An effect's evidence in words, and its latest comparison. Retention empties an entry's data, so no key is sure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from app.core.effect import Effect, GateKind
from app.core.observations import ReadResult
from app.interfaces.console.labels import CAUSES, RESOLUTIONS, gate_of, words
from app.interfaces.errors import Problem

Evidence = dict[str, Any]

ENTRIES_PER_PAGE = 100
CHECKS = ("read", "lookup")

_REPEATED = (*CHECKS, "before")
_BEFORE = {"passed": "passed", "forbids": "forbade it", "could_not_check": "could not run"}
_FINDINGS = {
    ReadResult.UNAVAILABLE: "could not run, which proves nothing",
    ReadResult.MATCHED: "matched",
    ReadResult.UNCOMPARED: "had nothing to compare",
    ReadResult.WORKING: "showed the provider still working",
    ReadResult.FAILED: "showed that the provider failed it",
    ReadResult.DIFFERED: "differed",
    ReadResult.MISSING: "found no such record",
    ReadResult.FOUND: "found the record",
    ReadResult.NOT_FOUND: "found no record",
    ReadResult.SEVERAL: "found several records",
    ReadResult.UNPROVEN: "found a record that may not be ours",
    ReadResult.UNFINISHED: "did not finish, which proves nothing",
}
_REPLIES = {
    "accepted": "The provider accepted the write",
    "refused": "The provider refused the write",
    "not_delivered": "The write was not delivered",
    "unknown": "No clear reply came back",
}
_TITLES = {
    "recorded": "Recorded, from {by}",
    "approved": "Approved by {by}",
    "approval_needed": "Approval was asked for",
    "doubled": "It may exist twice",
    "event_replayed": "{by} replayed the event {type} to {endpoint}",
    "attempt": "Write sent to {connection}",
    "deferred": "Put off: {reason}",
    "paused": "Held by a pause",
    "resumed": "The pause ended",
    "lease_expired": "The sender never reported back",
    "restored": "Restored from a backup",
    "deadline": "The deadline passed",
    "watch_abandoned": "No longer watched, since {failed_checks} checks in a row could not run",
    "cue": "Prompted to read again",
    "superseded": "Replaced by {by}",
    "note": "{by} asked for a person",
    "handoff_requested": "Case opened in the {queue} queue",
    "handoff_accepted": "Case accepted by {by}",
    "handoff_released": "Case released by {by}",
    "handoff_overdue": "Case overdue, with no owner",
    "handoff_resolved": "Case closed",
    "operator_picked": "{by} picked the record {reference}",
    "correction_owed": "The customer is owed a correction",
}


@dataclass(frozen=True)
class Entry:
    number: int
    at: str
    title: str
    remarks: tuple[str, ...]
    quote: str | None
    """What a person or an agent wrote."""
    status: str
    data: dict[str, Any]
    is_change: bool = False
    times: int = 1
    last_at: str | None = None


def _title(kind: str, data: dict[str, Any]) -> str:
    match kind:
        case "read" | "lookup":
            return f"{'Read-back' if kind == 'read' else 'Look-up'} {_FINDINGS[data['result']]}"
        case "audit":
            return f"The search for a second record {_FINDINGS[data['result']]}"
        case "before":
            return f"The checks before the write {_BEFORE[data['result']]}"
        case "canceled" if data.get("gate"):
            return f"Stopped by {gate_of(data['gate'], data.get('name'))}"
        case "deferred" if data.get("gate"):
            return f"Held by {gate_of(data['gate'], data.get('name'))}"
        case "handoff_accepted" if data.get("owner", data["by"]) != data["by"]:
            return f"Case accepted by {data['by']}, for {data['owner']}"
        case "reply":
            return _REPLIES[data["result"]]
        case "canceled":
            return f"Canceled: {words(data['reason'])}" + (f" by {data['by']}" if data.get("by") else "")
        case "operator_resolved":
            return f"{data['by']} says that it {words(data['outcome'])}"
        case "statement":
            return "The agent told the customer" + ("" if data["supported"] else ", without support")
    return _TITLES[kind].format_map(data | {"reason": words(data.get("reason"))})


def _remarks(kind: str, data: dict[str, Any]) -> tuple[str, ...]:
    differing = [row["field"] for row in compared(data) if not row["same"]]
    remarks = [
        kind == "attempt" and data and f"{data.get('method')} {data.get('path')}",
        kind == "reply" and "status" in data and f"HTTP {data['status']}",
        kind == "operator_resolved" and "An operator's word, not a read-back",
        data.get("replay") and "A replay under the provider's idempotency key",
        data.get("performed") and f"The agent says that it made the write itself, as {data['performed']}",
        CAUSES.get(data.get("cause", "")),
        RESOLUTIONS.get(data.get("resolution", "")),
        kind == "approval_needed"
        and data.get("gate") == "budget"
        and f"Over {gate_of(GateKind.BUDGET, data.get('name'))}",
        data.get("again") and "The earlier approval does not cover it",
        kind == "canceled"
        and "left" in data
        and f"Asked for {data['amount'] or 'an unknown amount'}, with {data['left']} left",
        data.get("its_status") and f"That step is {words(data['its_status'])}",
        data.get("effects") and f"See {', '.join(data['effects'])}",
        *(f"No effect stands behind “{sentence}”" for sentence in data.get("unbacked", ())),
        differing and f"Differs in {', '.join(differing)}",
        data.get("candidates") and ", ".join(data["candidates"]),
        data.get("milestone") and f"Milestone: {data['milestone']}",
        data.get("explained_by") and f"Explained by {data['explained_by']}",
        *(data.get(name) for name in ("detail", "doubt", "error")),
        data.get("late") and "Arrived late",
    ]
    return tuple(str(remark) for remark in remarks if remark)


def _entry(evidence: Evidence) -> Entry:
    kind, data = evidence["type"], evidence["data"]
    try:
        title = _title(kind, data)
    except KeyError:
        title = words(kind).capitalize()
    quote = data.get("note") or data.get("message")
    raw = data if kind in (*_REPEATED, "audit", "attempt", "reply") else {}
    return Entry(evidence["number"], evidence["at"], title, _remarks(kind, data), quote, evidence["status"], raw)


def timeline(evidence: Sequence[Evidence]) -> list[Entry]:
    """Oldest first. A run of checks with one result is one entry, which shows the data of the last."""
    entries: list[Entry] = []
    for one in evidence:
        entry, last = _entry(one), entries[-1] if entries else None
        repeats = last and (last.title, last.remarks, last.status) == (entry.title, entry.remarks, entry.status)
        if last and repeats and one["type"] in _REPEATED:
            entries[-1] = replace(last, times=last.times + 1, last_at=entry.at, data=entry.data)
        elif last and one["type"] == "handoff_resolved" and entry.quote == last.quote:
            entries.append(replace(entry, quote=None))
        else:
            entries.append(replace(entry, is_change=last is None or last.status != entry.status))
    return entries


def last_shown(upto: str, entries: int) -> int:
    """The number of the last entry on the page that the address's `upto` asks for."""
    if upto and not re.fullmatch(r"[1-9][0-9]{0,8}", upto):
        raise Problem(400, "bad_cursor", "The address's `upto` must be the number of an entry in the timeline.")
    return min(int(upto), entries) if upto else entries


def compared(data: dict[str, Any]) -> list[dict[str, Any]]:
    return [row for call in data.get("calls", ()) for row in call.get("compared", ())]


@dataclass(frozen=True)
class Comparison:
    rows: list[dict[str, Any]]
    at: str | float | None


def comparison(effect: Effect, evidence: Sequence[Evidence]) -> Comparison | None:
    """What the latest read that ran compared. An older match must not stand beside a record that has since gone."""
    for one in reversed(evidence):
        data = one["data"]
        if one["type"] == "operator_picked":
            break
        if one["type"] == "read" and not data.get("late") and data.get("result") != ReadResult.UNAVAILABLE:
            rows = sorted(compared(data), key=lambda row: row["same"])
            return Comparison(rows, one["at"]) if rows else None
    rows = [vars(mismatch) | {"same": False} for mismatch in effect.mismatches]
    return Comparison(rows, effect.observed_at) if rows else None
