"""The console in a real Chromium, with one gateway and one browser for all of it."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.interfaces.console.browser import PHONE, button, chromium, path_of, poll_now, press, visits
from tests.interfaces.console.support import HOSTILE, LIMITED, Cases, console_config
from tests.support.gateway import KEYS, eventually
from tests.support.http import Reply, Server
from tests.support.postgres import sql
from tests.support.shop import booking

MAX_TABS = 40
LARGE = LIMITED | {"name": "large-desk", "token": "large-token-0123456789", "actions": ["book_large"]}
BLINKERED = LARGE | {"name": "own-desk", "token": "own-token-0123456789", "reads": "own"}
DID_NOT_HAPPEN = {"outcome": "did_not_happen", "note": "Nothing in the diary."}


@pytest.fixture(scope="module")
def receiver():
    with Server(lambda _: Reply()) as server:
        yield server


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop, receiver):
    endpoint = {"name": "crm", "tenant": "acme", "url": receiver.url, "retries": [], "queues": ["announced"]}
    secret = "whsec_" + base64.b64encode(b"s" * 24).decode()
    config = console_config(
        shop,
        keys=[*KEYS, LARGE, BLINKERED],
        events=[endpoint | {"secret": secret, "types": ["approval.needed", "conversation.handoff_requested"]}],
        encryption_key="k" * 32,
    )
    like_shop = config["connections"]["shop"]
    config["connections"] |= {"depot": like_shop, "ledger": like_shop, "flaky": like_shop}
    config["connections"]["stripe"] = {"use": "stripe", "base_url": shop.url, "auth": {"bearer": "sk_test_0123456789"}}
    calm = config["actions"]["book"]["timing"]
    config["actions"] |= {
        "stripe_refund": {"use": "stripe.refund", "approval": {"when": "true"}},
        "collect": booking(connection="depot", timing=calm),
        "fragile": booking(connection="flaky", timing=calm | {"deadline": "1s"}),
        "announced": booking(approval={}, handoff={"queue": "announced"}),
        "refund": booking(approval={"summary": "Refund {{ money_minor(input.price, 'usd') }} for {{ input.slot }}"}),
        "credit": booking(
            budgets=[{"name": "daily", "amount": "input.price", "max": 50, "per": "1d", "over": "approval"}]
        ),
    }
    return start_module_gateway(config)


@pytest.fixture(scope="module")
def cases(gateway, shop):
    return Cases(gateway, shop)


@pytest.fixture(scope="module")
def browser(gateway):
    """After the gateway, whose database is made with an event loop of its own."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, gateway):
    with visits(browser, gateway) as open_page:
        yield open_page


@pytest.fixture
def pause(gateway):
    """Whatever is still paused when the test ends is resumed."""
    yield lambda what, note=None, who="desk": gateway.call("POST", f"/v1/{what}/pause", {"note": note}, who)
    for one in gateway.read("/v1/pauses")["data"]:
        gateway.call("POST", f"/v1/{one['kind']}s/{one['name']}/resume", who="desk")


def tell(gateway, effect, message):
    told = {"message": message, "effects": [effect["id"]], "record": True}
    assert gateway.call("POST", "/v1/claims/check", told).json()["recorded"]


def change(gateway, statement, *arguments):
    # The browser's event loop is running in this thread.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(sql, gateway.database_url, statement, *arguments).result()


def rows(page):
    return page.locator(".rows > li:not(.group)")


def tops(page):
    return rows(page).evaluate_all("rows => rows.map((row) => [row.id, row.getBoundingClientRect().top + scrollY])")


def tab_to(page, target):
    for _ in range(MAX_TABS):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"{MAX_TABS} presses of Tab do not reach {target}")


@pytest.mark.parametrize("scripts", [True, False], ids=["with JavaScript", "without JavaScript"])
def test_an_operator_accepts_a_case_from_the_inbox_and_resolves_it(visit, gateway, cases, scripts):
    effect = cases.handed_off()
    page = visit(by_keyboard=True, java_script_enabled=scripts)

    page.get_by_role("link", name=effect["subject"]).click()
    button(page, "Accept the case").click()
    expect(page.get_by_text("The case is yours.")).to_be_visible()
    assert gateway.get(effect)["claim"]["class"] == "transferred"
    page.get_by_label("It did not happen").check()
    page.get_by_label("How you know").fill("The depot has no such booking.")
    button(page, "Record my word").click()

    expect(page.get_by_text("This is an operator's word, not a read-back.")).to_be_visible()
    assert gateway.get(effect)["handoff"]["resolution_note"] == "The depot has no such booking."
    button(page, "Sign out").click()
    expect(page.get_by_label("Operator key")).to_be_visible()


