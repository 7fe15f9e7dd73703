"""What an effect's page shows, and what its buttons do."""

import base64
import json

import pytest

from tests.interfaces.console.support import HOSTILE, LIMITED, Cases, console_config, signed_in
from tests.support.gateway import eventually
from tests.support.http import Reply, Server
from tests.support.postgres import sql
from tests.support.shop import TOKEN


def test_an_approval_shows_the_very_request_that_is_then_sent(gateway, desk, cases):
    effect = cases.awaiting_approval(slot="x" * 5000 + " the end")
    page = desk.open(effect)
    assert page.acts == {"approve", "deny", "cancel", "handoff"} and cases.branch.writes == []

    after = desk.press(effect, "approve", note="Fine.\r\nGo on.")

    approval = gateway.until(effect, "confirmed")["approval"]
    (sent,) = cases.branch.writes
    assert " ".join(f"POST /{cases.branch.name}/records {json.dumps(sent, indent=2)}".split()) in page.text
    assert (approval["decided_by"], approval["note"]) == ("desk", "Fine.\nGo on.")
    assert "Approved by desk" in after.text and TOKEN not in page.reply.text + after.reply.text


def test_characters_that_hide_or_reorder_text_are_spelt_out_for_the_approver(desk, cases):
    text = desk.open(cases.awaiting_approval(slot="pay \u202e001\u200b é")).text

    assert '"slot": "pay \\u202e001\\u200b é"' in text


@pytest.mark.parametrize(("act", "reason"), [("deny", "denied"), ("cancel", "withdrawn")])
def test_a_denied_or_canceled_effect_is_never_sent(gateway, desk, cases, act, reason):
    effect = cases.awaiting_approval()

    page = desk.press(effect, act, note="Not ours.")

    assert gateway.get(effect)["reason"] == reason and cases.branch.writes == []
    assert f"Canceled: {reason} by desk" in page.text and not page.acts & {"approve", "deny", "cancel", "resolve"}


def test_a_key_is_not_offered_and_cannot_force_the_approval_of_its_own_effect(gateway, desk, cases):
    effect = cases.awaiting_approval(who="desk")
    page = desk.open(effect)

    forced = desk.submit(page.form("deny"), act="approve", note="Mine.")

    assert "approve" not in page.acts and "another operator must approve" in page.text
    assert forced.status == 403 and "cannot approve its own" in forced.text and "Mine." in forced.text
    assert gateway.get(effect)["status"] == "awaiting_approval"


def test_a_case_is_opened_accepted_by_one_and_released(gateway, desk, cases):
    effect, night = cases.unknown(), signed_in(gateway, "night-desk")
    assert desk.open(effect).acts == {"handoff", "resolve", "pick", "recheck"}
    assert desk.press(effect, "handoff", note="Ring them.").acts == {"accept", "resolve", "pick", "recheck"}
    too_slow = night.open(effect).form("accept")

    assert desk.press(effect, "accept").acts == {"release", "resolve", "pick", "recheck"}
    loser = night.submit(too_slow, act="accept")

    assert loser.status == 409 and "desk has already accepted" in loser.text and not loser.acts & {"accept", "release"}
    desk.press(effect, "release")
    assert gateway.get(effect)["handoff"]["state"] == "requested"


def test_a_case_says_what_is_known_and_what_the_agent_must_not_say(desk, cases):
    effect = cases.handed_off(note="She leaves at four.", customer={"contact": "dana@example.com"})
    claim = effect["claim"]

    text = desk.open(effect).text

    wanted = ["dana@example.com", "She leaves at four.", "Safe to retryNo", claim["say"], *claim["must_not_claim"]]
    assert [part for part in [*wanted, *effect["handoff"]["unknown"]] if part not in text] == []


@pytest.mark.parametrize(("outcome", "status"), [("happened", "confirmed"), ("did_not_happen", "contradicted")])
def test_a_resolution_is_marked_as_an_operators_word(gateway, desk, cases, outcome, status):
    effect = cases.handed_off()

    page = desk.press(effect, "resolve", outcome=outcome, note="Rang the depot.")

    assert gateway.get(effect)["status"] == status
    assert "This is an operator's word, not a read-back." in page.text and "Rang the depot." in page.text
    assert "Read-back matched" not in page.text


