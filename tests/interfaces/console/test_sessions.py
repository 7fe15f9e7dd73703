"""Who gets into the console, for how long, and what a form must carry."""

import pytest

from tests.interfaces.console.support import Operator, Page, console_config, signed_in
from tests.support.gateway import AGENT, KEYS, TOKENS
from tests.support.postgres import sql

FORM = {"content-type": "application/x-www-form-urlencoded"}


def cookie_of(operator):
    return operator.http.cookies["readback_session"]


def with_cookie(gateway, cookie):
    operator = Operator(gateway)
    operator.http.headers["cookie"] = f"readback_session={cookie}"
    return operator


@pytest.mark.parametrize("path", ["/console", "/console/pauses", "/console/search?q=a+b", "/console/effects/eff_1"])
def test_a_stranger_signs_in_and_lands_on_the_page_they_asked_for(gateway, path):
    stranger = Operator(gateway)
    (form,) = stranger.open(path).forms

    reply = stranger.http.post(form.action, data=form.hidden | {"key": TOKENS["desk"]})

    assert (form.action, reply.status_code, reply.headers["location"]) == ("/console/sign-in", 303, path)


@pytest.mark.parametrize(
    "target",
    [
        "https://elsewhere.example/console",
        "//elsewhere.example",
        "/\\elsewhere.example",
        "/console/../v1/effects",
        "/console@elsewhere.example",
        "/console\r\nset-cookie: a=b",
        "/console\n",
    ],
)
def test_signing_in_never_leads_out_of_the_console(gateway, target):
    assert Operator(gateway).sign_in(next=target).headers["location"] == "/console"


@pytest.mark.parametrize(("key", "cause"), [(AGENT, "an agent's key"), ("made-up", "not a key"), ("", "not a key")])
def test_only_an_operators_key_signs_in(gateway, key, cause):
    stranger = Operator(gateway)

    page = Page(stranger.sign_in(key))

    assert page.status == 403 and cause in page.text
    assert TOKENS[AGENT] not in page.reply.text and not stranger.is_signed_in


def test_a_cookie_opens_no_rest_route_and_a_bearer_token_opens_no_page(gateway, desk):
    assert with_cookie(gateway, cookie_of(desk)).http.get("/v1/effects").status_code == 401
    assert gateway.call("GET", "/console", who="desk").status_code == 303


def test_the_table_holds_neither_cookie_nor_token(gateway, desk):
    rows = sql(gateway.database_url, "SELECT * FROM console_sessions")

    assert rows and not any(secret in str(rows) for secret in (cookie_of(desk), TOKENS["desk"]))


def test_cookies_are_kept_from_scripts_other_sites_and_plain_http(gateway):
    plain = Operator(gateway).sign_in().headers["set-cookie"].lower().split("; ")
    proxied = Operator(gateway).http.get("/console/sign-in", headers={"x-forwarded-proto": "https"})

    assert {"httponly", "samesite=lax", "path=/console", "max-age=43200"} <= set(plain) and "secure" not in plain
    assert {"httponly", "secure"} <= set(proxied.headers["set-cookie"].lower().split("; "))


def test_signing_out_ends_the_session_for_a_copy_of_its_cookie_too(gateway, desk):
    copy = with_cookie(gateway, cookie_of(desk))
    assert copy.is_signed_in

    desk.submit(next(form for form in desk.open("/console").forms if form.action == "/console/sign-out"))

    assert not desk.is_signed_in and not copy.is_signed_in


def test_an_expired_session_does_nothing_keeps_the_note_and_is_pruned(gateway, desk, cases):
    effect = cases.awaiting_approval()
    form = desk.open(effect).form("approve")
    sql(gateway.database_url, "UPDATE console_sessions SET expires_at = now()")

    page = desk.submit(form, act="approve", note="Checked with the depot.")

    assert page.status == 403 and "session has ended" in page.text and "Checked with the depot." in page.text
    assert gateway.get(effect)["status"] == "awaiting_approval"
    signed_in(gateway)
    assert len(sql(gateway.database_url, "SELECT FROM console_sessions")) == 1


