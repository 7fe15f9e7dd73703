"""Stripe's actions against localstripe, which ignores idempotency keys: any repeat would show as a second refund."""

import re

import pytest

from tests.actions.builtin.steps import differing, matched_by, outcome, say, stopped
from tests.providers.proxy import FaultProxy, action, connection
from tests.support.gateway import AGENT, TOKENS
from tests.support.paths import ROOT

KEY = "sk_test_0123456789"


@pytest.fixture(scope="module")
def proxy(localstripe):
    with FaultProxy(localstripe, "(POST|DELETE) /v1/.*", headers={"authorization": f"Bearer {KEY}"}) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def gateway(start_module_gateway, proxy):
    connections = {
        "stripe": connection("stripe", proxy.url, bearer=KEY),
        "wrong_key": connection("stripe", proxy.url, bearer="not-a-stripe-key"),
    }
    actions = {"refund": action("stripe.refund"), "wrong_key": action("stripe.refund", connection="wrong_key")}
    actions |= {name: action(f"stripe.{name}") for name in ("cancel_subscription", "end_subscription")}
    return start_module_gateway({"connections": connections, "actions": actions})


@pytest.fixture
def stripe(proxy):
    return proxy.reset()


def create(stripe, kind, **form):
    return stripe.direct.post(f"/v1/{kind}", data=form).raise_for_status().json()


def pay(stripe, currency="usd", **more):
    form = {"amount": 5000, "currency": currency, "payment_method": "pm_card_visa", "confirm": "true"}
    return create(stripe, "payment_intents", **form, **more)


def refunds(stripe, payment):
    return stripe.direct.get("/v1/refunds", params={"payment_intent": payment, "limit": 500}).json()["data"]


def test_a_partial_refund_is_confirmed(gateway, stripe):
    payment = pay(stripe)["id"]

    effect = outcome(gateway, "refund", {"payment": payment, "amount": 1250, "currency": "usd"}, "confirmed")

    (refund,) = refunds(stripe, payment)
    assert (refund["amount"], refund["metadata"]) == (1250, {"readback_effect": effect["id"]})
    assert say(effect).startswith("Your refund of $12.50 has been issued.")
    assert effect["reference"] == refund["id"]


def test_the_readmes_five_lines_give_a_verified_refund(start_gateway, stripe):
    page = (ROOT / "README.md").read_text(encoding="utf-8")
    config = re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1]
    assert (len(config.splitlines()), config.count("use: stripe,")) == (5, 1)
    config = config.replace("use: stripe,", f'use: stripe, base_url: "{stripe.url}",')
    gateway = start_gateway(config, env={"AGENT_TOKEN": TOKENS[AGENT], "STRIPE_KEY": KEY})
    payment = pay(stripe)["id"]

    effect = gateway.submit("refund", {"payment": payment, "amount": 1250, "currency": "usd"}, wait_ms=30_000)

    assert (effect["status"], [effect["reference"]]) == ("confirmed", [one["id"] for one in refunds(stripe, payment)])


def test_a_charge_in_yen_is_refunded_in_full(gateway, stripe):
    charge = pay(stripe, "jpy")["latest_charge"]["id"]

    assert say(outcome(gateway, "refund", {"payment": charge}, "confirmed")).startswith("Your refund of ¥5,000 has")


def test_an_unknown_payment_and_a_wrong_key_are_refused(gateway, stripe):
    unknown = outcome(gateway, "refund", {"payment": "pi_0"}, "rejected")
    wrong_key = outcome(gateway, "wrong_key", {"payment": pay(stripe)["id"]}, "rejected")

    assert (unknown["reason"], wrong_key["reason"]) == ("provider_refused", "gateway_misconfigured")
    assert say(unknown).startswith("I couldn't refund your payment")


def test_a_refund_of_another_amount_is_a_mismatch(gateway, stripe):
    stripe.tamper = lambda form: form.replace(b"amount=1250", b"amount=125")

    effect = outcome(gateway, "refund", {"payment": pay(stripe)["id"], "amount": 1250}, "contradicted")

    assert differing(effect) == ["amount"]


def test_a_lost_reply_leads_to_one_refund_among_more_than_a_page_of_them(gateway, stripe):
    payment = pay(stripe)["id"]
    for _ in range(101):
        stripe.direct.post("/v1/refunds", data={"payment_intent": payment, "amount": 10}).raise_for_status()
    stripe.loses_reply = True

    effect = outcome(gateway, "refund", {"payment": payment, "amount": 10}, "confirmed")

    assert [refund["id"] for refund in refunds(stripe, payment) if refund["metadata"]] == [effect["reference"]]
    assert (len(stripe.writes), matched_by(gateway, effect)) == (1, "marker")
    assert gateway.evidence(effect, "lookup")[-1]["data"]["pages"] == 2


def test_only_the_customers_own_payment_is_refunded(gateway, stripe):
    ada, eve = (create(stripe, "customers")["id"] for _ in range(2))
    payment = pay(stripe, customer=ada)["id"]

    why = stopped(gateway, "refund", {"payment": payment, "customer": eve})
    assert (why, refunds(stripe, payment)) == ("The payment belongs to another account", [])
    outcome(gateway, "refund", {"payment": payment, "customer": ada}, "confirmed")


@pytest.mark.parametrize("loses_reply", [False, True])
def test_a_subscription_is_canceled_and_then_ended(gateway, stripe, loses_reply):
    card = {"card[number]": "4242424242424242", "card[exp_month]": 1, "card[exp_year]": 2040, "card[cvc]": "123"}
    customer = create(stripe, "customers", source=create(stripe, "tokens", **card)["id"])["id"]
    plan = create(stripe, "plans", amount=900, currency="usd", interval="month", **{"product[name]": "Basic"})["id"]
    name = create(stripe, "subscriptions", customer=customer, **{"items[0][plan]": plan})["id"]
    values, stripe.loses_reply = {"subscription": name, "customer": customer}, loses_reply

    canceled = outcome(gateway, "cancel_subscription", values, "confirmed")
    held = stripe.direct.get(f"/v1/subscriptions/{name}").json()
    assert (held["status"], held["cancel_at_period_end"]) == ("active", True)
    assert say(canceled).startswith("Your subscription is canceled, and ends on ")

    outcome(gateway, "end_subscription", values, "confirmed")
    assert stripe.direct.get(f"/v1/subscriptions/{name}").json()["status"] == "canceled"
    assert len(stripe.writes) == 2
