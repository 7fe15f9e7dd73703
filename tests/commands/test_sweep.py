"""`sweep`, with the built-in Stripe refund."""

import json
import time

import pytest
from typer.testing import CliRunner

from app.commands.cli import app
from tests.actions.builtin.fakes.base import TOKEN
from tests.actions.builtin.fakes.stripe import Stripe
from tests.support.http import Reply, Server
from tests.support.postgres import create_database


@pytest.fixture(scope="module")
def server():
    with Server(None) as server:
        yield server


@pytest.fixture
def stripe(server):
    fake = Stripe(server.url)
    server.handle = fake.serve
    return fake


@pytest.fixture(scope="module")
def gateway(start_module_gateway, server):
    connection = {"use": "stripe", "base_url": server.url, "auth": {"bearer": TOKEN}, "limits": {"rate": None}}
    blind = {"use": "stripe.refund", "lookup": None, "write": {"idempotency": None}, "allow_performed": True}
    actions = {"refund": {"use": "stripe.refund"}, "blind": blind, "unswept": {"use": "stripe.refund", "sweep": None}}
    return start_module_gateway({"connections": {"stripe": connection}, "actions": actions})


@pytest.fixture
def sweep(gateway):
    def run(*flags, action="refund", url=gateway.database_url):
        where = ["--config", str(gateway.config_path), "--database-url", url]
        result = CliRunner().invoke(app, ["sweep", action, *where, *flags], catch_exceptions=False)
        return result.exit_code, result.output

    return run


def by_hand(stripe, **form):
    return stripe.refund({"payment_intent": stripe.payment(), "amount": 1250, **form}).body


def test_it_reports_only_the_recent_records_that_no_effect_owns(gateway, stripe, sweep):
    old = by_hand(stripe)
    old["created"] = int(time.time()) - 2 * 86400
    for who in ("support-agent", "other-agent"):
        gateway.until(gateway.submit("refund", {"payment": stripe.payment()}, who=who), "confirmed")
    assert sweep()[0] == 0

    strays, writes = [by_hand(stripe) for _ in range(4)], len(stripe.writes)
    code, output = sweep("--since", "1d")
    assert code == 3
    assert output.splitlines()[:-1] == [f"{one['id']}  $12.50 of {one['charge']}, succeeded" for one in strays[::-1]]
    assert output.endswith(": 6. Owned by no effect: 4.\n")
    assert old["id"] in sweep("--since", "3 days")[1]
    assert len(stripe.writes) == writes


def test_a_marker_accounts_for_one_record_of_an_effect_in_doubt(gateway, stripe, sweep):
    stripe.writes_then()
    lost = gateway.until(gateway.submit("blind", {"payment": stripe.payment()}, wait_ms=0), "unknown")
    assert sweep(action="blind")[0] == 0

    by_hand(stripe, **{"metadata[readback_effect]": lost["id"]})
    by_hand(stripe, **{"metadata[readback_effect]": "eff_elsewhere"})
    found = json.loads(sweep("--json", action="blind")[1])
    assert [one["note"] for one in found["strays"]] == [
        "its marker names eff_elsewhere, which is no effect here",
        f"it has the marker of {lost['id']}, which has another record",
    ]
    assert (found["records"], found["unmatched"]) == (3, 1)


def test_a_list_that_cannot_be_read_is_a_failure_and_no_all_clear(stripe, sweep):
    stripe.reads_get = Reply(503, {})
    code, output = sweep()
    assert code == 1
    assert "not read to its end: the provider answered 503" in output


def test_mistakes_are_named(sweep, postgres):
    assert "has no `sweep`; those with a sweep are: refund, blind" in sweep(action="unswept")[1]
    assert "a duration such as 1d" in sweep("--since", "lately")[1]
    assert "in the future" in sweep("--since", "2999-01-01")[1]
    assert "no gateway has used it" in sweep(url=create_database(postgres.url))[1]
