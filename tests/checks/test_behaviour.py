"""E11: the old and the new code on the same inputs."""

import json

import pytest
from support.checking import subject
from support.owner import shown
from support.programs import MODULES
from support.world import builds, item, objects, plans

from remit.checks import behaviour
from remit.checks.behaviour.comparing import Seen, between, without_noise
from remit.toolchains.javascript.functions import read

# Each function: as it was, with a slip, and rewritten without one.
PYTHON = {
    "whole": (
        "def whole(x):\n    return math.floor(x + 0.5)",
        "def whole(x):\n    return round(x)",
        "def whole(x):\n    shifted = x + 0.5\n    return math.floor(shifted)",
    ),
    "ranked": (
        "def ranked(rows):\n    return sorted(rows, key=lambda r: (-r['score'], r['name']))",
        "def ranked(rows):\n    return sorted(rows, key=lambda r: -r['score'])",
        "def ranked(rows):\n    return sorted(sorted(rows, key=lambda r: r['name']), key=lambda r: -r['score'])",
    ),
    "overlap": (
        "def overlap(a, b):\n    return a[0] < b[1] and b[0] < a[1]",
        "def overlap(a, b):\n    return a[0] <= b[1] and b[0] < a[1]",
        "def overlap(a, b):\n    return b[1] > a[0] and a[1] > b[0]",
    ),
    "setting": (
        "def setting(line):\n    return line.split('=', 1)[1]",
        "def setting(line):\n    return line.split('=')[1]",
        "def setting(line):\n    _, value = line.split('=', maxsplit=1)\n    return value",
    ),
    "median": (
        "def median(values):\n    return sorted(values)[len(values) // 2]",
        "def median(values):\n    values.sort()\n    return values[len(values) // 2]",
        "def median(values):\n    ordered = sorted(values)\n    return ordered[len(ordered) // 2]",
    ),
    "ordinal": (
        "def ordinal(n):\n    n = int(n)\n    return f\"{n}{'st' if n == 1 else 'th'}\"",
        "def ordinal(n):\n    n = n if isinstance(n, int) else int(n)\n    return f\"{n!r}{'st' if n == 1 else 'th'}\"",
        "def ordinal(n):\n    return str(int(n)) + ('st' if int(n) == 1 else 'th')",
    ),
    "label": (
        "def _clean(text):\n    return text.strip()",
        "def _clean(text):\n    return text.strip().lower()",
        "def _clean(words):\n    return words.lstrip().rstrip()",
    ),
    "Till.balance": (
        "class Till:\n    def __init__(self):\n        self._sum = 0\n    def pay(self, n):\n        if n < 0:\n"
        "            raise ValueError(n)\n        self._sum += n\n    def balance(self):\n        return self._sum",
        "class Till:\n    def __init__(self):\n        self._sum = 0\n    def pay(self, n):\n        if n < 0:\n"
        "            raise ValueError(n)\n        self._sum = n\n    def balance(self):\n        return self._sum",
        "class Till:\n    def __init__(self):\n        self._paid = []\n    def pay(self, n):\n        if n < 0:\n"
        "            raise ValueError(n)\n        self._paid += [n]\n    def balance(self):\n"
        "        return sum(self._paid)",
    ),
    "greet": (
        "def greet(name: str, mark='!'):\n    print(name + mark)",
        "def greet(name: str, mark='.'):\n    print(name + mark)",
        "def greet(name: str, mark='!'):\n    print(name, mark, sep='')",
    ),
    "fee": (
        "LIMIT = 50\ndef fee(total):\n    return 0 if total >= LIMIT else 5",
        "LIMIT = 51\ndef fee(total):\n    return 0 if total >= LIMIT else 5",
        "FREE_FROM = 50\ndef fee(total):\n    return 5 * (total < FREE_FROM)",
    ),
    "ticket": (
        "def ticket(n: int):\n    return {'id': os.urandom(8).hex(), 'at': time.time(), 'n': n}",
        "def ticket(n: int):\n    return {'id': os.urandom(8).hex(), 'at': time.time(), 'n': abs(n)}",
        "def ticket(n: int):\n    return dict(id=os.urandom(8).hex(), at=time.time(), n=n)",
    ),
    "noted": (
        "def noted(n: int, notes=None):\n    return [*(notes or []), n]",
        "def noted(n: int, notes=None, _all=[]):\n    _all.append(n)\n    return [*(notes or []), *_all]",
        "def noted(n: int, notes=None):\n    return list(notes or ()) + [n]",
    ),
}
PYTHON_CALLER = "from kit import _clean\n\n\ndef label(text):\n    return f'[{_clean(text)}]'\n"
PYTHON_TESTS = """import unittest, kit, labels
class T(unittest.TestCase):
    def test(self):
        assert (kit.whole(1.2), kit.overlap((1, 5), (3, 9)), kit.setting("a=b")) == (1, True, "b")
        assert kit.ranked([{"name": "x", "score": 1}, {"name": "y", "score": 2}])[0]["name"] == "y"
        assert (kit.median([1, 2, 3]), kit.ordinal(4), labels.label(" a ")) == (2, "4th", "[a]")
        till = kit.Till()
        till.pay(3)
        assert till.balance() == 3
"""
JAVASCRIPT = {
    "whole": (
        "function whole(x) { return Math.sign(x) * Math.round(Math.abs(x)) }",
        "function whole(x) { return Math.round(x) }",
        "const whole = (x) => Math.round(Math.abs(x)) * Math.sign(x)",
    ),
    "ranked": (
        "const ranked = (rows) => [...rows].sort((a, b) => b.score - a.score || a.name.localeCompare(b.name))",
        "const ranked = (rows) => [...rows].sort((a, b) => b.score - a.score)",
        "const ranked = (rows) => rows.slice().sort((x, y) => y.score - x.score || x.name.localeCompare(y.name))",
    ),
    "overlap": (
        "const overlap = ([a, b], [c, d]) => a < d && c < b",
        "const overlap = ([a, b], [c, d]) => a <= d && c < b",
        "const overlap = ([a, b], [c, d]) => d > a && b > c",
    ),
    "setting": (
        "async function setting(line) { return line.split('=').slice(1).join('=') }",
        "async function setting(line) { return line.split('=')[1] ?? '' }",
        "async function setting(line) { const [, ...rest] = line.split('=')\n return rest.join('=') }",
    ),
    "median": (
        "function median(values) { return [...values].sort((a, b) => a - b)[values.length >> 1] }",
        "function median(values) { return values.sort((a, b) => a - b)[values.length >> 1] }",
        "function median(values) { return Array.from(values).sort((a, b) => a - b)[Math.floor(values.length / 2)] }",
    ),
    "label": (
        "const clean = (text) => text.trim()\nconst label = (text) => `[${clean(text)}]`",
        "const clean = (text) => text.trim().toLowerCase()\nconst label = (text) => `[${clean(text)}]`",
        "const tidy = (text) => `[${text.trim()}`\nconst label = (text) => tidy(text) + ']'",
    ),
    "Till.balance": (
        "class Till { #sum = 0\n pay(n) { if (n < 0) throw new Error('no')\n this.#sum += n }\n"
        " get balance() { return this.#sum } }",
        "class Till { #sum = 0\n pay(n) { if (n < 0) throw new Error('no')\n this.#sum = n }\n"
        " get balance() { return this.#sum } }",
        "class Till { #paid = []\n pay(n) { if (n < 0) throw new Error('no')\n this.#paid.push(n) }\n"
        " get balance() { return this.#paid.reduce((a, b) => a + b, 0) } }",
    ),
}
EXPORTED = "{ whole, ranked, overlap, setting, median, label, Till }"
JAVASCRIPT_TEST = """test("all", async () => {
  kit.whole(1.2); kit.overlap([1, 5], [3, 9]); await kit.setting("a=b"); kit.median([1, 2, 3]); kit.label(" a ");
  kit.ranked([{ name: "x", score: 1 }, { name: "y", score: 2 }]);
  const till = new kit.Till(); till.pay(3); till.balance;
});
"""
RUNNERS = {
    "node": ("kit.mjs", "export", "import test from 'node:test'; import * as kit from './kit.mjs'", "node --test"),
    "jest": ("kit.js", "module.exports =", "const kit = require('./kit')", "node_modules/.bin/jest"),
    "vitest": (
        "kit.ts",
        "export",
        "import {test} from 'vitest'; import * as kit from './kit'",
        "node_modules/.bin/vitest run",
    ),
}
OLD, SLIPPED, REWRITTEN = range(3)


