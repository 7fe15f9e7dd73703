"""The admin routes, the keys that they make, and their commands."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from app.base.clock import iso
from app.commands.cli import app
from tests.support.gateway import eventually
from tests.support.shop import booking
from tests.support.tenants import ADMIN, ALL_KEYS, CALM, Tenant, admin, platform_config

ROTATING = {"name": "rotating", "tenant": "acme", "role": "agent", "token": "new-token", "previous_token": "old-token"}
LAPSED = ROTATING | {"name": "lapsed", "token": "next", "previous_token": "last", "previous_expires_at": "2020-01-01"}
EXPIRED = {"name": "expired", "tenant": "acme", "role": "agent", "token": "stale", "expires_at": "2020-01-01 10:00"}
BEARER = {"bearer": "a-secret-token"}


@pytest.fixture(scope="module")
def gateway(start_module_gateway, provider):
    actions = {"capped": booking(timing=CALM, vars={"most": 1})}
    whole = platform_config(provider, actions, {"allowed_hosts": ["*.shop.example"]})
    whole["connections"] |= {
        "shared": {"base_url": provider.url},
        "hosted": {"use": "shopify", "per_tenant": True, "allowed_hosts": ["*.shop.example"]},
    }
    return start_module_gateway(whole | {"keys": [*ALL_KEYS, ROTATING, LAPSED, EXPIRED]})


@pytest.fixture(scope="module")
def tenant(gateway):
    return Tenant(gateway)


def works(gateway, token):
    return gateway.call("GET", "/v1/actions", who=token).status_code == 200


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("", {"vars": {"nothing": {}}}, 422, "no such action"),
        ("", {"vars": {"capped": {"mots": 2}}}, 422, "it has: most"),
        ("", {"vars": {"capped": {"most": "2"}}}, 422, "expected a number"),
        ("/connections/nothing", {"auth": BEARER}, 404, "no connection"),
        ("/connections/shared", {"auth": BEARER}, 409, "per_tenant"),
        ("/connections/shop", {"auth": {}}, 422, "give one of"),
        ("/connections/shop", {"auth": {"bearer": "a-secret-token\n"}}, 422, "line break"),
        ("/connections/shop", {"auth": {"header": {"value": "a-secret-token"}}}, 422, "auth.header.name"),
        ("/connections/shop", {"auth": BEARER, "headers": {"HOST": "b.example"}}, 422, "sets the header"),
        ("/connections/shop", {"auth": BEARER, "base_url": "https://shop.example.org"}, 422, "allowed_hosts"),
        ("/connections/shop", {"auth": BEARER, "base_url": "http://a.shop.example"}, 422, "https://"),
        ("/connections/shop", {"auth": BEARER, "webhook": {"secret": "a-secret-token"}}, 422, "webhook.scheme"),
        ("/connections/hosted", {"auth": BEARER}, 422, "base_url"),
        ("/connections/hosted/accounts/ada", {"auth": BEARER}, 409, "base_url"),
        (
            "/connections/shop/accounts/ada",
            {"auth": {"oauth": {"token_url": "https://b.example/t", "client_id": "a", "client_secret": "b"}}},
            422,
            "allowed_hosts",
        ),
        ("/endpoints/crm", {"url": "https://crm.example/a-secret-token", "format": "slack"}, 422, "event_hosts"),
    ],
)
def test_what_cannot_be_set_is_refused_with_its_cause(tenant, path, body, status, cause):
    problem = tenant.admin("PUT", path, body, status)

    assert cause in problem["detail"]
    assert "a-secret-token" not in json.dumps(problem)


def test_a_presets_header_name_need_not_be_repeated(gateway):
    body = {"auth": {"header": {"value": "shpat_0123456789"}}, "base_url": "https://A.shop.example/"}

    shown = Tenant(gateway).admin("PUT", "/connections/hosted", body)

    assert (shown["auth"], shown["base_url"]) == ("header", "https://A.shop.example")


@pytest.mark.parametrize(
    ("content", "status"), [(b'{"vars": {}, "vars": {}}', 400), (b" " * 2**21, 413)], ids=["strict", "bounded"]
)
def test_a_puts_body_is_strict_and_bounded(gateway, content, status):
    assert gateway.call("PUT", "/v1/tenants/strict", who=ADMIN, content=content).status_code == status


def test_nothing_can_be_set_for_a_tenant_that_was_never_made(gateway):
    admin(gateway, "POST", "tenants/typo/keys", {"name": "bot", "role": "agent"}, 404)
    admin(gateway, "PUT", "tenants/typo/connections/shop", {"auth": BEARER}, 404)
    admin(gateway, "GET", "tenants/typo", status=404)


def test_a_tenant_of_the_file_can_be_connected_and_not_deleted(gateway, provider):
    admin(gateway, "PUT", "tenants/acme/connections/shop", {"auth": {"bearer": "Bearer acmes-token"}})

    gateway.until(gateway.submit("book", {"branch": "b", "slot": "9:00"}), "confirmed")

    assert len(provider.accounts["acmes-token"].writes) == 1
    assert admin(gateway, "POST", "tenants/acme/keys", {"name": "desk", "role": "agent"}, 409)["code"] == "key_exists"
    assert admin(gateway, "DELETE", "tenants/acme", status=409)["code"] == "tenant_in_config"


def test_only_one_of_many_requests_for_a_keys_name_gets_a_token(gateway, tenant):
    def create(_):
        return gateway.call("POST", f"/v1/tenants/{tenant.name}/keys", {"name": "raced", "role": "agent"}, ADMIN)

    with ThreadPoolExecutor(8) as pool:
        replies = sorted(pool.map(create, range(8)), key=lambda reply: reply.status_code)

    assert [reply.status_code for reply in replies] == [201] + [409] * 7
    assert works(gateway, replies[0].json()["token"])


def test_a_rotated_key_has_two_tokens_until_the_overlap_ends(gateway, tenant):
    first = tenant.add_key("Zoë / nights")
    second = tenant.admin("POST", "/keys/Zoë / nights/rotate")["token"]
    assert [works(gateway, token) for token in (first, second)] == [True, True]

    third = tenant.admin("POST", "/keys/Zoë / nights/rotate", {"overlap_seconds": 0})["token"]

    assert [works(gateway, token) for token in (first, second, third)] == [False, False, True]


def test_a_key_expires_and_a_rotation_does_not_revive_its_token(gateway, tenant):
    token = tenant.add_key("brief", expires_at=iso(time.time() + 2))
    eventually(lambda: not works(gateway, token))

    renewed = tenant.admin("POST", "/keys/brief/rotate", {"expires_at": "2099-01-01"})["token"]

    assert (works(gateway, token), works(gateway, renewed)) == (False, True)


def test_keys_in_the_file_rotate_and_expire(gateway):
    tokens = "new-token", "old-token", "next", "last", "stale"

    assert [works(gateway, token) for token in tokens] == [True, True, True, False, False]


def test_changes_are_listed_with_who_made_them(gateway):
    tenant = Tenant(gateway)
    tenant.admin("DELETE", "/keys/bot")

    first = admin(gateway, "GET", f"tenant-changes?tenant={tenant.name}&limit=3")
    changes = first["data"] + gateway.read(first["next"], ADMIN)["data"]

    assert [(one["kind"], one["name"], one["change"], one["by"]) for one in changes] == [
        ("key", "bot", "removed", "platform"),
        ("connection", "shop", "set", "platform"),
        ("key", "person", "set", "platform"),
        ("key", "bot", "set", "platform"),
        ("tenant", None, "set", "platform"),
    ]


def test_tenants_are_paged_with_those_of_the_file(gateway, tenant):
    page, names = {"next": "/v1/tenants?limit=2"}, []
    while page["next"]:
        page = gateway.read(page["next"], ADMIN)
        names += [one["name"] for one in page["data"]]

    assert names == sorted(set(names))
    assert {"acme", "other", tenant.name} <= set(names)


def test_commands_set_a_tenant_up(gateway, provider):
    def run(*arguments, text=None):
        environ = {"READBACK_URL": gateway.url, "READBACK_ADMIN_TOKEN": ADMIN}
        return CliRunner().invoke(app, ["tenants", *arguments], input=text, env=environ, catch_exceptions=False)

    assert run("set", "by.hand", "-", text="vars: {capped: {most: 5}}").exit_code == 0
    assert run("connect", "by.hand", "shop", "-", text="\ufeffauth: {bearer: typed-token}\r\n").exit_code == 0
    token = json.loads(run("add-key", "by.hand", "bot", "--action", "book").stdout)["token"]

    assert gateway.submit("book", {"branch": "b", "slot": "9:00"}, who=token)["submitted_by"] == "bot"
    eventually(lambda: provider.accounts["typed-token"].writes)
    shown = json.loads(run("show", "by.hand").stdout)
    assert (shown["vars"], shown["keys"][0]["actions"]) == ({"capped": {"most": 5}}, ["book"])
    assert '"by.hand"' in run("list").stdout
    assert json.loads(run("export", "by.hand").stdout.splitlines()[-1])["type"] == "end"
    assert run("remove-key", "by.hand", "bot").exit_code == 0
    refused = run("remove-key", "by.hand", "bot")
    assert (refused.exit_code, refused.stderr) == (1, "404: There is no such key.\n")
