"""Agents that hang up, repeat themselves under the same and under fresh keys, and believe `safe_to_retry`.

`door` takes their calls to the gateway: over HTTP in the campaign, and straight to the engine in the simulation.
"""

import asyncio
import itertools
import random
import re

import orjson

from tests.chaos.actions import TIMEOUT_SECONDS
from tests.chaos.history import BOOK, DELETE, FIRE, NOTE, OWN, PAY, SPEND, TEXT, TOOL, UPDATE, Call, Standing
from tests.chaos.provider import Reply

STORIES = {BOOK: 3, PAY: 2, TEXT: 2, NOTE: 1, UPDATE: 2, SPEND: 2, DELETE: 1, OWN: 1, TOOL: 2, FIRE: 1, "chain": 1}
"""What a customer comes for, and how often."""
CUSTOMERS_PER_PURSE = 50
SPARE_SECONDS = 5
"""How much longer than its `wait_ms` an agent waits for an answer."""
FRESH_KEY_SECONDS = 15
"""After this an agent repeats only its key, since a fresh one could fall outside `duplicates.window`."""
UNANSWERED_SECONDS = 120
MAX_RETRIES = 3
MAX_POLLS = 2
MAX_APPROVALS = 2
MAX_PERMIT_TRIES = 4
_SENT_NOTHING = re.compile(r"(sent|recorded|stored) nothing|nothing (was|is|has been) (sent|recorded|stored)", re.I)