def test_an_operator_finds_and_approves_an_effect_by_keyboard_alone(visit, gateway, cases):
    effect = cases.awaiting_approval()
    page = visit(by_keyboard=True)

    page.keyboard.press("/")
    page.keyboard.type(effect["idempotency_key"])
    page.keyboard.press("Enter")
    page.wait_for_url("**/console/search?*")
    tab_to(page, page.get_by_role("link", name=effect["subject"]))
    page.keyboard.press("Enter")
    page.wait_for_url(f"**/{effect['id']}")
    tab_to(page, page.locator("#note-decide"))
    page.keyboard.type("Within the 50/50 rule.")
    tab_to(page, button(page, "Approve and send"))
    page.keyboard.press("Enter")

    expect(page.get_by_text("Approved by desk")).to_be_visible()
    assert gateway.until(effect, "confirmed")["approval"]["note"] == "Within the 50/50 rule."
    assert len(cases.branch.writes) == 1


def test_a_double_click_approves_once_and_says_that_it_worked(visit, cases):
    page = visit(cases.awaiting_approval())
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))

    button(page, "Approve and send").evaluate("button => { button.click(); setTimeout(() => button.click(), 20); }")

    expect(page.locator("#outcome")).to_contain_text("Approved.")
    assert len(posts) == 1


def test_the_inbox_updates_itself_around_a_half_typed_search_and_a_focused_row(visit, gateway, cases):
    moving, leaving = cases.handed_off(), cases.awaiting_approval()
    page = visit()
    search = page.get_by_role("searchbox")
    search.press_sequentially("half a wo")

    arriving = cases.awaiting_approval()
    gateway.did(leaving, "approve", who="desk")
    poll_now(page)

    expect(page.get_by_role("link", name=arriving["subject"])).to_be_visible()
    expect(page.get_by_role("link", name=leaving["subject"])).to_have_count(0)
    expect(search).to_be_focused()
    expect(search).to_have_value("half a wo")

    row = page.get_by_role("link", name=moving["subject"])
    row.focus()
    gateway.did(moving, "handoff/accept", who="night-desk")
    poll_now(page)
    expect(page.locator(f"#row-{moving['id']}")).to_contain_text("night-desk")
    expect(row).to_be_focused()


def test_an_open_page_says_when_its_effect_changes_and_keeps_the_note(visit, gateway, cases):
    effect = cases.handed_off()
    page = visit(effect)
    page.get_by_text("Resolve on your word").click()
    page.get_by_label("It happened").check()
    page.get_by_label("How you know").fill("Half a note")

    gateway.did(effect, "handoff/accept", who="night-desk")
    poll_now(page)

    expect(page.locator("#changed")).to_be_visible()
    expect(page.locator("#changed")).to_contain_text("night-desk holds the case")
    expect(button(page, "Accept the case")).to_be_visible()
    button(page, "Show the latest").click()
    expect(button(page, "Accept the case")).to_have_count(0)
    button(page, "Record my word").click()
    expect(page.get_by_text("Your word is recorded.")).to_be_visible()
    assert gateway.get(effect)["handoff"]["resolution_note"] == "Half a note"


def test_an_inbox_that_cannot_update_says_so(visit, gateway):
    page = visit()

    page.context.set_offline(True)
    poll_now(page)
    expect(page.get_by_text("The gateway is not answering")).to_be_visible()
    page.context.set_offline(False)
    poll_now(page)
    expect(page.get_by_text("The gateway is not answering")).to_be_hidden()

    page.context.clear_cookies()
    poll_now(page)
    expect(page.get_by_text("Your session has ended")).to_be_visible()


