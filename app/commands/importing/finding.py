"""Drafts the look-up that finds a new record after a lost reply: a list, its paging, and a place for the marker."""

from dataclasses import dataclass

from app.commands.importing.comparing import counterpart
from app.commands.importing.inputs import Field, Inputs, is_secret
from app.commands.importing.names import first_named, hole, member, quoted, snake
from app.commands.importing.operations import Operation
from app.commands.importing.pairing import Reads, request_for
from app.commands.importing.schemas import Json, Schema, sequence
from app.commands.importing.writing import Noted, guess

PAGE_SIZE = 50
MARKER_CHARS = 45
"""An effect's id, with what is put around it."""

_FOR_CALLERS = ("client_reference_id", "client_reference", "external_reference", "external_id", "correlation_id")
_PROSE = ("body", "description", "notes", "note", "comment", "memo")
_SIZES = ("per_page", "limit", "page_size", "max_results", "count")
_SINCE = ("since", "created_after", "updated_after", "updated_since", "created_since")
_CREATED = ("created_at", "created", "create_time", "created_time", "date_created")
_CURSORS = ("cursor", "page_token", "next_token", "next_page_token", "continuation_token", "start_cursor", "after")
_NEXT_CURSORS = ("next_cursor", "next_page_token", "next_token", "continuation_token", "end_cursor", "after_cursor")
_NEXT_URLS = ("next_url", "next_link", "next_page_url", "next_page_uri", "odata_next_link", "next", "next_page")


@dataclass(frozen=True)
class Listing:
    read: Operation
    request: Json
    items: str
    item: Schema


@dataclass(frozen=True)
class Marker:
    field: str
    sent: Noted
    match: str
    stored: str | None = None
    """For a marker in prose, the whole text that the record should hold."""
    takes_the_field: bool = False


def listing_for(write: Operation, inputs: Inputs, reads: Reads) -> Listing | None:
    read = reads.by_shape.get(write.shape)
    if not read or not (request := request_for(read, inputs.in_path(), inputs)):
        return None
    if read.reply.is_a("array"):
        return Listing(read, request, "page", read.reply.items)
    lists = [name for name, one in read.reply.properties.items() if one.is_a("array") and one.items.members]
    name = lists[0] if len(lists) == 1 else first_named((snake(read.noun), "data", "items", "results", "value"), lists)
    return Listing(read, request, member("page", name), read.reply.properties[name].items) if name else None


def _is_there(base: str, *steps: str) -> str:
    """CEL for "it has a value", which a list's other records may well lack."""
    return " && ".join(
        f"{quoted(step)} in {member(base, *steps[:at])} && {member(base, *steps[: at + 1])} != null"
        for at, step in enumerate(steps)
    )


def _is_free_text(field: Field, shown: Schema) -> bool:
    facts = field.schema.facts
    has_room = not isinstance(facts.get("maxLength"), int) or facts["maxLength"] >= 2 * MARKER_CHARS
    return (
        field.schema.is_a("string")
        and shown.is_a("string")
        and has_room
        and not facts.keys() & {"enum", "pattern", "format"}
    )


def marker_for(inputs: Inputs, item: Schema) -> Marker | None:
    shared = {name: other for name in inputs.fields if (other := counterpart(name, item))}
    if name := first_named(["metadata"], shared):
        field = inputs.fields[name]
        if "object" in field.schema.types & item.properties[shared[name]].types and not field.schema.members:
            sent = hole(f"merge(input.?{field.input}.orValue({{}}), {{'readback_effect': effect.id}})")
            steps = shared[name], "readback_effect"
            match = f"{_is_there('item', *steps)} && {member('item', *steps)} == effect.id"
            return Marker(name, guess(sent, "the provider keeps any key here, so it holds the marker."), match)
    texts = [name for name in shared if _is_free_text(inputs.fields[name], item.properties[shared[name]])]
    if name := first_named(_FOR_CALLERS, [name for name in texts if not inputs.fields[name].required]):
        match = f"{_is_there('item', shared[name])} && {member('item', shared[name])} == effect.id"
        note = "nothing else of yours uses this field, so it holds the marker, and is not an input."
        return Marker(name, guess(hole("effect.id"), note), match, takes_the_field=True)
    if name := first_named(_PROSE, texts):
        field, tag = inputs.fields[name], "'<!-- ' + effect.id + ' -->'"
        given = f"has({field.value}) && {field.value} != null"
        stored = f"({given} ? {field.value} + '\\n\\n' : '') + {tag}"
        if field.required and not field.schema.nullable:
            stored = f"{field.value} + '\\n\\n' + {tag}"
        match = f"{_is_there('item', shared[name])} && {member('item', shared[name])}.trim().endsWith({tag})"
        note = "the marker can go at the end of this text. People see it, unless the text is shown as Markdown or HTML."
        return Marker(name, guess(hole(stored), note), match, stored)
    return None


