"""JSON values: strict parsing of what callers send, tolerant parsing of what providers send, and fingerprints."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Iterable
from typing import Any

import orjson

MAX_DEPTH = 64
MAX_FLOAT_DIGITS = 17
REDACTED = "[redacted]"

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_ESCAPED_UNSTORABLE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")


class BadJson(ValueError):
    """The text is not JSON that the gateway accepts. The message names the cause."""


def storable(text: str) -> bool:
    return _UNSTORABLE.search(text) is None


def clean(text: str) -> str:
    """Replace what Postgres cannot store. CEL would also cut a string short at a NUL, and so match too much."""
    return _UNSTORABLE.sub("\ufffd", text)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """Apply `change` to every string in a JSON value, keys included."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {change(str(key)): map_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_text(item, change) for item in value]
    return value


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        if secret in text:
            text = text.replace(secret, REDACTED)
    return text


def _deeper_than(value: Any, limit: int) -> bool:
    level = [value]
    for _ in range(limit + 1):
        level = [item for item in level if isinstance(item, dict | list)]
        if not level:
            return False
        level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
    return True


def _whole(text: str) -> int | None:
    return number if len(text) <= 20 and -(2**63) <= (number := int(text)) < 2**63 else None


def _fraction(text: str) -> float | None:
    digits = text.lower().partition("e")[0].replace(".", "").strip("-0")
    number = float(text)
    return number if len(digits) <= MAX_FLOAT_DIGITS and math.isfinite(number) and (number or not digits) else None


def _or_refuse(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    def parse_or_refuse(text: str) -> Any:
        if (number := parse(text)) is None:
            raise BadJson(f"the number {shorten(text, 30)} cannot be kept exactly; send it as a string")
        return number

    return parse_or_refuse


def _or_text(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    return lambda text: text if (number := parse(text)) is None else number


def _no_constant(name: str) -> None:
    raise BadJson(f"{name} is not a JSON number")


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise BadJson(f"duplicate key {shorten(clean(key), 60)!r}")
            seen.add(key)
    return found


def _must_be_storable(text: str) -> str:
    if not storable(text):
        raise BadJson("a string holds a NUL character or a lone surrogate")
    return text


_STRICT = json.JSONDecoder(
    object_pairs_hook=_no_repeats,
    parse_int=_or_refuse(_whole),
    parse_float=_or_refuse(_fraction),
    parse_constant=_no_constant,
)
_TOLERANT = json.JSONDecoder(
    parse_int=_or_text(_whole), parse_float=_or_text(_fraction), parse_constant=str, strict=False
)


def _decode(decoder: json.JSONDecoder, text: str) -> Any:
    too_deep = f"nesting is deeper than {MAX_DEPTH} levels"
    try:
        value = decoder.decode(text.removeprefix("\ufeff"))
    except RecursionError:
        raise BadJson(too_deep) from None
    except json.JSONDecodeError as error:
        cause = "a NUL character" if text[error.pos : error.pos + 1] == "\0" else error.msg
        raise BadJson(f"malformed JSON at line {error.lineno}, column {error.colno}: {cause}") from None
    if text.count("{") + text.count("[") > MAX_DEPTH and _deeper_than(value, MAX_DEPTH):
        raise BadJson(too_deep)
    return value


def parse_strictly(data: bytes) -> Any:
    """Parse a caller's JSON, refusing all that could be read in two ways or could not be stored as it came."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        raise BadJson(f"byte {error.start} is not UTF-8") from None
    value = _decode(_STRICT, text)
    if _ESCAPED_UNSTORABLE.search(text):
        map_text(value, _must_be_storable)
    return value


def parse_tolerantly(text: str) -> Any:
    """Parse a provider's JSON. Numbers too long for a double stay text, so that no digit is lost."""
    value = _decode(_TOLERANT, text)
    return map_text(value, clean) if "\0" in text or _ESCAPED_UNSTORABLE.search(text) else value


def _one_spelling(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return {str(key): _one_spelling(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_one_spelling(item) for item in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return int(value)
    return value


def fingerprint(*values: Any) -> str:
    """A digest that is the same for the same JSON values, whatever the order of keys or the spelling of numbers."""
    return hashlib.sha256(orjson.dumps(_one_spelling(values), option=orjson.OPT_SORT_KEYS)).hexdigest()[:32]


def one_line(text: str) -> str:
    return " ".join(text.split())


def in_words(field: str) -> str:
    """A field's name as it is spoken: `shippingAddress.zip_code` is "shipping address zip code"."""
    return one_line(re.sub(r"(?<=[a-z])(?=[A-Z])|__c$|[_.]", " ", field)).lower()