def test_hostile_text_runs_no_script_and_the_policy_would_stop_one(visit, gateway, cases):
    page = visit()
    effects = [
        cases.awaiting_approval(slot=HOSTILE, conversation=HOSTILE),
        cases.handed_off(note=HOSTILE, customer={"contact": HOSTILE}),
        cases.mismatched(HOSTILE),
        cases.refused(HOSTILE),
    ]
    poll_now(page)

    # The inbox gets the text through its own update, and the other pages from the server.
    for effect in [None, *effects]:
        if effect:
            page.goto(f"{gateway.url}/console/effects/{effect['id']}")
        expect(page.locator("main")).to_contain_text("<script>window.hacked=1</script>")
        assert page.evaluate("[window.hacked, document.querySelectorAll('main script, main img').length]") == [None, 0]
    assert page.faults == []

    with page.expect_console_message(lambda message: "Content Security Policy" in message.text):
        page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'hacked = 1'}))")
    assert page.evaluate("window.hacked") is None
    assert page.faults.pop()


def test_on_a_small_phone_no_page_scrolls_sideways_and_the_name_and_every_filter_are_in_reach(
    visit, gateway, cases, pause
):
    long = "W" * 200
    effects = [cases.awaiting_approval(slot=long), cases.mismatched(long, conversation=long), cases.doubled()]
    pause("actions/collect", long)
    page = visit("/", viewport=PHONE, color_scheme="dark")

    assert page.url == f"{gateway.url}/console"
    expect(page.locator(".account strong")).to_be_in_viewport(ratio=1)
    edges = page.locator(".filters a").evaluate_all("all => all.map((one) => one.getBoundingClientRect().right)")
    assert len(edges) > 10 and max(edges) <= PHONE["width"]
    others = [
        "/pauses",
        "/pauses/resume?kind=action&name=collect",
        "/events",
        f"/search?q={long}",
        f"/conversations/{long}",
        f"/erase?customer={long}",
    ]
    for place in ["/console", *(f"/console{path}" for path in others), *effects]:
        assert page.goto(path_of(place)).ok
        page.evaluate("document.querySelectorAll('details').forEach((fold) => { fold.open = true; })")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], place


def test_a_double_click_on_resume_frees_nothing_and_resume_lists_what_it_would_free(visit, gateway, cases, pause):
    page = visit("/console/pauses")
    before = tops(page)
    pause("connections/shop"), pause("connections/depot", "A long note. " * 40)
    at_shop, at_depot = cases.held("book"), cases.held("collect")
    poll_now(page)
    resume = page.get_by_role("link", name="Resume connection depot")
    box = resume.bounding_box()
    assert tops(page) == before

    page.mouse.click(box["x"] + 9, box["y"] + 9)
    button(page, "Resume depot").wait_for()
    page.wait_for_load_state()
    # At worst, the second click lands on the button that asks.
    button(page, "Resume depot").hover()
    page.mouse.down(click_count=2), page.mouse.up(click_count=2)

    expect(page.locator("#frees")).to_contain_text(
        "This frees 1 queued write from the pause, and all later writes of collect."
    )
    expect(rows(page)).to_contain_text([at_depot["subject"]])
    assert len(gateway.read("/v1/pauses")["data"]) == 2 and cases.branch.writes == []
    expect(press(page, "Resume depot")).to_have_text(
        "You resumed the connection depot. That freed 1 queued write from the pause."
    )
    gateway.until(at_depot, "confirmed")
    assert gateway.get(at_shop)["reason"] == "paused" and tops(page) == before


def test_resuming_an_action_says_that_its_connection_still_holds_it(visit, cases, pause):
    pause("connections/depot"), pause("actions/collect")
    cases.held("collect")
    page = visit("/console/pauses/resume?kind=action&name=collect")

    expect(page.locator("#frees")).to_have_text("This frees nothing.")
    expect(press(page, "Resume collect")).to_contain_text(
        "Its writes are still held by the pause of the connection depot."
    )
    expect(page.locator("#action-collect .state")).to_have_text("Held")


def test_pausing_a_connection_that_is_only_read_from_says_that_it_holds_nothing(visit, pause):
    page = visit("/console/pauses")

    expect(press(page, "Pause connection ledger")).to_contain_text("that holds nothing")

    assert "Writes are paused" not in page.goto("/console").text()


