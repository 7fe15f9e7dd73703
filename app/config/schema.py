"""The JSON Schema of the config file, for editors. It catches slips as they are typed; `check` has the last word."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from app.config.model import Config

_VARIABLE = {"type": "string", "pattern": r"\$\{"}
_BUILT_ON = {"Action", "Connection"}
# A built-in fills these in, so an override may hold any part of one. The items of a list are always given whole.
_MERGED = {
    "Write",
    "Lookup",
    "Sweep",
    "NextPage",
    "Fetch",
    "Body",
    "Auth",
    "Basic",
    "Header",
    "OAuth",
    "InboundWebhook",
}
_CHECKED_AS_WRITTEN = ("enum", "const", "pattern", "minLength")


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _as_written(schema: Any) -> Any:
    """The models describe values with their variables filled in, and the file has `${NAME}` in their place."""
    if not isinstance(schema, dict):
        return schema
    # Editors differ on Unicode classes in patterns.
    plain = {key: value for key, value in schema.items() if not (key == "pattern" and r"\p{" in value)}
    for key in ("items", "additionalProperties"):
        plain |= {key: _as_written(plain[key])} if key in plain else {}
    for key in ("properties", "patternProperties"):
        plain |= {key: {name: _as_written(one) for name, one in plain[key].items()}} if key in plain else {}
    if "anyOf" in plain and not any(one.get("type") == "string" and len(one) == 1 for one in plain["anyOf"]):
        plain["anyOf"] = [_as_written(one) for one in plain["anyOf"]]
    if plain.get("type") in ("integer", "boolean") or any(key in plain for key in _CHECKED_AS_WRITTEN):
        return {"anyOf": [plain, _VARIABLE]}
    return plain


def _nullable(schema: dict[str, Any]) -> dict[str, Any]:
    """Null takes a key out of a built-in, and leaves a top-level section empty."""
    options = schema.get("anyOf", [schema])
    rest = {key: value for key, value in schema.items() if key != "anyOf"} if "anyOf" in schema else {}
    return rest | {"anyOf": options if {"type": "null"} in options else [*options, {"type": "null"}]}


def config_schema() -> dict[str, Any]:
    schema = Config.model_json_schema(schema_generator=_Generator)
    sections = {name: _as_written(section) for name, section in schema.pop("$defs").items()}
    root: dict[str, Any] = _as_written(schema)
    for name, section in (*sections.items(), ("Config", root)):
        section["properties"] = {key: _nullable(one) for key, one in section["properties"].items()}
        if name in _MERGED:
            section.pop("required", None)
        if name in _BUILT_ON:
            section["properties"]["use"] = {"type": "string", "description": "The built-in to start from."}
            enough = (
                [section.pop("required")] if name == "Action" else [["base_url"], ["per_tenant"], ["mcp"], ["postgres"]]
            )
            section["anyOf"] = [{"required": keys} for keys in (*enough, ["use"])]
    sections["Read"]["required"].remove("name")
    if not sections["Read"]["required"]:
        del sections["Read"]["required"]
    root["title"] = "Readback Gateway config"
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": sections}
