"""`after`, `before` and approval: what stands between a recorded effect and its write."""

from tests.commands.running.support import Scrape
from tests.support.gateway import OPERATOR, eventually
from tests.support.http import Reply


def test_a_step_waits_for_all_of_its_earlier_ones(gateway, branch, book):
    first = gateway.until(book(), "confirmed")
    branch.keeps_as(state="working")
    second = gateway.until(book(slot="10:00"), "pending")
    third = book(slot="11:00", after=[first["id"], second["id"]])
    assert (third["reason"], third["gate"]) == ("behind_earlier", {"kind": "after", "name": second["id"]})

    gateway.after_checks(second)
    assert len(branch.writes) == 2
    branch.on_write, branch.records[second["reference"]]["state"] = branch.create, "done"

    assert gateway.until(third, "confirmed")["gate"] is None


def test_a_failed_step_stops_the_whole_chain_behind_it(gateway, branch, book, stopped):
    branch.keeps_as(state="working")
    first = gateway.until(book(), "pending")
    second = book(slot="10:00", after=[first["id"]])
    third = book(slot="11:00", after=[second["id"]])
    branch.records[first["reference"]]["state"] = "refused"

    assert stopped(third, "after")["gate"]["name"] == second["id"]
    assert len(branch.writes) == 1
    assert Scrape(gateway)("gate_verdicts_total", action="book", gate="after", status="canceled") >= 2


def test_after_names_only_a_few_of_the_tenants_own_effects(gateway, branch, book):
    theirs, values = book(who="other-agent"), {"branch": branch.name, "slot": "10:00"}
    for after, field in ([theirs["id"]], "after.0"), (["eff_0"], "after.0"), ([theirs["id"]] * 21, "after"):
        reply = gateway.post("book", values, after=after)
        assert (reply.status_code, reply.json()["errors"][0]["field"]) == (422, field)


def test_a_failed_requirement_or_a_missing_record_stops_the_write(gateway, branch, book, stopped):
    assert "not found" in stopped(book("checked"), "before")["detail"]
    branch.records["order"] = {"id": "order", "state": "shipped", "total": 40}

    effect = stopped(book("checked"), "before")

    assert effect["detail"] == "The order has already shipped."
    assert "already shipped" in effect["claim"]["say"]
    assert gateway.evidence(effect, "before")[0]["data"]["calls"][0]["required"][0]["holds"] is False
    assert branch.writes == []


def test_a_read_that_cannot_run_holds_the_write_until_it_can_or_the_time_is_up(gateway, branch, book):
    branch.records["order"], branch.on_read = {"id": "order", "state": "open", "total": 40}, lambda name: Reply(503)
    effect = gateway.until(book("checked"), lambda effect: effect["check_error"])
    assert (effect["status"], effect["reason"], effect["gate"]["kind"]) == ("queued", "unreachable", "before")
    assert gateway.until(book("checked_briefly"), "canceled")["reason"] == "send_expired"
    assert branch.writes == []

    branch.on_read = branch.fetch

    assert gateway.until(effect, "confirmed")["check_error"] is None
    assert [write["total"] for write in branch.writes] == [40]


def test_an_optional_read_is_skipped_only_if_it_is_not_allowed(gateway, branch, book):
    branch.on_read = lambda name: Reply(403, {}) if name == "order" else branch.fetch(name)
    effect = gateway.until(book("checked_if_allowed"), "confirmed")
    assert "skipped" in gateway.evidence(effect, "before")[0]["data"]["calls"][0]
    assert gateway.until(book("checked"), lambda effect: effect["gate"])["status"] == "queued"


def test_an_approval_is_for_the_summary_that_was_shown(gateway, branch, book):
    branch.records["order"] = {"id": "order", "state": "open", "total": 900}
    effect = gateway.until(book("checked_and_approved"), "awaiting_approval")
    assert effect["approval"]["summary"] == "Book for 900"
    branch.records["order"]["total"] = 9000

    again = gateway.until(gateway.did(effect, "approve", who=OPERATOR), "awaiting_approval")

    assert (again["approval"]["summary"], again["approval"]["decision"], branch.writes) == ("Book for 9000", None, [])
    gateway.until(gateway.did(effect, "approve", who=OPERATOR), "confirmed")
    assert [write["total"] for write in branch.writes] == [9000]


def test_the_reads_are_made_again_after_an_approval(gateway, branch, book, stopped):
    branch.records["order"] = {"id": "order", "state": "open", "total": 900}
    effect = gateway.until(book("checked_and_approved"), "awaiting_approval")
    branch.records["order"]["state"] = "shipped"
    stopped(gateway.did(effect, "approve", who=OPERATOR), "before")


def test_a_replay_passes_the_gates_too_and_repeats_the_first_request(gateway, branch, book):
    branch.records["order"] = {"id": "order", "state": "open", "total": 40}
    branch.on_write = lambda body: branch.records["order"].update(state="shipped", total=50)
    effect = gateway.until(book("checked_and_replayed"), lambda effect: effect["reason"] == "not_found")
    eventually(lambda: sum(request.path.endswith("/order") for request in branch.requests) >= 3)
    assert len(branch.writes) == 1

    branch.on_write, branch.records["order"]["state"] = branch.create, "open"

    gateway.until(effect, "confirmed")
    assert [write["total"] for write in branch.writes] == [40, 40]


def preview(gateway, action, branch, **values):
    body = {"action": action, "input": {"branch": branch.name, "slot": "9:00", **values}}
    reply = gateway.call("POST", "/v1/effects/preview", body)
    assert reply.status_code == 200, reply.text
    return reply.json(), {gate["kind"]: (gate["verdict"], gate["detail"]) for gate in reply.json()["gates"]}


def test_a_preview_shows_the_request_and_each_verdict_and_leaves_nothing_behind(gateway, branch):
    branch.records["order"] = {"id": "order", "state": "open", "total": 900}
    known = gateway.read("/v1/effects?limit=1")["data"]

    shown, gates = preview(gateway, "checked_and_approved", branch)
    assert (shown["would_send"], shown["request"]["body"]["total"]) == (False, 900)
    assert (gates["before"], gates["approval"]) == (("open", None), ("needs_approval", "Book for 900"))
    assert "book your repair" in shown["sentences"]["pending"]

    branch.records["order"]["state"] = "shipped"
    shown, gates = preview(gateway, "checked_and_approved", branch)
    assert (gates["before"], gates["approval"][0]) == (("stops", "The order has already shipped."), "not_asked")
    assert "already shipped" in shown["sentences"]["first"]

    assert preview(gateway, "budgeted", branch, price=51)[1]["budget"][0] == "stops"
    assert [one["id"] for one in gateway.read("/v1/effects?limit=1")["data"]] == [one["id"] for one in known]
    assert branch.writes == []


def test_a_preview_names_the_twin(gateway, branch, book):
    assert preview(gateway, "book", branch)[0]["would_send"]
    first = book()
    shown, _ = preview(gateway, "book", branch)
    assert (shown["would_send"], shown["twin"]["id"]) == (False, first["id"])
