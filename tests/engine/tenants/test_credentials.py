"""Whose credentials a write goes with, by the provider's own record."""

import base64
import hmac
import json
import time

import pytest
from standardwebhooks import Webhook

from app.base.clock import iso
from tests.support.gateway import eventually
from tests.support.http import Reply
from tests.support.postgres import sql
from tests.support.shop import booking
from tests.support.tenants import CALM, LOOPBACK, Provider, Tenant, dump, platform_config, tables_with
from tests.transports.issuer import CLIENT_SECRET, Issuer

SECRETS = ["whsec_" + base64.b64encode(f"the {which} secret of a receiver".encode()).decode() for which in "AB"]


@pytest.fixture(scope="module")
def issuer():
    with Issuer() as server:
        yield server


@pytest.fixture(scope="module")
def gateway(start_module_gateway, provider, issuer):
    by_content = booking()["lookup"] | {"match": "item.slot == input.slot", "created": "item.created"}
    budget = {"name": "daily", "amount": "1", "max": "vars.most", "per": "1d"}
    actions = {
        "book": booking(timing=CALM, webhook={"references": "webhook.body.id"}),
        "approved": booking(timing=CALM | {"send_within": "1s"}, approval={"expires": "1h"}),
        "brief": booking(timing=CALM | {"deadline": "2s"}),
        "capped": booking(timing=CALM, vars={"most": 1}, budgets=[budget]),
        "by_content": booking(timing=CALM, lookup=by_content),
        **{name: booking(timing=CALM, connection=name) for name in ("granted", "rationed", "shared")},
    }
    whole = platform_config(provider, actions, {"allowed_hosts": ["127.0.0.1"], "webhook": {"scheme": "github"}})
    oauth = {"token_url": f"{issuer.url}/token", "client_id": "gateway", "client_secret": CLIENT_SECRET}
    whole["connections"] |= {
        "granted": {"base_url": issuer.url, "per_tenant": True, "auth": {"oauth": oauth}},
        "rationed": {"base_url": provider.url, "per_tenant": True, "limits": {"rate": 2, "per": "1h"}},
        "shared": {"base_url": provider.url, "auth": {"bearer": "everybodys-token"}},
    }
    return start_module_gateway(whole | {"tenants": LOOPBACK})


@pytest.fixture
def one(gateway):
    return Tenant(gateway)


@pytest.fixture
def two(gateway):
    return Tenant(gateway)


def test_same_request_from_two_tenants_makes_one_record_in_each_account(one, two, provider):
    effects = [tenant.booked(slot="9:00", key="first") for tenant in (one, two)]

    assert [effect["reference"] for effect in effects] == ["R1", "R1"]
    for tenant, effect in zip((one, two), effects, strict=True):
        assert [write["tag"] for write in provider.accounts[tenant.secret].writes] == [effect["id"]]


def test_a_record_id_that_another_tenant_owns_can_still_be_claimed(one, two, provider):
    one.booked()
    provider.accounts[two.secret].keep({"slot": "9:00"})

    assert two.booked(slot="9:00", performed={"reference": "R1"})["reference"] == "R1"


def test_another_tenants_lost_write_is_no_rival_for_a_record(one, two, provider):
    provider.accounts[one.secret].answers()
    one.until(one.submit("by_content", "9:00", wait_ms=0), "unknown")
    provider.accounts[two.secret].keeps_then(created=iso(time.time() + 1))

    assert two.booked("by_content", "9:00")["matched_by"] == "content"


def test_accounts_have_their_own_credentials_and_are_no_twins(one, provider):
    for name in ("ada@example.com", "team/bo"):
        one.admin("PUT", f"/connections/shop/accounts/{name}", {"auth": {"bearer": one.secret + name}})
        assert one.booked(slot="9:00", account=name)["account"] == name
        assert len(provider.accounts[one.secret + name].writes) == 1

    assert one.post(slot="9:00", account="team/bo").status_code == 409
    assert not provider.accounts[one.secret].requests


def test_nothing_stands_in_for_missing_credentials(gateway, one, provider):
    bare, users_only = Tenant(gateway, connected=False), Tenant(gateway, connected=False)
    users_only.admin("PUT", "/connections/shop", {})
    one.admin("PUT", "/connections/shop/accounts/ada", {"auth": {"bearer": "adas-token"}})
    seen = len([request for request in provider.requests if request.method == "POST"])

    replies = bare.post(), bare.post(account="ada"), users_only.post(), one.post(account="bo")

    for reply in (*replies, one.post("shared", account="ada")):
        assert (reply.status_code, reply.json()["code"]) == (422, "not_connected")
    assert len([request for request in provider.requests if request.method == "POST"]) == seen


