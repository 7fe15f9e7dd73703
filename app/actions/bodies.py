"""A request body that is neither JSON nor a form. Each value is escaped for the place where it stands."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, Literal, Self
from xml.parsers import expat

from pydantic import StringConstraints, model_validator

from app.actions.expressions import Expression, ExpressionError, Omitted, Scope
from app.actions.fields import Section, Text
from app.actions.templates import Template, as_text

MAX_ICAL_LINE_BYTES = 75

Line = list[str | Expression]
Escape = Callable[[str, str], str]
"""Takes a value, and what precedes it on its line."""

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufffe\uffff]")
_LINE_BREAK = re.compile(r"\r\n?|\n")
_XML = {ord(char): f"&#{ord(char)};" for char in "\"'\t\r\n"} | str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_ICAL_TEXT = str.maketrans({"\\": "\\\\", ";": "\\;", ",": "\\,", "\n": "\\n"})
_ICAL_PARAMETER = str.maketrans({"^": "^^", '"': "^'", "\n": "^n"})
# These hold addresses, dates or rules. A backslash in one would be taken as part of the value.
_NOT_TEXT = re.compile(r"(ATTACH|ATTENDEE|ORGANIZER|URL|CONFERENCE|GEO|RRULE|RDATE|EXDATE)[;:]", re.IGNORECASE)


def _for_xml(value: str, _before: str) -> str:
    return value.translate(_XML)


def _for_ical(value: str, before: str) -> str:
    value = _LINE_BREAK.sub("\n", value)
    head = re.sub(r'"[^"]*"', "", before)
    if ":" in head.partition('"')[0] or before.startswith((" ", "\t")):
        if not _NOT_TEXT.match(before):
            return value.translate(_ICAL_TEXT)
        if "\n" in value:
            raise ExpressionError("an address, date or rule in iCalendar cannot hold a line break")
        return value
    value = value.translate(_ICAL_PARAMETER)
    if '"' in head or re.fullmatch(r"[A-Za-z0-9-]*", value):
        return value
    if ";" not in head or (re.search(r"[:;,]", value) and not before.endswith(("=", ","))):
        raise ExpressionError("a value cannot stand in the name of an iCalendar property, or in part of a parameter")
    return f'"{value}"' if re.search(r"[:;,]", value) else value


def _folded(line: str) -> str:
    pieces, size = [], 0
    for char in line:
        width = len(char.encode())
        if size + width > MAX_ICAL_LINE_BYTES:
            pieces.append("\r\n ")
            size = 1
        pieces.append(char)
        size += width
    return "".join(pieces)


def _lines(template: Template) -> list[Line]:
    lines: list[Line] = [[]]
    for part in template.parts:
        first, *others = _LINE_BREAK.split(part) if isinstance(part, str) else [part]
        lines[-1].append(first)
        lines += [[other] for other in others]
    return lines


def _filled(line: Line, scope: Scope, escape: Escape) -> list[str]:
    """No line if all its values were left out, and one for each item if a value is a list."""
    values: dict[Expression, Any] = {}
    omitted = None
    for hole in (part for part in line if isinstance(part, Expression)):
        try:
            values[hole] = hole.value(scope)
        except Omitted as error:
            omitted = error
    if omitted:
        if values:
            raise ExpressionError(f"{omitted}, and its line of the body has other values")
        return []
    lists = [hole for hole, value in values.items() if isinstance(value, list)]
    if len({len(values[hole]) for hole in lists}) > 1:
        raise ExpressionError("the lists on one line of the body must have the same length")
    rows = [values | {hole: values[hole][n] for hole in lists} for n in range(len(values[lists[0]]) if lists else 1)]
    return [_joined(line, row, escape) for row in rows]


def _joined(line: Line, values: dict[Expression, Any], escape: Escape) -> str:
    text = ""
    for part in line:
        if isinstance(part, str):
            text += part
        elif _CONTROL.search(value := as_text(values[part])):
            raise ExpressionError(f"`{part.source}` holds a control character, which the body's type cannot carry")
        else:
            text += escape(value, text)
    return text


class Body(Section):
    type: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9.+-]+/[A-Za-z0-9.+-]+( *;[ -~]*[!-~])?$")]
    text: Text
    escape: Literal["xml", "ical", "none"] | None = None

    @model_validator(mode="after")
    def _can_be_escaped(self) -> Self:
        if self.escaping is None:
            raise ValueError("values are escaped only for XML and iCalendar, so this type needs `escape: none`")
        if re.search(r'charset\s*=(?!\s*"?utf-?8\b)', self.type, re.IGNORECASE):
            raise ValueError("a body is sent as UTF-8, so `type` cannot name another charset")
        if self.escaping == "xml" and re.search(r"<!\[CDATA\[(?:(?!\]\]>).)*\{\{", self.text.source, re.DOTALL):
            raise ValueError("a value cannot stand in CDATA; take the CDATA away, since values are escaped")
        return self

    @cached_property
    def escaping(self) -> str | None:
        kind = self.type.partition(";")[0].strip().lower()
        by_type = "xml" if kind.endswith(("/xml", "+xml")) else "ical" if kind == "text/calendar" else None
        return self.escape or by_type

    def render(self, scope: Scope) -> str:
        if self.escaping == "none":
            try:
                return self.text.text(scope)
            except Omitted as error:
                raise ExpressionError(str(error)) from None
        escape = _for_xml if self.escaping == "xml" else _for_ical
        lines = [text for line in _lines(self.text) for text in _filled(line, scope, escape)]
        if self.escaping == "ical":
            return "".join(_folded(line) + "\r\n" for line in lines if line.strip())
        document = "\n".join(lines)
        try:
            expat.ParserCreate().Parse(document, True)
        except expat.ExpatError as error:
            raise ExpressionError(f"the body is not well-formed XML: {error}") from None
        return document
