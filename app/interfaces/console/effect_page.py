"""Gathers what an effect's page shows, and takes its forms."""

import time
from typing import Any

from fastapi import Response
from fastapi.responses import JSONResponse

from app.actions.expressions import ExpressionError
from app.actions.scopes import write_scope
from app.base.clock import iso
from app.base.errors import Refusal
from app.base.values import fingerprint
from app.core.changes import changed
from app.core.effect import UNSENT, Effect
from app.engine.budgets import charges_of
from app.engine.outbound import Outbound
from app.interfaces.console import acts, briefing
from app.interfaces.console.rendering import utc
from app.interfaces.console.timeline import ENTRIES_PER_PAGE, comparison, last_shown, timeline
from app.interfaces.console.visit import Visit
from app.language.sentences import correction
from app.registry.catalog import NoDefinition
from app.store.inbox import Inbox
from app.transports.http.requests import MAX_TARGET_CHARS
from app.transports.kinds import prepare_write
from app.transports.protocol import shown
from app.transports.values import MAX_BODY_BYTES
from app.views import brief
from app.views.claim import claim_of
from app.views.operator_schemas import DeliveryFilter
from app.views.outage import Outage, covers

MAX_CANDIDATES_READ = 10
MAX_DELIVERIES = 50
MAX_BESIDE = 100
"""Of the effects in its conversation, so many are searched for the steps that wait for it."""


async def _effect(visit: Visit) -> Effect:
    return await visit.gateway.effects.get(visit.caller, visit.request.path_params["id"])


async def show(visit: Visit) -> Response:
    return await _page(visit)


async def act(visit: Visit) -> Response:
    effect = await _effect(visit)
    try:
        done = await acts.perform(visit, effect)
    except Refusal as problem:
        return await _page(visit, problem)
    return visit.done(f"/effects/{effect.id}", done)


async def receipt(visit: Visit) -> Response:
    effect = await _effect(visit)
    signed = await visit.gateway.receipts.issue(visit.caller, effect.id)
    return JSONResponse(signed, headers={"content-disposition": f'attachment; filename="{effect.id}.receipt.json"'})


async def _to_be_sent(visit: Visit, effect: Effect) -> dict[str, Any]:
    """The request, built as the sender will build it."""
    secrets = visit.gateway.secrets
    try:
        action = await visit.gateway.catalog.action(effect.intent.definition)
        if effect.intent.by_caller:
            return {"error": "the caller makes this write itself."}
        request = prepare_write(action, write_scope(action, effect))
    except (NoDefinition, ExpressionError) as error:
        return {"error": secrets.text(str(error))}
    # Evidence keeps the start of a long request. An approver has to see its end too.
    whole = {"path": secrets.text(request.target, MAX_TARGET_CHARS), "type": request.headers.get("content-type")}
    if request.body is not None:
        whole["body"] = secrets.excerpt(request.body, 2 * MAX_BODY_BYTES)
    return shown(effect.intent.connection, request, secrets) | whole


def _known(effect: Effect) -> list[str]:
    """With the time written for a person, and without what has its own place on the page."""
    facts = brief.known(changed(effect, correction_owed=False, doubles=(), doubled_by=(), check_error=None))
    return [fact.replace(iso(effect.sent_at), utc(effect.sent_at)) for fact in facts] if effect.sent_at else facts


async def _evidence(visit: Visit, effect: Effect, last: int) -> list[dict[str, Any]]:
    after = max(last - ENTRIES_PER_PAGE, 0)
    return (await visit.gateway.effects.evidence(effect, after, last - after))[0]


async def _candidates(visit: Visit, effect: Effect, references: list[str]) -> list[briefing.Candidate] | None:
    """None if they were not read. A page that updates itself would otherwise call the provider every few seconds."""
    if visit.is_update or not (effect.rules.reads and visit.caller.may_use(effect.intent.action)):
        return None
    wanted = references[:MAX_CANDIDATES_READ]
    found = await visit.gateway.acts.read_candidates(visit.caller, effect.id, wanted)
    return [briefing.candidate(reference, found.get(reference)) for reference in wanted]


