"""Erasing a customer: what is stored about them, the question, and what had to wait."""

from fastapi import Response

from app.base.errors import Refusal, forbidden
from app.base.values import storable
from app.interfaces.console.labels import counted
from app.interfaces.console.notices import Notice
from app.interfaces.console.visit import Visit
from app.interfaces.errors import Problem
from app.store.inbox import PAGE_SIZE

MAX_ID_CHARS = 255


def _customer(visit: Visit) -> str:
    if visit.caller.actions is not None:
        raise forbidden("Only an operator whose key covers every action may erase a customer.")
    customer = visit.request.query_params.get("customer", "")
    if not (0 < len(customer) <= MAX_ID_CHARS and storable(customer)):
        raise Problem(400, "bad_customer", f"The address must name a `customer`, in at most {MAX_ID_CHARS} characters.")
    return customer


async def show(visit: Visit, problem: Refusal | None = None) -> Response:
    customer = _customer(visit)
    effects = await visit.gateway.store.effects.page(
        visit.caller.tenant, {"customer_id": customer}, limit=PAGE_SIZE + 1
    )
    values = {"customer": customer, "effects": effects[:PAGE_SIZE], "has_more": len(effects) > PAGE_SIZE}
    return await visit.page("erase.html", problem, **values)


async def erase(visit: Visit) -> Response:
    customer = _customer(visit)
    if visit.form.get("sure") != "yes":
        return await show(visit, Problem(422, "invalid_request", "Tick the box to say that you are sure."))
    result = await visit.gateway.eraser.erase(visit.caller, customer, ())
    erased = f"{counted(len(result['erased']), 'effect')} and {counted(result['conversations_erased'], 'conversation')}"
    notice = Notice(f"Erased {erased}.")
    if waiting := len(result["pending"]):
        notice = Notice(f"{notice.text} {waiting:,} more will be erased once settled, with no open case.", "doubt")
    return visit.done("/erase", notice, customer=customer)
