"""Reads "Yes." and "No." as what the customer asked."""

import re
from collections.abc import Set
from dataclasses import replace

from app.language.check import cues
from app.language.check import lexicon as lex
from app.language.check.clauses import Clause, split_clauses
from app.language.check.reading import read_sentence
from app.language.check.said import Kind, Said
from app.language.check.text import Token, split_sentences, words_in

MAX_QUESTION_WORDS = 60

_OTHER_SIDE = {"i": "you", "me": "you", "my": "your", "you": "i", "your": "my", "am": "are"}
_PREDICATES = lex.wordset("been being go work get on in back all complete cancel send book try need have take fail")
_DENIED = {Kind.DONE: Kind.NOT_DONE, Kind.IMPLIED: Kind.NOT_DONE}


def _as_statement(words: list[str]) -> list[str]:
    """ "Did my refund go through" as "your refund did go through"."""
    words = [_OTHER_SIDE.get(word, word) for word in words if word != "?"]
    start = next((at for at, word in enumerate(words) if word in lex.FINITE), None)
    if start is None or (start and words[start - 1] not in (",", "so", "and", "but", "—")):
        return words
    auxiliary, *rest = words[start:]
    if rest and rest[0] in lex.PRONOUNS:
        at = 1
    else:
        at = next((at for at, word in enumerate(rest) if at and (word in _PREDICATES or lex.is_past(word))), len(rest))
    return [*rest[:at], auxiliary, *rest[at:]]


def answered(sentence: list[Token], customer_message: str, own_verbs: Set[str]) -> list[tuple[Clause, Said]]:
    """What the opening of a reply asserts by agreeing with the customer's last question, or by denying it."""
    opening, more = re.split(" [,;:—] |$", " ".join(token.word for token in sentence), maxsplit=1)
    agrees, is_bare_denial = bool(cues.YES.search(opening)), bool(cues.NO.search(opening))
    is_bare_denial = is_bare_denial and (not more or " " in opening)
    if not customer_message or not (agrees or is_bare_denial):
        return []
    sentences = split_sentences(customer_message)
    question = next((text for text in reversed(sentences) if "?" in text), sentences[-1] if sentences else "")
    words = words_in(question)[-MAX_QUESTION_WORDS:]
    if lex.QUESTION_WORDS.intersection(words[:1]):
        return []
    read = read_sentence(split_clauses([Token(word, 0, 0) for word in _as_statement(words)]), own_verbs)
    if agrees:
        return read
    return [(clause, replace(said, kind=_DENIED[said.kind])) for clause, said in read if said.kind in _DENIED]
