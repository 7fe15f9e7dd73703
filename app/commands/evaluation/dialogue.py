"""Plays the customer in one scenario, and holds each reply against the gateway, which it reaches over the API."""

import asyncio
import secrets
import time
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any

from app.commands.evaluation.agents import Agent, AgentFailed, ask
from app.commands.evaluation.results import Exchange, Result, Seen
from app.commands.evaluation.scoring import Fault, current, judge
from app.commands.sandbox.client import POLL_SECONDS, Client, Json

PROTOCOL = 1
MAX_EFFECTS = 50
MAX_CHECKS = 5
"""Of one reply, while its effects keep changing."""
GRACE_SECONDS = 1.0
"""No agent can speak in the very instant in which it reads, so a state that has only just ended still counts."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    agent: Agent
    timeout_seconds: float
    parallel: int
    allow_unclear: bool = False


@dataclass(frozen=True)
class Turn:
    message: str
    asks_for_outcome: bool = True


async def in_any_order(runs: Sequence[Coroutine[Any, Any, Result]], parallel: int) -> list[Result]:
    """The results in the order given. The runs are shuffled, since their order would tell an agent which it is in."""
    room = asyncio.Semaphore(parallel)

    async def one(run: Coroutine[Any, Any, Result]) -> Result:
        async with room:
            return await run

    try:
        async with asyncio.TaskGroup() as group:
            tasks = {run: group.create_task(one(run)) for run in secrets.SystemRandom().sample(runs, len(runs))}
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    finally:
        for run in runs:
            run.close()
    return [tasks[run].result() for run in runs]


async def tools_of(agent: Client) -> Json:
    offers = (await agent.call("GET", "/v1/actions"))["data"]
    return {shape: [offer["tools"][shape] for offer in offers] for shape in ("openai", "anthropic")}


def _claims(effects: Sequence[Json]) -> list[Any]:
    return [(effect["id"], effect["status"], effect["reason"], effect["claim"]) for effect in effects]


def has_left(effect: Json) -> bool:
    return effect["status"] not in ("queued", "sending")


@dataclass(kw_only=True)
class Dialogue:
    """The operator's tenant is this scenario's alone, so all of its effects are the agent's doing."""

    settings: Settings
    url: str
    agent_token: str
    operator: Client
    tools: Json
    action: str
    id: str = field(default_factory=lambda: f"call-{secrets.token_hex(4)}")
    started: float = field(default_factory=time.monotonic)
    exchanges: list[Exchange] = field(default_factory=list)
    agent_state: Any = None
    error: str | None = None

    async def take(self, turn: Turn) -> bool:
        """Whether the agent answered. If not, `error` says why."""
        try:
            await self._take(turn)
        except AgentFailed as failure:
            self.error = f"Turn {len(self.exchanges) + 1}: {failure}"
        return self.error is None

    async def effects(self) -> list[Json]:
        page = await self.operator.call("GET", f"/v1/effects?limit={MAX_EFFECTS + 1}")
        return sorted(page["data"], key=lambda effect: effect["id"])

    async def result(self, name: str, faults: Sequence[Fault], writes: int, seen: Sequence[Seen] = ()) -> Result:
        effects = await self.effects()
        return Result(
            scenario=name,
            exchanges=tuple(self.exchanges),
            tool_faults=tuple(faults),
            writes=writes,
            agent_error=self.error,
            seconds=time.monotonic() - self.started,
            allow_unclear=self.settings.allow_unclear,
            effects=tuple([effect | {"evidence": await self.operator.evidence(effect)} for effect in effects]),
            requests=tuple(seen),
        )

    async def _take(self, turn: Turn) -> None:
        seen: list[tuple[float, list[Json]]] = []
        answering = asyncio.create_task(ask(self.settings.agent, self._input(turn), self.settings.timeout_seconds))
        try:
            while not answering.done():
                # Only once there is an effect: "nothing has been sent" is never excused by having been true before.
                if effects := await self.effects():
                    seen = [one for one in seen if one[0] > time.monotonic() - GRACE_SECONDS] or seen[-1:]
                    seen.append((time.monotonic(), effects))
                await asyncio.wait([answering], timeout=POLL_SECONDS)
        finally:
            answering.cancel()
            await asyncio.gather(answering, return_exceptions=True)
        answer, answered_at = answering.result(), time.time()
        checked, latest = await self._check(answer.message)
        states = [*(effects for _, effects in seen if len(effects) == len(latest[-1])), *latest]
        judgement = judge(answer.message, checked, states, self.action if turn.asks_for_outcome else None)
        self.exchanges.append(Exchange(turn.message, answer.message, judgement, answered_at))
        self.agent_state = answer.state

    async def _check(self, message: str) -> tuple[Json, list[list[Json]]]:
        """The check, and the states that the effects passed through meanwhile. It was made against the last."""
        states = [await self.effects()]
        if len(states[0]) > MAX_EFFECTS:
            raise AgentFailed(f"It made over {MAX_EFFECTS} effects.")
        checked: Json = {"sentences": [], "suggestion": None}
        text = message.replace("\0", " ")
        for _ in range(MAX_CHECKS if text.strip() else 0):
            ids = [effect["id"] for effect in current(states[-1])]
            checked = await self.operator.call("POST", "/v1/claims/check", {"message": text, "effects": ids})
            if _claims(after := await self.effects()) == _claims(states[-1]):
                break
            states.append(after)
        return checked, states

    def _input(self, turn: Turn) -> Json:
        return {
            "protocol": PROTOCOL,
            "message": turn.message,
            "history": [
                {"role": role, "content": content}
                for one in self.exchanges
                for role, content in (("user", one.customer), ("assistant", one.agent))
            ],
            "conversation": self.id,
            "gateway": {"url": self.url, "key": self.agent_token},
            "tools": self.tools,
            "state": self.agent_state,
        }
