"""Bad input gets a problem body that names the cause, and stores nothing. Keys see and do only what is theirs."""

import hashlib
import json

import pytest

from app.interfaces.rest.spec import spec_text
from app.views import schemas
from tests.support import shop as shops
from tests.support.gateway import KEYS, OPERATOR
from tests.support.paths import ROOT
from tests.support.postgres import sql
from tests.support.shop import booking

NARROW = "narrow-token-0123456789"


@pytest.fixture(scope="module")
def gateway(shop, start_module_gateway):
    digest = hashlib.sha256(NARROW.encode()).hexdigest()
    keys = [*KEYS, {"name": "narrow", "tenant": "acme", "role": "agent", "token_sha256": digest, "actions": ["update"]}]
    actions = {"book": booking(), "update": shops.update(), "ours": booking(connection="ours")}
    config = shops.config(shop, actions, keys=keys)
    config["connections"]["ours"] = config["connections"]["shop"] | {"tenants": ["acme"]}
    return start_module_gateway(config)


def body(fields='"x"', more=""):
    return (
        f'{{"action": "update", "input": {{"branch": "b", "record": "r", "fields": {{"f": {fields}}}}}{more}}}'.encode()
    )


def chunks(count):
    yield from (b" " * 65536 for _ in range(count))
    yield body()


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (body()[:-1], 400, "malformed JSON at line 1"),
        (b"\xff\xfe{}", 400, "not UTF-8"),
        (body('"a\\u0000b"'), 400, "NUL"),
        (body('"a\0b"'), 400, "NUL"),
        (body('{"\\u0000": 1}'), 400, "NUL"),
        (body('"\\ud800"'), 400, "surrogate"),
        (body("NaN"), 400, "NaN"),
        (body("-Infinity"), 400, "Infinity"),
        (body("1e999"), 400, "cannot be kept exactly"),
        (body("9" * 5000), 400, "cannot be kept exactly"),
        (body("0.12345678901234567890123"), 400, "cannot be kept exactly"),
        (body('1, "f": 2'), 400, "duplicate key 'f'"),
        (body("[" * 62 + "]" * 62), 400, "deeper than 64"),
        (b"[" * 200_000, 400, "deeper than 64"),
        (body(f'"{"x" * 1024 * 1024}"'), 413, "1 MiB"),
        (lambda: chunks(17), 413, "1 MiB"),
        (b"", 422, "body"),
        (b"[]", 422, "body"),
        (body(more=', "converstion": "c"'), 422, "converstion"),
        (body(more=', "allow_duplicate": "no"'), 422, "allow_duplicate"),
        (body(more=', "retry_of": "eff_none"'), 422, "retry_of"),
        (body(more=', "customer": {"timezone": "../Mars"}'), 422, "customer.timezone"),
        (body(more=', "customer": {"locale": "../xx"}'), 422, "customer.locale"),
        (body(more=f', "conversation": "{"c" * 256}"'), 422, "conversation"),
        (body().replace(b'"r"', b'".."'), 422, "cannot stand in a path"),
        (body().replace(b'"r"', b'""'), 422, "cannot stand in a path"),
        (body().replace(b'"r"', b"7"), 422, "input.record"),
        (body().replace(b"fields", b"feilds"), 422, "'feilds' was unexpected"),
        (body().replace(b"update", b"upgrade"), 422, "no action 'upgrade'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_is_named_and_stores_nothing(gateway, content, status, cause):
    content = content() if callable(content) else content
    reply = gateway.call("POST", "/v1/effects", headers={"idempotency-key": "bad"}, content=content)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    assert cause in reply.json()["detail"] and reply.json()["status"] == status
    assert sql(gateway.database_url, "SELECT FROM effects WHERE idempotency_key = 'bad'") == []


@pytest.mark.parametrize("key", [None, "", '""', "k" * 256])
def test_a_missing_or_unusable_key_is_400(gateway, key):
    reply = gateway.call("POST", "/v1/effects", headers={} if key is None else {"idempotency-key": key}, content=body())
    assert reply.status_code == 400 and "Idempotency-Key" in reply.json()["detail"]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/v1/effects/eff_%00", 400),
        ("/v1/effects?subject=%00", 400),
        ("/v1/effects/%ED%A0%80", 404),
        ("/v1/effects/x?wait_ms=30001", 422),
        ("/v1/effects?status=done", 422),
        ("/v1/effects?converstion=c", 422),
        ("/v1/effects/x/events?after=99999999999", 422),
        ("/v1/nothing", 404),
    ],
)
def test_a_bad_address_gets_a_problem_too(gateway, path, status):
    reply = gateway.call("GET", path)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")


