"""Runs Postgres, the practice provider and a gateway in this process, and stops them whatever happens."""

import asyncio
import json
import secrets
import signal
import socket
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import httpx2
import uvicorn

from app.base import logs
from app.commands import serve
from app.commands.postgres.cluster import Cluster, ClusterError, scratch_dir
from app.commands.sandbox import provider
from app.commands.sandbox.account import Account
from app.commands.sandbox.client import PATIENCE_SECONDS, Client, SandboxError
from app.commands.wiring import wire
from app.config.load import Loaded, loads
from app.engine.gateway import Gateway
from app.registry.keys import new_token
from app.store.inspection import has_effects_outside
from app.store.migrate import migrate

T = TypeVar("T")

LOOPBACK = "127.0.0.1"
TENANT_PREFIX = "sandbox-"


@dataclass(frozen=True)
class Tenant:
    """New for each run, so that a run on a database that was used before behaves like the first."""

    account: Account = field(default_factory=Account)
    name: str = field(default_factory=lambda: TENANT_PREFIX + secrets.token_hex(4))
    agent_token: str = field(default_factory=new_token)
    operator_token: str = field(default_factory=new_token)


@dataclass(frozen=True)
class Stage:
    url: str
    gateway: Gateway
    http: httpx2.AsyncClient

    def client(self, token: str) -> Client:
        return Client(self.http, token)


def load_config(tenants: Sequence[Tenant], sandbox_url: str, sandbox_token: str) -> Loaded:
    keys = [
        {"name": role if len(tenants) == 1 else f"{role}.{one.name}", "tenant": one.name, "role": role, "token": token}
        for one in tenants
        for role, token in (("agent", one.agent_token), ("operator", one.operator_token))
    ]
    text = (
        files("app.commands.sandbox").joinpath("gateway.yaml").read_bytes() + f"\nkeys: {json.dumps(keys)}\n".encode()
    )
    return loads(text, "the sandbox's gateway.yaml", {"SANDBOX_URL": sandbox_url, "SANDBOX_TOKEN": sandbox_token})


def run(
    play: Callable[[Stage], Coroutine[Any, Any, T]],
    tenants: Sequence[Tenant],
    listener: socket.socket,
    database_url: str | None = None,
    data_dir: Path | None = None,
) -> T:
    """What `play` returns. Raises Interrupted if a signal comes first."""
    logs.configure("error")

    async def main(url: str) -> T:
        await serve.unless_stopped(_prepare(url), stop)
        async with _staged(tenants, listener, url) as stage:
            return await serve.unless_stopped(play(stage), stop)

    with listener, _stop_requests() as stop:
        try:
            with _database(database_url, data_dir) as url:
                return asyncio.run(main(url))
        except ClusterError:
            # Ctrl-C also reaches the programs that are run to find Postgres, which then seems to be missing.
            if stop.is_set():
                raise serve.Interrupted from None
            raise


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    with serve.stop_requests() as stop, ExitStack() as stack:
        # Closing the terminal would leave a Postgres behind that nobody knows of. Under nohup it stays ignored.
        if signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
            signal.signal(signal.SIGHUP, lambda *_: stop.set())
            stack.callback(signal.signal, signal.SIGHUP, signal.SIG_DFL)
        yield stop


@contextmanager
def _database(url: str | None, data_dir: Path | None) -> Iterator[str]:
    if url or data_dir:
        with serve.database(url, data_dir) as chosen:
            yield chosen
    else:
        # Nothing here outlives the run, so nothing needs to be flushed.
        with scratch_dir() as folder, Cluster(folder / "postgres", {"fsync": "off"}) as cluster:
            yield cluster.url


async def _prepare(url: str) -> None:
    if await has_effects_outside(url, TENANT_PREFIX):
        # This gateway would take their due work with none of their connections, and cancel the unsent ones.
        raise SandboxError(
            "That database holds a real gateway's effects, so the sandbox will not run on it. Name another, or "
            "leave out --database-url and --data-dir (READBACK_DATABASE_URL, READBACK_DATA_DIR) to use a scratch one."
        )
    await migrate(url)


class _Guest(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The servers stop in an order, so none may act on a signal by itself."""
        yield


class _GuestGateway(_Guest, serve.Server):
    pass


@asynccontextmanager
async def _serving(server: uvicorn.Server, listener: socket.socket) -> AsyncIterator[None]:
    task = asyncio.create_task(server.serve([listener]))
    try:
        while not server.started:
            if task.done():
                raise SandboxError("The gateway could not start. The log above says why.")
            await asyncio.wait([task], timeout=0.01)
        yield
    finally:
        server.should_exit = True
        await task


def _url_of(listener: socket.socket) -> str:
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}"


@asynccontextmanager
async def _staged(tenants: Sequence[Tenant], listener: socket.socket, database_url: str) -> AsyncIterator[Stage]:
    accounts = {tenant.name: tenant.account for tenant in tenants}
    known: dict[str, Account] = {}

    async def find_account(effect_id: str) -> Account | None:
        # Tenants share the connection and send the same requests, so only the effect says whose a request is.
        effect = None if effect_id in known else await gateway.store.effects.load(effect_id)
        if effect and effect.intent.tenant in accounts:
            known[effect_id] = accounts[effect.intent.tenant]
        return known.get(effect_id)

    async with AsyncExitStack() as stack:
        token, url = new_token(), _url_of(listener)
        sandbox_listener = stack.enter_context(serve.listen(LOOPBACK, 0))
        gateway = wire(load_config(tenants, _url_of(sandbox_listener), token), database_url)
        sandbox = uvicorn.Config(
            provider.build(token, find_account),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            timeout_keep_alive=serve.KEEPALIVE_SECONDS,
            timeout_graceful_shutdown=serve.REQUEST_GRACE_SECONDS,
        )
        await stack.enter_async_context(_serving(_Guest(sandbox), sandbox_listener))
        await stack.enter_async_context(_serving(_GuestGateway(gateway), listener))
        await gateway.adopt_config()
        http = httpx2.AsyncClient(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False)
        yield Stage(url, gateway, await stack.enter_async_context(http))
