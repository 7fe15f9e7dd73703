"""Works out which effects a clause is about."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from app.language.check import lexicon as lex
from app.language.check.effect import Effect
from app.language.check.lexicon import content, stem, stems, wordset
from app.language.check.said import HEDGES, Kind, Said
from app.language.check.text import Token
from app.language.check.values import Mention

_UNIVERSAL = wordset("all everything both nothing neither none")
# Nobody cancels "another order" to repeat a cancellation.
_UNREPEATABLE = wordset("cancel close pause change")
_NO_NOUNS = wordset("new old full same whole first next upcoming current requested quick separate own and")
_CONSEQUENCES = frozenset({Kind.IMPLIED, Kind.HINT, Kind.MENTION, Kind.DETAIL, Kind.DIFFERS})

Effects = tuple[Effect, ...]
Groups = list[Effects]
"""The effects that a clause names. It means at least one of each group, and the text cannot tell which."""


def without_quoted_attempts(sentence: list[Token], effects: Sequence[Effect]) -> list[Token]:
    """In "I asked to cancel the paid order and refund it", all after "cancel" is one name, and no grammar."""
    words = tuple(token.word for token in sentence)
    for attempt in {effect.attempt for effect in effects if len(effect.attempt) > 3 and effect.attempt[0] in words}:
        at = words.index(attempt[0])
        has_grammar = any(word in (",", "and") or word in lex.FINITE or lex.is_past(word) for word in attempt[1:])
        if has_grammar and words[at - 1] in ("to", "can", "not") and words[at : at + len(attempt)] == attempt:
            end = at + len(attempt)
            name = Token("_".join((*attempt[1:], "it")), sentence[at + 1].start, sentence[end - 1].end)
            return [*sentence[: at + 1], name, *sentence[end:]]
    return sentence


def deed_of(said: Said) -> str | None:
    """The class of deed that a clause names, by its verb or, as in "the refund is complete", by its noun."""
    if said.verb in lex.DEED:
        return lex.DEED[said.verb]
    if said.verb in stems("resolve fix") and "ticket" in map(lex.THING.get, nouns_of(said)):
        return "close"
    return lex.DEED_NOUNS.get(said.thing[-1]) if said.thing else None


def nouns_of(said: Said) -> frozenset[str]:
    return content(word for word in said.thing if word.isalpha() and word not in _NO_NOUNS) - lex.ANY_THING


def _fits(effect: Effect, said: Said) -> bool:
    """Whether the deed and the thing that a clause names can be this effect. A clause that names none fits any."""
    if said.verb == "another" and effect.deeds & _UNREPEATABLE and "request" not in said.thing:
        return False
    if "new" in said.thing and said.kind is Kind.DONE and effect.deeds & {"cancel", "refund"}:
        return False
    if said.kind is Kind.ASKED:
        if said.verb == "ask" or not lex.REQUEST_NOUNS.isdisjoint(said.thing):
            return True
        said = replace(said, verb="")
    if said.kind not in _CONSEQUENCES and not _deed_fits(effect, said):
        return False
    # "The booking link" is a message about a booking.
    is_a_message = deed_of(said) == "send" and "send" in effect.deeds
    nouns = nouns_of(replace(said, thing=said.thing[-1:]) if is_a_message else said)
    classes = {lex.THING[noun] for noun in nouns if noun in lex.THING}
    if nouns & effect.words or classes & (effect.touches if said.kind in _CONSEQUENCES else effect.things):
        return True
    return not classes and not (nouns and effect.is_specific and said.kind is Kind.DONE)


def _deed_fits(effect: Effect, said: Said) -> bool:
    deed, medium = deed_of(said), lex.THING.get(said.verb)
    if not deed or said.verb in (*effect.verbs, *effect.reached, *effect.ahead):
        return True
    if said.verb == "move" and "money" in said.thing:
        return "money" in effect.things
    if medium in lex.MEDIA and effect.things & lex.MEDIA:
        return medium in effect.things
    word = said.verb if said.verb in lex.DEED else stem("".join(said.thing[-1:]))
    if word in effect.words and deed not in lex.WORLDS_DEEDS:
        return True
    return deed in (effect.akin or ("create", "change"))


def place(said: Said, words: list[str], values: list[Mention], effects: Effects, recent: Effects) -> Groups:
    """`recent` holds the effects last spoken of, which "it" and "that" refer to."""
    fitting = tuple(effect for effect in effects if _fits(effect, said))
    if len(fitting) < 2:
        return [fitting] if fitting else []
    named = content(part for word in words for part in word.split("_") if part)
    classes = {f" {table[word]}" for table in (lex.DEED, lex.THING) for word in named if word in table}
    by_clues: dict[frozenset[str], list[Effect]] = defaultdict(list)
    for effect in fitting:
        own_classes = {f" {name}" for name in effect.deeds | effect.things}
        held = {value.text for value in values if effect.known.holds(value)}
        by_clues[(named & effect.words) | (classes & own_classes) | held].append(effect)
    groups = [tuple(group) for clues, group in by_clues.items() if not any(clues < other for other in by_clues)]
    if _UNIVERSAL.intersection(words) or (said.kind is Kind.MENTION and words[:2] == ["we", "are"]):
        return [(effect,) for group in groups for effect in group]
    if said.kind in HEDGES and "that" not in words:
        return groups
    return [tuple(effect for effect in group if effect in recent) or group for group in groups]