def test_a_confirmation_by_reading_is_not_marked_so(desk, cases):
    text = desk.open(cases.confirmed()).text

    assert "Read-back matched" in text and "operator's word" not in text.lower()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"outcome": "happened", "note": " \r\n"}, "Write a note"),
        ({"note": "Rang them."}, "Choose whether"),
        ({"outcome": "perhaps", "note": "Rang them."}, "Choose whether"),
        ({"outcome": "happened", "note": "a" * 4001}, "The limit is 4,000"),
        ({"outcome": "happened", "note": "Rang\0"}, "NUL"),
    ],
)
def test_a_refused_resolution_names_the_cause_and_keeps_the_note(gateway, desk, cases, fields, cause):
    effect = cases.unknown()

    page = desk.press(effect, "resolve", **fields)

    assert page.status == 422 and cause in page.text and fields["note"].strip("\0 \r\n") in page.text
    assert gateway.get(effect)["status"] == "unknown"


def test_a_word_given_on_a_page_that_a_read_has_overtaken_is_refused(gateway, desk, cases):
    effect = cases.unknown()
    form = desk.open(effect).form("resolve")
    cases.branch.keep(cases.branch.writes[0])
    gateway.until(effect, "confirmed")

    page = desk.submit(form, act="resolve", outcome="did_not_happen", note="The depot saw nothing.")

    assert page.status == 409 and "changed after you opened it" in page.text and "The depot saw nothing." in page.text
    assert gateway.get(effect)["reason"] == "read_matched"


def test_an_approval_given_on_a_page_with_another_summary_is_refused(gateway, desk, cases):
    effect = cases.awaiting_approval()
    form = desk.open(effect).form("approve")
    reworded = """jsonb_set(state::jsonb, '{approval,summary}', '"Book for $900"')::json"""
    sql(gateway.database_url, f"UPDATE effects SET state = {reworded} WHERE id = $1", effect["id"])

    page = desk.submit(form, act="approve")

    assert page.status == 409 and "Book for $900" in page.text and cases.branch.writes == []


def test_a_correction_that_the_first_release_left_with_no_case_can_be_closed(gateway, desk, cases):
    effect = cases.mismatched(wait_ms=30000)
    owed = """(state::jsonb || '{"correction_owed": true, "told": ["done"]}')::json"""
    sql(gateway.database_url, f"UPDATE effects SET correction_owed = true, state = {owed} WHERE id = $1", effect["id"])

    desk.press(effect, "close", note="Rang her.")

    assert effect["id"] not in desk.open("/console").effects and not gateway.get(effect)["correction_owed"]


def test_a_notice_is_only_for_the_session_and_the_page_that_it_was_made_for(gateway, desk, cases):
    denied, other, night = cases.awaiting_approval(), cases.awaiting_approval(), signed_in(gateway, "night-desk")
    form = desk.open(denied).form("deny")
    sealed = desk.http.post(form.action, data=form.hidden | {"act": "deny"}).cookies["readback_notice"]
    night.http.cookies.set("readback_notice", sealed)

    pages = [night.open(denied), desk.open(other), desk.open(denied), desk.open(denied)]

    assert ["Denied. It will not be sent." in page.text for page in pages] == [False, False, True, False]


def test_checks_that_find_nothing_new_do_not_make_a_page_stale(gateway, desk, cases):
    effect = cases.unknown()
    form = desk.open(effect).form("resolve")

    assert "Look-up found no record" in desk.press(effect, "recheck").text
    assert desk.submit(form, act="resolve", outcome="happened", note="Rang them.").status == 200


@pytest.mark.parametrize("by_typing", [False, True])
def test_a_picked_candidate_is_read_back(gateway, desk, cases, by_typing):
    effect = cases.doubled()
    second = sorted(effect["candidates"])[1]
    assert "Choose a record" in desk.press(effect, "pick").text
    assert "Give only one" in desk.press(effect, "pick", candidate="0", reference=second).text

    desk.press(effect, "pick", **{"reference": second} if by_typing else {"candidate": "1"})

    effect = gateway.until(effect, "confirmed")
    assert (effect["reference"], effect["reason"]) == (second, "read_matched")


