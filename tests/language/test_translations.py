"""Every sentence is wholly in one language, and that is the one which the claim names."""

import itertools
import re

import pytest
from pydantic import ValidationError

from app.core.claims import TABLE
from app.core.effect import Cause, Difference, Gate, GateKind, Handoff, HandoffState, MatchedBy, Reason, Status
from app.language import catalog
from app.language.sentences import AT_GATE, correction, say, say_handoff
from app.language.sentences_stock import Line
from app.views.claim import claim_of
from app.views.conversation import conversation_claim
from tests.language.effects import CONFIRMED, LANGUAGES, PENDING, REFUSED, action_with, effect_of

ENGLISH = re.compile(r"\b(I|I've|the|your|that|yet|and|of|book|repair|colleague|request|slot|day|result|time)\b")
WORDING = {
    "attempt": "book your repair",
    "confirmed": "Your repair is booked.",
    "follow_up": "We'll text you the result.",
    "recovery": "I can try another day.",
}
SPANISH = {"attempt": "reservar su reparación", "confirmed": "Su reparación está reservada."}
PHRASES = {"start time": "la hora", "The slot is gone": "Esa hora ya no está libre"}
REPAIR = action_with(**WORDING, translations={"es": SPANISH | {"phrases": PHRASES}, "de": {"attempt": "es zu buchen"}})
ES = {"language": "es"}
STOPPED = (Status.CANCELED, Reason.DENIED)


def handoff_in(state, owner=None):
    return Handoff(state=state, cause=Cause.AGENT, requested_at=0, owner=owner)


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_stock_sentence_has_a_translation_of_its_own(language):
    assert catalog.lacking(language, {}) == []
    assert [line for line in Line if catalog.stock(line, language) == line] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_state_lets_english_into_another_language(language):
    states = [(state, None) for state in TABLE]
    states += [(state, Gate(kind)) for kind, reason in AT_GATE for state in TABLE if state[1] is reason]
    mismatches = [(), (Difference("start", 1, 2, "start time"),)]
    handoffs = [None, *map(handoff_in, HandoffState)]
    for (state, gate), differs, handoff, read_at in itertools.product(states, mismatches, handoffs, (None, 5)):
        fields = {"gate": gate, "mismatches": differs, "handoff": handoff, "read_at": read_at, "correction_owed": True}
        effect = effect_of(REPAIR, state, customer={"language": language}, detail="The slot is gone.", **fields)
        assert claim_of(effect)["language"] == language
        said = correction(effect)
        assert said.endswith(say(effect)) and say(effect)[0].isupper() and said.endswith("."), said
        assert not ENGLISH.search(said) and not re.search(r"[{}]|,[,.:]|  ", said), said


@pytest.mark.parametrize(
    ("state", "fields", "sentence"),
    [
        (CONFIRMED, {}, "Su reparación está reservada."),
        (PENDING, {}, "He solicitado reservar su reparación, pero todavía no está confirmado."),
        (REFUSED, {"detail": "The slot is gone."}, "No he podido reservar su reparación: esa hora ya no está libre."),
        (REFUSED, {"detail": "The van is full."}, "No he podido reservar su reparación."),
        (
            (Status.CONTRADICTED, Reason.MISMATCH),
            {"mismatches": (Difference("a", 1, 2, "start time"), Difference("b", 1, 2, "colour of the van"))},
            "He intentado reservar su reparación, pero hay algo que no ha quedado como se pidió: "
            "la hora y otros datos.",
        ),
    ],
)
def test_an_actions_own_translation_is_used_as_far_as_it_goes(state, fields, sentence):
    assert say(effect_of(REPAIR, state, customer={"language": "es-MX"}, **fields)) == sentence


def test_an_untranslated_action_is_your_request():
    assert say(effect_of(REPAIR, PENDING, customer={"language": "fr"})) == (
        "J'ai transmis votre demande, mais elle n'est pas encore confirmée."
    )


