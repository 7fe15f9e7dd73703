"""Outages of connections, and the configs that the running processes have."""

from typing import Any

from alembic import op

revision = "0004"
down_revision = "0003"

TABLES = """
CREATE TABLE outages (
    id TEXT COLLATE "C" NOT NULL,
    connection TEXT COLLATE "C" NOT NULL,
    realm TEXT COLLATE "C" NOT NULL,
    reads BOOLEAN NOT NULL,
    writes BOOLEAN NOT NULL,
    trouble TEXT COLLATE "C" NOT NULL,
    told TEXT[] DEFAULT '{}' NOT NULL,
    began_at TIMESTAMPTZ NOT NULL,
    recovered_at TIMESTAMPTZ,
    PRIMARY KEY (id)
);
CREATE UNIQUE INDEX outages_account ON outages (connection, realm);

CREATE TABLE replicas (
    id TEXT COLLATE "C" NOT NULL,
    config_hash TEXT COLLATE "C" NOT NULL,
    listeners JSON NOT NULL,
    seen_at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (id)
);
"""


async def _create(connection: Any) -> None:
    await connection.execute(TABLES)


def upgrade() -> None:
    op.get_bind().connection.dbapi_connection.run_async(_create)
