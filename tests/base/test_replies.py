"""How the client frames requests and replies, on a real socket."""

import asyncio
import gzip

import httpx2
import pytest
import uvloop
from hypothesis import given, settings
from hypothesis import strategies as st

from app.base.http import Client, NeverSent, NoReply

OK, CHUNKED = b"HTTP/1.1 200 OK\r\n", b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n"
TWELVE = OK + b"content-length: 2\r\n\r\n12"


async def talk(reply, *, count=1, step=None, hang_up=False, path="/", headers=None, content=None, seconds=20):
    """Each call's response or error, and each request with the number of its connection."""
    requests, results, writers, client = [], [], [], Client()

    async def serve(reader, writer):
        writers.append(writer)
        while request := await reader.read(100_000):
            requests.append((writers.index(writer), request))
            for at in range(0, len(reply), step or len(reply) + 1):
                writer.write(reply[at : at + (step or len(reply))])
                await asyncio.sleep(0.001 if step else 0)
            if hang_up:
                break
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}{path}"
        for _ in range(count):
            try:
                results.append(await client.call("PUT", url, headers or {}, content, seconds))
            except (NeverSent, NoReply) as error:
                results.append(type(error))
        await client.close()
    return results, requests


WHOLE = {
    "by length": TWELVE,
    "in chunks": CHUNKED + b"1\r\n1\r\n1;x=y\r\n2\r\n0\r\n\r\n",
    "a space after a chunk's size": CHUNKED + b"2 \r\n12\r\n0\r\n\r\n",
    "chunks win over a length": OK + b"content-length: 1\r\ntransfer-encoding: chunked\r\n\r\n2\r\n12\r\n0\r\n\r\n",
    "after interim replies": b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nlocation: /x\r\n\r\n" + TWELVE,
    "with trailers": CHUNKED + b"2\r\n12\r\n0\r\nlocation: /x\r\n\r\n",
    "bare line feeds": b"HTTP/1.1 200 OK\ncontent-length: 2\n\n12",
    "no reason": b"HTTP/1.1 200\r\nContent-Length:  2 \r\n\r\n12",
    "a folded header": OK + b"x-note: one\r\n two\r\ncontent-length: 2\r\n\r\n12",
    "odd bytes in a header": OK + b"x-note: \xe9\x01\r\ncontent-length: 2\r\n\r\n12",
}


@pytest.mark.parametrize("step", [None, 1], ids=["at once", "byte by byte"])
@pytest.mark.parametrize("name", WHOLE)
def test_whole_reply_is_read_and_its_connection_is_used_again(name, step):
    results, requests = uvloop.run(talk(WHOLE[name], count=2, step=step))

    assert [(one.status, one.body, one.headers.get("location")) for one in results] == [(200, 12, None)] * 2
    assert [number for number, _ in requests] == [0, 0]


@pytest.mark.parametrize("name", ["by length", "in chunks", "after interim replies", "with trailers"])
def test_reply_that_is_cut_anywhere_is_no_reply_and_the_request_is_not_repeated(name):
    for length in range(len(WHOLE[name])):
        results, requests = uvloop.run(talk(WHOLE[name][:length], hang_up=True))

        assert (results, len(requests)) == ([NoReply], 1), length


BROKEN = {
    "not HTTP": b"SSH-2.0-OpenSSH_9.2\r\n",
    "two lengths": OK + b"content-length: 2\r\ncontent-length: 1\r\n\r\n12",
    "a bad chunk": CHUNKED + b"two\r\n12\r\n0\r\n\r\n",
    "another protocol": b"HTTP/1.1 101 Switching\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n",
    "endless headers": OK + b"x-note: one\r\n" * 100_000,
    "endless trailers": CHUNKED + b"2\r\n12\r\n0\r\nx-note: " + b"a" * 1_000_000,
    "a body over the limit": OK + b"\r\n" + b"a" * (8 * 2**20 + 1),
    "damaged gzip": OK + b"content-encoding: gzip\r\ncontent-length: 2\r\n\r\n12",
}


@pytest.mark.parametrize("name", BROKEN)
def test_broken_reply_is_given_up_on_without_waiting_for_more(name):
    results, requests = uvloop.run(asyncio.wait_for(talk(BROKEN[name], seconds=600), 60))

    assert (results, len(requests)) == ([NoReply], 1)


def test_silence_is_no_reply_and_its_connection_is_dropped():
    results, requests = uvloop.run(talk(b"", count=2, seconds=1))

    assert (results, [number for number, _ in requests]) == ([NoReply] * 2, [0, 1])


@pytest.mark.parametrize(
    ("reply", "headers"),
    [
        (TWELVE + OK + b"content-length: 2\r\n\r\n99", {}),
        (TWELVE + b"99", {}),
        (OK + b"connection: close\r\ncontent-length: 2\r\n\r\n12", {}),
        (b"HTTP/1.0 200 OK\r\ncontent-length: 2\r\n\r\n12", {}),
        (TWELVE, {"connection": "close"}),
    ],
    ids=["a second reply", "more than its length", "the server will close", "HTTP/1.0", "we asked for a close"],
)
def test_connection_in_doubt_is_not_used_again(reply, headers):
    results, requests = uvloop.run(talk(reply, count=2, headers=headers))

    assert ([one.body for one in results], [number for number, _ in requests]) == ([12, 12], [0, 1])


def test_gzip_is_unpacked_and_repeated_headers_are_joined():
    packed = gzip.compress(b"12")
    head = OK + b"Link: <a>\r\nlink: <b>\r\ncontent-encoding: gzip\r\ncontent-length: %d\r\n\r\n" % len(packed)
    (response,), _ = uvloop.run(talk(head + packed))

    assert (response.body, response.headers["link"]) == (12, "<a>, <b>")


@pytest.mark.parametrize("header", [("a", "1\r\nb: 2"), ("a", "1\n"), ("a", "\0"), ("a", "é"), ("a: b", "1"), ("", "")])
def test_header_that_would_change_the_request_is_never_sent(header):
    assert uvloop.run(talk(TWELVE, headers=dict([header]))) == ([NeverSent], [])


def test_length_of_the_body_is_the_true_one():
    _, ((_, request),) = uvloop.run(
        talk(TWELVE, headers={"Content-Length": "1", "transfer-encoding": "chunked"}, content=b"123")
    )

    assert request.endswith(b"accept-encoding: gzip\r\ncontent-length: 3\r\n\r\n123")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.text("a/.?#%2Ff&=+,:@~_- é\r\n", max_size=8))
def test_target_is_spelled_as_the_url_library_spells_it(path):
    results, requests = uvloop.run(talk(TWELVE, path=f"/{path}"))

    if "\r" in path or "\n" in path:
        assert (results, requests) == ([NeverSent], [])
    else:
        assert requests[0][1].startswith(b"PUT %s HTTP/1.1\r\n" % httpx2.URL(f"http://host/{path}").raw_path)
