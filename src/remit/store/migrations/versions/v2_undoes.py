"""Which run each undo belongs to, so that an item is read together with the runs that undid it."""

import json

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("remit_runs", sa.Column("undoes", sa.Integer))
    connection = op.get_bind()
    first_facts = "SELECT run, body FROM remit_facts WHERE seq IN (SELECT min(seq) FROM remit_facts GROUP BY run)"
    for run, body in connection.execute(sa.text(first_facts)).all():
        if item := json.loads(bytes(body))["fact"].get("undoes"):
            update = sa.text("UPDATE remit_runs SET undoes = :undone WHERE run = :run")
            connection.execute(update, {"undone": int(item.partition(".")[0]), "run": run})
