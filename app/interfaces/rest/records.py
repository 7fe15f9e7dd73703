"""The routes for what is kept about a customer: a receipt of it, and its erasure."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from app.interfaces.rest.routing import answer, caller_of, gateway_of, keyed_router, problems
from app.views.receipt import PublicKeys, Receipt
from app.views.tenant_schemas import Erasure, ErasureRequest

router = keyed_router("records")
public_router = APIRouter(tags=["operations"])


@router.get("/effects/{id}/receipt", response_model=Receipt, responses=problems(404, 409))
async def get_receipt(request: Request, id: str) -> Response:
    """What was asked, observed and told, with a digest of the evidence, signed now."""
    return answer(await gateway_of(request).receipts.issue(caller_of(request), id))


@public_router.get("/.well-known/jwks.json", response_model=PublicKeys, responses=problems(503))
async def get_receipt_keys(request: Request) -> Response:
    """The public keys that receipts are signed with, former ones included."""
    return answer({"keys": await gateway_of(request).receipts.public_keys()})


@router.post("/customers/{id:path}/erase", response_model=Erasure, responses=problems(403, 404, 413))
async def erase_customer(
    request: Request, id: Annotated[str, Path(min_length=1, max_length=255)], body: ErasureRequest | None = None
) -> Response:
    """Operators only. Removes what is stored about the customer, and keeps the keys that stop a second write."""
    return answer(await gateway_of(request).eraser.erase(caller_of(request), id, body.contacts if body else ()))
