"""A gateway dies, freezes or loses the database's answer at each commit of a write's life. The shop counts the writes.

The victims do no background work, so each accident stays as it fell until one survivor starts and recovers them all.
"""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from types import SimpleNamespace

import httpx2
import pytest

from app.commands.postgres.cluster import scratch_dir
from tests.crash.tripwire import Trap, Tripwire
from tests.support.gateway import OPERATOR, PATIENCE_SECONDS, eventually
from tests.support.http import Reply
from tests.support.postgres import create_database, sql
from tests.support.shop import TIMING, Branch, booking, config

COMMITS = ("recorded", "attempt", "reply", "read")
"""By the evidence that each stores. A write that needs no approval has its attempt in the first."""
BAD_NEWS = ("rejected", "canceled", "contradicted")


@dataclass
class Accident:
    branch: Branch
    action: str
    stored: str | None = None
    """The effect's status in the database just afterwards."""
    writes: int = 0
    """How many writes the shop had by then."""

    def post(self, gateway, key=None, wait_ms=0):
        values = {"branch": self.branch.name, "slot": "9:00"}
        return gateway.post(self.action, values, key=key or self.branch.name, wait_ms=wait_ms)

    def repeat(self, gateway):
        reply = self.post(gateway)
        assert reply.status_code == 202, reply.text
        return reply.json()

    def take_stock(self, database_url):
        rows = sql(database_url, "SELECT status FROM effects WHERE idempotency_key = $1", self.branch.name)
        self.stored, self.writes = rows[0]["status"] if rows else None, len(self.branch.writes)


@pytest.fixture(scope="module")
def rig(postgres, shop, start_module_gateway):
    timing = TIMING | {"deadline": "10m", "poll_max": "1s", "watch": []}
    actions = {"book": booking(timing=timing), "approved": booking(timing=timing, approval={})}
    actions["replayed"] = booking(timing=timing)
    actions["replayed"]["write"]["idempotency"] = {"replay_within": "1h"}
    url = create_database(postgres.url)
    with scratch_dir() as folder, Tripwire(folder, url) as wire, ThreadPoolExecutor(16) as callers:

        def start(*flags):
            return start_module_gateway(config(shop, actions), *flags, database_url=wire.url)

        yield SimpleNamespace(start=start, shop=shop, wire=wire, url=url, callers=callers)


def run_into(rig, gateway, commit, when, spring, cuts=True):
    """Make a booking meet a trap. Gives the accident, and the future of the call that set the write going."""
    accident = Accident(rig.shop.branch(), "approved" if commit == "attempt" else "book")
    branch = accident.branch
    trap = Trap(commit, branch.name, when, spring, cuts)

    def set_trap_and_create(body):
        branch.on_write, trap.about = branch.create, body["tag"]
        rig.wire.set(trap)
        return branch.create(body)

    if commit in ("reply", "read"):
        branch.on_write = set_trap_and_create
    else:
        rig.wire.set(trap)
    if commit == "attempt":
        call = rig.callers.submit(gateway.act, accident.repeat(gateway), "approve", who=OPERATOR)
    else:
        call = rig.callers.submit(accident.post, gateway, wait_ms=30_000)
    assert trap.sprung.wait(PATIENCE_SECONDS), f"the gateway never came to its {commit} commit"
    accident.take_stock(rig.url)
    return accident, call


def freeze(gateway):
    gateway.process.send_signal(signal.SIGSTOP)


def freeze_in_the_call(rig, gateway):
    accident, frozen = Accident(rig.shop.branch(), "book"), threading.Event()

    def freeze_and_create(body):
        freeze(gateway)
        frozen.set()
        return accident.branch.create(body)

    accident.branch.on_write = freeze_and_create
    rig.callers.submit(accident.post, gateway)
    assert frozen.wait(PATIENCE_SECONDS)
    return accident


@pytest.fixture(scope="module")
def scene(rig):
    killed, victim = {}, rig.start("--no-worker")
    for commit in COMMITS:
        for when in ("before", "after"):
            killed[when, commit], call = run_into(rig, victim, commit, when, victim.kill)
            # An approval is answered before its attempt begins. Every other caller is still waiting.
            assert commit == "attempt" or isinstance(call.exception(PATIENCE_SECONDS), httpx2.TransportError)
            victim = rig.start("--no-worker")
    unsent, _ = run_into(rig, victim, "attempt", "after", lambda: freeze(victim), cuts=False)
    second = rig.start("--no-worker")
    sent = freeze_in_the_call(rig, second)
    frozen = {"before_the_call": (victim, unsent), "in_the_call": (second, sent)}
    yield SimpleNamespace(killed=killed, frozen=frozen, survivor=rig.start())
    victim.kill()
    second.kill()


@pytest.mark.parametrize(
    ("when", "commit", "stored", "writes"),
    [
        ("before", "recorded", None, 0),
        ("before", "attempt", "queued", 0),
        ("before", "reply", "sending", 1),
        ("after", "reply", "acknowledged", 1),
        ("before", "read", "acknowledged", 1),
        ("after", "read", "confirmed", 1),
    ],
)
def test_killed_gateways_write_is_made_once_and_confirmed(scene, when, commit, stored, writes):
    accident, survivor = scene.killed[when, commit], scene.survivor
    assert (accident.stored, accident.writes) == (stored, writes)

    effect = survivor.until(accident.repeat(survivor), "confirmed", never=BAD_NEWS)

    assert accident.post(survivor, key=f"fresh-{accident.branch.name}").status_code == 409
    assert [write["tag"] for write in accident.branch.writes] == [effect["id"]]
    assert [effect["reference"]] == list(accident.branch.records)


