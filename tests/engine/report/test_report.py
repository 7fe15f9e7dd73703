"""Each figure equals what was done, its own list, and what the database holds."""

import asyncio
import csv
import io
from collections import Counter
from datetime import UTC, datetime, timedelta

import asyncpg
import pytest

from app.core.figures import rounded_up
from app.store.digests import LOCK
from tests.engine.report.scene import OWN, play, report_config
from tests.store.release_fixture import RELEASES
from tests.support.gateway import OPERATOR, eventually
from tests.support.postgres import create_database, sql

FIGURES = {
    "accepted_then_contradicted": (4, "mismatched owed corrected lapsed"),
    "replies_lost": (4, "recovered unknown vouched given_up"),
    "replies_recovered": (1, "recovered"),
    "duplicates_refused": (2, "confirmed"),
    "claims_stopped": (2, "waiting"),
    "claims_sent": (1, "unknown"),
    "corrections_owed": (3, "owed corrected lapsed"),
    "corrections_made": (1, "corrected"),
    "corrections_open": (1, "owed"),
}


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    return start_module_gateway(report_config(shop))


@pytest.fixture(scope="module")
def scene(gateway, shop):
    return vars(play(gateway, shop))


@pytest.fixture(scope="module")
def report(gateway, scene):
    return gateway.read("/v1/report", OPERATOR)


def listed(gateway, link, who=OPERATOR):
    """Two to a page, so that the filters are seen to outlast the cursor."""
    page, ids = {"next": f"{link}&limit=2"}, []
    while page["next"]:
        page = gateway.read(page["next"], who)
        ids += [effect["id"] for effect in page["data"]]
    return sorted(ids)


def ids(scene, names):
    return sorted(scene[name]["id"] for name in names.split())


@pytest.mark.parametrize("name", FIGURES)
def test_figure_counts_what_was_done_and_links_to_it(gateway, scene, report, name):
    figure, (count, names) = report["total"]["figures"][name], FIGURES[name]
    assert (figure["count"], figure["effects"]) == (count, len(names.split()))
    assert listed(gateway, figure["link"]) == ids(scene, names)


def test_messages_with_no_effect_are_counted_apart(report):
    for name in ("baseless_stopped", "baseless_sent"):
        assert report["total"]["figures"][name] == {"count": 1, "effects": 0, "link": None}


def test_every_figure_of_every_action_and_day_equals_its_list(gateway, report):
    assert (len(report["days"]), report["behind"]) == (30, 0)
    for part in (*report["actions"], *report["days"][-2:]):
        times = (part["time_to_confirm"], part["time_to_owner"])
        for figure in (part, *part["outcomes"].values(), *part["figures"].values(), *times):
            assert not figure["link"] or len(gateway.read(figure["link"])["data"]) == figure["effects"], figure


def test_outcomes_and_cases_equal_the_database(gateway, report):
    stored = sql(gateway.database_url, "SELECT action, status, count(*) FROM effects GROUP BY 1, 2")
    shown = {(one["action"], name): of["count"] for one in report["actions"] for name, of in one["outcomes"].items()}
    assert +Counter(shown) == {(action, status): count for action, status, count in stored}
    # An operator who steps in unasked leaves a closed handoff, which never waited for anyone.
    asked = "SELECT count(*) FROM effects WHERE state -> 'handoff' ->> 'cause' <> 'operator'"
    ((cases,),) = sql(gateway.database_url, asked)
    assert report["total"]["figures"]["cases_opened"]["count"] == cases > 0


def test_times_equal_the_database(gateway, scene, report):
    spans = """SELECT (state ->> 'confirmed_at')::float8 - (state ->> 'sent_at')::float8 FROM effects
               WHERE id = ANY($1) ORDER BY 1"""
    timed = ids(scene, "confirmed recovered owed corrected lapsed")
    seconds = [rounded_up(row[0]) / 1000 for row in sql(gateway.database_url, spans, timed)]
    confirm, owner = report["total"]["time_to_confirm"], report["total"]["time_to_owner"]
    assert (confirm["median_seconds"], confirm["p95_seconds"]) == (seconds[2], seconds[4])
    assert listed(gateway, confirm["link"]) == timed

    case = gateway.get(scene["unknown"])["handoff"]
    waited = (
        datetime.fromisoformat(case["accepted_at"]) - datetime.fromisoformat(case["requested_at"])
    ).total_seconds()
    assert rounded_up(waited - 0.001) <= owner["median_seconds"] * 1000 <= rounded_up(waited + 0.001)
    assert listed(gateway, owner["link"]) == ids(scene, "unknown")


def test_a_period_may_begin_and_end_inside_a_day(gateway, scene):
    since, until = scene["waiting"]["created_at"], scene["recovered"]["created_at"]
    total = gateway.read(f"/v1/report?since={since}&until={until}")["total"]
    assert (total["effects"], total["figures"]["accepted_then_contradicted"]["count"]) == (3, 1)
    assert listed(gateway, total["link"]) == ids(scene, "waiting refused mismatched")


