"""What a clause says by its verb: by tense, voice, negation and modality."""

from collections.abc import Set
from dataclasses import dataclass, replace

from app.language.check import cues
from app.language.check import lexicon as lex
from app.language.check.clauses import Clause
from app.language.check.lexicon import is_past, stem, stems, wordset
from app.language.check.predicate import Predicate, noun_phrase, predicate
from app.language.check.said import Kind, Said

RESULT_STATES = wordset("complete successful final official live effective")
_FILING = stems("note attach include list")
_NEWS = wordset("just now successfully")
_PLACES = wordset("back in on off gone active ready open")
_ABOUT_THE_TALK = stems("update know hear posted touch notify notification need want ask question help")
# A statement with one of these gives a feeling, a rule or a possibility, and no state of affairs.
_OPINIONS = wordset(
    """sorry glad happy afraid able welcome eligible entitled possible right correct wrong frustrating stressful
    understandable important valid refundable due worth subject pleasure premature"""
)
# Subjects of plain information: "the total is…".
_ATTRIBUTES = stems(
    "total cost price fee amount name date time number rating location reason reference id code details option policy"
)


@dataclass(frozen=True)
class _Verb:
    found: Predicate
    clause: Clause
    stem: str
    by_speaker: bool
    own_verbs: Set[str]
    is_deed: bool


def read_verb(found: Predicate, clause: Clause, own_verbs: Set[str]) -> Said | None:
    """`own_verbs` are the stems of the verbs with which the effects themselves are worded."""
    found = _unwrapped(found)
    key = stem(found.verb)
    by_speaker = not lex.SPEAKER.isdisjoint(found.subject[-1:]) and not found.is_passive
    if found.subject[-1:] == ["you"] and is_past(found.verb) and not found.is_passive and key != "get":
        return Said(Kind.DONE, key) if "successfully" in clause.fillers else None
    if lex.MACHINES.intersection(map(stem, found.subject[-1:])) and found.verb and not found.rest:
        return None
    if found.subject == ["we"] and found.is_passive and key in stems("book close open"):
        return Said(Kind.SETBACK)
    if _describes(found):
        return Said(Kind.DETAIL)
    if found.rest == ["it"] and found.auxiliaries == ["has"] and not found.verb:
        return Said(Kind.HINT, stem("receive"), ("it",))
    # What was acted on is the object of an active verb, or else the subject.
    has_object = (found.verb or "no" in found.rest[:1]) and not found.is_passive and lex.SPECIFIC & {*found.rest[:1]}
    thing = noun_phrase(found.rest if by_speaker or has_object or not found.subject else found.subject)
    verb = _Verb(found, clause, key, by_speaker, own_verbs, key in own_verbs or _is_deed(found))
    is_news = _is_news(found, clause, by_speaker)
    is_result = verb.is_deed and (not found.verb or "have" in found.auxiliaries)  # "It is complete", "I have book it".
    if lex.MODALS.intersection(found.auxiliaries):
        kind = _modal(verb)
    elif found.negated:
        kind = _denial(verb)
    elif found.verb.endswith("ing") or "being" in found.auxiliaries:
        kind = _ongoing(verb)
    elif is_past(found.verb) or "did" in found.auxiliaries or is_result:
        kind = _event(verb, thing, is_news)
    else:
        kind = _state(verb)
    if kind in (Kind.UNSENT, Kind.UNSURE):
        return Said(kind)
    return Said(kind, key, thing, by_speaker, is_news=is_news) if kind else None


def _describes(found: Predicate) -> bool:
    """ "It has a pool" and "you have 30 days" give a feature or a figure, and no state."""
    has = found.verb in ("", "got") and found.auxiliaries[-1:] in (["has"], ["have"]) and not found.negated
    is_a_kind = found.subject == ["it"] and found.auxiliaries == ["is"] and not found.verb and len(found.rest) > 2
    if found.subject == ["you"]:
        return has and "".join(found.rest)[:1].isdigit() and "dollars" not in found.rest
    is_a_feature = is_a_kind or (has and found.subject in (["it"], ["they"]))
    return is_a_feature and found.rest[:1] in (["a"], ["an"]) and {"you", "your"}.isdisjoint(found.rest)


