"""What lies between a replica and the database or the provider: delays, and the faults of each call."""

import asyncio
from functools import partial

import orjson

from app.base.http import NeverSent, NoReply, Response
from app.store.commits import BudgetMoved, RecordTaken
from app.store.pool import STATEMENT_SECONDS, Unavailable
from app.transports.mcp.session import NeverCalled, NoResult, Tool, TurnedAway
from tests.chaos import tools
from tests.chaos.provider import Reply
from tests.simulation.loop import spawn

# In percent, before a world's own `harshness`.
COMMIT_FAULTS = {
    "failed before landing": 0.4,
    "landed unacknowledged": 0.4,
    "landed late": 0.3,
    "crash before it": 0.15,
    "crash after it": 0.3,
    "freeze after it": 0.15,
}
QUERY_FAULTS = {"failed before landing": 0.2}
CHANGES = frozenset(
    {"insert", "save", "reschedule", "park", "claim", "claim_probe", "renew", "pause", "resume", "add_aliases"}
)
LATEST_LANDING_SECONDS = 15


def delay(dice):
    """Mostly milliseconds. The long tail is what lets one request overtake another."""
    return dice.random() * (0.004 if dice.random() < 0.95 else 0.3)


def _settle(future, result, error=None):
    if future.done():
        return
    if error:
        future.set_exception(error)
    else:
        future.set_result(result)


class Database:
    def __init__(self, tables, dice, happened, harshness):
        self.tables, self._dice, self._happened, self.harshness = tables, dice, happened, harshness
        self.hung_until = 0.0
        self.statements = None
        """Make it a list to keep each statement as it lands, with its time and its result."""

    def _fault(self, method):
        kind, faults = ("commit", COMMIT_FAULTS) if method in CHANGES else ("query", QUERY_FAULTS)
        draw = self._dice.random() * 100
        for fault, percent in faults.items():
            if (draw := draw - percent * self.harshness) < 0:
                self._happened[f"{kind}: {fault}"] += 1
                return fault
        return None

    async def run(self, replica, part, method, *arguments, **options):
        """Once it is sent, a statement lands whether or not its sender is still there."""
        await replica.running()
        loop, dice, fault = asyncio.get_running_loop(), self._dice, self._fault(method)
        if fault == "crash before it":
            replica.kill()
            await replica.running()
        answer, there, back = loop.create_future(), delay(dice), delay(dice)
        there += max(self.hung_until - loop.time(), 0)
        if fault == "landed late":
            there += dice.uniform(STATEMENT_SECONDS, LATEST_LANDING_SECONDS)
        if fault in ("failed before landing", "landed unacknowledged") or there + back > STATEMENT_SECONDS:
            gives_up_in = min(there * dice.choice((0.5, 1)) + back, STATEMENT_SECONDS)
            loop.call_later(gives_up_in, _settle, answer, None, Unavailable("the database did not answer"))

        def land():
            result = error = None
            try:
                result = getattr(getattr(self.tables, part), method)(*arguments, **options)
            except (RecordTaken, BudgetMoved) as refusal:
                error = refusal
            if self.statements is not None:
                self.statements.append(
                    (self.tables.now(), part, method, arguments, options, type(error) if error else result)
                )
            if fault == "crash after it":
                replica.kill()
            elif fault == "freeze after it":
                replica.freeze()
            if method not in CHANGES and back < 0.004:
                # A timer less for most queries. What they show is then stale only by the next call's delay.
                _settle(answer, result)
            elif fault != "landed unacknowledged":
                loop.call_later(back, _settle, answer, result, error)

        if fault != "failed before landing":
            loop.call_later(there, land)
        result = await answer
        await replica.running()
        return result


class RemoteStore:
    """A replica's `Store`: `store.effects.load(…)` runs `tables.effects.load(…)` across the network."""

    def __init__(self, run):
        self._run = run

    def __getattr__(self, part):
        setattr(self, part, remote := _RemotePart(partial(self._run, part)))
        return remote


class _RemotePart:
    def __init__(self, run):
        self._run = run

    def __getattr__(self, method):
        return partial(self._run, method)


class Internet:
    def __init__(self, provider, dice):
        self._provider, self._dice, self._in_flight = provider, dice, set()
        self.down_until = 0.0

    async def exchange(self, method, target, headers, content, seconds):
        """The provider goes on with a request whose sender has given up or died."""
        if asyncio.get_running_loop().time() < self.down_until:
            raise NeverSent("could not connect")
        answering = spawn(self._answer(method, target, headers, content))
        self._in_flight.add(answering)
        answering.add_done_callback(self._in_flight.discard)
        await asyncio.wait([answering], timeout=seconds)
        answer = answering.result() if answering.done() else None
        if not isinstance(answer, Reply) or "content-encoding" in answer.headers:
            raise NoReply("no whole reply")
        return answer

    async def _answer(self, *request):
        await asyncio.sleep(delay(self._dice))
        answer = await self._provider.answer(*request)
        await asyncio.sleep(delay(self._dice))
        return answer


class HttpClient:
    """Stands in for `app.base.http.Client`, so that all which reads a reply is the gateway's own code."""

    def __init__(self, internet, replica, base_url):
        self._internet, self._replica, self._base_url = internet, replica, base_url

    async def call(self, method, url, headers, content, seconds):
        await self._replica.running()
        answer = await self._internet.exchange(method, url.removeprefix(self._base_url), headers, content, seconds)
        await self._replica.running()
        return Response(answer.status, dict(answer.headers), data=answer.content)


class ToolSession:
    """Stands in for the MCP SDK's session."""

    is_open, changes = True, 0

    def __init__(self, client, connection):
        self._client, self._connection = client, connection

    async def _request(self, method, **params):
        content = orjson.dumps({"id": 1, "method": method, "params": params})
        try:
            response = await self._client.call("POST", tools.PATH, {}, content, self._connection.timeout)
        except NeverSent as error:
            raise NeverCalled(str(error)) from None
        except NoReply as error:
            raise NoResult(str(error)) from None
        if response.status == 429:
            raise TurnedAway(429, float(response.headers["retry-after"]))
        if not response.ok:
            raise NoResult(f"the server answered {response.status}")
        return response.body["result"]

    async def tools(self):
        return [Tool(tool["name"]) for tool in (await self._request("tools/list"))["tools"]]

    async def call(self, tool, arguments):
        return await self._request("tools/call", name=tool, arguments=arguments)

    async def close(self):
        self.is_open = False