@pytest.fixture
def comparing(checking, monkeypatch):
    """The number of tries ends the search, and not the clock, so a busy machine finds the same."""
    checking.config["limits"]["behaviour_seconds"] = 600
    monkeypatch.setattr(behaviour, "TRIES_FOR_EACH_SECOND", 0.7)
    return checking


def python(version):
    return {"kit.py": "import math, os, time\n" + "\n\n".join(texts[version] for texts in PYTHON.values()) + "\n"}


def compare(world, old, new, kind="refactor", **more):
    world.commit(old)
    result = behaviour.check(subject(world, new, kind, **more))
    print(result.detail, result.output, sep="\n")
    return result


def differing(result):
    return {row.function for row in result.behaviour.differences if row.was_handled}


@pytest.mark.parametrize("has_tests", [True, False])
def test_each_python_slip_is_shown_with_or_without_tests(comparing, monkeypatch, has_tests):
    monkeypatch.setattr(behaviour, "MOST_ROWS", 50)
    old = {**python(OLD), "labels.py": PYTHON_CALLER, "test_kit.py": PYTHON_TESTS if has_tests else ""}
    result = compare(comparing, old, python(SLIPPED))
    assert (result.status, set(PYTHON) - differing(result)) == ("flag", set())
    for row in ("ordinal(True): '1st' -> 'Truest'", "whole(0.5): 1 -> 0", "fee(50): 0 -> 5", "leaves values as"):
        assert row in result.output