def test_a_pause_of_what_a_colleague_has_paused_keeps_both_notes(visit, gateway, pause):
    page = visit("/console/pauses", java_script_enabled=False)
    pause("actions/collect", "Prices are wrong.", "night-desk")
    page.get_by_label("Why action collect").fill("The van is off the road.")

    expect(press(page, "Pause action collect")).to_contain_text("night-desk had already paused the action collect.")

    page.get_by_role("link", name="Resume action collect").click()
    expect(page.locator("blockquote")).to_contain_text("Prices are wrong. desk: The van is off the road.")
    pause("actions/collect", "Not before noon!", "night-desk")
    expect(press(page, "Resume collect")).to_contain_text("nothing was resumed")
    expect(page.locator("blockquote")).to_contain_text("Not before noon!")


def test_a_notice_shows_once_and_no_address_brings_one_up(visit, gateway, cases):
    denied, waiting = cases.awaiting_approval(), cases.awaiting_approval()
    page = visit(denied, java_script_enabled=False)
    expect(press(page, "Deny")).to_contain_text("Denied.")

    for place in (page.url, f"{path_of(waiting)}?done=approve", "/console/pauses?done=resume"):
        assert page.goto(place).ok
        expect(page.locator("#outcome")).to_have_count(0)


def test_the_pauses_page_takes_back_its_notice_when_a_colleague_resumes(visit, gateway, pause):
    page = visit("/console/pauses")
    expect(press(page, "Pause action collect")).to_contain_text("You paused the action collect.")

    gateway.call("POST", "/v1/actions/collect/resume", who="night-desk")

    expect(page.locator("#action-collect .state")).to_have_text("Running")
    expect(page.locator("#outcome")).to_have_count(0)


def test_a_recheck_says_whether_it_reached_the_provider_and_keeps_a_typed_note(visit, cases):
    page = visit(cases.handed_off())
    page.get_by_text("Resolve on your word").click()
    page.get_by_label("How you know").fill("Half a note")
    expect(press(page, "Recheck now")).to_contain_text("Checked. Look-up found no record.")

    cases.branch.on_list = lambda request: Reply(503)

    expect(press(page, "Recheck now")).to_contain_text("Could not reach the provider")
    expect(page.get_by_label("How you know")).to_be_visible()
    expect(page.get_by_label("How you know")).to_have_value("Half a note")
    cases.branch.on_list = cases.branch.page


def test_candidates_are_compared_a_wrong_pick_keeps_them_and_a_right_one_leaves_the_case_open(visit, gateway, cases):
    effect = cases.doubled(slot="Tuesday")
    right, wrong = effect["candidates"]
    cases.branch.records[wrong]["slot"] = "Thursday"
    page = visit(effect)
    expect(page.locator(".candidate", has_text=right)).to_contain_text("Matches")
    expect(page.locator(".candidate", has_text=wrong).locator(".differs")).to_contain_text('"Tuesday" "Thursday"')
    page.get_by_label("The provider's reference").fill("R404")

    notice = press(page, "Pick and read back")

    expect(notice).to_contain_text("No record was found under R404, so the pick was undone. The candidates are kept.")
    page.get_by_role("radio", name=right).check()
    expect(press(page, "Pick and read back")).to_contain_text("It may exist twice, so the case stays open.")
    expect(page.locator("#twice")).to_contain_text(", ".join(sorted([right, wrong])))
    expect(page.locator("#summary .badge.good")).to_have_count(0)
    expect(page.get_by_text("No open question")).to_have_count(0)
    assert gateway.get(effect)["handoff"]["state"] == "requested"


def test_an_effect_that_turns_up_after_its_retry_may_exist_twice_and_each_links_the_other(visit, gateway, cases):
    first = gateway.did(cases.unknown(), "resolve", DID_NOT_HAPPEN, "desk")
    cases.branch.on_write = cases.branch.create
    retry = gateway.until(gateway.submit("book", first["input"], retry_of=first["id"]), "confirmed")
    cases.branch.keep(cases.branch.writes[0])
    gateway.until(gateway.did(first, "recheck"), lambda one: one["doubled_by"] and one["status"] == "confirmed")

    page = visit(retry)
    page.locator("#twice").get_by_role("link").click()

    page.wait_for_url(f"**/{first['id']}")
    expect(page.locator("#twice")).to_contain_text(f"The retry, with the record {retry['reference']}")
    expect(page.locator("#summary .badge.good")).to_have_count(0)
    expect(page.locator("#case")).to_contain_text("Whether it exists twice")
    gateway.did(first, "handoff/close", {"note": "Canceled the first."}, "desk")
    page.goto(path_of(retry))
    expect(page.locator("#twice")).to_contain_text("the case about that is closed")