class Agents:
    def __init__(self, seed, door, provider, history, now):
        self._seed, self._door, self._provider, self._history, self._now = seed, door, provider, history, now
        self._keys, self._own_writes = itertools.count(), set()
        self.wishes = 0

    async def serve(self, number):
        """Play one customer's story, which depends only on the seed and this number."""
        dice, subject = random.Random(f"{self._seed}/{number}"), f"S{number}"
        (story,) = dice.choices(list(STORIES), list(STORIES.values()))
        self._history.happened[f"story: {story}"] += 1
        if story == UPDATE:
            await self._updates(dice, subject)
        elif story == "chain":
            await self._chain(dice, subject)
        elif story == TEXT:
            for contact in ("-ada", "-bo")[: dice.randint(1, 2)]:
                await self.fulfil(dice, request(TEXT, subject) | {"customer": {"contact": contact}})
        elif story in (SPEND, DELETE):
            values = {"amount": dice.randint(10, 90), "purse": f"P{number // CUSTOMERS_PER_PURSE}"}
            await self.fulfil(dice, request(story, subject, **values))
        else:
            await self.fulfil(dice, request(story, subject) | ({"by_caller": True} if story == OWN else {}))

    async def _updates(self, dice, subject):
        """Two actions set one field, and the customer may come back to an earlier wish."""
        for turn in (0, 1, dice.choice((0, 2)))[: dice.randint(2, 3)]:
            await self.fulfil(dice, request((UPDATE, "restore")[turn % 2], subject, f"{subject}-{turn}"))

    async def _chain(self, dice, subject):
        first = await self.submit(dice, request(BOOK, subject), wait=0)
        second = await self.submit(dice, request(PAY, f"{subject}b") | {"after": [first.id]}, wait=0)
        self.wishes += 2
        await self.fulfil(dice, request(BOOK, f"{subject}c") | {"after": [first.id, second.id][dice.randint(0, 1) :]})

    async def fulfil(self, dice, body):
        self.wishes += 1
        effect = await self.submit(dice, body)
        for _ in range(MAX_RETRIES):
            effect = await self.follow(dice, effect, body)
            if not effect.safe_to_retry or effect.reason == "denied":
                break
            self._history.happened["client: retry when told it is safe"] += 1
            effect = await self.submit(dice, body | {"retry_of": effect.id})
        return effect

    async def follow(self, dice, effect, body):
        """Stay with an effect for a while, and return the last that was heard of it."""
        for _ in range(MAX_APPROVALS):
            if effect.status != "awaiting_approval":
                break
            await asyncio.sleep(dice.choice((0, 0.1, 1)))
            await self.act(dice, dice.choice(("approve", "approve", "approve", "deny")), effect)
            effect = await self.get(dice, effect, wait=0.2)
        if effect.kind == OWN:
            await self._write_by_itself(dice, effect)
        for _ in range(dice.randint(0, MAX_POLLS)):
            if not effect.settled:
                effect = await self.get(dice, effect, wait=1)
        return effect

    async def get(self, dice, effect, wait=0, who="support-agent"):
        call = Call("get", about=effect.id, who=who)
        await self.ask(dice, call, wait)
        return call.effect or effect

    async def act(self, dice, verb, effect, who="desk", **body):
        call = Call(verb, about=effect.id, who=who, body=body)
        await self.ask(dice, call)
        return call.effect or effect

    async def _write_by_itself(self, dice, effect):
        """Ask for the permit, at times twice at once, and make the write for each that is granted."""
        for _ in range(MAX_PERMIT_TRIES):
            tries = (self._use_permit(dice, effect) for _ in range(1 + (dice.random() < 0.2)))
            if {"accepted", "refused", "unknown"} & set(await asyncio.gather(*tries)):
                return
            await asyncio.sleep(0.5)

    async def _use_permit(self, dice, effect):
        call = Call("permit", about=effect.id)
        permit = await self.ask(dice, call)
        # An honest caller does not write under a permit that may have run out.
        if call.code != 200 or self._now() > call.asked_at + TIMEOUT_SECONDS:
            return None
        self._history.happened["client: wrote under a permit"] += 1
        content = orjson.dumps({"wish": effect.wish, "tag": permit["marker"]})
        writing = asyncio.create_task(self._provider.answer("POST", f"/{OWN}", {}, content))
        self._own_writes.add(writing)
        writing.add_done_callback(self._own_writes.discard)
        await asyncio.wait([writing], timeout=TIMEOUT_SECONDS)
        report = _report(writing.result() if writing.done() else None)
        for _ in range(dice.choice((0, 1, 1, 1, 1, 1, 2))):
            await self.act(dice, "report", effect, "support-agent", token=permit["token"], **report)
        return report["outcome"]

    async def submit(self, dice, body, wait=None):
        key, began = self.key(), self._now()
        while self._now() < began + UNANSWERED_SECONDS:
            # The longer it has gone unanswered, the longer it waits, or a starved gateway would never get through.
            spare = SPARE_SECONDS + (self._now() - began) / 2
            if dice.random() < 0.1:
                both = (self.post(dice, body, one, wait, spare) for one in (key, self._again(dice, key, began)))
                effect = next(filter(None, await asyncio.gather(*both)), None)
            else:
                effect = await self.post(dice, body, key, wait, spare)
            if effect:
                return effect
            await asyncio.sleep(dice.uniform(0.05, 0.5))
            key = self._again(dice, key, began)
        raise TimeoutError(f"{body['input']['wish']} got no answer in {UNANSWERED_SECONDS} s")

    def key(self):
        return f"key-{next(self._keys)}"

    def _again(self, dice, key, began):
        is_fresh = dice.random() < 0.4 and self._now() < began + FRESH_KEY_SECONDS
        self._history.happened[f"client: repeat with {'a fresh' if is_fresh else 'the same'} key"] += 1
        return self.key() if is_fresh else key

    async def post(self, dice, body, key, wait, spare):
        wait = dice.choice((0, 0.2, 1)) if wait is None else wait
        call, patience = Call("submit", key=key, body=body), wait + spare
        if dice.random() < 0.03:
            self._history.happened["client: impatient"] += 1
            patience = dice.uniform(0.001, 0.05)
        await self.ask(dice, call, wait, patience)
        return call.effect

    async def ask(self, dice, call, wait=0, patience=None):
        """Make the call, and put it and its answer in the history. Returns the answer's JSON."""
        call.asked_at = self._now()
        self._history.calls.append(call)
        if (answered := await self._door.make(dice, call, wait, patience or wait + SPARE_SECONDS)) is None:
            self._history.happened["client: no answer"] += 1
            return None
        call.at, (call.code, answer) = self._now(), answered
        self._history.happened[f"answer {call.code}"] += 1
        if "claim" in (view := answer.get("existing") or answer):
            call.effect = Standing.of(view)
        elif call.verb == "submit":
            call.sent_nothing = call.code < 500 or bool(_SENT_NOTHING.search(answer["detail"]))
        return answer


def request(action, subject, wish=None, **values):
    return {"action": action, "input": {"subject": subject, "wish": wish or subject, **values}}


def _report(answer):
    status = answer.status if isinstance(answer, Reply) else None
    if status in (201, 202):
        return {"outcome": "accepted", "reference": orjson.loads(answer.content)["id"]}
    return {"outcome": {422: "refused", 429: "not_sent"}.get(status, "unknown")}
