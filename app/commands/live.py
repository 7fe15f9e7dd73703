"""Reaches the providers without a gateway, for `check --live` and `try`, and words the probes' results."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from app.base.secrets import Secrets
from app.commands.postgres import datadir, postmaster
from app.commands.postgres.account import Account
from app.commands.postgres.cluster import url_at
from app.commands.serve import database
from app.commands.wiring import secrets_of
from app.config.load import Loaded
from app.config.model import Connection
from app.core.effect import Reason
from app.store.inspection import has_schema
from app.store.migrate import migrate
from app.store.outbox import Outbox
from app.store.pool import Database
from app.store.store import Store
from app.transports.errors import NotReady
from app.transports.fetcher import Resolve
from app.transports.kinds import transport_of
from app.transports.links import Links
from app.transports.probe import Result, probe_connection, probes_of
from app.transports.probing import NO_PROBE, Health
from app.transports.protocol import Transport

T = TypeVar("T")
Job = Callable[[Resolve, Secrets], Awaitable[T]]

# No default is taken. In another database the refresh would spend a token that the gateway still needs.
_PER_TENANT = "each tenant has its own credentials for this connection, and the config has none"
_NEEDS_DATABASE = (
    "OAuth tokens are shared through the gateway's database, so give its --database-url or --data-dir (by default {})"
)


def _uses_oauth(connection: Connection) -> bool:
    return bool(connection.auth and connection.auth.oauth)


def _running_cluster(data_dir: Path) -> str | None:
    """The URL of the private Postgres, if a gateway has it running, and so holds the directory's lock."""
    folder = data_dir.expanduser().resolve()
    try:
        if (folder / "pgdata" / postmaster.PID_FILE).exists():
            sockets = datadir.socket_dir(folder, Account.for_directory(folder))
            if (server := postmaster.running(folder / "pgdata", sockets)) and server.ready:
                return url_at(sockets)
    except OSError:
        # Starting the cluster meets the same obstacle, and explains it.
        pass
    return None


@contextmanager
def gateways_database(url: str | None, data_dir: Path | None) -> Iterator[str]:
    if data_dir and not url and (running := _running_cluster(data_dir)):
        yield running
        return
    with database(url, data_dir) as opened:
        yield opened


def _unlimited(connection: Connection) -> Connection:
    """The rate limit lives in the database, and a few reads are not worth needing one."""
    return connection.model_copy(update={"limits": connection.limits.model_copy(update={"rate": None})})


async def _run(loaded: Loaded, job: Job[T], db: Database) -> T:
    secrets, connections = (
        secrets_of(loaded),
        {name: _unlimited(one) for name, one in loaded.config.connections.items()},
    )
    links = Links(
        loaded.config.model_copy(update={"connections": connections}), Store(db, Outbox(lambda _: [])), secrets
    )

    async def resolve(name: str) -> Transport:
        if connections[name].per_tenant:
            raise NotReady(Reason.CREDENTIALS_UNAVAILABLE, _PER_TENANT)
        if _uses_oauth(connections[name]) and not db.url:
            raise NotReady(Reason.CREDENTIALS_UNAVAILABLE, _NEEDS_DATABASE.format(datadir.default_data_dir()))
        return links.others.get(name) or transport_of(links.by_name[name])

    try:
        return await job(resolve, secrets)
    finally:
        await links.close()


async def _run_with_tokens(loaded: Loaded, job: Job[T], db: Database) -> T:
    await db.open()
    try:
        # A check must not upgrade the schema under a running gateway, so only an empty database is migrated.
        if not await has_schema(db):
            await migrate(db.url)
        return await _run(loaded, job, db)
    finally:
        await db.close()


def with_links(
    loaded: Loaded, job: Job[T], database_url: str | None, data_dir: Path | None, *, behind_pooler: bool = False
) -> T:
    """Run a job that calls providers. The database is opened only if OAuth needs it."""
    if not ((database_url or data_dir) and any(map(_uses_oauth, loaded.config.connections.values()))):
        return asyncio.run(_run(loaded, job, Database("", 0)))
    with gateways_database(database_url, data_dir) as url:
        db = Database(url, loaded.config.limits.database_connections, behind_pooler=behind_pooler)
        return asyncio.run(_run_with_tokens(loaded, job, db))


def check_live(
    loaded: Loaded, database_url: str | None, data_dir: Path | None, *, behind_pooler: bool = False
) -> dict[str, list[Result]]:
    config = loaded.config

    async def probe(name: str, resolve: Resolve, secrets: Secrets) -> list[Result]:
        if config.connections[name].per_tenant:
            return [Result(Health.NOT_CHECKED, _PER_TENANT, tuple(one.actions)) for one in probes_of(config, name)]
        try:
            transport = await resolve(name)
        except NotReady as error:
            if any(one.fetch for one in probes_of(config, name)):
                return [Result(Health.FAILED, str(error))]
            return [Result(Health.NOT_CHECKED, NO_PROBE, tuple(one.actions)) for one in probes_of(config, name)]
        return await probe_connection(config, transport, secrets)

    async def probe_all(resolve: Resolve, secrets: Secrets) -> dict[str, list[Result]]:
        results = await asyncio.gather(*(probe(name, resolve, secrets) for name in config.connections))
        return dict(zip(config.connections, results, strict=True))

    return with_links(loaded, probe_all, database_url, data_dir, behind_pooler=behind_pooler)


def _in_words(result: Result, *, one_of_several: bool) -> str:
    actions = ", ".join(result.actions)
    if result.health is Health.CANNOT_READ and actions:
        return f"{result.health}: {result.cause}. This key may be able to write, but {actions} could never be confirmed"
    return f"{result.health}{f' for {actions}' if actions and one_of_several else ''}: {result.cause}"


def line_for(connection: str, results: list[Result]) -> str:
    """Failures come first, so that the start of the line is the verdict."""
    ordered = sorted(results, key=lambda result: (not result.is_failure, result.health is not Health.OK))
    return f"{connection}: " + "; ".join(_in_words(result, one_of_several=len(results) > 1) for result in ordered)
