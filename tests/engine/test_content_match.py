"""Look-ups at a provider that keeps no marker, so that a record is known only by its likeness."""

import time

import pytest

from app.engine.matching import predates
from tests.support.http import HANG_UP, Reply
from tests.support.shop import booking, config, update


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    lookup = booking()["lookup"] | {"match": "item.slot == input.slot", "created": "item.created"}
    alike = booking(lookup=lookup, duplicates={"key": "effect.id"})
    blind = alike | {"lookup": None}
    unread = {"reads": [], "allow_performed": False, "wording": {"attempt": "book your repair"}}
    unnamed = blind | unread | {"write": alike["write"] | {"reference": None}}
    listed = {"field": "listed", "observed": "record.rows.size() > 0", "equals": "true"}
    by_state = unnamed | {"reads": [{"name": "list", "path": "/{{ input.branch }}/records", "expect": [listed]}]}
    others = {"alias": alike, "blind": blind, "unread": blind | unread, "unnamed": unnamed, "by_state": by_state}
    slow = alike | {"timing": {"poll_max": "30s", "watch": ["1h"]}}
    return start_module_gateway(config(shop, {"book": alike, "slow": slow, "update": update()} | others))


def submit(gateway, branch, action="book", **options):
    return gateway.submit(action, {"branch": branch.name, "slot": branch.name}, wait_ms=0, **options)


def keep(branch, created):
    return branch.keep({"slot": branch.name, "created": created})["id"]


def stays_unknown(gateway, effect, reason):
    """The latest look-up's evidence."""
    effect = gateway.after_checks(effect, 3)
    assert (effect["status"], effect["reason"], effect["reference"]) == ("unknown", reason, None)
    return gateway.evidence(effect, "lookup")[-1]["data"]


def lost(gateway, branch, *actions, who="support-agent"):
    branch.answers(HANG_UP)
    return [gateway.until(submit(gateway, branch, action, who=who), "unknown") for action in actions]


def test_new_record_is_taken_and_an_older_one_passed_over(gateway, branch):
    old = keep(branch, time.time() - 60)
    (effect,) = lost(gateway, branch, "book")
    assert stays_unknown(gateway, effect, "not_found")["set_aside"] == {old: "predates the attempt"}

    new = keep(branch, time.time())
    assert gateway.until(effect, "confirmed")["reference"] == new
    assert gateway.evidence(effect, "read")[0]["data"]["matched_by"] == "content"
    assert len(branch.writes) == 1


@pytest.mark.parametrize(
    ("created", "is_older"), [(99.0, True), (100.0, False), (100.25, True), (100.5, False), (100.75, False)]
)
def test_times_are_compared_as_finely_as_the_provider_gives_them(created, is_older):
    assert predates(created, 100.5004) == is_older


def test_record_of_another_effect_is_not_taken(gateway, branch):
    (effect,) = lost(gateway, branch, "book")
    branch.on_write = lambda body: branch.create(body, created=time.time())
    owner = gateway.until(submit(gateway, branch), "confirmed")
    assert stays_unknown(gateway, effect, "not_found")["set_aside"] == {owner["reference"]: "belongs to another effect"}


@pytest.mark.parametrize(
    ("action", "who"),
    [("book", "support-agent"), ("alias", "support-agent"), ("blind", "support-agent"), ("book", "other-agent")],
)
def test_record_that_either_of_two_effects_could_have_made_confirms_neither(gateway, branch, action, who):
    effect, rival = *lost(gateway, branch, "book"), *lost(gateway, branch, action, who=who)
    keep(branch, time.time())
    assert "another effect" in stays_unknown(gateway, effect, "unproven_match")["doubt"]
    assert (gateway.get(rival)["status"], len(branch.writes)) == ("unknown", 2)


@pytest.mark.parametrize("outcome", ["happened", "did_not_happen"])
def test_operators_word_on_a_rival_does_not_free_the_record(gateway, branch, outcome):
    effect, rival = lost(gateway, branch, "book", "blind")
    gateway.did(rival, "resolve", {"outcome": outcome, "note": "I asked the branch."}, who="desk")
    keep(branch, time.time())
    stays_unknown(gateway, effect, "unproven_match")


def test_pick_that_no_read_has_checked_does_not_free_the_record(gateway, branch):
    effect, rival = lost(gateway, branch, "book", "blind")
    branch.on_read = lambda name: branch.fetch(name) if name in branch.records else Reply(500)
    gateway.did(rival, "pick", {"reference": "mistyped"}, who="desk")
    keep(branch, time.time())
    stays_unknown(gateway, effect, "unproven_match")


def test_retry_is_not_confirmed_while_the_first_may_still_turn_up(gateway, branch):
    (first,) = lost(gateway, branch, "slow")
    gateway.did(first, "resolve", {"outcome": "did_not_happen", "note": "I asked the branch."}, who="desk")
    (retry,) = lost(gateway, branch, "book")
    keep(branch, time.time())
    stays_unknown(gateway, retry, "unproven_match")


@pytest.mark.parametrize(
    ("action", "status"), [("unnamed", "acknowledged"), ("unread", "acknowledged"), ("by_state", "confirmed")]
)
def test_record_of_a_settled_effect_that_does_not_read_it_by_reference_is_not_taken(gateway, branch, action, status):
    (effect,) = lost(gateway, branch, "book")
    branch.on_write = lambda body: branch.create(body, created=time.time())
    gateway.until(submit(gateway, branch, action), status)
    stays_unknown(gateway, effect, "unproven_match")


def test_effect_that_had_ended_before_is_no_rival(gateway, branch):
    (first,) = lost(gateway, branch, "blind")
    gateway.did(first, "resolve", {"outcome": "did_not_happen", "note": "I asked the branch."}, who="desk")
    (retry,) = lost(gateway, branch, "book")
    record = keep(branch, time.time())
    assert gateway.until(retry, "confirmed")["reference"] == record


@pytest.mark.parametrize("created", [None, "yesterday", "2026-09-21T14:13:20"])
def test_record_of_unknown_age_is_left_to_a_person(gateway, branch, created):
    (effect,) = lost(gateway, branch, "book")
    record = keep(branch, created)
    assert stays_unknown(gateway, effect, "unproven_match")["candidates"] == [record]


def test_failure_of_a_lookalike_is_not_safe_to_retry(gateway, branch):
    branch.on_write = lambda body: branch.keep(body, created=time.time(), state="refused") and HANG_UP
    assert not gateway.until(submit(gateway, branch), "contradicted")["claim"]["safe_to_retry"]


def test_evidence_says_when_only_the_reply_or_the_state_ties_the_record(gateway, branch):
    branch.on_update = lambda name, body: branch.update(name, body) and Reply(502)
    updated = gateway.submit("update", {"branch": branch.name, "record": "A1", "fields": {"plan": "gold"}})
    effects = [gateway.until(effect, "confirmed") for effect in (submit(gateway, branch), updated)]
    assert [gateway.evidence(effect, "read")[0]["data"]["matched_by"] for effect in effects] == ["reply", "state"]
