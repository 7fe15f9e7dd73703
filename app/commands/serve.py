"""Runs the gateway's processes: database, migration, the socket, and the workers that share it."""

import asyncio
import gc
import multiprocessing
import os
import shutil
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

import uvicorn

from app.base import logs
from app.base.logs import log
from app.commands.postgres.cluster import Cluster, default_data_dir
from app.commands.protocol import BoundedProtocol
from app.commands.reloading import read_again, reload_on_request, reload_requests
from app.commands.wiring import wire
from app.config.load import Loaded, loads, read_file
from app.engine.background.restore import doubt_unsent
from app.engine.gateway import Gateway, drain_seconds
from app.interfaces.rest.application import build
from app.language import catalog
from app.store.inspection import planner_setting
from app.store.migrate import MigrationError, migrate
from app.store.pool import Database

T = TypeVar("T")

REQUEST_GRACE_SECONDS = 15
# Longer than the idle timeout of common load balancers, which would otherwise reuse a connection as it closes.
KEEPALIVE_SECONDS = 75
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
BACKLOG = 4096
WATCH_SECONDS = 0.1
RESPAWN_SECONDS = 1.0
"""The least time between two starts of workers that died, so that a crash loop does not take the machine."""
CLOSING_SECONDS = 15
# Python's defaults have the collector walk the requests in flight again and again. Larger ones make its pauses long.
GC_THRESHOLDS = (7000, 3, 10)


class ServeError(Exception):
    """The message is fit to show a user."""


class Interrupted(Exception):
    """A signal asked for a stop before the work was done."""


@dataclass(frozen=True, kw_only=True)
class Options:
    config: Path
    host: str = "127.0.0.1"
    port: int = 8080
    workers: int = 1
    database_url: str | None = None
    data_dir: Path | None = None
    behind_pooler: bool = False
    after_restore: bool = False
    work: bool = True
    api: bool = True
    log_level: str = "info"


@contextmanager
def database(url: str | None, data_dir: Path | None) -> Iterator[str]:
    """The URL that was given, or that of a private Postgres which runs for as long as the block does."""
    if url == "":
        # Most likely an unset shell variable. A private database in its place would know none of the keys.
        raise ServeError("--database-url is empty.")
    if url and data_dir:
        raise ServeError("Give --database-url or --data-dir, not both.")
    if url:
        yield url.replace("postgresql+asyncpg://", "postgresql://", 1)
        return
    with Cluster(data_dir or default_data_dir()) as cluster:
        yield cluster.url


@contextmanager
def _explained(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except (OSError, TypeError) as error:
        raise ServeError(f"Cannot listen on {host} port {port}: {getattr(error, 'strerror', error)}") from None


def _reserve(host: str, port: int) -> socket.socket:
    """A bound socket, which refuses connections until it listens."""
    with _explained(host, port), ExitStack() as on_failure:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        reserved = on_failure.enter_context(socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP))
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind((host, port))
        on_failure.pop_all()
    return reserved


def listen(host: str, port: int) -> socket.socket:
    listener = _reserve(host, port)
    with _explained(host, port):
        listener.listen(BACKLOG)
    return listener


