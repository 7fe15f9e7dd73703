import copy
import json

import pytest
import yaml
from typer.testing import CliRunner

from app.actions.expressions import Scope
from app.commands.cli import app
from app.commands.importing.config import draft_config
from app.commands.importing.source import parse
from app.config.load import loads
from tests.support.http import Reply, Server

TEXT = {"type": "string"}
ENV = {"AGENT_TOKEN": "agent-token-0123456789", "SHOP_TOKEN": "shop-token-0123456789", "LEAK": "leaked"}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def of(**properties):
    return {"type": "object", "properties": properties}


def content(schema):
    return {"content": {"application/json": {"schema": schema}}}


def operation(name, reply=None, body=None, *query):
    made = {"operationId": name, "responses": {"200": content(reply) if reply else {}}}
    made["parameters"] = [{"name": one, "in": "query", "schema": TEXT} for one in query]
    return made | ({"requestBody": content(body)} if body else {})


FIELDS = {"title": TEXT, "notes": TEXT, "due": {"type": "string", "format": "date-time"}, "parent": ref("Order")}
SPEC = {
    "openapi": "3.0.3",
    "info": {"title": "The Shop API"},
    "servers": [{"url": "http://localhost:{port}/v2/", "variables": {"port": {"default": "1"}}}],
    "paths": {
        "/orders": {
            "post": operation("createOrder", ref("Order"), ref("NewOrder")),
            "get": operation("listOrders", {"type": "array", "items": ref("Order")}),
        },
        "/orders/{order-id}": {
            "get": operation("getOrder", ref("Order")),
            "patch": operation("editOrder", ref("Order"), of(id=TEXT, title=TEXT, coupon=TEXT)),
            "delete": operation("deleteOrder"),
        },
        "/orders/{order-id}/ship": {"post": operation("shipOrder", ref("Order"), of(title=TEXT))},
    },
    "components": {
        "schemas": {
            "NewOrder": of(**FIELDS, coupon=TEXT, password=TEXT) | {"required": ["title"]},
            "Order": {"allOf": [ref("Order"), of(id=TEXT | {"readOnly": True}, password=TEXT), of(**FIELDS)]},
        }
    },
}


@pytest.fixture
def spec():
    return json.loads(json.dumps(SPEC))


def config_of(spec, *wanted):
    return loads(draft_config(spec, wanted).text.encode(), "draft.yaml", ENV).config


def compared(action):
    return {one.field: one.how for read in action.reads for one in read.expect if "." not in one.field}


def test_a_write_is_paired_with_its_read_and_only_shared_fields_are_compared(spec):
    config = config_of(spec)

    create = config.actions["create_order"]
    assert config.connections["shop"].base_url == "http://localhost:1/v2"
    assert (create.write.reference.source, create.reads[0].path.source) == ("reply.body.id", "/orders/{{ reference }}")
    assert compared(create) == {"title": "text", "notes": "text", "due": "instant"}
    assert "coupon, password" in create.wording.does_not_prove[0]
    assert "password" in create.input.sensitive
    assert compared(config.actions["edit_order"]) == {"title": "text"}
    assert config.actions["delete_order"].reads[0].expect_missing
    assert config.actions["ship_order"].reads == []


def test_an_update_whose_required_field_no_read_shows_gets_no_read(spec):
    spec["paths"]["/orders/{order-id}"]["patch"]["requestBody"] = content(
        of(title=TEXT, coupon=TEXT) | {"required": ["coupon"]}
    )

    assert config_of(spec).actions["edit_order"].reads == []


def test_each_guess_has_a_comment(spec):
    spec["paths"]["/orders"]["post"]["parameters"] = [{"name": "X-Idempotency-Key", "in": "header", "schema": TEXT}]

    lines = [line.strip() for line in draft_config(spec, ["createOrder"]).text.splitlines()]

    for start in ("reference: reply", "idempotency:", "reads:", "expect:", "lookup:", 'notes: "{{', "auth:"):
        at = next(at for at, line in enumerate(lines) if line.startswith(start))
        assert any(line.startswith("# Guess: ") for line in lines[at - 2 : at]), start
    idempotency = config_of(spec).actions["create_order"].write.idempotency
    assert (idempotency.header, idempotency.replay_within) == ("X-Idempotency-Key", None)


