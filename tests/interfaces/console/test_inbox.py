"""The inbox's order, filters and pages, the search, and the work that their queries cost."""

import asyncio
import json

import asyncpg
import pytest

from app.store import inbox
from tests.interfaces.console.support import signed_in
from tests.support.postgres import sql

HISTORY = 8000


@pytest.fixture(scope="module")
def scene(gateway, cases):
    """Made in the reverse of their urgency, so that no order by age passes for it."""
    made = {"confirmed": cases.confirmed(slot="Zürich noon", key="first-key", conversation="call-1")}
    made["closed"] = gateway.did(cases.mismatched(), "handoff/close", {"note": "Told her."}, who="desk")
    made["heard"] = cases.mismatched(wait_ms=30000)
    made["unknown"] = cases.unknown(conversation="call-1")
    made["mine"] = gateway.did(cases.handed_off(), "handoff/accept", who="desk")
    made["theirs"] = gateway.did(cases.handed_off(), "handoff/accept", who="night-desk")
    made["requested"] = cases.handed_off()
    made["approval"] = cases.awaiting_approval()
    made["contradicted"] = cases.mismatched()
    made["overdue"] = gateway.until(cases.handed_off("book_urgent"), lambda effect: effect["handoff"]["overdue"])
    return made


def names(scene, page):
    by_id = {effect["id"]: name for name, effect in scene.items()}
    return " ".join(by_id[effect_id] for effect_id in page.effects)


def copy(gateway, effect, tenant, prefix, count):
    """Rows like a real one, with no timer."""
    new_id = "$3 || lpad(n::text, 8, '0')"
    sql(
        gateway.database_url,
        f"""INSERT INTO effects SELECT copied.* FROM effects e, generate_series(1, $4::int) n,
            jsonb_populate_record(e, jsonb_build_object(
                'id', {new_id}, 'idempotency_key', {new_id}, 'duplicate_key', {new_id}, 'reference', {new_id},
                'subject', {new_id}, 'conversation', $3::text || n / 60, 'tenant', $2::text, 'next_check_at', NULL,
                'intent', e.intent::jsonb || jsonb_build_object('id', {new_id}, 'tenant', $2::text))) AS copied
            WHERE e.id = $1""",
        effect["id"],
        tenant,
        prefix,
        count,
    )


@pytest.fixture(scope="module")
def crowd(gateway, scene):
    """The other tenant has a backlog, and a long history that is newer than all of it."""
    copy(gateway, scene["heard"], "other", "eff_A", 70)
    copy(gateway, scene["contradicted"], "other", "eff_B", 60)
    copy(gateway, scene["overdue"], "other", "eff_C", 45)
    copy(gateway, scene["confirmed"], "other", "eff_D", HISTORY)
    sql(gateway.database_url, "ANALYZE effects")
    return signed_in(gateway, "other-desk")


@pytest.mark.parametrize(
    ("query", "listed"),
    [
        ({}, "overdue contradicted approval requested mine theirs unknown"),
        ({"show": "mine"}, "mine"),
        ({"show": "overdue"}, "overdue"),
        ({"show": "approval"}, "approval"),
        ({"show": "correction"}, ""),
        ({"show": "unknown"}, "overdue requested mine theirs unknown"),
        ({"show": "contradicted"}, "contradicted heard closed"),
        ({"show": "contradicted", "queue": "default", "action": "book"}, "contradicted heard closed"),
        ({"queue": "finance"}, "approval"),
        ({"action": "book_urgent"}, "overdue"),
        ({"queue": "urgent", "show": "unknown"}, "overdue"),
    ],
)
def test_a_filter_lists_its_effects_most_urgent_first(desk, scene, query, listed):
    assert names(scene, desk.open("/console", **query)) == listed


def test_filters_and_queues_carry_counts(desk, scene):
    text = desk.open("/console").text

    assert "Needs a person 7 Mine 1 Overdue 1 Corrections owed 0 Contradicted 3 Awaiting approval 1 Unknown 5" in text
    assert "default 5 finance 1 urgent 1" in text and "book 5 book_large 1 book_urgent 1" in text
    assert "Every queue 5 default 4 finance 0 urgent 1" in desk.open("/console", show="unknown").text


def test_search_finds_an_effect_by_each_of_its_names_within_its_tenant(gateway, desk, scene):
    effect, stranger = scene["confirmed"], signed_in(gateway, "other-desk")

    for query in (effect["id"], " first-key ", effect["reference"], effect["subject"], "zürich NOON"):
        assert names(scene, desk.open("/console/search", q=query)) == "confirmed"
        assert stranger.open("/console/search", q=query).effects == []
    assert names(scene, desk.open("/console/search", q="call-1")) == "unknown confirmed"


@pytest.mark.parametrize("query", ["%", "' OR true --", "\\"])
def test_a_search_is_only_text(desk, scene, query):
    assert "No effect matches" in desk.open("/console/search", q=query).text


def test_a_search_has_a_limit(desk):
    page = desk.open("/console/search", q="a" * 501)

    assert page.status == 422 and "500 characters" in page.text


def walk(operator, address):
    listed = []
    while address:
        page = operator.open(address)
        listed, address = listed + page.effects, page.next
    return listed


def ids(prefix, count):
    return [f"{prefix}{number:08}" for number in range(1, count + 1)]


def test_pages_reach_every_effect_once(crowd):
    assert walk(crowd, "/console") == ids("eff_C", 45) + ids("eff_B", 60)
    assert walk(crowd, "/console?show=contradicted") == ids("eff_B", 60) + ids("eff_A", 70)


def test_a_whole_name_is_found_however_old(crowd):
    assert crowd.open("/console/search", q="eff_A00000001").effects == ["eff_A00000001"]


def rows_read(plan):
    own = plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0) if "Relation Name" in plan else 0
    return own * plan["Actual Loops"] + sum(map(rows_read, plan.get("Plans", ())))


@pytest.mark.parametrize(
    ("statement", "arguments", "most"),
    [
        pytest.param(inbox.EFFECTS, ["{book}"], 600, id="items"),
    ],
)
@pytest.mark.parametrize("plans", ["force_custom_plan", "force_generic_plan"])
def test_no_query_reads_the_history(gateway, crowd, statement, arguments, most, plans):
    """Postgres may plan a prepared statement with its arguments or without them."""

    async def explain():
        settings = {"plan_cache_mode": plans, "enable_seqscan": "off", "jit": "off"}
        connection = await asyncpg.connect(gateway.database_url, server_settings=settings)
        try:
            await connection.execute(f"PREPARE asked AS {statement}")
            return await connection.fetchval(f"EXPLAIN (ANALYZE, FORMAT JSON) EXECUTE asked({literals})")
        finally:
            await connection.close()

    literals = ", ".join(map(repr, ["other", *arguments]))

    assert rows_read(json.loads(asyncio.run(explain()))[0]["Plan"]) <= most < HISTORY


def test_a_count_stops_at_its_limit(gateway, desk, scene):
    copy(gateway, scene["approval"], "acme", "eff_E", inbox.MAX_GROUP + 5)
    try:
        assert "Awaiting approval 1,000+ Unknown 5" in desk.open("/console").text
    finally:
        sql(gateway.database_url, "DELETE FROM effects WHERE id LIKE 'eff_E%'")
