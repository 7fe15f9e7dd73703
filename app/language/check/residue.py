"""Reads a clause that no verb or set phrase explains. It is harmless only if its form shows that it is.

There are too many ways to say "done" or "failed" to list. So what is left over counts as a possible outcome: a denial
as a setback, and anything else as a mention. `relevance` then asks whether it bears on an effect.
"""

from app.language.check import cues
from app.language.check import lexicon as lex
from app.language.check.clauses import Clause, Mood
from app.language.check.lexicon import stem, stems, wordset
from app.language.check.predicate import Predicate, noun_phrase
from app.language.check.said import LACK, Kind, Said

_DENIALS = lex.NEGATIVE | wordset("unable impossible")
# An order that takes the result for granted begins with one of these: "Bring your appetite", "Turn up early".
_ACTS_ON_THE_RESULT = wordset("bring turn come arrive pack quote give say forget watch remember spend out off")
_LEAVES_IT_OPEN = wordset("yet far without until definite")
# To deny one of these is to deny a failure.
_BAD_ENDS = lex.FAILURE_VERBS | stems("turn lose forget")
_HOLDS_OFF = _DENIALS | lex.HABITUAL | lex.MODALS - {"can"}
_ABOUT_THE_CUSTOMER = Said(Kind.MENTION, thing=("you",))


def left_over(clause: Clause, found: Predicate | None) -> Said | None:
    words = clause.words[3:] if clause.text.startswith("feel free to ") else clause.words
    is_talk = not lex.TALK.isdisjoint(map(stem, words))
    if cues.UNASSERTED.search(clause.text):
        return None
    if cues.ALREADY_YOURS.search(clause.text) and not is_talk and words[0] != "i":
        return _ABOUT_THE_CUSTOMER
    if cues.COURTESY.search(clause.text):
        return None
    if not _DENIALS.isdisjoint(words):
        return _denial(words, found)
    if words[0] in _ACTS_ON_THE_RESULT and not is_talk:
        return _ABOUT_THE_CUSTOMER if len(words) > 2 and words[1] not in ("me", "us") else None
    return None if is_talk or not found or not found.subject else _statement(found)


def _statement(found: Predicate) -> Said | None:
    is_definite = found.subject[0] in ("your", "the") and {"the", "its", "your"}.intersection(found.rest[:1])
    is_inert = stem(found.verb) in lex.INERT_VERBS and not (is_definite or (found.is_passive and not found.rest))
    if is_inert or found.subject[-1] == "i" or found.subject[0] in ("a", "an"):
        return None
    if lex.MODALS.intersection(found.auxiliaries):
        # "You can cross that off" is no offer: it points at something as settled.
        is_pointing = found.verb != "do" and {"that", "this"}.intersection(found.rest[:2]) and found.rest[2:]
        return _ABOUT_THE_CUSTOMER if is_pointing and found.subject in (["you"], ["we"]) else None
    is_their_doing = found.subject == ["you"] and lex.is_past(found.verb)
    return None if is_their_doing else Said(Kind.MENTION, thing=noun_phrase(found.subject), is_loose=True)


def _denial(words: list[str], found: Predicate | None) -> Said | None:
    if not _LEAVES_IT_OPEN.isdisjoint(words) or "do not" in " ".join(words[: 3 if words[0] == "please" else 2]):
        return None
    if found is None:
        return None if len(words) < 3 else Said(Kind.SETBACK, LACK, tuple(words))
    verb, opening = stem(found.verb), "".join(found.auxiliaries[:1])
    if not found.subject or opening in ("will", "should", "may", "might") or verb in lex.TALK | _BAD_ENDS:
        return None
    is_loose = opening not in ("did", "was", "were", "could", "would", "had") and not lex.is_past(found.verb)
    # "They have no room" and "I couldn't find a seat" are about the room and the seat.
    is_a_lack = verb in stems("find locate offer see") or not (found.verb or opening in lex.BE)
    if is_a_lack or opening in ("do", "does") or found.subject == ["there"]:
        return Said(Kind.SETBACK, LACK, noun_phrase(found.rest), is_loose=is_loose)
    return Said(Kind.SETBACK, thing=noun_phrase(found.subject), by_speaker=found.subject[-1] == "i", is_loose=is_loose)


def is_plain(clause: Clause) -> bool:
    """Whether a clause states something, with no denial, modality or talk to hold it off."""
    is_held_off = not _HOLDS_OFF.isdisjoint(clause.words) or not lex.TALK.isdisjoint(map(stem, clause.words))
    return clause.mood is Mood.STATEMENT and len(clause.words) > 3 and not is_held_off
