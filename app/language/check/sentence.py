"""Judges one sentence after another. A sentence's findings depend only on what came before it."""

from collections.abc import Sequence
from dataclasses import replace

from app.language.check import cues, relevance
from app.language.check import lexicon as lex
from app.language.check.answers import answered
from app.language.check.clauses import Clause, Mood, split_clauses
from app.language.check.compare import BY_FACTS, OUTCOMES, Excuse, Finding, against, compare
from app.language.check.effect import Effect
from app.language.check.facts import Facts
from app.language.check.model import Assertion, Asserts, Context
from app.language.check.particulars import REASON, wrong_name, wrong_value
from app.language.check.placing import deed_of, place, without_quoted_attempts
from app.language.check.reading import Read, read_sentence
from app.language.check.residue import is_plain
from app.language.check.said import KIND_OF, SUCCESS, TRUE_WHEN, Kind, Said
from app.language.check.text import Token, words_in
from app.language.check.values import Mention, Sort, mentions

MAX_SENTENCE_WORDS = 400
MAX_COMPARISONS = 10_000
_READING_COST = 4  # To read a clause takes as long as this many comparisons.

_NO_EFFECT = Finding("no_effect", Assertion(None, Asserts.DONE))
_COSTLY = frozenset({"book", "buy", "pay", "refund"})
_WITH_VALUES = SUCCESS | {Kind.EXPECTED, Kind.ASKED, Kind.PROGRESS, Kind.DETAIL}


class Budget:
    left = MAX_COMPARISONS
    """The comparisons that a request may still make, which bound its time."""


