"""The search finds an effect by any part of its names, however old, in any locale, if the key may see it."""

import asyncio

import asyncpg
import pytest

from app.store.digests import LOCK
from tests.engine.report.scene import OWN, report_config
from tests.interfaces.console.support import signed_in
from tests.support.gateway import eventually
from tests.support.postgres import sql
from tests.support.shop import booking

NEWER = 5100
COPY = """
INSERT INTO effects SELECT copy.* FROM effects AS e, generate_series(1, $2::int) AS n,
    format('%sN%s', e.id, lpad(n::text, 5, '0')) AS copy_id,
    jsonb_populate_record(e, jsonb_build_object('id', copy_id, 'idempotency_key', copy_id, 'duplicate_key', copy_id,
        'intent', e.intent::jsonb || jsonb_build_object('id', copy_id, 'subject', 'crate ' || n))) AS copy
WHERE e.id = $1"""


@pytest.fixture(scope="module", params=["C", "C.utf8"])
def gateway(request, postgres, start_module_gateway, shop):
    """In the first of these, Postgres itself knows no letter beyond ASCII."""
    name = f"search_{len(request.param)}"
    sql(postgres.url, f"CREATE DATABASE {name} TEMPLATE template0 LOCALE '{request.param}'")
    config, secret = report_config(shop), booking()
    secret["input"]["properties"] |= {"slot": {"type": "string", "sensitive": True}, "to": {"type": "array"}}
    config["actions"]["book_secret"] = secret
    return start_module_gateway(config, database_url=postgres.url.replace("/postgres?", f"/{name}?", 1))


@pytest.fixture(scope="module")
def wanted(gateway, shop):
    branch = shop.branch()
    branch.keeps_as(id="Ref-Bk00169")
    values = {"branch": branch.name, "slot": "order A17-XK, Müllerstraße, ΟΔΌΣ, Москва, 東京都"}
    about = {"customer": {"contact": "Ada.Lovelace@Example.com", "id": "cus-4471"}, "conversation": "Call-77"}
    effect = gateway.until(gateway.submit("book", values, key="Refund-A17-First", **about), "confirmed")
    model = gateway.submit("book", {"branch": shop.branch().name, "slot": "model"}, key="model")
    sql(gateway.database_url, COPY, gateway.until(model, "confirmed")["id"], NEWER)
    eventually(lambda: not gateway.read("/v1/report")["behind"], 120)
    return effect


@pytest.fixture(scope="module")
def search(gateway, wanted):
    desk = signed_in(gateway)
    return lambda query, **more: desk.open("/console/search", q=query, **more)


def test_any_part_of_a_name_finds_the_oldest_effect(search, wanted):
    queries = (
        *("refund-a17-first", "ref-bk00169", "00169", "A17 XK", "#A17-XK", "A17-XK", "A17", "call 77", "CUS4471"),
        *("MÜLLER", "muller", "Mu\u0308ller", "STRASSE", "οδος", "МОСКВА", "京都", "ada.lovelace@example.com"),
        *(wanted["id"], wanted["id"].lower(), wanted["id"][-8:], wanted["id"][:-3]),
    )
    for query in queries:
        page = search(query)
        # One copy's id ends in the digits of the reference.
        assert page.effects[query == "00169" :] == [wanted["id"]], query
        assert page.reply.text.count("<mark>") >= len(page.effects), query


def test_pages_reach_every_match_once_and_newest_first(search):
    page, found = search("crate 1"), []
    while page.next:
        found, page = found + page.effects, search("crate 1", after=page.next.rpartition("=")[2])
    numbers = [int(one[-5:]) for one in found + page.effects]

    assert numbers == [n for n in range(NEWER, 0, -1) if str(n).startswith("1")]


def test_an_exact_key_comes_before_newer_matches(gateway, shop, search):
    exact, newer = (
        gateway.submit("book", {"branch": shop.branch().name, "slot": key}, key=key) for key in ("pin-7", "pin-70")
    )

    assert search("pin-7").effects == [exact["id"], newer["id"]]
    assert search("PIN 7").effects == [newer["id"], exact["id"]]


def test_sensitive_inputs_are_not_indexed(gateway, shop, search):
    values = {"branch": shop.branch().name, "slot": "hidden@clinic.example", "to": [{"email": "bo@shown.example"}]}
    effect = gateway.submit("book_secret", values)

    assert search("BO@shown").effects == search(effect["subject"]).effects == [effect["id"]]
    assert search("hidden@clinic.example").effects == []
    assert not sql(gateway.database_url, "SELECT FROM search_blocks WHERE codes || words LIKE '%CLINIC%'")


def test_a_key_finds_only_what_it_may_see(gateway, wanted):
    for who in ("other-desk", OWN["token"]):
        desk = signed_in(gateway, who)
        for query in ("müller", wanted["id"], wanted["subject"], "Ref-Bk00169", "Call-77"):
            assert desk.open("/console/search", q=query).effects == []


def test_the_page_says_when_effects_are_not_indexed_yet(gateway, shop, search):
    async def while_another_process_has_the_turn():
        connection = await asyncpg.connect(gateway.database_url)
        await connection.execute(f"SELECT pg_advisory_lock({LOCK})")
        effect = gateway.submit("book", {"branch": shop.branch().name, "slot": "Latecomer"})
        pages = search("latecomer"), search(effect["subject"])
        await connection.close()
        return effect, *pages

    effect, in_part, whole = asyncio.run(while_another_process_has_the_turn())

    assert "may be incomplete" in in_part.text and "No effect matches so far" in in_part.text
    assert whole.effects == eventually(lambda: search("latecomer").effects) == [effect["id"]]
