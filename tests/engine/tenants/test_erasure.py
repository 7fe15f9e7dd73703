"""Erasure, export and deletion, proved by searching every row of the database."""

import json
import uuid

import pytest

from tests.support.gateway import eventually
from tests.support.http import Reply
from tests.support.postgres import sql
from tests.support.shop import booking
from tests.support.tenants import ADMIN, CALM, LOOPBACK, Tenant, admin, dump, platform_config, tables_with

SECRET = "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIz"
OF_NO_TENANT = {"alembic_version", "definitions", "receipt_keys", "console_sessions", "replicas"}


@pytest.fixture(scope="module")
def gateway(start_module_gateway, provider):
    gated = booking(
        timing=CALM | {"watch": ["30d"]},
        before=[{"name": "file", "path": "/b/records/file"}],
        approval={"expires": "1h", "summary": "A repair for {{ before.file.owner }}"},
        budgets=[{"name": "daily", "amount": "1", "max": "10", "per": "1d", "by": "input.slot"}],
        wording={"attempt": "book {{ input.slot }}", "confirmed": "It is booked for {{ before.file.owner }}."},
    )
    limits = {"limits": {"rate": 1000}}
    return start_module_gateway(platform_config(provider, {"gated": gated}, limits, tenants=LOOPBACK))


class Story:
    """A customer whose name turns up everywhere that anyone can write."""

    def __init__(self, gateway, provider, receiver):
        self.tenant = tenant = Tenant(gateway)
        self.name, self.account = f"ada{uuid.uuid4().hex[:10]}", provider.accounts[tenant.secret]
        self.conversation = f"chat-{self.name}"
        self.about = {"conversation": self.conversation, "customer": {"id": f"id/{self.name}", "contact": self.name}}
        self.account.records["file"] = {"owner": self.name}
        tenant.admin("PUT", "/endpoints/crm", {"url": receiver.url, "secret": SECRET})
        tenant.admin("PUT", "/endpoints/team", {"url": receiver.url, "format": "slack"})

    def book(self, **options):
        return self.tenant.submit("gated", self.name, key="first", **self.about | options)

    def unfold(self):
        tenant, note = self.tenant, {"note": f"Spoke to {self.name}"}
        self.effect = tenant.until(self.book(), "awaiting_approval")
        tenant.do(f"/v1/effects/{self.effect['id']}/approve", note)
        tenant.until(self.effect, "confirmed")
        link = "INSERT INTO conversation_links VALUES ($1, $2, $3)"
        sql(tenant.gateway.database_url, link, tenant.name, f"again-{self.name}", self.effect["id"])
        self.nameless = tenant.booked(conversation=self.conversation)
        tenant.do(
            "/v1/claims/check", {"conversation": self.conversation, "message": f"Hi {self.name}.", "record": True}
        )
        tenant.do(f"/v1/conversations/{self.conversation}/handoff", note | {"customer": self.about["customer"]})
        tenant.do(f"/v1/conversations/{self.conversation}/handoff/close", note)
        return self

    def erase(self, body=None):
        return self.tenant.do(f"/v1/customers/id%2F{self.name}/erase", body)


@pytest.fixture
def story(gateway, provider, receiver):
    return Story(gateway, provider, receiver)


def test_erasure_leaves_nothing_of_the_customer_and_a_late_retry_writes_nothing(gateway, story):
    tenant = story.unfold().tenant
    bystander = tenant.booked(slot="bo's slot", customer={"id": "bo"})
    places = {"effects", "events", "deliveries", "conversations", "conversation_entries", "conversation_links"}
    eventually(lambda: tables_with(gateway, story.name) == places | {"search_blocks"})
    assert [one["id"] for one in tenant.read(f"/v1/effects?customer=id/{story.name}")["data"]] == [story.effect["id"]]

    answer = story.erase()

    assert answer == {"erased": [story.effect["id"], story.nameless["id"]], "conversations_erased": 1, "pending": []}
    retried = story.book()
    assert (retried["id"], retried["status"], retried["purged"]) == (story.effect["id"], "confirmed", True)
    assert (retried["next_check_at"], len(story.account.writes)) == (None, 3)
    assert tenant.post("gated", story.name).json()["code"] == "duplicate_effect"
    assert not tables_with(gateway, story.name)
    assert story.name not in gateway.log()
    assert tenant.read(f"/v1/effects/{bystander['id']}")["input"]["slot"] == "bo's slot"
    assert story.erase() == {"erased": [], "conversations_erased": 0, "pending": []}


def test_erased_effects_still_count_in_their_conversations(story):
    story.unfold().erase()

    for conversation in (story.conversation, f"again-{story.name}"):
        assert story.effect["id"] in json.dumps(story.tenant.read(f"/v1/conversations/{conversation}/claim"))


def test_an_unsettled_effect_is_erased_when_it_settles(gateway, story):
    story.account.keeps_as(state="working")
    effect = story.tenant.until(story.tenant.submit(slot=story.name, wait_ms=0, **story.about), "pending")

    assert story.erase()["pending"] == [{"effect": effect["id"], "conversation": None, "until": "settled"}]
    assert tables_with(gateway, story.name)
    story.account.records["R1"]["state"] = "done"

    assert story.tenant.until(effect, lambda one: one["purged"])["status"] == "confirmed"
    eventually(lambda: not tables_with(gateway, story.name) and effect["id"] not in dump(gateway)["erasures"])


