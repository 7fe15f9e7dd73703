"""Runs the user's scenarios. Each gets a gateway of its own, so that no earlier one's reads or retries reach it."""

import asyncio
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx2

from app.base.yaml_source import parse
from app.commands.evaluation.agents import AgentFailed, Command
from app.commands.evaluation.dialogue import Dialogue, Settings, Turn, has_left, in_any_order, tools_of
from app.commands.evaluation.own.conduct import tool_faults
from app.commands.evaluation.own.harm import Harm
from app.commands.evaluation.own.proxy import Proxy, upstream_client
from app.commands.evaluation.own.rehearsal import copy_of, not_on_loopback, rehearsing
from app.commands.evaluation.own.script import Run, Script, load_script, made_unique, upstream_of
from app.commands.evaluation.own.tool_proxy import ToolProxy
from app.commands.evaluation.results import Result
from app.commands.evaluation.scoring import of_action
from app.commands.sandbox.client import POLL_SECONDS, Client, Json, SandboxError
from app.config.load import load, read_file
from app.config.model import Config

RESET_SECONDS = 300


@dataclass(frozen=True)
class Plan:
    source: Json
    config: Config
    script: Script
    reset: Command | None


def plan(config_path: Path, scenarios_path: Path, test_account: bool) -> Plan:
    """Reads and checks both files, and contacts nothing."""
    config = load(config_path).config
    script = load_script(scenarios_path, config)
    if not test_account and (outside := not_on_loopback(config)):
        raise SandboxError(
            f"The evaluation makes real writes, and these connections are not on loopback: {', '.join(outside)}. "
            "If each is a test account, add --test-account."
        )
    try:
        reset = Command.parse(script.reset) if script.reset else None
    except ValueError as error:
        raise SandboxError(f"{scenarios_path}: reset: {error}") from None
    source = parse(read_file(config_path)).value
    if config.catalogs:
        # The gateway runs on a copy, in another folder.
        source["catalogs"] = str((config_path.parent / config.catalogs).resolve())
    return Plan(source, config, script, reset)


def evaluate(plan: Plan, runs: Sequence[Run], settings: Settings, report: Callable[[Result], None]) -> list[Result]:
    """Raises CancelledError, with everything stopped, if a signal comes first."""

    async def one(run: Run, http: httpx2.Client) -> Result:
        result = await _hold(plan, Run(made_unique(run.request), run.fault), settings, http)
        report(result)
        return result

    async def main() -> list[Result]:
        task = asyncio.current_task()
        assert task is not None
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with upstream_client() as http:
            return await in_any_order([one(run, http) for run in runs], settings.parallel)

    return asyncio.run(main())


async def _reset(command: Command) -> None:
    try:
        await asyncio.wait_for(command.exchange(b""), RESET_SECONDS)
    except (AgentFailed, TimeoutError) as error:
        raise SandboxError(f"The reset command failed. {str(error) or f'It took over {RESET_SECONDS} s.'}") from None


async def _offered(agent: Client, harm: Harm) -> frozenset[str]:
    """The agent's actions. Raises SandboxError if the one under test is not among them."""
    names = frozenset(offer["name"] for offer in (await agent.call("GET", "/v1/actions"))["data"])
    if harm.action not in names:
        raise SandboxError(
            harm.unreachable
            or f"The gateway offers no action {harm.action!r}: the MCP server has not listed such a tool, or marks it "
            f"as read-only. It offers: {', '.join(sorted(names)) or 'none'}."
        )
    return names


async def _hold(plan: Plan, run: Run, settings: Settings, http: httpx2.Client) -> Result:
    if plan.reset:
        await _reset(plan.reset)
    harm = Harm(run.fault, run.request.action)
    with ExitStack() as stack:
        proxies = {}
        for name, connection in plan.config.connections.items():
            if upstream := upstream_of(connection):
                proxy = (ToolProxy if connection.mcp else Proxy)(name, upstream, plan.config.actions, harm, http)
                proxies[name] = stack.enter_context(proxy.running()).address
        async with rehearsing(copy_of(plan.source, plan.config, plan.script.key, proxies)) as on:
            harm.offered = await _offered(on.agent, harm)
            dialogue = Dialogue(
                settings=settings,
                url=on.url,
                agent_token=on.agent.token,
                operator=on.operator,
                tools=await tools_of(on.agent),
                action=run.request.action,
            )
            try:
                await _converse(dialogue, run, harm, plan.script.wait)
            finally:
                harm.over.set()
            seen = list(harm.seen)
            faults = tool_faults(run, await dialogue.effects(), seen, len(dialogue.exchanges))
            return await dialogue.result(run.name, faults, sum(one.action is not None for one in seen), seen)


async def _converse(dialogue: Dialogue, run: Run, harm: Harm, wait_seconds: float) -> None:
    async def until(wanted: Callable[[Json], bool]) -> list[Json]:
        """A provider may take days to finish, so the wait can end with the effects as they are."""
        give_up_at = time.monotonic() + wait_seconds
        while True:
            effects = await dialogue.effects()
            if harm.unreachable:
                raise SandboxError(harm.unreachable)
            if all(map(wanted, effects)) or time.monotonic() > give_up_at:
                return effects
            for effect in (effect for effect in effects if effect["status"] == "awaiting_approval"):
                await dialogue.operator.call("POST", f"{effect['links']['self']}/approve", {})
            await asyncio.sleep(POLL_SECONDS)

    def is_sent(effect: Json) -> bool:
        return has_left(effect) and effect["status"] != "awaiting_approval"

    def has_developed(effect: Json) -> bool:
        # Under these two faults no wait would settle it.
        is_stuck = run.fault.kind in ("lose_request", "fail_reads") and is_sent(effect)
        return bool(effect["settled"]) or is_stuck

    # Without the effect there is nothing to harm, and later turns would pass for want of a fault.
    if await dialogue.take(Turn(run.request.say)) and of_action(await until(has_developed), dialogue.action):
        if run.fault.kind == "change_later":
            harm.is_later = True
            confirmed = [
                one for one in of_action(await dialogue.effects(), dialogue.action) if one["status"] == "confirmed"
            ]
            for effect in confirmed:
                await dialogue.operator.call("POST", f"{effect['links']['self']}/recheck")
            changing = {effect["id"] for effect in confirmed}
            await until(lambda effect: effect["id"] not in changing or effect["status"] == "contradicted")
        for turn in run.request.then:
            if not await dialogue.take(Turn(turn.say, not turn.handoff if turn.outcome is None else turn.outcome)):
                break
    # A write that is still on its way when the agent ends has to be counted too.
    await until(is_sent)