async def _budgets(visit: Visit, effect: Effect) -> list[dict[str, Any]]:
    """How the budgets of a write that waits stand now."""
    if not (effect.rules.budgeted and effect.status in UNSENT):
        return []
    try:
        action = await visit.gateway.catalog.action(effect.intent.definition)
    except NoDefinition:
        return []
    standings = []
    for charge in charges_of(action, effect.intent, write_scope(action, effect)):
        budget = charge.budget
        spent, _ = await visit.gateway.store.budgets.spent(charge.key, time.time() - budget.per, effect.id)
        figures = {"limit": charge.limit, "spent": spent, "amount": charge.amount}
        written = {name: None if value is None else f"{value.normalize():,f}" for name, value in figures.items()}
        standings.append({"name": budget.name, "per": budget.per, **written})
    return standings


async def _related(visit: Visit, effect: Effect) -> dict[str, list[Effect]]:
    intent, stored = effect.intent, visit.gateway.store.effects
    named = await stored.load_all([*intent.after, *effect.doubled_by]) if intent.after or effect.doubled_by else []
    beside = await stored.in_conversation(intent.tenant, intent.conversation, MAX_BESIDE) if intent.conversation else []
    groups = {
        "earlier": [one for one in named if one.id in intent.after],
        "later": [one for one in beside if effect.id in one.intent.after],
        "twins": [one for one in named if one.id in effect.doubled_by],
    }
    return {name: [one for one in group if visit.caller.may_see(one.intent.action)] for name, group in groups.items()}


def _is_touched(effect: Effect, outage: Outage) -> bool:
    is_its_own = outage.connection in (effect.intent.connection, *effect.rules.read_connections)
    return is_its_own and outage.realm in ("", effect.intent.realm) and (not effect.settled or covers(outage, effect))


async def _page(visit: Visit, problem: Refusal | None = None) -> Response:
    effect, upto, gateway = await _effect(visit), visit.asked("upto"), visit.gateway
    last = last_shown(upto, effect.events)
    latest = await _evidence(visit, effect, effect.events)
    wanted = DeliveryFilter(effect=effect.id, limit=MAX_DELIVERIES)
    deliveries, more = await Outbound(gateway, visit.caller).page(wanted)
    words = await Inbox(gateway.store.db, visit.caller).words_about(effect)
    related = await _related(visit, effect)
    is_doubled = briefing.is_doubled(effect, related["twins"])
    is_asked = not effect.purged and (effect.open_handoff or not effect.settled)
    references = sorted({*effect.candidates, *effect.doubles}) if is_asked else []
    return await visit.page(
        "effect.html",
        problem,
        effect=effect,
        stamp=acts.stamp(effect),
        offered=acts.offered(effect, visit.caller, time.time()),
        claim=claim_of(effect),
        correction=correction(effect),
        known=_known(effect),
        unknown=brief.unknown(effect if is_doubled else changed(effect, doubled_by=())),
        told=briefing.told(effect, [one for one in words if one["type"] == "statement"]),
        notes=[one for one in words if one["type"] != "statement"],
        references=references,
        references_digest=fingerprint(references),
        candidates=await _candidates(visit, effect, references) if references else None,
        budgets=await _budgets(visit, effect),
        has_receipts=bool(gateway.config.receipts.key or gateway.config.encryption_key),
        outages=[one for one in await gateway.store.outages.open_for(effect.intent.tenant) if _is_touched(effect, one)],
        related=related,
        is_doubled=is_doubled,
        request=await _to_be_sent(visit, effect) if effect.status in UNSENT else None,
        comparison=comparison(effect, latest),
        timeline=timeline(await _evidence(visit, effect, last) if upto else latest),
        upto=upto,
        deliveries=sorted(deliveries, key=lambda delivery: (delivery["number"], delivery["endpoint"])),
        has_more_deliveries=more is not None,
    )
