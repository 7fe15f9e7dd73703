"""An admin's methods, erasure and receipts."""

import pytest

from readback_client import GatewayError, Unreachable
from readback_client.wire import JSON_LINES
from tests.clients.rig import ADMIN_TOKEN, slot, tenants_config
from tests.support.http import Reply
from tests.support.shop import TOKEN


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    return start_module_gateway(tenants_config(shop))


@pytest.fixture
def admin(connect):
    return connect(ADMIN_TOKEN)


@pytest.fixture
def tenant(admin, branch):
    return admin.put_tenant(f"t{branch.name}").name


def test_tenant_is_onboarded_served_exported_and_deleted(connect, admin, tenant, branch):
    admin.put_connection(tenant, "shop", auth={"bearer": TOKEN})
    agent = connect(admin.create_key(tenant, "agent").token)
    effect = agent.submit("book", slot(branch), wait=30, customer={"id": "ada/1"})
    assert (effect.status, agent.receipt(effect).jws.count(".")) == ("confirmed", 2)
    assert admin.connections(tenant) == [admin.connection(tenant, "shop")]
    assert admin.tenant(tenant) in admin.tenants(limit=200).data
    assert [line["data"]["id"] for line in admin.export_tenant(tenant) if line["type"] == "effect"] == [effect.id]
    assert connect(admin.create_key(tenant, "desk", "operator").token).erase("ada/1").erased == [effect.id]
    assert {"tenant", "connection", "key"} <= {change.kind for change in admin.tenant_changes(tenant).data}
    assert admin.reseal().unreadable == 0
    admin.delete_connection(tenant, "shop")
    assert (admin.connections(tenant), admin.delete_tenant(tenant, force=True).deleting) == ([], True)


def test_conversation_writes_with_its_end_users_account(connect, admin, tenant, branch):
    admin.put_connection(tenant, "shop")
    admin.put_account(tenant, "shop", "ada@example.com", {"bearer": TOKEN})
    chat = connect(admin.create_key(tenant, "agent").token).conversation("a", account="ada@example.com", wait=30)
    assert chat.submit("book", slot(branch)).status == "confirmed"
    admin.delete_account(tenant, "shop", "ada@example.com")
    assert chat.call_tool("book", slot(branch, slot="B"), "1")["error"].startswith("This call sent nothing.")


def test_key_is_rotated_and_revoked_and_a_lost_rotation_is_not_repeated(connect, admin, tenant, relay):
    old, new = admin.create_key(tenant, "agent"), admin.rotate_key(tenant, "agent", overlap_seconds=600)
    assert connect(old.token).actions() == connect(new.token).actions()
    relay.loses_reply("/rotate")
    with pytest.raises(Unreachable):
        admin.rotate_key(tenant, "agent")
    assert (len(relay.seen("/rotate")), [key.name for key in admin.tenant_keys(tenant)]) == (2, ["agent"])
    admin.delete_key(tenant, "agent")
    with pytest.raises(GatewayError, match="401"):
        connect(new.token).actions()


def test_endpoint_is_set_and_removed(admin, tenant):
    endpoint = admin.put_endpoint(tenant, "chat", "https://hooks.example.com/a", format="slack")
    assert [one.host for one in admin.endpoints(tenant)] == [endpoint.host] == ["hooks.example.com"]
    admin.delete_endpoint(tenant, "chat")
    assert admin.endpoints(tenant) == []


def test_export_that_was_cut_short_is_not_taken_for_the_whole(admin, tenant, relay):
    relay.answers("/export", Reply(200, b'{"type": "tenant", "data": {}}\n', {"content-type": JSON_LINES}))
    with pytest.raises(Unreachable):
        admin.export_tenant(tenant)
