"""A spec's operations, in one shape for Swagger 2.0 and OpenAPI 3.0 and 3.1."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from app.commands.importing.schemas import Document, Json, Schema, line, mapping, sequence
from app.commands.importing.source import SpecError

METHODS = ("get", "post", "put", "patch", "delete")
HOLE = re.compile(r"\{([^{}]+)\}")

_JSON = re.compile(r"application/([\w.+-]+\+)?json|\*/\*")
_FORM = "application/x-www-form-urlencoded"


@dataclass(frozen=True)
class Parameter:
    name: str
    place: str
    required: bool
    schema: Schema
    description: str = ""
    separator: str | None = None
    """Between a list's items, unless the name is repeated."""


@dataclass(frozen=True)
class Body:
    kind: Literal["json", "form"]
    media_type: str
    schema: Schema


@dataclass(frozen=True)
class Operation:
    id: str
    method: str
    path: str
    summary: str
    parameters: tuple[Parameter, ...]
    body: Body | None
    reply: Schema
    reply_headers: frozenset[str]
    error: Schema
    obstacle: str | None
    """Why no request can be drafted for it."""

    def __str__(self) -> str:
        return f"{self.method} {line(self.path)}"

    def parameters_in(self, place: str) -> dict[str, Parameter]:
        return {one.name: one for one in self.parameters if one.place == place}

    @cached_property
    def holes(self) -> list[str]:
        return HOLE.findall(self.path)

    @cached_property
    def shape(self) -> str:
        """The path without the names of its parameters, which differ between one resource's operations."""
        return HOLE.sub("{}", self.path).rstrip("/").removesuffix(".json")

    @cached_property
    def noun(self) -> str:
        """The path's last fixed word."""
        return next((part for part in reversed(self.shape.split("/")) if "{" not in part), "")


def document_of(root: Any) -> Document:
    version = mapping(root).get("openapi") or mapping(root).get("swagger")
    if not isinstance(version, str | int | float):
        raise SpecError("it is not an OpenAPI or Swagger document: it has no `openapi` or `swagger` version")
    if not re.match(r"(2|2\.0|3|3\.[01](\..*)?)\Z", str(version)):
        raise SpecError(f"its version is {line(str(version))}, and only Swagger 2.0 and OpenAPI 3.0 and 3.1 are read")
    return Document(root)


def operations_of(document: Document) -> list[Operation]:
    items = {path: document.resolved(item) for path, item in mapping(document.root.get("paths")).items()}
    return [
        _operation(document, method, path, item)
        for path, item in items.items()
        for method in item
        if path.startswith("/") and method in METHODS and isinstance(item[method], dict)
    ]


def _operation(document: Document, method: str, path: str, item: Json) -> Operation:
    source = item[method]
    listed = [document.resolved(one) for part in (item, source) for one in sequence(part.get("parameters"))]
    declared = {(str(one.get("in")), one["name"]): one for one in listed if isinstance(one.get("name"), str)}
    for name in HOLE.findall(path):
        declared.setdefault(("path", name), {"in": "path", "name": name, "type": "string"})
    body, obstacle = _body(document, source, list(declared.values()))
    if not all(listed):
        obstacle = "a parameter is behind a `$ref` that was not followed"
    if re.search(r"[{}#]", HOLE.sub("", path)) or not path.isprintable():
        obstacle = "its path is malformed"
    responses = {code: document.resolved(one) for code, one in sorted(mapping(source.get("responses")).items())}
    good = [one for code, one in responses.items() if code.startswith("2")] or [responses.get("default", {})]
    bad = [one for code, one in responses.items() if code.startswith("4") or code == "default"]
    return Operation(
        id=line(source.get("operationId")),
        method=method.upper(),
        path=path,
        summary=line(source.get("summary")) or line(source.get("description")).partition(". ")[0],
        parameters=tuple(_parameter(document, one) for one in declared.values()),
        body=body,
        reply=_first_schema(document, good),
        reply_headers=frozenset(name.lower() for one in good for name in mapping(one.get("headers"))),
        error=_first_schema(document, bad),
        obstacle=obstacle,
    )


def _parameter(document: Document, source: Json) -> Parameter:
    if "schema" in source:
        style = source.get("style", "form")
        spelling = str(style) if source.get("explode", style == "form") is False else None
    else:
        spelling = str(source.get("collectionFormat", "csv"))
    separators = {"form": ",", "csv": ",", "spaceDelimited": " ", "ssv": " ", "pipeDelimited": "|", "pipes": "|"}
    return Parameter(
        name=source["name"],
        place=str(source.get("in")),
        required=source.get("required") is True or source.get("in") == "path",
        # In Swagger 2.0 a parameter is its own schema.
        schema=document.schema(source.get("schema", source)),
        description=line(source.get("description")),
        separator=separators.get(spelling or ""),
    )


def _first_schema(document: Document, responses: list[Json]) -> Schema:
    for response in responses:
        content = mapping(response.get("content"))
        for holder in [response, *(mapping(one) for kind, one in content.items() if _JSON.match(kind))]:
            if "schema" in holder:
                return document.schema(holder["schema"])
    return Schema(document)


def _content(document: Document, source: Json, parameters: list[Json]) -> Json:
    """The body's schema by media type."""
    if "requestBody" in source:
        content = mapping(document.resolved(source["requestBody"]).get("content"))
        return {kind: mapping(one).get("schema") for kind, one in content.items()}
    consumes = [
        kind for kind in sequence(source.get("consumes", document.root.get("consumes"))) if isinstance(kind, str)
    ]
    if fields := {one["name"]: one for one in parameters if one.get("in") == "formData"}:
        required = [name for name, one in fields.items() if one.get("required") is True]
        has_file = any(one.get("type") == "file" for one in fields.values())
        is_multipart = has_file or ("multipart/form-data" in consumes and _FORM not in consumes)
        return {"multipart/form-data" if is_multipart else _FORM: {"properties": fields, "required": required}}
    body = next((one for one in parameters if one.get("in") == "body"), None)
    return dict.fromkeys(consumes or ["application/json"], body.get("schema")) if body else {}


def _body(document: Document, source: Json, parameters: list[Json]) -> tuple[Body | None, str | None]:
    unseen = "its body is behind a `$ref` that was not followed"
    if not (content := _content(document, source, parameters)):
        is_hidden = "$ref" in mapping(source.get("requestBody")) and not document.resolved(source["requestBody"])
        return None, unseen if is_hidden else None
    for kind in sorted(content, key=lambda kind: (not kind.startswith("application/json"), not _JSON.match(kind))):
        if _JSON.match(kind) or kind.startswith(_FORM):
            schema = document.schema(content[kind])
            if schema.name in document.unfollowed:
                return None, unseen
            return Body("json" if _JSON.match(kind) else "form", kind, schema), None
    return None, f"its body is {line(next(iter(content)))}, and only JSON and forms are drafted"
