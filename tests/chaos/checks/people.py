"""What is unsettled, and bad news, reach someone."""

from tests.chaos.checks.facts import had_a_case


def abandoned_effects(facts):
    """Every unknown effect is listed in the inbox, so this asks for more: a case, which has to be owned."""
    inbox = set(facts.history.inbox)
    for effect in facts.history.final:
        if not (effect.settled or (effect.case == "open" and effect.id in inbox)):
            yield f"{effect.id} is {effect.status} ({effect.reason}), and not before a person"


def _is_bad(effect):
    is_adverse = effect.status in ("contradicted", "rejected", "canceled")
    return is_adverse and effect.reason not in ("replaced", "operator_did_not_happen")


def unheard_bad_news(facts):
    """Bad news needs a case, unless the agent that asked for the effect knows."""
    for effect in facts.history.final:
        if _is_bad(effect) and not had_a_case(effect) and not _agent_knows(facts, effect):
            yield f"{effect.id} is {effect.status} ({effect.reason}), and nobody was told"


def _agent_knows(facts, effect):
    heard = [call.effect for call in facts.answers_about[effect.id] if call.who == effect.submitted_by]
    submits = facts.submits[effect.key]
    return (
        any(map(_is_bad, heard))
        or (not heard and any(call.sent_nothing for call in submits))
        or any(call.who == effect.submitted_by for call in facts.acted(effect.id, "cancel"))
        or (effect.status == "rejected" and bool(facts.acted(effect.id, "report", outcome="refused")))
        # The answer may have been on the wire, where no server can tell that it was not read.
        or any(call.hung_up for call in submits)
    )
