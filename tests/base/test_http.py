"""The client on real sockets and real TLS, under both event loops."""

import asyncio
import socket
import ssl
import struct
from datetime import UTC, datetime, timedelta

import pytest
import uvloop
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from app.base import http
from app.base.http import Client, NeverSent, NoReply

pytestmark = pytest.mark.parametrize("run", [asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    path, form = tmp_path_factory.mktemp("tls") / "server.pem", serialization.Encoding.PEM
    private = key.private_bytes(form, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + certificate.public_bytes(form))
    return path


@pytest.fixture
def tls(pem, monkeypatch):
    """The server's side. The client trusts its certificate."""
    monkeypatch.setattr(http, "_tls", lambda: ssl.create_default_context(cafile=pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    return context


def ok(body, more=b""):
    return b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n%s\r\n%s" % (len(body), more, body)


async def calls(answer, count=1, tls=None, host="localhost", content=b"{}"):
    """Each call's body or error, and the number of the connection on which each request arrived."""
    arrived, results, writers, client = [], [], [], Client()

    async def serve(reader, writer):
        writers.append(writer)
        try:
            while await reader.readuntil(b"\r\n\r\n") and await reader.readexactly(len(content)) == content:
                arrived.append(writers.index(writer))
                await answer(writer)
        except (asyncio.IncompleteReadError, OSError):
            writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls) as server:
        url = f"{'https' if tls else 'http'}://{host}:{server.sockets[0].getsockname()[1]}/"
        for _ in range(count):
            try:
                results.append((await client.call("POST", url, {}, content, 20)).body)
            except (NeverSent, NoReply) as error:
                results.append(type(error))
            await asyncio.sleep(0.05)
        await client.close()
    return results, arrived


@pytest.mark.parametrize("is_secure", [False, True])
def test_large_bodies_go_both_ways_on_one_connection(run, tls, is_secure):
    async def answer(writer):
        writer.write(ok(b"a" * 3_000_000))

    results, arrived = run(calls(answer, 2, tls if is_secure else None, content=b"b" * 2_000_000))
    assert (results == ["a" * 3_000_000] * 2, arrived) == (True, [0, 0])


@pytest.mark.parametrize("is_secure", [False, True])
def test_connection_that_the_server_has_closed_is_not_written_to(run, tls, is_secure):
    async def answer(writer):
        writer.write(ok(b"7"))
        writer.close()

    assert run(calls(answer, 3, tls if is_secure else None)) == ([7, 7, 7], [0, 1, 2])


def test_certificate_for_another_name_means_never_sent(run, tls):
    assert run(calls(None, tls=tls, host="127.0.0.1")) == ([NeverSent], [])


@pytest.mark.parametrize(("is_reset", "result"), [(False, 12), (True, NoReply)])
def test_reply_that_runs_until_the_close_is_not_whole_after_a_reset(run, is_reset, result):
    async def answer(writer):
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n12")
        await asyncio.sleep(0.05)
        linger = struct.pack("ii", is_reset, 0)
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        writer.transport.abort()

    assert run(calls(answer)) == ([result], [0])
