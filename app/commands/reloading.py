"""Reads the config file again when SIGHUP asks for that."""

import asyncio
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from app.base.logs import log
from app.config.load import ConfigError, Loaded, loads, read_file
from app.engine.gateway import Gateway
from app.store.pool import Unavailable

WATCH_SECONDS = 0.1
RETRY_SECONDS = 1.0


@contextmanager
def reload_requests() -> Iterator[threading.Event]:
    requested = threading.Event()
    previous = signal.signal(signal.SIGHUP, lambda *_: requested.set())
    try:
        yield requested
    finally:
        signal.signal(signal.SIGHUP, previous)


def read_again(path: Path) -> tuple[bytes, Loaded] | None:
    """None for a bad file, whose faults are logged."""
    try:
        loaded = loads(text := read_file(path), str(path), os.environ)
    except ConfigError as error:
        log.error("config.not_reloaded", faults=str(error).splitlines(), outcome="the former config stays in force")
        return None
    return text, loaded


async def reload_on_request(gateway: Gateway, path: Path, requested: threading.Event) -> None:
    limits = gateway.config.limits
    while True:
        await asyncio.sleep(WATCH_SECONDS)
        if not requested.is_set():
            continue
        requested.clear()
        try:
            if found := await asyncio.to_thread(read_again, path):
                loaded = found[1]
                await gateway.reload(loaded)
                # Once more, for the effects that were submitted under the former config meanwhile.
                await gateway.adopt_config()
                restart = ["a change to `limits` takes effect at the next start"] * (loaded.config.limits != limits)
                for warning in (*loaded.warnings, *restart):
                    log.warning("config.warning", warning=warning)
                log.info("config.reloaded")
        except Unavailable as error:
            log.warning("config.reload_delayed", cause=str(error))
            requested.set()
            await asyncio.sleep(RETRY_SECONDS)
        except Exception:
            log.exception("config.not_reloaded")
