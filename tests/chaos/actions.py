"""The gateway's config: an action for each kind of write."""

from tests.chaos.history import Limits

TIMEOUT_SECONDS = 2
LIMITS = Limits(budget=150, budget_per=60, approval_above=70, settle=1)
TIMING = {"settle": "1s", "poll_max": "2s", "deadline": "15s", "watch": ["2s"], "send_within": "30s"}
_TEXT = {"type": "string"}
_INPUT = {
    "type": "object",
    "required": ["subject", "wish"],
    "properties": {"subject": _TEXT, "wish": _TEXT, "purse": _TEXT, "amount": {"type": "integer"}},
}
_READER = {"x-effect": "{{ effect.id }}"}
"""Tells the provider's record whose read it was."""
_APPROVAL = {"when": f"input.amount > {LIMITS.approval_above}", "expires": "30s"}


def _write(name, wish="input.wish", **more):
    return {"path": f"/{name}", "json": {"wish": f"{{{{ {wish} }}}}", "tag": "{{ effect.id }}"}, **more}


def _read(name, wish="input.wish", field="wish", **more):
    # The provider adds a letter that reads wrongly in the wrong charset.
    expect = [{"field": field, "observed": "record.wish", "equals": f"'é' + {wish}"}]
    return {"name": "record", "path": f"/records/{{{{ {name} }}}}", "headers": _READER, "expect": expect, **more}


def _create(name, wish="input.wish", lookup=None, **write):
    return {
        "write": _write(name, wish, reference="reply.body.id", **write),
        "reads": [_read("reference", wish, done_when="record.state == 'done'", failed_when="record.state == 'failed'")],
        "lookup": {
            "path": f"/lists/{{{{ {wish} }}}}",
            "headers": _READER,
            "items": "page.rows",
            "match": "item.tag == effect.id",
            "reference": "item.id",
            "next": {"when": "page.more", "query": {"from": "{{ page.from }}"}},
        }
        | (lookup or {}),
    }


def _tool_call(name):
    """Any other error of the tool may have come after its work."""
    arguments = _write(name)["json"] | {"path": f"/{name}"}
    refused = "reply.is_error && reply.text.contains('not possible')"
    return {"connection": "tools", "write": {"tool": "write", "arguments": arguments, "rejected_when": refused}}


def _read_through_a_tool(fetch):
    rest = {name: value for name, value in fetch.items() if name not in ("path", "headers")}
    return rest | {"tool": "read", "arguments": {"path": fetch["path"], "effect": "{{ effect.id }}"}}


def _tool_call_with_reads(name):
    action, like = _tool_call(name), _create(name)
    action["write"]["reference"] = like["write"]["reference"]
    missing = {"missing_when": "response.is_error && response.text.contains('no such record')"}
    next_page = {"when": "page.more", "arguments": {"from": "{{ page.from }}"}}
    return action | {
        "reads": [_read_through_a_tool(like["reads"][0]) | missing],
        "lookup": _read_through_a_tool(like["lookup"]) | {"next": next_page},
    }


def _actions():
    order = {"path": "/orders/{{ input.subject }}", "headers": _READER}
    is_open = {"that": "record.open", "else": "The order has shipped."}
    budget = {"name": "purse", "amount": "input.amount", "by": "input.purse", "over": "refuse"}
    update = {
        "replaces": True,
        "write": _write("update/{{ input.subject }}", method="PUT"),
        "reads": [_read("input.subject")],
    }
    revise = update | {"changes": "{{ input.subject }}"}
    return {
        "book": _create("book") | {"creates": "{{ reference }}"},
        # Their subject is the reference of a booking.
        "revise": revise,
        "void": revise | {"replaces": False, "ends": True},
        "pay": _create("pay", idempotency={"replay_within": "1h"}) | {"approval": _APPROVAL | {"when": "false"}},
        "text": _create("text", "input.wish + customer.contact") | {"connection": "metered"},
        "note": _create("note", lookup={"match": "item.wish == input.wish", "created": "item.created"}),
        "update": update,
        "restore": update,
        # Another field of the subject in `purse`: it shares that lane, and replaces nothing but its own kind.
        "amend": update | {"subject": "{{ input.purse }}", "reads": [_read("input.subject", field="remark")]},
        "spend": _create("spend")
        | {"approval": _APPROVAL, "budgets": [budget | {"max": LIMITS.budget, "per": f"{LIMITS.budget_per}s"}]},
        "delete": {
            "before": [order | {"name": "order", "headers": _READER | {"x-step": "before"}, "require": [is_open]}],
            "approval": _APPROVAL,
            "write": _write("delete/{{ input.subject }}"),
            "reads": [order | {"name": "gone", "expect_missing": True}],
        },
        "tool": _tool_call_with_reads("tool"),
        "fire": _tool_call("fire"),
        "own": {name: part for name, part in _create("own").items() if name != "write"} | {"allow_performed": True},
    }


def config(provider_url, replica, *, window="24h", timing=TIMING, per_second=100):
    """Each replica names itself to the provider, so that it can be struck in the middle of a write."""
    connection = {"base_url": provider_url, "timeout": f"{TIMEOUT_SECONDS}s", "headers": {"x-replica": str(replica)}}
    common = {
        "connection": "provider",
        "input": _INPUT,
        "subject": "{{ input.subject }}",
        "duplicates": {"window": window},
        "timing": timing,
    }
    actions = {name: common | action for name, action in _actions().items()}
    actions["note"]["duplicates"] = {"window": window, "key": "input.subject"}
    actions["pay"]["duplicates"] = {"window": window, "second": "approval"}
    metered = connection | {"limits": {"rate": per_second, "per": "1s"}}
    tools = {"mcp": {"url": f"{provider_url}/mcp"}, "timeout": connection["timeout"], "headers": connection["headers"]}
    return {"connections": {"provider": connection, "metered": metered, "tools": tools}, "actions": actions}