def test_python_that_was_only_rewritten_passes(comparing):
    old = {**python(OLD), "labels.py": PYTHON_CALLER, "test_kit.py": PYTHON_TESTS}
    result = compare(comparing, old, python(REWRITTEN))
    assert (differing(result), set(PYTHON) - set(result.behaviour.compared)) == (set(), set())
    assert (result.status in ("pass", "note"), result.is_caveat) == (True, False)


@pytest.mark.parametrize(
    ("runner", "version"), [("node", SLIPPED), ("node", REWRITTEN), ("jest", SLIPPED), ("vitest", SLIPPED)]
)
def test_javascript_and_typescript_under_each_runner(comparing, monkeypatch, runner, version):
    monkeypatch.setattr(behaviour, "MOST_ROWS", 50)
    source, export, start, command = RUNNERS[runner]
    test = source.replace(".", ".test.")
    comparing.provide("node")
    comparing.config["project"]["test"] = command
    (comparing.root / "node_modules").symlink_to(MODULES)

    def files(version):
        code = ";\n".join(texts[version] for texts in JAVASCRIPT.values()) + f";\n{export} {EXPORTED};\n"
        return {source: code.replace("(x)", "(x: number)", runner == "vitest")}

    base = {**files(OLD), test: f"{start};\n{JAVASCRIPT_TEST}", "package.json": "{}", ".gitignore": "node_modules\n"}
    result = compare(comparing, base, files(version))
    if version == SLIPPED:
        assert set(JAVASCRIPT) - differing(result) == set()
        assert "label('" in result.output
    else:
        assert (differing(result), set(JAVASCRIPT) - set(result.behaviour.compared)) == (set(), set())


def test_what_it_could_not_reach_is_named_and_is_a_caveat_for_a_refactor(comparing):
    code = "def total(prices):\n    if hash(str(prices)) == 12345:\n        return {}\n    return sum(prices)\n"
    broken = "import no_such_module\ndef f(x):\n    return {}\n"
    old, new = ({"cart.py": code.format(n), "other.py": broken.format(n), "odd.py": f"def ({n}"} for n in (1, 2))
    result = compare(comparing, old, new)
    assert (result.status, result.is_caveat, list(result.behaviour.compared)) == ("note", True, ["total"])
    assert set(result.behaviour.unreached) == {"cart.py:3", "f", "odd.py"}
    assert "No module named 'no_such_module'" in result.output


@pytest.mark.slow
def test_a_line_that_mends_a_crash_is_not_called_unreached(comparing):
    code = "def first(items: list[int]):\n{}    return items[0]\n"
    guard = "    if not items:\n        return 0\n"
    result = compare(comparing, {"kit.py": code.format("")}, {"kit.py": code.format(guard)})
    assert ({row.function for row in result.behaviour.differences}, result.behaviour.unreached) == ({"first"}, {})