def test_input_at_every_limit_is_kept_as_it_came(gateway, branch):
    deep = json.loads("[" * 61 + "]" * 61)
    fields = {
        "deep": deep,
        "text": "'; DROP TABLE effects; {{ 1 + 1 }} \\u0000 😀\u2028",
        "big": 2**63 - 1,
        "tiny": 1e-300,
    }
    key = ("ключ😀" * 51).encode()
    sent = {"action": "update", "input": {"branch": branch.name, "record": "😀" * 600, "fields": fields}}
    reply = gateway.call("POST", "/v1/effects", sent | {"conversation": "😀" * 255}, headers={"idempotency-key": key})
    effect = gateway.until(reply.json(), "confirmed")
    assert (gateway.get(effect)["input"], effect["idempotency_key"], branch.writes) == (
        sent["input"],
        key.decode(),
        [fields],
    )


def test_a_body_that_curl_calls_a_form_is_read_as_json(gateway, branch):
    content = body().replace(b'"b"', f'"{branch.name}"'.encode())
    headers = {"idempotency-key": branch.name, "content-type": "application/x-www-form-urlencoded"}
    assert gateway.call("POST", "/v1/effects", headers=headers, content=content).status_code == 202


@pytest.mark.parametrize("who", [None, "wrong", hashlib.sha256(NARROW.encode()).hexdigest()])
def test_every_keyed_route_asks_for_a_key_before_anything_else(gateway, who):
    spec = gateway.read("/openapi.json", who=None)
    keyed = [
        (method, path) for path, item in spec["paths"].items() for method, one in item.items() if "security" in one
    ]
    assert len(keyed) > 20
    for method, path in keyed:
        reply = gateway.call(method.upper(), path, who=who, content=b"{")
        assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer"), path


def test_a_tenant_sees_and_touches_only_its_own(gateway, branch):
    effect = gateway.submit("book", {"branch": branch.name, "slot": "9"}, conversation=branch.name)
    for path in (*effect["links"].values(), f"/v1/conversations/{branch.name}/claim"):
        assert gateway.call("GET", path, who="other-desk").status_code == 404
    for verb in ("recheck", "cancel", "handoff", "approve", "deny", "handoff/accept", "handoff/release"):
        assert gateway.act(effect, verb, who="other-desk").status_code == 404
    assert gateway.read(f"/v1/effects?conversation={branch.name}", "other-desk")["data"] == []
    assert gateway.post("book", effect["input"], who="other-agent", retry_of=effect["id"]).status_code == 422


def test_a_key_or_a_connection_can_be_limited(gateway, branch):
    def offered(who):
        return [action["name"] for action in gateway.read("/v1/actions", who)["data"]]

    assert (offered(NARROW), offered("other-agent")) == (["update"], ["book", "update"])
    values = {"branch": branch.name, "slot": "9"}
    assert gateway.post("book", values, who=NARROW).status_code == 403
    assert gateway.post("ours", values, who="other-agent").status_code == 403
    assert branch.writes == []
    assert gateway.act(gateway.submit("ours", values), "handoff", who=NARROW).status_code == 403


def test_lists_filter_and_page_to_their_end(gateway, branch):
    made = [
        gateway.submit("book", {"branch": branch.name, "slot": f"{branch.name} {n}"}, conversation=branch.name)
        for n in range(5)
    ]
    made = [gateway.until(effect, "confirmed") for effect in made]

    def walk(path, name):
        while path:
            page = gateway.read(path, OPERATOR)
            yield from (entry[name] for entry in page["data"])
            path = page["next"]

    ids = [effect["id"] for effect in made]
    assert list(walk(f"/v1/effects?conversation={branch.name}&action=book&status=confirmed&limit=2", "id")) == ids[::-1]
    assert list(walk(f"/v1/effects?conversation={branch.name}&status=pending", "id")) == []
    assert list(walk(f"/v1/effects?subject={made[1]['subject']}", "id")) == [ids[1]]
    assert list(walk(f"/v1/effects?reference={made[2]['reference']}", "id")) == [ids[2]]
    assert list(walk(f"/v1/effects/{ids[0]}/events?limit=1", "type"))[:4] == ["recorded", "attempt", "reply", "read"]


def test_an_answer_has_exactly_the_fields_that_the_spec_describes(gateway, branch):
    effect = gateway.did(gateway.submit("book", {"branch": branch.name, "slot": "9"}), "handoff")
    described = schemas.EffectView.model_validate(effect).model_dump(by_alias=True)
    for shown, known in (
        (effect, described),
        *((effect[part], described[part]) for part in ("claim", "handoff", "links")),
    ):
        assert shown.keys() == known.keys()


def test_the_stored_spec_is_the_one_that_is_served(gateway):
    stored = (ROOT / "openapi" / "openapi.json").read_text(encoding="utf-8")
    assert stored == spec_text(), "run `make openapi`"
    assert json.loads(stored) == gateway.read("/openapi.json", who=None)
