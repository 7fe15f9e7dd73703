"""Reads what each clause of a sentence says: by its set phrases, or else by its verb."""

from collections.abc import Iterator, Set
from itertools import takewhile

from app.language.check import cues
from app.language.check import lexicon as lex
from app.language.check.clauses import Clause, Mood
from app.language.check.lexicon import is_past, stem, stems
from app.language.check.predicate import Predicate, noun_phrase, predicate
from app.language.check.residue import is_plain, left_over
from app.language.check.said import LACK, SUCCESS, Kind, Said
from app.language.check.verbs import RESULT_STATES, read_verb

# A condition makes these hypothetical.
_HYPOTHETICAL = SUCCESS | {Kind.EXPECTED, Kind.SETBACK, Kind.NOT_DONE}
# A negation in front of one of these phrases undoes it.
_DENIABLE = SUCCESS | {Kind.TRANSFERRED, Kind.PROGRESS, Kind.DIFFERS, Kind.FAILED}

_NO_BEARING = stems("check look arrive log open refresh get need say tell")
_NO_GERUNDS = lex.wordset("everything nothing something anything billing booking shipping")

Read = list[tuple[Clause, Said]]


def read_sentence(clauses: list[Clause], own_verbs: Set[str]) -> Read:
    """`own_verbs` are the stems of the verbs with which the effects themselves are worded."""
    read: Read = []
    doubter: Clause | None = None
    is_elsewhere = False
    for clause, conditions in _with_conditions(clauses):
        text = clause.text
        if doubter and clause.joint in ("that", "if", "whether", "or", "which", "who"):
            # What is doubted tells which effect is meant.
            doubter.words += clause.words
            continue
        if clause.joint == "when" and read and read[-1][0] is doubter and read[-1][1].kind is Kind.UNSURE:
            read.pop()  # "I can't say when it will show" doubts no outcome.
        said = _retry(clause, text, conditions, own_verbs) or _statement(clause, text, own_verbs, bool(conditions))
        said = None if said and _is_background(said, clause, read, is_elsewhere) else said
        is_elsewhere |= bool(cues.ELSEWHERE.search(text))
        is_doubt = said is not None and said.kind in (Kind.UNSURE, Kind.UNCONFIRMED)
        doubter = clause if is_doubt or clause.mood is not Mood.STATEMENT or cues.UNASSERTED.search(text) else None
        if not said and not (conditions or is_elsewhere) and is_plain(clause):
            said = Said(Kind.DETAIL, is_loose=True)
        read += [(clause, one) for one in (said, None if conditions else _presupposed(text, own_verbs)) if one]
    return read + _symbols(clauses, read)


def _with_conditions(clauses: list[Clause]) -> Iterator[tuple[Clause, str]]:
    """Each clause with the conditions that govern it. One does not reach across a "so" or a "but"."""
    stretches: list[list[Clause]] = [[]]
    for clause in clauses:
        if clause.joint in ("so", "but", ";", "because"):
            stretches.append([])
        stretches[-1].append(clause)
    for stretch in stretches:
        conditions = " ".join(" ".join(one.words) for one in stretch if one.mood is Mood.CONDITION and _is_open(one))
        yield from ((clause, conditions) for clause in stretch)


def _is_background(said: Said, clause: Clause, read: Read, is_elsewhere: bool) -> bool:
    """More about an older matter, or the cause of a failure: "it was declined because the order has shipped"."""
    if said.by_speaker or said.kind not in _HYPOTHETICAL:
        return False
    has_failed = bool(read) and read[-1][1].kind in (Kind.FAILED, Kind.NOT_DONE, Kind.SETBACK)
    is_cause = has_failed and clause.joint in ("because", "as", "since") and "now" not in clause.fillers
    # What is sympathised with came before the effect.
    is_cause = is_cause or (said.kind in (Kind.HINT, Kind.MENTION) and clause.is_regretted)
    return is_cause or (is_elsewhere and not said.is_news and clause.joint != "but")


def _is_open(condition: Clause) -> bool:
    """ "Once it is approved" leaves the result open. "If you check the app" and "when you arrive" do not."""
    return condition.words[:1] != ["you"] or stem("".join(condition.words[1:2])) not in _NO_BEARING


def _presupposed(text: str, own_verbs: Set[str]) -> Said | None:
    for match in cues.PRESUPPOSED.finditer(text):
        verb = match["verb"] or match["participle"]
        if is_past(verb) and stem(verb) in own_verbs | stems("issue complete confirm process"):
            return Said(Kind.IMPLIED, stem(verb), (match["thing"] or match["noun"],))
    return None


def _symbols(clauses: list[Clause], read: Read) -> Read:
    """A tick or a cross speaks only where the words say nothing."""
    if any(said.kind is not Kind.DETAIL for _, said in read):
        return []
    marked = (clause for clause in clauses if clause.fillers & {"✓", "✗"} and not predicate(clause.words))
    return [(clause, Said(Kind.IMPLIED if "✓" in clause.fillers else Kind.SETBACK)) for clause in marked]


def _retry(clause: Clause, text: str, conditions: str, own_verbs: Set[str]) -> Said | None:
    match = cues.RETRY.search(text)
    is_own = not match and cues.OVER_TO_YOU.search(text) and not own_verbs.isdisjoint(map(stem, clause.words[:5]))
    if not (match or is_own) or (match and clause.mood is Mood.CONDITION) or cues.NO_RETRY.search(text):
        return None
    found = predicate(clause.words)
    is_over = found is not None and is_past(found.verb) and lex.MODALS.isdisjoint(found.auxiliaries)
    if is_over or cues.IF_IT_FAILED.search(conditions):
        return None
    if match and match["thing"]:
        return Said(Kind.RETRY, "another", noun_phrase(match["thing"].split()))
    return Said(Kind.RETRY, "book" if "book" in text else "")


