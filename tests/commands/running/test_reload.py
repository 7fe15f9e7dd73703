"""SIGHUP, and the rotation of the encryption key that it makes possible."""

import socket

import pytest

from tests.support.gateway import AGENT, KEYS, eventually
from tests.support.postgres import sql
from tests.support.shop import booking, config
from tests.support.tenants import CALM, ENCRYPTION_KEY, Provider, Tenant, admin, platform_config, reload
from tests.transports.issuer import CLIENT_SECRET, Issuer

NEXT_KEY = "the-next-encryption-key-0123456789-0123456789"


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    return start_module_gateway(config(shop))


def names(gateway):
    listed = gateway.call("GET", "/v1/actions", headers={"connection": "close"}).json()["data"]
    return [action["name"] for action in listed]


def test_an_unsettled_effect_outlives_a_reload_and_still_guards_its_twin(gateway, shop, branch):
    reload(gateway, config(shop))
    branch.keeps_as(state="working")
    values = {"branch": branch.name, "slot": "9:00"}
    effect = gateway.until(gateway.submit("book", values, wait_ms=0), "pending")

    reload(gateway, config(shop, {"reserve": booking()}))

    assert names(gateway) == ["reserve"]
    assert gateway.post("reserve", values | {"price": 5}).json()["code"] == "duplicate_effect"
    next(iter(branch.records.values()))["state"] = "done"
    gateway.until(effect, "confirmed")
    assert len(branch.writes) == 1


def test_keys_and_tools_follow_the_file(gateway, shop):
    def tools():
        request, accept = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, "application/json, text/event-stream"
        return gateway.call("POST", "/mcp", request, AGENT, {"accept": accept}).text

    reload(gateway, config(shop))
    assert '"update"' in tools()

    reload(gateway, config(shop, keys=[KEYS[0] | {"actions": ["book"]}]))

    assert ('"book"' in tools(), '"update"' in tools()) == (True, False)
    assert gateway.call("GET", "/v1/actions", who="desk").status_code == 401


def test_a_bad_file_keeps_the_former_config_and_says_why(gateway, shop):
    reload(gateway, config(shop))

    reload(gateway, config(shop, {"reserve": booking(connection="shpo")}), "config.not_reloaded")

    assert "there is no connection 'shpo'" in gateway.log()
    assert names(gateway) == ["book", "update"]


def test_a_head_over_the_limit_is_refused_and_one_under_it_is_served(gateway):
    def status(size):
        with socket.create_connection(("127.0.0.1", gateway.port), timeout=30) as peer:
            peer.sendall(b"GET /healthz HTTP/1.1\r\nhost: a\r\nx-big: " + b"a" * size + b"\r\n\r\n")
            return int(peer.recv(100).split()[1])

    assert [status(size) for size in (65_000, 66_000, 2_000_000)] == [200, 431, 431]
    assert [gateway.http.get("/healthz", headers={"x-big": "a" * 40_000}).status_code for _ in range(3)] == [200] * 3


def test_every_worker_reloads(start_gateway, shop):
    gateway = start_gateway(config(shop), "--workers", "2")

    reload(gateway, config(shop, {"reserve": booking()}))

    eventually(lambda: all(names(gateway) == ["reserve"] for _ in range(20)))


def test_a_connection_that_becomes_shared_does_not_take_a_tenants_write(start_gateway):
    with Provider() as provider:
        actions = {"held": booking(timing=CALM | {"send_within": "1s"}, approval={"expires": "1h"})}
        tenant = Tenant(start_gateway(platform_config(provider, actions)))
        effect = tenant.submit("held")

        reload(tenant.gateway, platform_config(provider, actions, {"per_tenant": False, "auth": {"bearer": "shared"}}))
        tenant.do(f"/v1/effects/{effect['id']}/approve")

        assert tenant.until(effect, "canceled")["handoff"]
        assert provider.requests == []


def test_encryption_key_is_rotated_with_no_new_grant_and_an_idle_grant_is_renewed(start_gateway):
    with Issuer() as issuer:
        oauth = {"token_url": f"{issuer.url}/token", "client_id": "gateway", "client_secret": CLIENT_SECRET}

        def under(key, *spare):
            keys = {"encryption_key": key, "spare_encryption_keys": spare}
            return platform_config(issuer, None, {"auth": {"oauth": oauth}}, **keys)

        def book(slot):
            tenant.until(gateway.submit("book", {"branch": branch.name, "slot": slot}, who=tenant.agent), "confirmed")

        gateway, branch = start_gateway(under(ENCRYPTION_KEY)), issuer.branch()
        tenant = Tenant(gateway, connected=False)
        tenant.connect(auth={"oauth": {"refresh_token": issuer.first_refresh}})
        book("1")
        reload(gateway, under(NEXT_KEY))
        assert admin(gateway, "POST", "encryption/reseal") == {"resealed": 0, "unreadable": 2}

        reload(gateway, under(NEXT_KEY, ENCRYPTION_KEY))
        book("2")
        assert admin(gateway, "POST", "encryption/reseal") == {"resealed": 2, "unreadable": 0}
        reload(gateway, under(NEXT_KEY))
        book("3")
        assert len(issuer.refreshes) == 1

        gateway.stop()
        sql(gateway.database_url, "UPDATE oauth_tokens SET lease_until = now() - interval '2 days'")
        gateway.start()
        eventually(lambda: len(issuer.refreshes) == 2)
        book("4")
        assert (len(issuer.refreshes), issuer.revoked, len(branch.writes)) == (2, False, 4)
