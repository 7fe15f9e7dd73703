"""Tells which clauses are any of our business. Policy, sympathy and the state of an older order are not."""

from collections.abc import Sequence, Set
from itertools import dropwhile

from app.language.check import cues
from app.language.check import lexicon as lex
from app.language.check.clauses import Clause
from app.language.check.effect import Effect
from app.language.check.lexicon import stem, stems, wordset
from app.language.check.placing import deed_of, nouns_of
from app.language.check.predicate import noun_phrase, predicate
from app.language.check.said import LACK, SUCCESS, Kind, Said
from app.language.check.values import Mention

_NEEDS_A_TOPIC = frozenset({Kind.IMPLIED, Kind.HINT, Kind.MENTION, Kind.SETBACK, Kind.EXPECTED, Kind.NOT_DONE})
_WITH_NO_NOUN = frozenset({Kind.IMPLIED, Kind.HINT, Kind.NOT_DONE, Kind.SETBACK})
_POINTERS = wordset("it that this those these your nothing")
_COUNTS = {"both": 2, "two": 2, "second": 2, "another": 2, "three": 3, "third": 3, "four": 4, "all": 2}
_RESULTS = (lex.RESULT_VERBS | stems("go take")) - {"lock"}
_RESPONSES = stems("accept approve reply respond sign read see")
_NOBODY_ELSE = lex.SUBJECTS - wordset("he she they someone")
_DESCRIBING = frozenset({Kind.MENTION, Kind.DETAIL, Kind.HINT, Kind.EXPECTED})


def is_about(effects: Sequence[Effect], words: Sequence[str], values: Sequence[Mention]) -> bool:
    named = lex.content(words) - lex.ANY_THING
    classes = {table[word] for table in (lex.DEED, lex.THING) for word in named if word in table}
    is_named = any(named & (one.words | one.ahead.keys()) or classes & (one.deeds | one.things) for one in effects)
    return is_named or any(one.known.holds(value) for one in effects for value in values)


def _is_its_kind(effects: Sequence[Effect], nouns: Set[str]) -> bool:
    return any(not effect.touches.isdisjoint(map(lex.THING.get, nouns)) for effect in effects)


def is_on_topic(said: Said, clause: Clause, placed: Sequence[Effect], values: Sequence[Mention]) -> bool:
    """A forecast or a hint counts only if it is about an effect, and not about the weather or the opening hours."""
    nouns, words = nouns_of(said), clause.words
    are_done = all(one.is_done for one in placed)
    if are_done and said.kind is Kind.SETBACK and said.is_loose and "i" not in words:
        return False  # "They can't be…" and "there is no…" give a rule, and take nothing back.
    if are_done and said.kind in (Kind.UNSURE, Kind.PROGRESS, Kind.AWAITING):
        is_pointed_at = not (_POINTERS.isdisjoint(words) and lex.content(words).isdisjoint({*_RESULTS, "request"}))
        return is_pointed_at or len(words) < 7 or is_about(placed, words, values)
    names_nothing = not nouns and (words[:1] != ["they"] or "could" in words)
    if said.kind not in _NEEDS_A_TOPIC or (said.kind in _WITH_NO_NOUN and names_nothing):
        return True
    if said.verb == LACK:
        lacking = list(dropwhile(lambda word: word not in lex.NEGATIVE, words))
        return not _POINTERS.isdisjoint((*said.thing[:2], words[-1])) or is_about(placed, lacking or words, values)
    # A saying names no subject of its own: "That's a wrap", "We're square".
    if words[:-1] in (["that", "is", "a"], ["we", "are"]) and said.kind is Kind.MENTION:
        return stem(words[-1]) not in lex.TALK
    if said.thing in (("it",), ("everything",), ("you",), ("we",)) or is_about(placed, words, values):
        return True
    if said.kind is Kind.IMPLIED and (said.verb in ("", stem("arrive")) or _is_its_kind(placed, nouns)):
        return True
    if said.kind is Kind.SETBACK:
        return not {"it", "your"}.isdisjoint(words) or words[0] in _POINTERS
    return said.kind in SUCCESS and not {"you", "your"}.isdisjoint(words)


def is_another_deed(said: Said, clause: Clause, placed: Sequence[Effect], values: Sequence[Mention]) -> bool:
    """One effect supports one deed. Once that has been told, a deed to something else needs an effect of its own."""
    others = [word for word in (said.thing if said.is_second else clause.words) if stem(word) != said.verb]
    if said.kind is not Kind.DONE:
        # "Your phone number is now…" does not follow from a refund.
        is_new = said.kind in SUCCESS and bool(nouns_of(said)) and _is_new_state(said, clause)
        return is_new and not is_about(placed, clause.words, values) and not _is_its_kind(placed, lex.content(others))
    if said.verb in _RESPONSES and not said.by_speaker:
        return any(effect.deeds & {"send", "create"} and said.verb not in effect.words for effect in placed)
    if said.by_speaker and said.thing in ((), ("it",)) and lex.DEED.get(said.verb, "send") != "send":
        # "…and upgraded it to express" adds something that the effect does not hold.
        new = (word for word in lex.content(others) - lex.ANY_THING if not is_about(placed, [word], ()))
        return not values and all(said.verb not in effect.verbs for effect in placed) and any(new)
    is_notice = lex.DEED.get(said.verb) == "send" and any(effect.standing.notifies for effect in placed)
    if not said.verb or "it" in said.thing or is_notice:
        return False
    if said.thing[:1] in (("a",), ("an",)) and nouns_of(said) and said.by_speaker:
        # What has been spoken of is "the". "A callback" is one more thing, whatever else the clause mentions.
        others = list(said.thing)
    return bool(lex.content(others) - lex.ANY_THING) and not is_about(placed, others, values)


