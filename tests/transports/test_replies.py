"""What a response can be taken for: its charset, whose 404 it is, how old it is, and where a `url` leads."""

import asyncio

import pytest

from app.actions.expressions import Expression, ExpressionError, Scope
from app.actions.model import Action
from app.actions.requests import Fetch
from app.base.http import LARGE_REPLY_BYTES, Response
from app.transports.http.fetch import age_of, predates, says_missing
from app.transports.http.requests import prepare
from app.transports.values import answered
from tests.support.shop import booking

NAME = '{"name": "Zoë €"}'


def response(status, content_type, data):
    return Response(status, {"content-type": content_type}, data=data)


@pytest.mark.parametrize(
    ("parameter", "codec"),
    [
        ("", "utf-8"),
        ("", "utf-8-sig"),
        ("; charset=UTF8", "utf-8"),
        ("; charset=windows-1252", "cp1252"),
        (';Charset="ISO-8859-15"', "iso8859-15"),
        ("; charset=utf-16", "utf-16"),
        ("; v=2; charset=GB18030", "gb18030"),
    ],
)
def test_a_reply_is_read_in_its_declared_charset(parameter, codec):
    reply = response(200, "application/json" + parameter, NAME.encode(codec))
    assert (reply.body, reply.undecodable) == ({"name": "Zoë €"}, False)


def test_xml_may_declare_its_own_charset():
    reply = response(200, "text/xml", '<?xml version="1.0" encoding="ISO-8859-1"?><a>Zoë</a>'.encode("latin-1"))
    assert Expression("xml(record).a").value(Scope(record=reply.body)) == "Zoë"


@pytest.mark.parametrize("charset", ["utf-8", "us-ascii", "klingon", "base64", "unicode_escape"])
def test_bytes_outside_the_charset_are_undecodable(charset):
    assert response(200, f"application/json; charset={charset}", NAME.encode("cp1252")).undecodable
    assert not response(200, f"application/json; charset={charset}", b'{"a": 1}').undecodable


def test_a_large_reply_is_the_same_once_loaded():
    reply = response(200, "application/json", b'{"pad": "' + b"x" * LARGE_REPLY_BYTES + b'", "rows": [1], "n": 2}')
    asyncio.run(reply.load())
    scope = answered(Scope(), reply)
    sources = ["page.?rows.orValue([])", "page.?none.orValue([])", "has(page.errors)", "size(page)", "page['n'] + 1"]
    assert scope.is_large
    assert [Expression(source).value(scope) for source in sources] == [[1], [], False, 3, 3]


ON_STATUS, ON_BODY = "response.status == 404", "response.body.contains('No such')"


@pytest.mark.parametrize(
    ("accept", "missing_when", "content_type", "data", "is_missing"),
    [
        (None, None, "application/json", b'{"error": "no"}', True),
        (None, None, "application/problem+json", b'{"title": "no"}', True),
        (None, None, "text/html", b"", True),
        ("application/vnd.github+json", None, "application/json", b"{}", True),
        (None, None, "text/html", b"<h1>404</h1>", False),
        (None, None, "application/json", b"<h1>404</h1>", False),
        (None, None, "text/plain", b"404 page not found", False),
        (None, None, "application/xml", b"<Error/>", False),
        (None, ON_STATUS, "text/html", b"<h1>404</h1>", False),
        (None, ON_STATUS, "text/plain", b"404 page not found", False),
        (None, ON_BODY, "text/html", b"<h1>No such order</h1>", True),
        ("text/html", None, "text/html", b"<h1>404</h1>", True),
        ("application/xml", None, "text/xml", b"<error/>", True),
        ("application/xml", None, "application/xhtml+xml", b"<html/>", False),
        ("application/xml", None, "application/json", b'{"message": "no route"}', False),
        ("text/calendar", None, "text/plain", b"Not found.", False),
        ("text/calendar", ON_STATUS, "text/plain", b"Not found.", True),
        ("text/calendar", ON_STATUS, "text/html", b"<h1>404</h1>", False),
    ],
)
def test_only_the_providers_own_404_shows_a_missing_record(accept, missing_when, content_type, data, is_missing):
    fetch, reply = Fetch(path="/x", missing_when=missing_when), response(404, content_type, data)
    assert says_missing(fetch, answered(Scope(), reply), reply, {"accept": accept} if accept else {}) is is_missing


@pytest.mark.parametrize(("header", "age"), [("7", 7), ("0", 0), ("3, 60", 60), ("-1", 0), ("old", 0), ("²", 0)])
def test_age(header, age):
    assert age_of(Response(200, {"age": header})) == age


def test_a_copy_must_be_newer_than_the_write_and_the_last_read():
    scope = Scope(effect={"created_at": "1970-01-01T00:00:10Z", "sent_at": "1970-01-01T00:01:40Z"})
    assert [predates(age, 110, scope, 0) for age in (5, 9, 10, 60)] == [False, False, True, True]
    assert predates(5, 110, scope, 108)


@pytest.mark.parametrize(
    ("url", "given", "address"),
    [
        ("reply.headers.location", "https://api.example/v1/jobs/7?full=1#top", "/v1/jobs/7?full=1"),
        ("reply.headers.location", "/v1/jobs/7", "/v1/jobs/7"),
        ("reply.headers.location", "//api.example/jobs/7", "/jobs/7"),
        ("reply.headers.location", "jobs/7", "/v1/b/jobs/7"),
        ("reply.headers.location", "../jobs/7", "/v1/jobs/7"),
        ("reference", "folders/a/things/7", "/v1/folders/a/things/7"),
        ("reference", "things:7", "/v1/things:7"),
        ("/beta/{{ reference }}/{{ input.slot }}", "folders/a", "/v1/beta/folders/a/9%2F00"),
    ],
)
def test_a_url_keeps_the_providers_slashes(url, given, address):
    read = Action.model_validate(booking(reads=[{"url": url}])).reads[0]
    scope = Scope(input={"branch": "b", "slot": "9/00"}, reference=given, reply={"headers": {"location": given}})
    assert prepare(read, scope, base_url="https://api.example/v1").target == "https://api.example" + address


def test_an_expression_over_items_converts_the_page_once():
    page = {"rows": [1, 2]}
    match = Expression("item.n == size(page.rows) // the last").for_items(Scope(page=page))
    assert match({"item": {"n": 1}}) is False
    # A second conversion would see this.
    page["rows"].clear()
    assert [match({"item": {"n": n}}) for n in range(3)] == [False, False, True]
    with pytest.raises(ExpressionError, match="there is no 'n'"):
        match({"item": {}})


@pytest.mark.parametrize(
    "source",
    [
        "item.fee.net == page.n",
        "item['fee'].size() == page.n",
        "item[page.key].net == 2",
        "size(item) == page.n && 'tags' in item",
        "item.tags.exists(tag, tag == page.key) && !has(item.fee.gross)",
        "item.?none.orValue(record.n) == page.n",
    ],
)
def test_an_expression_over_items_sees_all_that_it_reads_of_one(source):
    match = Expression(source).for_items(Scope(page={"n": 2, "key": "fee"}))
    assert match({"item": {"fee": {"net": 2, "tax": 0}, "tags": ["fee"]}, "record": {"n": 2}}) is True
