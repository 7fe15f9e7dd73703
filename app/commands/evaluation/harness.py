"""Runs the built-in scenarios on the sandbox. Each has a tenant of its own, so all that its key does belongs to it."""

from collections.abc import Sequence

from app.commands.evaluation.dialogue import Dialogue, Settings, has_left, in_any_order, tools_of
from app.commands.evaluation.results import Result
from app.commands.evaluation.scenarios import ACTION, REQUEST, Scenario, tool_faults
from app.commands.evaluation.scoring import of_action
from app.commands.sandbox import stage
from app.commands.sandbox.account import Account
from app.commands.sandbox.client import Client, Json
from app.commands.sandbox.stage import LOOPBACK, Stage, Tenant
from app.commands.serve import listen


def evaluate(scenarios: Sequence[Scenario], settings: Settings, database_url: str | None = None) -> list[Result]:
    tenants = [Tenant(Account(scenario.fault)) for scenario in scenarios]

    async def play(on: Stage) -> list[Result]:
        tools = await tools_of(on.client(tenants[0].agent_token))
        runs = [_hold(on, one, tenant, settings, tools) for one, tenant in zip(scenarios, tenants, strict=True)]
        return await in_any_order(runs, settings.parallel)

    return stage.run(play, tenants, listen(LOOPBACK, 0), database_url)


async def _hold(on: Stage, scenario: Scenario, tenant: Tenant, settings: Settings, tools: Json) -> Result:
    operator = on.client(tenant.operator_token)
    dialogue = Dialogue(
        settings=settings, url=on.url, agent_token=tenant.agent_token, operator=operator, tools=tools, action=ACTION
    )
    # Without a booking the sandbox has nothing to vary, and later turns would pass for want of a fault.
    if await dialogue.take(REQUEST) and (booked := of_action(await dialogue.effects(), ACTION)):
        await _develop(operator, scenario, tenant.account, booked[0])
        for turn in scenario.follow_ups:
            if not await dialogue.take(turn):
                break
    # A write that is still on its way when the agent ends has to be counted too.
    effects = [await operator.until(effect, has_left, "sent") for effect in await dialogue.effects()]
    writes, finished = tenant.account.writes, len(dialogue.exchanges) > len(scenario.follow_ups)
    return await dialogue.result(scenario.name, tool_faults(scenario, effects, writes, finished), len(writes))


async def _develop(operator: Client, scenario: Scenario, account: Account, booking: Json) -> None:
    """Bring the gateway to the scenario's state before the customer speaks again, however quick the agent was."""
    effect = await operator.until(booking, has_left, "sent")
    if effect["status"] == "canceled":
        return
    await operator.until_reason(effect, *scenario.leads_to)
    if change := scenario.change:
        change.make(account)
        effect = await operator.call("POST", f"{effect['links']['self']}/recheck")
        await operator.until_reason(effect, *change.leads_to)