def test_a_case_stays_open_until_the_customer_is_told_and_the_page_says_whether_they_were(visit, gateway, cases):
    effect = cases.confirmed()
    page = visit(effect)
    expect(page.locator("#told")).to_contain_text("No message is on record")
    tell(gateway, effect, effect["claim"]["say"])
    page.get_by_text("Overrule the outcome").click()
    page.get_by_label("It did not happen").check()
    page.get_by_label("How you know").fill("The depot lost it.")

    expect(press(page, "Record my word")).to_contain_text("The case stays open until the customer has been told.")

    expect(page.locator("#told")).to_contain_text("No. They heard something untrue")
    expect(page.locator("#case-title")).to_have_text("Case")
    correction = gateway.get(effect)["correction"]
    tell(gateway, effect, correction)
    page.reload()
    expect(page.locator("#told dd")).to_have_text("Yes")
    expect(page.locator("#last-told")).to_contain_text(correction)
    expect(page.locator("#case-title")).to_have_text("Closed case")


def test_every_note_for_the_owner_is_shown(visit, gateway, cases):
    effect = gateway.did(cases.handed_off(note="She leaves at four."), "handoff", {"note": "Ring her mobile."})
    gateway.did(effect, "handoff/accept", who="night-desk")
    gateway.did(effect, "handoff/release", {"note": "No answer twice."}, "night-desk")

    expect(visit(effect).locator("#case .note bdi")).to_have_text(
        ["She leaves at four.", "Ring her mobile.", "No answer twice."]
    )


def delivery_of(gateway, effect, state):
    return eventually(lambda: gateway.read(f"/v1/deliveries?effect={effect['id']}&state={state}", "desk")["data"])[0]


def test_a_replay_needs_a_key_for_the_action_and_is_in_the_timeline(visit, gateway, cases):
    effect = cases.submitted("announced")
    delivery = delivery_of(gateway, effect, "delivered")
    limited = visit(effect, LARGE["token"])
    expect(limited.locator("#deliveries button")).to_have_count(0)
    form = {"csrf": limited.locator("[name=csrf]").first.input_value(), "act": "replay", "delivery": delivery["id"]}
    assert limited.request.post(limited.url, form=form).status == 403

    page = visit(effect)
    press(page, f"Replay event {delivery['number']} to crm")

    expect(page.locator("#timeline").get_by_text("replayed")).to_have_text(
        ["desk replayed the event approval.needed to crm"]
    )


def test_a_replay_to_a_removed_endpoint_says_that_it_cannot(visit, gateway, cases):
    effect = cases.submitted("announced")
    delivery = delivery_of(gateway, effect, "delivered")
    page = visit(effect, java_script_enabled=False)
    change(gateway, "UPDATE deliveries SET endpoint = 'old-crm' WHERE id = $1", delivery["id"])

    notice = press(page, f"Replay event {delivery['number']} to crm")

    expect(notice).to_contain_text("The endpoint old-crm has been removed, so the event cannot be sent again.")
    expect(page.locator("#deliveries button")).to_have_count(0)
    assert delivery_of(gateway, effect, "delivered")["attempts"] == 1


def test_failed_events_raise_a_banner_and_are_paged_and_replayed_together(visit, gateway, receiver):
    receiver.handle = lambda _: Reply(400)
    for number in range(53):
        gateway.call("POST", f"/v1/conversations/failing-{number}/handoff", {"queue": "announced"})
    failed = "/v1/deliveries?announcements=true&state=failed&limit=200"
    eventually(lambda: len(gateway.read(failed, "desk")["data"]) == 53)
    receiver.handle, heard = lambda _: Reply(), len(receiver.requests)
    page = visit()
    expect(page.locator("#failed-events")).to_contain_text("53 outbound events could not be delivered.")

    page.get_by_role("link", name="Review and replay").click()
    page.get_by_role("link", name="Next page").click()
    expect(rows(page)).to_have_count(3)
    page.get_by_role("link", name="Previous page").click()
    expect(rows(page)).to_have_count(50)
    for box in page.get_by_role("checkbox").all()[:2]:
        box.check()

    expect(press(page, "Replay the ticked")).to_have_text("You queued 2 events to be sent again.")
    expect(press(page, "Replay all 51 failed")).to_have_text("You queued 51 events to be sent again.")
    eventually(lambda: len({request.headers["webhook-id"] for request in receiver.requests[heard:]}) == 53)
    assert "could not be delivered" not in page.goto("/console").text()


