"""Which buttons an effect's page offers, and what pressing one does."""

from collections.abc import Callable

from app.base.errors import Refusal, conflict
from app.base.values import fingerprint
from app.config.model import Key
from app.core import decisions
from app.core.effect import Effect, Reason, Status
from app.engine.outbound import Outbound
from app.interfaces.console.notices import Notice
from app.interfaces.console.timeline import CHECKS, ENTRIES_PER_PAGE, timeline
from app.interfaces.console.visit import Visit
from app.interfaces.errors import Problem
from app.transports.values import MAX_REFERENCE_CHARS
from app.views import brief

SETTLE_WAIT_SECONDS = 1.5

_JUDGEMENTS = ("resolve", "close", "pick")
_UNCHECKED = "Could not reach the provider, or could not use its answer, so nothing was learnt. The cause:"


def stamp(effect: Effect) -> str:
    """Changes when what an operator would decide on does. The version would change with every fruitless read."""
    handoff = effect.handoff
    return fingerprint(
        effect.status,
        effect.reason,
        effect.reference,
        effect.milestone,
        sorted(effect.candidates),
        [(one.field, one.observed) for one in effect.mismatches],
        effect.correction_owed,
        effect.doubled_by,
        effect.approval and [effect.approval.summary, effect.approval.budgets],
        handoff and [handoff.state, handoff.owner, handoff.note, handoff.requested_at],
    )


def offered(effect: Effect, caller: Key, now: float) -> set[str]:
    """Each decision is tried and thrown away, so the buttons cannot drift from the rules."""
    if not caller.may_use(effect.intent.action):
        return set()
    by = caller.name
    trials: dict[str, Callable[[], object]] = {
        "approve": lambda: decisions.approve(effect, by, None, now),
        "deny": lambda: decisions.deny(effect, by, None, now),
        "cancel": lambda: decisions.withdraw(effect, by, None),
        "handoff": lambda: not effect.open_handoff and decisions.request_owner(effect, by, None, now),
        "accept": lambda: decisions.accept(effect, by, now),
        "release": lambda: decisions.release(effect, by, None, now),
        "close": lambda: decisions.close(effect, by, "", now),
        "resolve": lambda: decisions.resolve(effect, True, by, "", now),
        "pick": lambda: decisions.pick(effect, "", None, by, None, now),
        "recheck": lambda: effect.can_check,
    }
    return {act for act, trial in trials.items() if succeeds(trial)}


def succeeds(trial: Callable[[], object]) -> bool:
    try:
        return bool(trial())
    except Refusal:
        return False


def required(value: str, complaint: str) -> str:
    if not value:
        raise Problem(422, "invalid_request", complaint)
    return value


async def perform(visit: Visit, effect: Effect) -> Notice:
    """Carry out the form's act, and say what came of it."""
    gateway, caller, act, note = visit.gateway, visit.caller, visit.form.get("act", ""), visit.text("note")
    acts = gateway.acts
    await acts.open(caller, effect.id)
    # "It did not happen", said of a page from before a read confirmed it, would invite a second write.
    is_judgement = act in _JUDGEMENTS or (act == "approve" and effect.status is Status.AWAITING_APPROVAL)
    if is_judgement and visit.form.get("seen") != stamp(effect):
        raise conflict("changed", "The effect changed after you opened it, so nothing was done. Look at it again.")
    match act:
        case "approve":
            await acts.approve(caller, effect.id, note or None)
            return _approved(await gateway.effects.get(caller, effect.id, SETTLE_WAIT_SECONDS))
        case "deny":
            await acts.deny(caller, effect.id, note or None)
            return Notice("Denied. It will not be sent.")
        case "cancel":
            await acts.cancel(caller, effect.id, note or None)
            return Notice("Canceled. It will not be sent.")
        case "handoff":
            case = (await acts.request_handoff(caller, effect.id, note or None)).handoff
            owner = case and case.owner
            return Notice(f"A case is open, and {owner} holds it." if owner else "A case is open, with no owner yet.")
        case "accept":
            await acts.accept(caller, effect.id)
            return Notice("The case is yours.")
        case "release":
            await acts.release(caller, effect.id, note or None)
            return Notice("The case is back in its queue.")
        case "close":
            await acts.close(caller, effect.id, required(note, "Write a note that says how the case ended."))
            return Notice("The case is closed.")
        case "resolve":
            if (outcome := visit.form.get("outcome")) not in ("happened", "did_not_happen"):
                raise Problem(422, "invalid_request", "Choose whether it happened or did not happen.")
            note = required(note, "Write a note that says how you know.")
            return _with_open_case(
                "Your word is recorded.", await acts.resolve(caller, effect.id, outcome == "happened", note)
            )
        case "pick":
            reference = _picked(visit, effect)
            return _after_pick(await acts.pick(caller, effect.id, reference, note or None), reference)
        case "recheck":
            return await _recheck(visit, effect)
        case "replay":
            await Outbound(gateway, caller).replay(visit.text("delivery"))
            return Notice("The event is queued to be sent again.")
    raise Problem(400, "bad_act", "The form names nothing that the console can do.")


def _approved(effect: Effect) -> Notice:
    if effect.status is Status.AWAITING_APPROVAL:
        return Notice("You approved it, but it has not been sent: it needs another approval.", "doubt")
    if effect.status is Status.CANCELED or (effect.status is Status.QUEUED and effect.reason is not Reason.READY):
        return Notice(f"You approved it, but it has not been sent. {brief.why(effect)}", "doubt")
    return Notice("Approved.")


def _with_open_case(done: str, effect: Effect) -> Notice:
    if effect.correction_owed:
        return Notice(f"{done} The case stays open until the customer has been told.", "doubt")
    if effect.may_exist_twice and effect.open_handoff:
        return Notice(f"{done} It may exist twice, so the case stays open.", "doubt")
    return Notice(done)


def _after_pick(effect: Effect, reference: str) -> Notice:
    if effect.reference is None:
        kept = " The candidates are kept." if effect.candidates else ""
        return Notice(f"No record was found under {reference}, so the pick was undone.{kept}", "doubt")
    if effect.check_error:
        return Notice(f"Your pick is recorded. {_UNCHECKED} {effect.check_error}", "doubt")
    return _with_open_case(f"Your pick is recorded. {brief.why(effect)}", effect)


async def _recheck(visit: Visit, effect: Effect) -> Notice:
    after = await visit.gateway.acts.recheck(visit.caller, effect.id)
    entries, _ = await visit.gateway.effects.evidence(after, effect.events, ENTRIES_PER_PAGE)
    checks = [one for one in entries if one["type"] in CHECKS]
    if not checks:
        return Notice("Nothing was checked: the effect has no record that could be read now.", "doubt")
    if error := checks[-1]["data"].get("error"):
        return Notice(f"{_UNCHECKED} {error}", "doubt")
    return Notice(f"Checked. {timeline(checks[-1:])[0].title}.")


def _picked(visit: Visit, effect: Effect) -> str:
    """A candidate is named by its place, since a browser rewrites the line breaks in a value."""
    chosen = {str(at): one for at, one in enumerate(sorted(effect.candidates))}.get(visit.form.get("candidate", ""))
    typed = visit.text("reference", MAX_REFERENCE_CHARS)
    if chosen and typed and chosen != typed:
        raise Problem(422, "invalid_request", "You chose one record and typed another. Give only one.")
    return required(chosen or typed, "Choose a record, or type its reference.")