def test_another_replica_knows_a_session_unless_its_key_is_gone_or_demoted(gateway, start_gateway, shop):
    kept, removed, demoted = (signed_in(gateway, who) for who in ("desk", "night-desk", "other-desk"))
    keys = [key | {"role": "agent"} if key["name"] == "other-desk" else key for key in KEYS]
    keys = [key for key in keys if key["name"] != "night-desk"]
    config = console_config(shop, keys=keys, public_url="https://gateway.example")

    replica = start_gateway(config, database_url=gateway.database_url)

    assert [with_cookie(replica, cookie_of(one)).is_signed_in for one in (kept, removed, demoted)] == [1, 0, 0]
    assert not removed.is_signed_in
    assert "Secure" in Operator(replica).http.get("/console/sign-in").headers["set-cookie"]


def test_every_form_needs_its_own_sessions_token(gateway, desk, cases):
    effect = cases.awaiting_approval()
    anothers = signed_in(gateway).open(effect).form("approve").hidden["csrf"]
    forms = [form for place in (effect, "/console/pauses") for form in desk.open(place).forms if form.hidden]
    assert {form.action for form in forms} >= {"/console/sign-out", "/console/pauses"}

    for form in forms:
        for token in ("", anothers, "é"):
            page = desk.submit(form, csrf=token, act=next(iter(form.acts), ""), note="Keep me.")
            assert page.status == 403 and "out of date" in page.text and "Keep me." in page.text

    assert gateway.get(effect)["status"] == "awaiting_approval"
    assert gateway.read("/v1/pauses")["data"] == [] and desk.is_signed_in


def test_signing_in_needs_a_token_too(gateway):
    stranger = Operator(gateway)
    anothers = Operator(gateway).open("/console/sign-in").forms[0].hidden["csrf"]

    assert stranger.http.post("/console/sign-in", data={"key": TOKENS["desk"], "csrf": anothers}).status_code == 403
    assert stranger.sign_in(csrf=anothers).status_code == 403
    assert not stranger.is_signed_in


@pytest.mark.parametrize("site", ["cross-site", "same-site"])
def test_a_form_from_another_site_is_refused_even_with_the_token(gateway, desk, cases, site):
    effect = cases.awaiting_approval()
    desk.http.headers["sec-fetch-site"] = site

    page = desk.press(effect, "approve", note="Planted words.")

    assert page.status == 403 and "another site" in page.text and "Planted" not in page.text
    assert gateway.get(effect)["status"] == "awaiting_approval"


@pytest.mark.parametrize(
    ("content", "headers", "status", "cause"),
    [
        pytest.param(b"note=" + b"a" * 2**20, FORM, 413, "larger than 1 MiB", id="large"),
        pytest.param(b"a=1&" * 150, FORM, 400, "at most 100 fields", id="many fields"),
        pytest.param(b"note=%ff", FORM, 400, "UTF-8", id="not UTF-8"),
        pytest.param(b"{}", {"content-type": "application/json"}, 415, "URL-encoded form", id="JSON"),
    ],
)
def test_a_body_that_is_no_proper_form_is_refused_by_name(desk, content, headers, status, cause):
    page = Page(desk.http.post("/console/pauses", content=content, headers=headers))

    assert page.status == status and cause in page.text


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/console", 200),
        ("/console/pauses", 200),
        ("/console/search?q=a", 200),
        ("/console/sign-in", 200),
        ("/console/nowhere", 404),
        ("/console/effects/eff_none", 404),
        ("/console/static/..%2fguard.py", 404),
        ("/console/effects/%00", 400),
        ("/console/search?q=%00", 400),
        ("/console?show=everything", 400),
        ("/console?after=x", 400),
    ],
)
def test_every_page_is_uncached_unframed_html_with_nothing_inline(desk, path, status):
    page = desk.open(path)
    headers = page.reply.headers

    assert page.status == status and headers["content-type"].startswith("text/html")
    assert (headers["cache-control"], headers["x-frame-options"]) == ("no-store", "DENY")
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    for tag, attrs in page.tags:
        assert tag != "style" and not any(name == "style" or name.startswith("on") for name in attrs)
        if tag in ("script", "link", "img"):
            assert desk.http.get(attrs.get("src") or attrs["href"]).status_code == 200


def test_the_console_is_no_part_of_the_api_description(gateway):
    paths = gateway.read("/openapi.json")["paths"]

    assert paths and not [path for path in paths if "console" in path]
