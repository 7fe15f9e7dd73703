"""Fills in an action's wording. Wording that cannot be filled in, or translated, gives way to the stock sentence."""

import re
from collections import ChainMap
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from app.actions.expressions import STRING_LITERAL, Expression, ExpressionError, Scope
from app.actions.functions.spoken import LISTENER, Listener, spoken_time
from app.actions.model import Action
from app.actions.parts import uses
from app.actions.templates import Template, as_text
from app.actions.wording import Translation
from app.base.values import in_words, one_line, shorten
from app.core.effect import Intent
from app.core.words import UNNAMED_ATTEMPT, Translated, Words
from app.language import catalog
from app.language.details import declared
from app.language.speech import as_data, needs_quotes, sentence

MAX_WORDING_CHARS = 500

_NO_TRANSLATION = Translation()
_NUMBERED_HOLE = re.compile(r"\{(\d+)\}")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d\S*")
_LITERAL_WORD = r"""(?:'[^'\\]*[A-Za-z]{2}[^'\\]*'|"[^"\\]*[A-Za-z]{2}[^"\\]*")"""
_BARE_WORDS = re.compile(
    rf"(?:^|[?:+]|\b(?:orValue|join)\()\s*{_LITERAL_WORD}(?!\s*(?:\]|[=!]=|in\b))|{_LITERAL_WORD}\s*\+"
)
_FIELD_NAME = re.compile(r"\bspoken_name\(")
_CODE_ARGUMENT = re.compile(r"""orValue\(['"](?:[A-Za-z]{3}|[A-Za-z]+[/_-][\w/]+)['"]\)""")
_OPENS_SENTENCE = re.compile(r"(?:^|[.!?]\s+)$")
_CLOSES_SENTENCE = re.compile(r"\s*(?:$|[.!?])")

Parts = list[str | Expression]


def english_of(template: Template) -> str:
    """The key under which a template is translated: its text, with {1}, {2} and so on for its holes."""
    numbers = {id(hole): number for number, hole in enumerate(template.expressions(), 1)}
    return one_line("".join(part if isinstance(part, str) else f"{{{numbers[id(part)]}}}" for part in template.parts))


@lru_cache(maxsize=4096)
def has_bare_english(source: str) -> bool:
    """Whether an expression can put out words of its own, or a field's name, other than through `phrase`."""
    names_a_field = _FIELD_NAME.search(source) and "phrase(" not in source
    return bool(names_a_field or _BARE_WORDS.search(_CODE_ARGUMENT.sub("", source)))


def _translated(template: Template | None, listener: Listener) -> Parts | None:
    if template is None or listener.phrases is None:
        return None
    holes = list(template.expressions())
    if any(has_bare_english(hole.source) for hole in holes):
        return None
    english = english_of(template)
    is_all_phrases = not re.search(r"[^\W\d]", english) and all("phrase(" in hole.source for hole in holes)
    pattern = english if is_all_phrases else listener.phrases.get(english)
    if pattern is None:
        return None
    by_number: dict[str, Expression] = {str(number): hole for number, hole in enumerate(holes, 1)}
    pieces = _NUMBERED_HOLE.split(pattern)
    return [by_number.get(piece, f"{{{piece}}}") if at % 2 else piece for at, piece in enumerate(pieces) if piece]


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _outside_text(value: str, hole: Expression, scope: Scope, listener: Listener) -> str:
    """What is left of a hole's value without the words that the action's author wrote."""
    own = [*listener.own]
    for literal in STRING_LITERAL.findall(hole.source):
        own += _NUMBERED_HOLE.split(literal[1:-1].replace("\\", ""))[::2]
    if any(path[0] == "vars" for path in hole.paths):
        own += _strings(scope.variables.get("vars"))
    for text in sorted(own, key=len, reverse=True):
        if text == value or re.search(r"\w\w", text):
            value = value.replace(text, "", 1)
    return value


def _hole_text(hole: Expression, before: str, after: str, scope: Scope, listener: Listener, whole: bool) -> str:
    """A value from a customer or a provider can end no sentence, and stands in quotes if it reads like one."""
    listener.own.clear()
    value = as_text(hole.value(scope))
    if value.isalnum():
        return value
    if listener.voice and _TIMESTAMP.fullmatch(value):
        with suppress(ValueError):
            return spoken_time(value)
    outside = _outside_text(value, hole, scope, listener)
    if not outside.strip():
        return value
    stands_alone = whole and _OPENS_SENTENCE.search(before) and _CLOSES_SENTENCE.match(after) and outside == value
    if not (needs_quotes(outside) or (stands_alone and " " in value)):
        if outside == value:
            return as_data(value)
        if as_data(outside) == outside.strip():
            return value
        return " " * value.startswith(" ") + as_data(value) + " " * value.endswith(" ")
    if listener.voice:
        raise ExpressionError("nobody can hear quotation marks")
    return as_data(value) if before.rstrip().endswith(("“", "„", "«", '"')) else f"“{as_data(value)}”"


