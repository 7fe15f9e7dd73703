"""Makes an action's input schema, and the write's request, from an operation's parameters and body."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from app.base.values import shorten
from app.commands.importing.names import first_named, hole, identifier, quoted, singular, snake, unused
from app.commands.importing.operations import HOLE, Operation, Parameter
from app.commands.importing.schemas import Json, Schema, line, sequence
from app.commands.importing.writing import guess

MAX_DEPTH = 4
MAX_NESTED_SCHEMAS = 200
"""In one action's input. Beyond either limit, a value's inside is left to the provider to check."""
MAX_ENUM = 100
MAX_DESCRIPTION_CHARS = 240

_SECRET = re.compile(r"(^|_)(password|passphrase|secret|token|private_key|api_key|authorization_header)$")
_IDEMPOTENCY = re.compile(r"idempoten|^pay_pal_request_id$|^repeatability_request_id$")
_SET_ELSEWHERE = ("authorization", "content-type", "accept", "host", "content-length", "transfer-encoding")
_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


@dataclass(frozen=True)
class Field:
    """A member of the body."""

    name: str
    input: str
    schema: Schema
    required: bool

    @property
    def value(self) -> str:
        return f"input.{self.input}"


def is_secret(name: str, schema: Schema) -> bool:
    return schema.facts.get("format") == "password" or (schema.is_a("string") and bool(_SECRET.search(snake(name))))


def unwrapped(schema: Schema, noun: str) -> tuple[tuple[str, ...], Schema]:
    """The record inside an envelope such as {"ticket": {...}} or {"data": {...}}, and the way to it."""
    key = first_named((singular(noun), "data", "result"), schema.members)
    if key and "id" not in schema.members and len(schema.members) <= 4 and schema.properties[key].members:
        return (key,), schema.properties[key]
    return (), schema


@dataclass
class Inputs:
    operation: Operation
    properties: Json = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    parameters: dict[tuple[str, str], str] = field(default_factory=dict)
    """The expression for each parameter, by place and name."""
    fields: dict[str, Field] = field(default_factory=dict)
    members: Json = field(default_factory=dict)
    """What the body's fields are sent as."""
    _envelope: tuple[str, ...] = ()
    _whole_body: str | None = None
    _idempotency: str | None = None
    _room: int = MAX_NESTED_SCHEMAS

    def __post_init__(self) -> None:
        body = self.operation.body
        if body and len(body.schema.members) == 1:
            self._envelope = unwrapped(body.schema, self.operation.noun)[0]
        record = body and (body.schema.properties[self._envelope[0]] if self._envelope else body.schema)
        in_body = {identifier(name) for name in record.members} if record else set()
        for parameter in self.operation.parameters:
            self._add_parameter(parameter, in_body)
        if record and record.members and "object" in record.types:
            for name, schema in record.properties.items():
                self._add_field(name, schema, name in record.required)
        elif record:
            self._whole_body = self._add("body", record, True)

    def _add(self, name: str, schema: Schema, required: bool, description: str = "") -> str:
        key = unused(identifier(name), self.properties)
        self.properties[key] = self._json_schema(name, schema, (), description)
        self.required += [key] if required else []
        return key

    def _add_parameter(self, one: Parameter, in_body: set[str]) -> None:
        if one.place == "header" and _IDEMPOTENCY.search(snake(one.name)):
            self._idempotency = one.name
        elif one.place in ("path", "query") or (
            one.place == "header" and one.required and one.name.lower() not in _SET_ELSEWHERE
        ):
            name = f"{one.place}_{one.name}" if identifier(one.name) in in_body else one.name
            value = f"input.{self._add(name, one.schema, one.required, one.description)}"
            if one.separator and one.schema.is_a("array"):
                value += f".map(one, string(one)).join({quoted(one.separator)})"
            self.parameters[one.place, one.name] = value

    def _add_field(self, name: str, schema: Schema, required: bool) -> None:
        if _IDEMPOTENCY.search(snake(name)) and schema.is_a("string"):
            self.members[name] = guess(hole("effect.id"), "the provider drops a repeat that has the same value here.")
        elif schema.facts.get("readOnly") is not True:
            self.fields[name] = Field(name, self._add(name, schema, required), schema, required)
            self.members[name] = hole(self.fields[name].value)

    def take_over(self, name: str) -> None:
        """The gateway fills in this optional field, so the caller cannot."""
        del self.properties[self.fields.pop(name).input]

    def _json_schema(self, name: str, schema: Schema, around: tuple[Schema, ...], description: str = "") -> Json:
        facts, types = schema.facts, sorted(schema.types) + (["null"] if schema.nullable and schema.types else [])
        made: Json = {"type": types[0] if len(types) == 1 else types} if types else {}
        options = sequence(facts.get("enum")) or ([facts["const"]] if "const" in facts else [])
        if 0 < len(options) <= MAX_ENUM and all(one is None or isinstance(one, str | int) for one in options):
            made["enum"] = list(dict.fromkeys(options + [None] * schema.nullable))
        if facts.get("format") in ("date-time", "date"):
            made["format"] = facts["format"]
        made |= {key: facts[key] for key in _BOUNDS if _is_bound(facts.get(key))}
        if is_secret(name, schema):
            made["sensitive"] = True
        if text := description or line(facts.get("description")):
            made["description"] = shorten(text, MAX_DESCRIPTION_CHARS)
        is_cycle = any(one is schema or (one.name and one.name == schema.name) for one in around)
        if is_cycle or len(around) >= MAX_DEPTH or self._room < len(schema.members):
            return made
        self._room -= len(schema.members)
        if schema.is_a("array"):
            made["items"] = self._json_schema(name, schema.items, (*around, schema))
        elif schema.is_a("object") and schema.members:
            inner = {key: one for key, one in schema.properties.items() if one.facts.get("readOnly") is not True}
            made["properties"] = {key: self._json_schema(key, one, (*around, schema)) for key, one in inner.items()}
            made |= {"required": required} if (required := sorted(schema.required & set(inner))) else {}
            made |= {"additionalProperties": True} if facts.get("additionalProperties", False) is not False else {}
        return made

    def schema(self) -> Json:
        return (
            {"type": "object"}
            | ({"required": self.required} if self.required else {})
            | {"properties": self.properties}
        )

    def in_path(self) -> list[str]:
        return [self.parameters["path", name] for name in self.operation.holes]

    def request(self) -> Json:
        operation = self.operation
        request: Json = {"method": operation.method, "path": path_of(operation, self.in_path())}
        for place, key in (("query", "query"), ("header", "headers")):
            if values := {name: hole(value) for (at, name), value in self.parameters.items() if at == place}:
                request[key] = values
        if body := operation.body:
            members: Any = hole(f"input.{self._whole_body}") if self._whole_body else self.members
            request[body.kind] = {self._envelope[0]: members} if self._envelope else members
            if re.fullmatch(r"application/[\w.+-]+\+json", body.media_type):
                request["headers"] = request.get("headers", {}) | {"Content-Type": body.media_type}
        if self._idempotency:
            note = "the provider drops a repeat with the same key. Add `replay_within` only if its docs promise that."
            request["idempotency"] = guess({"header": self._idempotency}, note)
        return request


def _is_bound(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 10**15 and math.isfinite(value)


def path_of(operation: Operation, values: list[str]) -> str:
    """With one expression for each of the path's parameters, in their order."""
    left = iter(values)
    return HOLE.sub(lambda _: hole(next(left)), operation.path)