def is_further_news(said: Said, clause: Clause, effects: Sequence[Effect]) -> bool:
    """Whether something has happened to another thing: "…and the fix has been deployed"."""
    is_sent = said.kind in SUCCESS and bool(cues.ON_ITS_WAY.search(clause.text))
    is_own = any(deed_of(said) in one.akin for one in effects)
    is_news, head = said.kind in (Kind.DONE, Kind.HINT) and said.is_news and not is_own, said.thing[-1:]
    is_other = bool(lex.content(head) - lex.ANY_THING) and not is_about(effects, head, ())
    return (is_sent or is_news) and is_other and not said.by_speaker and lex.MODALS.isdisjoint(clause.words)


def is_anothers_doing(clause: Clause, effects: Sequence[Effect]) -> bool:
    """Whether someone else has acted or is acting: "…and the chef is preparing it". No effect shows that."""
    found = predicate(clause.words)
    if not found or not (head := "".join(noun_phrase(found.subject)[-1:])) or "back" in found.rest:
        return False
    is_perfect = found.auxiliaries in (["has"], ["have"]) and lex.is_past(found.verb)
    is_ongoing = found.auxiliaries in (["is"], ["are"]) and found.verb.endswith("ing") and "wait" not in found.verb
    is_someone = head not in _NOBODY_ELSE and stem(head) not in lex.THING and stem(head) not in lex.ANY_THING
    is_other = stem(found.verb) in _RESPONSES or not is_about(effects, [head], ())
    return (is_perfect or is_ongoing) and is_someone and is_other


def counts_too_many(said: Said, clause: Clause, placed: Sequence[Effect]) -> bool:
    """ "Both orders" needs two effects, unless the one is itself about two."""
    words, own = clause.words, {word for effect in placed for word in effect.attempt}
    is_plural = "and" in words and any(lex.is_plural(one) and one[:-1] in own for one in set(said.thing) - own)
    if len(placed) == 1 and "and" not in own and (is_plural or cues.MORE_THAN_ONE.search(clause.text)):
        return True
    things = {*lex.THING, *map(stem, own)}
    for at, word in enumerate(words):
        if len(placed) < _COUNTS.get(word, 0) and word not in own:
            plurals = (one for one in words[at + 1 : at + 6] if lex.is_plural(one) and one not in own)
            counted = words[at + 1 : at + 2] if word in ("another", "second", "third") else plurals
            if any(word == "both" or stem(one) in things for one in counted):
                return True
    return False


def is_only_proposed(said: Said) -> bool:
    """Whether a clause can be a part of a proposal: "Please confirm: your table is set for two"."""
    if said.kind is Kind.DONE:
        return not said.is_news and said.verb in stems("set schedule share")
    return said.kind in _DESCRIBING or (said.kind is Kind.IMPLIED and bool(said.verb))


def needs_an_effect(said: Said, clause: Clause) -> bool:
    """Whether a clause tells of something that was done for this customer just now."""
    deed, nouns, words = deed_of(said), nouns_of(said), clause.words
    if said.kind in SUCCESS and _is_new_state(said, clause):
        return True
    if said.kind not in (Kind.DONE, Kind.ASKED, Kind.PROGRESS) or said.thing[:1] in (("our",), ("together",), ("we",)):
        return said.kind is Kind.TRIED and said.by_speaker and not lex.content(words).isdisjoint(lex.DEED)
    is_history = cues.DATED.search(clause.text) or ("by" in words and not said.is_news)
    if said.by_speaker or deed in lex.WORLDS_DEEDS or is_history:
        return said.by_speaker and said.verb != stem("receive")
    is_result = said.kind is Kind.DONE and (not said.verb or said.verb in _RESULTS)
    is_deed = deed or (is_result and (said.is_news or not nouns or said.verb in ("confirm", "go")))
    is_theirs = not nouns or not nouns.isdisjoint(lex.THING) or not {"you", "your", "$", "€", "£"}.isdisjoint(words)
    is_headline = said.thing[:1] != ("the",) and ("been" in words or (said.is_news and len(said.thing) < 3))
    return bool(is_deed) and (is_theirs or is_headline) and not (said.is_news and ":" in clause.fillers)


def _is_new_state(said: Said, clause: Clause) -> bool:
    """ "Your address is now…" and "a replacement is on its way" need a deed. A parcel on its way needs none."""
    classes, words = {lex.THING.get(noun) for noun in nouns_of(said)} - {None}, clause.words
    if ("order" in classes and "will" not in words) or len(words) < 3 or words[0] in ("i", "we", "our"):
        return False
    if cues.ON_ITS_WAY.search(clause.text):
        return words[0] in ("a", "an") or bool(classes)
    return "now" in clause.fillers and {"right", "for", "by", "can", "should"}.isdisjoint((words[-1], *words[:2]))
