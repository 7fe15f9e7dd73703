"""An action's name and input, in the forms that model APIs take."""

import re

import pytest
from jsonschema import Draft202012Validator

from app.actions.model import Action
from app.views.offer import offer_of, tool_name

TEXT = {"type": "string"}


def test_tool_names_are_distinct_and_portable():
    names = ["a.b", "a_b", "a@b", tool_name("a.b"), "x" * 63 + ".", "x" * 63 + "@", "readback_check_effect"]
    tools = [tool_name(name) for name in names]
    assert len({*tools, "readback_check_effect"}) == len(names) + 1
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool) for tool in tools)
    assert tool_name("change_address") == "change_address"


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": {"email": TEXT, "phone": TEXT}, "anyOf": [{"required": ["email"]}, {"required": ["phone"]}]},
        {"oneOf": [{"properties": {name: TEXT}, "required": [name]} for name in ("email", "phone")]},
        {"$ref": "#/$defs/contact", "$defs": {"contact": {"properties": {"email": TEXT, "phone": TEXT}}}},
    ],
)
def test_tool_schema_is_one_plain_object_that_takes_every_valid_input(schema):
    action = Action.model_validate({"connection": "shop", "input": schema, "write": {"path": "/"}})
    offered = offer_of("notify", action)["tools"]
    plain = offered["anthropic"]["input_schema"]

    assert plain == offered["openai"]["function"]["parameters"]
    assert not {"anyOf", "oneOf", "allOf", "$ref"} & set(plain)
    assert "must also match" in plain["description"]
    inputs = [{"email": "a"}, {"phone": "1"}, {"phone": 1}, {"fax": "1"}]
    assert [Draft202012Validator(plain).is_valid(one) for one in inputs] == [True, True, False, False]
