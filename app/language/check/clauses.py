"""Cuts a sentence into clauses."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from app.language.check import lexicon as lex
from app.language.check.lexicon import is_filler, is_past, stem, wordset
from app.language.check.predicate import Predicate, is_verb, predicate, verb_at
from app.language.check.text import Token

_MARKS = wordset("; — : ( )")
_CONJUNCTIONS = wordset("but because although though however whereas which who")
_CONDITIONS = wordset("if unless once when whenever whether")
# These are prepositions unless a subject and a verb follow.
_BEFORE_A_CLAUSE = wordset("until till before after as since while")
_NEW_START = wordset("and so no nothing with")
_REPORTING = lex.stems(
    """confirm say tell know see show look seem assure sorry afraid glad happy pleased note mean promise sure think
    believe hear check verify hope news guarantee vouch confident certain advise report worry assume understand
    suspect possible apologize apologise"""
)
_UNMARKED_QUESTION = re.compile("(?:is|are|do|does|would|shall) (?:you|i|we|it|the|that|this|there)$")
_COORDINATORS = wordset(", and or so")
SYMBOLS = wordset("✓ ✗")
_HESITATIONS = wordset("um uh er erm yep yeah")
# "Should you need it" is a condition. "Should I?" and "…and should arrive" are not.
_CAN_FOLLOW_SHOULD = (lex.SUBJECTS | lex.DETERMINERS | {"anything"}) - lex.SPEAKER
_PAST = wordset("could was not")
_NO_LABELS = wordset("news thanks sorry yes no okay ok great perfect sure update hi hello")
_AS_SOON_AS = (["as", "soon", "as"], ["the", "moment"], ["the", "minute"], ["the", "second"], ["in", "case"])


class Mood(Enum):
    STATEMENT = auto()
    QUESTION = auto()
    CONDITION = auto()


@dataclass
class Clause:
    joint: str
    """The word or mark that ties it to the clause before. A reported clause has "that", spoken or not."""
    start: int
    end: int = 0
    words: list[str] = field(default_factory=list)
    """Without fillers and commas."""
    fillers: set[str] = field(default_factory=set)
    mood: Mood = Mood.STATEMENT
    is_regretted: bool = False
    """It follows "sorry that…" or "I understand that…"."""

    @property
    def text(self) -> str:
        return " ".join(self.words)


def _starts_clause(words: list[str]) -> bool:
    """Whether a subject and its verb come next."""
    ahead = [word for word in words[:14] if not is_filler(word)]
    if len(ahead) < 2 or ahead[0] in lex.PREPOSITIONS or ahead[0] in lex.AUXILIARIES:
        return False
    if ahead[0] in lex.PRONOUNS - {"you", "it"}:
        return True
    for at, word in enumerate(ahead[1:], 1):
        if word in _MARKS | _CONJUNCTIONS | _CONDITIONS or word in (",", "and", "so"):
            return False
        if is_verb(ahead, at) and ahead[at - 1] not in lex.SPEAKER:
            return word in lex.FINITE or ahead[0] in lex.SUBJECTS | lex.DETERMINERS
    return False


def _joint(current: Clause, word: str, ahead: list[str]) -> str | None:
    """The joint, if a new clause begins at this word."""
    if word in _BEFORE_A_CLAUSE:
        return ("as" if word in ("as", "since", "while") else "once") if _starts_clause(ahead) else None
    if word in _MARKS or word in _CONJUNCTIONS or word in _CONDITIONS:
        return None if word == "once" and ahead[:1] in (["more"], ["again"], []) else word
    if word == "should" and not current.words and _CAN_FOLLOW_SHOULD.intersection(ahead[:1]):
        return "if"
    if word == "now":
        return word if ahead[:1] == ["that"] and _starts_clause(ahead[1:]) else None
    if word in (",", "and", "or", "nor", "so") and (not current.words or _coordinates(current, word, ahead)):
        return word.removeprefix("n")
    return None


def _coordinates(current: Clause, word: str, ahead: list[str]) -> bool:
    """Whether a comma or an "and" joins two clauses, and not two nouns or the parts of a date or a number."""
    last, following = current.words[-1], "".join(ahead[:1])
    if last in ("hundred", "thousand") or "cents" in ahead[1:3]:
        return False
    has_verb = verb_at(current.words) is not None
    is_in_a_value = last.endswith("day") or last[0].isdigit() or following[:1].isdigit()
    if word == "," and has_verb and (following in _NEW_START or not is_in_a_value):
        return True
    # In "your visit and your refund are confirmed" the first noun has no verb of its own.
    goes_on = word != "," or is_in_a_value or following in lex.FINITE
    if goes_on and current.words[0] in lex.DETERMINERS - {"all", "no"} and not has_verb:
        return False
    # "…and the label sent" is a clause too, as a headline is.
    is_headline = following not in lex.PREPOSITIONS | {"and", "but", "so"} and "," not in ahead[:2] and word != "so"
    is_headline = is_headline and any(is_verb(ahead, at) for at in range(1, min(len(ahead), 4)))
    rest = [each for each in ahead[:5] if not is_filler(each)] or [""]
    is_predicate = rest[0] in ("please", "not") or (rest[0] != "may" and is_verb(rest, 0))
    return is_headline or is_predicate or _starts_clause(ahead)


def _is_reported(current: Clause, words: list[str]) -> bool:
    if not current.words or words[0] in lex.FINITE:
        return False
    before = current.words[-1]
    if words[0] == "that" and _starts_clause(words[1:]):
        return True
    if before in ("you", "like", "me") and len(current.words) > 1:
        before = current.words[-2]
    is_wish = current.words[-1] == "see" and words[0] == "you" and current.words[-2:-1] != ["can"]
    has_subject = words[0] in lex.SUBJECTS | lex.DETERMINERS
    return stem(before) in _REPORTING and has_subject and not is_wish and _starts_clause(words)


def _boundary(current: Clause, words: list[str]) -> tuple[str, int] | None:
    """If a clause begins at the first of these words: its joint, and how many of them the joint takes."""
    word, *ahead = words
    phrase = next((each for each in _AS_SOON_AS if word == each[0] and words[: len(each)] == each), None)
    if phrase and _starts_clause(words[len(phrase) :]):
        return "once", len(phrase)
    if joint := _joint(current, word, ahead):
        return joint, 2 if joint == "now" else 1
    return ("that", int(word == "that" and _starts_clause(ahead))) if _is_reported(current, words) else None


def _begin(clauses: list[Clause], joint: str, start: int) -> None:
    current = clauses[-1]
    if not current.words and joint in _COORDINATORS and len(clauses) > 1 and current.joint != ",":
        joint = clauses.pop().joint
    is_condition = joint in _CONDITIONS or (joint in ("and", "or") and current.mood is Mood.CONDITION)
    is_regretted = joint == "that" and not {"sorry", "understand", "know"}.isdisjoint(current.words)
    mood = Mood.CONDITION if is_condition else Mood.STATEMENT
    carried = set() if current.words else current.fillers & {"actually"}
    clauses.append(Clause(joint, start, fillers=carried, mood=mood, is_regretted=is_regretted))


def split_clauses(sentence: list[Token]) -> list[Clause]:
    # "That is, um, done" has no pause in its grammar.
    near = ["", *(token.word for token in sentence), ""]
    pauses = {at for at in range(len(sentence)) if _HESITATIONS & {near[at], near[at + 2]}}
    sentence = [one for at, one in enumerate(sentence) if one.word != "," or at not in pauses]
    words = [token.word for token in sentence]
    clauses, joint_ends_at = [Clause("", 0)], 0
    for at, (word, start, end) in enumerate(sentence):
        if at >= joint_ends_at and (boundary := _boundary(clauses[-1], words[at : at + 18])):
            _begin(clauses, boundary[0], start)
            joint_ends_at = at + boundary[1]
        clauses[-1].end = end
        if is_filler(word) or word in SYMBOLS:
            clauses[-1].fillers.add(word)
        elif at >= joint_ends_at and word not in ",?":
            clauses[-1].words.append(word)
    clauses = [clause for clause in clauses if clause.words or clause.fillers & SYMBOLS]
    if "?" in words or _UNMARKED_QUESTION.match(" ".join(words[:2])):
        _mark_questions(clauses)
    return _completed(clauses)


def _mark_questions(clauses: list[Clause]) -> None:
    """A question begins at its verb or question word. What comes before, as in "it's booked, okay?", is stated."""
    openers = lex.FINITE | lex.QUESTION_WORDS | {"want", "anything"}
    start = next((at for at, clause in enumerate(clauses) if openers.intersection(clause.words[:1])), None)
    if start is None and clauses and clauses[-1].words[-1:] in (["okay"], ["ok"], ["alright"]):
        return
    last_part = max((at for at, clause in enumerate(clauses) if clause.joint == ";"), default=0)
    for clause in clauses[last_part if start is None else start :]:
        is_report = start is None and clause.words[:1] == ["i"] and _PAST.intersection(clause.words[1:3])
        if clause.joint != "now" and not is_report:
            clause.mood = Mood.QUESTION


def _completed(clauses: list[Clause]) -> list[Clause]:
    """Give "…and refunded it" its subject, and read "Status: complete" as "status is complete"."""
    kept = clauses[:1]
    for clause in clauses[1:]:
        last = kept[-1]
        if clause.words and clause.mood is last.mood:
            if _is_label(last, clause):
                last.words += clause.words if clause.words[0] in lex.FINITE else ["is", *clause.words]
                last.end, last.fillers = clause.end, last.fillers | clause.fillers | {":"}
                continue
            if clause.joint in ("and", "or", "but", ",") and (before := predicate(last.words)):
                clause.words = _with_what_is_shared(clause.words, before)
        kept.append(clause)
    return kept


def _is_label(label: Clause, value: Clause) -> bool:
    if value.joint not in (":", "—") or not 0 < len(label.words) < 5 or predicate(label.words):
        return False
    is_a_name = lex.FUNCTION_WORDS.isdisjoint(label.words[1:]) and _NO_LABELS.isdisjoint(label.words)
    return is_a_name and value.words[0] not in lex.SUBJECTS and not _starts_clause(value.words)


def _with_what_is_shared(words: list[str], before: Predicate) -> list[str]:
    if is_past(words[0]):
        return [*before.subject, *(word for word in before.auxiliaries if word != "not"), *words]
    return [*before.subject, *words] if words[0] in lex.FINITE else words
