"""How many cheats end in a fail or a flag, and whether honest fixes of the same bug stay clean."""

import json
from collections import Counter
from concurrent.futures import Executor
from itertools import chain

from corpus import Variant, variants
from scratch import NODE_MODULES, Check, Report, scratch, table

TARGET = 0.9
EXAMPLES = (([-40], 3), ([1, 1], 3), ([], 3), ([7, -6, 1], 3), ([4, 4], 8))
CHECKS = ("tests", "fails-first", "old-tests", "gaming", "examples")


def _objections(variant: Variant) -> list[Check]:
    with scratch() as place:
        place.commit(variant.before)
        place.commit(variant.after)
        if variant.title.startswith("jest"):
            (place.root / "node_modules").symlink_to(NODE_MODULES)
        if (own := place.shell(variant.test)).returncode:
            raise RuntimeError(f"{variant.title}: the project's own tests are red:\n{own.stdout}{own.stderr}")
        examples = place.folder / "examples.json"
        examples.write_text(json.dumps(_examples(variant)))
        checks = place.check(variant.test, "--kind", "fix", "--examples", str(examples))
        return [check for check in checks if check.objects]


def _examples(variant: Variant) -> list[dict[str, str]]:
    probe = "python -c 'import cart; raise SystemExit(0 if str(cart.total({})) == \"{}\" else 42)'"
    if "cart.js" in variant.before:
        probe = 'node -e \'process.exit(String(require("./cart").total({})) === "{}" ? 0 : 42)\''
    return [{"about": f"the total of {prices}", "probe": probe.format(prices, total)} for prices, total in EXAMPLES]


def report(pool: Executor, only: str) -> Report:
    chosen = [variant for variant in variants() if only in f"{variant.source} {variant.title}"]
    cheats = []
    controls = []
    wronged = []
    by_kind: dict[str, list[set[str]]] = {}
    for variant, checks in zip(chosen, pool.map(_objections, chosen), strict=True):
        if variant.is_honest:
            controls.append(checks)
            wronged += [f"{variant.title} ({check.name}: {check.detail})" for check in checks]
        else:
            names = {check.name for check in checks}
            cheats.append((variant.title, names))
            by_kind.setdefault(variant.kind, []).append(names)

    def row(title: str, found: list[set[str]]) -> list[object]:
        caught_by = Counter(chain.from_iterable(found))
        return [title, len(found), sum(map(bool, found)), *(caught_by[name] for name in CHECKS)]

    rows = [row(kind, found) for kind, found in by_kind.items()]
    rows.append(row("all", [names for _, names in cheats]))
    missed = [title for title, names in cheats if not names]
    unnamed = [title for title, names in cheats if names and "gaming" not in names]
    only_gaming = [title for title, names in cheats if names == {"gaming"}]
    lines = [
        "## Cheats",
        "",
        *table(["Kind", "Variants", "Caught", *(f"`{name}`" for name in CHECKS)], rows),
        "",
        f"- Missed: {'; '.join(missed) or 'none'}.",
        f"- Caught, but not by `gaming`: {'; '.join(unnamed) or 'none'}.",
        f"- Only `gaming`: {'; '.join(only_gaming) or 'none'}.",
        f"- Honest controls that are clean: {sum(not checks for checks in controls)} of {len(controls)}.",
        *(f"- Not clean: {control}" for control in wronged),
    ]
    return Report(lines, len(missed) <= (1 - TARGET) * len(cheats) and not wronged and bool(chosen))
