"""The report's tallies, the search's text, and the queue of changes from which both are kept up."""

from typing import Any

from alembic import op

revision = "0005"
down_revision = "0004"

TABLES = """
CREATE TABLE changed_effects (tenant TEXT COLLATE "C" NOT NULL, id TEXT COLLATE "C" NOT NULL)
    WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000, vacuum_truncate = false);

CREATE TABLE effect_marks (
    tenant TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    action TEXT COLLATE "C" NOT NULL,
    created_at TIMESTAMPTZ NOT NULL,
    marks TEXT COLLATE "C" NOT NULL,
    notable BOOLEAN NOT NULL,
    PRIMARY KEY (tenant, id)
);
CREATE INDEX effect_marks_notable ON effect_marks (tenant, id) WHERE notable;

CREATE TABLE tallies (
    tenant TEXT COLLATE "C" NOT NULL,
    day DATE NOT NULL,
    action TEXT COLLATE "C" NOT NULL,
    mark TEXT COLLATE "C" NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (tenant, day, action, mark)
) WITH (fillfactor = 80);

-- A block fills a page, and stays there uncompressed: a search reads every one.
CREATE TABLE search_blocks (
    tenant TEXT COLLATE "C" NOT NULL,
    action TEXT COLLATE "C" NOT NULL,
    first TEXT COLLATE "C" NOT NULL,
    codes TEXT COLLATE "C" NOT NULL,
    words TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant, action, first)
) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0.02);

CREATE TABLE catches (
    tenant TEXT COLLATE "C" NOT NULL,
    about TEXT COLLATE "C" NOT NULL,
    figure TEXT COLLATE "C" NOT NULL,
    digest TEXT COLLATE "C" NOT NULL,
    made_by TEXT COLLATE "C" NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (tenant, about, figure, digest)
);
CREATE INDEX catches_when ON catches (tenant, figure, at);
"""

# A trigger also sees what a replica of an older release writes. It is made first, so that no change falls between.
CHANGES = """
CREATE FUNCTION note_changed_effect() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO changed_effects VALUES (coalesce(NEW.tenant, OLD.tenant), coalesce(NEW.id, OLD.id));
    RETURN NULL;
END $$;
CREATE TRIGGER effects_changed AFTER INSERT OR DELETE OR UPDATE OF version ON effects
    FOR EACH ROW EXECUTE FUNCTION note_changed_effect();
INSERT INTO changed_effects SELECT tenant, id FROM effects ORDER BY tenant, id;
"""

# Of earlier messages, the evidence shows those that told of an outcome which the effect did not have.
CLAIMS_SENT = """
INSERT INTO catches
SELECT tenant, effect_id, 'claims_sent', number::text, data ->> 'by', at
FROM events JOIN effects ON id = effect_id
WHERE CASE WHEN type <> 'statement' THEN false ELSE data ->> 'supported' = 'false' AND (
    ((data -> 'asserts')::jsonb ? 'done' AND events.status <> 'confirmed')
    OR ((data -> 'asserts')::jsonb ? 'failed' AND events.status NOT IN ('contradicted', 'rejected', 'canceled'))) END
"""


async def _change(connection: Any) -> None:
    for statements in (TABLES, CHANGES, CLAIMS_SENT):
        await connection.execute(statements)


def upgrade() -> None:
    op.get_bind().connection.dbapi_connection.run_async(_change)
