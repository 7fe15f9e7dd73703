"""Takes every built-in action through the same cases, and believes the provider's own count of the writes."""

import pytest

from app.actions import library
from app.commands.live import check_live
from app.config.load import load
from tests.actions.builtin.rig import FAKES, NEEDS_APPROVAL
from tests.actions.builtin.steps import (
    after_settling,
    compared,
    confirmed,
    contradicted,
    differing,
    last_read,
    matched_by,
    outcome,
    rejected,
    replies,
    reread,
    reversed_later,
    say,
    stopped,
    unsettled,
)
from tests.actions.builtin.table import ROWS
from tests.support.gateway import OPERATOR
from tests.support.http import HANG_UP, Reply

REPLAYED = ("resend.send_email", "stripe.credit_balance", "stripe.refund")
"""Those whose provider promises that a repeat under the same key does nothing twice."""
STOCK_SUBJECTS = {"es": "su solicitud", "fr": "votre demande", "de": "ihre anfrage", "pt": "sua solicitação"}

each_action = pytest.mark.parametrize("name", ROWS)


def prepared(fakes, name):
    fake = fakes[name.partition(".")[0]]
    return ROWS[name], fake, ROWS[name].values(fake)


def test_the_table_has_every_action():
    assert sorted(ROWS) == library.names(library.ACTIONS)


@each_action
def test_write_is_confirmed_once_and_a_repeat_is_refused(gateway, fakes, name):
    row, fake, values = prepared(fakes, name)

    effect = confirmed(gateway, name, values)

    assert say(effect) == row.says.format(**values, reference=effect["reference"])
    assert compared(gateway, effect) == row.compares.split()
    assert gateway.post(name, values).status_code == 409
    assert len(fake.writes) == 1


@each_action
def test_write_whose_reply_was_lost_is_found_and_not_sent_again(gateway, fakes, name):
    row, fake, values = prepared(fakes, name)
    fake.writes_then(HANG_UP)

    effect = confirmed(gateway, name, values)

    assert (replies(gateway, effect), matched_by(gateway, effect), len(fake.writes)) == (["unknown"], row.found_by, 1)


@pytest.mark.parametrize("name", [name for name in ROWS if name not in REPLAYED])
def test_write_that_never_arrived_stays_unknown(gateway, fakes, name):
    _, fake, values = prepared(fakes, name)
    fake.answers(Reply(502, b"<html>Bad gateway</html>"))

    effect = unsettled(gateway, name, values, "unknown")

    assert (effect["claim"]["safe_to_retry"], len(fake.writes)) == (False, 1)


@pytest.mark.parametrize("name", REPLAYED)
def test_write_that_never_arrived_is_replayed_under_the_providers_contract(gateway, fakes, name):
    _, fake, values = prepared(fakes, name)
    fake.answers(HANG_UP)

    effect = confirmed(gateway, name, values)

    first, second = fake.writes
    assert first.content == second.content
    assert first.headers["idempotency-key"] == second.headers["idempotency-key"] == effect["id"]


@each_action
def test_write_that_was_accepted_and_left_no_trace_is_never_confirmed(gateway, fakes, name):
    _, fake, values = prepared(fakes, name)
    fake.forgets_next()

    effect = gateway.until(gateway.submit(name, values, wait_ms=0), lambda one: replies(gateway, one) == ["accepted"])
    effect = after_settling(gateway, effect)

    assert "confirmed" not in {entry["status"] for entry in gateway.evidence(effect)}
    assert (effect["claim"]["safe_to_retry"], len(fake.writes)) == (False, 1)


@pytest.mark.parametrize("name", [name for name, row in ROWS.items() if row.drops])
def test_dropped_field_is_a_difference_and_not_a_failure(gateway, fakes, name):
    row, fake, values = prepared(fakes, name)
    drop, field = row.drops
    fake.after_write(lambda: drop(fake))

    effect = contradicted(gateway, name, values)

    assert (differing(effect), effect["claim"]["safe_to_retry"]) == ([field], False)


