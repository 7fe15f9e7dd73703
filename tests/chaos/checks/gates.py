"""No write reaches the provider past a gate that should have held it."""

from collections import defaultdict

from tests.chaos.checks.facts import has_failed
from tests.chaos.checks.writes import settled_before_an_edit
from tests.chaos.history import DELETE, NEVER, PAY, SPEND


def bypassed_gates(facts):
    for write in facts.history.writes:
        if effect := facts.final.get(write.effect):
            request = facts.request_of(effect.id)
            for gate, is_bypassed in _GATES.items():
                if is_bypassed(facts, write, effect, request):
                    yield f"{effect.id} was sent past its gate: {gate}"


def _after(facts, write, _effect, request):
    earlier = [facts.final.get(name) for name in request.get("after", ())]
    return not all(one and facts.could_be_confirmed(one, write.at) for one in earlier)


def _before(facts, write, effect, _request):
    """The last read of the order must have passed, and must have come after every wait."""
    if write.kind != DELETE:
        return False
    reads = [read for read in facts.reads[effect.id] if read.shown in ("open", "closed") and read.at <= write.at]
    waits = [call.asked_at for call in facts.acted(effect.id, "approve", write.at)[:1]]
    waits += [one.at for one in facts.arrived[effect.id] if one.at < write.at]
    since = max([write.at - facts.limits.transit, *waits])
    # Two replicas may read at once, and either may then win the right to send.
    return not any(read.shown == "open" and read.at >= since for read in reads)


def _approval(facts, write, effect, request):
    is_needed = request.get("input", {}).get("amount", 0) > facts.limits.approval_above
    if write.kind == PAY and request.get("allow_duplicate"):
        asked_at = min(call.asked_at for call in facts.submits_of(effect.id))
        firsts = (one for one in facts.all_applied if one.wish == write.wish and one.at < asked_at)
        is_needed = any(
            one.effect in facts.sound
            and not facts.acted(one.effect, "resolve")
            and (request.get("second_of") == one.effect or not settled_before_an_edit(facts, one, write))
            for one in firsts
        )
    return is_needed and not any(
        call.who != effect.submitted_by for call in facts.acted(effect.id, "approve", write.at)
    )


def _pause(facts, write, _effect, request):
    action = request.get("action")
    for pause in facts.acted(action, "pause"):
        # A resume that got no answer may take effect at any time.
        resumes = [
            call.asked_at for call in facts.acted(action, "resume") if call.code != 200 or call.at > pause.asked_at
        ]
        if pause.code == 200 and pause.at + facts.limits.transit < write.at < min(resumes, default=NEVER):
            return True
    return False


_GATES = {"after": _after, "before": _before, "approval": _approval, "pause": _pause}


def overspent_budgets(facts):
    """An amount is reserved before its write arrives, so the window here is shorter by the longest transit."""
    spent, limits = defaultdict(list), facts.limits
    for write in facts.all_applied:
        if write.kind != SPEND or not (values := facts.request_of(write.effect).get("input")):
            continue
        spent[values["purse"]].append((write, values["amount"]))
        total = sum(
            amount
            for one, amount in spent[values["purse"]]
            if one.at > write.at - limits.budget_per + limits.transit
            and not _was_given_back(facts, one, write.at)
            # One that was let past the budget may have been reserved later, and have arrived first.
            and not (one.at > write.at - limits.transit and _may_exceed(facts, one))
        )
        if total > limits.budget and not _may_exceed(facts, write):
            yield f"{write.effect} took {values['purse']} to {total}, over its budget of {limits.budget}"


def _may_exceed(facts, write):
    """After an edit of the config, the budget has `over: approval`."""
    is_edited = any(call.edition for call in facts.submits_of(write.effect))
    return is_edited and bool(facts.acted(write.effect, "approve", write.at))


def _was_given_back(facts, write, at):
    return has_failed(write, at) or bool(facts.acted(write.effect, "resolve", at, outcome="did_not_happen"))
