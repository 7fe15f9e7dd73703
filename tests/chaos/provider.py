"""A provider that misbehaves by the seed, and keeps its own record of what it really did. It does no I/O."""

import asyncio
import random
from bisect import bisect
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import unquote

import orjson

from tests.chaos.actions import TIMEOUT_SECONDS
from tests.chaos.history import CREATES, FIRE, PAY, Read, Write


class Reply(NamedTuple):
    status: int
    content: bytes = b""
    headers: dict[str, str] = {"content-type": "application/json"}


def reply(status, body=b"", headers=None):
    content = body if isinstance(body, bytes) else orjson.dumps(body)
    return Reply(status, content, {"content-type": "application/json"} | (headers or {}))


# In percent.
WRITE_FAULTS = {
    "throttled": 4,
    "refused": 2,
    "dropped": 3,
    "error_before": 1,
    "reply_lost": 4,
    "reply_late": 1,
    "applied_late": 1,
    "error_after": 2,
    "garbage": 3,
    "lagging": 3,
    "slow_to_finish": 2,
    "refused_late": 2,
    "reverted": 2,
    "kept_wrong": 1,
    "behind_proxy": 1,
    "cached": 1,
    "latin_1": 1,
}
NOT_APPLIED = ("throttled", "refused", "dropped", "error_before")
UNFINISHED = ("slow_to_finish", "refused_late")
READ_FAULTS = {"throttled": 2, "error": 2, "dropped": 2, "garbage": 2}
_ODDS = {
    kind: ([*faults, "sound"], list(accumulate(faults.values())))
    for kind, faults in (("write", WRITE_FAULTS), ("read", READ_FAULTS))
}
HANG_UP = None
NOT_HTTP = b"this is not HTTP\r\n\r\n"
GARBAGE = (
    reply(200, b"<html>Service is healthy</html>"),
    reply(200, b'{"id": "R'),
    reply(200, b"\x00\xff\xfe"),
    reply(200, b"{}"),
    reply(200, b"[]"),
    reply(200, b"not gzip", {"content-encoding": "gzip"}),
    reply(302, headers={"location": "/elsewhere"}),
    NOT_HTTP,
)
BROKEN_ORDER = (*GARBAGE[-3:], reply(502, b"<html>Bad gateway</html>"))
"""Any 200 at an order's address says that the order is there, so it is no fault that a gateway could see."""
THROTTLED = reply(429, {"error": "slow down"}, {"retry-after": "1"})
MISSING = reply(404, {"error": "There is no such record"})
MISLEADING = {
    "behind_proxy": reply(404, b"<html>No route to this host</html>", {"content-type": "text/html"}),
    "cached": reply(200, {"state": "done", "wish": "yesterday's"}, {"age": "86400"}),
}
LAG_SECONDS = 0.5
MISLEADING_SECONDS = 2.5
"""Longer than `timing.settle`."""


@dataclass(slots=True)
class Record:
    write: Write
    wish: str | None
    visible_at: float
    finished_at: float
    earlier: "Record | None"
    """What a lagging read of an updated record still shows."""
    is_gone: bool = False