def test_the_inbox_pages_forward_and_back_in_the_order_of_the_ages_shown(visit, gateway):
    for number in reversed(range(103)):
        gateway.call("POST", f"/v1/conversations/paged-{number:03}/handoff", {"queue": "paged"})
    page = visit("/console?queue=paged")
    seen = []

    for step in ("Next page", "Next page", "Previous page", "Previous page"):
        with page.expect_navigation():
            page.get_by_role("link", name=step).click()
        seen.append((rows(page).count(), rows(page).get_by_role("link").first.inner_text()))

    assert seen == [(50, "paged-052"), (3, "paged-002"), (50, "paged-052"), (50, "paged-102")]
    change(gateway, "DELETE FROM conversations WHERE id LIKE 'paged-%' OR id LIKE 'failing-%'")


def test_a_case_takes_its_place_by_when_it_was_opened(visit, gateway, cases):
    older, newer = cases.unknown(), cases.unknown()
    gateway.did(newer, "handoff"), gateway.did(older, "handoff")

    listed = [name for name, _ in tops(visit("/console?action=book"))]

    assert listed.index(f"row-{newer['id']}") < listed.index(f"row-{older['id']}")


def test_each_count_equals_its_list(visit, gateway, cases):
    cases.mismatched(), cases.awaiting_approval()
    without_case = cases.mismatched(wait_ms=30000)
    page = visit("/console?show=contradicted&queue=default")
    expect(page.locator(f"#row-{without_case['id']}")).to_be_visible()
    read = "all => all.map((one) => [one.href, Number(one.querySelector('.count').textContent)])"

    for address, count in page.locator(".filters a").evaluate_all(read):
        assert page.request.get(address).text().count('<div class="state">') == count, address


def test_a_limited_key_starts_on_its_own_items_and_one_that_reads_only_those_sees_no_others(visit, gateway, cases):
    own, other = cases.awaiting_approval(conversation="mixed"), cases.handed_off(conversation="mixed")
    page = visit(who=LARGE["token"])
    expect(page.locator(f"#row-{own['id']}")).to_be_visible()
    expect(page.locator(f"#row-{other['id']}")).to_have_count(0)
    page.locator("#every-action").click()
    page.locator("#action-book").click()
    expect(page.locator(f"#row-{own['id']}")).to_have_count(0)
    expect(page.locator(f"#row-{other['id']}")).to_be_visible()
    announced = cases.submitted("announced")

    page = visit(own, BLINKERED["token"])

    paths = [
        "?action=*",
        "?action=book",
        "/search?q=mixed",
        "/conversations/mixed",
        "/events",
        f"/effects/{other['id']}",
    ]
    seen = "".join(page.request.get(f"/console{path}").text() for path in paths)
    assert [one["subject"] in seen for one in (own, other, announced)] == [True, False, False]


def test_rows_do_not_move_under_the_pointer(visit, gateway, cases):
    leaving, staying = cases.submitted("refund"), cases.submitted("refund")
    page = visit("/console?action=refund")
    page.locator(f"#row-{staying['id']}").hover()
    before = tops(page)

    gateway.did(leaving, "cancel")
    poll_now(page)

    expect(page.locator("#changed")).to_be_visible()
    assert tops(page) == before
    button(page, "Show the latest").click()
    expect(page.locator(f"#row-{leaving['id']}")).to_have_count(0)


def test_an_approval_leads_with_its_summary_and_a_second_approver_is_told_who_decided(visit, gateway, cases):
    effect = cases.submitted("refund", price=25000, slot="order 17")
    page, late = visit("/console?action=refund"), visit(effect, java_script_enabled=False)
    page.get_by_role("link", name="Refund $250.00 for order 17").click()
    expect(page.locator("h1")).to_have_text("Refund $250.00 for order 17")
    page.locator("#note-decide").fill("Fine by me.")

    gateway.did(effect, "approve", who="night-desk")
    poll_now(page)

    expect(press(late, "Approve and send")).to_contain_text("night-desk has already approved it.")
    expect(page.locator("#changed")).to_contain_text("night-desk approved it.")
    button(page, "Show the latest").click()
    expect(page.locator("#draft")).to_have_value("Fine by me.")
    expect(page.locator("#decision")).to_contain_text("night-desk approved it")


