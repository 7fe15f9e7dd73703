"""Agents, models and operators who do everything that the API allows, rightly and wrongly."""

import asyncio
import random

from tests.chaos.agents import Agents, request
from tests.chaos.history import (
    BOOK,
    CREATES,
    DELETE,
    FIRE,
    NOTE,
    OWN,
    PAY,
    REVISE,
    SPEND,
    TEXT,
    TOOL,
    UPDATE,
    VOID,
    Call,
)
from tests.simulation.replicas import MAX_SKEW_SECONDS
from tests.simulation.wiring import WINDOW_SECONDS

MEDDLING = {
    "cancel": 3,
    "recheck": 2,
    "resolve": 4,
    "pick": 3,
    "tell": 3,
    "cue": 1,
    "handoff": 1,
    "accept": 1,
    "release": 1,
    "close": 1,
}
RARER_STORIES = (
    "repeats over MCP",
    "retries too soon",
    "comes back later",
    "changes its mind",
    "changes its booking",
    "wants a second",
    "spends fast",
)
PAUSABLE = (PAY, TEXT, UPDATE, "restore", SPEND, DELETE, OWN, TOOL)


class People(Agents):
    def __init__(self, *arguments, meddling):
        super().__init__(*arguments)
        self._meddling, self._visits = meddling, []

    async def serve(self, number):
        dice = random.Random(f"{self._seed}/rarer/{number}")
        if dice.random() < 0.6:
            return await super().serve(number)
        story = dice.choice(RARER_STORIES)
        self._history.happened[f"story: {story}"] += 1
        return await getattr(self, f"_{story.lower().replace(' ', '_')}")(dice, f"S{number}")

    async def leave(self):
        await asyncio.gather(*self._visits)

    async def submit(self, dice, body, wait=None):
        effect = await super().submit(dice, body, wait)
        if dice.random() < self._meddling * (1 if effect.settled else 3):
            self._visits.append(asyncio.create_task(self._meddle(random.Random(dice.random()), effect)))
        return effect

    async def _meddle(self, dice, effect):
        """An operator, or another agent, works on the effect while its own agent goes on."""
        for verb in dice.choices(list(MEDDLING), list(MEDDLING.values()), k=dice.randint(1, 4)):
            await asyncio.sleep(dice.random() * dice.choice((0.01, 1, 6, 20)))
            self._history.happened[f"meddling: {verb}"] += 1
            who, body = "desk", {}
            if verb in ("cancel", "recheck", "handoff"):
                who = dice.choice(("support-agent", "night-agent", "desk"))
            elif verb == "tell":
                who, body = "support-agent", {"asserts": dice.choice(("done", "done", "failed", "differs", "unknown"))}
            elif verb == "resolve":
                body = {"outcome": dice.choice(("happened", "did_not_happen"))}
            elif verb == "pick":
                records = self._provider.records_for(effect.wish) if effect.kind in CREATES else []
                body = {"reference": dice.choice((*records, *records, f"typo-{effect.id}"))}
            await self.act(dice, verb, effect, who, **body)

    async def pause(self, dice, action, during):
        await self.ask(dice, Call("pause", about=action, who="desk"))
        await during
        await self.resume(dice, action)

    async def resume(self, dice, action):
        while await self.ask(dice, Call("resume", about=action, who="desk")) != {}:
            await asyncio.sleep(0.5)

    async def _once(self, dice, body, **how):
        """One request under a fresh key. Returns the effect that its answer showed, if any."""
        call = Call("submit", key=self.key(), body=body, **how)
        await self.ask(dice, call, dice.choice((0, 1, 3)))
        return call.effect

    async def _repeats_over_mcp(self, dice, subject):
        """A model makes up a key for each call, rewords what it asks, and moves to other conversations."""
        action, latest = dice.choice((BOOK, PAY, NOTE, NOTE, TOOL, FIRE)), None
        for turn in range(dice.randint(2, 5)):
            body = request(action, subject) | {"conversation": dice.choice((subject, subject, f"{subject}-other"))}
            how = dice.choice(("same", "same", "reworded", "different", "second", "retry"))
            if how == "reworded" and action == NOTE:
                body["input"]["amount"] = turn
            elif how == "different":
                body["input"]["wish"] = f"{subject}-{turn}"
            elif how == "second" and latest:
                body |= {"second_of": latest.id, "allow_duplicate": True}
            elif how == "retry" and latest:
                body |= {"retry_of": latest.id}
            latest = await self._once(dice, body, over_mcp=True) or latest
            await asyncio.sleep(dice.random() * dice.choice((0.01, 1, 8)))

    async def _retries_too_soon(self, dice, subject):
        """It asks again in other words, which no twin key can see through, but names the first effect."""
        action = dice.choice((BOOK, TEXT))
        customer = {"customer": {"contact": "-ada"}} if action == TEXT else {}
        first = await self._once(dice, request(action, subject) | customer)
        if first and (not first.settled or first.status == "confirmed"):
            await self._once(dice, request(action, subject, amount=1) | customer | {"retry_of": first.id})

    async def _comes_back_later(self, dice, subject):
        """Long after `duplicates.window`, it asks again for what is still unsettled, perhaps spelled another way."""
        action = dice.choice((BOOK, PAY))
        first = await self.submit(dice, request(action, subject))
        await asyncio.sleep(dice.choice((5, WINDOW_SECONDS + 5)))
        latest = await self.get(dice, first)
        if latest is not first and not latest.settled:
            await self._once(dice, request(action, subject, **dice.choice(({}, {"purse": None}))))

    async def _changes_its_mind(self, dice, subject):
        """Updates to one subject follow each other without a wait, and some are withdrawn."""

        async def updates():
            for turn in range(dice.randint(2, 4)):
                body = request(dice.choice((UPDATE, "restore")), subject, f"{subject}-{turn}")
                if dice.random() < 0.3:
                    body = request("amend", f"{subject}r", f"{subject}r-{turn}", purse=subject)
                effect = await self.submit(dice, body, wait=0)
                await asyncio.sleep(dice.random() * dice.choice((0, 0.01, 3)))
                if dice.random() < 0.3:
                    await self.act(dice, "cancel", effect, "support-agent")

        await (self.pause(dice, UPDATE, updates()) if dice.random() < 0.3 else updates())

    async def _changes_its_booking(self, dice, subject):
        """It changes or cancels the new record, perhaps before a read has shown it. It may then ask to book again."""
        began, action = self._now(), dice.choice((REVISE, VOID))
        booking = await self.submit(dice, request(BOOK, subject))
        booking = booking if booking.reference else await self.get(dice, booking, wait=1)
        if booking.reference in self._provider.records_for(booking.wish):
            await asyncio.sleep(2 * MAX_SKEW_SECONDS + dice.random() * dice.choice((0, 1, 5)))
            change = await self.submit(dice, request(action, booking.reference, f"{subject}-changed"))
            if dice.random() < 0.2:
                await self.act(dice, "cancel", change, "support-agent")
            await asyncio.sleep(dice.choice((0, 4)))
            if action == REVISE and self._now() < began + WINDOW_SECONDS / 2:
                await self._once(dice, request(BOOK, subject))

    async def _spends_fast(self, dice, subject):
        """Several spends from one purse at once, which reach different replicas."""
        bodies = [request(SPEND, f"{subject}-{at}", amount=dice.randint(40, 80), purse=subject) for at in range(4)]
        await asyncio.gather(*(self.fulfil(random.Random(dice.random()), body) for body in bodies))

    async def _wants_a_second(self, dice, subject):
        body = request(dice.choice((BOOK, PAY, NOTE)), subject)
        await self.submit(dice, body)
        await asyncio.sleep(dice.random() * dice.choice((0, 5)))
        who = dice.choice(("support-agent", "night-desk"))
        if second := await self._once(dice, body | {"allow_duplicate": True}, who=who):
            await self.follow(dice, second, body)
