"""One scenario's fault: which request meets it, and what it makes of a record."""

import threading
from dataclasses import dataclass, field
from typing import Any

from app.commands.evaluation.own import traffic
from app.commands.evaluation.own.script import ProxyFault
from app.commands.evaluation.results import Seen


@dataclass
class Harm:
    """The proxies of all connections share it, and its list of requests."""

    fault: ProxyFault
    action: str
    seen: list[Seen] = field(default_factory=list)
    offered: frozenset[str] = frozenset()
    """The agent's actions. Only the running gateway knows those that `expose` adds."""
    is_later: bool = False
    """The agent has given its first reply, and the record may change."""
    unreachable: str | None = None
    sent: frozenset[str] | None = None
    """The values in the action's first write, once it has come."""
    over: threading.Event = field(default_factory=threading.Event)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def note(self, seen: Seen, body: Any) -> str:
        """The kind of fault that this request meets. Only the first write is harmed, so that a retry can succeed."""
        with self._lock:
            self.seen.append(seen)
            kind = self.fault.kind
            on_reads = kind in ("fail_reads", "alter_reads") or (kind == "change_later" and self.is_later)
            if seen.action == self.action and self.sent is None:
                self.sent = frozenset(traffic.values_in(body))
                return "none" if on_reads or kind == "change_later" else kind
            return kind if on_reads and seen.action is None and self.sent is not None else "none"

    def altered(self, record: Any) -> Any:
        for path, value in self.fault.set.items():
            record = traffic.with_value(record, path.split("."), value)
        return record if self.fault.set else traffic.altered(record, self.sent or frozenset())