@pytest.mark.parametrize("name", [name for name, row in ROWS.items() if row.fails])
def test_late_refusal_is_a_failure_with_its_reason(gateway, fakes, name):
    row, fake, values = prepared(fakes, name)
    fake.after_write(lambda: row.fails(fake))

    effect = contradicted(gateway, name, values)

    assert (effect["reason"], len(fake.writes)) == ("provider_failed", 1)
    assert effect["detail"]


@each_action
def test_reversal_takes_a_confirmation_back_and_a_refused_read_does_not(gateway, fakes, name):
    row, fake, values = prepared(fakes, name)
    effect = confirmed(gateway, name, values)

    for reply in (fake.forbidden, fake.throttle):
        fake.reads_get = reply
        assert reread(gateway, effect)["status"] == "confirmed"
        assert last_read(gateway, effect)["result"] == "could_not_check"
    row.reverses(fake)
    fake.reads_get = None

    assert "succeeded" not in reversed_later(gateway, effect)["claim"]["may_assert"]


@each_action
def test_throttled_write_is_sent_again(gateway, fakes, name):
    _, fake, values = prepared(fakes, name)
    fake.answers(fake.throttle)

    assert replies(gateway, confirmed(gateway, name, values)) == ["not_delivered", "accepted"]


@each_action
def test_fault_of_our_key_is_kept_from_the_customer(gateway, fakes, name):
    _, fake, values = prepared(fakes, name)
    fake.answers(fake.forbidden)

    effect = rejected(gateway, name, values)

    assert (effect["reason"], effect["claim"]["safe_to_retry"]) == ("gateway_misconfigured", True)
    assert " because of a problem on our side. " in say(effect)
    assert effect["detail"]


@pytest.mark.parametrize(("name", "why"), [(name, why) for name, row in ROWS.items() for why in row.stops])
def test_check_before_the_write_stops_it(gateway, fakes, name, why):
    row, fake, values = prepared(fakes, name)
    if callable(cause := row.stops[why]):
        cause(fake)
    else:
        values |= cause

    assert (stopped(gateway, name, values), fake.writes) == (why, [])


@pytest.mark.parametrize("name", ["hubspot.update_deal", "salesforce.update_record", "shopify.change_shipping_address"])
def test_update_with_only_its_required_input_goes_out_although_the_key_cannot_read(gateway, fakes, name):
    _, fake, values = prepared(fakes, name)
    fake.reads_get = fake.forbidden
    values.pop("email", None)

    outcome(gateway, name, values, "acknowledged")

    assert len(fake.writes) == 1


@each_action
def test_approver_is_shown_what_will_happen(gateway, fakes, name):
    row, fake, values = prepared(fakes, name)

    effect = outcome(gateway, name, values, "awaiting_approval", customer=NEEDS_APPROVAL)

    assert (effect["approval"]["summary"], fake.writes) == (row.summary.format(**values), [])
    gateway.until(gateway.did(effect, "approve", who=OPERATOR), "confirmed")


# That no language lacks a sentence is checked on the catalogues, so here the languages take turns.
@pytest.mark.parametrize(("name", "language"), [(name, list(STOCK_SUBJECTS)[n % 4]) for n, name in enumerate(ROWS)])
def test_customer_hears_the_actions_own_words_in_their_language(gateway, fakes, name, language):
    _, fake, values = prepared(fakes, name)
    fake.answers(fake.forbidden)

    for status in ("rejected", "confirmed"):
        effect = outcome(gateway, name, values, status, customer={"language": language})

        assert effect["claim"]["language"] == language
        assert STOCK_SUBJECTS[language] not in say(effect).lower()
        assert not {"the", "your", "is"} & set(say(effect).lower().split())


def test_probes_tell_a_key_that_can_read_back_from_one_that_cannot(shared_gateway, providers):
    fakes = providers.fakes[None]

    def verdicts():
        results = check_live(load(shared_gateway.config_path), shared_gateway.database_url, None)
        return {name: {result.health for result in found} for name, found in results.items()}

    assert verdicts() == {name: {"ok"} for name in FAKES}

    for name, fake in fakes.items():
        fake.reads_get = None if name == "slack" else fake.forbidden
    fakes["slack"].scopes = "chat:write"
    assert verdicts() == {name: {"cannot read back"} for name in FAKES}
    assert not any(fake.writes for fake in fakes.values())
