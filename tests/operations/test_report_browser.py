"""The report's and the search's pages in a real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.engine.report.scene import OWN, play, report_config
from tests.interfaces.console.browser import PHONE, button, chromium, visits
from tests.interfaces.console.support import HOSTILE, Cases

WIDE = "document.documentElement.scrollWidth > innerWidth"


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    return start_module_gateway(report_config(shop))


@pytest.fixture(scope="module")
def scene(gateway, shop):
    scene = play(gateway, shop)
    scene.named = Cases(gateway, shop).confirmed(slot=f"Müllerstraße{HOSTILE}", key="Refund-A17-First")
    return scene


@pytest.fixture(scope="module")
def browser(scene):
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, gateway):
    with visits(browser, gateway) as open_page:
        yield open_page


def test_each_tile_shows_its_figure_and_leads_to_its_effects(gateway, visit):
    page, total = visit(), gateway.read("/v1/report")["total"]
    page.get_by_role("link", name="Report").click()

    for name in page.locator(".tiles > div").evaluate_all("tiles => tiles.map(tile => tile.id)"):
        figure, link = total["figures"].get(name) or total[name], page.locator(f"#{name} .large > a")
        expect(link).to_contain_text(str(figure.get("count", "")))
        link.click()
        expect(page.locator("#listed > li")).to_have_count(figure["effects"])
        page.get_by_role("link", name="Back to the report").click()
        expect(page.locator(".tiles > div")).to_have_count(8)


def test_a_claim_with_no_effect_leads_to_its_conversation(visit):
    page = visit("/console/report")
    page.locator("#claims_sent dd:last-child a").click()
    page.get_by_role("link", name="call-sent").click()

    expect(page.locator("main")).to_contain_text("I have refunded your order.")


def test_bars_are_drawn_to_scale_and_the_tables_hold_their_numbers(gateway, visit):
    page, report = visit("/console/report"), gateway.read("/v1/report")
    book = report["actions"][0]["outcomes"]
    good, bad = (page.locator(f"#chart-actions rect.{tone}").first.bounding_box()["width"] for tone in ("good", "bad"))

    assert good / bad == pytest.approx(book["confirmed"]["count"] / book["contradicted"]["count"], rel=0.02)
    expect(page.locator("#chart-days rect.bad").last).to_be_visible()
    table = page.get_by_role("table", name="Outcomes by action")
    column = table.get_by_role("columnheader").all_inner_texts().index("Contradicted")
    table.locator("tbody tr").first.locator("> *").nth(column).get_by_role("link").click()
    expect(page.locator("#listed > li")).to_have_count(book["contradicted"]["count"])


def test_the_form_narrows_the_page_and_its_csv(visit):
    page = visit("/console/report")
    page.get_by_label("Action", exact=True).select_option("book_large")
    button(page, "Show").click()
    expect(page.get_by_role("table", name="Outcomes by action").get_by_role("rowheader")).to_have_text(["book_large"])

    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    _, row = download.value.path().read_text(encoding="utf-8-sig").splitlines()
    assert row.split(",")[1:3] == ["book_large", "1"]

    page.get_by_label("From", exact=True).fill("2001-01-01")
    button(page, "Show").click()
    expect(page.get_by_role("alert")).to_contain_text("at most 366 days")


def test_a_key_that_reads_its_own_sees_no_other_action(visit):
    page = visit("/console/report", OWN["token"])

    expect(page.get_by_role("option")).to_have_text(["All actions", "book_large"])
    expect(page.locator("#duplicates_refused .large")).to_have_text("0")
    page.goto("/console/report/effects?figure=baseless_sent")
    expect(page.locator(".empty")).to_be_visible()


def test_search_marks_what_matched_and_keeps_text_as_text(visit, scene):
    page = visit()
    cases = {"MÜLLER": "Müller", "strasse": "straße", "a17 first": "A17-First", "img src": "img src"}
    for query, marked in (cases | {scene.named["id"][-8:].lower(): scene.named["id"][-8:]}).items():
        page.get_by_role("searchbox").fill(query)
        page.keyboard.press("Enter")
        expect(page.locator(f"#row-{scene.named['id']} mark")).to_have_text(marked)
    assert page.evaluate("window.hacked") is None


@pytest.mark.parametrize("path", ["/console/report", "/console/search?q=muller"])
def test_pages_fit_a_phone(visit, path):
    assert not visit(path, viewport=PHONE).evaluate(WIDE)