@pytest.mark.parametrize(
    ("field", "schema", "sent"),
    [
        ("metadata", {"type": "object"}, {"readback_effect": "eff_1"}),
        ("externalId", TEXT, "eff_1"),
        ("notes", TEXT, "<!-- eff_1 -->"),
    ],
)
def test_the_look_up_finds_the_marker_that_the_write_plants_and_no_other_record(spec, field, schema, sent):
    spec["components"]["schemas"]["NewOrder"]["properties"][field] = schema
    spec["components"]["schemas"]["Order"]["allOf"].append(of(**{field: schema}))
    action, scope = config_of(spec).actions["create_order"], Scope(input={"title": "Tea"}, effect={"id": "eff_1"})

    body = action.write.json_body.value(scope)

    assert body == {"title": "Tea", field: sent}
    others = [{}, {field: None}, json.loads(json.dumps(body).replace("eff_1", "eff_2"))]
    assert [action.lookup.match.holds(scope.plus(item=item)) for item in [body, *others]] == [True, False, False, False]


@pytest.mark.parametrize(
    ("parameter", "more", "page", "expected"),
    [
        ("pageToken", {"nextPageToken": TEXT}, {"nextPageToken": "n"}, {"pageToken": "n"}),
        ("cursor", {"meta": of(next_cursor=TEXT)}, {"meta": {"next_cursor": "n"}}, {"cursor": "n"}),
        ("starting_after", {"has_more": {"type": "boolean"}}, {"has_more": True}, {"starting_after": "last"}),
    ],
)
def test_a_cursor_leads_to_the_next_page_until_the_last(spec, parameter, more, page, expected):
    listing = of(data={"type": "array", "items": ref("Order")}, **more)
    spec["paths"]["/orders"]["get"] = operation("listOrders", listing, None, parameter)

    paging = config_of(spec).actions["create_order"].lookup.next

    scope = Scope(page=page | {"data": [{"id": "first"}, {"id": "last"}]})
    assert (paging.when.holds(scope), paging.query.value(scope)) == (True, expected)
    assert not paging.when.holds(Scope(page={"data": [], "has_more": False, "meta": {"next_cursor": None}}))


def test_an_envelope_is_seen_through(spec):
    spec["paths"]["/orders"]["post"] = operation("createOrder", of(order=ref("Order")), of(order=ref("NewOrder")))
    spec["paths"]["/orders/{order-id}"]["get"] = operation("getOrder", of(order=ref("Order")))

    action = config_of(spec).actions["create_order"]

    assert action.write.json_body.value(Scope(input={"title": "Tea"}, effect={"id": "e"}))["order"]["title"] == "Tea"
    assert action.write.reference.source == "reply.body.order.id"
    assert action.reads[0].expect[0].observed.source == "record.order.title"


def test_swagger_forms_and_openapi_31_types_are_read(spec):
    form = [{"name": "in", "in": "formData", "type": "integer", "required": True}]
    swagger = {
        "swagger": 2.0,
        "host": "localhost:1",
        "info": spec["info"],
        "paths": {"/a": {"post": {"parameters": form}}},
    }
    assert config_of(swagger).actions["post_a"].write.form.value(Scope(input={"in_": 3})) == {"in": 3}

    spec["openapi"] = "3.1.0"
    spec["components"]["schemas"]["NewOrder"]["properties"] |= {
        "title": {"type": ["string", "null"]},
        "due": {"anyOf": [FIELDS["due"], {"type": "null"}]},
    }
    action = config_of(spec).actions["create_order"]
    assert action.input.faults({"title": None, "due": None}) == []
    assert compared(action)["due"] == "instant"


