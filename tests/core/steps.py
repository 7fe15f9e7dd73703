"""Takes one effect through the pure transitions, as the ledger would."""

from app.core import attempts, findings, queueing
from app.core.consequences import conclude
from app.core.effect import Intent, Rules
from app.core.observations import Finding

TOKEN = "token"
START = 0.5
"""Not 0, which is stored as no time at all."""


def queued(rules=None, **intent):
    names = dict.fromkeys(("id", "tenant", "idempotency_key", "fingerprint", "action", "definition", "connection"), "x")
    whole = Intent(**names, submitted_by="agent", created_at=START, input={}, rules=rules or Rules(), **intent)
    return conclude(None, queueing.recorded(whole), START).effect


def then(effect, change, now):
    return conclude(effect, change, now).effect


def sending(effect):
    return then(effect, attempts.begin(effect, attempts.Attempt(TOKEN, 1, {}), START), START)


def replied(effect, outcome, now):
    return then(effect, attempts.replied(effect, TOKEN, outcome, now), now)


def read(effect, result, now, **more):
    finding = Finding(result=result, started_at=now, under=effect.reference, evidence={}, **more)
    return then(effect, findings.checked(effect, finding, now), now)
