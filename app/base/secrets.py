"""Keeps credentials out of all that is stored, logged or returned, and evidence to a bounded size."""

import base64
import html
import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

import orjson

from app.base.values import REDACTED, clean, map_text, redact, shorten

# A shorter "secret" occurs in ordinary text by chance.
MIN_SECRET_CHARS = 6
MAX_EXCERPT_CHARS = 4000
KEPT_TOKENS_PER_GRANT = 16
MAX_ESCAPE_LAYERS = 4
# Room for a secret that starts just before a text is cut: 4,000 characters, each escaped.
MAX_ESCAPED_SECRET_CHARS = 32_000

_ESCAPE = re.compile(
    r"%[0-7][0-9a-f]|%[c-f][0-9a-f](?:%[89ab][0-9a-f]){1,3}"
    r"|&(?:#[0-9]{1,7}|#x[0-9a-f]{1,6}|[a-z][a-z0-9]{1,20});"
    r"""|\\(?-i:u[0-9a-fA-F]{4}|["/\\bfnrt])""",
    re.IGNORECASE,
)
_MAY_ESCAPE = re.compile(r"[%&\\\0]")
# A form writes a space as a plus, and a decoder may have made a space of a plus.
_FOLD = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ+", "abcdefghijklmnopqrstuvwxyz ")


def basic_token(username: str, password: str) -> str:
    return base64.b64encode(f"{username}:{password}".encode()).decode()


def _unescaped(found: re.Match[str]) -> str:
    escape = found[0]
    if escape[0] == "&":
        plain = html.unescape(escape)
        return plain if len(plain) == 1 else html.unescape(escape.lower())
    return unquote(escape) if escape[0] == "%" else str(json.loads(f'"{escape}"'))


def _plain(text: str) -> str:
    """The text without URL, HTML or JSON escapes, in any mix and on top of each other, and without case."""
    for _ in range(MAX_ESCAPE_LAYERS):
        text, count = _ESCAPE.subn(_unescaped, text)
        if not count:
            break
    return text.translate(_FOLD)


def _origins(text: str) -> list[int]:
    """For each character of `_plain(text)`, and for its end, the place in `text` that it came from."""
    origins = list(range(len(text) + 1))
    for _ in range(MAX_ESCAPE_LAYERS):
        kept, at = [], 0
        for found in _ESCAPE.finditer(text):
            kept += origins[at : found.start()] + [origins[found.start()]] * len(_unescaped(found))
            at = found.end()
        origins, text = kept + origins[at:], _ESCAPE.sub(_unescaped, text)
    return origins


class Secrets:
    """Each tenant's are kept apart, so the cost of a search does not grow with the number of tenants."""

    __slots__ = ("_all", "_fixed", "_included", "_issued", "_needles", "_plain")

    def __init__(self, secrets: Iterable[str | None], *included: "Secrets") -> None:
        self._included: tuple[Secrets, ...] = ()
        for other in included:
            self.include(other)
        self._fixed: set[str] = set()
        self._issued: dict[str, list[str]] = {}
        self._all: list[str] = []
        self._plain = self._needles = tuple[str, ...]()
        if secrets:
            self.add(*secrets)

    def add(self, *secrets: str | None) -> None:
        self._fixed.update(filter(None, secrets))
        known = self._fixed.union(*self._issued.values())
        self._all = sorted((secret for secret in known if len(secret) >= MIN_SECRET_CHARS), key=len, reverse=True)
        self._plain = tuple({_plain(secret) for secret in self._all} - {""})
        self._needles = tuple({*self._plain, *(secret.translate(_FOLD) for secret in self._all)})

    def include(self, other: "Secrets") -> None:
        """Also keep out the other's secrets, with those that it learns later."""
        if other not in self._included:
            self._included = tuple(dict.fromkeys((*self._included, other, *other._included)))

    def issued(self, grant: str, *tokens: str | None) -> None:
        """Learn tokens that rotate. Each grant keeps its own latest, so a busy one cannot push out another's."""
        latest = dict.fromkeys([*filter(None, tokens), *self._issued.get(grant, ())])
        self._issued[grant] = list(latest)[:KEPT_TOKENS_PER_GRANT]
        self.add()

    def _escaped_spans(self, text: str) -> list[tuple[int, int]]:
        plain = _plain(text)
        if not (present := {secret for part in (self, *self._included) for secret in part._plain if secret in plain}):
            return []
        origins = _origins(text)
        places = (found for secret in present for found in re.finditer(re.escape(secret), plain))
        return sorted((origins[found.start()], origins[found.end()]) for found in places)

    def _is_plainly_clear(self, text: str) -> bool:
        """A quick answer for most texts: they are ASCII with no escape, and hold no secret in any letter case."""
        if not text.isascii() or _MAY_ESCAPE.search(text):
            return False
        plain = text.lower().replace("+", " ")
        for part in (self, *self._included):
            for secret in part._needles:
                if secret in plain:
                    return False
        return True

    def text(self, text: str, limit: int = MAX_EXCERPT_CHARS) -> str:
        if len(text) <= limit and self._is_plainly_clear(text):
            return text
        # Secrets are found in more than is kept, since the cut could fall inside one.
        found = [secret for part in (self, *self._included) for secret in part._all if secret in text]
        text = redact(text, sorted(found, key=len, reverse=True))[: limit + MAX_ESCAPED_SECRET_CHARS]
        kept, at = "", 0
        for start, end in self._escaped_spans(text):
            if at <= start < limit:
                kept += text[at:start] + REDACTED
            at = max(at, end) if start < limit else at
        is_cut = len(text) > max(at, limit)
        return shorten(clean(kept + text[at:limit] + ("…" if is_cut else "")), limit)

    def excerpt(self, value: Any, limit: int = MAX_EXCERPT_CHARS) -> Any:
        """The JSON value, or the start of its text if it is long."""
        if isinstance(value, str):
            return self.text(value, limit)
        if not isinstance(value, dict | list):
            return value
        text = orjson.dumps(value).decode()
        if len(text) > limit:
            return self.text(text, limit)
        if "\\" in text or self.text(text, limit) != text:
            return map_text(value, lambda part: self.text(part, limit))
        return value
