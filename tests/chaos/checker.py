"""Holds the gateway's answers to the provider's own record. Pure, and shares no code with the gateway."""

from collections import Counter
from typing import NamedTuple

from tests.chaos.checks import claims, gates, people, writes
from tests.chaos.checks.facts import Facts

EXPECTED_CODES = (None, 200, 202, 404, 409, 503)
"""A 404 is reported as a lost effect."""


class Violation(NamedTuple):
    kind: str
    detail: str


def _errors(facts):
    odd = Counter((call.verb, call.code) for call in facts.history.calls if not _is_expected(call))
    yield from (f"{count} answers to {verb} had the code {code}" for (verb, code), count in odd.items())
    yield from facts.history.errors


def _is_expected(call):
    # An edit of the config can take an action's name away.
    return call.code in EXPECTED_CODES or (call.code == 422 and call.sent_nothing)


def _missing_faults(facts):
    history = facts.history
    for name, least in history.required.items():
        if history.happened[name] < least:
            yield f"{name}: {history.happened[name]}, where {least} were needed"


CHECKS = {
    "duplicate write": writes.duplicate_writes,
    "false confirmed": claims.false_confirmations,
    "wrong twin": claims.wrong_twins,
    "missed reversal": claims.missed_reversals,
    "false safe_to_retry": claims.false_failures,
    "false sent nothing": claims.false_sent_nothing,
    "lost effect": writes.lost_effects,
    "lost write": writes.lost_writes,
    "abandoned effect": people.abandoned_effects,
    "unheard bad news": people.unheard_bad_news,
    "false alarm": claims.false_alarms,
    "gate bypassed": gates.bypassed_gates,
    "budget overspent": gates.overspent_budgets,
    "error": _errors,
    "too few faults": _missing_faults,
}


def violations(history):
    facts = Facts(history)
    return [Violation(kind, detail) for kind, check in CHECKS.items() for detail in dict.fromkeys(check(facts))]
