"""Tenants that are set up while the gateway runs, erasure, and the keys of receipts."""

from typing import Any

from alembic import op

revision = "0003"
down_revision = "0002"

TABLES = """
ALTER TABLE effects ADD COLUMN customer_id TEXT COLLATE "C";
CREATE INDEX effects_customer ON effects (tenant, customer_id, id) WHERE customer_id IS NOT NULL;

CREATE TABLE tenant_entries (
    kind TEXT COLLATE "C" NOT NULL,
    tenant TEXT COLLATE "C" NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    account TEXT COLLATE "C" NOT NULL,
    value JSON NOT NULL,
    sealed BYTEA,
    grant_key TEXT COLLATE "C",
    updated_at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (kind, tenant, name, account)
);
CREATE INDEX tenant_entries_tenant ON tenant_entries (tenant, grant_key);

CREATE TABLE tenant_changes (
    number BIGINT PRIMARY KEY,
    kind TEXT COLLATE "C" NOT NULL,
    tenant TEXT COLLATE "C" NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    account TEXT COLLATE "C" NOT NULL,
    change TEXT COLLATE "C" NOT NULL,
    made_by TEXT COLLATE "C" NOT NULL,
    at TIMESTAMPTZ NOT NULL
);
CREATE INDEX tenant_changes_tenant ON tenant_changes (tenant, number);

CREATE TABLE erasures (id TEXT COLLATE "C" PRIMARY KEY);

CREATE TABLE receipt_keys (
    key_id TEXT COLLATE "C" PRIMARY KEY,
    public TEXT COLLATE "C" NOT NULL,
    added_at TIMESTAMPTZ NOT NULL
);
"""

# When a tenant is deleted its evidence goes too. The transaction must say so, and the effect must have gone first.
APPEND_ONLY = """
CREATE OR REPLACE FUNCTION refuse_change_to_evidence() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' AND NEW.data::text = '{}'
        AND (NEW.effect_id, NEW.number, NEW.at, NEW.type, NEW.status)
            = (OLD.effect_id, OLD.number, OLD.at, OLD.type, OLD.status) THEN
        RETURN NEW;
    END IF;
    IF TG_OP = 'DELETE' AND current_setting('readback.deleting_tenant', true) = 'on'
        AND NOT EXISTS (SELECT FROM effects WHERE id = OLD.effect_id) THEN
        RETURN OLD;
    END IF;
    RAISE EXCEPTION 'evidence is append-only';
END $$;
"""


async def _change(connection: Any) -> None:
    for statements in (TABLES, APPEND_ONLY):
        await connection.execute(statements)


def upgrade() -> None:
    op.get_bind().connection.dbapi_connection.run_async(_change)
