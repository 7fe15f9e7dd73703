"""Takes the callers' requests to a replica's engine, as the REST routes and the MCP server do."""

import asyncio
from functools import partial

from app.base.errors import Refusal
from app.core import corrections, findings
from app.core.claims import may_assert
from app.core.twins import MODELS_MEMORY_SECONDS
from app.engine.planning import Submission
from app.interfaces.errors import problem_of
from app.store.pool import Unavailable
from app.views.effect import view_of
from app.views.schemas import EffectRequest, ReportRequest
from tests.simulation.loop import spawn
from tests.simulation.network import delay
from tests.simulation.wiring import key_of

NOTE = "A note"


class Door:
    def __init__(self, fleet):
        self._fleet = fleet

    async def make(self, dice, call, wait_seconds, patience):
        """Returns the code and the JSON, or None if no answer came. A request goes on after its caller has left."""
        if not self._fleet.up:
            return None
        replica, answer = dice.choice(self._fleet.up), asyncio.get_running_loop().create_future()
        call.edition = replica.edition
        serving = spawn(self._serve(replica, call, wait_seconds, answer, delay(dice), delay(dice)), replica)
        await asyncio.wait([answer, serving], timeout=patience, return_when=asyncio.FIRST_COMPLETED)
        return None if answer.cancel() else answer.result()

    async def _serve(self, replica, call, wait_seconds, answer, there, back):
        await asyncio.sleep(there)
        await replica.running()
        engine, submitted = replica.engine, None
        replica.requests += 1
        replica.poll_for_waiters()
        try:
            if call.verb == "submit":
                submitted = await _submit(engine, call, wait_seconds)
                reply = 202, view_of(submitted[1])
            else:
                reply = 200, await _act(engine, call, wait_seconds)
        except Refusal as refusal:
            reply = problem_of(refusal).status, {"detail": refusal.detail, **refusal.extra}
        except Unavailable:
            reply = 503, {"detail": "The database did not answer. This request sent nothing."}
        finally:
            replica.requests -= 1
        await asyncio.sleep(back)
        await replica.running()
        if not answer.done():
            answer.set_result(reply)
            if submitted:
                engine.submissions.answered(*submitted)


async def _submit(engine, call, wait_seconds):
    """While an action is being renamed, a caller whose request is refused tries the other name."""
    try:
        return await _submit_as(call.body["action"], engine, call, wait_seconds)
    except Refusal as refusal:
        if call.body["action"] != "book" or problem_of(refusal).status != 422:
            raise
    return await _submit_as("reserve", engine, call, wait_seconds)


async def _submit_as(action, engine, call, wait_seconds):
    body = call.body | {"action": action}
    submission = Submission(
        caller=key_of(call.who),
        key=call.key,
        second_of=body.pop("second_of", None),
        request=EffectRequest.model_validate(body),
        memory=MODELS_MEMORY_SECONDS if call.over_mcp else None,
    )
    return submission, (await engine.submissions.submit(submission, wait_seconds)).effect


async def _act(engine, call, wait_seconds):
    caller, about, body, acts = key_of(call.who), call.about, call.body, engine.acts
    match call.verb:
        case "pause":
            return await engine.pauses.pause(caller, "action", about, NOTE) or {}
        case "resume":
            return await engine.pauses.resume(caller, "action", about) or {}
        case "permit":
            return vars(await engine.permits.permit(caller, about))
        case "get":
            effect = await engine.effects.get(caller, about, wait_seconds)
        case "report":
            effect = await engine.permits.report(caller, about, ReportRequest.model_validate(body))
        case "resolve":
            effect = await acts.resolve(caller, about, body["outcome"] == "happened", NOTE)
        case "pick":
            effect = await acts.pick(caller, about, body["reference"])
        case "tell":
            await engine.ledger.apply(await engine.effects.get(caller, about), partial(_told, body["asserts"]))
            return {}
        case "cue":
            await engine.ledger.apply(
                await engine.effects.get(caller, about), lambda e, now: findings.cue(e, "hook", now)
            )
            return {}
        case "close":
            effect = await acts.close(caller, about, NOTE)
        case "handoff":
            effect = await acts.request_handoff(caller, about)
        case verb:
            effect = await getattr(acts, verb)(caller, about)
    return view_of(effect)


def _told(asserts, effect, now):
    """What the message check stores once it has read a draft."""
    return corrections.record(effect, {asserts}, asserts in may_assert(effect), asserts, "support-agent", "", now)