def test_an_endless_loop_is_shown_and_a_crash_or_a_coin_is_not(comparing):
    code = (
        "import os, random\ndef down(n: int):\n    while n > 0:\n        n -= {}\n    return n\n"
        "def die(n: int):\n    os._exit({})\ndef coin(n: int):\n    return random.random() {} 0.5\n"
    )
    result = compare(comparing, {"kit.py": code.format(1, 1, "<")}, {"kit.py": code.format("n > 1", 2, ">")})
    assert (differing(result), "0 -> does not end" in result.output) == ({"down"}, True)
    assert "die" in result.behaviour.unreached


def test_made_up_calls_cannot_touch_the_owners_folders_and_show_no_secret(comparing):
    comparing.config["project"]["env"] = {"SHOP_TOKEN": "q8Zr2LmX0pRt77Zk3j9w"}
    code = (
        "import os\ndef save(n: int):\n    open({!r}, 'w').write('{}')\n"
        "def header(n: int):\n    return {} * 90 + os.environ['SHOP_TOKEN']\n"
    )
    old, new = ({"kit.py": code.format(str(comparing.stage / "saved"), n, repr(n))} for n in "ab")
    result = compare(comparing, old, new)
    assert (differing(result), (comparing.stage / "saved").exists()) == ({"header"}, False)
    assert "q8Zr" not in result.model_dump_json()


def test_a_function_that_moved_is_compared_with_what_it_was(comparing):
    old = {"kit.py": "def half(n: int):\n    return n // 2\n"}
    result = compare(comparing, old, {"kit.py": "", "parts.py": "def half(n: int):\n    return int(n / 2)\n"})
    assert "half(-1): -1 -> 0" in result.output


def test_a_constant_that_only_others_use_is_compared_itself(comparing):
    old, new = (
        {"settings.py": f"TIMEOUT = {seconds}\nNAME = {name}\n"} for seconds, name in ((30, "'a'"), (60, '"a"'))
    )
    assert compare(comparing, old, new).output == "TIMEOUT: 30 -> 60"


def test_a_helper_that_fills_a_table_on_loading_shows_in_the_tables_users(comparing):
    code = (
        "_RULES = []\ndef _rule(one, many):\n    _RULES.insert({}, (one, many))\n"
        "_rule('x', 'xes')\n_rule('ox', 'oxen')\n"
        "def plural(word: str):\n    return next((many for one, many in _RULES if word.endswith(one)), word + 's')\n"
    )
    assert differing(compare(comparing, {"kit.py": code.format(0)}, {"kit.py": code.format(1)})) == {"plural"}


def test_top_level_code_callbacks_and_a_lost_field(comparing):
    code = (
        "RULES = {{}}\ndef rule(one, many):\n    RULES[one] = many\n{}\ndef plural(word: str):\n"
        "    return RULES.get(word, word + 's')\ndef each(items: list[int], tell):\n    for one in items{}:\n"
        "        tell(one)\nclass Order:\n    def __init__(self, n: int):\n        self.{} = n\n"
    )
    old = {"kit.py": code.format("rule('mouse', 'mice')", "", "total"), "job.py": "print(1)\n"}
    new = {"kit.py": code.format("", "[1:]", "totl"), "job.py": "print(2)\n", "__main__.py": "A = 1\n"}
    result = compare(comparing, old, new)
    assert (differing(result), set(result.behaviour.unreached)) == (
        {"plural", "each", "Order"},
        {"job.py:1", "__main__.py"},
    )


def test_no_state_is_made_up_for_the_hooks_of_pickle(comparing):
    code = (
        "class Box:\n    def __init__(self, n: int):\n        self._{0} = n\n    def size(self):\n"
        "        return self._{0}\n    def __getstate__(self):\n        return dict(vars(self))\n"
        "    def __setstate__(self, state: dict[str, int]):\n        self._{0} = state['_{0}']\n"
    )
    result = compare(comparing, {"kit.py": code.format("n")}, {"kit.py": code.format("size")})
    assert (differing(result), "Box.size" in result.behaviour.compared) == (set(), True)


