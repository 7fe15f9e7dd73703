"""Budgets, conversations' cases, twins across a config edit, and one lane for all the actions on a subject."""

from typing import Any

from alembic import op

revision = "0002"
down_revision = "0001"

TABLES = """
ALTER TABLE effects
    ADD COLUMN input_key TEXT COLLATE "C",
    ADD COLUMN doubt_key TEXT COLLATE "C",
    ADD COLUMN fence INTEGER,
    ADD CONSTRAINT effects_fence CHECK (fence = version);
CREATE INDEX effects_input ON effects (input_key) WHERE NOT settled;
CREATE INDEX effects_doubt ON effects (doubt_key) WHERE doubt_key IS NOT NULL AND NOT settled;

CREATE TABLE twin_aliases (
    duplicate_key TEXT COLLATE "C" NOT NULL,
    effect_id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (duplicate_key, effect_id)
);

CREATE TABLE conversation_links (
    tenant TEXT COLLATE "C" NOT NULL,
    conversation TEXT COLLATE "C" NOT NULL,
    effect_id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant, conversation, effect_id)
);

CREATE TABLE conversations (
    digest TEXT COLLATE "C" NOT NULL,
    tenant TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    version INTEGER NOT NULL,
    customer_id TEXT COLLATE "C",
    handoff TEXT COLLATE "C",
    overdue BOOLEAN NOT NULL,
    announce_at TIMESTAMPTZ,
    updated_at TIMESTAMPTZ NOT NULL,
    state JSON NOT NULL,
    PRIMARY KEY (digest)
);
CREATE INDEX conversations_handoff ON conversations (tenant, handoff, id);
CREATE INDEX conversations_open ON conversations (handoff) WHERE handoff IN ('requested', 'accepted');
CREATE INDEX conversations_customer ON conversations (tenant, customer_id) WHERE customer_id IS NOT NULL;
CREATE INDEX conversations_due ON conversations (announce_at) WHERE announce_at IS NOT NULL;
CREATE INDEX conversations_old ON conversations (updated_at);

CREATE TABLE conversation_entries (
    digest TEXT COLLATE "C" NOT NULL,
    number INTEGER NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    type TEXT COLLATE "C" NOT NULL,
    data JSON NOT NULL,
    PRIMARY KEY (digest, number)
);

CREATE TABLE spends (
    budget_key TEXT COLLATE "C" NOT NULL,
    number BIGINT NOT NULL,
    effect_id TEXT COLLATE "C" NOT NULL,
    tenant TEXT COLLATE "C" NOT NULL,
    amount NUMERIC NOT NULL,
    given_back BOOLEAN NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    keep_until TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (budget_key, number)
);
CREATE INDEX spends_window ON spends (budget_key, at);
CREATE INDEX spends_effect ON spends (effect_id);
CREATE INDEX spends_old ON spends (keep_until);
"""

# A lane went by the action's name, and now goes by its connection. Lanes that merge are put in order of time, and each
# keeps its own order whatever the replicas' clocks said. `intent` is edited as text, which keeps the caller's numbers.
LANES = r"""
WITH keyed AS (
    SELECT id, turn, max(created_at) OVER (PARTITION BY lane ORDER BY turn) AS at,
        encode(sha256(convert_to(concat_ws(E'\n', tenant, connection, subject), 'UTF8')), 'hex') AS lane
    FROM effects WHERE lane IS NOT NULL AND length(subject) < 500
), placed AS (
    SELECT id, lane, row_number() OVER (PARTITION BY lane ORDER BY at, turn, id) - 1 AS turn FROM keyed
)
UPDATE effects SET lane = placed.lane, turn = placed.turn, intent = replace(
    intent::text,
    format('"lane":"%s","turn":%s,', effects.lane, effects.turn),
    format('"lane":"%s","turn":%s,', placed.lane, placed.turn))::json
FROM placed WHERE placed.id = effects.id
"""


async def _change(connection: Any) -> None:
    for statements in (TABLES, LANES):
        await connection.execute(statements)


def upgrade() -> None:
    op.get_bind().connection.dbapi_connection.run_async(_change)
