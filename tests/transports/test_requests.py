"""What arrives at the provider."""

import base64
from urllib.parse import parse_qsl, unquote

import pytest

from tests.support.http import Reply, Server

AUTH = {
    "bearer": ({"bearer": "token-123"}, "authorization", "Bearer token-123"),
    "basic": (
        {"basic": {"username": "ada@example.com/token", "password": "pä:ss"}},
        "authorization",
        "Basic " + base64.b64encode("ada@example.com/token:pä:ss".encode()).decode(),
    ),
    "header": ({"header": {"name": "X-Api-Key", "value": "key-123"}}, "x-api-key", "key-123"),
}
BODY = {"text": "{{ input.text }}", "more": {"n": "{{ input.n }}", "on": True}, "list": ["a", "b"]}
WRITES = {
    "json": {"path": "/w", "json": BODY},
    "form": {"path": "/w", "form": BODY},
    "path": {"path": "/w/{{ input.text }}/end", "query": {"q": "{{ input.text }}"}},
    "note": {"path": "/w", "headers": {"X-Note": "{{ input.text }}"}},
    "moved": {"path": "/moved"},
}
AWKWARD = ["../../admin", "a/b?c=d&e#f", "%2e%2e", "a b+c;é", "a\r\nX-Extra: 1", "{{ effect.id }}", "//other@host\\"]


@pytest.fixture(scope="module")
def provider():
    def answer(request):
        if request.path.endswith("/moved"):
            return Reply(307, headers={"location": "/v2/w"})
        return Reply(200, {"id": "a/../b?c", "ok": True}, {"set-cookie": "session=1"})

    with Server(answer) as server:
        yield server


@pytest.fixture(scope="module")
def gateway(start_module_gateway, provider):
    def action(connection, write):
        read = {
            "name": "it",
            "path": "/r/{{ reference }}",
            "expect": [{"field": "ok", "observed": "record.ok", "equals": "true"}],
        }
        return {
            "connection": connection,
            "input": {"type": "object", "properties": {"text": {"type": "string"}, "n": {"type": "number"}}},
            "write": write | {"reference": "reply.body.id"},
            "reads": [read],
            "timing": {"watch": []},
        }

    connection = {"base_url": f"{provider.url}/v2/", "headers": {"Api-Version": "7"}}
    return start_module_gateway(
        {
            "connections": {name: connection | {"auth": auth} for name, (auth, _, _) in AUTH.items()},
            "actions": {name: action(name, WRITES["json"]) for name in AUTH}
            | {name: action("bearer", write) for name, write in WRITES.items()},
        }
    )


@pytest.fixture
def arrivals(gateway, provider):
    def run(action, wanted="confirmed", **values):
        provider.requests.clear()
        gateway.until(gateway.submit(action, values, wait_ms=0), wanted)
        return list(provider.requests)

    return run


@pytest.mark.parametrize("kind", AUTH)
def test_write_and_read_carry_the_credentials_and_no_cookie(arrivals, kind):
    _, header, value = AUTH[kind]
    seen = [[one.headers.get(name) for name in (header, "api-version", "cookie")] for one in arrivals(kind)]
    assert seen == [[value, "7", None]] * 2


def test_json_keeps_types_and_drops_what_was_left_out(arrivals):
    write, _ = arrivals("json", n=12.5)
    assert write.json == {"more": {"n": 12.5, "on": True}, "list": ["a", "b"]}
    assert write.headers["content-type"] == "application/json"


def test_form_nests_maps_and_repeats_lists(arrivals):
    write, _ = arrivals("form", text="a&b=c+é", n=1e-7)
    fields = [("text", "a&b=c+é"), ("more[n]", "0.0000001"), ("more[on]", "true"), ("list", "a"), ("list", "b")]
    assert parse_qsl(write.content.decode()) == fields
    assert write.headers["content-type"] == "application/x-www-form-urlencoded"


@pytest.mark.parametrize("text", AWKWARD)
def test_value_stays_in_its_segment(arrivals, text):
    write, read = arrivals("path", text=text)
    assert [unquote(segment) for segment in write.path.split("/")] == ["", "v2", "w", text, "end"]
    assert write.query == {"q": text}
    assert read.target == "/v2/r/a%2F..%2Fb%3Fc"


@pytest.mark.parametrize(
    ("action", "text"),
    [("path", ""), ("path", "."), ("path", ".."), ("note", "a\r\nX-Extra: 1"), ("note", "a\n"), ("note", "é")],
)
def test_value_that_cannot_stand_in_its_place_is_refused_unsent(gateway, provider, action, text):
    provider.requests.clear()
    assert gateway.post(action, {"text": text}).status_code == 422
    assert provider.requests == []


def test_redirect_is_not_followed(arrivals):
    assert [request.path for request in arrivals("moved", wanted="unknown")] == ["/v2/moved"]