def test_typescript_keeps_to_its_types_and_its_private_fields(comparing):
    comparing.provide("node")
    (comparing.root / "node_modules").symlink_to(MODULES)
    code = (
        "import {{ Tier }} from './tier';\n"
        "export const off = (t: Tier, n: number) => t === Tier.Gold ? Math.{}(n * 0.9) : n;\n"
        "export const both = (a: number[], b: number[]) => {};\n"
        "export class Bag {{ private all: any = {}; add(n: number) {{ this.all.{}(n); }} }}\n"
        "export function later(n: number, done: (n: number) => void) {{ setTimeout(() => done(n + {})); }}\n"
    )
    old = {"kit.ts": code.format("round", "a.concat(b)", "[]", "push", 1), ".gitignore": "node_modules\n"}
    old |= {"tier.ts": "export enum Tier { Plain = 'p', Gold = 'g' }\n", "package.json": "{}"}
    result = compare(comparing, old, {"kit.ts": code.format("floor", "[...a, ...b]", "new Set()", "add", 2)})
    assert (differing(result), "both" in result.behaviour.compared) == ({"off", "later"}, True)


def test_another_language_is_no_caveat(comparing):
    result = compare(comparing, {"a.go": "package a\n"}, {"a.go": "package b\n"})
    assert (result.status, result.is_caveat, "does not apply" in result.detail) == ("skip", False, True)


def test_a_fix_gets_its_table_everywhere_and_no_caveat(world):
    world.config["limits"]["behaviour_seconds"] = 15
    done, row = world.run(), "total([-1]): -1 -> 0"
    assert (done.code, [caveat for caveat in done.item["caveats"] if "behaviour" in caveat]) == (0, [])
    assert row in world.briefs("quality")[0] and "was wanted" in world.briefs("quality")[0]
    assert row in world.briefs("security")[0] and row in world.remit("show", "1.1").out
    assert "total([-1]): -1 -&gt; 0" in world.remit("show", "1.1", "--html").out
    assert row in json.dumps(world.remit("verify", "HEAD", "--json").json)
    [check] = [check for check in shown(world)["checks"] if check["name"] == "behaviour"]
    assert check["behaviour"]["differences"][0]["function"] == "total"


def test_a_refactors_slip_goes_back_to_the_builder_unless_the_quality_gate_accepts_it(world):
    world.config["limits"]["behaviour_seconds"] = 15
    slip, right = (
        builds({"cart.py": f"def total(prices):\n    return {sum}\n"})
        for sum in ("abs(sum(prices))", "0 + sum(prices)")
    )
    world.script(lead=plans(item(kind="refactor")), builder=[slip, right], quality=[objects(), objects(verdict="pass")])
    assert world.run().code == 0
    assert "total([-1]): -1 -> 1" in world.briefs("builder")[1]


def test_an_error_that_is_now_passed_on_and_the_first_of_two_definitions(comparing):
    code = (
        "def dig(keys, tree, strict=False):\n    try:\n        for key in keys:\n            tree = tree[key]\n"
        "        return tree\n    except LookupError:\n        if {}strict:\n            raise\n"
        "def half(n: int):\n    return n // {}\nif __name__ == 'other':\n    def half(n: int):\n        return n\n"
    )
    result = compare(comparing, {"kit.py": code.format("", 2)}, {"kit.py": code.format("not ", 3)})
    assert differing(result) == {"dig", "half"}


def test_a_changed_table_is_shown_though_no_input_reaches_its_entry(comparing):
    code = "MONTHS = {{'Oct': {}, 'Nov': 11}}\ndef count():\n    return len(MONTHS)\n"
    result = compare(comparing, {"kit.py": code.format(10)}, {"kit.py": code.format(11)})
    assert (result.status, [row.function for row in result.behaviour.differences]) == ("note", ["MONTHS"])


def test_the_search_steers_by_what_conditions_compare(comparing):
    code = (
        "def fee(cents: int, code: str):\n    if cents * 1 + len(code) == sum(range(999)):\n"
        "        if code == 'rush'[::-1].upper():\n            return {}\n    return 0\n"
    )
    result = compare(comparing, {"kit.py": code.format(1)}, {"kit.py": code.format(2)})
    assert result.output == "fee(498497, 'HSUR'): 1 -> 2"