def test_removing_a_connection_removes_its_accounts_and_a_retry_still_gets_its_effect(one):
    one.admin("PUT", "/connections/shop/accounts/ada", {"auth": {"bearer": one.secret + "-ada"}})
    effect = one.booked(slot="9:00", key="k", account="ada")

    one.admin("DELETE", "/connections/shop")

    assert one.post(account="ada").json()["code"] == "not_connected"
    assert one.submit(slot="9:00", key="k", account="ada")["id"] == effect["id"]


def test_unsent_write_whose_account_is_removed_goes_to_a_person_and_not_with_the_tenants_token(one, provider):
    one.admin("PUT", "/connections/shop/accounts/ada", {"auth": {"bearer": one.secret + "-ada"}})
    effect = one.submit("approved", account="ada")
    one.admin("DELETE", "/connections/shop/accounts/ada")

    one.do(f"/v1/effects/{effect['id']}/approve")

    ended = one.until(effect, "canceled")
    assert (ended["reason"], ended["attempts"], ended["handoff"]["state"]) == ("send_expired", 0, "requested")
    assert effect["id"].encode() not in b"".join(request.content for request in provider.requests)


def test_sent_write_whose_credentials_are_removed_stays_unknown_and_goes_to_a_person(one, provider):
    provider.accounts[one.secret].answers()
    effect = one.until(one.submit("brief", wait_ms=0), "unknown")

    one.admin("DELETE", "/connections/shop")

    ended = one.until(effect, lambda current: current["handoff"])
    assert (ended["status"], len(provider.accounts[one.secret].writes)) == ("unknown", 1)


def test_effect_is_not_read_back_at_another_address(one, provider):
    effect = one.booked()
    with Provider() as elsewhere:
        one.connect(base_url=elsewhere.url)

        rechecked = one.do(f"/v1/effects/{effect['id']}/recheck")

        assert (rechecked["status"], elsewhere.requests) == ("confirmed", [])
        assert "another account" in rechecked["check_error"]
        one.booked()
        assert len(elsewhere.accounts[one.secret].writes) == 1


def test_one_tenants_used_up_rate_holds_no_other(one, two, provider):
    for tenant in (one, two):
        tenant.connect("rationed")
    one.submit("rationed", wait_ms=0)
    eventually(lambda: provider.accounts[one.secret].writes)
    one.until(one.submit("rationed", wait_ms=0), lambda effect: effect["reason"] == "throttled")

    two.submit("rationed", wait_ms=0)

    eventually(lambda: provider.accounts[two.secret].writes)
    assert len(provider.accounts[one.secret].writes) == 1


def test_a_tenants_vars_set_its_own_budget(one, two):
    one.admin("PUT", "", {"vars": {"capped": {"most": 2}}})

    def outcomes(tenant):
        return [tenant.until(tenant.submit("capped"), lambda one: one["settled"])["status"] for _ in range(3)]

    assert outcomes(one) == ["confirmed", "confirmed", "canceled"]
    assert outcomes(two) == ["confirmed", "canceled", "canceled"]


def test_credentials_that_a_provider_echoes_are_kept_nowhere(gateway, one, provider):
    account = provider.accounts[one.secret]
    account.keeps_as(state="refused", why=f"read with {one.secret}")
    by_read = one.until(one.submit(), "contradicted")
    account.answers(Reply(422, {"error": f"sent with {one.secret}"}))
    by_write = one.until(one.submit(), "rejected")

    assert (by_read["detail"], by_write["detail"]) == ("read with [redacted]", "sent with [redacted]")
    assert not tables_with(gateway, one.secret, one.agent, one.operator)
    assert one.secret not in gateway.log() + json.dumps(one.admin("GET", "/connections"))
    assert one.name not in gateway.call("GET", "/metrics").text


def test_credentials_copied_to_another_tenants_row_do_not_open(gateway, one, two, provider):
    for tenant in (one, two):
        tenant.admin("PUT", "/connections/shop/accounts/ada", {"auth": {"bearer": tenant.secret + "-ada"}})
    source = "SELECT sealed FROM tenant_entries WHERE kind = 'account' AND tenant = $1"
    copy = f"UPDATE tenant_entries SET sealed = ({source}) WHERE kind = 'account' AND tenant = $2"
    sql(gateway.database_url, copy, one.name, two.name)

    two.until(two.submit(account="ada", wait_ms=0), lambda effect: effect["reason"] == "credentials_unavailable")

    assert not provider.accounts[one.secret + "-ada"].requests


