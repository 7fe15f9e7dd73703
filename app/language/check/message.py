"""Checks a whole message, or the next piece of a streamed one."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace

from app.language.catalog import is_english
from app.language.check.compare import BY_FACTS, REASONS, SEVERITY, Excuse, Finding, worst
from app.language.check.effect import Effect, prepare
from app.language.check.facts import Facts
from app.language.check.language import is_foreign
from app.language.check.model import (
    MAX_MESSAGE_CHARS,
    Assertion,
    Asserts,
    Checked,
    Context,
    Sentence,
    Standing,
    Verdict,
)
from app.language.check.sentence import Budget, Reader
from app.language.check.suggestion import Truths, independent_parts
from app.language.check.text import is_list_item, plain, tokens
from app.language.check.wording import Wording

# This bounds the size of an answer.
MAX_ASSERTIONS = 2_000

Readings = Mapping[int, Sequence[Assertion]]
_ABOUT_VALUES = ("wrong_amount", "wrong_reference", "wrong_detail")
_NO_CONTEXT = Context()


@dataclass
class _Judged:
    text: str
    start: int
    findings: list[Finding]
    by_judge: bool = False

    @property
    def passes(self) -> bool:
        return worst(self.findings).verdict is Verdict.SUPPORTED


class _Check:
    def __init__(self, standings: Sequence[Standing], context: Context) -> None:
        self.effects = [prepare(standing) for standing in standings]
        self.context, self.facts = context, Facts(context.facts)
        self._wording = Wording(self.effects, context)
        self._own_words = frozenset().union(*(effect.words for effect in self.effects))
        self._budget = Budget()
        self._reader = Reader(self.effects, context, self.facts, self._budget)
        self._earlier = self._sentences(context.already_said or "", self._reader, {}, False)
        self._left_for_a_draft = self._budget.left

    def judge(self, message: str, readings: Readings, overrule: bool = False) -> list[_Judged]:
        reader = copy(self._reader)
        judged = self._sentences(message, reader, readings, overrule, self._earlier[-1] if self._earlier else None)
        _excuse(judged, self._earlier, self.context.already_said is not None)
        return judged

    def _sentences(
        self, message: str, reader: Reader, readings: Readings, overrule: bool, before: _Judged | None = None
    ) -> list[_Judged]:
        judged: list[_Judged] = []
        assertions = 0
        for index, (start, end) in enumerate(self._wording.spans(message)):
            text, by_judge = message[start:end], False
            sentence = tokens(cleaned := plain(text))
            owners = self._owners(" ".join(token.word for token in sentence) or text, before)
            if owners is not None:
                reader.recent = tuple(effect for effect in owners if effect in reader.recent) or owners
                findings = reader.note(_own_findings(reader.recent[: None if assertions < MAX_ASSERTIONS else 1]))
            elif assertions > MAX_ASSERTIONS or (clauses := reader.clauses(sentence)) is None:
                findings = [Finding("too_complex")]
            else:
                is_data = is_list_item(text) or ":" in text or bool(before) or (text.istitle() and " " in text)
                findings = reader.read(cleaned, sentence, clauses)
                expected = not is_english(self.context.language)
                if is_foreign(cleaned, sentence, self._own_words, expected=expected, is_data=is_data):
                    findings = [Finding("unknown_language"), *(one for one in findings if one.reason in _ABOUT_VALUES)]
                if by_judge := index in readings and (overrule or worst(findings).verdict is Verdict.UNCLEAR):
                    findings = _with_reading(findings, reader.read_as(readings[index]), overrule)
                    findings += reader.values_in(cleaned, findings)
            assertions += len(findings)
            judged.append(_Judged(text, start, findings, by_judge))
            before = judged[-1]
        return judged

    def _owners(self, key: str, before: _Judged | None) -> tuple[Effect, ...] | None:
        """ "That isn't confirmed yet" is not the gateway's own straight after the news that another effect is done."""
        owners = self._wording.owners(key)
        if owners is None or before is None or key in self._wording.openers:
            return owners
        told = _told([before])
        is_after_news = any(asserts is Asserts.DONE for _, asserts in told)
        return None if is_after_news and {effect for effect, _ in told}.isdisjoint(owners) else owners

    def _truths(self, judged: list[_Judged]) -> Truths:
        findings = [finding for each in (*self._earlier, *judged) for finding in each.findings]
        return Truths(self.effects, self.context, findings)

    def answer(self, message: str, judged: list[_Judged]) -> Checked:
        truths = self._truths(judged)
        sentences = tuple(_sentence(one, None if one.passes else truths.replacement(one.findings)) for one in judged)
        verdict = max((each.verdict for each in sentences), key=SEVERITY.__getitem__, default=Verdict.SUPPORTED)
        return Checked(verdict, sentences, None if verdict is Verdict.SUPPORTED else self._suggest(message, judged))

    def _suggest(self, message: str, judged: list[_Judged]) -> str:
        self._budget.left = self._left_for_a_draft
        draft = self._rewritten(message, judged)
        # Taking a sentence out can change what its neighbours refer to, so the result is checked as well.
        vouched = {each.text for each in judged if each.by_judge and each.passes}
        for _ in range(2):
            again = self.judge(draft, {}) if len(draft) <= MAX_MESSAGE_CHARS else []
            again = [replace(each, findings=[]) if each.text in vouched else each for each in again]
            if all(each.passes for each in again) and len(draft) <= MAX_MESSAGE_CHARS:
                return draft
            if not again or self._budget.left < 0:
                break
            draft = self._rewritten(draft, again)
        return self._truths(judged).unspoken([one for each in judged if not each.passes for one in each.findings])

    def _rewritten(self, message: str, judged: list[_Judged]) -> str:
        truths = self._truths(judged)
        parts: list[str] = []
        previous_end = 0
        for each in judged:
            if not each.passes:
                pieces = independent_parts(each.text) if self._budget.left > 0 else []
                kept = [part for part in pieces if self._stands_alone(part)]
                truths.spoke(kept)
                text = " ".join(filter(None, (*kept, truths.unspoken(each.findings))))
            else:
                text = each.text if worst(each.findings).reason != "own_wording" or truths.is_new(each.text) else ""
                truths.spoke([text] if text else [])
            if text:
                parts += [message[previous_end : each.start] or " ", text]
            previous_end = each.start + len(each.text)
        return "".join(parts).strip()

    def _stands_alone(self, part: str) -> bool:
        """Whether a part of a stopped sentence is about something other than the effects, and so can be kept."""
        judged = self._sentences(part, Reader(self.effects, self.context, self.facts, self._budget), {}, False)
        return all(finding is BY_FACTS for each in judged for finding in each.findings)