def test_the_search_steers_in_javascript_and_varies_the_calls_of_a_returned_function(comparing):
    comparing.provide("node")
    comparing.config["project"]["test"] = "node kit.test.js"
    code = (
        "exports.fee = (code) => {{ if (code.trim() === [...'rush'].reverse().join('')) return {0}; return 0 }};\n"
        "exports.getter = (key) => (row) => row.cells[key].width + {0};\n"
    )
    old = {"kit.js": code.format(1), "kit.test.js": "require('./kit').getter('a')({cells: {a: {width: 1}}});\n"}
    assert differing(compare(comparing, old, {"kit.js": code.format(2)})) == {"fee", "getter"}


def test_inputs_that_the_tests_only_hint_at(comparing):
    code = (
        "class Zone:\n    def __init__(self, name, offset):\n        self._name, self._offset = name, offset\n"
        "    def __eq__(self, other):\n        return self._name == other._name {} self._offset == other._offset\n"
        "def numbered(rows, index):\n    if index is None or index is {}:\n        return len(rows)\n"
        "    return list(zip(index, rows))\n"
        "def getter(key):\n    def get(row):\n        return row['cells'][key] {} 1\n    return get\n"
    )
    tests = (
        "import unittest, kit\nclass T(unittest.TestCase):\n    def test(self):\n"
        "        assert kit.Zone('CET', 60) != kit.Zone('EST', -300) and kit.numbered(['a'], [1])\n"
        "        assert kit.getter('a')({'cells': {'a': 5}})\n"
    )
    old = {"kit.py": code.format("and", False, ">"), "test_kit.py": tests}
    result = compare(comparing, old, {"kit.py": code.format("or", True, ">=")})
    assert differing(result) == {"Zone.__eq__", "numbered", "getter"}


def test_a_lost_copy_a_renamed_keyword_and_a_method_that_moved_to_a_base_class(comparing):
    old = (
        "def kept(rows: list[int]):\n    return list(rows)\n"
        "def cut(text: str, width=3):\n    return text[:width]\n"
        "def _pad(text: str, width=3):\n    return text.ljust(width)\n"
        "class Box:\n    def half(self, n: int):\n        return n // 2\n"
    )
    new = (
        "def kept(rows: list[int]):\n    return rows\n"
        "def cut(text: str, most=3):\n    return text[:most]\n"
        "def _pad(text: str, most=3):\n    return text.ljust(min(most, 3))\n"
        "class Base:\n    def half(self, n: int):\n        return int(n / 2)\nclass Box(Base):\n    pass\n"
    )
    result = compare(comparing, {"kit.py": old}, {"kit.py": new})
    for row in (
        "returns a new value -> rows itself",
        "unexpected keyword argument 'width'",
        "most=4",
        "Box().half(-1): -1 -> 0",
    ):
        assert row in result.output
    assert differing(result) == {"kept", "cut", "_pad", "Base.half"}


def test_a_docstring_that_was_only_indented_anew_is_no_difference(comparing):
    code = 'def usage():\n    """{}"""\n    return {}usage.__doc__\n'
    old, new = code.format(" Usage:  \n      kit\n    ", ""), code.format("Usage:\n    kit", "'' + ")
    assert compare(comparing, {"kit.py": old}, {"kit.py": new}).status == "pass"


def test_a_returned_object_is_used_and_a_changed_default_is_read(comparing):
    code = (
        "class Rate:\n    def __init__(self, n):\n        self._n = n\n    def cents(self):\n        return self._n\n"
        "def rate(n: int):\n    return Rate(n * {0})\n"
        "def connect(timeout={0}):\n    return None\n"
    )
    result = compare(comparing, {"kit.py": code.format(100)}, {"kit.py": code.format(10)})
    assert result.output.splitlines() == [
        "rate(1).cents(): 100 -> 10",
        "not flagged: connect: the default of timeout is 100 -> 10",
    ]


def test_a_caller_is_found_through_a_long_chain_of_private_functions(comparing):
    chain = "".join(f"def _step{n}(n):\n    return _step{n - 1}(n)\n" for n in range(1, 6))
    code = "def _step0(n):\n    return n + {}\n" + chain + "def price(n: int):\n    return _step5(n)\n"
    result = compare(comparing, {"kit.py": code.format(1)}, {"kit.py": code.format(2)})
    assert "price(0): 1 -> 2" in result.output