@pytest.mark.parametrize("commit", ["recorded", "attempt"])
def test_attempt_whose_owner_was_killed_is_never_sent_and_goes_to_the_inbox(scene, commit):
    accident, survivor = scene.killed["after", commit], scene.survivor
    assert (accident.stored, accident.writes) == ("sending", 0)

    effect = survivor.after_checks(survivor.until(accident.repeat(survivor), "unknown"), 2)

    assert (effect["status"], effect["reason"], effect["claim"]["safe_to_retry"]) == ("unknown", "not_found", False)
    assert effect["id"] in [one["id"] for one in survivor.read("/v1/effects?inbox=true", OPERATOR)["data"]]
    assert accident.post(survivor, key=f"fresh-{accident.branch.name}").status_code == 409
    assert accident.branch.writes == []


def late_replies(gateway, effect):
    return [entry["data"] for entry in gateway.evidence(effect, "reply") if entry["data"].get("late")]


def test_worker_frozen_past_its_lease_does_not_send_under_it(scene):
    (victim, accident), survivor = scene.frozen["before_the_call"], scene.survivor
    effect = survivor.until(accident.repeat(survivor), "unknown")

    victim.process.send_signal(signal.SIGCONT)
    effect = survivor.until(effect, "confirmed", never=BAD_NEWS)

    assert late_replies(survivor, effect)[0]["result"] == "not_delivered"
    assert (effect["attempts"], len(accident.branch.writes)) == (2, 1)


def test_worker_frozen_in_its_call_cannot_undo_what_was_found_meanwhile(scene):
    (victim, accident), survivor = scene.frozen["in_the_call"], scene.survivor
    effect = survivor.until(accident.repeat(survivor), "confirmed", never=BAD_NEWS)

    victim.process.send_signal(signal.SIGCONT)
    eventually(lambda: late_replies(survivor, effect))

    effect = survivor.get(effect)
    assert (effect["status"], effect["matched_by"], len(accident.branch.writes)) == ("confirmed", "marker", 1)


def test_record_whose_acknowledgement_was_lost_is_withdrawn_unsent(rig, scene):
    survivor = scene.survivor
    accident, call = run_into(rig, survivor, "recorded", "after", lambda: None)

    assert call.result(PATIENCE_SECONDS).status_code == 503
    effect = survivor.until(accident.repeat(survivor), "canceled")

    assert (effect["reason"], effect["claim"]["safe_to_retry"]) == ("not_recorded", True)
    assert accident.branch.writes == []


@pytest.mark.parametrize("commit", COMMITS[1:])
def test_write_is_made_once_when_a_commits_acknowledgement_is_lost(rig, scene, commit):
    survivor = scene.survivor
    accident, _ = run_into(rig, survivor, commit, "after", lambda: None)

    effect = survivor.until(accident.repeat(survivor), "confirmed", never=BAD_NEWS)

    assert [write["tag"] for write in accident.branch.writes] == [effect["id"]]


def test_refusal_that_an_outage_keeps_from_its_caller_reaches_a_person(rig, scene):
    survivor, accident = scene.survivor, Accident(rig.shop.branch(), "book")

    def set_trap_and_refuse(body):
        rig.wire.set(Trap("reply", body["tag"], "after", lambda: setattr(rig.wire, "is_down", True)))
        return Reply(422, {"error": "The slot is taken"})

    accident.branch.on_write = set_trap_and_refuse
    answer = accident.post(survivor, wait_ms=2000).json()
    eventually(lambda: rig.wire.is_down)
    rig.wire.is_down = False

    effect = survivor.until(answer, lambda effect: effect["handoff"] or answer["status"] == "rejected")
    assert effect["status"] == "rejected"


def test_refusal_whose_caller_is_never_answered_reaches_a_person(rig, scene):
    victim, accident = rig.start("--no-worker"), Accident(rig.shop.branch(), "book")

    def set_trap_and_refuse(body):
        rig.wire.set(Trap("reply", body["tag"], "after", victim.kill))
        return Reply(422, {"error": "The slot is taken"})

    accident.branch.on_write = set_trap_and_refuse
    heard = Accident(rig.shop.branch(), "book")
    heard.branch.answers(Reply(422, {"error": "The slot is taken"}))
    answered = heard.post(scene.survivor, wait_ms=30_000).json()
    with pytest.raises(httpx2.TransportError):
        accident.post(victim, wait_ms=30_000)

    (effect,) = scene.survivor.read(f"/v1/effects?idempotency_key={accident.branch.name}")["data"]
    assert scene.survivor.until(effect, lambda effect: effect["handoff"])["handoff"]["cause"] == "bad_news"
    assert scene.survivor.get(answered)["handoff"] is None


def test_queued_record_whose_caller_got_no_effect_is_sent_only_if_the_request_is_repeated(rig, scene):
    """The gateway that stored it dies, so nothing in its memory can make up for the lost acknowledgement."""
    accidents = {}
    for name in ("forgotten", "repeated"):
        victim, accident = rig.start("--no-worker"), Accident(rig.shop.branch(), "replayed")
        rig.wire.set(Trap("recorded", accident.branch.name, "after", victim.kill))
        with pytest.raises(httpx2.TransportError):
            accident.post(victim)
        accidents[name] = accident
    survivor, forgotten = scene.survivor, accidents["forgotten"]

    survivor.until(accidents["repeated"].repeat(survivor), "confirmed")
    (effect,) = survivor.read(f"/v1/effects?idempotency_key={forgotten.branch.name}")["data"]

    assert survivor.until(effect, "canceled")["reason"] == "not_recorded"
    assert (forgotten.branch.writes, len(accidents["repeated"].branch.writes)) == ([], 1)
