"""One view of a spec's schemas, whatever its version. A `$ref` is followed only when asked, so cycles do no harm."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import unquote

Json = dict[str, Any]

MAX_HOPS = 32
"""Of `$ref`, `allOf`, `oneOf` and `anyOf`, from one schema."""
SCALARS = frozenset({"string", "integer", "number", "boolean"})

_TYPES = SCALARS | {"object", "array", "null"}


def mapping(value: Any) -> Json:
    """Published specs break their own rules, so a part of the wrong kind counts as absent."""
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def line(value: Any) -> str:
    """A spec's text as one printable line."""
    text = value if isinstance(value, str) else ""
    return " ".join((text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)).split())


@dataclass(eq=False)
class Schema:
    document: "Document"
    facts: Json = field(default_factory=dict)
    """Its own keywords, over those of the schemas that it is made of."""
    types: frozenset[str] = frozenset()
    """Without null. Empty if the spec does not say."""
    nullable: bool = False
    members: Json = field(default_factory=dict)
    required: frozenset[str] = frozenset()
    name: str | None = None
    """The `$ref` that names it."""

    @cached_property
    def properties(self) -> dict[str, "Schema"]:
        return {name: self.document.schema(member) for name, member in self.members.items()}

    @cached_property
    def items(self) -> "Schema":
        return self.document.schema(self.facts.get("items"))

    def is_a(self, kind: str) -> bool:
        return self.types == {kind}

    @property
    def is_scalar(self) -> bool:
        return bool(self.types) and self.types <= SCALARS


class Document:
    def __init__(self, root: Json) -> None:
        self.root = root
        self.unfollowed: set[str] = set()
        """Each `$ref` that leads to another file, another host, or nowhere."""
        self._schemas: dict[int, tuple[Json, Schema]] = {}

    def _target(self, reference: str) -> Json:
        target: Any = self.root if reference.startswith("#/") else None
        for step in reference[2:].split("/"):
            step = unquote(step).replace("~1", "/").replace("~0", "~")
            if isinstance(target, list):
                target = {str(index): item for index, item in enumerate(target)}
            target = mapping(target).get(step)
        if target is None:
            self.unfollowed.add(reference)
        return mapping(target)

    def resolved(self, part: Any) -> Json:
        """A parameter, body, response or path. Empty if its `$ref` cannot be followed."""
        for _ in range(MAX_HOPS):
            if not isinstance(reference := mapping(part).get("$ref"), str):
                return mapping(part)
            part = self._target(reference)
        return {}

    def schema(self, source: Any, hops: int = 0) -> Schema:
        if not isinstance(source, dict) or hops > MAX_HOPS:
            return Schema(self)
        if id(source) not in self._schemas:
            # A schema that is made of itself meets this empty one.
            self._schemas[id(source)] = source, Schema(self)
            self._schemas[id(source)] = source, self._built(source, hops + 1)
        return self._schemas[id(source)][1]

    def _built(self, source: Json, hops: int) -> Schema:
        parts = [self.schema(part, hops) for part in sequence(source.get("allOf"))]
        name = parts[0].name if len(parts) == 1 else None
        if isinstance(reference := source.get("$ref"), str):
            parts.append(self.schema(self._target(reference), hops))
            name = parts[-1].name or reference
        if choices := [self.schema(part, hops) for key in ("oneOf", "anyOf") for part in sequence(source.get(key))]:
            parts.append(self._either(choices))
            name = name or parts[-1].name
        declared = source.get("type")
        types = {kind for kind in sequence(declared) or [declared] if isinstance(kind, str)} & _TYPES
        whole = Schema(self, name=name)
        whole.nullable = "null" in types or True in (source.get("nullable"), source.get("x-nullable"))
        for part in parts:
            whole.facts |= part.facts
            whole.members |= part.members
            whole.required |= part.required
            whole.types = whole.types or part.types
            whole.nullable |= part.nullable
        whole.facts |= source
        whole.members |= mapping(source.get("properties"))
        whole.required |= {name for name in sequence(source.get("required")) if isinstance(name, str)}
        implied = {"object"} if whole.members else {"array"} if "items" in source else set()
        whole.types = frozenset(types - {"null"} or whole.types or implied)
        return whole

    def _either(self, choices: Sequence[Schema]) -> Schema:
        """What any of them may have, and what all of them require."""
        real = [one for one in choices if one.facts.get("type") != "null"] or list(choices)
        either = Schema(self, nullable=len(real) < len(choices) or any(one.nullable for one in real))
        if len(real) == 1:
            either.facts, either.name = real[0].facts, real[0].name
        if all(one.types for one in real):
            either.types = frozenset().union(*(one.types for one in real))
        for name in dict.fromkeys(name for one in real for name in one.members):
            forms = [one.members[name] for one in real if name in one.members]
            either.members[name] = forms[0] if len(forms) == 1 else {"anyOf": forms}
        either.required = frozenset.intersection(*(one.required for one in real))
        return either
