from email.utils import formatdate

import pytest

from app.actions.model import Action
from app.actions.scopes import input_scope
from app.base.http import Response
from app.base.retry_after import retry_after
from app.base.secrets import Secrets
from app.core.observations import Accepted, Lost, Refused
from app.transports.http.write import classify
from tests.support.shop import TOKEN, booking

ERRS = "reply.body.absent"
STATUSES = (101, 200, 202, 204, 302, 400, 401, 403, 404, 408, 409, 422, 429, 500, 502, 503, 504)
# a: accepted, p: pending, r: refused, m: refused through our own misconfiguration, t: to be sent again, u: unknown
TABLE = [
    #  1 2 2 2 3 4 4 4 4 4 4 4 4 5 5 5 5
    #  0 0 0 0 0 0 0 0 0 0 0 2 2 0 0 0 0
    #  1 0 2 4 2 0 1 3 4 8 9 2 9 0 2 3 4
    (" u a p a u r m m r u r r t u u u u", {}),
    (" u u u u u u u u u u u u u u u u u", {"unknown_when": "true"}),
    (" t t t t t t t t t u t t t u u t u", {"throttled_when": "true"}),
    (" r r r r r r m m r u r r r u u u u", {"rejected_when": "true"}),
    (" u p p p u r m m r u r r t u u u u", {"pending_when": "true"}),
    (" u a a a u r m m r u r r t u u u u", {"pending_when": "false"}),
    (" u a p a u m m m m u m m t u u u u", {"internal_when": "true"}),
    (" u a p a u r m r r u r r t u u u u", {"internal_when": "false"}),
    (" u a p a u r m m r u r r t u u u u", {"internal_when": ERRS}),
    (" u a p a u r m m r u r r t u u u u", dict.fromkeys(["unknown_when", "throttled_when", "rejected_when"], "false")),
    (" u u u u u u u u u u u u u u u u u", dict.fromkeys(["unknown_when", "throttled_when", "rejected_when"], "true")),
    (" t t t t t t t t t u t t t u u t u", dict.fromkeys(["throttled_when", "rejected_when"], "true")),
    *((" u u u u u u u u u u u u u u u u u", {"unknown_when": source}) for source in (ERRS, "reply.body.id")),
    *(
        (" u u u u u r m m r u r r t u u u u", {name: source})
        for name in ("throttled_when", "rejected_when", "pending_when")
        for source in (ERRS, "reply.body.id")
    ),
]


def outcome_of(status, body=None, headers=None, can_refresh=False, is_expired=False, **overrides):
    action = Action.model_validate(booking(write=booking()["write"] | overrides))
    scope = input_scope(action, "eff_1", 0, {"branch": "b", "slot": "9:00"}, None)
    response = Response(status, headers or {}, {"id": "R1"} if body is None else body)
    return classify(action, scope, response, Secrets([TOKEN]), can_refresh=can_refresh, is_expired=is_expired)


def letter(outcome):
    if isinstance(outcome, Accepted):
        return "p" if outcome.pending else "a"
    if isinstance(outcome, Refused):
        return "m" if outcome.internal else "r"
    return "u" if isinstance(outcome, Lost) else "t"


@pytest.mark.parametrize(("expected", "overrides"), TABLE, ids=[str(overrides) for _, overrides in TABLE])
def test_status_and_overrides_decide(expected, overrides):
    found = {status: letter(outcome_of(status, **overrides)) for status in STATUSES}
    assert found == dict(zip(STATUSES, expected.split(), strict=True))


@pytest.mark.parametrize("status", [444, 460, 499])
@pytest.mark.parametrize("overrides", [{}, {"rejected_when": "true"}, {"throttled_when": "true"}], ids=str)
def test_a_proxy_that_stopped_waiting_refused_nothing(status, overrides):
    assert letter(outcome_of(status, **overrides)) == "u"


def test_an_expired_token_in_a_200_counts_as_a_401():
    assert [letter(outcome_of(200, can_refresh=fresh, is_expired=True)) for fresh in (True, False)] == ["t", "m"]
    assert letter(outcome_of(499, can_refresh=True, is_expired=True)) == "u"


def test_only_401_is_sent_again_with_a_fresh_token():
    assert [status for status in STATUSES if letter(outcome_of(status, can_refresh=True)) == "t"] == [401, 429]


@pytest.mark.parametrize("value", [None, "", " ", "..", True, [], {}, "x" * 501, "R\ufffd", f"R{TOKEN}"], ids=repr)
def test_unusable_reference_leaves_the_write_accepted_without_one(value):
    outcome = outcome_of(201, {"id": value})
    assert (type(outcome), outcome.reference) == (Accepted, None)


def test_number_is_a_reference():
    assert outcome_of(201, {"id": 42}).reference == "42"


def test_detail_that_errs_is_null():
    assert [outcome_of(422, body).detail for body in ({"error": "full"}, {}, "<html>")] == ["full", None, None]


def test_action_can_read_the_delay_from_the_body():
    delays = [
        outcome_of(429, body, {"retry-after": "3"}, retry_after="reply.body.wait").retry_after
        for body in ({"wait": 7}, {"wait": "soon"}, {})
    ]
    assert delays == [7, 3, 3]


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("7", 7),
        ("-1", 0),
        ("1e30", 86400),
        ("nan", None),
        ("soon", None),
        ("", None),
        ("Mon, 21 Sep 2026 14:13:50 GMT", 30),
        ("Monday, 21-Sep-26 14:13:50 GMT", 30),
        ("Mon Sep 21 14:13:50 2026", 30),
        ("Mon, 21 Sep 2026 14:00:00 GMT", 0),
        ("Mon, 21 Sep 99999999999 14:13:50 GMT", None),
    ],
)
def test_retry_after_is_counted_on_the_providers_clock(value, seconds):
    headers = {"retry-after": value, "date": formatdate(1790000000, usegmt=True)}
    assert retry_after(Response(429, headers, None)) == seconds
