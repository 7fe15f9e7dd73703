"""The true words that take the place of a stopped sentence."""

import re
from collections.abc import Sequence, Set
from functools import cache

from app.language.catalog import stock
from app.language.check import lexicon as lex
from app.language.check.compare import BY_FACTS, Finding
from app.language.check.effect import Effect
from app.language.check.model import MAX_MESSAGE_CHARS, Context, Verdict
from app.language.check.predicate import predicate
from app.language.check.text import split_sentences, words_in
from app.language.check.wording import key_of, true_words
from app.language.sentences_stock import Line

_JOINT = re.compile(r",? (?:and|but) (?=(?:I|we|you|your|the|our)\b)|; | — ")
_LEANS_ON_ITS_NEIGHBOUR = lex.wordset("it that this they them so if once when unless until")


def independent_parts(sentence: str) -> list[str]:
    """The statements that a sentence joins with "and" or "but", each as a sentence, if it makes sense alone."""
    parts = [part.strip(" .!") for part in _JOINT.split(sentence)]
    if len(parts) < 2 or "?" in sentence or not _LEANS_ON_ITS_NEIGHBOUR.isdisjoint(words_in(sentence)[:1]):
        return []
    whole = []
    for part in parts:
        words = words_in(part)
        found = predicate(words)
        if found and found.subject and _LEANS_ON_ITS_NEIGHBOUR.isdisjoint(words) and part.count("*") % 4 == 0:
            whole.append(f"{part[0].upper()}{part[1:]}.")
    return whole


class Truths:
    """Gives out the gateway's sentences for one reply, and remembers which the customer has had."""

    def __init__(self, effects: Sequence[Effect], context: Context, findings: Sequence[Finding]) -> None:
        """`findings` are those of the whole reply."""
        self._effects, self._context = effects, context
        self._streamed = f" {key_of(context.already_said or '')} "
        self._given: set[str] = set()
        self._spoken: set[str] = set()
        self._last, self._room = "", MAX_MESSAGE_CHARS
        self._true_words, self._is_unheard = cache(true_words), cache(self._is_not_streamed)
        self._otherwise = [stock(Line.CANNOT_CONFIRM, context.language)]
        # Beside any report, "I can't confirm that" would seem to take the report back.
        if any(one is BY_FACTS or one.is_true_report or self._says([one]) for one in findings):
            self._spoken = {key_of(stock(Line.CANNOT_CONFIRM, tag)) for tag in (context.language, "en")}
            self._otherwise = []

    def _says(self, findings: list[Finding]) -> list[str]:
        """The `say` of every effect that a sentence speaks of, so that replacing it loses none of its true clauses."""
        says: dict[str, None] = {}
        for finding in dict.fromkeys(findings):
            if finding.reason == "transfer_not_accepted" and self._context.handoff_say:
                says[self._context.handoff_say] = None
            elif finding.effects or finding.verdict is Verdict.UNCLEAR:
                says |= dict.fromkeys(map(self._true_words, finding.effects or self._effects))
        return list(filter(None, says))

    def _is_not_streamed(self, say: str) -> bool:
        return say not in (self._context.already_said or "") and f" {key_of(say)} " not in self._streamed

    def _take(self, findings: list[Finding], but: Set[str] = frozenset()) -> list[str]:
        """As many as there is room for, so that an answer grows in line with its request."""
        taken = []
        for say in (self._says(findings) or self._otherwise) if self._room > 100 else ():
            if say not in but and len(say) < self._room and self._is_unheard(say):
                taken.append(say)
                self._room -= len(say) + 1
        return taken

    def replacement(self, findings: list[Finding]) -> str:
        """For one sentence alone. In a stream each is spoken as it comes, so none is repeated."""
        return " ".join(self._take(findings)) if self._context.already_said is None else self.unspoken(findings)

    def unspoken(self, findings: list[Finding]) -> str:
        self._given.update(says := self._take(findings, but=self._given))
        return " ".join(filter(None, map(self._rest_of, says)))

    def _rest_of(self, say: str) -> str:
        """A `say` is cut short only straight after its beginning. Later, its "that" would point elsewhere."""
        sentences = split_sentences(say)
        keys = [key_of(text) for text in sentences]
        if self._spoken.issuperset(keys):
            return ""
        rest = sentences[keys.index(self._last) + 1 :] if self._last in keys and keys[0] in self._spoken else [say]
        self._spoken.update(keys)
        self._last = keys[-1]
        return " ".join(rest)

    def spoke(self, sentences: Sequence[str]) -> None:
        self._last = key_of(sentences[-1]) if sentences else self._last

    def is_new(self, sentence: str) -> bool:
        """Whether the reply lacks this sentence of the gateway's so far. From now on it has it."""
        is_new = (key := key_of(sentence)) not in self._spoken
        self._spoken.add(key)
        return is_new
