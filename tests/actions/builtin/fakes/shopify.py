"""Shopify's orders and refunds over GraphQL. Like Shopify, it answers 200 to nearly everything."""

import re

from tests.actions.builtin.fakes.base import TOKEN, Fake, now, serial
from tests.support.http import Reply

PARTS = ("firstName", "lastName", "company", "address1", "address2", "city", "provinceCode", "zip", "phone")
OLD_ADDRESS = dict.fromkeys(PARTS) | {
    "lastName": "Okafor",
    "address1": "1 Old Road",
    "address2": "Flat 9",
    "city": "Leeds",
    "zip": "LS1 4AP",
    "countryCodeV2": "GB",
}
COST = {"requestedQueryCost": 10, "throttleStatus": {"currentlyAvailable": 2, "restoreRate": 100.0}}


def failure(code, data=None, **more):
    body = {"errors": [{"message": code.replace("_", " ").capitalize(), "extensions": {"code": code}}], **more}
    return Reply(200, body if data is None else body | {"data": data})


def _money(amount, currency="USD"):
    return {"presentmentMoney": {"amount": amount, "currencyCode": currency}}


def transaction(kind, amount, status="SUCCESS", parent=None):
    fields = {"kind": kind, "status": status, "gateway": "shopify_payments", "amountSet": _money(amount)}
    fields["manualPaymentGateway"] = False
    return fields | {"id": f"gid://shopify/OrderTransaction/{serial()}", "parentTransaction": parent and {"id": parent}}


def _selected(record, asked):
    query = asked["query"] if asked["variables"].get("withEmail", True) else asked["query"].replace("email @", "")
    return record and {name: value for name, value in record.items() if re.search(rf"\b{name}\b", query)}


class Shopify(Fake):
    throttle = failure("THROTTLED", extensions={"cost": COST})
    forbidden = failure("ACCESS_DENIED")

    def add(self, **fields):
        """If the order has `redacted`, the app may not see its address."""
        order = {
            "id": f"gid://shopify/Order/{serial()}",
            "name": "#1001",
            "email": "ada@example.com",
            "cancelledAt": None,
            "cancelReason": None,
            "displayFulfillmentStatus": "UNFULFILLED",
            "fulfillments": [],
            "shippingAddress": dict(OLD_ADDRESS),
            "presentmentCurrencyCode": "USD",
            "currentTotalPriceSet": _money("50.0"),
            "transactions": [transaction("SALE", "50.0")],
            "refunds": [],
        } | fields
        return self.keep(order["id"], order)

    def fail_job(self):
        (job,) = self.newest_first(status="SUCCEEDED")
        job.update(status="FAILED", errors=[{"message": "The order has a return in progress"}])
        self.change(cancelledAt=None, cancelReason=None)

    def is_authorised(self, request):
        return request.headers.get("x-shopify-access-token") == TOKEN

    def is_write(self, request):
        return request.json["query"].startswith("mutation")

    def write(self, request):
        asked = request.json
        name = re.search(r"\{\s*(\w+)", asked["query"])[1]
        result = {"orderUpdate": self._update, "orderCancel": self._cancel, "refundCreate": self._refund}[name](asked)
        return result if isinstance(result, Reply) else Reply(200, {"data": {name: {"userErrors": []} | result}})

    def _update(self, asked):
        values = asked["variables"]["input"]
        order, address = self.records[values["id"]], dict(values["shippingAddress"])
        if address["countryCode"] not in ("GB", "US"):
            problems = [{"path": ["shippingAddress", "countryCode"]}]
            error = {"message": "Variable $input was provided invalid value", "extensions": {"problems": problems}}
            return Reply(200, {"errors": [error]})
        if not address.get("zip"):
            errors = [{"field": ["shippingAddress", "zip"], "message": "Enter a postal code"}]
            return {"order": _selected(order, asked), "userErrors": errors}
        address["countryCodeV2"] = address.pop("countryCode")
        if address["countryCodeV2"] == "GB":
            code = address["zip"].upper().replace(" ", "")
            address |= {"zip": f"{code[:-3]} {code[-3:]}", "city": address["city"].title(), "provinceCode": "ENG"}
        order["shippingAddress"] |= {part: value or None for part, value in address.items()}
        return {"order": _selected(order, asked)}

    def _cancel(self, asked):
        job = f"gid://shopify/OrderCancelJobResult/{serial()}"
        self.records[job] = {"status": "SUCCEEDED", "errors": []}
        self.records[asked["variables"]["id"]].update(cancelledAt=now(), cancelReason=asked["variables"]["reason"])
        return {"jobResult": {"id": job}}

    def _refund(self, asked):
        if "@idempotent" not in asked["query"]:
            return failure("BAD_REQUEST")
        values, number = asked["variables"]["input"], str(serial())
        order = self.records[values["orderId"]]
        made = [transaction(one["kind"], one["amount"], parent=one["parentId"]) for one in values["transactions"]]
        order["transactions"] += made
        order["refunds"].append({"legacyResourceId": number, "note": values["note"]})
        refund = {"order": {"id": order["id"], "name": order["name"]}, "transactions": {"nodes": made}}
        self.keep(f"gid://shopify/Refund/{number}", refund)
        return {"refund": {"legacyResourceId": number}}

    def read(self, request):
        asked = request.json
        if "variables" not in asked:
            return Reply(200, {"data": {"orders": {"nodes": []}}})
        root, record = re.search(r"\{\s*(\w+)", asked["query"])[1], self.records.get(asked["variables"]["id"])
        shown = _selected(record, asked)
        if record and record.get("redacted") and (hidden := {"shippingAddress", "email"} & shown.keys()):
            return failure("ACCESS_DENIED", {root: shown | dict.fromkeys(hidden)})
        return Reply(200, {"data": {root: shown}})
