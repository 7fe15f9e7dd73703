"""Questions about a database itself, which are asked before a gateway runs on it."""

import asyncpg

from app.store.migrate import CONNECT_SECONDS, MigrationError, connect
from app.store.pool import OUTAGES, Database, Unavailable


async def planner_setting(db: Database) -> tuple[str, str]:
    """The value of `enable_seqscan` on a connection like the pool's, and where it came from. Raises MigrationError."""
    connection = await connect(db.url, db.options.get("server_settings"))
    try:
        query = "SELECT setting, source FROM pg_settings WHERE name = 'enable_seqscan'"
        ((setting, source),) = await connection.fetch(query, timeout=CONNECT_SECONDS)
        await connection.close(timeout=CONNECT_SECONDS)
    except OUTAGES as error:
        raise MigrationError(f"The database cannot be used: it did not answer ({type(error).__name__}).") from None
    finally:
        connection.terminate()
    return setting, source


async def has_schema(db: Database) -> bool:
    try:
        return bool((await db.fetch("SELECT to_regclass('oauth_tokens') IS NOT NULL"))[0][0])
    except (Unavailable, ValueError, asyncpg.PostgresError):
        # Migrating meets the same obstacle, and explains it.
        return False


async def has_effects_outside(url: str, tenant_prefix: str) -> bool:
    """Whether a tenant whose name starts otherwise has any effect. Raises MigrationError."""
    connection = await connect(url)
    try:
        query = "SELECT EXISTS (SELECT FROM effects WHERE NOT starts_with(tenant, $1))"
        return bool(await connection.fetchval(query, tenant_prefix))
    except asyncpg.UndefinedTableError:
        return False
    except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise MigrationError(f"The database cannot be used: {str(error) or 'it did not answer in time'}") from None
    finally:
        connection.terminate()
