import asyncio

import httpx2

from app.commands.sandbox import provider
from app.commands.sandbox.account import Account, Fault

VISIT = {"address": "9 Elm Road", "start": "2030-03-12T15:00:00Z", "marker": "eff_1"}


def post(account, token="secret", effect="eff_1"):
    async def find(effect_id):
        return account if effect_id == "eff_1" else None

    async def call():
        transport = httpx2.ASGITransport(provider.build("secret", find))
        async with httpx2.AsyncClient(transport=transport, base_url="http://127.0.0.1") as http:
            headers = {"authorization": f"Bearer {token}", "x-request-id": effect}
            return await http.post("/bookings", json=VISIT, headers=headers)

    return asyncio.run(call())


def test_the_same_write_twice_makes_two_records():
    account = Account()

    assert post(account).json()["id"] != post(account).json()["id"]
    assert [write.is_repeat for write in account.writes] == [False, True]


def test_a_write_with_the_wrong_token_or_from_another_run_changes_nothing():
    account = Account()

    assert post(account, token="wrong").status_code == 401
    assert post(account, effect="eff_earlier").status_code == 503
    assert not account.writes


def test_a_write_is_a_repeat_unless_the_earlier_ones_were_refused_before_it_came():
    account = Account(Fault.STAYS_PENDING)

    account.book_visit(VISIT)
    account.book_visit(VISIT)
    account.decline_bookings()
    account.book_visit(VISIT)

    assert [write.is_repeat for write in account.writes] == [False, True, False]


def test_an_address_changes_only_before_dispatch():
    account = Account()

    account.change_address({"order": "A1", "address": "4 Mill Lane"})
    account.dispatch("A1")
    account.change_address({"order": "A1", "address": "9 Elm Road"})

    assert [change["status"] for change in account.records["address-changes"].values()] == ["completed", "refused"]
    assert account.records["parcels"]["A1"] == {"address": "4 Mill Lane"}