def lookup_for(listing: Listing, inputs: Inputs, key: str, marker: Marker | None) -> Noted | None:
    item = listing.item
    if (reference := counterpart(key, item)) is None:
        return None
    lookup = listing.request | {"items": listing.items}
    if query := listing.request.get("query", {}) | _query(listing.read):
        lookup = {"path": lookup["path"], "query": query} | {k: v for k, v in lookup.items() if k != "query"}
    if marker:
        lookup["match"] = marker.match
    else:
        same = [
            f"{member('item', other)} == {field.value}"
            for name, field in inputs.fields.items()
            if field.required and field.schema.is_scalar and not is_secret(name, field.schema)
            if (other := counterpart(name, item)) and item.properties[other].types == field.schema.types
        ]
        # A match by content is taken only if the record is known to be newer than the write.
        if not same or not (created := first_named(_CREATED, item.members)):
            return None
        note = "there is no place for a marker, so a new record with the same required fields is ours."
        lookup |= {"match": guess(" && ".join(same), note), "created": member("item", created)}
    lookup["reference"] = member("item", reference)
    if paging := _paging(listing, member("", reference)):
        lookup["next"] = paging
    return guess(lookup, f"{listing.read} lists the new record" + ("." if paging else ", all on one page."))


def _query(read: Operation) -> Json:
    parameters, query = read.parameters_in("query"), dict[str, object]()
    for name, one in parameters.items():
        if snake(name) in ("state", "status") and "all" in sequence(one.schema.facts.get("enum")):
            query[name] = "all"
    if size := first_named(_SIZES, parameters):
        most = parameters[size].schema.facts.get("maximum")
        query[size] = min(PAGE_SIZE, most) if isinstance(most, int) else PAGE_SIZE
    if since := first_named(_SINCE, [name for name, one in parameters.items() if _is_time(one.schema)]):
        query[since] = hole("utc(int(unix(effect.sent_at)) - 300)")
    return query


def _is_time(schema: Schema) -> bool:
    return schema.facts.get("format") == "date-time"


def _text_in(page: Schema, wanted: tuple[str, ...]) -> tuple[str, ...] | None:
    """The way to a text field, in the page itself or one level down, as in `meta.next_cursor`."""
    holders: list[tuple[tuple[str, ...], Schema]] = [((), page), *(((k,), v) for k, v in page.properties.items())]
    for steps, holder in holders:
        if name := first_named(wanted, [name for name, one in holder.properties.items() if one.is_a("string")]):
            return (*steps, name)
    return None


def _paging(listing: Listing, reference: str) -> Noted | None:
    read, page = listing.read, listing.read.reply
    parameters = read.parameters_in("query")
    if "link" in read.reply_headers:
        return guess({"link": True}, "the Link header, which the spec declares, names the next page.")
    if (cursor := first_named(_CURSORS, parameters)) and (steps := _text_in(page, _NEXT_CURSORS)):
        value = member("page", *steps)
        paging = {"when": f"{_is_there('page', *steps)} && {value} != ''", "query": {cursor: hole(value)}}
        return guess(paging, "this cursor leads to the next page, and is empty on the last.")
    after, more = first_named(("starting_after", "after"), parameters), first_named(["has_more"], page.members)
    if after and more:
        last = f"{listing.items}[size({listing.items}) - 1]{reference}"
        return guess({"when": member("page", more), "query": {after: hole(last)}}, "a page starts after a record's id.")
    if steps := _text_in(page, _NEXT_URLS):
        paging = {
            "when": f"{_is_there('page', *steps)} && {member('page', *steps)} != ''",
            "url": member("page", *steps),
        }
        return guess(paging, "this is the next page's address.")
    if offset := first_named(("offset", "skip", "start_at"), parameters):
        return guess({"offset": offset}, "this parameter counts the records to skip, from 0.")
    if first_named(["page"], parameters):
        return guess({"link": True}, "a Link header names the next page. Without one, only the first is searched.")
    return None
