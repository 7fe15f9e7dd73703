"""Finds the English that a customer can hear in an action's definition, which is what a catalogue must hold."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Any

from babel.messages.pofile import escape

from app.actions.expressions import STRING_LITERAL
from app.actions.templates import Template
from app.base.values import in_words, one_line
from app.config.load import Loaded
from app.language import catalog
from app.language.sentences_stock import Line
from app.language.speech import business_reason
from app.language.wording import english_of, has_bare_english

_SENTENCES = ("attempt", "confirmed", "follow_up", "recovery")
_HEADER = """# Keep every {hole}. {attempt} is a verb phrase such as "book your visit"; {1} is an action's value.
msgid ""
msgstr "Content-Type: text/plain; charset=utf-8\\n"
"""
_PHRASE = re.compile(rf"\bphrase\(\s*({STRING_LITERAL.pattern})")
_VARIABLE = re.compile(r"\bvars\.(\w+)")
_SENTENCE = re.compile(r"[A-Z]\S* \S+")


@dataclass
class Strings:
    english: set[str] = field(default_factory=set)
    unmarked: list[str] = field(default_factory=list)
    """Holes that put out English of their own, which keeps their whole sentence from being translated."""


def entry(english: str, translation: str = "") -> str:
    return f"msgid {escape(english)}\nmsgstr {escape(translation)}\n"


def _unquoted(literal: str) -> str:
    return re.sub(r"\\(.)", r"\1", literal[1:-1])


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _candidates(source: str, definition: dict[str, Any]) -> Iterator[str]:
    """The fixed texts that an expression can give: its own, and those in the `vars` that it reads."""
    yield from map(_unquoted, STRING_LITERAL.findall(source))
    for name in _VARIABLE.findall(source):
        yield from _texts(definition.get("vars", {}).get(name))


def _labels(expectation: dict[str, Any], definition: dict[str, Any]) -> Iterator[str]:
    label = str(expectation.get("label") or in_words(expectation.get("field", "")))
    if "{{" not in label:
        yield label
        return
    for hole in Template(label).expressions():
        # A map's keys and the operands of a comparison are names of fields, not labels.
        source = re.sub(rf"(?<=[{{,])\s*{STRING_LITERAL.pattern}\s*:|[=!]=\s*{STRING_LITERAL.pattern}", "", hole.source)
        yield from _candidates(source, definition)


def _reasons(source: str, definition: dict[str, Any]) -> Iterator[str]:
    """Only a detail's first sentence is spoken. A text that ends in a space or a colon goes on with the provider's."""
    for text in _candidates(source, definition):
        is_whole = re.search(r"[.!?] ", text) or not text.endswith((" ", ":"))
        if _SENTENCE.match(text) and is_whole and (reason := business_reason(text)):
            yield reason[0].upper() + reason[1:]


def strings_of(definition: dict[str, Any], skip: Container[str] = ()) -> Strings:
    """`definition` is the action as it stands in YAML, with `use:` filled in. `skip` names fields of its wording."""
    wording, milestones = definition.get("wording") or {}, definition.get("milestones") or []
    reads = [read for part in (definition, *milestones) for read in part.get("reads") or []]
    sources = [wording.get(name) for name in _SENTENCES if name not in skip]
    sources += [milestone.get(name) for milestone in milestones for name in ("say", "say_failed")]
    for before in definition.get("before") or []:
        sources += [before.get("missing"), *(requirement["else"] for requirement in before.get("require") or [])]
    found = Strings()
    for template in (Template(str(source)) for source in sources if source):
        found.english.add(english_of(template))
        for hole in template.expressions():
            found.english.update(map(_unquoted, _PHRASE.findall(hole.source)))
            if "phrase(" in hole.source:
                variables = " ".join(f"vars.{name}" for name in _VARIABLE.findall(hole.source))
                found.english.update(_candidates(variables, definition))
            found.unmarked += [hole.source] if has_bare_english(hole.source) else []
    for read in reads:
        for expectation in read.get("expect") or []:
            found.english.update(_labels(expectation, definition))
    for part in (definition.get("write") or {}, *reads, *milestones):
        found.english.update(_reasons(str(part.get("detail") or ""), definition))
    found.english = {text for text in found.english if re.search(r"[^\W\d]{2}", text)}
    return found


def untranslated(language: str, loaded: Loaded) -> tuple[str, list[str]]:
    """A .po file of what the language lacks for this config, and notes on what cannot be translated as it stands."""
    known = catalog.merged(language, loaded.catalogs)
    wanted, notes = [line.value for line in Line], []
    actions = {} if catalog.is_english(language) else loaded.config.actions
    for name, action in actions.items():
        own = action.wording.translation(language)
        found = strings_of(loaded.definitions[name], [field for field in _SENTENCES if getattr(own, field, None)])
        wanted += sorted(found.english - set(own.phrases if own else ()))
        notes += [f"actions.{name}: wrap the English in `{one_line(source)}` in phrase()" for source in found.unmarked]
    entries = [entry(english) for english in dict.fromkeys(wanted) if english not in known]
    return "\n".join([_HEADER, *entries]), list(dict.fromkeys(notes))
