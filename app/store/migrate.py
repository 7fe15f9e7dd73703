"""Brings a database's schema up to date. Replicas that start together do it once."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import asyncpg
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, NullPool, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

OLDEST_MAJOR = 14
LOCK = int.from_bytes(b"readback", "big")
LOCK_WAIT = "10min"
CONNECT_SECONDS = 10

_FAILURES = (OSError, DBAPIError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)
_BAD_URL = (
    "The database URL must look like postgresql://user:password@host:5432/name, "
    "with any @ / ? or # in the password percent-encoded."
)


class MigrationError(Exception):
    """The message is fit to show a user, and holds no password."""


def _scripts() -> Path:
    package = Path(__file__).parent.parent
    # A wheel carries them inside the package, and a checkout beside it.
    return package / "migrations" if (package / "migrations").is_dir() else package.parent / "migrations"


def _unusable(error: BaseException) -> MigrationError:
    cause = error.orig if isinstance(error, DBAPIError) else error
    said = str(cause).partition("\n")[0] or type(cause).__name__
    if isinstance(cause, TimeoutError):
        said = f"it did not answer within {CONNECT_SECONDS} seconds"
    return MigrationError(f"The database cannot be used: {said}")


async def connect(url: str, server_settings: dict[str, str] | None = None) -> "asyncpg.Connection[Any]":
    """One connection that works behind a pooler too. Raises MigrationError."""
    try:
        parts = urlsplit(url)
        # An unescaped password ends early, and its rest would be shown as the name of a host or a database.
        if url.count("@") > min(parts.netloc.count("@"), 1) + (parts.query.count("@") if parts.path else 0):
            raise ValueError
        return await asyncpg.connect(
            url, timeout=CONNECT_SECONDS, statement_cache_size=0, server_settings=server_settings
        )
    except _FAILURES as error:
        is_syntax = isinstance(error, ValueError) and not isinstance(error, OSError)
        raise (MigrationError(_BAD_URL) if is_syntax else _unusable(error)) from None
    except (ValueError, OverflowError, IndexError):
        raise MigrationError(_BAD_URL) from None


def engine_for(url: str) -> AsyncEngine:
    # A named statement would outlive its transaction on a pooler's connection, and clash with the next process's.
    arguments = {
        "async_creator_fn": lambda: connect(url),
        "prepared_statement_name_func": lambda: "",
        "prepared_statement_cache_size": 0,
    }
    # Under a stricter default, a replica that had waited for the lock would not see what its holder committed.
    return create_async_engine(
        "postgresql+asyncpg://", connect_args=arguments, poolclass=NullPool, isolation_level="READ COMMITTED"
    )


def _require_suitable(connection: Connection) -> None:
    major = int(connection.scalar(text("SHOW server_version_num"))) // 10_000
    if major < OLDEST_MAJOR:
        raise MigrationError(f"The database is Postgres {major}; {OLDEST_MAJOR} or newer is needed.")
    # In another encoding, a provider's reply might be impossible to store after its write had gone out.
    if (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
        raise MigrationError(f"The database's encoding is {encoding}. Create it with ENCODING 'UTF8'.")


def _upgrade(connection: Connection) -> None:
    _require_suitable(connection)
    connection.execute(text("SET LOCAL statement_timeout = 0"))
    connection.execute(text(f"SET LOCAL lock_timeout = '{LOCK_WAIT}'"))
    # The lock belongs to the transaction, so it also holds behind a pooler.
    connection.execute(text(f"SELECT pg_advisory_xact_lock({LOCK})"))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_scripts()).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if strange := set(MigrationContext.configure(connection).get_current_heads()) - known:
        raise MigrationError(
            f"The database has schema {min(strange)}, from a later release of the gateway. "
            "Run that release, or restore a backup from before the upgrade."
        )
    command.upgrade(config, "head")


async def migrate(url: str) -> None:
    """All in one transaction, so a migration that fails or is interrupted leaves nothing behind."""
    engine = engine_for(url)
    try:
        async with engine.begin() as connection:
            await connection.run_sync(_upgrade)
    except _FAILURES as error:
        raise _unusable(error) from None
    finally:
        await engine.dispose()
