"""Faults in a definition that no single field shows: names out of scope, and parts that cannot work together."""

from collections.abc import Iterator

from app.actions.model import CUSTOMER_FIELDS, Action
from app.actions.parts import Place, expressions_in, uses
from app.actions.requests import Fetch
from app.actions.templates import FROM_THE_PROVIDER

_ASKED = frozenset({"input", "effect", "customer", "vars"})
_GATED = _ASKED | {"before"}
_ANSWERED = _GATED | {"reply", "reference"}
_READ = _ANSWERED | {"reads", "response", "record"}
_REQUEST = {"path", "url", "query", "headers", "json", "form", "body", "arguments", "params"}
_ON_RESPONSE = {"throttled_when", "missing_when", "unavailable_when"}
_OF_AN_ITEM = {"where", "reference", "marker", "summary"}
_EFFECT = {"id", "created_at", "conversation"}
_MESSAGE = {"http": {"status", "headers", "body"}, "mcp": {"body", "text", "is_error"}, "sql": {"body"}}

Fault = tuple[Place, str]


def _in_scope(at: Place) -> frozenset[str]:
    match at:
        case ("wording", "translations", _, *rest):
            return _in_scope(("wording", *rest))
        case ("creates",):
            return _ASKED | {"reference"}
        case ("subject",) | ("changes",) | ("duplicates", *_) | ("wording", "attempt"):
            # These are worked out when the effect is submitted, which is ahead of the `before` reads.
            return _ASKED
        case ("write", key, *_):
            return _GATED if key in _REQUEST else _GATED | {"reply"}
        case ("before", _, key, *_):
            return _GATED if key in {*_REQUEST, "when", "missing"} else _GATED | {"response", "record"}
        case ("milestones", _, "reads", *rest):
            return _in_scope(("reads", *rest))
        case ("reads", _, "expect", _, key):
            return _READ if key == "fields" else _READ | {"field", "value"}
        case ("reads", _, key, *_):
            return _ANSWERED | {"reads"} if key in {*_REQUEST, "when"} else _READ
        case ("milestones", *_) | ("wording", "confirmed" | "milestones", *_):
            return _READ
        case ("lookup", "fetch", key, *_):
            return _GATED | {"item"} if key in _REQUEST else _GATED | {"item", "response", "record"}
        case ("lookup", key, *_) if key in _REQUEST:
            return _GATED | {"reply"}
        case ("lookup", key, *_) if key in {*_ON_RESPONSE, "items", "next"}:
            return _GATED | {"reply", "response", "page"}
        case ("lookup", *_):
            return _GATED | {"reply", "response", "page", "item", "record"}
        case ("sweep", key, *_):
            seen = () if key in _REQUEST else ("response", "page")
            return frozenset({"vars", "since", *seen, *(["item"] if key in _OF_AN_ITEM else [])})
        case ("webhook", *_):
            return frozenset({"webhook", "vars"})
        case ("probe", key, *_):
            return frozenset({"vars"} if key in _REQUEST else {"vars", "response", "record"})
    return _GATED


def _read_names(action: Action) -> list[str]:
    return [read.name for reads in (action.reads, *(one.reads for one in action.milestones)) for read in reads]


def _reads_made(action: Action, at: Place) -> set[str]:
    match at:
        case ("reads", int(index), key, *_):
            return {read.name for read in action.reads[: index + (key not in _REQUEST)]}
    return set(_read_names(action))


def _before_made(action: Action, at: Place) -> set[str]:
    match at:
        case ("before", int(index), key, *_):
            return {read.name for read in action.before[: index + (key == "require")]}
    return {read.name for read in action.before}


def _response_keys(action: Action, at: Place) -> set[str]:
    """Outside a read, `response` is that of whichever came last."""
    fetches = action.all_fetches
    around = [fetch for place, fetch in fetches.items() if at[: len(place)] == place]
    return {key for fetch in around[-1:] or fetches.values() for key in _MESSAGE[fetch.kind]}


