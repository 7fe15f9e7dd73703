"""Drafts one action from a write and the spec's reads. Pure."""

import re
from dataclasses import dataclass

from pydantic import ValidationError

from app.actions import lint
from app.actions.model import Action
from app.base.values import in_words, shorten, storable
from app.commands.importing import comparing, finding
from app.commands.importing.inputs import Inputs, unwrapped
from app.commands.importing.names import first_named, member, quoted, snake
from app.commands.importing.operations import Operation
from app.commands.importing.pairing import Pair, Reads, pairs_for
from app.commands.importing.schemas import Json, line
from app.commands.importing.writing import Noted, guess, plain

MAX_EXPECTATIONS = 200

# An update sends these to say which record, or which version of it, it means. They show nothing of what it did.
_ADDRESSING = frozenset({"id", "sha", "etag", "version", "lock_version", "revision", "updated_at"})


class CannotDraft(Exception):
    """The message says why."""


@dataclass(frozen=True)
class Draft:
    action: Noted
    has_read: bool
    has_lookup: bool


def draft(write: Operation, reads: Reads, connection: str) -> Draft:
    if write.obstacle:
        raise CannotDraft(write.obstacle)
    inputs = Inputs(write)
    pair, expect = _best_pair(write, inputs, reads)
    lookup = _lookup(write, inputs, reads, pair, expect) if pair and pair.key else None
    request = inputs.request()
    if pair and pair.reference:
        request["reference"] = guess(pair.reference, f"this is the `{line(pair.read.holes[-1])}` of {pair.read}.")
    if detail := first_named(("message", "detail", "error_description"), write.error.members):
        request["detail"] = member("reply.body", detail)
    description = shorten(write.summary or str(write), 500)
    action: Json = {"connection": connection, "description": description, "input": inputs.schema(), "write": request}
    wording: Json = {"attempt": guess(_attempt(write), 'this fits "I couldn\'t ..." in what a customer hears.')}
    note = f"{write}. No read shows what it writes, so it settles as `acknowledged`, and is never confirmed."
    if pair:
        compared = [one for ones in expect.values() for one in ones][:MAX_EXPECTATIONS]
        checks = {"expect": guess(compared, "fields of the same name mean the same, and are stored as sent.")}
        unchecked = _unchecked(inputs, compared)
        read = {"name": "record", **pair.request} | ({} if pair.reference else _only_if_accepted(unchecked))
        read |= {"expect_missing": True} if pair.is_removal else checks
        action["reads"] = guess([read], pair.why)
        note = f"{write}."
        if unchecked:
            wording["does_not_prove"] = [f"that these were stored as given: {', '.join(map(in_words, unchecked))}"]
            note += f" Not compared: {', '.join(unchecked)}."
        if pair.reference and not lookup:
            note += " It has no look-up, so after a lost reply it stays `unknown` and goes to a person."
    action |= ({"lookup": lookup} if lookup else {}) | {"wording": wording}
    _require_valid(plain(action))
    return Draft(Noted(action, note), pair is not None, lookup is not None)


def _best_pair(write: Operation, inputs: Inputs, reads: Reads) -> tuple[Pair | None, dict[str, list[Json]]]:
    """The first read that has something to compare, with its expectations by the body's field."""
    for pair in pairs_for(write, inputs, reads):
        steps, record = unwrapped(pair.read.reply, pair.read.noun)
        # Where a field repeats the path, it matches whether or not the write did anything.
        ignored = set() if pair.key else _ADDRESSING | {snake(name) for name in write.holes if not pair.reference}
        telling = {name: field for name, field in inputs.fields.items() if snake(name) not in ignored}
        expect = {
            name: found
            for name, field in telling.items()
            if (found := comparing.expectations(field, record, steps, write.method == "POST"))
        }
        # A new record is evidence in itself. One that was there before has to show the gist of the change.
        shows_gist = pair.key or all(name in expect for name, field in telling.items() if field.required)
        if (expect and shows_gist) or pair.is_removal:
            return pair, expect
    return None, {}


def _lookup(write: Operation, inputs: Inputs, reads: Reads, pair: Pair, expect: dict[str, list[Json]]) -> Noted | None:
    """Also plants the marker, which has no use without a look-up."""
    if (listing := finding.listing_for(write, inputs, reads)) is None:
        return None
    marker = finding.marker_for(inputs, listing.item)
    lookup = finding.lookup_for(listing, inputs, pair.key or "", marker)
    if lookup is None or marker is None:
        return lookup
    inputs.members[marker.field] = marker.sent
    schema = inputs.properties[inputs.fields[marker.field].input]
    if marker.stored and "maxLength" in schema:
        schema["maxLength"] -= finding.MARKER_CHARS
    if marker.takes_the_field:
        inputs.take_over(marker.field)
    if stored := "effect.id" if marker.takes_the_field else marker.stored:
        expect[marker.field] = [one | {"equals": stored} for one in expect.get(marker.field, [])]
    return lookup


def _unchecked(inputs: Inputs, compared: list[Json]) -> list[str]:
    """The body's fields, or their members, that no expectation covers."""
    labels = {one["field"] for one in compared}
    around = {label[: dot.start()] for label in labels for dot in re.finditer(r"\.", label)}
    left, unchecked = [(field.input, field.schema) for field in inputs.fields.values()], []
    while left:
        label, schema = left.pop(0)
        if label in around:
            left += [(f"{label}.{key}", one) for key, one in schema.properties.items() if not one.facts.get("readOnly")]
        elif label not in labels:
            unchecked.append(line(label))
    return unchecked


def _only_if_accepted(unchecked: list[str]) -> Json:
    names = dict.fromkeys(label.partition(".")[0] for label in unchecked if snake(label) not in _ADDRESSING)
    when = f"![{', '.join(map(quoted, names))}].exists(name, name in input) || reply.status < 300"
    note = "After a lost reply, the compared fields may match as they did before, with the others never written."
    return {"when": Noted(when, note)} if names else {}


def _attempt(write: Operation) -> str:
    """A summary such as "Creates an issue. If using ..." as "create an issue"."""
    words = re.sub(r"[{}]", "", write.summary).partition(". ")[0].rstrip(".").split()
    if not words or len(words) > 12:
        return "make that change"
    verb = re.sub(r"(?<=[a-z]{2}[^siuh])s$", "", words[0].lower())
    return " ".join([verb, *words[1:]])


def _require_valid(action: Json) -> None:
    """So that one odd operation does not keep the whole file from loading."""
    try:
        faults = list(lint.faults(Action.model_validate(action)))
    except ValidationError as error:
        faults = [(one["loc"], one["msg"].removeprefix("Value error, ")) for one in error.errors()]
    if faults:
        at, cause = faults[0]
        raise CannotDraft(line(f"its draft would not load: {'.'.join(map(str, at))}: {cause}"))
    if not _is_storable(action):
        raise CannotDraft("it holds a NUL character or half a surrogate pair")


def _is_storable(value: object) -> bool:
    if isinstance(value, dict):
        return _is_storable([*value, *value.values()])
    return all(map(_is_storable, value)) if isinstance(value, list) else not isinstance(value, str) or storable(value)
