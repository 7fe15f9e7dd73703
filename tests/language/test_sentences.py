"""The permitted-claim table: every state has language, and none claims more than its status allows."""

import itertools
import re

import pytest

from app.core.claims import TABLE
from app.core.effect import Cause, Difference, Effect, Handoff, HandoffState, Intent, Reason, Status
from app.core.words import Words
from app.views import brief
from app.views.claim import claim_of
from tests.support.paths import ROOT

# Written out apart from the code's table, so that a slip in either shows.
CONTRACT = {
    "awaiting_approval": ("not_started", "waiting", False),
    "queued": ("not_started", "waiting", False),
    "sending": ("unresolved", "attempted unknown", False),
    "unknown": ("unresolved", "attempted unknown", False),
    "pending": ("submitted", "attempted submitted unknown", False),
    "acknowledged": ("submitted", "attempted submitted unknown", False),
    "confirmed": ("confirmed", "done", False),
    "rejected": ("contradicted", "attempted failed", True),
    "canceled": ("not_sent", "failed", True),
    "superseded": ("superseded", "attempted", False),
    "provider_failed": ("contradicted", "attempted failed", False),
    "mismatch": ("contradicted", "attempted differs", False),
    "changed_later": ("contradicted", "attempted differs", False),
    "record_missing": ("contradicted", "attempted unknown", False),
    "operator_did_not_happen": ("contradicted", "attempted failed", True),
}
PLAIN = Words(attempt="book your visit")
FULL = Words(attempt="book your visit", follow_up="We'll text you the result.", recovery="I can try another day.")
HANDOFFS = [None, *(Handoff(state=state, cause=Cause.AGENT, requested_at=0) for state in HandoffState)]


def effect_in(status, reason, words=PLAIN, **state):
    names = ("id", "tenant", "idempotency_key", "fingerprint", "action", "definition", "connection", "submitted_by")
    intent = Intent(**dict.fromkeys(names, "x"), created_at=0, input={}, words=words)
    return Effect(intent=intent, status=status, reason=reason, **state)


def test_every_status_and_every_reason_has_a_row():
    assert {status for status, _ in TABLE} == set(Status)
    assert {reason for _, reason in TABLE} == set(Reason)


@pytest.mark.parametrize(("status", "reason"), TABLE)
def test_a_row_claims_what_the_contract_allows(status, reason):
    claim = claim_of(effect_in(status, reason))
    expected = CONTRACT[reason if status == "contradicted" else status]
    assert (claim["class"], " ".join(claim["may_assert"]), claim["safe_to_retry"]) == expected


@pytest.mark.parametrize(("status", "reason"), TABLE)
def test_every_state_has_one_or_two_plain_sentences_that_promise_only_what_it_backs(status, reason):
    details = [None, "HTTP 503 from upstream", "The slot is gone. Try again later."]
    for words, handoff, detail, read_at in itertools.product((PLAIN, FULL), HANDOFFS, details, (None, 5)):
        mismatches = (Difference("start", 1, 2, "start time"),) if reason == "mismatch" else ()
        effect = effect_in(
            status,
            reason,
            words,
            handoff=handoff,
            detail=detail,
            read_at=read_at,
            reference="R42",
            mismatches=mismatches,
        )
        claim = claim_of(effect)
        say = claim["say"]
        assert "book your visit" in say and say.endswith(".") and 1 <= len(re.findall(r"\.(?: |$)", say)) <= 2, say
        assert not re.search(r"[{}_]|503|None|  ", say), say
        assert ("R42" in say) == (reason == "read_matched")
        owned = handoff is not None and handoff.state == "accepted" and status != "confirmed"
        assert ("has accepted your case" in say) == (claim["class"] == "transferred") == owned
        assert ("transferred" in claim["may_assert"]) == owned
        assert "checking" not in say or read_at is not None
        assert "another day" not in say or "failed" in claim["may_assert"]
        assert brief.known(effect)


def test_the_docs_name_every_status_and_reason():
    page = (ROOT / "docs" / "api.md").read_text()
    assert [word for word in (*Status, *Reason) if f"`{word}`" not in page] == []