def _unknown_names(action: Action) -> Iterator[Fault]:
    for at, expression in expressions_in(action):
        try:
            expression.require_only(_in_scope(at))
        except ValueError as error:
            yield at, f"{error}; in scope here: {', '.join(sorted(_in_scope(at)))}"
            continue
        known = {
            "effect": _EFFECT | ({"sent_at"} if at[0] in ("reads", "milestones", "lookup") else set()),
            "customer": set(CUSTOMER_FIELDS),
            "reply": _MESSAGE[action.write.kind if action.write else "http"],
            "response": _response_keys(action, at),
            "webhook": {"headers", "query", "body"},
            "reads": _reads_made(action, at),
            "before": _before_made(action, at),
            "before.headers": _before_made(action, at),
            "vars": set(action.vars),
        }
        for name, *steps in expression.paths:
            if name == "before" and steps[:1] == ["headers"]:
                name, steps = "before.headers", steps[1:]
            if name == "input" and action.input.lacks(steps):
                yield at, f"the input schema has no {'.'.join(steps)!r}"
            elif name in known and steps and steps[0] not in known[name]:
                there_is = ", ".join(sorted(known[name])) or "none"
                yield at, f"`{name}.{steps[0]}` is not defined here; there is: {there_is}"


def connection_faults(part: object, key: str) -> Iterator[Fault]:
    """A connection's `probe` and `expired_when` belong to no action, so they have no `vars`."""
    if isinstance(part, Fetch) and part.connection:
        yield (key, "connection"), "a connection's probe reads that connection"
    if isinstance(part, Fetch) and part.url:
        yield (key, "url"), "`url` is for an address that the provider gave; use `path` for any other"
    for at, expression in expressions_in(part, (key,)):
        try:
            expression.require_only(_in_scope(at) - {"vars"} if key == "probe" else frozenset({"response"}))
        except ValueError as error:
            yield at, str(error)


def _repeated_names(action: Action) -> Iterator[Fault]:
    named = {
        "reads": _read_names(action),
        "before": [read.name for read in action.before],
        "budgets": [budget.name for budget in action.budgets],
    }
    for key, names in named.items():
        if len(set(names)) < len(names):
            yield (key,), f"two {'budgets' if key == 'budgets' else 'reads'} have the same name"
    if "headers" in named["before"]:
        yield ("before",), "a read cannot be named `headers`, since `before.headers` holds the responses' headers"


def _read_faults(action: Action) -> Iterator[Fault]:
    for at, fetch in action.fetches.items():
        if fetch.url and not any(uses(fetch.url, name) for name in FROM_THE_PROVIDER):
            yield (*at, "url"), "`url` is for an address that the provider gave; use `path` for any other"
    for index, read in enumerate(action.reads):
        if read.expect_missing and read.expect:
            yield ("reads", index), "a read that expects no record has nothing to compare, so it cannot have `expect`"


def _milestone_faults(action: Action) -> Iterator[Fault]:
    if action.milestones and not action.reads:
        yield ("milestones",), "`milestones` needs `reads`"
    for index, milestone in enumerate(action.milestones):
        if index == 0 and (milestone.reached_when or milestone.reads or milestone.say or milestone.failed_when):
            yield ("milestones", 0), "the first milestone is the confirmation itself, and has only a `name`"
        has_test = milestone.reached_when or any(read.expect or read.expect_missing for read in milestone.reads)
        if index > 0 and not (milestone.say and has_test):
            yield ("milestones", index), "a later milestone needs `say`, and `reached_when` or a read with `expect`"


def faults(action: Action) -> Iterator[Fault]:
    for check in (_unknown_names, _repeated_names, _read_faults, _milestone_faults):
        yield from check(action)
    if action.replaces and not action.subject:
        yield ("replaces",), "`replaces` needs a `subject`"
    if action.changes and not action.subject:
        yield ("changes",), "`changes` needs a `subject`, which the creating action gives as its `creates`"
    if action.ends and not action.changes:
        yield ("ends",), "`ends` needs `changes`, which names the record"
    if action.creates and not (action.needs_reference and uses(action.creates, "reference")):
        yield ("creates",), "`creates` names the record by its `reference`, so both it and a read must use that"
    gets_reference = action.allow_performed or action.lookup or (action.write and action.write.reference)
    if action.needs_reference and not gets_reference:
        yield ("write",), "the reads use `reference`, so the write needs `reference`, or the action a `lookup`"
    if action.allow_performed and not action.reads:
        yield ("allow_performed",), "`allow_performed` needs `reads`"
    if action.replay_within and not action.lookup:
        yield ("write", "idempotency"), "a replay follows only a complete look-up, so `replay_within` needs `lookup`"
    if action.lookup and action.lookup.audit and action.lookup.matches_by != "marker":
        yield ("lookup", "audit"), "`audit` needs a look-up by marker, since records that look alike may be intended"
