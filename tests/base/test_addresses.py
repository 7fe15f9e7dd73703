"""The rules for a tenant's addresses. Only loopback is ever connected to; other addresses meet only the pure rule."""

import asyncio
from ipaddress import ip_network

import pytest

from app.base import addresses
from app.base.addresses import GuardedClient, host_matches, is_permitted
from app.base.http import NeverSent
from tests.support.http import Reply, Server

LOOPBACK = [ip_network("127.0.0.1/32")]
PRIVATE = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16 224.0.0.1
255.255.255.255 ::1 :: fe80::1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a9fe:a9fe
2002:a00:1::"""


@pytest.mark.parametrize("address", PRIVATE.split())
def test_an_address_off_the_public_internet_is_refused(address):
    assert not is_permitted(address, [])


@pytest.mark.parametrize(
    "address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]
)
def test_a_public_address_is_permitted(address):
    assert is_permitted(address, [])


def test_the_config_opens_only_the_networks_that_it_names():
    opened = [ip_network("10.1.0.0/16")]

    assert [is_permitted(one, opened) for one in ("10.1.2.3", "::ffff:10.1.2.3", "10.2.0.1")] == [True, True, False]


@pytest.mark.parametrize(
    ("url", "matches"),
    [
        ("https://a.shop.example", True),
        ("https://A.B.Shop.Example.:8443/api", True),
        ("https://api.example", True),
        ("https://shop.example", False),
        ("https://evilshop.example", False),
        ("https://a.shop.example.org", False),
        ("https://b.api.example", False),
        ("https://other.example/a.shop.example", False),
        ("https://other.example\\.shop.example", False),
        ("https://other.example%2f.shop.example", False),
    ],
)
def test_hosts_are_matched_whole(url, matches):
    assert host_matches(url, ["*.shop.example", "API.example"]) is matches


@pytest.fixture
def server():
    with Server(lambda request: Reply(200, {})) as server:
        yield server


def call(server, networks, *answers):
    """One call for each of the resolver's answers. Gives each one's status, or its error."""
    remaining = list(answers)

    async def resolver(host, port):
        if isinstance(answer := remaining.pop(0), Exception):
            raise answer
        return answer

    async def calls():
        client, url = GuardedClient(networks, resolver), f"http://a.shop.example:{server.server_port}/"
        results = []
        for _ in answers:
            try:
                results.append((await client.call("POST", url, {}, b"{}", 20)).status)
            except NeverSent as error:
                results.append(str(error))
        await client.close()
        return results

    return asyncio.run(calls())


def test_a_name_that_leads_to_loopback_is_never_sent_to(server):
    (result,) = call(server, [], ["127.0.0.1"])

    assert ("private" in result, server.requests) == (True, [])


def test_each_connect_is_judged_by_the_answer_that_it_uses(server):
    first, second, third, fourth = call(
        server, LOOPBACK, ["127.0.0.1"], ["127.0.0.2"], ["127.0.0.2", "127.0.0.1"], OSError()
    )

    assert (first, "private" in second, third, "cannot be resolved" in fourth) == (200, True, 200, True)
    assert [request.headers["host"] for request in server.requests] == [f"a.shop.example:{server.server_port}"] * 2


def test_idle_sockets_are_reused_by_host_and_bounded(monkeypatch):
    monkeypatch.setattr(addresses, "MAX_IDLE_CONNECTIONS", 2)
    opened, closed = [], []

    async def resolver(host, port):
        opened.append(host)
        return ["127.0.0.1"]

    async def answer(reader, writer):
        while await reader.read(10_000):
            writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
        closed.append(writer.close())

    async def calls():
        async with await asyncio.start_server(answer, "127.0.0.1", 0) as listener, asyncio.timeout(20):
            client, port = GuardedClient(LOOPBACK, resolver), listener.sockets[0].getsockname()[1]
            for host in "abacd":
                await client.call("GET", f"http://{host}.example:{port}/", {}, None, 20)
            while len(closed) < 2:
                await asyncio.sleep(0.01)
            await client.close()

    asyncio.run(calls())

    assert opened == [f"{host}.example" for host in "abcd"]