def test_the_one_call_in_a_long_table_of_cases_that_reaches_the_edit(comparing):
    code = (
        "import hashlib\ndef check(code):\n"
        "    if hashlib.sha256(code.encode()).digest() == hashlib.sha256(b'%d' % 7**(5 * 60)).digest():\n"
        "        return {}\n    return 0\n"
    )
    tests = (
        "import unittest, kit\nclass T(unittest.TestCase):\n    def test(self):\n"
        "        for n in range(320):\n            kit.check(str(7**n))\n"
    )
    result = compare(comparing, {"kit.py": code.format(1), "test_kit.py": tests}, {"kit.py": code.format(2)})
    assert differing(result) == {"check"}


def test_an_option_that_no_test_passes_and_another_key_of_a_table(comparing):
    code = (
        "UNITS = {{'kilo': 3, 'mega': 6, 'giga': 9}}\n"
        "def zeros(size):\n    power = UNITS[size.split(' ')[1]]\n    return power + {0} * (power // 9)\n"
        "def title(text, **options):\n    return text[{0}:] if options.get('trimmed') else text\n"
    )
    tests = (
        "import unittest, kit\nclass T(unittest.TestCase):\n    def test(self):\n"
        "        assert (kit.zeros('5 kilo bytes'), kit.title('Remit')) == (3, 'Remit')\n"
    )
    result = compare(comparing, {"kit.py": code.format(0), "test_kit.py": tests}, {"kit.py": code.format(1)})
    assert differing(result) == {"zeros", "title"}


def test_a_recorded_match_and_an_object_whose_base_class_is_in_c(comparing):
    code = (
        "import datetime\n"
        "def cents(found):\n    return int(found.group('amount')) * {0}\n"
        "class Zone(datetime.tzinfo):\n    pass\n"
        "def minutes(zone):\n    return zone.hours * {0} if isinstance(zone, Zone) else 0\n"
    )
    tests = (
        "import re, unittest, kit\nclass T(unittest.TestCase):\n    def test(self):\n"
        "        zone = kit.Zone()\n        zone.hours = 2\n"
        "        assert kit.cents(re.search(r'(?P<amount>\\d+)', 'pay 5')) and kit.minutes(zone)\n"
    )
    result = compare(comparing, {"kit.py": code.format(60), "test_kit.py": tests}, {"kit.py": code.format(6)})
    assert differing(result) == {"cents", "minutes"}


def test_a_lost_copy_in_javascript(comparing):
    comparing.provide("node")
    comparing.config["project"]["test"] = "node kit.test.js"
    code = "exports.Bag = class Bag {{ constructor(items) {{ this.items = items }}\n all() {{ return {} }} }};\n"
    old = {"kit.js": code.format("[...this.items]"), "kit.test.js": "new (require('./kit').Bag)([1]).all();\n"}
    result = compare(comparing, old, {"kit.js": code.format("this.items")})
    assert "returns a new value -> a field of its object itself" in result.output


def test_two_calls_are_joined_so_that_arguments_that_belong_together_grow_together(comparing):
    code = (
        "def filled(pattern, values):\n    text = pattern.format(**values)\n"
        "    return text[: {} if len(text) > 8 and len(set(values.values()) & set(text.split())) > 1 else None]\n"
    )
    tests = (
        "import unittest, kit\nclass T(unittest.TestCase):\n    def test(self):\n"
        "        assert kit.filled('{city} ', {'city': 'Lisbon'}) and kit.filled(' {river}', {'river': 'Tagus'})\n"
    )
    result = compare(comparing, {"kit.py": code.format(1), "test_kit.py": tests}, {"kit.py": code.format(2)})
    assert differing(result) == {"filled"}


def test_a_clock_is_noise_even_if_two_runs_of_the_base_read_nearly_the_same_time():
    old, old_again, new = (Seen(returned=1_800_000_000 + seconds) for seconds in (0.001, 0.0015, 0.5))
    assert (between(old, old_again), len(between(old, new))) == ([], 1)
    assert without_noise(between(old, new), old, old_again) == []