def _unwrapped(found: Predicate) -> Predicate:
    """ "Was able to book", "got it booked" and "is going to end", by their inner verbs."""
    first, *after = [found.verb, *found.rest] if found.verb else found.rest or [""]
    negation = ["not"] if found.negated or first in ("unable", "failed") else []
    if after[:1] == ["to"] and after[1:] and lex.MODALS.isdisjoint(found.auxiliaries):
        if first in ("able", "unable", "managed", "failed"):
            modal = _ABILITY.get("".join(found.auxiliaries[:1]), "could") if negation else "did"
            is_so_far = first != "failed" and not {"yet", "far", "send", "submit"}.isdisjoint(after)
            modal = "could" if modal == "have" and not is_so_far else modal
            is_offer = not negation and found.auxiliaries[:1] in (["am"], ["is"], ["are"])
            return Predicate(found.subject, ["can" if is_offer else modal, *negation], after[1], after[2:])
        if first in ("going", "about", "due") and after[1].isalpha() and after[1] not in lex.DETERMINERS:
            return predicate([*found.subject, "will", *negation, *after[1:]]) or found
    is_told = ("let" in (first, *after[:1]) and "know" in after) or (first == "told" and "you" not in after[:1])
    if is_told and found.auxiliaries == ["have"] and found.subject != ["you"]:
        return replace(found, verb="notified", rest=after)
    at = next((at for at, word in enumerate(found.rest[:7]) if is_past(word) and stem(word) not in _NO_RESULT), None)
    if at is None:
        return found
    before, done, after = found.rest[:at], found.rest[at], found.rest[at + 1 :]
    if found.subject == ["that"] and not found.verb and at > 1 and stem(done) in lex.DEED and not negation:
        return Predicate(before, ["has", "been"], done, after)  # "That's your visit booked."
    if at < 4 and (stem(first) in ("get", "mark") or (not found.verb and found.auxiliaries == ["have"])):
        auxiliaries = found.auxiliaries if found.subject[-1:] != ["you"] else ["have", "been"]
        return Predicate(found.subject, auxiliaries, done, before + after)
    return found


_ABILITY = {"am": "can", "is": "can", "are": "can", "have": "have", "has": "have"}
_NO_RESULT = lex.REQUEST_VERBS | {"leav"}


def _is_deed(found: Predicate) -> bool:
    key = stem(found.verb)
    if key == "get":
        return found.rest[:1] == ["you"] or "through" in found.rest
    if key in ("go", "come", "take"):
        return found.rest[:1] in (["through"], ["out"], ["effect"], ["off"])
    if not key:
        is_result = RESULT_STATES.intersection(found.rest[:1]) or found.rest[:3] == ["in", "your", "inbox"]
        return bool(is_result and lex.BE.intersection(found.auxiliaries))
    return key in lex.DEED or key in lex.RESULT_VERBS


def _is_news(found: Predicate, clause: Clause, by_speaker: bool) -> bool:
    is_perfect = not {"have", "has", "been"}.isdisjoint(found.auxiliaries) or found.verb == "gone"
    if cues.LONG_AGO.search(" ".join(found.rest) if is_perfect else clause.text):
        return by_speaker and is_perfect
    is_headline = not found.auxiliaries and not lex.SPECIFIC.intersection(found.subject) and len(found.rest) < 9
    is_headline = is_headline and not any(map(lex.is_plural, found.subject[:1]))
    return by_speaker or is_headline or is_perfect or bool(clause.fillers & _NEWS)


def _modal(verb: _Verb) -> Kind | None:
    found = verb.found
    if found.auxiliaries[0] in ("will", "should"):
        return _forecast(verb)
    if found.auxiliaries[0] not in ("can", "could"):
        return Kind.FAILED if verb.clause.words[:3] == ["it", "would", "not"] else None
    was_tried = found.auxiliaries[0] == "could"
    if not found.negated:
        if was_tried and verb.by_speaker and verb.stem in lex.DEED and verb.clause.joint == "that":
            return Kind.DONE  # "I'm glad we could get that refunded."
        return Kind.IMPLIED if "now" in verb.clause.fillers and not verb.by_speaker else None
    if was_tried and verb.is_deed:
        return Kind.FAILED
    is_refused = found.is_passive and bool(lex.SPECIFIC.intersection(found.subject[:1])) and verb.stem in verb.own_verbs
    if is_refused or ("unable" in verb.clause.words and verb.own_verbs & set(map(stem, verb.clause.words))):
        return Kind.NOT_DONE
    return Kind.SETBACK if verb.stem and verb.stem not in lex.INERT_VERBS - {"offer"} | {"proceed"} else None


def _forecast(verb: _Verb) -> Kind | None:
    found = verb.found
    is_consequence = lex.DEED.get(verb.stem) in ("pay", "ship")
    if not verb.is_deed and _ABOUT_THE_TALK.intersection(map(stem, (found.verb, *found.rest[:5]))):
        return None
    if found.negated:
        is_so_far = not {"yet", "until"}.isdisjoint(found.rest) or found.rest[-1:] == ["for"]
        return Kind.IMPLIED if not is_so_far and (is_consequence or not verb.by_speaker) else None
    if verb.by_speaker or not (found.subject or found.rest):
        return None
    if "should" in found.auxiliaries and "now" in verb.clause.fillers:
        return Kind.IMPLIED
    if (is_past(found.verb) and not is_consequence) or found.rest[:1] in (["through"], ["out"]):
        return Kind.EXPECTED
    is_particular = _has_attribute_subject(found) or verb.stem == "cost"
    return Kind.DETAIL if is_particular else Kind.IMPLIED