def test_a_grant_is_one_tenants_and_goes_with_its_connection(gateway, one, two, issuer):
    branch = issuer.branch()
    one.connect("granted", auth={"oauth": {"refresh_token": issuer.first_refresh}})
    for slot in ("9:00", "10:00"):
        one.until(gateway.submit("granted", {"branch": branch.name, "slot": slot}, who=one.agent), "confirmed")

    assert (len(issuer.refreshes), len(branch.writes)) == (1, 2)
    assert not tables_with(gateway, *issuer.issued)
    # With nothing of its own, a tenant would get a token for the platform's client.
    assert "refresh_token" in two.connect("granted", 422, auth={"oauth": {}})["detail"]
    assert one.name in dump(gateway)["oauth_tokens"]
    one.admin("DELETE", "/connections/granted")
    assert one.name not in dump(gateway)["oauth_tokens"]


def test_a_tenants_webhook_needs_its_secret_and_cues_only_its_effects(gateway, one, two, provider):
    paths = [tenant.connect(webhook={"secret": f"hook-{tenant.name}"})["webhook_path"] for tenant in (one, two)]
    mine, _ = one.booked(), two.booked()
    provider.accounts[one.secret].records["R1"]["state"] = "refused"

    def post(path, tenant, body=b'{"id": "R1"}'):
        signature = hmac.new(f"hook-{tenant.name}".encode(), body, "sha256").hexdigest()
        return gateway.http.post(path, content=body, headers={"x-hub-signature-256": f"sha256={signature}"})

    assert [post(paths[0], two).status_code, post("/v1/webhooks/shop", one).status_code] == [401, 404]
    assert post(paths[0], one).json() == {"effects": 1}
    one.until(mine, "contradicted")


def test_a_tenants_endpoint_gets_its_events_under_both_secrets(gateway, one, two, receiver):
    endpoint = {"url": f"{receiver.url}/{one.name}", "secret": SECRETS[0], "previous_secret": SECRETS[1]}
    one.admin("PUT", "/endpoints/crm", endpoint)
    theirs, mine = two.booked(), one.booked()

    sent = eventually(lambda: [request for request in receiver.requests if b'"confirmed"' in request.content])

    for secret in SECRETS:
        assert Webhook(secret).verify(sent[0].content, sent[0].headers)["data"]["effect"]["id"] == mine["id"]
    assert all(theirs["id"].encode() not in request.content for request in receiver.requests)
    assert not tables_with(gateway, SECRETS[0], endpoint["url"])
    assert one.name not in gateway.call("GET", "/metrics").text


def test_a_change_reaches_another_replica(gateway, start_gateway, provider):
    replica = start_gateway(gateway.config_path.read_text(), database_url=gateway.database_url)
    tenant = Tenant(gateway)
    tenant.booked(gateway=replica)

    tenant.connect(auth={"bearer": tenant.secret + "-new"})
    tenant.admin("DELETE", "/keys/bot")
    time.sleep(2)

    assert tenant.post(gateway=replica).status_code == 401
    tenant.booked(gateway=replica, who=tenant.operator)
    assert [len(provider.accounts[tenant.secret + end].writes) for end in ("", "-new")] == [1, 1]


def test_over_mcp_only_the_host_names_the_account(gateway, one, provider):
    one.admin("PUT", "/connections/shop/accounts/ada", {"auth": {"bearer": one.secret + "-ada"}})

    def call(slot, headers=None, meta=None, **more):
        params = {"name": "book", "arguments": {"branch": "b", "slot": slot, **more}, "_meta": meta or {}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        accept = {"accept": "application/json, text/event-stream"}
        return gateway.call("POST", "/mcp", request, one.agent, accept | (headers or {})).json()["result"]

    results = (
        call("1", meta={"readback-gateway/account": "ada"}),
        call("2", headers={"readback-account": "ada"}),
        call("3", readback={"account": "ada"}),
        call("4", meta={"readback-gateway/account": 17}),
    )

    assert [bool(result.get("isError")) for result in results] == [False, False, True, True]
    eventually(lambda: len(provider.accounts[one.secret + "-ada"].writes) == 2)
    assert not provider.accounts[one.secret].requests
