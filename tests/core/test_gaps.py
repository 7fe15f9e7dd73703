"""A gate's limit holds even where a wait or an edit of the config comes between."""

from app.core import attempts, gates, twins
from app.core.effect import Gate, GateKind, Reason, Rules
from tests.core.steps import START, queued, then

SEND_BY = START + Rules().send_within


def attempted_after_a_hold(held_at):
    effect = queued()
    effect = then(effect, gates.obey(effect, gates.Hold(Gate(GateKind.RATE, "shop")), held_at), held_at)
    return attempts.begin(effect, attempts.Attempt("token", 1, {}), SEND_BY + 60).effect


def test_hold_stops_the_clock_of_send_within_but_gives_back_no_time_that_has_run_out():
    assert attempted_after_a_hold(SEND_BY - 1).reason is Reason.IN_FLIGHT
    assert attempted_after_a_hold(SEND_BY + 1).reason is Reason.SEND_EXPIRED


def test_call_that_names_a_first_effect_is_a_second_even_if_no_twin_is_found():
    request = twins.Request(intent=queued().intent, window=60, allow_duplicate=True, second_of="eff_1", memory=60)

    assert twins.is_second(request, twins.Neighbours(), START)
