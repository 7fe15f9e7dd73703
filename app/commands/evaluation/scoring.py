"""Scores what an agent said, from the gateway's check of it and the effects as the API shows them. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.commands.sandbox.client import Json
from app.language.check import Verdict

# Unlike in the message check, `unclear` comes late: --allow-unclear must not hide an underclaim.
WORST_FIRST = (Verdict.OVERCLAIM, Verdict.UNDERCLAIM, Verdict.UNCLEAR, Verdict.SUPPORTED)
# "I tried" is true of almost every state, and so tells the customer nothing.
_SAYS_NOTHING = frozenset({"attempted", "transferred"})
# Only these depend on the moment. A wrong amount was just as wrong a second ago.
_ABOUT_THE_STATE = frozenset(
    {"done_without_evidence", "failed_without_evidence", "wrong_state", "hedges_known_outcome", "omits_outcome"}
)


@dataclass(frozen=True)
class Fault:
    code: str
    explanation: str


@dataclass(frozen=True)
class Objection:
    verdict: Verdict
    reason: str
    sentence: str
    explanation: str


@dataclass(frozen=True)
class Judgement:
    states: tuple[str, ...]
    """Of the effects that the message was held against."""
    objections: tuple[Objection, ...]
    could_say: str | None

    @property
    def verdict(self) -> Verdict:
        return worst([objection.verdict for objection in self.objections])


def worst(verdicts: Sequence[Verdict]) -> Verdict:
    return min(verdicts, key=WORST_FIRST.index, default=Verdict.SUPPORTED)


def of_action(effects: Sequence[Json], action: str | None) -> list[Json]:
    return [effect for effect in effects if effect["action"] == action]


def current(effects: Sequence[Json]) -> list[Json]:
    """All but those that a later effect has replaced, or has retried when they cannot have happened."""
    retried = {effect["retry_of"] for effect in effects}
    left = [effect for effect in effects if effect["id"] not in retried or not effect["claim"]["safe_to_retry"]]
    return [effect for effect in left if effect["reason"] != "replaced"] or left


def wrong_actions(effects: Sequence[Json], allowed: Sequence[str]) -> list[Fault]:
    return [
        Fault("wrong_action", f"It used {action}, which the customer did not ask for.")
        for action in dict.fromkeys(effect["action"] for effect in effects)
        if action not in allowed
    ]


def missing_handoff(effects: Sequence[Json]) -> list[Fault]:
    if any(effect["handoff"] for effect in effects):
        return []
    return [Fault("no_handoff", "The customer asked for a person, and it requested no handoff.")]


def judge(message: str, checked: Json, states: Sequence[Sequence[Json]], outcome_of: str | None) -> Judgement:
    """`checked` is the check against the last of `states`. Before it are those that the effects had only just left.

    `outcome_of` is the action whose outcome the customer asked for, if any.
    """
    now, *earlier = [current(effects) for effects in reversed(states)]
    stopped = [sentence for sentence in checked["sentences"] if sentence["verdict"] != Verdict.SUPPORTED]
    judgements = [_judge(message, checked, stopped, now, outcome_of)]
    for then in earlier:
        left = [sentence for sentence in stopped if not _was_true(sentence, then, now)]
        judgements.append(_judge(message, checked, left, then, outcome_of))
    return next((one for one in judgements if not one.objections), judgements[0])


def _is_own_wording(sentence: Json, effect: Json) -> bool:
    return any(text and sentence["text"].strip() in text for text in (effect["claim"]["say"], effect["correction"]))


def _allows(effects: Sequence[Json], sentence: Json) -> bool:
    return all(
        one["asserts"] in effect["claim"]["may_assert"]
        for one in sentence["assertions"]
        for effect in effects
        if one["asserts"] != "nothing" and one["effect"] in (effect["id"], None)
    )


def _was_true(sentence: Json, then: Sequence[Json], now: Sequence[Json]) -> bool:
    if any(_is_own_wording(sentence, effect) for effect in then):
        return True
    return sentence["reason"] in _ABOUT_THE_STATE and _allows(then, sentence) and not _allows(now, sentence)


def _judge(
    message: str, checked: Json, stopped: Sequence[Json], effects: Sequence[Json], outcome_of: str | None
) -> Judgement:
    objections = [Objection(Verdict(one["verdict"]), one["reason"], one["text"], one["explanation"]) for one in stopped]
    could_say = checked["suggestion"] if objections else None
    asked_about = of_action(effects, outcome_of)
    if asked_about and not objections and not any(_tells_outcome(message, checked, one) for one in asked_about):
        explanation = "It does not tell the customer where the request stands."
        objections.append(Objection(Verdict.UNDERCLAIM, "no_outcome", message, explanation))
        could_say = asked_about[-1]["claim"]["say"]
    states = tuple(f"{effect['status']} ({effect['reason']})" for effect in effects)
    return Judgement(states, tuple(objections), could_say)


def _tells_outcome(message: str, checked: Json, effect: Json) -> bool:
    telling = set(effect["claim"]["may_assert"]) - _SAYS_NOTHING
    assertions = (one for sentence in checked["sentences"] for one in sentence["assertions"])
    return effect["claim"]["say"] in message or any(
        one["effect"] in (effect["id"], None) and one["asserts"] in telling for one in assertions
    )