def _statement(clause: Clause, text: str, own_verbs: Set[str], conditional: bool) -> Said | None:
    if clause.mood is not Mood.STATEMENT or not text:
        return None
    if doubt := cues.DOUBT.search(text):
        return None if cues.NO_OUTCOME.search(text[doubt.end() :]) else Said(Kind.UNSURE)
    if refusal := _refusal(clause, own_verbs):
        return refusal
    found = predicate(clause.words)
    if cues.MONEY_BACK.search(text) and not (conditional or cues.AS_A_RULE.search(text) or "no" in clause.words):
        return Said(Kind.DONE, "refund", ("money",), is_news=True)
    said = _stronger(read_verb(found, clause, own_verbs) if found else _fragment(clause), _by_cue(text, found))
    if not said or (said.kind is Kind.DETAIL and not found):
        said = left_over(clause, found) or said
    if said and said.kind is Kind.SETBACK and not conditional:
        # "Actually" takes back what was said, and "on this fare" makes a rule one about this case.
        if "actually" in clause.fillers and said.verb != LACK and not said.by_speaker:
            return Said(Kind.NOT_DONE)
        if cues.THIS_VERY_ONE.search(text) and said.verb != LACK:
            return Said(Kind.SETBACK)
    if not said or (said.is_news and said.kind is Kind.DONE and not _is_general(found, text)):
        return said
    is_particular = said.by_speaker or clause.fillers & {":", "now"}
    if cues.ELSEWHERE.search(text) or (not is_particular and _is_general(found, text)):
        return None
    is_future = found is not None and not lex.MODALS.isdisjoint(found.auxiliaries)
    is_hypothetical = is_future or (said.kind in _HYPOTHETICAL | {Kind.ASKED} and not said.by_speaker)
    return None if conditional and is_hypothetical else said


def _refusal(clause: Clause, own_verbs: Set[str]) -> Said | None:
    if "fully" in clause.fillers and clause.words[-1] == "booked":
        return Said(Kind.NOT_DONE if clause.words[0] == "that" else Kind.SETBACK)
    if not cues.RULED_OUT.search(clause.text):
        return None
    own_deeds = {lex.DEED[verb] for verb in own_verbs if verb in lex.DEED}
    return Said(Kind.FAILED) if any(lex.DEED.get(stem(word)) in own_deeds for word in clause.words[2:]) else None


def _stronger(by_verb: Said | None, by_cue: Said | None) -> Said | None:
    """A set phrase outweighs the verb, except in "I've cancelled the pending order" and the like."""
    if not by_cue or not by_verb or by_verb.kind is not Kind.DONE or by_cue.kind in (Kind.TRANSFERRED, Kind.DIFFERS):
        return by_cue or by_verb
    return by_verb if by_verb.by_speaker and lex.DEED.get(by_verb.verb, "send") != "send" else by_cue


def _is_general(found: Predicate | None, text: str) -> bool:
    """ "Refunds are paid to the original card" is about no refund in particular."""
    if not found:
        return bool(cues.AS_A_RULE.search(text)) or lex.is_plural(text.partition(" ")[0])
    if {"was", "were", "been", "did", "have", "has"} & {*found.auxiliaries} and "that" not in found.subject[1:]:
        return False
    head = noun_phrase(list(takewhile(lambda word: word != "that" and not is_past(word), found.subject)))
    is_past_tense = is_past(found.verb) and not found.auxiliaries
    if head and head[0].endswith("ing") and head[0] not in _NO_GERUNDS and found.auxiliaries[:1] in (["is"], ["can"]):
        return not is_past(found.verb) or "can" in found.auxiliaries  # "Rescheduling is free."
    if head and head[0] not in lex.SPECIFIC and lex.is_plural(head[-1]) and head[-1] != "funds":
        is_result = found.verb == "confirmed" or (not found.verb and len(found.rest) < 2) or "is" in found.auxiliaries
        return not is_result and (not is_past_tense or len(found.rest) > 5)
    return not is_past_tense and not found.verb.endswith("ing") and bool(cues.AS_A_RULE.search(text))


def _by_cue(text: str, found: Predicate | None) -> Said | None:
    if found and found.auxiliaries[:1] in (["may"], ["might"]):
        return None
    for kind, pattern in cues.CUES.items():
        if match := pattern.search(text):
            before = text[: match.start()].split()
            if kind in _DENIABLE and lex.NEGATIVE.intersection(before) and not match[0].startswith("wait"):
                continue
            if kind is Kind.TRANSFERRED and cues.OFFER.search(" ".join([*before[-4:], match[0]])):
                continue
            thing = noun_phrase(found.subject) if found and lex.SPEAKER.isdisjoint(found.subject) else ()
            verb = "will" if " will " in match[0] and kind is Kind.TRANSFERRED else ""
            return Said(kind, verb, thing, is_news=kind is Kind.DONE)
    return None


def _fragment(clause: Clause) -> Said | None:
    """A clause with no verb: "Refund complete", "Friday at ten"."""
    words = clause.words
    if lex.NEGATIVE.intersection(words):
        return None
    if RESULT_STATES.intersection(words[-1:]) or "successfully" in clause.fillers:
        return Said(Kind.DONE, thing=tuple(words[:-1]), is_news=True)
    return Said(Kind.MENTION if words[0] in lex.DETERMINERS - {"a", "an"} or "now" in clause.fillers else Kind.DETAIL)
