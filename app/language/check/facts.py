"""What the agent has read elsewhere, and whether it bears out a clause."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from app.language.check import cues
from app.language.check import lexicon as lex
from app.language.check.particulars import Known
from app.language.check.placing import deed_of, nouns_of
from app.language.check.said import Kind, Said
from app.language.check.text import split_sentences, words_in
from app.language.check.values import Mention, Sort

_NOT_SO = lex.NEGATIVE | lex.wordset("false null pending failed requested declined if can may will eligible")


def _flat(value: Any, name: str = "") -> Iterator[str]:
    """A text for each field of a JSON value, with the field's name."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flat(item, f"{name} {key}")
    elif isinstance(value, list):
        for item in value:
            yield from _flat(item, name)
    else:
        yield f"{name.replace('_', ' ')} {'null' if value is None else value}".strip()


def _records(fact: Any) -> Iterator[list[str]]:
    """The parts of a fact that are each about one thing: its sentences, or the members of a list."""
    if isinstance(fact, str):
        yield from ([sentence] for sentence in split_sentences(fact))
    elif isinstance(fact, list):
        for item in fact:
            yield from _records(item)
    else:
        yield list(_flat(fact))


class Facts:
    def __init__(self, facts: Sequence[Any]) -> None:
        self.records = [record for fact in facts for record in _records(fact)]

    @cached_property
    def known(self) -> Known:
        return Known(text for record in self.records for text in record)

    @cached_property
    def _read(self) -> list[tuple[frozenset[str], frozenset[str], bool]]:
        """For each record, the stems of what it reports as so, all its stems, and whether it is history."""
        read = []
        for record in self.records:
            fields = [words_in(text.replace("_", " ")) for text in record]
            affirmed = [words for words in fields if _NOT_SO.isdisjoint(words)]
            # "Refund: R1, status: pending" names a refund, and reports none.
            reported = lex.content(word for words in affirmed for word in words if lex.is_past(word))
            named = lex.content(word for words in fields for word in words)
            is_dated = len(fields) == 1 and bool(cues.DATED.search(" ".join(fields[0][:60])))
            read.append((reported | (named if reported & lex.RESULT_VERBS else frozenset()), named, is_dated))
        return read

    def repeat(self, words: Sequence[str]) -> bool:
        """Whether most of a clause's words come from one record."""
        said = lex.content(words)
        return any(len(said & named) * 3 >= len(said) * 2 > 2 for _, named, _ in self._read)

    def support(self, said: Said, values: Sequence[Mention]) -> bool:
        """Whether one record reports this deed of this thing, and the facts hold the clause's amounts and numbers."""
        deed, nouns = deed_of(said), nouns_of(said)
        classes = {lex.THING.get(noun) for noun in nouns} - {None}
        for reported, named, is_dated in self._read:
            if said.kind is Kind.IMPLIED and nouns & named:
                return True
            has_deed = deed in map(lex.DEED.get, reported) if deed else said.verb in reported
            has_thing = not classes or nouns & named or classes.intersection(map(lex.THING.get, named))
            # "I've refunded your fee" is borne out neither by the refund of something else, nor by one in November.
            if has_deed and has_thing and not (said.by_speaker and (is_dated or nouns - named - lex.THING.keys())):
                checked = (value for value in values if value.sort in (Sort.AMOUNT, Sort.CODE))
                return all(self.known.holds(value) for value in checked)
        return False
