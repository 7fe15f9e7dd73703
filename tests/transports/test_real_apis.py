"""Deletes, jobs, XML, caches and proxies, through a running gateway."""

import json

import pytest

from tests.support.gateway import eventually
from tests.support.http import HANG_UP, Reply, Server
from tests.support.shop import booking, config, update

PAGE = Reply(404, b"<html><h1>404 Not Found</h1></html>", {"content-type": "text/html"})
READ = booking()["reads"][0]
RECORD = "/{{ input.branch }}/records/{{ input.record }}"


@pytest.fixture(scope="module")
def archive():
    """Keeps the last document that it was sent."""

    def answer(request):
        if request.method == "POST":
            server.kept = request
        return Reply(200, server.kept.content, {"content-type": "application/xml"})

    with Server(answer) as server:
        yield server


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop, archive):
    job = {key: value for key, value in READ.items() if key != "path"} | {"url": "reference", "accept": [400]}
    in_xml = {"field": "slot", "observed": "xml(record).repair.slot", "equals": "input.slot"}
    actions = {
        "book": booking(),
        "own_reply": booking(reads=[READ | {"record": "reply.body"}]),
        "delete": update(reads=[{"name": "gone", "path": RECORD, "expect_missing": True}]),
        "job": booking(write=booking()["write"] | {"reference": "reply.headers.location"}, reads=[job], lookup=None),
        "xml": booking(
            connection="archive",
            write={"path": "/", "body": {"type": "text/xml", "text": "<repair><slot>{{ input.slot }}</slot></repair>"}},
            reads=[{"path": "/", "expect": [in_xml]}],
            lookup=None,
        ),
    }
    whole = config(shop, actions)
    whole["connections"]["archive"] = {"base_url": archive.url}
    return start_module_gateway(whole)


def submit(gateway, branch, action="book", slot="9:00"):
    return gateway.submit(action, {"branch": branch.name, "slot": slot}, wait_ms=0)


def reads(gateway, effect, count=2):
    def results():
        found = [entry["data"] for entry in gateway.evidence(effect, "read")]
        return found if len(found) >= count else None

    return eventually(results)


def test_a_reply_cannot_stand_in_for_the_record(gateway, branch):
    branch.on_write = lambda body: Reply(201, branch.keep(body))
    effect = gateway.until(submit(gateway, branch, "own_reply"), lambda one: one["settled"], never=["confirmed"])
    assert effect["reason"] == "nothing_to_compare"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (PAGE, "proxy"),
        (Reply(404, {"error": "no"}, {"age": 3600}), "cache"),
        (Reply(200, {"state": "done", "slot": "9:00"}, {"age": 3600}), "cache"),
        (Reply(200, b'{"state": "done", "slot": "9:\xe900"}'), "charset"),
        (Reply(499, {}), "499"),
    ],
    ids=["proxy", "cached 404", "cached match", "undecodable", "499"],
)
def test_what_is_not_the_providers_present_word_proves_nothing(gateway, branch, reply, cause):
    branch.on_read = lambda name: reply
    effect = submit(gateway, branch)
    assert all(cause in read["error"] for read in reads(gateway, effect))
    branch.on_read = branch.fetch
    gateway.until(effect, "confirmed", never=["contradicted"])
    assert {one.headers.get("cache-control") for one in branch.requests if one.method == "GET"} == {"no-cache"}


def test_a_record_in_another_charset_confirms(gateway, branch):
    latin = {"content-type": "application/json; charset=ISO-8859-1"}
    branch.on_read = lambda name: Reply(200, json.dumps(branch.records[name], ensure_ascii=False).encode("l1"), latin)
    gateway.until(submit(gateway, branch, slot="früh"), "confirmed", never=["contradicted"])


def delete(gateway, branch, reply):
    branch.on_update = lambda name, body: reply
    return gateway.submit("delete", {"branch": branch.name, "record": "A1", "fields": {}}, wait_ms=0)


def test_an_accepted_delete_is_confirmed_by_absence(gateway, branch):
    gateway.until(delete(gateway, branch, Reply(204)), "confirmed", never=["contradicted"])


def test_a_delete_that_left_the_record_is_contradicted(gateway, branch):
    branch.records["A1"] = {"id": "A1"}
    effect = gateway.until(delete(gateway, branch, Reply(204)), "contradicted", never=["confirmed"])
    assert effect["mismatches"] == [{"field": "exists", "expected": False, "observed": True}]


def test_absence_after_a_lost_reply_may_be_a_wrong_id(gateway, branch):
    effect = delete(gateway, branch, HANG_UP)
    assert {read["result"] for read in reads(gateway, effect)} == {"nothing_compared"}
    gateway.until(effect, "unknown")


def start_job(gateway, branch, location):
    branch.on_write = lambda body: Reply(202, {}, {"location": location.format(branch.keep(body)["id"])})
    return submit(gateway, branch, "job")


def test_a_location_is_followed(gateway, branch):
    gateway.until(start_job(gateway, branch, "records/{}"), "confirmed", never=["contradicted"])


def test_a_location_on_another_origin_is_not_followed(gateway, branch):
    with Server(lambda request: Reply(200, {})) as elsewhere:
        effect = start_job(gateway, branch, elsewhere.url + "/{}")
        assert "origin" in reads(gateway, effect)[0]["error"]
        assert elsewhere.requests == []


def test_a_job_may_report_its_failure_as_a_400(gateway, branch):
    branch.on_read = lambda name: Reply(400, {"state": "refused", "why": "No parts."})
    assert gateway.until(start_job(gateway, branch, "records/{}"), "contradicted")["detail"] == "No parts."


def test_xml_goes_out_escaped_and_is_read_back(gateway, branch, archive):
    gateway.until(submit(gateway, branch, "xml", "</slot> & co"), "confirmed")
    assert archive.kept.content == b"<repair><slot>&lt;/slot&gt; &amp; co</slot></repair>"
    assert (archive.kept.headers["content-type"], archive.requests[-1].headers["accept"]) == (
        "text/xml",
        "application/xml, text/xml",
    )
