"""Makes docs/board.png from a real run with scripted agents, whose costs are made up.

Run it as: .venv/bin/python scripts/screenshot.py [FOLDER]
With a folder, it saves every page there instead: light, dark and at a phone's width.
"""

import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import browser
from support.world import CART, FIX, MORE_TESTS, PASS, TESTS, World, builds, finding, item, objects, plans, question

REQUEST = "Handle refunds and discount codes in the cart, and let the shop export its orders."
EACH = "def total(prices):\n    return sum(max(0, price) for price in prices)\n"
PROBE = (
    "python3 -c \"import cart; t = cart.total([500, -200]); print('total([500, -200]) is', t); exit(42 * (t != 300))\""
)
REFUND = "\n    def test_subtracts_a_refund(self):\n        self.assertEqual(total([500, -200]), 300)\n"
EXPORT = {
    "export.py": 'def row(name, cents):\n    return f"{name},{cents}"\n',
    "test_export.py": "import unittest\n\nimport export\n\n\nclass Row(unittest.TestCase):\n"
    '    def test_row(self):\n        self.assertEqual(export.row("Tea", 300), "Tea,300")\n',
}
LOOKS = {"light": ("light", 1200), "dark": ("dark", 1200), "phone": ("light", 390)}
PAGES = ("", "1", "1.1", "1.2", "1.3", "runs", "figures", "new")


def costs(usd, turn):
    return {**turn, "reply": {**turn["reply"], "usage": {"cost_usd": usd}}}


def feature(title, delivers, *paths, after=()):
    return item(title=title, delivers=delivers, kind="feature", paths=paths, after=after)


def shop(folder):
    world = World(folder)
    world.echo = False
    world.root = world.root.rename(world.home / "shop")
    world.commit({"cart.py": CART, "test_cart.py": TESTS, ".gitignore": "__pycache__/\n"}, "Add the cart")
    plan = plans(
        item(title="Never charge a negative total", delivers="Refunds lower the total, but never below 0."),
        feature("Apply discount codes", "A valid code lowers the total.", "discounts.py", after=[1]),
        feature("Export orders as CSV", "Each order is one row.", *EXPORT),
        feature("Show discounts in the export", "Each row names its code.", "export.py", after=[2, 3]),
    )
    lost = finding(title="Refunds are dropped", harm="A cart of 500 with a refund of 200 is charged 500.", probe=PROBE)
    formula = finding(
        severity="critical",
        path="export.py",
        title="A product name can run as a spreadsheet formula",
        harm="A name that starts with = is run when the shop opens the export.",
    )
    stack = question(
        text="May a cart use two discount codes at once?", options=["No, the larger one wins", "Yes, they add up"]
    )
    turns = {
        "builder 1.1": [
            costs(0.42, builds({**FIX, "cart.py": EACH})),
            costs(0.27, builds({**FIX, "test_cart.py": MORE_TESTS + REFUND}, summary="The sum is now clamped.")),
        ],
        "quality 1.1": [costs(0.21, objects(lost)), costs(0.12, PASS)],
        "builder 1.2": costs(0.18, builds({}, outcome="blocked", summary="", question=stack)),
        "builder 1.3": costs(0.31, builds(EXPORT, summary="Added row().")),
        "security 1.3": costs(0.16, objects(formula)),
    }
    world.script(turns, lead=costs(0.35, plan), quality=costs(0.14, PASS), security=costs(0.11, PASS))
    states = [view["state"] for view in world.run(request=REQUEST).json["items"]]
    assert states == ["landed", "waiting", "parked", "parked"], states
    return world


def shoot(chromium, link, folder, pages=PAGES):
    for look, (scheme, width) in LOOKS.items():
        page = chromium.new_page(color_scheme=scheme, viewport={"width": width, "height": 800})
        for name in pages:
            page.goto(link + name)
            page.screenshot(path=folder / f"{name or 'board'}-{look}.png", full_page=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, browser.chromium() as chromium:
        world = shop(Path(folder))
        with mock.patch.dict(os.environ, world.env, clear=True), browser.board(world) as link:
            if sys.argv[1:]:
                shoot(chromium, link, Path(sys.argv[1]))
            else:
                page = chromium.new_page(viewport={"width": 1120, "height": 800})
                page.goto(link)
                page.screenshot(path=Path(__file__).parents[1] / "docs/board.png", full_page=True)