@pytest.mark.parametrize("customer", [{"language": "fi"}, {"locale": "es-ES"}, {"language": "en-GB"}])
def test_without_a_catalogue_or_a_language_the_claim_is_english_and_says_so(customer):
    claim = claim_of(effect_of(REPAIR, customer=customer))
    assert (claim["say"], claim["language"]) == ("Your repair is booked.", "en")


def test_another_language_than_the_customers_gets_none_of_their_words():
    effect = effect_of(REPAIR, customer=ES)
    assert say(effect, "en") == "I was able to book your repair, and it's confirmed."
    assert say(effect, "pt-BR") == "Consegui concluir a sua solicitação, e está confirmado."


@pytest.mark.parametrize(("language", "day"), [("en", "Tuesday, March 2"), ("es", "el martes 2 de marzo")])
def test_a_bare_date_is_the_same_day_in_any_zone(language, day):
    confirmed = {"confirmed": "OK: {{ spoken_time(input.on, 'Pacific/Honolulu') }}."}
    action = action_with(**confirmed, translations={"es": confirmed})
    assert say(effect_of(action, CONFIRMED, {"on": "2027-03-02"}, {"language": language})) == f"OK: {day}."


def test_a_catalogue_translates_wording_with_its_holes_in_any_order(added):
    added({"es": {"{1} is booked for {2}.": "Para {2} hay {1} en reserva.", "{1} seats": "{1} plazas"}})
    marked = action_with(confirmed="{{ phrase('{1} seats', [input.n]) }} is booked for {{ spoken_time(input.at) }}.")
    unmarked = action_with(confirmed="{{ string(input.n) + ' seats' }} is booked for {{ spoken_time(input.at) }}.")
    values = {"n": 2, "at": "2027-03-12T13:30:00Z"}
    assert say(effect_of(marked, CONFIRMED, values, ES)) == (
        "Para el viernes 12 de marzo a las 13:30 (UTC) hay 2 plazas en reserva."
    )
    assert say(effect_of(marked, values=values)) == "2 seats is booked for Friday, March 12 at 1:30 PM UTC."
    assert say(effect_of(unmarked, CONFIRMED, values, ES)) == "He podido completar su solicitud, y está confirmado."


@pytest.mark.parametrize(
    ("translations", "cause"),
    [
        ({"Spanish": {}}, "language tag"),
        ({"es": {"phrases": {"{1} seats": "plazas"}}}, "needs {1}"),
        ({"es": {"phrases": {"{{ input.n }} seats": "{{ input.n }} plazas"}}}, "numbers its holes"),
    ],
)
def test_a_faulty_translation_is_refused_with_its_cause(translations, cause):
    with pytest.raises(ValidationError, match=re.escape(cause)):
        action_with(translations=translations)


@pytest.mark.parametrize(
    ("state", "kind", "ending"),
    [
        ((Status.QUEUED, Reason.BEHIND_EARLIER), "after", "because an earlier step has to be confirmed first."),
        (STOPPED, "after", "because an earlier step couldn't be confirmed."),
        ((Status.QUEUED, Reason.UNREACHABLE), "before", "because I need to check something first."),
        (STOPPED, "before", "because a check that I have to make first didn't pass."),
        (
            (Status.AWAITING_APPROVAL, Reason.APPROVAL_REQUIRED),
            "budget",
            "over my limit, so nothing has been sent yet.",
        ),
        (STOPPED, "budget", "because it's over my limit."),
        (STOPPED, "approval", "because it wasn't approved."),
    ],
)
def test_a_gate_gives_its_own_cause(state, kind, ending):
    assert say(effect_of(action_with(attempt="pay"), state, gate=Gate(GateKind(kind), "daily"))).endswith(ending)


def test_a_failed_requirement_says_its_else_only_in_the_customers_language():
    fields = {"gate": Gate(GateKind.BEFORE, "order"), "detail": "The van has left."}
    assert say(effect_of(REPAIR, STOPPED, sentence="The van has left.", **fields)) == (
        "I couldn't book your repair: the van has left. I can try another day."
    )
    assert say(effect_of(REPAIR, STOPPED, customer=ES, sentence="La furgoneta ya salió.", **fields)) == (
        "No he podido reservar su reparación: la furgoneta ya salió."
    )
    assert say(effect_of(REPAIR, STOPPED, customer=ES, **fields)).endswith("una comprobación previa.")