def check_message(
    message: str,
    standings: Sequence[Standing],
    context: Context = _NO_CONTEXT,
    readings: Readings | None = None,
    *,
    overrule: bool = False,
) -> Checked:
    """Judge each sentence of `message` against the standings.

    `readings` maps the index of a sentence to what an outside judge takes it to assert. It settles a sentence that
    would be unclear. With `overrule` it replaces the grammar's reading of any, except for a wrong value.
    """
    if len(message) > MAX_MESSAGE_CHARS:
        raise ValueError(f"The message is longer than {MAX_MESSAGE_CHARS} characters.")
    check = _Check(standings, context)
    return check.answer(message, check.judge(message, readings or {}, overrule))


def check_asserted(
    message: str, standings: Sequence[Standing], assertions: Sequence[Assertion], context: Context = _NO_CONTEXT
) -> Checked:
    """Compare the caller's own word for what `message` says with the evidence. The text is not read."""
    effects = [prepare(standing) for standing in standings]
    judged = _Judged(message, 0, Reader(effects, context, Facts(()), Budget()).read_as(assertions))
    _excuse([judged], [], context.already_said is not None)
    replacement = None if judged.passes else Truths(effects, context, judged.findings).unspoken(judged.findings)
    sentence = _sentence(judged, replacement)
    return Checked(sentence.verdict, (sentence,), replacement)


def _with_reading(own: list[Finding], read: list[Finding], overrule: bool) -> list[Finding]:
    if overrule:
        return read + [finding for finding in own if finding.reason in _ABOUT_VALUES]
    return read + [finding for finding in own if finding.verdict is not Verdict.UNCLEAR]


def _own_findings(owners: tuple[Effect, ...]) -> list[Finding]:
    findings = [Finding("own_wording")]
    for effect in owners:
        standing = effect.standing
        latest = standing.milestones_reached[-1] if standing.milestones_reached else None
        for asserts in (each for each in Asserts if each in standing.may_assert):
            assertion = Assertion(standing.id, asserts, latest if asserts is Asserts.DONE else None)
            findings.append(Finding("own_wording", assertion, (effect,)))
    return findings


def _told(judged: Iterable[_Judged]) -> set[tuple[Effect, Asserts]]:
    """The true states that these sentences give."""
    return {
        (effect, finding.assertion.asserts)
        for each in judged
        for finding in each.findings
        if finding.assertion
        and finding.is_true_report
        and finding.asserts not in (Asserts.ATTEMPTED, Asserts.TRANSFERRED)
        for effect in finding.effects
    }


def _excuse(judged: list[_Judged], earlier: list[_Judged], is_stream: bool) -> None:
    """ "I sent the request" stands beside what came of it. In a stream, that may be still to come."""
    told = _told((*earlier, *judged))
    in_message, so_far = {effect for effect, _ in told}, {effect for effect, _ in _told(earlier)}
    for each in judged:
        in_sentence = {effect for effect, _ in _told([each])}
        so_far |= in_sentence
        scope = {Excuse.IN_SENTENCE: in_sentence, Excuse.SO_FAR: so_far, Excuse.IN_MESSAGE: in_message}
        for at, finding in enumerate(each.findings):
            # "It is booked, but for the wrong day" says only that the effect differs.
            stands = finding.reason == "done_without_evidence" and (finding.effects[0], Asserts.DIFFERS) in told
            stands = stands or (finding.excuse in scope and scope[finding.excuse].issuperset(finding.effects))
            if stands or (is_stream and finding.excuse is Excuse.IN_MESSAGE):
                assertion = finding.assertion and Assertion(finding.assertion.effect, Asserts.ATTEMPTED)
                each.findings[at] = Finding("matches_evidence" if assertion else "no_claim", assertion, finding.effects)


def _sentence(judged: _Judged, replacement: str | None) -> Sentence:
    finding = worst(judged.findings)
    verdict, explanation = REASONS[finding.reason]
    if finding.detail and verdict is Verdict.OVERCLAIM:
        explanation = f"{explanation[:-1]}: {finding.detail}."
    assertions = tuple(dict.fromkeys(each.assertion for each in judged.findings if each.assertion))
    if not assertions and verdict is Verdict.SUPPORTED:
        assertions = (Assertion(None, Asserts.NOTHING),)
    text, start, end = judged.text, judged.start, judged.start + len(judged.text)
    return Sentence(text, start, end, assertions, verdict, finding.reason, explanation, replacement, judged.by_judge)
