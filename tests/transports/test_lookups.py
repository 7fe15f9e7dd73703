import pytest

from app.transports.http.transport import next_link
from tests.support.gateway import eventually
from tests.support.http import HANG_UP, Reply, Server
from tests.support.shop import PAGE_SIZE, booking, config

LOOKUP = booking()["lookup"]
NEXT = {
    "cursor": LOOKUP["next"],
    "url": {"url": "page.?next.orValue(null)"},
    "link": {"link": True},
    "offset": {"offset": "from"},
}
GRAPHQL = LOOKUP | {
    "connection": "graph",
    "method": "POST",
    "path": "/graphql",
    "json": {"query": "query Rows", "variables": {"branch": "{{ input.branch }}"}},
    "unavailable_when": "has(page.errors)",
    "next": {"when": "page.more", "json": {"variables": {"after": "{{ page.from }}"}}},
}
LIST_THEN_FETCH = LOOKUP | {
    "where": "item.slot == input.slot",
    "fetch": {"path": "/{{ input.branch }}/records/{{ item.id }}"},
    "match": "record.tag == effect.id",
    "max_fetches": 3,
}


@pytest.fixture(scope="module")
def graph(shop):
    def answer(request):
        variables = request.json["variables"]
        start, rows = variables.get("after", 0), list(shop.branches[variables["branch"]].records.values())
        page = {"rows": rows[start : start + PAGE_SIZE], "more": start + PAGE_SIZE < len(rows)}
        return Reply(200, page | {"from": start + PAGE_SIZE} | ({} if rows else {"errors": ["timed out"]}))

    with Server(answer) as server:
        yield server


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop, graph):
    lookups = {name: LOOKUP | {"next": how, "max_pages": 6} for name, how in NEXT.items()}
    lookups |= {"graphql": GRAPHQL, "fetch": LIST_THEN_FETCH}
    whole = config(shop, {name: booking(lookup=lookup) for name, lookup in lookups.items()})
    whole["connections"]["graph"] = {"base_url": graph.url}
    return start_module_gateway(whole)


def submit(gateway, action, branch):
    return gateway.submit(action, {"branch": branch.name, "slot": "9:00"}, wait_ms=0)


def fill(branch, count, slot="other"):
    for _ in range(count):
        branch.keep({"slot": slot, "tag": "another's"})


def pages_point_to(branch, base):
    def page(request):
        reply = branch.page(request)
        if reply.body["more"]:
            reply.body["next"] = url = f"{base}/{branch.name}/records?from={reply.body['from']}"
            reply.headers["link"] = f'<?from=0>; rel="first", <{url}>; rel="next"'
        return reply

    branch.on_list = page


def first_look_up(gateway, effect):
    return eventually(lambda: gateway.evidence(effect, "lookup"))[0]["data"]


def assert_unfinished(gateway, effect, branch, cause):
    evidence = first_look_up(gateway, effect)
    assert evidence["result"] == "unfinished" and cause in evidence["error"]
    effect = gateway.get(effect)
    assert (effect["status"], effect["reason"], len(branch.writes)) == ("unknown", "no_reply", 1)


@pytest.mark.parametrize("action", [*NEXT, "graphql", "fetch"])
def test_record_is_found_on_the_third_page(gateway, shop, branch, action):
    fill(branch, 7)
    pages_point_to(branch, shop.url if action == "link" else "")
    branch.keeps_then(HANG_UP)
    effect = gateway.until(submit(gateway, action, branch), "confirmed")

    evidence = first_look_up(gateway, effect)
    assert (evidence["result"], evidence["matched_by"], evidence["items"]) == ("found", "marker", 8)
    assert (effect["reference"], len(branch.writes)) == (list(branch.records)[-1], 1)
    assert gateway.evidence(effect, "read")[0]["data"]["matched_by"] == "marker"


@pytest.mark.parametrize("action", [*NEXT, "graphql"])
def test_list_is_read_past_the_first_match(gateway, branch, action):
    def twice(body):
        branch.keep(body), fill(branch, 4), branch.keep(body)

    pages_point_to(branch, "")
    branch.on_write = twice
    effect = gateway.until(submit(gateway, action, branch), lambda effect: effect["handoff"], never=["confirmed"])
    assert (effect["reason"], len(effect["handoff"]["candidates"])) == ("multiple_matches", 2)


@pytest.mark.parametrize("action", ["url", "link"])
@pytest.mark.parametrize("base", ["http://127.0.0.1:{other}", "//127.0.0.1:{other}", "https://127.0.0.1:{own}"])
def test_next_page_on_another_origin_is_not_followed(gateway, shop, branch, action, base):
    with Server(lambda request: Reply(200, {"rows": []})) as other:
        fill(branch, 4)
        pages_point_to(branch, base.format(other=other.server_port, own=shop.server_port))
        branch.keeps_then(HANG_UP)
        assert_unfinished(gateway, submit(gateway, action, branch), branch, "origin")
        assert other.requests == []


@pytest.mark.parametrize("cursor", [3, None])
def test_repeated_cursor_is_unfinished_even_with_a_match(gateway, branch, cursor):
    branch.on_list = lambda request: Reply(200, {"rows": list(branch.records.values()), "more": True, "from": cursor})
    branch.keeps_then(HANG_UP)
    assert_unfinished(gateway, submit(gateway, "cursor", branch), branch, "repeated a cursor")


@pytest.mark.parametrize("action", NEXT)
def test_page_limit_is_unfinished(gateway, branch, action):
    fill(branch, 6 * PAGE_SIZE + 1)
    pages_point_to(branch, "")
    branch.answers(HANG_UP)
    assert_unfinished(gateway, submit(gateway, action, branch), branch, "beyond 6 pages")


def test_item_limit_is_unfinished(gateway, branch):
    pages = [Reply(200, {"rows": [{}] * 100_001, "more": False})]
    branch.on_list = lambda request: pages.pop() if pages else Reply(500)
    branch.answers(HANG_UP)
    assert_unfinished(gateway, submit(gateway, "cursor", branch), branch, "beyond 100000 items")


def test_error_in_the_body_is_not_an_empty_list(gateway, branch):
    branch.answers(HANG_UP)
    assert_unfinished(gateway, submit(gateway, "graphql", branch), branch, "with an error")


@pytest.mark.parametrize(("count", "cause"), [(1, "could not be fetched"), (4, "more than 3 items")])
def test_item_that_is_not_fetched_leaves_the_look_up_unfinished(gateway, branch, count, cause):
    fill(branch, count, slot="9:00")
    branch.on_read = branch.fetch if count > 1 else lambda name: Reply(404)
    branch.answers(HANG_UP)
    assert_unfinished(gateway, submit(gateway, "fetch", branch), branch, cause)


@pytest.mark.parametrize(
    ("header", "url"),
    [
        ('<a>; rel="prev", <b?ids=1,2>; rel="next"', "b?ids=1,2"),
        ("<a>;REL=Next,<b>;rel=last", "a"),
        ('<a>; title="x"; rel="last next"', "a"),
        ('<a>; rel="next-archive"', None),
        ('<a?rel=next>; rel="prev"', None),
        ("<<<", None),
    ],
)
def test_link_header(header, url):
    assert next_link(header) == url
