"""Words a config's faults, with their lines and without its secrets.

A slip can put a secret anywhere. `{bearer:sk_live_1}` makes it part of a key, and so does a comma in a password.
"""

import difflib
import re
from collections.abc import Iterable, Iterator
from typing import Any, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from app.actions.fields import NAME_PATTERN
from app.base.secrets import MIN_SECRET_CHARS, Secrets
from app.base.values import REDACTED
from app.base.yaml_source import Place, Source
from app.config.credentials import holds_credential, is_credential_header
from app.config.model import Config

MAX_REPORTED = 50

Fault = tuple[Place, str]

_WORD = re.compile(r"[a-z][a-z_]{0,29}")
_NAME = re.compile(r"[\w.@$-]{1,64}")
_RUN_TOGETHER = re.compile(r"([A-Za-z][A-Za-z_-]{0,29})[:= ].+", re.DOTALL)
_LIKE_A_TOKEN = re.compile(
    r"\b(?:[a-z]{2}_(?:live|test)_|whsec_|xox[a-z]-|gh[a-z]_|shpat_)[\w-]+|(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{20,}"
)


def _inside(annotation: Any) -> Iterator[Any]:
    yield annotation
    for inner in get_args(annotation):
        yield from _inside(inner)


def _fields_at(at: Place) -> list[str] | None:
    """The fields of the section at this place. None where the keys are the user's own."""
    held: list[Any] = [Config]
    for step in at:
        if _is_section(held[0]):
            fields = {field.alias or name: field for name, field in held[0].model_fields.items()}
            annotation = fields[step].annotation if step in fields else None
            held = [one for one in _inside(annotation) if _is_section(one) or get_origin(one) in (dict, list)]
        else:
            held = held[1:]
        if not held:
            return None
    if not _is_section(held[0]):
        return None
    names = [field.alias or name for name, field in held[0].model_fields.items()]
    return ["use", *names] if len(at) == 2 and at[0] in ("connections", "actions") else names


def _is_section(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def _nearest(key: str, fields: list[str]) -> str | None:
    return next(iter(difflib.get_close_matches(key.lower().replace("-", "_"), fields, 1)), None)


def _unknown_field(at: Place) -> str:
    key, fields = str(at[-1]), _fields_at(at[:-1]) or []
    if (joined := _RUN_TOGETHER.fullmatch(key)) and joined[1] in fields:
        return f"write `{joined[1]}`, a colon and a space before its value"
    if close := _nearest(key, fields):
        return f"unknown field; did you mean {close!r}?"
    return f"unknown field; the fields here are: {', '.join(fields)}"


def explain(error: ErrorDetails) -> Fault:
    at = tuple(step for step in error["loc"] if step != "[key]")
    match error["type"]:
        case "extra_forbidden":
            return at, _unknown_field(at)
        case "missing":
            return at, "this field is required"
        case "model_type" | "dict_type":
            return at, "expected a mapping"
        case "list_type":
            return at, "expected a list, as in [a, b]"
        case "string_type" if isinstance(error["input"], int | float):
            return at, "expected text; quote a number, true or false"
        case "string_type" | "int_type" | "bool_type" if error["input"] is None:
            return at, "this field has no value; give it one, or take the line out"
        case "string_pattern_mismatch" if "[key]" in error["loc"] and ":" in error["input"]:
            return at, "write a colon and a space between a name and its value"
        case "string_pattern_mismatch" if error["ctx"]["pattern"] == NAME_PATTERN:
            return at, "a name has up to 64 ASCII letters, digits and `_.@-`, and starts with a letter or a digit"
    return at, error["msg"].removeprefix("Value error, ")


def _shown_key(at: Place, value: Any) -> str:
    """A key is shown if it is clearly a name. One that has no value is more likely a value itself."""
    key, fields = str(at[-1]), _fields_at(at[:-1])
    if isinstance(at[-1], int) or key in (fields or ()):
        return key
    if not _NAME.fullmatch(key):
        joined = _RUN_TOGETHER.fullmatch(key)
        is_a_name = joined and (
            joined[1] in fields if fields else "actions" in at or is_credential_header(joined[1], "")
        )
        return f"{joined[1]}…" if joined and is_a_name else "…"
    if value is None:
        return key if at[0] == "actions" and _WORD.fullmatch(key.lower()) else "…"
    if fields is None:
        return key
    is_word = re.fullmatch(r"[A-Za-z_-]{1,30}", key)
    return key if is_word and (_nearest(key, fields) or "auth" not in at) else "…"


def _shown_place(at: Place, value: Any) -> str:
    steps = []
    for end, step in enumerate(at, 1):
        is_there = step in value if isinstance(value, dict) else isinstance(value, list) and isinstance(step, int)
        value = value[step] if is_there else ...
        steps.append(_shown_key(at[:end], value))
    return ".".join(steps)


def _written_secrets(value: Any, at: Place = ()) -> Iterator[str]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if item is None and (joined := _RUN_TOGETHER.fullmatch(str(key))):
                yield joined[0][len(joined[1]) + 1 :]
            yield from _written_secrets(item, (*at, key))
    elif isinstance(value, str) and holds_credential(at) and at[-1] not in ("username", "client_id"):
        yield value


def scrubbed(text: str, secrets: Iterable[str] = ()) -> str:
    """A cause can quote an expression or a name, which may hold a secret, or the start of one if it was cut."""
    known = list(secrets)
    for secret in known:
        for end in range(min(len(secret), 120), MIN_SECRET_CHARS - 1, -1) if "…" in text else ():
            text = text.replace(secret[:end] + "…", REDACTED)
    return _LIKE_A_TOKEN.sub(REDACTED, Secrets(known).text(text))


def located(faults: Iterable[Fault], name: str, source: Source, expanded: Any, secrets: Iterable[str]) -> list[str]:
    """One line for each: `file:line: place: cause`."""
    known = [*secrets, *_written_secrets(expanded)]
    found = sorted({(source.line_of(at), _shown_place(at, expanded), cause) for at, cause in faults})
    return [f"{name}:{line}: {scrubbed(at)}: {scrubbed(cause, known)}" for line, at, cause in found[:MAX_REPORTED]]
