"""The recipes load as they are printed, and do what their page says against a small shop."""

import re
import uuid

import pytest
import yaml

from app.config.load import loads
from tests.support.http import HANG_UP, Reply, Server
from tests.support.paths import ROOT

HEAD, *RECIPES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/recipes.md").read_text(encoding="utf-8"), re.DOTALL)
ENVIRON = {"AGENT_TOKEN": "agent-0123456789", "OPERATOR_TOKEN": "desk-0123456789", "SHOP_TOKEN": "shop-0123456789"}


@pytest.mark.parametrize("recipe", RECIPES, ids=["update", "delete", "job", "flow"])
def test_it_loads_with_nothing_to_warn_of(recipe):
    loaded = loads((HEAD + recipe).encode(), "recipe.yaml", ENVIRON | {"SHOP_URL": "https://shop.example"})
    assert (loaded.warnings, loaded.suggestions) == ([], [])


class Store(Server):
    """Records by path. An ETag is a record's version."""

    def __init__(self):
        super().__init__(self._answer)
        self.records, self.loses_replies = {}, False

    def add(self, kind, **fields):
        name = uuid.uuid4().hex[:8]
        self.records[f"/{kind}/{name}"] = {"id": name, "version": 1, **fields}
        return name

    @property
    def writes(self):
        return [one for one in self.requests if one.method != "GET"]

    def _answer(self, request):
        record = self.records.get(request.path)
        if request.method == "POST":
            name = self.add(request.path[1:], state="running", **request.json)
            return Reply(
                202 if request.path == "/exports" else 201, {"id": name}, {"location": f"{request.path}/{name}"}
            )
        if record is None:
            return Reply(404, {})
        etag = f'"{record["version"]}"'
        if request.method == "GET":
            return Reply(400 if record.get("state") == "failed" else 200, record, {"etag": etag})
        if request.headers.get("if-match", etag) != etag:
            return Reply(412, {})
        if request.method == "DELETE":
            del self.records[request.path]
        else:
            record |= request.json | {"version": record["version"] + 1}
        return HANG_UP if self.loses_replies else Reply(204)


@pytest.fixture(scope="module")
def server():
    with Store() as server:
        yield server


@pytest.fixture
def store(server):
    server.requests.clear()
    server.loses_replies = False
    return server


@pytest.fixture(scope="module")
def gateway(start_module_gateway, server):
    actions = {name: action for recipe in RECIPES for name, action in yaml.safe_load(recipe)["actions"].items()}
    whole = {"connections": yaml.safe_load(HEAD)["connections"], "actions": actions}
    return start_module_gateway(whole, env=ENVIRON | {"SHOP_URL": server.url})


def test_the_update_sends_the_etag_that_it_read(gateway, store):
    order = store.add("orders", status="open", address="1 Old Street")
    gateway.until(gateway.submit("change_address", {"order": order, "address": "9 Elm Road"}), "confirmed")
    assert [one.headers["if-match"] for one in store.writes] == ['"1"']


def test_the_delete_is_confirmed_although_its_reply_is_lost(gateway, store):
    store.loses_replies = True
    effect = gateway.until(gateway.submit("remove_card", {"card": store.add("cards", last4="4242")}), "confirmed")
    assert (effect["claim"]["say"], len(store.writes)) == ("Your card ending in 4242 has been removed.", 1)


@pytest.mark.parametrize(("state", "status"), [("finished", "confirmed"), ("failed", "contradicted")])
def test_the_job_is_pending_until_it_ends(gateway, store, state, status):
    effect = gateway.until(gateway.submit("export_data", {"email": f"{state}@example.com"}, wait_ms=0), "pending")
    store.records[effect["reference"]] |= {"state": state, "error": "No data."}
    gateway.until(effect, status)


def flow(gateway, order):
    steps = {
        "cancel_order": {"order": order},
        "refund_order": {"order": order, "amount": 19.99},
        "email_customer": {"to": f"{order}@example.com", "text": "Refunded."},
    }
    after = []
    for action, values in steps.items():
        effect = gateway.submit(action, values, wait_ms=0, after=after)
        after = [effect["id"]]
    return effect


def test_the_flow_goes_in_order_and_refunds_no_more_than_was_paid(gateway, store):
    order = store.add("orders", status="open", total=3000, currency="usd")
    gateway.until(flow(gateway, order), "confirmed")
    more = gateway.until(gateway.submit("refund_order", {"order": order, "amount": 10.02}), "canceled")
    assert more["gate"] == {"kind": "budget", "name": "per_order"}
    assert [one.path for one in store.writes] == [f"/orders/{order}", "/refunds", "/emails"]
    assert store.writes[1].json["amount"] == 1999


def test_the_flow_sends_nothing_for_a_shipped_order(gateway, store):
    gateway.until(flow(gateway, store.add("orders", status="shipped", total=3000, currency="usd")), "canceled")
    assert store.writes == []
