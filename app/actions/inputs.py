"""An action's input schema: closed to undeclared keys, checked against callers' values and the action's expressions."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators

from app.actions.spelling import one_spelling
from app.base.values import shorten

_FORMAT_EXAMPLES = {"date-time": "2027-03-02T15:00:00-05:00", "date": "2027-03-02", "time": "15:00:00-05:00"}
MAX_REPORTED_ERRORS = 20

_DOLLAR = re.compile(r"(\\.|\[(?:\\.|[^\]\\])*\])|\$")
_COMBINERS = ("allOf", "anyOf", "oneOf")
_CONDITIONALS = ("then", "else")
_OPENERS = ("additionalProperties", "unevaluatedProperties")

Parts = list[dict[str, Any]]
"""The schemas that may apply to one value."""


def _closed(schema: Any, *, top: bool = False, branch: bool = False) -> Any:
    """Refuse undeclared keys in each object that declares any. A branch holds only some of its object's keys."""
    if not isinstance(schema, dict):
        return schema
    closed = dict(schema)
    for key in ("properties", "patternProperties", "$defs", "definitions"):
        if key in schema:
            closed[key] = {name: _closed(item, branch="def" in key) for name, item in schema[key].items()}
    for key in ("items", "additionalProperties", *_CONDITIONALS):
        if key in schema:
            closed[key] = _closed(schema[key], branch=key in _CONDITIONALS)
    for key in ("prefixItems", *_COMBINERS):
        if key in schema:
            closed[key] = [_closed(item, branch=key in _COMBINERS) for item in schema[key]]
    if branch or any(key in schema for key in _OPENERS):
        return closed
    if "$ref" in schema or any("properties" in part or "$ref" in part for part in _branches(schema)):
        closed["unevaluatedProperties"] = False
    elif top or "properties" in schema:
        closed["additionalProperties"] = False
    return closed


def _branches(schema: dict[str, Any]) -> list[dict[str, Any]]:
    parts = [part for key in _COMBINERS for part in schema.get(key, [])] + [schema.get(key) for key in _CONDITIONALS]
    return [part for part in parts if isinstance(part, dict)]


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _objects(item)


def _types(parts: Parts) -> set[str]:
    named = [part.get("type", []) for part in parts]
    return {kind for kinds in named for kind in ([kinds] if isinstance(kinds, str) else kinds)}


def _has_default(schema: Any) -> bool:
    return isinstance(schema, dict) and schema.get("default") is not None


