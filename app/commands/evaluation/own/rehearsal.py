"""A gateway on a copy of the user's config, with new keys, an empty database, and its connections behind proxies."""

import asyncio
import ipaddress
import json
import os
import sys
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx2
import yaml

from app.commands.postgres.datadir import scratch_dir
from app.commands.sandbox.client import PATIENCE_SECONDS, POLL_SECONDS, Client, Json, SandboxError
from app.config.model import Config
from app.registry.keys import new_token

START_SECONDS = 120
STOP_SECONDS = 60
_ADDRESSES = ("base_url", "token_url", "url")


def _is_loopback(address: str) -> bool:
    """By its spelling alone. A name that leads to this machine today may lead elsewhere when the write is sent."""
    try:
        parts = urlsplit(address)
        # In a Postgres URL, the query can name another host.
        if "host" in parts.query or "," in parts.netloc:
            return False
        return parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False


def _outside(part: Json) -> Iterator[str]:
    for name, value in part.items():
        if name == "command" and value:
            yield "a program, which may write anywhere"
        elif name in _ADDRESSES and value and not _is_loopback(value):
            yield urlsplit(value).netloc.rpartition("@")[2] or "an address with no host"
        elif name in ("auth", "oauth", "mcp", "postgres") and isinstance(value, dict):
            yield from _outside(value)


def not_on_loopback(config: Config) -> list[str]:
    """Each connection that leads off this machine, and where to. The agent may use any of them."""
    places = ("base_url", "auth", "mcp", "postgres")
    return [
        f"{name} ({where})"
        for name, connection in config.connections.items()
        for where in dict.fromkeys(_outside(connection.model_dump(include=set(places))))
    ]


@dataclass(frozen=True)
class Rehearsal:
    url: str
    agent: Client
    operator: Client


def copy_of(source: Json, config: Config, key_name: str | None, proxies: Mapping[str, str]) -> Json:
    """`${NAME}` stays as it is, so that the copy holds no secret which the file does not."""
    key = next(key for key in config.keys if key.role == "agent" and key_name in (None, key.name))
    agent: Json = {"name": key.name, "tenant": key.tenant, "role": "agent", "token": new_token()}
    agent |= {} if key.actions is None else {"actions": key.actions}
    operator = {"name": f"operator-{os.getpid()}", "tenant": key.tenant, "role": "operator", "token": new_token()}
    connections = dict(source["connections"])
    for name, address in proxies.items():
        server = connections[name].get("mcp")
        connections[name] = connections[name] | (
            {"mcp": server | {"url": address}} if server else {"base_url": address}
        )
    # Nobody should be paged over a rehearsal.
    kept = {name: section for name, section in source.items() if name not in ("events", "retention")}
    return kept | {"keys": [agent, operator], "connections": connections}


@asynccontextmanager
async def rehearsing(copy: Json) -> AsyncIterator[Rehearsal]:
    # The user's variables for `serve` would name their real database. Those that the config reads have to stay.
    text = yaml.safe_dump(copy, allow_unicode=True, sort_keys=False)
    flags = ("DATABASE_URL", "BEHIND_POOLER", "AFTER_RESTORE", "NO_WORKER")
    env = {name: value for name, value in os.environ.items() if name not in [f"READBACK_{flag}" for flag in flags]}
    with scratch_dir() as folder:
        config, log = folder / "gateway.yaml", folder / "gateway.log"
        config.write_text(text, encoding="utf-8")
        where = ["--config", str(config), "--data-dir", str(folder / "data"), "--host", "127.0.0.1", "--port", "0"]
        with log.open("wb") as output:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "app", "serve", *where, "--workers", "1", "--log-level", "info"),
                env=env,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            url = f"http://127.0.0.1:{await _port(process, log)}"
            async with httpx2.AsyncClient(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False) as http:
                yield Rehearsal(url, *(Client(http, key["token"]) for key in copy["keys"]))
        finally:
            await _stop(process)


async def _port(process: asyncio.subprocess.Process, log: Path) -> Any:
    give_up_at = time.monotonic() + START_SECONDS
    while process.returncode is None and time.monotonic() < give_up_at:
        for line in log.read_text(errors="replace").splitlines(keepends=True):
            if '"listening"' in line and line.endswith("\n"):
                return json.loads(line)["port"]
        await asyncio.sleep(POLL_SECONDS)
    raise SandboxError(f"The gateway did not start. Its log ends:\n{log.read_text(errors='replace')[-2000:]}")


async def _stop(process: asyncio.subprocess.Process) -> None:
    """Waits even if it is canceled meanwhile, since the gateway's Postgres has to stop before its folder goes."""
    with suppress(ProcessLookupError):
        process.terminate()
    give_up_at, canceled = time.monotonic() + STOP_SECONDS, None
    while process.returncode is None:
        if time.monotonic() > give_up_at:
            with suppress(ProcessLookupError):
                process.kill()
        try:
            await asyncio.sleep(POLL_SECONDS)
        except asyncio.CancelledError as error:
            canceled = error
    if canceled:
        raise canceled
