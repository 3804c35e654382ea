import pytest
from support.checking import subject

from remit.checks import destructive

ALEMBIC = "def upgrade():\n    op.{}('carts')\n\n\ndef downgrade():\n    op.{}('carts')\n"


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"db/2.sql": "drop\n  table if exists carts;"}, "flag"),
        ({"db/2.sql": "ALTER TABLE carts\n  DROP total;"}, "flag"),
        ({"db/2.sql": "ALTER TABLE carts RENAME COLUMN a TO b;"}, "flag"),
        ({"jobs.py": 'db.execute("DELETE FROM carts")'}, "flag"),
        ({"migrations/2.py": ALEMBIC.format("drop_table", "create_table")}, "flag"),
        ({"shop/migrations/2.py": "operations = [migrations.RunPython(move)]"}, "flag"),
        ({"migrations/2.js": "exports.down = k => k.noop()\nexports.up = k => k.schema.dropTable('a')"}, "flag"),
        ({"deploy.sh": "terraform destroy -auto-approve"}, "flag"),
        ({"main.tf": ""}, "flag"),
        ({f"old/{number}.txt": None for number in range(20)}, "flag"),
        ({"migrations/2.py": ALEMBIC.format("create_table", "drop_table")}, "pass"),
        ({"migrations/2.down.sql": "DROP TABLE carts;"}, "pass"),
        ({"db/2.sql": "-- DROP TABLE carts\nALTER TABLE carts ADD COLUMN tax int;"}, "pass"),
        ({"jobs.py": 'db.execute("DELETE FROM carts WHERE id = ?", id)\ntext = truncate(text)'}, "pass"),
        ({"tests/test_db.py": '"DROP TABLE carts"', "README.md": "DROP TABLE carts;"}, "pass"),
        ({f"{side}/{n}.txt": text for n in range(20) for side, text in (("old", None), ("new", str(n)))}, "pass"),
    ],
)
def test_what_counts_as_destructive(checking, files, status):
    checking.commit(
        {"main.tf": 'resource "aws_db_instance" "shop" {}\n', **{f"old/{n}.txt": str(n) for n in range(20)}}
    )
    assert destructive.check(subject(checking, files)).status == status
