"""What every built-in action must have, and the pages that describe them."""

import json
import re
import textwrap

import pytest

from app.actions import library
from app.actions.functions.registry import FUNCTIONS
from app.config.load import loads
from app.interfaces.webhooks.content import names_in
from scripts import builtin_docs, catalogs
from tests.support.gateway import KEYS
from tests.support.paths import ROOT

NAMES = library.names(library.ACTIONS)
# These make something new, and their providers have nothing to read first that could stop them.
WITHOUT_CHECKS = {
    "calcom.create_booking",
    "github.create_issue",
    "gmail.send",
    "google_calendar.create_event",
    "hubspot.create_contact",
    "resend.send_email",
    "slack.post_message",
    "twilio.send_sms",
    "zendesk.create_ticket",
}


def configured(name):
    """The action and its connection, from the very lines that its file tells a user to write. Nothing is called."""
    lines, _ = builtin_docs.opening_comment(name)
    environ = dict.fromkeys(re.findall(r"\$\{(\w+)\}", lines), "0123456789abcdef" * 2)
    config = loads(f"keys: {json.dumps(KEYS)}\n{lines}".encode(), name, environ).config
    (action,) = config.actions.values()
    return action, config.connections[action.connection]


def properties(schema):
    for name, part in schema.get("properties", {}).items():
        yield name, part
        yield from properties(part)


@pytest.mark.parametrize("name", NAMES)
def test_built_in_action_loads_and_has_all_its_parts(name):
    action, connection = configured(name)
    source, wording = library.read(library.ACTIONS, name), action.wording
    parts = {
        "description": action.description,
        "tested_against": action.tested_against,
        "subject": action.subject,
        "duplicates.key": action.duplicates.key.source != "input",
        "an expectation": any(read.expect or read.expect_missing for read in action.reads),
        "detail": action.write.detail,
        "recovery": action.lookup or not action.needs_reference,
        "created": not action.lookup or action.lookup.matches_by == "marker" or action.lookup.created,
        "replaces": action.replaces or action.write.method != "PATCH",
        "before": action.before or name in WITHOUT_CHECKS,
        "approval.summary": action.approval.summary and action.approval.when.source == "false",
        "details": wording.details or not {"amount", "start"} & action.input.schema["properties"].keys(),
        "timing.watch": source["timing"].get("watch"),
        "webhook": not action.webhook or connection.webhook,
        "probe": action.probe or connection.probe,
        "https": connection.base_url.startswith("https://"),
    } | {f"wording.{part}": value for part, value in wording if part not in ("details", "translations")}
    assert [part for part, present in parts.items() if not present] == []


@pytest.mark.parametrize("name", NAMES)
def test_input_schema_suits_a_model(name):
    schema = configured(name)[0].input.schema
    assert not {"oneOf", "anyOf", "allOf"} & schema.keys()
    assert schema["required"]
    assert [field for field, part in properties(schema) if not part.get("description")] == []
    limits = {"maxLength", "maxItems", "maxProperties", "properties", "enum", "minimum", "format", "anyOf"}
    unbounded = [field for field, part in properties(schema) if part["type"] != "boolean" and not limits & part.keys()]
    assert [field for field in unbounded if "{" not in dict(properties(schema))[field].get("pattern", "")] == []


HUBSPOT_EVENTS = [
    {"subscriptionType": "deal.propertyChange", "objectId": 51234567890},
    {"subscriptionType": "contact.deletion", "objectId": 7},
    {"subscriptionType": "object.propertyChange", "objectTypeId": "0-3", "objectId": 8},
]
RESCHEDULED = {"payload": {"uid": "new", "rescheduleUid": "old", "metadata": {"readback_effect": "eff_1"}}}


@pytest.mark.parametrize(
    ("name", "body", "named"),
    [
        ("github.create_issue", {"action": "deleted", "issue": {"id": 9, "number": 12}}, (["12"], [], [])),
        ("github.create_issue", {"zen": "A ping names no issue."}, ([], [], [])),
        ("hubspot.update_deal", HUBSPOT_EVENTS, ([], [], ["deal 51234567890", "deal 8"])),
        ("hubspot.create_contact", HUBSPOT_EVENTS, (["7"], [], [])),
        ("calcom.create_booking", RESCHEDULED, (["new", "old"], ["eff_1"], [])),
        ("calcom.create_booking", {"payload": {"uid": "one"}}, (["one"], [], [])),
        ("shopify.change_shipping_address", {"id": 5678901234567}, ([], [], ["order 5678901234567"])),
        ("shopify.cancel_order", {"id": 7}, ([], [], ["order 7"])),
        ("shopify.refund_order", {"id": 9, "order_id": 7}, ([], [], ["order 7"])),
        ("calcom.move_booking", RESCHEDULED, (["new", "old"], [], [])),
        ("hubspot.update_contact", HUBSPOT_EVENTS, ([], [], ["contact 7"])),
        ("github.comment", {"action": "deleted", "comment": {"id": 9}}, (["9"], [], [])),
        ("zendesk.create_ticket", {"detail": {"id": "35436"}}, (["35436"], [], [])),
    ],
)
def test_webhook_names_its_records(name, body, named):
    assert names_in({"headers": {}, "query": {}, "body": body}, configured(name)[0]) == named


def test_all_that_a_customer_hears_is_translated():
    assert catalogs.faults() == []


def test_every_function_is_described():
    assert [name for name, function in FUNCTIONS.items() if not function.__doc__] == []


@pytest.mark.parametrize("file", builtin_docs.PAGES)
def test_generated_page_is_current(file):
    page = (builtin_docs.DOCS / file).read_text(encoding="utf-8")
    assert page == builtin_docs.refreshed(file), "run scripts/builtin_docs.py"


def test_guide_quotes_the_example_as_it_is():
    guide = (ROOT / "docs" / "actions.md").read_text(encoding="utf-8").partition("## Fields")[0]
    example = (ROOT / "examples" / "gitea.yaml").read_text(encoding="utf-8")
    quoted = re.findall(r"```yaml\n(.*?)```", guide, re.DOTALL)
    assert len(quoted) == 4
    assert [block for block in quoted if textwrap.indent(block, "    ") not in example] == []
