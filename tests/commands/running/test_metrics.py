"""The metrics say what happened."""

import pytest

from tests.commands.running.stories import Stories, stage
from tests.commands.running.support import Scrape
from tests.support.gateway import eventually
from tests.support.postgres import sql


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    return start_module_gateway(stage(shop))


@pytest.fixture
def stories(gateway, shop):
    return Stories(gateway, shop)


def test_counters_rise_by_what_happened(gateway, stories):
    before = Scrape(gateway)
    effects = [stories.confirmed(), stories.confirmed(), stories.rejected(), stories.mismatched()]
    replay = {"key": effects[0]["idempotency_key"], **{name: effects[0][name] for name in ("customer", "conversation")}}
    gateway.submit("book", effects[0]["input"], **replay)
    after = Scrape(gateway)

    def rise(name, **labels):
        return after(name, **labels) - before(name, **labels)

    assert rise("submissions_total", action="book") == 4
    entered = {"sending": 4, "acknowledged": 3, "confirmed": 2, "rejected": 1, "contradicted": 1, "unknown": 0}
    assert {status: rise("effects_total", action="book", status=status) for status in entered} == entered
    assert rise("contradictions_total") == rise("contradictions_total", action="book", reason="mismatch") == 1
    assert rise("time_to_confirmation_seconds_count", action="book") == 2
    assert rise("time_to_confirmation_seconds_sum", action="book") > 0


def test_provider_calls_and_errors_equal_the_providers_own_record(gateway, stories, shop):
    stories.rejected()
    stories.resolved()
    scrape, writes = Scrape(gateway), [request for request in shop.requests if request.method == "POST"]
    refused = sql(gateway.database_url, "SELECT count(*) FROM effects WHERE status = 'rejected'")[0][0]
    lost = sum(len(branch.writes) - len(branch.records) for branch in shop.branches.values()) - refused

    assert scrape("provider_request_seconds_count", connection="shop", purpose="write") == len(writes)
    assert scrape("provider_errors_total", purpose="write", kind="http_4xx") == refused
    assert scrape("provider_errors_total", purpose="write", kind="no_reply") == lost


def test_gauges_count_what_waits_for_a_person(gateway, stories):
    before = Scrape(gateway)
    stories.awaiting_approval()
    stories.owned()
    stories.correction_owed()
    unknown = stories.unknown()
    after = Scrape(gateway)

    expected = {"handoffs_requested": 2, "handoffs_accepted": 1, "handoffs_overdue": 1, "corrections_owed": 1}
    assert {name: after(name) - before(name) for name in expected} == expected
    assert after("handoffs_total", cause="deadline") - before("handoffs_total", cause="deadline") == 2
    assert after("effects_unsettled", action="book_approved", status="awaiting_approval") == 1
    assert after("effects_unsettled", status="unknown") == 2
    assert (before("oldest_unknown_seconds"), after("oldest_unknown_seconds") > 0.2) == (0, True)
    eventually(lambda: Scrape(gateway)("check_lateness_seconds_count") > 0)

    # A day spent waiting for approval is not a day of being unknown.
    sql(gateway.database_url, "UPDATE effects SET created_at = now() - interval '1 day' WHERE id = $1", unknown["id"])
    assert Scrape(gateway)("oldest_unknown_seconds") < 3600


def test_callers_cannot_add_series(gateway):
    def series_after(name):
        assert gateway.post(name, {}).status_code == 422
        assert gateway.call("GET", f"/{name}").status_code == 404
        assert gateway.call("GET", "/v1/effects", who=name).status_code == 401
        gateway.call("POST", f"/v1/webhooks/{name}", {}, who=None)
        samples = Scrape(gateway).samples
        # Background reads may add a provider's series at any moment.
        assert name not in str(samples)
        return {(one.name, *one.labels.values()) for one in samples if "purpose" not in one.labels}

    assert series_after("made_up_once") == series_after("made_up_twice")
