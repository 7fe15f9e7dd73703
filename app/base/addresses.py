"""Which addresses a tenant may point the gateway at, and the client that holds to that when it connects."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterable, Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from urllib.parse import urlsplit

import httpcore2

from app.base.http import Client

MAX_IDLE_CONNECTIONS = 200
MAX_TRIED_ADDRESSES = 4

Network = IPv4Network | IPv6Network
Resolver = Callable[[str, int], Awaitable[list[str]]]

_NAT64, _GLOBAL_UNICAST = IPv6Network("64:ff9b::/96"), IPv6Network("2000::/3")
# Azure's own services answer here, inside every virtual machine, although the address is a public one.
_AZURE_HOST = IPv4Address("168.63.129.16")


def host_matches(url: str, patterns: Iterable[str]) -> bool:
    """`*.example.com` stands for every name below example.com, and `*` for every host."""
    host = (urlsplit(url).hostname or "").removesuffix(".")
    # Parsers disagree about a host with anything else in it, so the one that connects might see another.
    if not host or not all(char.isalnum() or char in ".-_:" for char in host):
        return False
    return any(host.endswith(one[1:]) if one.startswith("*") else host == one for one in map(str.lower, patterns))


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address


def is_permitted(text: str, private_networks: Iterable[Network]) -> bool:
    """Whether an IP address is on the public internet, or in one of the networks that the config opens."""
    address = _unwrapped(ip_address(text))
    is_unicast = address in _GLOBAL_UNICAST if address.version == 6 else not address.is_multicast
    is_public = address.is_global and is_unicast and address != _AZURE_HOST
    return is_public or any(address in network for network in private_networks)


async def resolve(host: str, port: int) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


class _Guard(httpcore2.AnyIOBackend):
    """Connects to the very address that it has judged, so a name that changes its answer gains nothing."""

    def __init__(self, private_networks: Sequence[Network], resolver: Resolver) -> None:
        self._private_networks, self._resolver = private_networks, resolver

    async def connect_tcp(
        self, host: str, port: int, timeout: float | None = None, *_: object, **__: object
    ) -> httpcore2.AsyncNetworkStream:
        try:
            async with asyncio.timeout(timeout):
                return await self._connect(await self._resolver(host, port), port, timeout)
        except TimeoutError:
            raise httpcore2.ConnectTimeout from None
        except (OSError, UnicodeError):
            raise httpcore2.ConnectError("the host's name cannot be resolved") from None

    async def _connect(self, addresses: list[str], port: int, seconds: float | None) -> httpcore2.AsyncNetworkStream:
        permitted = [one for one in addresses if is_permitted(one, self._private_networks)][:MAX_TRIED_ADDRESSES]
        failure: Exception = httpcore2.ConnectError("the address is private, and not in `tenants.private_networks`")
        for address in permitted:
            try:
                return await super().connect_tcp(address, port, seconds and seconds / len(permitted))
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout) as error:
                failure = error
        raise failure


class GuardedClient(Client):
    """For addresses that tenants supply. One serves them all, so that idle sockets do not grow with their number."""

    def __init__(self, private_networks: Sequence[Network], resolver: Resolver = resolve) -> None:
        super().__init__(_Guard(private_networks, resolver), MAX_IDLE_CONNECTIONS)
