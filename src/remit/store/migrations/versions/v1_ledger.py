"""The first ledger."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "remit_facts",
        sa.Column("seq", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("run", sa.Integer, nullable=False, index=True),
        sa.Column("job", sa.Text, unique=True),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.Column("hash", sa.Text, nullable=False),
    )
    head = op.create_table(
        "remit_head", sa.Column("seq", sa.BigInteger, nullable=False), sa.Column("hash", sa.Text, nullable=False)
    )
    op.bulk_insert(head, [{"seq": 0, "hash": ""}])
    op.create_table(
        "remit_runs",
        sa.Column("run", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("unfinished", sa.Boolean, nullable=False, index=True),
    )
    op.create_table(
        "remit_blobs", sa.Column("hash", sa.Text, primary_key=True), sa.Column("data", sa.LargeBinary, nullable=False)
    )
    op.create_table(
        "remit_cache",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
