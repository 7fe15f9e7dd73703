"""Finds every settled effect that may have made a record without naming it, not only one that an operator confirmed."""

from alembic import op

revision = "0006"
down_revision = "0005"

INDEX = """
CREATE INDEX effects_unnamed ON effects (connection, status, updated_at)
WHERE settled AND reference IS NULL AND status IN ('confirmed', 'acknowledged', 'contradicted')
    AND (lane IS NULL OR matched_by IS NULL)"""


def upgrade() -> None:
    op.execute(INDEX)
    op.execute("DROP INDEX effects_vouched")