def test_an_approval_says_when_a_refund_is_of_everything(visit, gateway):
    effect = gateway.until(gateway.submit("stripe_refund", {"payment": "pi_123"}), "awaiting_approval")

    expect(visit(effect).locator("h1")).to_contain_text("Refund all that remains of payment pi_123")


def test_a_budget_and_a_chain_of_steps_show_what_holds_a_write(visit, gateway, cases):
    gateway.until(cases.submitted("credit"), "confirmed")
    over = gateway.until(cases.submitted("credit", conversation="chain"), "awaiting_approval")
    waiting = gateway.until(cases.submitted("book", after=[over["id"]], conversation="chain"), lambda one: one["gate"])
    page = visit(waiting)
    expect(page.locator("#gate")).to_have_text("Held by the earlier step.")

    page.locator("#earlier-steps").get_by_role("link").click()

    expect(page.locator("#budget-daily")).to_contain_text(
        "allows 50 in 24 h. Other writes have used 40, and this one takes 40."
    )
    expect(page.locator("#later-steps")).to_contain_text(waiting["subject"])
    press(page, "Deny")
    gateway.until(waiting, "canceled")
    page.goto(path_of(waiting))
    expect(page.locator("#gate")).to_have_text("Stopped by the earlier step.")


def test_a_conversations_case_is_in_the_inbox_and_its_page_has_its_messages(visit, gateway):
    name = "call/7 #é?<b>"
    escaped = quote(name, safe="")
    told = {"message": "I have refunded your order.", "conversation": name, "record": True}
    gateway.call("POST", f"/v1/conversations/{escaped}/handoff", {"note": "He is upset."})
    assert gateway.call("POST", "/v1/claims/check", told).status_code == 200
    page = visit(f"/console/conversations/{escaped}", by_keyboard=True)
    expect(page.locator("#timeline")).to_contain_text("I have refunded your order.")
    expect(page.locator("#case")).to_contain_text("He is upset.")
    expect(press(page, "Accept the case")).to_contain_text("The case is yours.")

    page.goto("/console?show=mine")
    page.get_by_role("link", name=name).click()
    page.get_by_label("How it ended").fill("Rang him.")

    expect(press(page, "Close the case")).to_contain_text("The case is closed.")
    assert gateway.read(f"/v1/conversations/{escaped}/handoff")["resolution_note"] == "Rang him."


def test_a_receipt_is_downloaded_and_a_customer_is_erased(visit, gateway, cases):
    customer = {"id": "cus/42", "contact": "dana@example.com"}
    done, waiting = cases.confirmed(customer=customer), cases.awaiting_approval(customer=customer)
    page = visit(done)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download a signed receipt").click()
    assert json.loads(download.value.path().read_text())["jws"].count(".") == 2

    page.get_by_role("link", name="Erase this customer").click()
    expect(rows(page)).to_have_count(2)
    page.get_by_label("I know that this cannot be undone").check()

    expect(press(page, "Erase this customer")).to_contain_text("Erased 1 effect and 0 conversations. 1 more will be")
    assert [gateway.get(one)["purged"] for one in (done, waiting)] == [True, False]
    assert "dana@example.com" not in page.goto(path_of(done)).text()


def test_an_outage_is_one_row_that_opens_to_its_effects_and_shows_in_the_connections_health(visit, gateway, branch):
    branch.on_write, branch.on_list = lambda body: Reply(503), lambda request: Reply(503)
    caught = [gateway.submit("fragile", {"branch": branch.name, "slot": f"at {hour}"}, wait_ms=0) for hour in range(6)]
    page = visit("/console?action=fragile")

    def is_one_row():
        page.reload()
        return rows(page).count() == 1 and "6 effects" in rows(page).inner_text()

    eventually(is_one_row)
    expect(page.locator("#show-all .count")).to_have_text("1")
    page.get_by_role("link", name="Outage of flaky").click()
    expect(rows(page)).to_have_count(len(caught))
    page.goto("/console/pauses")
    expect(page.locator("#connection-flaky .state")).to_have_text("Failing")
    expect(page.locator("#connection-shop")).to_contain_text("No outage is known.")