class Provider:
    def __init__(self, seed, history, now, slow_seconds=(LAG_SECONDS,)):
        self._seed, self._history, self._now, self._slow_seconds = seed, history, now, slow_seconds
        self._records, self._lists, self._by_key, self._ships_at = {}, defaultdict(list), {}, {}
        self._calls = Counter()
        self.is_calm = False
        self.harshness = 1
        """Multiplies the odds of every fault."""
        self.on_write = None
        """Called once, with the replica whose write is the next to arrive."""

    async def answer(self, method, target, headers, content):
        """A `Reply`, `NOT_HTTP` or `HANG_UP`."""
        if method == "GET":
            return self._read(target, headers)
        return await self._write(target, headers, orjson.loads(content))

    def records_for(self, wish):
        """What a person finds who searches the provider's own pages."""
        return self._lists[wish]

    def _draw(self, kind, about):
        """A call's fate depends on the seed and on what it is about, and not on the order in which calls arrive."""
        self._calls[kind, about] += 1
        dice = random.Random(f"{self._seed}/{kind}/{about}/{self._calls[kind, about]}")
        fates, bounds = _ODDS[kind]
        fate = "sound" if self.is_calm else fates[bisect(bounds, dice.random() * 100 / self.harshness)]
        if fate != "sound":
            self._history.happened[f"provider {kind}: {fate}"] += 1
        return fate, dice

    async def _write(self, target, headers, body):
        _, kind, *subject = target.split("/")
        fate, dice = self._draw("write", body["wish"])
        fate = "sound" if fate in UNFINISHED and (kind not in CREATES or kind == FIRE) else fate
        if (strike := self.on_write) and "x-replica" in headers:
            self.on_write = None
            strike(int(headers["x-replica"]))
        if fate == "applied_late":
            await asyncio.sleep(TIMEOUT_SECONDS + 2)
        write = Write(self._now(), body["tag"], kind, body["wish"], fate)
        self._history.writes.append(write)
        key = headers.get("idempotency-key") if kind == PAY else None
        name = self._by_key.get(key)
        if name is None and fate not in NOT_APPLIED:
            name = self._apply(write, subject[0] if subject else f"R{len(self._history.writes)}", dice)
            if key:
                self._by_key[key] = name
        if fate == "reply_late":
            await asyncio.sleep(TIMEOUT_SECONDS + 0.5)
        match fate:
            case "throttled":
                return THROTTLED
            case "refused" if name is None:
                return reply(422, {"error": "That is not possible"})
            case "dropped" | "reply_lost":
                return HANG_UP
            case "error_before" | "error_after":
                return reply(dice.choice((408, 499, 500, 502, 503)), {"error": "Nothing was done"})
            case "garbage":
                return dice.choice(GARBAGE)
        return reply(202 if fate in UNFINISHED else 201, {"id": name})

    def _apply(self, write, name, dice):
        finished_at = write.at + dice.choice(self._slow_seconds) if write.fate in UNFINISHED else write.at
        write.record, write.is_wrong = name, write.fate == "kept_wrong"
        write.failed_at = finished_at if write.fate == "refused_late" else None
        self._records[name] = Record(
            write,
            wish="something else" if write.is_wrong else write.wish,
            visible_at=write.at + LAG_SECONDS if write.fate == "lagging" else write.at,
            finished_at=finished_at,
            earlier=self._records.get(name),
        )
        self._lists[write.wish].append(name)
        return name

    def _visible(self, name, now):
        record = self._records.get(name)
        while record and now < record.visible_at:
            record = record.earlier
        return None if record is None or record.is_gone else record

    def _read(self, target, headers):
        path, _, start = target.partition("?from=")
        _, shelf, name = unquote(path).split("/")
        read = Read(self._now(), headers["x-effect"], "fault")
        self._history.reads.append(read)
        latest = self._records.get(name)
        fate, dice = self._draw("read", f"{shelf}/{latest.write.wish if latest else name}")
        if fate != "sound":
            garbage = dice.choice(BROKEN_ORDER if shelf == "orders" else GARBAGE)
            return {"throttled": THROTTLED, "error": reply(500), "dropped": HANG_UP}.get(fate, garbage)
        if latest and latest.write.fate in MISLEADING and read.at < latest.write.at + MISLEADING_SECONDS:
            return MISLEADING[latest.write.fate]
        if shelf == "lists":
            return self._page(read, name, int(start or 0))
        if "x-step" in headers:
            return self._order(read, name, dice)
        return self._record(read, name, dice) if shelf == "records" else self._deletion(read, name, dice)

    def _page(self, read, wish, start):
        """One row a page, and a stranger's first."""
        read.shown = "listed"
        ours = [record.write for name in self._lists[wish] if (record := self._visible(name, read.at))]
        rows = [
            {"id": "R0", "tag": "a stranger's", "wish": "a stranger's", "created": read.at},
            *({"id": write.record, "tag": write.effect, "wish": wish, "created": write.at} for write in ours),
        ]
        return reply(200, {"rows": rows[start : start + 1], "more": start + 1 < len(rows), "from": start + 1})

    def _order(self, read, name, dice):
        """An order may ship while its deletion waits."""
        ships_at = self._ships_at.setdefault(name, read.at + dice.choice((0, 0.5, 3, *[86400] * 5)))
        is_deleted = (record := self._visible(name, read.at)) and record.wish == record.write.wish
        read.shown = "open" if read.at < ships_at and not is_deleted else "closed"
        return MISSING if is_deleted else reply(200, {"open": read.shown == "open"})

    def _deletion(self, read, name, dice):
        record = self._visible(name, read.at)
        read.shown, read.record, read.wish = "done", name, record and record.wish
        if record and record.wish == record.write.wish:
            _revert_if_fated(record, dice, read.at)
            return MISSING
        return reply(200, {"open": True})

    def _record(self, read, name, dice):
        read.shown, read.record = "missing", name
        if (record := self._visible(name, read.at)) is None:
            return MISSING
        write, read.wish = record.write, record.wish
        read.shown = "working" if read.at < record.finished_at else "done" if write.failed_at is None else "failed"
        content = orjson.dumps({"id": name, "state": read.shown, "wish": f"é{record.wish}"})
        _revert_if_fated(record, dice, read.at)
        if write.fate == "latin_1":
            return reply(200, content.decode().encode("latin-1"), {"content-type": "application/json; charset=latin1"})
        return reply(200, content)


def _revert_if_fated(record, dice, now):
    """Straight after the first read that shows it, so that only a watch can tell."""
    write = record.write
    if write.fate != "reverted" or write.reverted_at is not None:
        return
    how = dice.choice(("changed", "gone", "failed")) if write.kind in CREATES else "changed"
    write.reverted_at, record.is_gone = now, how == "gone"
    if how == "changed":
        record.wish = "something else"
    elif how == "failed":
        write.failed_at = now
