"""One action for each gate, on one gateway."""

import pytest

from tests.support import shop as shops
from tests.support.shop import TIMING, booking

ORDER = {
    "name": "order",
    "path": "/{{ input.branch }}/records/order",
    "require": [{"that": "record.state != 'shipped'", "else": "The order has already shipped."}],
}
BUDGET = {"name": "daily", "amount": "input.price", "max": 50, "per": "1d", "by": "input.branch"}


def _priced_from_the_order(**changes):
    action = booking(before=[ORDER], **changes)
    action["write"]["json"]["total"] = "{{ before.order.total }}"
    action["reads"][0]["expect"].append({"field": "total", "observed": "record.total", "equals": "before.order.total"})
    return action


def _replayed():
    action = _priced_from_the_order()
    action["write"]["idempotency"] = {"replay_within": "1h"}
    return action


def settings(shop):
    summary = "Book for {{ before.order.total }}"
    actions = {
        "book": booking(),
        "checked": _priced_from_the_order(),
        "checked_briefly": booking(before=[ORDER], timing=TIMING | {"send_within": "1s"}),
        "checked_if_allowed": booking(before=[ORDER | {"optional": True}]),
        "checked_and_approved": _priced_from_the_order(
            approval={"when": "before.order.total > 500", "summary": summary}
        ),
        "checked_and_replayed": _replayed(),
        "budgeted": booking(budgets=[BUDGET]),
        "budgeted_by_leave": booking(budgets=[BUDGET | {"over": "approval"}]),
        "budgeted_briefly": booking(budgets=[BUDGET | {"per": "2s"}]),
        "pausable": booking(),
        "callers_own": {name: part for name, part in booking(budgets=[BUDGET]).items() if name != "write"},
    }
    return shops.config(shop, actions)


@pytest.fixture(scope="module")
def gateway(shop, start_module_gateway):
    return start_module_gateway(settings(shop))


@pytest.fixture
def book(gateway, branch):
    def submit(action="book", slot="9:00", price=None, to=gateway, wait_ms=0, **options):
        return to.submit(action, {"branch": branch.name, "slot": slot, "price": price}, wait_ms=wait_ms, **options)

    return submit


@pytest.fixture
def stopped(gateway):
    def by(effect, kind):
        effect = gateway.until(effect, "canceled", never={"sending"})
        assert (effect["reason"], effect["gate"]["kind"], effect["claim"]["safe_to_retry"]) == ("denied", kind, True)
        return effect

    return by
