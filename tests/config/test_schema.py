"""The published JSON Schema is current, takes what loads, and catches common slips."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from app.actions import library
from app.base.yaml_source import parse
from app.config.schema import config_schema
from tests.config.test_load import GOOD

ROOT = Path(__file__).parents[2]
VALIDATOR = Draft202012Validator(config_schema())


def faults(config):
    return [error.message for error in VALIDATOR.iter_errors(config)]


def test_the_published_schema_is_current():
    Draft202012Validator.check_schema(VALIDATOR.schema)
    published = json.loads((ROOT / "schema/config.json").read_text())
    assert published == config_schema(), "run: readback-gateway schema > schema/config.json"


@pytest.mark.parametrize("file", ["examples/gitea.yaml", "deploy/gateway.yaml"])
def test_the_projects_configs_fit(file):
    assert faults(parse((ROOT / file).read_bytes()).value) == []


def test_built_in_actions_and_overrides_of_them_fit():
    actions = {name: library.read(library.ACTIONS, name) for name in library.names(library.ACTIONS)}
    actions["own"] = {"use": "stripe.refund", "webhook": None, "lookup": {"max_pages": "${PAGES}"}}
    connections = {"gmail": {"use": "gmail", "auth": {"oauth": {"client_id": "${ID}"}}}}
    assert faults(parse(GOOD.encode()).value | {"actions": actions, "connections": connections}) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("reference: reply", "refrence: reply"),
        ("role: agent", "role: boss"),
        ("    connection: shop\n", ""),
        ("    auth:", "    timeout: 10\n    auth:"),
        ("equals: input.slot", "equals: input.slot, as: fuzzy"),
    ],
)
def test_a_slip_does_not_fit(old, new):
    assert faults(parse(GOOD.encode()).value) == []
    assert faults(parse(GOOD.replace(old, new).encode()).value)
