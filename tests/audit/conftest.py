import os
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest

from remit.audit import all as checks
from remit.git.repo import Repo
from remit.knowledge import layout

SOURCES = {
    ".gitignore": "__pycache__/\n.env\n",
    ".env.example": "SHOP_DB=shop.db\n",
    "pyproject.toml": '[project]\nname = "shop"\ndependencies = [\n  "flask",\n]\n',
    "shop/__init__.py": "",
    "shop/cart.py": "def cart_total(prices):\n    return sum(prices)\n",
    "shop/store/db.py": 'import os\n\nFILE = os.environ["SHOP_DB"]\nPORT = os.getenv("SHOP_PORT", "80")\n',
    "tests/test_cart.py": "from shop.cart import cart_total\n",
}
PAGES = {
    "overview": "# Shop\n\nIt adds up what is in a cart, and keeps the orders.\n\n"
    "## Environment\n\n| Name | Use |\n|---|---|\n| `SHOP_PORT` | the port |\n",
    "code map": "# Code map\n\n- `cart_total()` in `shop/cart.py`\n- `shop/store/*.py` keeps orders\n",
    "stack": "# Stack\n\nPython and Flask.\n",
    "decisions": "# Decisions\n\n- [One file](decisions/001-sqlite.md)\n",
    "plan": "# Plan\n\n| Task | Description | Status |\n|---|---|---|\n| 1.10 | Refunds | TODO |\n",
}


class Shop:
    """A project whose docs agree with it, last changed 90 days ago."""

    def __init__(self, world, place):
        self.world, self.layout, self.page = world, place, place.page
        self.repo, self.write = Repo.find(world.root), world.write
        pages = {place.page(topic): text for topic, text in PAGES.items()}
        self.commit({**SOURCES, **pages, f"{place.folder}/decisions/001-sqlite.md": "# One file\n"}, days_ago=90)

    def commit(self, files, days_ago=0):
        when = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat(timespec="seconds")
        with mock.patch.dict(self.world.env, GIT_COMMITTER_DATE=when):
            return self.world.commit(files)

    def more(self, path, text):
        return {path: (self.world.root / path).read_text() + text}

    def audit(self, days=30):
        return {result.name: result for result in checks.run(self.repo, days)}

    def found(self, check=None, days=30):
        results = [result for result in self.audit(days).values() if check in (None, result.name)]
        return [(one.id.partition("@")[0], one.path, one.line) for result in results for one in result.findings]

    def subjects(self, check):
        return sorted(id.partition(":")[2] for id, _, _ in self.found(check))


@pytest.fixture
def shop(empty_world, request):
    with mock.patch.dict(os.environ, empty_world.env, clear=True):
        yield Shop(empty_world, getattr(request, "param", layout.BEMYAGENT))
