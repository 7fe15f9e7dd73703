"""From the intent to the provider's reply: one key is one write, and only what never arrived is sent again."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import shop as shops
from tests.support.gateway import OPERATOR, TOKENS, eventually
from tests.support.http import Reply, free_port
from tests.support.postgres import sql
from tests.support.shop import TIMING, booking

WRONG = {"contradicted", "rejected"}


@pytest.fixture(scope="module")
def closed_port():
    return free_port()


@pytest.fixture(scope="module")
def gateway(shop, closed_port, start_module_gateway):
    config = shops.config(
        shop,
        {
            "book": booking(),
            "book_briefly": booking(duplicates={"key": "[input.branch, input.slot]", "window": "0s"}),
            "book_by_price": booking(duplicates={"key": "[input.branch, input.price]"}),
            "book_soon": booking(timing=TIMING | {"send_within": "1s"}),
            "book_elsewhere": booking(connection="closed"),
        },
    )
    config["connections"]["closed"] = config["connections"]["shop"] | {"base_url": f"http://127.0.0.1:{closed_port}"}
    return start_module_gateway(config)


def repair(branch, **more):
    return {"branch": branch.name, "slot": "Monday 9:00", **more}


def test_the_attempt_is_committed_before_the_write_arrives(gateway, branch):
    seen = []

    def write(body):
        seen.extend(sql(gateway.database_url, "SELECT type, status FROM events WHERE effect_id = $1", body["tag"]))
        return branch.create(body)

    branch.on_write = write
    gateway.until(gateway.submit("book", repair(branch)), "confirmed")
    assert ("attempt", "sending") in map(tuple, seen)


def test_a_valid_request_gets_202_and_a_location_even_when_the_write_is_refused(gateway, branch):
    branch.answers(Reply(409, {"error": "That slot is taken."}))
    reply = gateway.post("book", repair(branch), wait_ms=20_000)
    effect = reply.json()
    assert (reply.status_code, reply.headers["location"]) == (202, f"/v1/effects/{effect['id']}")
    assert (effect["status"], effect["detail"]) == ("rejected", "That slot is taken.")
    assert effect["claim"]["say"] == "I couldn't book your repair: that slot is taken."
    assert effect["claim"]["safe_to_retry"] and effect["handoff"] is None


def test_our_own_credential_error_stays_out_of_the_sentence(gateway, branch):
    branch.answers(Reply(401, {"error": f"the key {shops.TOKEN} was revoked"}))
    effect = gateway.until(gateway.submit("book", repair(branch)), "rejected")
    assert effect["claim"]["say"] == "I couldn't book your repair because of a problem on our side."
    assert shops.TOKEN not in f"{effect}{gateway.evidence(effect)}{gateway.log()}"


def test_many_requests_with_one_key_make_one_write(gateway, branch):
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda _: gateway.post("book", repair(branch), key=branch.name), range(16)))
    assert len({reply.json()["id"] for reply in replies}) == 1
    assert sum("idempotent-replayed" not in reply.headers for reply in replies) == 1
    gateway.until(replies[0].json(), "confirmed")
    assert len(branch.writes) == 1


def test_many_requests_with_fresh_keys_make_one_write(gateway, branch):
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda _: gateway.post("book", repair(branch)), range(16)))
    (first,) = [reply.json() for reply in replies if reply.status_code == 202]
    assert {reply.json()["existing"]["id"] for reply in replies if reply.status_code != 202} == {first["id"]}
    gateway.until(first, "confirmed")
    assert len(branch.writes) == 1


def test_a_key_is_the_same_bare_or_quoted_and_a_body_whatever_its_spelling(gateway, branch):
    first = gateway.submit("book", repair(branch, price=20), key=branch.name)
    respelt = {"price": 20.0, "slot": "Monday 9:00", "branch": branch.name}
    assert gateway.submit("book", respelt, key=f'"{branch.name}"')["id"] == first["id"]
    other = gateway.post("book", repair(branch, price=21), key=branch.name)
    assert (other.status_code, other.json()["code"]) == (422, "idempotency_key_reused")


def test_a_repeat_in_mid_flight_sees_the_effect_as_it_is(gateway, branch):
    release = threading.Event()
    branch.on_write = lambda body: release.wait(5) and branch.create(body)
    gateway.submit("book", repair(branch), key=branch.name, wait_ms=0)
    again = gateway.submit("book", repair(branch), key=branch.name, wait_ms=0)
    refused = gateway.post("book", repair(branch), allow_duplicate=True)
    release.set()
    assert (again["status"], again["claim"]["class"], refused.status_code) == ("sending", "unresolved", 409)
    gateway.until(again, "confirmed")
    assert len(branch.writes) == 1


def test_a_twin_blocks_only_by_its_business_fields_and_within_its_window(gateway, branch):
    gateway.until(gateway.submit("book", repair(branch, price=1)), "confirmed")
    assert gateway.post("book", repair(branch, price=2)).status_code == 409
    assert gateway.post("book", repair(branch, slot="Tuesday")).status_code == 202
    assert gateway.post("book", repair(branch), who="other-agent").status_code == 202
    gateway.until(gateway.submit("book_briefly", repair(branch)), "confirmed")
    assert gateway.post("book_briefly", repair(branch)).status_code == 202


def test_an_unsettled_twin_blocks_whatever_the_window(gateway, branch):
    branch.keeps_as(state="working")
    gateway.until(gateway.submit("book_briefly", repair(branch), wait_ms=0), "pending")
    assert gateway.post("book_briefly", repair(branch)).status_code == 409


def test_a_twin_blocks_although_an_input_of_its_key_is_left_out(gateway, branch):
    gateway.submit("book_by_price", repair(branch))
    assert gateway.post("book_by_price", repair(branch, slot="reworded")).status_code == 409
    assert gateway.post("book_by_price", repair(branch, price=5)).status_code == 202


def test_a_twin_that_is_safe_to_retry_does_not_block(gateway, branch):
    branch.answers(Reply(422, {"error": "closed today"}))
    refused = gateway.until(gateway.submit("book", repair(branch)), "rejected")
    branch.on_write = branch.create
    gateway.until(gateway.submit("book", repair(branch), retry_of=refused["id"]), "confirmed")
    assert len(branch.records) == 1


def test_only_an_operator_may_repeat_an_unknown_write(gateway, branch):
    branch.answers()
    gateway.until(gateway.submit("book", repair(branch), wait_ms=0), "unknown")
    assert gateway.post("book", repair(branch), allow_duplicate=True).status_code == 409
    assert gateway.post("book", repair(branch), who=OPERATOR).status_code == 409
    second = gateway.submit("book", repair(branch), who=OPERATOR, allow_duplicate=True, wait_ms=0)
    gateway.until(second, "unknown")
    assert len(branch.writes) == 2


@pytest.mark.parametrize("reply", [None, Reply(500), Reply(503, headers={"retry-after": 0}), Reply(408), Reply(302)])
def test_a_write_that_may_have_arrived_is_never_sent_again(gateway, branch, reply):
    branch.answers(reply)
    effect = gateway.after_checks(gateway.submit("book", repair(branch), wait_ms=0))
    assert (effect["status"], effect["reason"], effect["claim"]["safe_to_retry"]) == ("unknown", "not_found", False)
    assert gateway.did(effect, "recheck")["status"] == "unknown"
    assert len(branch.writes) == 1


def test_a_throttled_write_waits_for_retry_after_and_then_goes_out(gateway, branch):
    arrivals = []

    def write(body):
        arrivals.append(time.time())
        return Reply(429, headers={"retry-after": 1}) if len(arrivals) == 1 else branch.create(body)

    branch.on_write = write
    effect = gateway.until(gateway.submit("book", repair(branch), wait_ms=0), "confirmed", never=WRONG | {"unknown"})
    assert arrivals[1] - arrivals[0] >= 1
    assert [entry["status"] for entry in gateway.evidence(effect, "reply")] == ["queued", "acknowledged"]
    assert len(branch.records) == 1


def test_a_write_that_could_not_connect_goes_out_when_the_provider_is_back(gateway, shop, branch, closed_port):
    effect = gateway.submit("book_elsewhere", repair(branch), wait_ms=0)
    effect = gateway.until(effect, lambda effect: effect["reason"] == "unreachable")
    assert (effect["claim"]["class"], effect["claim"]["may_assert"]) == ("not_started", ["waiting"])
    with shops.Shop(closed_port) as reopened:
        reopened.branches = shop.branches
        gateway.until(effect, "confirmed", never={"unknown"})
    assert len(branch.writes) == 1


def test_an_undelivered_write_is_canceled_after_send_within_and_someone_hears_of_it(gateway, branch):
    branch.answers(Reply(429, headers={"retry-after": 3600}))
    effect = gateway.until(gateway.submit("book_soon", repair(branch), wait_ms=0), "canceled")
    assert (effect["reason"], effect["claim"]["class"]) == ("send_expired", "not_sent")
    assert effect["claim"]["safe_to_retry"] and effect["handoff"]["cause"] == "bad_news"
    assert len(branch.writes) == 1


def test_only_what_is_not_yet_sent_can_be_withdrawn(gateway, branch):
    branch.answers(Reply(429, headers={"retry-after": 60}))
    queued = gateway.submit("book", repair(branch), wait_ms=0)
    withdrawn = gateway.did(gateway.until(queued, lambda effect: effect["reason"] == "throttled"), "cancel")
    assert (withdrawn["status"], withdrawn["reason"], withdrawn["handoff"]) == ("canceled", "withdrawn", None)
    branch.on_write = branch.create
    assert gateway.act(gateway.until(gateway.submit("book", repair(branch)), "confirmed"), "cancel").status_code == 409


@pytest.mark.parametrize(("reply", "status"), [(None, "confirmed"), (Reply(400, {"error": "full"}), "rejected")])
def test_a_caller_that_hangs_up_changes_nothing_and_bad_news_still_reaches_someone(gateway, branch, reply, status):
    hung_up = threading.Event()
    branch.on_write = lambda body: hung_up.wait(5) and (reply or branch.create(body))
    body = f'{{"action": "book", "input": {{"branch": "{branch.name}", "slot": "9"}}}}'
    head = f"authorization: Bearer {TOKENS['support-agent']}\r\nidempotency-key: {branch.name}\r\n"
    head += f"content-length: {len(body)}"
    with socket.create_connection(("127.0.0.1", gateway.port)) as link:
        link.sendall(f"POST /v1/effects?wait_ms=20000 HTTP/1.1\r\nhost: x\r\n{head}\r\n\r\n{body}".encode())
        eventually(lambda: branch.writes)
    (effect,) = gateway.read(f"/v1/effects?idempotency_key={branch.name}")["data"]
    hung_up.set()
    gateway.until(
        effect, lambda effect: effect["status"] == status and bool(effect["handoff"]) == (status == "rejected")
    )
    assert len(branch.writes) == 1


def test_prefer_wait_bounds_the_answer_like_wait_ms(gateway, branch):
    branch.keeps_as(state="working")
    headers = {"idempotency-key": branch.name, "prefer": "respond-async, wait=0"}
    effect = gateway.call("POST", "/v1/effects", {"action": "book", "input": repair(branch)}, headers=headers).json()
    assert effect["status"] == "sending"
    record = branch.records[gateway.until(effect, "pending")["reference"]]
    threading.Timer(0.3, record.update, [{"state": "done"}]).start()
    assert gateway.call("GET", effect["links"]["self"], headers={"prefer": "wait=25"}).json()["status"] == "confirmed"


def test_an_effect_keeps_its_definition_and_uses_the_live_connection(shop, branch, start_gateway):
    gateway = start_gateway(shops.config(shop, {"book": booking()}, {"auth": {"bearer": shops.TOKEN}}))
    branch.keeps_as(state="working")
    effect = gateway.until(gateway.submit("book", repair(branch), key="kept", wait_ms=0), "pending")
    gateway.stop()
    branch.records[effect["reference"]]["state"] = "done"
    with shops.Shop() as moved:
        moved.branches = shop.branches
        gateway.configure(shops.config(moved, {"update": shops.update()}))
        gateway.start()
        assert gateway.until(effect, "confirmed")["claim"]["say"].startswith("Your repair is booked")
        assert moved.requests
    assert gateway.submit("book", repair(branch), key="kept")["id"] == effect["id"]
    assert gateway.post("book", repair(branch, slot="new")).status_code == 422