def test_a_date_is_its_whole_day(gateway, scene):
    first, last = (datetime.fromisoformat(scene[name]["created_at"]).date() for name in ("confirmed", "lapsed"))
    before, after = first - timedelta(days=1), last + timedelta(days=1)
    assert len(listed(gateway, f"/v1/effects?since={first}&until={last}")) == len(scene)
    assert listed(gateway, f"/v1/effects?until={before}") == listed(gateway, f"/v1/effects?since={after}") == []
    assert gateway.read(f"/v1/report?until={before}")["total"]["effects"] == 0


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("reason=mismatch", "mismatched"),
        ("reason=operator_happened", "vouched"),
        ("reason=not_found", "unknown"),
        ("reason=mismatch&status=confirmed", ""),
        ("correction_owed=true", "owed"),
        ("correction_owed=false&reason=changed_later", "corrected"),
    ],
)
def test_effects_are_filtered(gateway, scene, query, names):
    assert listed(gateway, f"/v1/effects?{query}") == ids(scene, names)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/v1/report?since=02/03/2027", "year first"),
        ("/v1/effects?until=yesterday", "year first"),
        ("/v1/effects?since=2027-03-02&until=2027-03-01", "after `since`"),
        ("/v1/report?since=2001-01-01", "at most 366 days"),
        ("/v1/report?since=8000-01-01", "after today"),
        ("/v1/effects?figure=luck", "accepted_then_contradicted"),
    ],
)
def test_a_bad_query_is_told_its_cause(gateway, path, cause):
    reply = gateway.call("GET", path)
    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True), reply.text


def test_csv_adds_up_to_the_report(gateway, report):
    reply = gateway.call("GET", "/v1/report?format=csv")
    assert reply.content == gateway.call("GET", "/v1/report", headers={"accept": "text/csv"}).content
    assert reply.headers["content-type"] == "text/csv; charset=utf-8"
    rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))
    for name, figure in (report["total"]["outcomes"] | report["total"]["figures"]).items():
        assert sum(int(row[name]) for row in rows) == figure["count"], name


def test_a_key_counts_only_what_it_could_list(gateway, scene):
    def counted(who, query=""):
        total = gateway.read(f"/v1/report{query}", who)["total"]
        return total["effects"], {name: one["count"] for name, one in total["figures"].items() if one["count"]}

    assert counted("other-desk") == counted(OWN["token"], "?action=book") == (0, {})
    assert counted(OWN["token"]) == counted(OPERATOR, "?action=book_large") == (1, {"claims_stopped": 2})
    for who in ("other-desk", OWN["token"]):
        assert listed(gateway, "/v1/effects?figure=duplicates_refused", who) == []


def test_tallies_can_be_worked_out_again_from_nothing(gateway, report):
    """As after an upgrade. While another process has the turn, the report says how much it lacks."""

    async def forget_and_look():
        connection = await asyncpg.connect(gateway.database_url)
        await connection.execute(f"""SELECT pg_advisory_lock({LOCK}); TRUNCATE effect_marks, tallies;
            INSERT INTO changed_effects SELECT tenant, id FROM effects""")
        answers = gateway.read("/v1/report"), gateway.call("GET", "/v1/report?format=csv").headers
        await connection.close()
        return answers

    partial, headers = asyncio.run(forget_and_look())
    assert (partial["total"]["effects"], partial["behind"]) == (0, report["total"]["effects"])
    assert "incomplete" in headers["content-disposition"]
    again = eventually(lambda: not (found := gateway.read("/v1/report"))["behind"] and found)
    assert (again["total"]["figures"], again["actions"]) == (report["total"]["figures"], report["actions"])


def test_retention_leaves_the_figures_and_empties_the_search(start_gateway, shop):
    gateway = start_gateway(report_config(shop))
    effects = play(gateway, shop)
    before = gateway.read(path := f"/v1/report?until={datetime.now(UTC).date()}")["total"]
    slot = effects.recovered["input"]["slot"].upper()
    holding = "SELECT FROM search_blocks WHERE strpos(words, $1) > 0"
    assert sql(gateway.database_url, holding, slot)

    start_gateway(report_config(shop, retention={"after": "1s"}), database_url=gateway.database_url)

    eventually(lambda: not sql(gateway.database_url, holding, slot))
    assert gateway.get(effects.recovered)["purged"]
    assert gateway.read(path)["total"] == before


def test_a_released_database_shows_its_past(postgres, start_gateway, shop):
    url = create_database(postgres.url)

    async def restore():
        connection = await asyncpg.connect(url)
        await connection.execute((RELEASES / "0.1.0" / "database.sql").read_text(encoding="utf-8"))
        await connection.close()

    asyncio.run(restore())
    told = """INSERT INTO events SELECT id, 99, now(), 'statement', status,
        '{"by": "a", "asserts": ["done"], "supported": false}' FROM effects WHERE status = 'pending' RETURNING 1"""
    claims = len(sql(url, told))
    gateway = start_gateway(report_config(shop), "--no-worker", database_url=url)
    ((day,),) = sql(url, "SELECT max(created_at AT TIME ZONE 'UTC')::date FROM effects")
    total = eventually(lambda: not (found := gateway.read(f"/v1/report?until={day}"))["behind"] and found)["total"]

    stored = sql(url, "SELECT status, count(*) FROM effects WHERE tenant = 'acme' GROUP BY 1")
    assert {name: one["count"] for name, one in total["outcomes"].items()} == dict(map(tuple, stored))
    assert total["figures"]["claims_sent"]["count"] >= claims > 0
    assert total["figures"]["accepted_then_contradicted"]["count"] and total["time_to_confirm"]["effects"]
