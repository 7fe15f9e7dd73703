"""Finds the subject and the verb of a clause."""

from dataclasses import dataclass
from itertools import takewhile

from app.language.check import lexicon as lex
from app.language.check.lexicon import is_past, stem, wordset

_PRESENT_VERBS = wordset(
    """show shows says ends goes takes remains stays stands needs looks starts includes works means reflects renews
    ships awaits"""
)
_ALSO_PRONOUNS = wordset("that this all both")
_IN_THE_VERB_GROUP = lex.AUXILIARIES | wordset("not never yet all both since")
_BEFORE_THE_OBJECT = wordset("up out off over back through in down you them him her")


@dataclass(frozen=True)
class Predicate:
    subject: list[str]
    auxiliaries: list[str]
    verb: str
    """Empty if the auxiliary is the only verb: "it is ready"."""
    rest: list[str]

    @property
    def negated(self) -> bool:
        return not lex.NEGATIVE.isdisjoint((*self.auxiliaries, *self.subject[:1], *self.subject[-1:], *self.rest[:1]))

    @property
    def is_passive(self) -> bool:
        return not lex.BE.isdisjoint(self.auxiliaries) and is_past(self.verb)


def is_verb(words: list[str], at: int) -> bool:
    word, before = words[at], words[at - 1] if at else ""
    if word in lex.FINITE:
        return before != "to" and not (word in ("may", "am") and (before in lex.PREPOSITIONS or before[:1].isdigit()))
    # In "the updated address" the participle only describes.
    after = "".join(words[at + 1 : at + 2])
    if words[0] in ("thank", "thanks", "let") and lex.AUXILIARIES.isdisjoint(words[:at]) and before not in lex.SPEAKER:
        return False  # "Thanks for keeping us informed" tells of no deed.
    if before in lex.DETERMINERS - _ALSO_PRONOUNS or (before in lex.PREPOSITIONS and (after or before != "to")):
        return False
    if before not in lex.PRONOUNS | lex.AUXILIARIES and lex.is_plural(after) and is_past(word) and word != "confirmed":
        return False
    if lex.is_plural(word) and stem(word) in lex.DEED and stem(before) in lex.THING:
        return after not in lex.FINITE  # "Billing stops today", but "address changes are free".
    return is_past(word) or word in _PRESENT_VERBS or (before in lex.SPEAKER | {"you"} and _is_bare_verb(words, at))


def _is_bare_verb(words: list[str], at: int) -> bool:
    return words[at] not in lex.FUNCTION_WORDS and words[at].isalpha() and (words[at - 1] != "you" or at == 1)


def verb_at(words: list[str]) -> int | None:
    """Where the main verb group begins. In "the refund you asked for has failed" it is not the first."""
    verbs = [at for at in range(len(words)) if is_verb(words, at)]
    if not verbs:
        return None
    first = verbs[0]
    later = [at for at in verbs[1:] if words[at - 1] not in lex.PRONOUNS | lex.AUXILIARIES]
    if first > 1 and words[first - 1] in lex.PRONOUNS and words[0] in lex.DETERMINERS | {"everything"}:
        return next((at for at in later if at > first + 1 or words[at] in lex.FINITE), first)
    is_reduced = first > 0 and words[first] not in lex.FINITE and words[first - 1] not in lex.SUBJECTS
    return next((at for at in later if words[at] in lex.FINITE), first) if is_reduced else first


def predicate(words: list[str]) -> Predicate | None:
    if (start := verb_at(words)) is None:
        return None
    auxiliaries = list(takewhile(_IN_THE_VERB_GROUP.__contains__, words[start:]))
    word, *rest = words[start + len(auxiliaries) :] or [""]
    subject = words[:start]
    if len(subject) > 1 and subject[-1] in lex.PRONOUNS and subject[0] not in lex.NEGATIVE:
        subject = subject[-1:]  # What stood before it was an aside: "Okay, so I've…"
    if word and _is_main_verb(word, auxiliaries, rest):
        return Predicate(subject, auxiliaries, word, rest)
    return Predicate(subject, auxiliaries, "", [word, *rest] if word else [])


def _is_main_verb(word: str, auxiliaries: list[str], rest: list[str]) -> bool:
    if is_past(word) or (word.endswith("ing") and word not in lex.FUNCTION_WORDS):
        return True
    if lex.BE.intersection(auxiliaries):
        return False
    is_slip = stem(word) in lex.DEED.keys() | lex.RESULT_VERBS and bool(lex.SPECIFIC.intersection(rest[:1]))
    return is_slip or {"have", "has", "had"}.isdisjoint(auxiliaries)


def noun_phrase(words: list[str]) -> tuple[str, ...]:
    """The words up to the first preposition. "All of your orders" is one phrase."""
    words = words[1:] if len(words) > 1 and words[0] in _BEFORE_THE_OBJECT else words
    if words[1:2] == ["of"] and words[0] in ("all", "both", "each", "neither", "none"):
        words = [words[0], *words[2:]]
    return tuple(takewhile(lambda word: word not in lex.PREPOSITIONS and word not in ("you", "i", "we"), words))
