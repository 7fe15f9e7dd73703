"""Other frameworks' own converters load the gateway's real `tools/list`, with every built-in action in it."""

import pytest
import yaml

from tests.frameworks.programs import SCRIPTED, TOOLS, answer_of
from tests.support.paths import ROOT
from tests.support.shop import booking, config, update

ENVIRONMENTS = {
    "autogen": "frameworks-mcp1",
    "smolagents": "frameworks-mcp1",
    "llama_index": "frameworks",
    "google_genai": "frameworks",
}
BUILT_IN = {file.stem: file for file in sorted((ROOT / "app/actions/builtin").glob("*.yaml"))}


def required_vars(action):
    declared = yaml.safe_load(BUILT_IN[action].read_bytes()).get("vars", {})
    return {name: "1" for name, value in declared.items() if value is None}


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    built_in = {name: {"use": name, "connection": "shop", "vars": required_vars(name)} for name in BUILT_IN}
    return start_module_gateway(config(shop, {"book": booking(), "update": update(), **built_in}))


@pytest.mark.parametrize("framework", ENVIRONMENTS)
def test_every_tool_loads_with_its_arguments(framework, gateway):
    python = TOOLS / ENVIRONMENTS[framework] / "bin/python"
    loaded = answer_of(python, SCRIPTED / "load_tools.py", framework, url=gateway.url)
    actions = gateway.read("/v1/actions")["data"]
    assert len(actions) == len(BUILT_IN) + 2
    for action in actions:
        # smolagents makes each name a Python identifier.
        name = action["tool_name"].replace("-", "_") if framework == "smolagents" else action["tool_name"]
        assert set(loaded[name]) == {*action["tools"]["anthropic"]["input_schema"]["properties"], "readback"}
    assert {"readback_check_effect", "readback_check_message", "readback_request_handoff"} <= set(loaded)
