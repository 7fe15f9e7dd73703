"""What every transport's calls pass through: a connection's slots, its rate, fair turns and its health.

There is one circuit for each connection and realm, since a provider counts and fails each account by itself.
"""

import asyncio
from contextlib import suppress
from enum import Enum
from types import TracebackType
from typing import Self
from weakref import WeakValueDictionary

from app.config.model import ConnectionLimits
from app.core.effect import Reason
from app.core.observations import Accepted, Lost, Outcome, Refused, Undelivered
from app.store.pool import Unavailable
from app.store.rates import Rates
from app.transports import demand
from app.transports.demand import Need
from app.transports.errors import NotReady
from app.transports.fair import FairQueue
from app.transports.health import Health, Side, Spot, Trouble
from app.transports.rate import Rate
from app.views import metrics

PATIENCE_SECONDS = 5.0
"""How long a call waits for its turn."""


class Fault(Enum):
    """Why a call did not succeed: its label in the metrics, and what it says of the provider's health."""

    CONNECT = "connect", Trouble.UNREACHABLE
    NO_REPLY = "no_reply", Trouble.NO_REPLY
    SERVER = "http_5xx", Trouble.SERVER_ERRORS
    DENIED = "http_4xx", Trouble.CREDENTIALS
    THROTTLED = "throttled", None
    CLIENT = "http_4xx", None
    REDIRECT = "http_3xx", None


def _now() -> float:
    return asyncio.get_running_loop().time()


class Circuit:
    def __init__(self, name: str, realm: str, limits: ConnectionLimits, rates: Rates, health: Health) -> None:
        self.name, self.realm, self._health = name, realm, health
        self._rates, self._used = rates, 0
        self._waiting: FairQueue[asyncio.Future[None]] = FairQueue()
        self._pacing: asyncio.Task[None] | None = None
        self.adopt(limits)

    def adopt(self, limits: ConnectionLimits) -> None:
        """The limits may change while slots are held, when the config is loaded again."""
        key = f"{self.name} {self.realm}" if self.realm else self.name
        self._concurrency = limits.concurrency
        self._rate = Rate(key, limits.per / limits.rate, self._rates) if limits.rate else None
        if self._waiting:
            self._move_on()

    @property
    def _free(self) -> int:
        return max(self._concurrency - self._used, 0)

    def enter_at_once(self) -> bool:
        """Take a slot if that needs no wait and costs nothing of the rate. Wrap what is taken in a `Slot`."""
        if self._rate or self._waiting or not self._free:
            return False
        self._used += 1
        return True

    async def enter(self, side: Side) -> None:
        """Take a slot, in the turn of the present demand. Wrap it in a `Slot`. Raises NotReady or Unavailable."""
        wanted, spot = demand.current(), Spot(self.name, self.realm, side)
        if wanted.is_repeat and (wait := self._health.wait_for_probe(spot, wanted.tenant, _now())):
            raise NotReady(Reason.UNREACHABLE, f"the connection's {side} are down, so only a probe is tried", wait)
        if self.enter_at_once():
            return
        try:
            await self._wait_turn(wanted.tenant, wanted.need, wanted.patience or PATIENCE_SECONDS)
        except NotReady:
            wanted.was_held = True
            raise

    async def _wait_turn(self, tenant: str, need: Need, patience: float) -> None:
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.add(tenant, need, turn)
        self._move_on()
        try:
            await asyncio.wait([turn], timeout=patience)
        except asyncio.CancelledError:
            if turn.done() and not turn.exception():
                self.leave()
            raise
        finally:
            self._waiting.discard(tenant, need, turn)
        if not turn.done():
            limit = "rate" if self._rate and self._free else "concurrency"
            raise NotReady(Reason.THROTTLED, f"the connection's {limit} limit is reached")
        turn.result()

    def leave(self) -> None:
        self._used -= 1
        if self._waiting:
            self._move_on()

    def _move_on(self) -> None:
        if self._rate is None:
            while self._waiting and self._free:
                self._admit()
        elif self._pacing is None or self._pacing.done():
            self._pacing = asyncio.create_task(self._pace())

    def _admit(self) -> None:
        if self._waiting and self._free:
            self._used += 1
            self._waiting.take().set_result(None)

    async def _pace(self) -> None:
        """A moment of the rate goes to whoever is next when it comes, so a newcomer is not behind a long backlog."""
        while (rate := self._rate) and (wanted := min(len(self._waiting), self._free)):
            try:
                delay = await rate.pace(wanted, PATIENCE_SECONDS, self._admit)
            except Exception as error:
                while self._waiting:
                    self._waiting.take().set_exception(error)
                return
            while delay is not None and self._waiting:
                refusal = NotReady(Reason.THROTTLED, "the connection's rate limit is reached", delay)
                self._waiting.take().set_exception(refusal)

    async def throttled(self, seconds: float | None) -> None:
        """Where the config says that calls share a limit, one call's Retry-After holds for them all."""
        if self._rate and seconds:
            with suppress(Unavailable):
                await self._rate.pause(seconds)

    def report(self, side: Side, trouble: Trouble | None) -> None:
        """Count one try of the present demand for or against the provider's health."""
        spot = Spot(self.name, self.realm, side)
        if trouble is None:
            self._health.succeeded(spot)
        else:
            wanted = demand.current()
            self._health.failed(spot, trouble, wanted.tenant, wanted.effect_id, _now())


class Circuits:
    """A circuit lasts while a link or a slot holds it, so a link that is made anew shares the old one's slots."""

    def __init__(self, rates: Rates) -> None:
        self._rates, self.health = rates, Health()
        self._live: WeakValueDictionary[tuple[str, str], Circuit] = WeakValueDictionary()

    def of(self, name: str, realm: str, limits: ConnectionLimits) -> Circuit:
        if (circuit := self._live.get((name, realm))) is None:
            circuit = self._live[name, realm] = Circuit(name, realm, limits, self._rates, self.health)
        circuit.adopt(limits)
        return circuit


class Slot:
    """The right to make one call, which ends within `timeout`. Use it as a context manager, or release it."""

    def __init__(self, circuit: Circuit, timeout: float) -> None:
        self.circuit, self.timeout = circuit, timeout
        self._held = True

    def release(self) -> None:
        if self._held:
            self._held = False
            self.circuit.leave()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.release()

    def called(self, purpose: str, seconds: float, fault: Fault | None) -> None:
        """A transport says this after each call, whose purpose is `read` or `write`."""
        metrics.provider_call(self.circuit.name, purpose, seconds)
        if fault:
            metrics.provider_error(self.circuit.name, purpose, fault.value[0])
        if purpose == "read" and fault is not Fault.THROTTLED:
            self.circuit.report(Side.READS, fault.value[1] if fault else None)

    def wrote(self, outcome: Outcome) -> None:
        """A write's health goes by its outcome, since some providers refuse a credential with a 200."""
        match outcome:
            case Accepted() | Refused(internal=False):
                self.circuit.report(Side.WRITES, None)
            case Refused():
                self.circuit.report(Side.WRITES, Trouble.CREDENTIALS)
            case Lost(reason=reason):
                self.circuit.report(
                    Side.WRITES, Trouble.NO_REPLY if reason is Reason.NO_REPLY else Trouble.SERVER_ERRORS
                )
            case Undelivered(reason=Reason.UNREACHABLE):
                self.circuit.report(Side.WRITES, Trouble.UNREACHABLE)
