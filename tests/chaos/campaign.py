"""Runs the load and the faults, lets the gateway recover in peace, and takes down where every effect ended."""

import asyncio
import random
import time
from contextlib import suppress
from functools import partial

import orjson

from tests.chaos.agents import STORIES, Agents
from tests.chaos.clients import Clients
from tests.chaos.faults import Faults, fetch, planned
from tests.chaos.history import Standing
from tests.chaos.provider import READ_FAULTS, WRITE_FAULTS, Provider
from tests.chaos.replicas import COUNT, Replicas
from tests.chaos.server import Server
from tests.chaos.wire import BROKEN

RECOVERY_SECONDS = 120
PROGRESS_SECONDS = 30
LISTING_SECONDS = 60
LISTING_TRIES = 20

# An open case has a timer for ever, for its reminders. A write behind one that only a person can settle stays queued.
_BUSY = """
SELECT count(*) FROM effects WHERE status = 'sending'
OR (status = 'queued' AND state -> 'gate' ->> 'kind' IS DISTINCT FROM 'after') OR (next_check_at IS NOT NULL AND (
    coalesce(handoff, 'resolved') = 'resolved' OR (settled AND next_check_at < now() + interval '1 minute')))"""
_MARKS = """
SELECT 'gateway: lease ran out', count(*) FROM events WHERE type = 'lease_expired' UNION ALL
SELECT 'gateway: late reply', count(*) FROM events WHERE type = 'reply' AND data::jsonb ? 'late' UNION ALL
SELECT 'gateway: replay', count(*) FROM events WHERE type = 'attempt' AND data::jsonb ? 'replay' UNION ALL
SELECT 'gateway: found by its marker', count(*) FROM effects WHERE matched_by = 'marker' UNION ALL
SELECT 'gateway: superseded', count(*) FROM effects WHERE status = 'superseded' UNION ALL
SELECT 'gateway: confirmed', count(*) FROM effects WHERE status = 'confirmed' UNION ALL
SELECT 'effects', count(*) FROM effects"""


def required(effects, kills):
    """A run proves nothing unless its faults happened and left their marks, and work got done all the same."""
    once = [
        *(f"provider write: {fault}" for fault in WRITE_FAULTS),
        *(f"provider read: {fault}" for fault in READ_FAULTS),
        *(f"client: repeat with {which} key" for which in ("the same", "a fresh")),
        *(f"gateway: {mark}" for mark in ("lease ran out", "replay", "found by its marker", "superseded")),
        *(f"story: {story}" for story in STORIES),
        "client: retry when told it is safe",
        "client: no answer",
        "answer 409",
        "answer 503",
    ]
    return {**planned(kills), **dict.fromkeys(once, 1), "effects": effects, "gateway: confirmed": effects // 3}


async def run(history, cluster, folder, seed, effects, kills):
    history.required = required(effects, kills)
    provider = Provider(seed, history, time.time)
    async with Server(provider) as server:
        replicas = Replicas(folder, cluster.url, server.url, history)
        clients = Clients(Agents(seed, replicas, provider, history, time.time))
        progress = asyncio.create_task(_show_progress(clients, effects))
        try:
            async with asyncio.timeout(600 + effects / 10 + kills * 15):
                await asyncio.gather(*(replicas.start(number) for number in range(COUNT)))
                async with asyncio.TaskGroup() as group:
                    group.create_task(clients.run())
                    group.create_task(Faults(seed, cluster, replicas, server, clients, history).run(effects, kills))
                provider.is_calm = True
                history.final, history.inbox = await at_rest(partial(_recover, cluster.url), partial(_listed, replicas))
                history.happened.update(dict(map(tuple, await fetch(cluster.url, _MARKS))))
        finally:
            progress.cancel()
            replicas.close()


async def _show_progress(clients, effects):
    while True:
        await asyncio.sleep(PROGRESS_SECONDS)
        print(f"{min(clients.begun, effects)} of {effects} effects begun", flush=True)


async def at_rest(recover, listed):
    """The effects and the inbox, as of one moment.

    They are separate listings, and a slow read of an open case can settle an effect between the two. So the effects
    are listed on both sides of the inbox, until that gives the same twice with no work due.
    """
    for _ in range(LISTING_TRIES):
        await recover()
        effects, inbox = await listed(""), await listed("&inbox=true")
        await recover()
        if await listed("") == effects:
            return effects, [effect.id for effect in inbox]
    raise TimeoutError(f"the effects were still changing after {LISTING_TRIES} listings")


async def _recover(database_url):
    began = time.monotonic()
    while busy := (await fetch(database_url, _BUSY))[0][0]:
        if time.monotonic() - began > RECOVERY_SECONDS:
            raise TimeoutError(f"{busy} effects still had work to do after {RECOVERY_SECONDS} s of calm")
        await asyncio.sleep(1)


async def _listed(replicas, only):
    effects, after, dice = [], "", random.Random(0)
    give_up_at = time.monotonic() + LISTING_SECONDS
    while time.monotonic() < give_up_at:
        code = None
        with suppress(*BROKEN):
            code, content = await replicas.call(dice, "GET", f"/v1/effects?limit=200{only}{after}", 10, "desk")
        if code != 200:
            await asyncio.sleep(0.1)
            continue
        page = orjson.loads(content)
        effects += map(Standing.of, page["data"])
        if page["cursor"] is None:
            return effects
        after, give_up_at = f"&after={page['cursor']}", time.monotonic() + LISTING_SECONDS
    raise TimeoutError("the replicas do not list their effects")
