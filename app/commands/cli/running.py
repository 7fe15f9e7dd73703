"""The subcommands that run the gateway."""

import asyncio
from typing import Annotated

import typer

from app.commands.cli.options import (
    BehindPooler,
    ConfigFile,
    DatabaseUrl,
    DataDir,
    Host,
    Level,
    LogLevel,
    Port,
    Workers,
    plain_failures,
)

AfterRestore = Annotated[
    bool,
    typer.Option(
        "--after-restore",
        envvar="READBACK_AFTER_RESTORE",
        help="The database was just restored: make unsent effects unknown, and look them up. Use it for one start.",
    ),
]
NoWorker = Annotated[
    bool, typer.Option("--no-worker", envvar="READBACK_NO_WORKER", help="Leave background work to `worker` processes.")
]


def serve(
    config: ConfigFile,
    host: Host = "127.0.0.1",
    port: Port = 8080,
    workers: Workers = 1,
    database_url: DatabaseUrl = None,
    data_dir: DataDir = None,
    behind_pooler: BehindPooler = False,
    after_restore: AfterRestore = False,
    no_worker: NoWorker = False,
    log_level: LogLevel = Level.INFO,
) -> None:
    """Migrate the database, then run the API and the background work."""
    from app.commands import serve as running

    options = running.Options(
        config=config,
        host=host,
        port=port,
        workers=workers,
        database_url=database_url,
        data_dir=data_dir,
        behind_pooler=behind_pooler,
        after_restore=after_restore,
        work=not no_worker,
        log_level=log_level,
    )
    with plain_failures():
        running.serve(options)


def worker(
    config: ConfigFile,
    host: Host = "127.0.0.1",
    port: Port = 0,
    workers: Workers = 1,
    database_url: DatabaseUrl = None,
    data_dir: DataDir = None,
    behind_pooler: BehindPooler = False,
    log_level: LogLevel = Level.INFO,
) -> None:
    """Run the background work alone. The port serves only health and metrics."""
    from app.commands import serve as running

    options = running.Options(
        config=config,
        host=host,
        port=port,
        workers=workers,
        database_url=database_url,
        data_dir=data_dir,
        behind_pooler=behind_pooler,
        api=False,
        log_level=log_level,
    )
    with plain_failures():
        running.serve(options)


def migrate(database_url: DatabaseUrl = None, data_dir: DataDir = None) -> None:
    """Bring the database's schema up to date."""
    from app.commands.serve import database
    from app.store.migrate import migrate as upgrade

    with plain_failures(), database(database_url, data_dir) as url:
        asyncio.run(upgrade(url))
    typer.echo("The schema is up to date.")