def _text(parts: Parts | None, scope: Scope, listener: Listener, *, whole: bool = True) -> str | None:
    """`whole` is false for the attempt, which is only a part of a sentence."""
    if not parts:
        return None
    text, token = "", LISTENER.set(listener)
    try:
        for at, part in enumerate(parts, 1):
            if isinstance(part, str):
                text += part
            else:
                after = parts[at] if at < len(parts) else ""
                text += _hole_text(part, text, after if isinstance(after, str) else "", scope, listener, whole)
    except ExpressionError:
        return None
    finally:
        LISTENER.reset(token)
    # Cutting it short could cut off a closing quote, or a "not".
    text = one_line(text)
    return None if not text or len(text) > 2 * MAX_WORDING_CHARS else sentence(text) if whole else text.rstrip(".")


def _english_listener(scope: Scope) -> Listener:
    customer = scope.variables.get("customer", {})
    return Listener(voice=customer.get("channel") == "voice", timezone=customer.get("timezone", ""))


def _language(scope: Scope) -> str:
    # Once an effect is stored its language is fixed, whatever catalogue is added later.
    stored = scope.variables.get("effect", {}).get("language")
    return stored or catalog.language_for(scope.variables.get("customer", {}).get("language"))


def _foreign_listener(action: Action, scope: Scope, language: str) -> tuple[Listener, Translation]:
    tag = scope.variables["customer"].get("language") or language
    listener, own = _english_listener(scope), action.wording.translation(tag) or _NO_TRANSLATION
    listener.language, listener.phrases = tag, ChainMap(own.phrases, catalog.messages(language))  # type: ignore[arg-type]
    return listener, own


def _parts(template: Template | None) -> Parts | None:
    return template.parts if template else None


def _translation_of(action: Action, scope: Scope, language: str) -> Translated:
    wording, (listener, own) = action.wording, _foreign_listener(action, scope, language)
    return Translated(
        attempt=_text(_parts(own.attempt) or _translated(wording.attempt, listener), scope, listener, whole=False),
        follow_up=_text(_parts(own.follow_up) or _translated(wording.follow_up, listener), scope, listener),
        recovery=_text(_parts(own.recovery) or _translated(wording.recovery, listener), scope, listener),
        phrases={english: text for english, text in own.phrases.items() if "{" not in english},
    )


def filled(template: Template | None, scope: Scope) -> str | None:
    """Text that is not said to the customer, such as a subject, with its values as they are."""
    with suppress(ExpressionError):
        if template:
            return shorten(one_line(template.text(scope)), MAX_WORDING_CHARS) or None
    return None


def words_of(name: str, action: Action, scope: Scope) -> Words:
    wording, listener, language = action.wording, _english_listener(scope), _language(scope)
    # With no wording at all, the action's name is what tells two effects of a conversation apart.
    fallback = UNNAMED_ATTEMPT if listener.voice else f"carry out the “{in_words(name)}” step"
    return Words(
        attempt=_text(_parts(wording.attempt), scope, listener, whole=False) or fallback,
        follow_up=_text(_parts(wording.follow_up), scope, listener),
        recovery=_text(_parts(wording.recovery), scope, listener),
        does_not_prove=tuple(wording.does_not_prove),
        language=language,
        translated=None if catalog.is_english(language) else _translation_of(action, scope, language),
        voice=listener.voice,
        details=declared(wording.details, scope),
        minor_units=wording.speaks_of_minor_units,
    )


def words_after_reads(intent: Intent, action: Action, scope: Scope) -> Words | None:
    """The wording filled in again, now that `scope` has the `before` reads. None if it has no use for them."""
    if not uses(action.wording, "before"):
        return None
    words = words_of(intent.action, action, scope)
    return None if words == intent.words else words


def sentence_for(action: Action, template: Template | None, scope: Scope) -> str | None:
    """One of the action's own sentences, such as `wording.confirmed` or an `else`, in the customer's language."""
    language = _language(scope)
    if catalog.is_english(language):
        return _text(_parts(template), scope, _english_listener(scope))
    listener, own = _foreign_listener(action, scope, language)
    written = own.confirmed if template is action.wording.confirmed else None
    return _text(_parts(written) or _translated(template, listener), scope, listener)
