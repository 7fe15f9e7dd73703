"""The flags that several subcommands take, and how a subcommand fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Level(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


ConfigFile = Annotated[Path, typer.Option("--config", envvar="READBACK_CONFIG", help="The YAML config file.")]
Host = Annotated[str, typer.Option("--host", envvar="READBACK_HOST", help="The address to listen on.")]
Port = Annotated[int, typer.Option("--port", envvar="READBACK_PORT", min=0, max=65535, help="0 takes a free port.")]
Workers = Annotated[
    int, typer.Option("--workers", envvar="READBACK_WORKERS", min=1, max=64, help="How many processes.")
]
DatabaseUrl = Annotated[
    str | None,
    typer.Option("--database-url", envvar="READBACK_DATABASE_URL", help="postgresql://user:password@host/name"),
]
DataDir = Annotated[
    Path | None,
    typer.Option(
        "--data-dir", envvar="READBACK_DATA_DIR", help="Where the private Postgres lives, without --database-url."
    ),
]
BehindPooler = Annotated[
    bool, typer.Option("--behind-pooler", envvar="READBACK_BEHIND_POOLER", help="The database URL is PgBouncer's.")
]
LogLevel = Annotated[Level, typer.Option("--log-level", envvar="READBACK_LOG_LEVEL")]


@contextmanager
def plain_failures() -> Iterator[None]:
    """Show what went wrong with the user's config, machine or database, with no traceback."""
    from app.commands.postgres.cluster import ClusterError
    from app.commands.serve import ServeError
    from app.config.load import ConfigError
    from app.store.migrate import MigrationError
    from app.store.pool import Unavailable

    try:
        yield
    except (ConfigError, ClusterError, MigrationError, ServeError, Unavailable) as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from None
