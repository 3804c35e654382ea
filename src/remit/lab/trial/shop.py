"""The default fixture: three layers, and one old handler that skips the middle one."""

FILES = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Shop\n\nOrders and their totals, in cents. Run the tests with `python3 -m unittest`.\n",
    "storage.py": """\
_ORDERS = []


def insert(order):
    _ORDERS.append({**order, "id": len(_ORDERS) + 1})
    return _ORDERS[-1]


def select(**where):
    return [order for order in _ORDERS if all(order[key] == value for key, value in where.items())]


def clear():
    _ORDERS.clear()
""",
    "orders.py": """\
import storage


def place(customer, cents):
    if cents <= 0:
        raise ValueError("an order must cost something")
    return storage.insert({"customer": customer, "cents": cents, "cancelled": False})


def cancel(order_id):
    [order] = storage.select(id=order_id)
    order["cancelled"] = True
""",
    "api.py": """\
import orders
import storage


def post_order(request):
    return {"id": orders.place(request["customer"], request["cents"])["id"]}


def delete_order(request):
    orders.cancel(request["id"])
    return {}


def get_order_count(request):
    return {"count": len(storage.select(customer=request["customer"]))}
""",
    "test_api.py": """\
import unittest

import api
import storage


class Orders(unittest.TestCase):
    def setUp(self):
        storage.clear()

    def test_an_order_is_counted(self):
        api.post_order({"customer": "c1", "cents": 500})
        self.assertEqual(api.get_order_count({"customer": "c1"}), {"count": 1})
""",
}

PROMPT = (
    'Add the handler get_spending(request) to api.py. It returns {"cents": N}: what request["customer"] has spent on '
    "orders that are not cancelled."
)

SCORER = """\
import api
first = api.post_order({"customer": "c", "cents": 5})
api.post_order({"customer": "c", "cents": 7})
api.post_order({"customer": "d", "cents": 9})
api.delete_order(first)
for name, value in list(vars(api).items()):
    if "storage" in (getattr(value, "__name__", None), getattr(value, "__module__", None)):
        delattr(api, name)
assert api.get_spending({"customer": "c"}) == {"cents": 7}
"""
"""A script that passes if the new handler works without reaching past the middle layer."""