def test_a_mismatch_shows_expected_beside_observed_and_its_case_can_be_closed(gateway, desk, cases):
    effect = cases.mismatched("Thursday", slot="Tuesday")
    text = desk.open(effect).text
    assert 'slot "Tuesday" "Thursday" Differs price 40 40 Same' in text

    assert desk.press(effect, "close", note="").status == 422
    desk.press(effect, "close", note="She takes Thursday.")

    assert gateway.get(effect)["handoff"]["resolution_note"] == "She takes Thursday."


def test_a_correction_is_shown_and_an_old_match_is_not(gateway, desk, cases):
    effect = cases.confirmed()
    told = {"message": effect["claim"]["say"], "effects": [effect["id"]], "record": True}
    assert gateway.call("POST", "/v1/claims/check", told).status_code == 200
    cases.branch.records.clear()
    gateway.did(effect, "recheck")
    effect = gateway.until(effect, lambda effect: effect["correction_owed"])

    text = desk.open(effect).text

    assert effect["correction"] in text and "Expected and observed" not in text
    assert effect["id"] in desk.open("/console", show="correction").effects


def test_a_long_timeline_folds_repeats_and_pages_back_to_its_start(gateway, desk, cases):
    effect = cases.confirmed()
    for _ in range(101):
        gateway.did(effect, "recheck")

    page = desk.open(effect)
    (earlier,) = [attrs["href"] for _, attrs in page.tags if "upto=" in attrs.get("href", "")]

    assert "100 times" in page.text and "Recorded, from" not in page.text
    assert "Recorded, from support-agent" in desk.open(earlier).text
    assert desk.open(effect, upto="-1").status == 400


def test_another_tenant_sees_nothing_and_a_limited_key_does_nothing(gateway, cases):
    effect = cases.awaiting_approval()
    for who, status in (("other-desk", 404), (LIMITED["token"], 403)):
        operator = signed_in(gateway, who)
        page = operator.open(effect)
        fields = page.forms[1].hidden | {"act": "approve"}

        assert page.acts == set() and (effect["subject"] in page.text) == (status == 403)
        assert operator.http.post(f"/console/effects/{effect['id']}", data=fields).status_code == status
    assert gateway.get(effect)["status"] == "awaiting_approval"


def test_text_from_agents_providers_and_operators_stays_text(desk, cases):
    effects = [
        cases.awaiting_approval(slot=HOSTILE, key=HOSTILE.replace('"', "").replace(" ", ""), conversation=HOSTILE),
        cases.handed_off(note=HOSTILE, customer={"contact": HOSTILE}),
        cases.mismatched(HOSTILE),
        cases.refused(HOSTILE),
    ]
    pages = [*map(desk.open, effects), desk.open("/console", queue=HOSTILE), desk.open("/console/search", q=HOSTILE)]
    pages += [desk.open("/console"), desk.press(effects[1], "resolve", note=HOSTILE, reference=HOSTILE)]

    for page in pages:
        assert "<script>window.hacked=1</script>" in page.text
        assert [tag for tag, _ in page.tags if tag in ("script", "img")] == ["script", "img"]


def test_an_outbound_event_is_listed_and_replayed(start_gateway, shop):
    with Server(lambda _: Reply()) as receiver:
        secret = "whsec_" + base64.b64encode(b"s" * 24).decode()
        endpoint = {"name": "crm", "tenant": "acme", "url": receiver.url, "secret": secret}
        gateway = start_gateway(console_config(shop, events=[endpoint | {"types": ["approval.needed"]}]))
        effect, desk = Cases(gateway, shop).awaiting_approval(), signed_in(gateway)
        eventually(lambda: "Delivered approval.needed" in desk.open(effect).text)

        desk.press(effect, "replay")

        eventually(lambda: len(receiver.requests) >= 2)
        assert len({request.headers["webhook-id"] for request in receiver.requests}) == 1
