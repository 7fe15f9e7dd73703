"""The practice provider's HTTP API."""

import hmac
from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, FastAPI, Header, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from app.commands.sandbox.account import Account, Record, Reply

FindAccount = Callable[[str], Awaitable[Account | None]]

_CREATE: dict[str, Callable[[Account, Record], Reply | None]] = {
    "bookings": Account.book_visit,
    "address-changes": Account.change_address,
    "meetings": Account.schedule_meeting,
    "refunds": Account.refund_order,
    "cancellations": Account.cancel_order,
    "emails": Account.email_customer,
}


async def _answer(request: Request, reply: Reply | None) -> Response:
    if reply is None:
        # Silent until the caller gives up. The status below reaches nobody.
        while (await request.receive())["type"] != "http.disconnect":
            pass
        return Response(status_code=504)
    return JSONResponse(reply.body, reply.status)


def build(token: str, find_account: FindAccount) -> FastAPI:
    """`find_account` is given a request's X-Request-Id."""

    async def account_of(authorization: Annotated[str, Header()] = "", x_request_id: str = Header("")) -> Account:
        if not hmac.compare_digest(authorization.encode(), f"Bearer {token}".encode()):
            raise HTTPException(401, "Send the sandbox's token.")
        if (account := await find_account(x_request_id)) is None:
            # Not 404: the records of an earlier run are out of reach, which is no evidence against its effects.
            raise HTTPException(503, "This run of the sandbox has no such account.")
        return account

    app = FastAPI(openapi_url=None)
    mine = Depends(account_of)

    @app.post("/{collection}")
    async def create(request: Request, collection: str, body: Record, account: Account = mine) -> Response:
        if collection not in _CREATE:
            raise HTTPException(404)
        return await _answer(request, _CREATE[collection](account, body))

    @app.patch("/deals/{deal}")
    async def update_deal(request: Request, deal: str, body: Record, account: Account = mine) -> Response:
        return await _answer(request, account.set_deal_stage(deal, body))

    @app.get("/{collection}")
    async def search(collection: str, account: Account = mine) -> Response:
        return JSONResponse({"data": list(account.records.get(collection, {}).values())})

    @app.get("/{collection}/{reference}")
    @app.get("/fulfillment/{collection}/{reference}")
    async def read(collection: str, reference: str, account: Account = mine) -> Response:
        if (record := account.records.get(collection, {}).get(reference)) is None:
            raise HTTPException(404)
        return JSONResponse(record)

    return app
