"""One seed's world: some minutes of customers and faults, then calm until all work has ended."""

import asyncio
import random
import traceback
from contextlib import contextmanager
from unittest.mock import patch

from app.base.logs import log
from app.core.schedule import Step, next_step
from app.views.effect import view_of
from tests.chaos.actions import LIMITS
from tests.chaos.history import Call, History, Standing
from tests.chaos.provider import Provider
from tests.chaos.tools import WithTools
from tests.simulation import wiring
from tests.simulation.door import Door
from tests.simulation.loop import VirtualClock, VirtualLoop
from tests.simulation.network import Database, Internet
from tests.simulation.people import PAUSABLE, People
from tests.simulation.promises import broken_promises
from tests.simulation.replicas import Fleet
from tests.simulation.tables import Tables

CUSTOMERS = 40
BUSY_SECONDS = 90
RECOVERY_SECONDS = 300
UPSETS = {
    "replica killed": 3,
    "replica frozen": 3,
    "postgres hung": 3,
    "provider down": 2,
    "action paused": 3,
    "config edited": 3,
    "backup restored": 1,
}


class World:
    """How rough it is comes from the seed too, since some faults show only when little else goes wrong."""

    def __init__(self, seed, loop):
        self._dice = dice = random.Random(seed)
        self._loop, self.history, clock = loop, History(LIMITS), VirtualClock(loop)
        self._provider = Provider(seed, self.history, clock.now, slow_seconds=(0.5, 5, 100))
        self._provider.harshness = dice.choice((0.5, 1, 2))
        self._fleet = fleet = Fleet(dice, clock, Internet(WithTools(self._provider), dice))
        self.tables = Tables(clock.now, dice, fleet.on_timer)
        self.database = fleet.database = Database(self.tables, dice, self.history.happened, dice.choice((0, 0.5, 1, 3)))
        meddling = dice.choice((0, 0.1, 0.3))
        self._people = People(seed, Door(fleet), self._provider, self.history, clock.now, meddling=meddling)

    async def run(self):
        dice, people = self._dice, self._people
        for _ in range(dice.randint(1, 3)):
            self._fleet.start()
        rush = dice.choice((2, 20, BUSY_SECONDS))
        async with asyncio.TaskGroup() as group:
            for number in range(CUSTOMERS):
                group.create_task(_after(1 + dice.random() * rush, people.serve, number))
            for upset in dice.choices(list(UPSETS), list(UPSETS.values()), k=dice.randint(0, 10)):
                group.create_task(_after(1 + dice.random() * (rush + 10), self._upset, upset))
        await people.leave()
        self._provider.is_calm, self.database.harshness = True, 0
        await asyncio.sleep(RECOVERY_SECONDS / 5)
        # A pause that got no answer may have landed after its resume.
        for pause in self.tables.pauses.in_force("acme"):
            await people.resume(dice, pause["name"])
        await asyncio.sleep(RECOVERY_SECONDS)
        self._take_down()

    async def _upset(self, upset):
        dice, fleet, now = self._dice, self._fleet, self._loop.time()
        self.history.happened[upset] += 1
        match upset:
            case "replica killed" if fleet.up:
                dice.choice(fleet.up).kill()
            case "replica frozen" if fleet.up:
                dice.choice(fleet.up).freeze()
            case "postgres hung":
                self.database.hung_until = max(self.database.hung_until, now + dice.uniform(1, 8))
            case "provider down":
                fleet.internet.down_until = now + dice.choice((0.5, 5, 40))
            case "action paused":
                await self._people.pause(dice, dice.choice(PAUSABLE), asyncio.sleep(dice.choice((1, 20, 50))))
            case "backup restored":
                fleet.restore()
            case "config edited":
                fleet.edition = min(fleet.edition + 1, wiring.EDITIONS - 1)
                for replica in list(fleet.up):
                    replica.kill()
                    await asyncio.sleep(dice.uniform(0, 3))

    def _take_down(self):
        history, effects = self.history, self.tables.rows.values()
        history.final, history.inbox = [Standing.of(view_of(one)) for one in effects], self.tables.effects.inbox()
        history.happened["effects"] = len(effects)
        history.errors += broken_promises(self.tables, history)
        for effect in effects:
            history.calls += _events(self.tables.evidence[effect.id])
            # A write behind one that only a person can settle waits for that person.
            is_held = effect.open_handoff and effect.gate and effect.gate.kind == "after"
            if (due := next_step(effect)) and due[1] is not Step.ANNOUNCE and not is_held:
                history.errors.append(f"{effect.id} still has a {due[1]} to do after {RECOVERY_SECONDS} s of calm")


def _events(commits):
    """Each new outcome is judged as it is stored, whether or not a caller happened to ask at that moment."""
    for at, commit in commits:
        before, effect = commit.before, commit.effect
        if before and (before.status, before.reason) != (effect.status, effect.reason):
            yield Call("event", at, at, 200, Standing.of(view_of(effect)), who="endpoint")


async def _after(seconds, work, *arguments):
    await asyncio.sleep(seconds)
    await work(*arguments)


@contextmanager
def _logs_kept_in(errors):
    def failed(event, **fields):
        errors.append(f"{event} {fields}: {traceback.format_exc()}")

    def ignored(*_, **__):
        pass

    with patch.multiple(log, info=ignored, warning=ignored, exception=failed, error=failed):
        yield


def simulate(seed, statements=None):
    """Play a seed to its end. `statements` is a list that is to get all that reached the database."""
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        world = World(seed, runner.get_loop())
        errors, world.database.statements = world.history.errors, statements
        runner.get_loop().set_exception_handler(lambda _, context: errors.append(_described(context)))
        # The worker shuffles its probes with the module's own generator.
        with _logs_kept_in(errors), patch.object(random, "sample", random.Random(seed).sample):
            runner.run(world.run())
    return world


def _described(context):
    error = context.get("exception")
    return "".join(traceback.format_exception(error)) if error else context["message"]