def _denial(verb: _Verb) -> Kind | None:
    found, words = verb.found, verb.clause.words
    if "longer" in words:
        return Kind.IMPLIED
    is_event = is_past(found.verb) or not found.verb or found.auxiliaries[:1] in (["did"], ["have"])
    is_step = verb.stem in lex.REQUEST_VERBS | stems("happen take arrive go stick land reach")
    if not is_event or not (verb.is_deed or is_step):
        if not found.verb and found.rest[:1] == ["no"] and lex.THING.get(stem("".join(noun_phrase(found.rest)[-1:]))):
            return Kind.NOT_DONE
        return Kind.SETBACK if verb.stem in stems("have get") else None
    if verb.stem in stems("send submit") and stems("request nothing anything").intersection(map(stem, words)):
        return Kind.UNSENT
    is_open = "yet" in words or "still" in verb.clause.fillers or {"has", "have", "been"} & {*found.auxiliaries}
    return Kind.NOT_YET if is_open else Kind.NOT_DONE


def _ongoing(verb: _Verb) -> Kind | None:
    if verb.stem == stem("try"):
        return Kind.TRYING
    if verb.by_speaker and verb.found.verb == "sending" and verb.found.rest[:2] == ["the", "request"]:
        return Kind.UNSURE  # It is true only between the send and the answer.
    if "being" in verb.found.auxiliaries:
        return Kind.PROGRESS
    if verb.by_speaker or verb.stem in lex.INERT_VERBS - {"show"}:
        return Kind.MENTION if verb.found.subject == ["we"] and not verb.is_deed else None
    if verb.stem in stems("head go come sit show ship make get") or "now" in verb.clause.fillers:
        return Kind.IMPLIED
    return Kind.PROGRESS if verb.stem in lex.RESULT_VERBS else Kind.MENTION


def _event(verb: _Verb, thing: tuple[str, ...], is_news: bool) -> Kind | None:
    found = verb.found
    if verb.stem in lex.FAILURE_VERBS:
        return Kind.FAILED
    if verb.stem in stems("try attempt"):
        return Kind.TRIED
    if _is_the_asking(verb, thing):
        return Kind.ASKED
    # "Attached" is talk, but "attached to the ticket" has changed the ticket.
    is_filed = is_news and verb.stem in _FILING and not {"on", "to", "as"}.isdisjoint(found.rest[:3])
    if (verb.stem in lex.INERT_VERBS and not is_filed) or cues.NO_DEED.search(verb.clause.text):
        return None
    if "still" in verb.clause.fillers:
        return Kind.SETBACK
    is_told_as_done = is_news and verb.stem != "get" and (verb.by_speaker or found.is_passive)
    return Kind.DONE if verb.is_deed or is_told_as_done else Kind.HINT


def _is_the_asking(verb: _Verb, thing: tuple[str, ...]) -> bool:
    """A request is not its result: "the request was sent" and "I started the refund", but not "it was approved"."""
    if verb.stem == stem("receive") and stem("".join(thing[-1:])) in verb.own_verbs - lex.DEED.keys():
        return True  # "We've received your dispute."
    of_request = not lex.REQUEST_NOUNS.isdisjoint(thing) and "support" not in thing and "request" not in verb.own_verbs
    if verb.stem in lex.REQUEST_VERBS:
        is_a_start = verb.stem in stems("start begin") and not verb.own_verbs & lex.DEED.keys()
        return of_request or not (verb.stem in verb.own_verbs or is_a_start)
    is_through = verb.found.rest[:1] == ["through"] and verb.stem == "go"
    return verb.stem in lex.CONVEYING_VERBS and (of_request or "ask" in verb.found.rest) and not is_through


def _has_attribute_subject(found: Predicate) -> bool:
    return not _ATTRIBUTES.isdisjoint(map(stem, noun_phrase(found.subject)[-1:]))


def _state(verb: _Verb) -> Kind | None:
    """A statement in the present tense."""
    found, clause = verb.found, verb.clause
    if "still" in clause.fillers or verb.stem in ("remain", "stay") or "unchanged" in found.rest:
        return None if verb.by_speaker else Kind.SETBACK
    if verb.stem in lex.INERT_VERBS - {"show"} or (_OPINIONS.intersection(found.rest[:2]) and found.rest[0] != "the"):
        return None
    if found.subject in (["i"], ["here"]) or (found.rest[:1] == ["to"] and not found.verb):
        return None
    if ("now" in clause.fillers and {"right", "for"}.isdisjoint(clause.words[-1:])) or "new" in found.subject:
        return Kind.IMPLIED
    if ":" in clause.fillers or (_has_attribute_subject(found) and found.rest[1:2] != ["your"]):
        return Kind.DETAIL
    if found.subject[:1] in (["a"], ["an"]) and found.verb:
        return None
    return Kind.HINT if not found.verb and _PLACES.intersection(found.rest[:1]) else Kind.MENTION