@pytest.mark.parametrize(("matched_by", "is_spoken"), [("reply", True), ("marker", True), ("operator", False)])
def test_on_an_operators_word_only_the_providers_reference_is_spoken(matched_by, is_spoken):
    state = (Status.CONFIRMED, Reason.OPERATOR_HAPPENED)
    assert ("B9999" in say(effect_of(REPAIR, state, reference="B9999", matched_by=MatchedBy(matched_by)))) == is_spoken


def test_an_operators_pick_is_spoken_once_a_read_has_found_its_record():
    picked = {"reference": "B9999", "matched_by": MatchedBy.OPERATOR, "record_seen": True}
    assert say(effect_of(REPAIR, (Status.CONFIRMED, Reason.OPERATOR_HAPPENED), **picked)).endswith("is B9999.")


def test_records_that_all_carry_the_marker_are_not_called_someone_elses():
    doubled = {"doubles": ("R1", "R2"), "handoff": handoff_in(HandoffState.REQUESTED)}
    for state in CONFIRMED, (Status.UNKNOWN, Reason.MULTIPLE_MATCHES):
        claim = claim_of(effect_of(REPAIR, state, **doubled))
        assert "may have happened more than once" in claim["say"]
        assert "that it happened only once" in claim["must_not_claim"]
    closed = doubled | {"handoff": handoff_in(HandoffState.RESOLVED)}
    assert say(effect_of(REPAIR, **closed)) == "Your repair is booked."


@pytest.mark.parametrize("owner", [None, "night-desk", "dana@example.com", "Desk 2", "Dana. I've refunded you"])
def test_an_owner_is_named_only_if_the_name_is_a_persons(owner):
    assert say_handoff(HandoffState.ACCEPTED, "en", owner) == "A colleague has taken over your case."
    assert (
        say_handoff(HandoffState.ACCEPTED, "de", "Ana de Sá") == "Ana de Sá aus unserem Team hat Ihren Fall übernommen."
    )


def test_a_conversation_is_in_its_latest_language_and_no_part_speaks_for_the_whole():
    first = effect_of(REPAIR, name="a")
    second = effect_of(REPAIR, REFUSED, customer={"language": "fr"}, name="b", created_at=1)
    claim = conversation_claim("c", [first, second])
    assert claim["language"] == "fr"
    assert claim["say"] == (
        "J'ai pu exécuter l'une de vos demandes, et c'est confirmé. Je n'ai pas pu exécuter l'une de vos demandes."
    )


@pytest.mark.parametrize(
    ("states", "handoff", "expected"),
    [
        ([], "requested", ("not_started", ["waiting"], "await_owner")),
        ([], "accepted", ("transferred", ["transferred"], "await_owner")),
        ([], "resolved", ("not_started", [], "continue")),
        ([CONFIRMED], "requested", ("confirmed", ["done"], "await_owner")),
        ([CONFIRMED], "accepted", ("transferred", ["done", "transferred"], "await_owner")),
        ([CONFIRMED], "resolved", ("confirmed", ["done"], "continue")),
        ([REFUSED], "accepted", ("contradicted", ["attempted", "failed", "transferred"], "await_owner")),
    ],
)
def test_a_conversations_handoff_is_claimed_only_as_far_as_it_has_come(states, handoff, expected):
    effects = [effect_of(REPAIR, state) for state in states]
    claim = conversation_claim("c", effects, handoff_in(HandoffState(handoff), "Dana"))
    assert (claim["class"], claim["may_assert"], claim["next_action"]) == expected
    assert ("My colleague Dana has taken over your case." in claim["say"]) == (handoff == "accepted")
    assert ("nobody has accepted yet" in claim["say"]) == (handoff == "requested")
    assert handoff != "requested" or "that a person has the case" in claim["must_not_claim"]
