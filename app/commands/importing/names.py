"""Turns a spec's names into those that an action and its expressions can use."""

import re
import unicodedata
from collections.abc import Container, Iterable

_RESERVED = frozenset(
    {"true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function", "if", "import"}
    | {"let", "loop", "package", "namespace", "return", "var", "void", "while"}
)
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def snake(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return "_".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", plain).lower()))


def singular(noun: str) -> str:
    return re.sub(r"(?<=ch|sh|ss)es$|(?<!s)s$", "", re.sub(r"ies$", "y", snake(noun)))


def first_named(wanted: Iterable[str], among: Iterable[str]) -> str | None:
    """The first of `wanted` that is there, in the spec's own spelling: `perPage` for `per_page`."""
    spelled = {snake(name): name for name in reversed(list(among))}
    return next((spelled[name] for name in wanted if name in spelled), None)


def unused(name: str, taken: Container[str]) -> str:
    number, candidate = 1, name
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def identifier(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        name = re.sub(r"^(?![a-z])", "field_", snake(name))
    return f"{name}_" if name in _RESERVED else name


def quoted(text: str) -> str:
    """As a CEL string."""
    return "'" + re.sub(r"[^\w .,:|<>!\[\]()-]", lambda found: f"\\U{ord(found[0]):08x}", text) + "'"


def member(base: str, *steps: str) -> str:
    """The CEL for a value inside another."""
    return base + "".join(
        f".{step}" if _IDENTIFIER.fullmatch(step) and step not in _RESERVED else f"[{quoted(step)}]" for step in steps
    )


def hole(expression: str) -> str:
    return f"{{{{ {expression} }}}}"
