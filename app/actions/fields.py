"""The field types that the config file's sections share."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, PlainValidator, StringConstraints

from app.actions.expressions import Expression
from app.actions.inputs import InputSchema
from app.actions.templates import Structure, Template

MAX_DURATION_SECONDS = 3650 * 86400
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$"

_UNITS = {
    "ms msec msecs millisecond milliseconds": 0.001,
    "s sec secs second seconds": 1,
    "m min mins minute minutes": 60,
    "h hr hrs hour hours": 3600,
    "d day days": 86400,
    "w week weeks": 7 * 86400,
}
_UNIT_SECONDS = {name: seconds for names, seconds in _UNITS.items() for name in names.split()}
_DURATION_PART = re.compile(r"(\d+(?:\.\d+)?)\s*([A-Za-z]+)(?:,?\s+(?:and\s+)?)?", re.ASCII)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True, validate_default=True)


def parse_duration(value: Any) -> float:
    if value in (0, "0") and value is not False:
        return 0.0
    text = " ".join(value.split()) if isinstance(value, str) and len(value) <= 100 else ""
    parts = _DURATION_PART.findall(text)
    if any(unit == "M" for _, unit in parts):
        raise ValueError("`M` could be minutes or months; write 5m, or 150d")
    if not parts or _DURATION_PART.sub("", text) or any(unit.lower() not in _UNIT_SECONDS for _, unit in parts):
        raise ValueError("a duration needs a unit, from milliseconds to weeks, as in 500ms, 10s, 5m, 2h or 1 day")
    seconds = sum(float(number) * _UNIT_SECONDS[unit.lower()] for number, unit in parts)
    if seconds > MAX_DURATION_SECONDS:
        raise ValueError("a duration is limited to 3650d")
    return seconds


def _positive(seconds: float) -> float:
    if seconds <= 0:
        raise ValueError("the duration must be longer than zero")
    return seconds


def _from_text(build: Callable[[str], Any], what: str) -> PlainValidator:
    def validate(value: Any) -> Any:
        if isinstance(value, bool | int | float):
            value = str(value).lower()
        if not isinstance(value, str):
            raise ValueError(f"expected {what}; quote a value that starts with a brace or a bracket")
        return build(value)

    return PlainValidator(validate, json_schema_input_type=str | float | bool)


def _address(source: str) -> Template:
    """Text with `{{ }}`, as a `path` is, or a bare expression, as a look-up's `next.url` is."""
    return Template(source if "{{" in source else "{{ " + source + " }}")


def _http_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"[^\x21-\x7e]", url):
        raise ValueError("expected an http:// or https:// address, in ASCII and without spaces")
    if parts.username is not None or parts.fragment:
        raise ValueError("an address cannot hold credentials or a fragment")
    return url


def _base_url(url: str) -> str:
    if "?" in url:
        raise ValueError("a base address cannot hold a query")
    return url.rstrip("/")


def _header_value(value: str) -> str:
    if not re.fullmatch(r"[\x21-\x7e]([\x20-\x7e]*[\x21-\x7e])?", value):
        raise ValueError("expected printable ASCII with no space or line break at either end")
    return value


def _statement(sql: str) -> str:
    # An array such as '{{1,2}}' is rare, and a value that was meant to be filled in would be compared as that text.
    if "{{" in sql:
        raise ValueError("a statement cannot hold `{{ }}`: write $1, $2 in it, and list the values under `params`")
    if not (sql := sql.strip().rstrip("; \n")):
        raise ValueError("expected a SELECT statement")
    return sql


def _tool_name(name: str) -> str:
    if not re.fullmatch(r"[^\s{}]{1,128}", name):
        raise ValueError("expected a tool's name, of up to 128 characters, with no space and no `{{ }}`")
    return name


ToolName = Annotated[str, AfterValidator(_tool_name)]
Statement = Annotated[str, StringConstraints(max_length=20_000), AfterValidator(_statement)]
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
PersonName = Annotated[str, StringConstraints(pattern=r"^[^\p{C}\s]([^\p{C}]{0,98}[^\p{C}\s])?$")]
HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9!#$%&'*+.^_|~-]{1,100}$")]
HeaderValue = Annotated[str, AfterValidator(_header_value)]
Secret = Annotated[str, StringConstraints(min_length=1)]
HttpUrl = Annotated[str, AfterValidator(_http_url)]
BaseUrl = Annotated[HttpUrl, AfterValidator(_base_url)]
Seconds = Annotated[float, PlainValidator(parse_duration, json_schema_input_type=str | Literal[0])]
PositiveSeconds = Annotated[Seconds, AfterValidator(_positive)]
Cel = Annotated[Expression, _from_text(Expression, "a CEL expression")]
Text = Annotated[Template, _from_text(Template, "text")]
Address = Annotated[Template, _from_text(_address, "an expression or text")]
Shape = Annotated[Structure, PlainValidator(Structure)]
Schema = Annotated[InputSchema, PlainValidator(InputSchema, json_schema_input_type=dict[str, Any])]


def default(source: Any) -> Any:
    """A default written as it would be in the file, and validated like any other value."""
    return source