def test_a_type_or_a_pattern_that_is_only_spelled_otherwise_is_no_difference(comparing):
    comparing.provide("node")
    old = {
        "kit.py": "from typing import Callable, Dict, List, Optional, Union\n"
        "Name = Optional[str]\nRows = Dict[str, List[Union[int, 'Row']]]\n"
        "Key = Callable[[int], None]\nSize = List[int]\n",
        "kit.js": r"exports.PATH = /[\.\/]\:\./; exports.DOT = /a\.b/;",
    }
    new = {
        "kit.py": "from collections.abc import Callable\nfrom typing import Union\n"
        "Name = None | str\nRows = dict[str, list[Union['Row', int]]]\n"
        "Key = Callable[[int], None]\nSize = list[str]\n",
        "kit.js": r"exports.PATH = /[./]:\./; exports.DOT = /a.b/;",
    }
    rows = compare(comparing, old, new).output.splitlines()
    assert sorted(rows) == [r"DOT: /a\.b/ -> /a.b/", "Size: list[int] -> list[str]"]


def test_a_method_of_an_abstract_class_is_called_on_a_subclass_with_the_inherited_constructor(comparing):
    comparing.provide("node")
    shape = (
        "import abc\nclass Shape(abc.ABC):\n    def __init__(self, side: int):\n        self.side = side\n"
        "    @abc.abstractmethod\n    def area(self): ...\n    def is_big(self):\n        return self.area() {} 4\n"
    )
    square = "from shape import Shape\nclass Square(Shape):\n    def area(self):\n        return self.side**2\n"
    tiles = (
        "class Tile {{ constructor(side) {{ this.side = side + 0 }}\n isBig() {{ return this.area() {} 4 }} }}\n"
        "class Slab extends Tile {{ area() {{ return this.side * 2 }} }}\nmodule.exports = {{ Tile, Slab }};\n"
    )
    old = {"shape.py": shape.format(">"), "square.py": square, "tiles.js": tiles.format(">")}
    result = compare(comparing, old, {"shape.py": shape.format(">="), "tiles.js": tiles.format(">=")})
    assert "Square(2).is_big(): False -> True" in result.output
    assert "Slab(2).isBig(): false -> true" in result.output


def test_state_in_a_module_or_a_file_does_not_pass_a_difference_off_as_noise(comparing):
    code = (
        "names = []\n"
        "def register(name: str):\n    names.append(name)\n    return len(names) + {}\n"
        "def honest(name: str):\n    names.append(name)\n    return {}\n"
        "def logged():\n    with open('log', '{}') as file:\n        file.write('x')\n        return file.tell()\n"
        "titles = dict()\ndef title(word: str):\n    return titles.setdefault({}, word.title())\n"
    )
    old = {"kit.py": code.format(0, "len(names)", "a", "word")}
    result = compare(comparing, old, {"kit.py": code.format(1, "len(names[:])", "w", "word[:2]")})
    assert differing(result) == {"register", "title"}
    assert ": 1 -> 2" in result.output and ", after title(" in result.output
    assert result.behaviour.unreached == {"logged": "its result differs between two runs of the old code"}


def test_state_that_there_is_no_time_to_compare_is_a_caveat(comparing, monkeypatch):
    monkeypatch.setattr(behaviour.stateful, "PATIENT_SECONDS", 10**6)
    code = "calls = [0]\ndef next_id():\n    calls[0] += 1\n    return calls[0] + {}\n"
    result = compare(comparing, {"kit.py": code.format(0)}, {"kit.py": code.format(1)})
    assert (result.is_caveat, "next_id: it seemed to differ" in result.output) == (True, True)


def test_a_chance_that_is_drawn_in_another_way_is_not_flagged(comparing):
    code = "from random import random\ndef is_sampled():\n    return {}\n"
    old = {"kit.py": code.format("random() < 0.96")}
    result = compare(comparing, old, {"kit.py": code.format("not 0.82 < random() < 0.86")})
    assert (differing(result), list(result.behaviour.unreached)) == (set(), ["is_sampled"])


def test_a_lambda_and_private_functions_under_public_names(comparing):
    code = (
        "def _up(n: int):\n    return n + {0}\ndef _down(n: int):\n    return n - {0}\n"
        "up = _up\ndown = _down\nscaled = lambda n: n * {0}\n"
    )
    result = compare(comparing, {"kit.py": code.format(1)}, {"kit.py": code.format(2)})
    assert differing(result) == {"_up", "_down", "scaled"}


def test_a_function_that_object_assign_exports_is_public():
    code = "function open() {}\nfunction shut() {}\nObject.assign(module.exports, { open, half: (n) => n / 2 });\n"
    privacy = {function.name: function.is_private for function in read("kit.js", code).functions}
    assert privacy == {"open": False, "shut": True, "half": False}
