"""A real Chromium. Whoever uses it also fails on a CSP violation, a script error or a request to anywhere else."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.interfaces.console.support import signed_in
from tests.support.gateway import OPERATOR, PATIENCE_SECONDS, TOKENS

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PHONE = {"width": 320, "height": 640}

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@contextmanager
def chromium():
    """Its event loop runs in this thread until it closes, so it must not outlive the file that uses it."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "These tests need chromium on the PATH."
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=FLAGS) as browser:
        yield browser


@contextmanager
def visits(browser, gateway):
    faults, contexts = [], []

    def open_page(place="/console", who=OPERATOR, by_keyboard=False, **options):
        """Signs in, and opens `place`, which is a path or an effect."""
        contexts.append(browser.new_context(base_url=gateway.url, **options))
        page = contexts[-1].new_page()
        page.faults = faults
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: request.url.startswith(gateway.url) or faults.append(request.url))
        if not by_keyboard:
            cookie = signed_in(gateway, who).http.cookies["readback_session"]
            page.context.add_cookies([{"name": "readback_session", "value": cookie, "url": gateway.url}])
        page.goto(path_of(place))
        if by_keyboard:
            expect(page.get_by_label("Operator key")).to_be_focused()
            page.keyboard.insert_text(TOKENS.get(who, who))
            page.keyboard.press("Enter")
            page.wait_for_url(lambda url: "/sign-in" not in url)
        return page

    try:
        yield open_page
    finally:
        for context in contexts:
            context.close()
    assert faults == []


def path_of(place):
    return place if isinstance(place, str) else f"/console/effects/{place['id']}"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    """Press a form's button, and give the notice on the page that answers."""
    with page.expect_navigation():
        button(page, name).click()
    return page.locator("#outcome")


def poll_now(page):
    """A page asks for its latest version when it comes into view, which spares a test the wait."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