@cache
def _as_json_schema_means(pattern: str) -> re.Pattern[str]:
    """In Python `$` also matches before a last line break, and `\\d` matches the digits of every script."""
    return re.compile(_DOLLAR.sub(lambda found: found[1] or r"\Z", pattern), re.ASCII)


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _as_json_schema_means(pattern).search(value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _explained(error: ValidationError) -> str:
    """A format's name alone does not tell a model how to mend its value."""
    example = _FORMAT_EXAMPLES.get(str(error.validator_value)) if error.validator == "format" else None
    return shorten(error.message, 300) + (f", such as {example}" if example else "")


_Validator = validators.extend(Draft202012Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]


class InputSchema:
    def __init__(self, source: Any) -> None:
        if not isinstance(source, dict) or source.get("type", "object") != "object":
            raise ValueError("the input must be a JSON Schema of type object")
        try:
            Draft202012Validator.check_schema(source)
        except SchemaError as error:
            raise ValueError(f"bad JSON Schema at {error.json_path}: {error.message}") from None
        self.schema: dict[str, Any] = _closed({"type": "object"} | source, top=True)
        for part in _objects(source):
            if isinstance(part.get("$ref"), str):
                self._require_local(part["$ref"])
        self._validator = _Validator(self.schema, format_checker=Draft202012Validator.FORMAT_CHECKER)
        properties = self.schema.get("properties", {})
        marked = {name for name, part in properties.items() if self._marks_sensitive(part)}
        self.sensitive = frozenset(marked)
        """The top-level inputs that are, or hold, a value marked `sensitive: true`."""
        self.compared_as: dict[tuple[str, ...], str] = {}
        """The comparison that the action's reads apply to an input, by its path."""
        self._top = self._parts([self.schema])
        self._top_members = {name: self._find_member(self._top, name) for name in properties}

    def _marks_sensitive(self, part: Any) -> bool:
        def marked(value: Any) -> bool:
            return any(found.get("sensitive") is True for found in _objects(value))

        refers = any("$ref" in found for found in _objects(part))
        return marked(part) or (refers and marked([self.schema.get("$defs"), self.schema.get("definitions")]))

    def _require_local(self, reference: str) -> Any:
        target: Any = self.schema
        try:
            if not reference.startswith("#/"):
                raise KeyError(reference)
            for step in reference[2:].split("/"):
                target = target[step]
        except (KeyError, TypeError):
            raise ValueError(f"$ref {reference!r} must point into this schema, as in #/$defs/name") from None
        return target

    def _parts(self, schemas: list[Any]) -> Parts:
        found: Parts = []
        while schemas:
            schema = schemas.pop()
            if isinstance(schema, dict) and not any(schema is part for part in found):
                found.append(schema)
                schemas += _branches(schema)
                schemas += [self._require_local(schema["$ref"])] if "$ref" in schema else []
        return found

    def _of_member(self, parts: Parts, key: str) -> Parts:
        if parts is self._top and key in self._top_members:
            return self._top_members[key]
        return self._find_member(parts, key)

    def _find_member(self, parts: Parts, key: str) -> Parts:
        return self._parts([part.get("properties", {}).get(key, part.get("additionalProperties")) for part in parts])

    def _of_item(self, parts: Parts, index: int) -> Parts:
        return self._parts([(part.get("prefixItems", [])[index:] or [part.get("items")])[0] for part in parts])

    def _null_means_absent(self, parts: Parts, key: str) -> bool:
        """Where the schema allows null it is a value, such as "clear this field"."""
        declared = [part["properties"][key] for part in parts if key in part.get("properties", {})]
        if not declared or key in parts[0].get("required", ()):
            return False
        return not all(self._validator.evolve(schema=schema).is_valid(None) for schema in declared)

    def _normal(self, parts: Parts, value: Any) -> Any:
        if not parts:
            return value
        if isinstance(value, dict):
            return {
                key: item if isinstance(item, str) else self._normal(self._of_member(parts, key), item)
                for key, item in value.items()
                if item is not None or not self._null_means_absent(parts, key)
            }
        if isinstance(value, list):
            return [self._normal(self._of_item(parts, index), item) for index, item in enumerate(value)]
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
            types = _types(parts)
            return int(value) if "integer" in types and "number" not in types else value
        return value

    def _canonical(self, parts: Parts, value: Any, path: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            # Only the object's own defaults: a branch's may belong to another shape of it.
            declared = parts[0].get("properties", {}) if parts else {}
            defaults = {key: one["default"] for key, one in declared.items() if _has_default(one)}
            members = sorted((defaults | value).items())
            return {
                key: self._canonical(
                    self._of_member(parts, key) if key in value else [declared[key]], item, (*path, key)
                )
                for key, item in members
            }
        if isinstance(value, list):
            value = [self._canonical(self._of_item(parts, index), item, path) for index, item in enumerate(value)]
        kinds = {*_types(parts), *(part.get("format", "") for part in parts), self.compared_as.get(path, "")}
        return one_spelling(value, kinds | ({"currency"} if path[-1] == "currency" else set()))

    def faults(self, value: Any) -> list[dict[str, str]]:
        """What is wrong with a caller's input, by field."""
        return [
            {"field": ".".join(["input", *map(str, error.absolute_path)]), "message": _explained(error)}
            for error in islice(self._validator.iter_errors(self._normal(self._top, value)), MAX_REPORTED_ERRORS)
        ]

    def normal(self, value: dict[str, Any]) -> dict[str, Any]:
        """The input as the action sees it.

        Null for an optional input is left out, since models in strict mode have to send every field. An integer is
        100 and never 100.0, which a provider's form field would not take.
        """
        normal: dict[str, Any] = self._normal(self._top, value)
        return normal

    def canonical(self, value: dict[str, Any]) -> dict[str, Any]:
        """The same for two inputs that ask for the same thing. It is for telling twins, and is never sent."""
        canonical: dict[str, Any] = self._canonical(self._top, self.normal(value), ())
        return canonical

    def lacks(self, steps: Sequence[str]) -> bool:
        """Whether no valid input can have this path."""
        schema: Any = self.schema
        for step in steps:
            if not isinstance(schema, dict) or "patternProperties" in schema:
                return False
            parts = [schema, *_branches(schema)]
            declared = [part["properties"][step] for part in parts if step in part.get("properties", {})]
            if not declared:
                is_closed = any(schema.get(key) is False for key in _OPENERS)
                return is_closed and not any("$ref" in part for part in parts)
            schema = declared[0] if len(declared) == 1 else None
        return False
