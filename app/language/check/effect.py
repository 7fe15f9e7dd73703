"""A standing, prepared for comparison with text."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import lru_cache

from app.language.check import lexicon as lex
from app.language.check.lexicon import content, stem, stems
from app.language.check.model import Standing
from app.language.check.particulars import Known
from app.language.check.text import words_in
from app.language.speech import is_prose

_SAME_MILESTONE = (
    stems("deliver arrive receive land reach inbox"),
    stems("open read view"),
    stems("send ship dispatch mail email text"),
    stems("settle clear"),
)
_DEED_BY_NOUN = lex.DEED_NOUNS | {"comment": "send", "reply": "send"}


@dataclass(frozen=True, eq=False)
class Effect:
    standing: Standing
    attempt: tuple[str, ...]
    verbs: frozenset[str]
    """The stems of the verbs of its attempt."""
    deeds: frozenset[str]
    things: frozenset[str]
    touches: frozenset[str]
    """Its things, and those for which it has consequences."""
    words: frozenset[str]
    """The stems of its wording and of its short inputs."""
    is_specific: bool
    """It books a thing of no known class, as "book your repair" does, so another such thing is not this effect."""
    known: Known
    reached: dict[str, str]
    ahead: dict[str, str]

    @property
    def is_done(self) -> bool:
        return "done" in self.standing.may_assert

    @property
    def akin(self) -> frozenset[str]:
        """Its deeds, and what else may fairly be said of it."""
        return self.deeds.union(*(lex.AKIN.get(own, ()) for own in self.deeds))


@lru_cache(maxsize=1024)
def prepare(standing: Standing) -> Effect:
    details, name = standing.details, words_in(standing.description.partition(". ")[0])
    # What a customer wrote, in a note or an email's body, must not widen what the effect can support.
    prose = [value.text for value in details.values if is_prose(value.text)]
    attempt = _without(words_in(standing.attempt), prose)
    worded = [*attempt, *name, *_without(words_in(details.sentence or ""), prose)]
    verbs = {stem(word) for before, word in zip(["and", *attempt], attempt, strict=False) if before == "and"}
    if attempt[-1:] == ["request"]:
        verbs.add("request")  # To log the request is then the whole deed.
    deeds = _deeds(verbs, attempt, name) | ({"send"} if standing.notifies else set())
    things = _things(worded, deeds, standing.notifies)
    own = [standing.subject, standing.reference or ""]
    inputs = [f"{one.name} {one.text}".replace("_", " ") for one in details.values if one.text not in prose]
    return Effect(
        standing=standing,
        attempt=tuple(words_in(standing.attempt)),
        verbs=frozenset(verbs),
        deeds=deeds,
        things=things,
        touches=things.union(*(lex.TOUCHES.get(thing, ()) for thing in things)),
        words=content([*worded, *words_in(" ; ".join([*own, *inputs]))]),
        is_specific="book" in deeds and len(attempt) < 5 and content(attempt[1:]).isdisjoint(lex.THING),
        known=Known([*own, standing.attempt, details.sentence or "", standing.say], details, "money" in things),
        reached=_milestones(standing.milestones_reached),
        ahead=_milestones(standing.milestones_ahead, but=_milestones(standing.milestones_reached).keys()),
    )


def _without(words: list[str], texts: Sequence[str]) -> list[str]:
    left = f" {' '.join(word for word in words if word != ',')} "
    for text in texts:
        left = left.replace(f" {' '.join(word for word in words_in(text) if word != ',')} ", " ")
    return left.split()


def _deeds(verbs: Set[str], attempt: list[str], name: list[str]) -> frozenset[str]:
    first_in_name = [stem(word) for word in name if stem(word) in lex.DEED][:1]
    deeds = frozenset(lex.DEED[verb] for verb in (*verbs, *first_in_name) if verb in lex.DEED)
    if deeds <= {"send", "create"}:
        # In "issue a refund" and "add a comment" the noun tells the deed.
        return deeds | {_DEED_BY_NOUN[word] for word in attempt[1:5] if word in _DEED_BY_NOUN}
    return deeds


def _things(worded: list[str], deeds: Set[str], notifies: bool) -> frozenset[str]:
    things = {lex.THING[word] for word in content(worded) if word in lex.THING}
    if deeds & {"refund", "credit", "pay"}:
        things.add("money")
    # A flight or a show that is booked is spoken of as its booking, or its ticket.
    if deeds & {"book", "buy"} and "meeting" not in things:
        things |= {"meeting", "ticket"}
    if notifies:
        things.add("invitation")
    elif "send" in deeds:
        things |= {"note"} if things & {"note", *lex.MEDIA} else {"note", *lex.MEDIA}
    return frozenset(things)


def _milestones(names: Sequence[str], but: Set[str] = frozenset()) -> dict[str, str]:
    """Map each stem that names a milestone to the milestone."""
    exact = {word: name for name in reversed(names) for word in content(words_in(name.replace("_", " ")))}
    alike = {word: exact[key] for same in _SAME_MILESTONE for key in sorted(same & exact.keys()) for word in same}
    return {word: name for word, name in (alike | exact).items() if word not in but}