class Server(uvicorn.Server):
    """`stop` carries a signal that came before uvicorn had its own handlers in place. `beside` runs while it serves."""

    def __init__(
        self,
        gateway: Gateway,
        *,
        work: bool = True,
        api: bool = True,
        stop: threading.Event | None = None,
        beside: Callable[[], Coroutine[Any, Any, None]] | None = None,
    ) -> None:
        config = uvicorn.Config(
            build(gateway, work=work, api=api),
            log_config=None,
            access_log=False,
            server_header=False,
            lifespan="on",
            http=BoundedProtocol,
            ws="none",
            backlog=BACKLOG,
            timeout_keep_alive=KEEPALIVE_SECONDS,
            timeout_graceful_shutdown=REQUEST_GRACE_SECONDS,
        )
        super().__init__(config)
        self._gateway, self._stop = gateway, stop or threading.Event()
        self._beside = beside

    async def main_loop(self) -> None:
        task = asyncio.create_task(self._beside()) if self._beside else None
        try:
            await super().main_loop()
        finally:
            if task:
                task.cancel()

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._stop.is_set()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn waits for open requests, and those that wait on an effect would keep it for half a minute.
        self._gateway.begin_stopping()
        await super().shutdown(sockets)


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Turn the stop signals into an event, so that they cannot end the process before Postgres is stopped."""
    requested = threading.Event()

    def note(_number: int, _frame: FrameType | None) -> None:
        requested.set()

    previous = [signal.signal(number, note) for number in STOP_SIGNALS]
    try:
        yield requested
    finally:
        for number, handler in zip(STOP_SIGNALS, previous, strict=True):
            signal.signal(number, handler)


def serve(options: Options) -> None:
    logs.configure(options.log_level)
    text = read_file(options.config)
    loaded = loads(text, str(options.config), os.environ)
    with ExitStack() as stack:
        stop, reload = stack.enter_context(stop_requests()), stack.enter_context(reload_requests())
        # First, since a busy port may mean that the previous release is still running on this database.
        listener = stack.enter_context(_reserve(options.host, options.port))
        url = stack.enter_context(database(options.database_url, options.data_dir))
        with suppress(Interrupted):
            asyncio.run(unless_stopped(_prepare(loaded, url, options), stop))
        if stop.is_set():
            if options.after_restore:
                raise ServeError("Stopped while starting. Give --after-restore again at the next start.")
            return
        with _explained(options.host, options.port):
            listener.listen(BACKLOG)
        for warning in (*loaded.warnings, *catalog.warnings(loaded.catalogs, loaded.config.actions)):
            log.warning("config.warning", warning=warning)
        log.info("listening", host=options.host, port=listener.getsockname()[1], workers=options.workers)
        options = replace(options, database_url=url)
        if options.workers == 1:
            _run(loaded, options, listener, stop, reload)
        else:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="readback-")
            )
            _supervise(text, loaded, options, listener, stop, reload)
    log.info("stopped")


async def unless_stopped(work: Coroutine[Any, Any, T], stop: threading.Event) -> T:
    """What `work` returns. Raises Interrupted, having canceled it, if `stop` is set first."""
    task = asyncio.create_task(work)
    while not task.done() and not stop.is_set():
        await asyncio.wait([task], timeout=WATCH_SECONDS)
    if not task.done():
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
        raise Interrupted
    return task.result()


async def _check_pooling(db: Database, behind_pooler: bool) -> None:
    """A pooler either refuses the settings that a direct connection asks for, or drops them."""
    advice = "The database URL leads to a connection pooler such as PgBouncer. Add --behind-pooler."
    try:
        setting, source = await planner_setting(db)
    except MigrationError as error:
        raise (ServeError(advice) if "unsupported startup parameter" in str(error) else error) from None
    if not behind_pooler and source != "client":
        raise ServeError(advice)
    if setting != "off":
        log.warning("database.untuned", advice="ALTER ROLE ... SET enable_seqscan = off, and SET jit = off")


async def _prepare(loaded: Loaded, url: str, options: Options) -> None:
    """All of the start that needs the database. Once the port is open, an outage ends no process."""
    gateway = wire(loaded, url, behind_pooler=options.behind_pooler)
    await _check_pooling(gateway.store.db, options.behind_pooler)
    await migrate(url)
    async with gateway.connected():
        await gateway.adopt_config()
        if options.after_restore:
            log.warning("restored", effects_now_unknown=await doubt_unsent(gateway))


def _run(
    loaded: Loaded, options: Options, listener: socket.socket, stop: threading.Event, reload: threading.Event
) -> None:
    gateway = wire(loaded, options.database_url or "", behind_pooler=options.behind_pooler)
    reloading = partial(reload_on_request, gateway, options.config, reload)
    server = Server(gateway, work=options.work, api=options.api, stop=stop, beside=reloading)
    gc.freeze()
    gc.set_threshold(*GC_THRESHOLDS)
    # Uvicorn exits by itself when the application cannot start.
    with suppress(SystemExit):
        server.run([listener])
    if not server.started and not server.should_exit:
        raise ServeError("The gateway could not start. The log above says why.")


def _child(text: bytes, options: Options, listener: socket.socket, others: Connection, alive: Connection) -> None:
    """Every process holds the pipe's end `alive`, so `others` reads as closed once the last of them has let go."""
    parent = multiprocessing.parent_process()
    assert parent is not None

    def stop_with_parent() -> None:
        parent.join()
        stop.set()

    # In a group of its own it hears of Ctrl-C once, from its parent. A second signal would cut its drain short.
    os.setpgid(0, 0)
    logs.configure(options.log_level)
    with stop_requests() as stop, reload_requests() as reload:
        threading.Thread(target=stop_with_parent, daemon=True).start()
        try:
            _run(loads(text, str(options.config), os.environ), options, listener, stop, reload)
        except Exception:
            log.exception("worker.failed")
            sys.exit(1)
        finally:
            if not parent.is_alive():
                alive.close()
                if others.poll(CLOSING_SECONDS):
                    shutil.rmtree(os.environ["PROMETHEUS_MULTIPROC_DIR"], ignore_errors=True)


def _supervise(
    text: bytes,
    loaded: Loaded,
    options: Options,
    listener: socket.socket,
    stop: threading.Event,
    reload: threading.Event,
) -> None:
    """Keep the workers running, each started on the last config that was good."""

    context = multiprocessing.get_context("spawn")
    pipe = context.Pipe(duplex=False)

    def start() -> BaseProcess:
        process = context.Process(target=_child, args=(text, options, listener, *pipe))
        process.start()
        log.info("worker.started", pid=process.pid)
        return process

    workers: list[BaseProcess] = []
    start_at = 0.0
    try:
        while not stop.is_set():
            if reload.is_set():
                reload.clear()
                if found := read_again(options.config):
                    text, loaded = found
                    # One that is too young to hear this dies of it, and is started again on the new text.
                    for worker in workers:
                        if worker.pid and worker.is_alive():
                            os.kill(worker.pid, signal.SIGHUP)
            for worker in [worker for worker in workers if not worker.is_alive()]:
                log.warning("worker.died", pid=worker.pid, exit_code=worker.exitcode)
                workers.remove(worker)
            while len(workers) < options.workers and time.monotonic() >= start_at:
                workers.append(start())
                if len(workers) == options.workers:
                    start_at = time.monotonic() + RESPAWN_SECONDS
            time.sleep(WATCH_SECONDS)
    finally:
        listener.close()
        _end(workers, REQUEST_GRACE_SECONDS + drain_seconds(loaded.config) + CLOSING_SECONDS)


def _end(workers: list[BaseProcess], seconds: float) -> None:
    for worker in workers:
        worker.terminate()
    give_up_at = time.monotonic() + seconds
    for worker in workers:
        worker.join(max(give_up_at - time.monotonic(), 0))
        if worker.is_alive():
            log.error("worker.killed", pid=worker.pid)
            worker.kill()
            worker.join()