def test_a_specs_text_stays_text(spec):
    odd = 'a ${LEAK} {{ input.x }} "\n- b: #\u2028\x85 é'
    spec["paths"]["/orders"]["post"]["summary"] = odd
    for schema in (spec["components"]["schemas"]["NewOrder"], spec["components"]["schemas"]["Order"]["allOf"][1]):
        schema["properties"]["it's ${LEAK}\n"] = {"type": "string", "enum": [odd], "description": odd}

    action = config_of(spec).actions["create_order"]

    assert "a ${LEAK} {{ input.x }}" in action.description
    assert action.input.faults({"title": "Tea", "it_s_leak": odd}) == []
    assert action.reads[0].expect[-1].observed.value(Scope(record={"it's ${LEAK}\n": 7})) == 7


def _places(value, at=()):
    yield at
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _places(item, (*at, key))


def test_a_part_of_the_wrong_kind_anywhere_still_gives_a_draft_that_loads(spec):
    wrong = [None, [[]], "x", {"$ref": "#/paths"}, True]
    for number, (*steps, last) in enumerate(at for at in _places(spec) if len(at) > 1):
        part = broken = copy.deepcopy(spec)
        for step in steps:
            part = part[step]
        part[last] = wrong[number % len(wrong)]
        text = draft_config(broken, name="shop").text
        assert loads(text.encode(), "draft.yaml", ENV | {"SHOP_URL": "http://localhost:1"}).config.actions


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_and_yaml_are_the_same_spec_in_any_unicode_encoding(encoding):
    assert parse(json.dumps(SPEC).encode(encoding)) == parse(yaml.safe_dump(SPEC).encode(encoding)) == SPEC


def test_yaml_is_read_as_version_12():
    text = b"a: &a {200: [NO, on, 2024-01-01, 1.5, '1', ~]}\nb: {<<: *a, null: true}"

    assert parse(text)["b"] == {"200": ["NO", "on", "2024-01-01", 1.5, "1", None], "null": True}


def test_a_remote_ref_is_not_followed_and_its_write_is_left_out(spec):
    with Server(lambda _: Reply(200, spec)) as server:
        spec["paths"]["/orders"]["post"]["requestBody"] = content({"$ref": f"{server.url}/other.json#/Order"})
        result = CliRunner().invoke(app, ["import", f"{server.url}/spec.json"])

    assert [request.path for request in server.requests] == ["/spec.json"]
    assert "Left out POST /orders: its body is behind a `$ref`" in result.stderr
    assert "Drafted 3 of 4 writes: 2 with a read" in result.stderr


def test_operations_are_chosen_in_any_spelling_and_a_file_is_never_overwritten(tmp_path):
    (source := tmp_path / "spec.json").write_text(json.dumps(SPEC))
    words = ["import", str(source), "--output", str(tmp_path / "out.yaml"), "--operation"]

    first = CliRunner().invoke(app, [*words, "createOrder,ship_order", "delete /orders/{order-id}"])
    second = CliRunner().invoke(app, [*words, "editOrder"])

    assert (first.exit_code, second.exit_code) == (0, 1)
    assert list(yaml.safe_load((tmp_path / "out.yaml").read_text())["actions"]) == [
        "create_order",
        "ship_order",
        "delete_order",
    ]


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("", [], "not an OpenAPI or Swagger document"),
        ("<html></html>", [], "not an OpenAPI or Swagger document"),
        ('{"openapi": ', [], "malformed JSON"),
        ("a: [", [], "malformed YAML"),
        ("a: &a [*a]", [], "holds itself"),
        ("a: " + "[" * 999, [], "nests deeper"),
        ("openapi: 4.0.0", [], "its version is 4.0.0"),
        ("openapi: 3.0.0", [], "no write that can be drafted"),
        (json.dumps(SPEC), ["--operation", "createOrdr"], "did you mean 'createOrder'?"),
        (json.dumps(SPEC), ["--operation", "getOrder"], "is a read"),
    ],
    ids=range(10),
)
def test_a_bad_spec_or_choice_is_named(tmp_path, text, flags, cause):
    (source := tmp_path / "spec").write_text(text)

    result = CliRunner().invoke(app, ["import", str(source), *flags])

    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