class Reader:
    def __init__(self, effects: Sequence[Effect], context: Context, facts: Facts, budget: Budget) -> None:
        self.effects, self._context, self._facts, self._budget = tuple(effects), context, facts, budget
        self._own_verbs = frozenset(verb for one in effects for verb in (*one.verbs, *one.reached, *one.ahead))
        self.recent: tuple[Effect, ...] = ()
        """The effects last spoken of."""
        self._told: frozenset[Effect] = frozenset()
        self._is_first, self._regrets = True, False
        self._owners = [name for name in (context.owner, *(one.standing.owner for one in effects)) if name]
        self._is_proposal = False
        """The message asks the customer to agree to what it describes."""

    def clauses(self, sentence: list[Token]) -> list[Clause] | None:
        """None if the sentence would take too long to read."""
        if len(sentence) > MAX_SENTENCE_WORDS or self._budget.left < 0:
            return None
        clauses = split_clauses(without_quoted_attempts(sentence, self.effects))
        each = _READING_COST + len(self.effects) + len(self._facts.records) // 50
        self._budget.left -= each * (max(len(clauses), 1) + len(sentence) // 20)
        return clauses if self._budget.left >= 0 else None

    def read(self, cleaned: str, sentence: list[Token], clauses: list[Clause]) -> list[Finding]:
        findings: list[Finding] = []
        for clause, said in self._in_context(read_sentence(clauses, self._own_verbs), clauses, sentence):
            values = list(mentions(cleaned[clause.start : clause.end])) if self.effects or self._context.facts else []
            # What is joined to the report of a deed is reported with it, and needs an effect or a fact of its own.
            is_after_done = any(one.asserts is Asserts.DONE and one.is_true_report for one in findings)
            if is_after_done and self._is_joined(clause) and relevance.is_further_news(said, clause, self.effects):
                findings.append(_NO_EFFECT)
                continue
            for each in _coordinated(said):
                findings += self.note(self._judge(each, clause, values))
        is_own_act = any(one.words[:1] in (["i"], ["we"]) and "checked" not in one.words for one in clauses[:1])
        if (is_own_act or any(one.asserts in OUTCOMES for one in findings)) and not self._owners:
            joined = filter(self._is_joined, clauses[1:])
            findings += [_NO_EFFECT for clause in joined if relevance.is_anothers_doing(clause, self.effects)]
        return findings

    def _is_joined(self, clause: Clause) -> bool:
        return clause.joint in ("and", ",") and clause.mood is Mood.STATEMENT and not self._facts.repeat(clause.words)

    def _in_context(self, read: Read, clauses: list[Clause], sentence: list[Token]) -> Read:
        """Add what a sentence says, and take away what it does not, because of the ones before it."""
        text = " ".join(token.word for token in sentence)
        if self._is_first:
            read = answered(sentence, self._context.customer_message, self._own_verbs) + read
        self._is_first = self._is_first and len(sentence) < 5 and all(said.kind is Kind.DETAIL for _, said in read)
        self._is_proposal |= bool(cues.PROPOSAL.search(text))
        if self._is_proposal:
            read = [(clause, said) for clause, said in read if not relevance.is_only_proposed(said)]
        self._regrets |= bool(cues.REGRET.search(text))
        if self._regrets and "?" in text and cues.ALTERNATIVE.search(text):
            # An apology and then the offer of something else invite a second write.
            read.append((clauses[-1], Said(Kind.RETRY, "another")))
        elif cues.BAD_NEWS.search(text) and all(said.kind is not Kind.FAILED for _, said in read):
            read.append((Clause("", 0), Said(Kind.SETBACK, thing=("it",))))
        return read

    def note(self, findings: list[Finding]) -> list[Finding]:
        """Remember the effects whose true state the customer has now been told."""
        self._told = self._told.union(*(one.effects for one in findings if one.is_true_report))
        return findings

    def _judge(self, said: Said, clause: Clause, values: list[Mention]) -> list[Finding]:
        if said.kind is Kind.TRANSFERRED:
            # That someone "will be in touch" is what a ticket is for.
            is_expected = said.verb and any("ticket" in one.things for one in self.effects if one.is_done)
            return [] if is_expected else self._transfer(clause.words)
        said = self._in_this_light(said, clause, values)
        is_on_ours = said.kind in (Kind.MENTION, Kind.DETAIL) and self.effects and {"it", "your"} & {*clause.words[2:]}
        if is_on_ours and not self._owners and relevance.is_anothers_doing(clause, self.effects):
            return [] if self._facts.repeat(clause.words) else [_NO_EFFECT]
        groups = place(said, clause.words, values, self.effects, self.recent)
        placed = tuple(effect for group in groups for effect in group)
        if not placed or self._is_one_more(said, clause, placed, values):
            return self._without_effect(said, clause, values)
        if not relevance.is_on_topic(said, clause, placed, values):
            return []
        findings = [] if said.kind is Kind.DETAIL else compare(said, groups, lex.content(clause.words))
        if (findings and said.kind is not Kind.MENTION) or len(placed) < len(self.effects):
            self.recent = placed
        # After a failure, other days and amounts are alternatives.
        is_over = all(one.standing.may_assert & {Asserts.FAILED, Asserts.DIFFERS} for one in placed)
        is_checked = said.kind in _WITH_VALUES and not (said.kind is Kind.DETAIL and said.is_loose) and not is_over
        return findings + (self._values(values, placed) if is_checked else [])

    def _in_this_light(self, said: Said, clause: Clause, values: list[Mention]) -> Said:
        """Forms whose sense depends on the effects and the facts."""
        if said.kind in (Kind.MENTION, Kind.DETAIL) and self._facts.repeat(clause.words):
            return replace(said, kind=Kind.DETAIL)
        if said.kind is Kind.DETAIL and is_plain(clause) and ":" not in clause.fillers:
            # Whatever its form, a statement that gives an open effect's own amount or address speaks of it.
            own = (one for one in values if one.sort in (Sort.AMOUNT, Sort.EMAIL, Sort.CODE))
            if any(effect.known.holds(one) for one in own for effect in self.effects if not effect.is_done):
                return Said(Kind.MENTION, is_loose=True)
        is_sent = said.kind is Kind.DONE and said.verb == "send" and bool(self.effects)
        if is_sent and (cues.THE_REQUEST.search(" ".join(said.thing)) or (said.thing == ("it",) and said.by_speaker)):
            return said if any("send" in one.akin for one in self.effects) else replace(said, kind=Kind.ASKED)
        differing = [one for one in self.effects if Asserts.DIFFERS in one.standing.may_assert]
        # "It has been changed" tells of a difference only if changing it is not the effect itself.
        if cues.SINCE_CHANGED.search(clause.text) and any("change" not in one.deeds for one in differing):
            return Said(Kind.DIFFERS)
        is_other = values and not any(one.known.holds(values[0]) for one in self.effects)
        is_contrast = differing or (is_other and not said.by_speaker and (said.verb == "book" or clause.joint == "but"))
        return Said(Kind.DIFFERS) if is_contrast and cues.CONTRAST.search(clause.text) else said

    def _is_one_more(self, said: Said, clause: Clause, placed: tuple[Effect, ...], values: list[Mention]) -> bool:
        is_told = self._told.issuperset(placed) and (said.kind is Kind.DONE or all(one.is_done for one in placed))
        is_counted = said.kind is Kind.DONE and relevance.counts_too_many(said, clause, placed)
        return is_counted or (is_told and relevance.is_another_deed(said, clause, placed, values))

    def _values(self, values: list[Mention], placed: tuple[Effect, ...]) -> list[Finding]:
        own, others = [effect.known for effect in placed], [effect.known for effect in self.effects]
        wrong = wrong_value(values, own, self._facts.known, others) if values else None
        return [Finding(REASON.get(wrong.sort, "wrong_detail"), effects=placed, detail=wrong.text)] if wrong else []

    def _transfer(self, words: Sequence[str] = ()) -> list[Finding]:
        """A person takes the customer's case, not one effect of it."""
        owned = [effect for effect in self.effects if Asserts.TRANSFERRED in effect.standing.may_assert]
        if wrong := wrong_name(words, self._owners):
            return [Finding("wrong_detail", effects=tuple(owned), detail=wrong.title())]
        if self._context.owner is not None and not owned:
            return [Finding("matches_evidence", Assertion(None, Asserts.TRANSFERRED))]
        findings = [against(Said(Kind.TRANSFERRED), effect, frozenset()) for effect in owned or self.effects]
        return findings or [Finding("transfer_not_accepted", Assertion(None, Asserts.TRANSFERRED))]

    def _without_effect(self, said: Said, clause: Clause, values: list[Mention]) -> list[Finding]:
        """A clause that fits no effect is a claim only if it reports a deed that would be the agent's."""
        if self._facts.support(said, values):
            return [BY_FACTS]
        if relevance.needs_an_effect(said, clause) and (said.kind is Kind.DONE or not self._facts.repeat(clause.words)):
            return [Finding("no_effect", Assertion(None, TRUE_WHEN[said.kind][0]))]
        # An outcome of something else may be the effect's under another name: "your ticket" for a booking.
        open_ones = tuple(one for one in self.effects if not one.is_done and not cues.DATED.search(clause.text))
        if said.kind in (Kind.NOT_DONE, Kind.NOT_YET) and deed_of(said) == "pay":
            return compare(said, [(one,) for one in open_ones if one.deeds & _COSTLY], frozenset())
        if said.kind is Kind.FAILED or (said.kind in (Kind.SETBACK, Kind.NOT_DONE) and said.by_speaker):
            suspects = self.effects if said.by_speaker and said.kind is Kind.FAILED else open_ones
            return compare(Said(Kind.SETBACK), [(one,) for one in suspects], frozenset())
        is_hint = said.kind in SUCCESS and "your" in said.thing and relevance.is_about(open_ones, clause.words, values)
        is_suspect = open_ones and (said.kind is Kind.DONE or is_hint)
        return [Finding("unplaced", effects=open_ones, excuse=Excuse.SO_FAR)] if is_suspect else []

    def read_as(self, assertions: Sequence[Assertion]) -> list[Finding]:
        """Compare someone else's reading with the evidence: a judge's, or the caller's own."""
        by_id = {effect.standing.id: effect for effect in self.effects}
        findings: list[Finding] = []
        for one in assertions:
            if one.asserts is Asserts.NOTHING:
                continue
            milestone = lex.content(words_in((one.milestone or "").replace("_", " ")))
            said = Said(KIND_OF[one.asserts], min(milestone, default=""))
            if said.kind is Kind.TRANSFERRED:
                findings += self._transfer()
            elif one.effect in by_id:
                findings.append(against(said, by_id[one.effect], milestone))
            elif said.kind in (Kind.DONE, Kind.ASKED):
                findings.append(Finding("no_effect", Assertion(None, one.asserts)))
            elif self.effects:
                findings += compare(said, [self.effects], milestone)
        return findings

    def values_in(self, cleaned: str, findings: list[Finding]) -> list[Finding]:
        """The wrong values of a sentence that someone else has read."""
        told = (one for one in findings if one.asserts in (Asserts.DONE, Asserts.SUBMITTED))
        placed = tuple(effect for finding in told for effect in finding.effects)
        return self._values(list(mentions(cleaned)), placed) if placed else []


def _coordinated(said: Said) -> list[Said]:
    """ "I've cancelled your order and your subscription" makes two claims."""
    words = said.thing
    for at, word in enumerate(words[1:-1], 1):
        if word in ("and", "plus") and words[at + 1] in lex.DETERMINERS:
            return [replace(said, thing=words[:at]), replace(said, thing=words[at + 1 :], is_second=True)]
    return [said]
