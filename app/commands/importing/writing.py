"""Writes a draft as YAML, with a comment above each value that has one."""

import json
import math
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

WIDTH = 120

_PLAIN = re.compile(r"[A-Za-z_/][A-Za-z0-9_./-]*( [A-Za-z0-9_.'=-]+)*")
_NOT_TEXT = frozenset({"true", "false", "null", "yes", "no", "on", "off", "y", "n"})


@dataclass(frozen=True)
class Noted:
    value: Any
    note: str


@dataclass(frozen=True)
class Verbatim:
    """Text in which `${NAME}` is meant. In all other text it is escaped, so that a spec cannot read a secret."""

    text: str


def guess(value: Any, note: str) -> Noted:
    return Noted(value, f"Guess: {note}")


def plain(value: Any) -> Any:
    """Without its comments."""
    if isinstance(value, Noted):
        return plain(value.value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value


def _text(text: str) -> str:
    if _PLAIN.fullmatch(text) and text.lower() not in _NOT_TEXT:
        return text
    spelled = json.dumps(text, ensure_ascii=False)
    return spelled if spelled.isprintable() else "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in spelled)


def _inline(value: Any) -> str | None:
    """None if it holds a comment."""
    if isinstance(value, Noted):
        return None
    if isinstance(value, dict | list):
        items = [_inline(item) for item in (value.values() if isinstance(value, dict) else value)]
        if None in items:
            return None
        if isinstance(value, list):
            return f"[{', '.join(map(str, items))}]"
        return "{" + ", ".join(f"{_text(key)}: {item}" for key, item in zip(value, items, strict=True)) + "}"
    if isinstance(value, Verbatim):
        return _text(value.text)
    if isinstance(value, float) and math.isfinite(value):
        # The config's YAML reads 1e-05 as text.
        return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))
    return _text(value.replace("${", "$${")) if isinstance(value, str) else json.dumps(value)


def comment(note: str, indent: str = "") -> list[str]:
    return textwrap.wrap(note, WIDTH, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# ")


def lines(value: dict[str, Any] | list[Any], indent: str = "") -> Iterator[str]:
    labelled = value.items() if isinstance(value, dict) else ((None, item) for item in value)
    for key, item in labelled:
        while isinstance(item, Noted):
            yield from comment(item.note, indent)
            item = item.value
        start, inline = indent + ("-" if key is None else f"{_text(key)}:"), _inline(item)
        if inline and not (item and isinstance(item, dict | list) and len(start) + len(inline) >= WIDTH):
            yield f"{start} {inline}"
            continue
        first, *rest = lines(item, f"{indent}  ")
        yield from [f"{start} {first.lstrip()}"] if key is None and "#" not in first else [start, first]
        yield from rest
