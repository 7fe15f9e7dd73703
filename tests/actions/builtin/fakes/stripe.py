"""Stripe's refunds, subscriptions and credits: form bodies, keys that replay the first result, and lists by cursor."""

import copy
import time
import uuid

from tests.actions.builtin.fakes.base import Fake, page_after, serial
from tests.support.http import Reply

PERIOD_END = 1803996000
"""2027-03-02T14:00:00Z"""
PRICES = {
    f"price_{name}": {"id": f"price_{name}", "active": name != "retired", "currency": "usd", "unit_amount": amount}
    | {"recurring": {"interval": "month", "interval_count": 1, "usage_type": usage}}
    for name, amount, usage in [
        ("basic", 900, "licensed"),
        ("pro", 2900, "licensed"),
        ("retired", 500, "licensed"),
        ("usage", None, "metered"),
    ]
}


def error(status, message, kind="invalid_request_error", headers=None, **more):
    return Reply(status, {"error": {"type": kind, "message": message, **more}}, headers or {})


def _metadata(form):
    return {key[9:-1]: value for key, value in form.items() if key.startswith("metadata[")}


def _list(rows, query):
    rows, more = page_after(rows, query.get("starting_after"))
    return Reply(200, {"object": "list", "data": rows, "has_more": more})


class Stripe(Fake):
    throttle = error(429, "Too many requests", code="rate_limit", headers={"stripe-should-retry": "true"})
    forbidden = error(403, "The provided key does not have the required permissions.")

    def __init__(self, url=""):
        super().__init__(url)
        self.payments, self.results = {}, {}

    def _add(self, prefix, kind, fields):
        name = f"{prefix}_3{uuid.uuid4().hex[:23]}"
        return self.keep(name, {"id": name, "object": kind} | fields)

    def payment(self, amount=5000, currency="usd", customer="cus_ada"):
        name = uuid.uuid4().hex[:24]
        payment = {"payment_intent": f"pi_3{name}", "charge": f"ch_3{name}", "amount": amount, "currency": currency}
        self.payments |= dict.fromkeys((payment["payment_intent"], payment["charge"]), payment | {"customer": customer})
        return payment["payment_intent"]

    def customer(self):
        return self._add("cus", "customer", {"email": "ada@example.com", "currency": "usd"})["id"]

    def subscription(self):
        item = {"id": f"si_{serial()}", "price": PRICES["price_basic"], "quantity": 3, "current_period_end": PERIOD_END}
        fields = {"customer": "cus_ada", "status": "active", "cancel_at_period_end": False, "items": {"data": [item]}}
        return self._add("sub", "subscription", fields | dict.fromkeys(("cancel_at", "ended_at", "pause_collection")))[
            "id"
        ]

    def write(self, request):
        key = request.headers.get("idempotency-key") or uuid.uuid4().hex
        if key not in self.results:
            self.results[key] = request.form, copy.deepcopy(self._carry_out(request))
        form, reply = self.results[key]
        return reply if form == request.form else error(400, "Other parameters", "idempotency_error")

    def _carry_out(self, request):
        match request.path.split("/")[2:]:
            case ["refunds"]:
                return self.refund(request.form)
            case ["customers", name, "balance_transactions"]:
                return self.credit(name, request.form)
            case ["subscriptions", name] if request.method == "DELETE":
                self.records[name].update(status="canceled", ended_at=1798000000, cancel_at_period_end=False)
                return Reply(200, self.records[name])
            case ["subscriptions", name]:
                return self._update(self.records[name], request.form)

    def refund(self, form):
        name = form.get("payment_intent") or form["charge"]
        if not (payment := self.payments.get(name)):
            return error(400, f"No such payment_intent: '{name}'", code="resource_missing", param="payment_intent")
        standing = [one for one in self._refunds_of(name) if one["status"] not in ("failed", "canceled")]
        left = payment["amount"] - sum(one["amount"] for one in standing)
        if not left:
            return error(400, f"Charge {payment['charge']} has already been refunded.", code="charge_already_refunded")
        if (amount := int(form.get("amount", left))) > left:
            return error(400, "Refund amount is greater than unrefunded amount on charge", param="amount")
        fields = {key: payment[key] for key in ("payment_intent", "charge", "currency")}
        fields |= {"amount": amount, "metadata": _metadata(form), "reason": form.get("reason"), "status": "succeeded"}
        return Reply(200, self._add("re", "refund", fields | {"created": int(time.time())}))

    def credit(self, customer, form):
        fields = {"customer": customer, "amount": int(form["amount"]), "currency": form["currency"]}
        fields |= {"description": form.get("description"), "metadata": _metadata(form)}
        return Reply(200, self._add("cbtxn", "customer_balance_transaction", fields))

    def _update(self, subscription, form):
        (item,) = subscription["items"]["data"]
        if form.get("cancel_at_period_end") == "true":
            subscription.update(cancel_at_period_end=True, cancel_at=PERIOD_END)
        if behavior := form.get("pause_collection[behavior]"):
            until = form.get("pause_collection[resumes_at]")
            subscription["pause_collection"] = {"behavior": behavior, "resumes_at": until and int(until)}
        if price := PRICES.get(form.get("items[0][price]")):
            is_metered = price["recurring"]["usage_type"] == "metered"
            if is_metered and "items[0][quantity]" in form:
                return error(400, "You cannot set the quantity for metered plans.")
            quantity = {} if is_metered else {"quantity": int(form.get("items[0][quantity]", 1))}
            others = [] if form.get("items[0][id]") == item["id"] else [item]
            subscription["items"]["data"] = [*others, {"id": item["id"], "price": price} | quantity]
        return Reply(200, subscription)

    def _refunds_of(self, name):
        return [one for one in self.newest_first(object="refund") if name in (one["payment_intent"], one["charge"])]

    def read(self, request):
        query = request.query
        match request.path.split("/")[2:]:
            case [_] if since := query.get("created[gte]"):
                return _list([one for one in self.newest_first(object="refund") if one["created"] >= int(since)], query)
            case [_]:
                return _list(self._refunds_of(query.get("payment_intent") or query.get("charge")), query)
            case ["customers", name, "balance_transactions"]:
                return _list(self.newest_first(object="customer_balance_transaction", customer=name), query)
            case [*_, name]:
                found = (self.records | self.payments | PRICES).get(name)
                return Reply(200, found) if found else error(404, "No such object", code="resource_missing")