def test_open_cases_are_erased_when_they_close(gateway, story):
    tenant, case = story.tenant, f"/v1/conversations/{story.conversation}/handoff"
    story.account.answers(Reply(422, {"error": f"{story.name} is barred"}))
    effect = tenant.until(tenant.submit(wait_ms=0, **story.about), lambda one: one["handoff"])
    tenant.do(case, {"note": story.name})

    assert [one["until"] for one in story.erase()["pending"]] == ["case_closed", "case_closed"]
    for path in (case, f"/v1/effects/{effect['id']}/handoff"):
        tenant.do(f"{path}/close", {"note": f"Told {story.name}"})

    eventually(lambda: not tables_with(gateway, story.name))


def test_effects_with_no_customer_id_are_found_by_contact(gateway, story):
    effect = story.tenant.booked(customer={"contact": f"{story.name}@Example.com "})

    assert story.erase()["erased"] == []
    assert story.erase({"contacts": [f"{story.name}@example.com"]})["erased"] == [effect["id"]]
    assert not tables_with(gateway, story.name)


def test_only_an_unlimited_operator_erases(gateway, story):
    for token in (story.tenant.agent, story.tenant.add_key("narrow", "operator", actions=["book"])):
        assert gateway.call("POST", "/v1/customers/bo/erase", who=token).status_code == 403


def test_export_has_the_tenants_data_and_no_credential(gateway, story):
    tenant, other = story.unfold().tenant, Tenant(gateway).booked()
    tenant.admin("PUT", "/connections/shop/accounts/ada", {"auth": {"bearer": "adas-own-token"}})
    tenant.do("/v1/actions/book/pause")
    assert tenant.post("gated", story.name).status_code == 409

    text = gateway.call("GET", f"/v1/tenants/{tenant.name}/export", who=ADMIN).text

    lines = [json.loads(line) for line in text.splitlines()]
    kinds = (
        "tenant key connection account endpoint effect conversation conversation_link "
        "delivery spend pause catch change end"
    )
    assert list(dict.fromkeys(line["type"] for line in lines)) == kinds.split()
    effect = next(line["data"] for line in lines if line["type"] == "effect")
    assert effect["evidence"] == tenant.read(f"/v1/effects/{story.effect['id']}/events?limit=500")["data"]
    assert not [one for one in (tenant.secret, "adas-own-token", SECRET, "token_sha256", other["id"]) if one in text]


def test_deletion_leaves_only_its_own_record(gateway, story):
    tenant, other = story.unfold().tenant, Tenant(gateway)
    kept, waiting = other.booked(), tenant.submit("gated", customer=story.about["customer"])
    tenant.do("/v1/actions/book/pause")
    sql(gateway.database_url, "INSERT INTO twin_aliases VALUES ('a-key', $1)", waiting["id"])
    sql(gateway.database_url, "INSERT INTO erasures VALUES ($1)", waiting["id"])
    sql(
        gateway.database_url,
        "INSERT INTO oauth_tokens (grant_key, version, lease_until) VALUES ($1, 0, now())",
        f"{tenant.name}/a-grant",
    )
    outage = """INSERT INTO outages (id, connection, realm, reads, writes, trouble, began_at)
        VALUES ('an-outage', 'shop', $1, true, true, 'credentials', now())"""
    sql(gateway.database_url, outage, tenant.name)
    assert tenant.post("gated", story.name).status_code == 409
    assert tenant.read("/v1/report")["total"]["effects"] == 3
    traces = tenant.name, story.name, story.effect["id"], waiting["id"]
    tables = {table for table in dump(gateway) if not table.startswith("pgqueuer")}
    # The queue of changes empties itself, and the deletion fills it again.
    untouched = tables - tables_with(gateway, *traces) - {"changed_effects"}
    assert untouched == OF_NO_TENANT, "a new table needs a place in export and deletion"

    assert tenant.admin("DELETE", "", status=409)["code"] == "tenant_busy"
    assert tenant.admin("DELETE", "?force=true", status=202)["deleting"]

    assert tenant.post().status_code == 401
    assert tenant.admin("PUT", "", {}, 409)["code"] == "tenant_deleting"
    backdate = "UPDATE tenant_entries SET updated_at = now() - interval '1 hour' WHERE tenant = $1"
    sql(gateway.database_url, backdate, tenant.name)
    eventually(lambda: gateway.call("GET", f"/v1/tenants/{tenant.name}", who=ADMIN).status_code == 404)
    assert tables_with(gateway, *traces) & tables == {"tenant_changes"}
    changes = admin(gateway, "GET", f"tenant-changes?tenant={tenant.name}")["data"]
    assert [(one["change"], one["by"]) for one in changes] == [("removed", "gateway"), ("deleted", "platform")]
    assert other.read(f"/v1/effects/{kept['id']}/events")["data"]
    heir = Tenant(gateway, name=tenant.name, connected=False)
    assert (heir.read("/v1/effects")["data"], heir.post().json()["code"]) == ([], "not_connected")
