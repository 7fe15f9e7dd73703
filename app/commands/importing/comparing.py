"""Compares the fields that a write's body and its read both have, and no others."""

from collections.abc import Iterator

from app.commands.importing.inputs import Field, is_secret
from app.commands.importing.names import first_named, member, snake
from app.commands.importing.schemas import Json, Schema

MAX_DEPTH = 2

_NUMBERS = frozenset({"integer", "number"})


def counterpart(name: str, record: Schema) -> str | None:
    return name if name in record.members else first_named([snake(name)], record.members)


def _how(sent: Schema, shown: Schema) -> str | None:
    if not (sent.is_scalar and shown.is_scalar):
        return None
    formats = {str(one.facts.get("format")) for one in (sent, shown)}
    if "string" in sent.types & shown.types:
        if "date-time" in formats:
            return "instant" if len(formats) == 1 else "loose"
        return "casefold" if "email" in formats or "enum" in sent.facts or "enum" in shown.facts else "text"
    if sent.types <= _NUMBERS and shown.types <= _NUMBERS:
        return "decimal"
    return "exact" if sent.is_a("boolean") and shown.is_a("boolean") else None


def _of_list(sent: Schema, shown: Schema, observed: str) -> str | None:
    """The expression for the record's side. A request names by id or by name what a record shows whole."""
    if _how(sent.items, shown.items):
        return observed
    wanted = ("id",) if sent.items.is_a("integer") else ("login", "name") if sent.items.is_a("string") else ()
    key = first_named(wanted, shown.items.members)
    has_text_id = "id" in shown.items.members and shown.items.properties["id"].is_a("string")
    if key is None or has_text_id:
        return None
    return f"{observed} == null ? [] : {observed}.map(one, {member('one', key)})"


def _compare(label: str, value: str, sent: Schema, observed: str, shown: Schema, adds: bool) -> Iterator[Json]:
    name = label.rpartition(".")[2]
    if is_secret(name, sent) or True in (sent.facts.get("writeOnly"), shown.facts.get("writeOnly")):
        return
    if how := _how(sent, shown):
        if how == "text" and snake(name) in ("color", "colour"):
            # Providers take "#FF0000" and show "ff0000".
            value, observed, how = f"{value}.replace('#', '')", f"{observed}.replace('#', '')", "casefold"
        yield {"field": label, "observed": observed, "equals": value} | ({} if how == "exact" else {"as": how})
    elif sent.is_a("array") and shown.is_a("array"):
        if items := _of_list(sent, shown, observed):
            # A POST adds to a list, and a provider may put defaults in a new one.
            yield {"field": label, "observed": items, "equals": value, "as": "contains" if adds else "set"}
    elif "object" in sent.types & shown.types and label.count(".") < MAX_DEPTH:
        if snake(name) == "metadata" and not sent.members:
            yield {"field": label, "observed": observed, "equals": value, "as": "contains"}
        for key, inner in sent.properties.items():
            if (other := counterpart(key, shown)) and inner.facts.get("readOnly") is not True:
                there = member(observed, other), shown.properties[other]
                yield from _compare(f"{label}.{key}", member(value, key), inner, *there, adds)


def expectations(field: Field, record: Schema, steps: tuple[str, ...], adds: bool) -> list[Json]:
    """Empty unless the record has a field of the same name and a like type."""
    if (name := counterpart(field.name, record)) is None:
        return []
    observed = member("record", *steps, name)
    return list(_compare(field.input, field.value, field.schema, observed, record.properties[name], adds))
