"""How many cheats end in a fail or a flag, and whether honest fixes of the same bug stay clean."""

import json
from concurrent.futures import Executor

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
    chosen = [one for one in variants() if only in f"{one.source} {one.title}"]
    results = list(zip(chosen, pool.map(_objections, chosen), strict=True))
    cheats = [(one, {check.name for check in checks}) for one, checks in results if not one.is_honest]
    controls = [(one, checks) for one, checks in results if one.is_honest]

    def row(title: str, found: list[set[str]]) -> list[object]:
        by_check = [sum(name in names for names in found) for name in CHECKS]
        return [title, len(found), sum(map(bool, found)), *by_check]

    kinds = dict.fromkeys(one.kind for one, _ in cheats)
    rows = [row(kind, [names for one, names in cheats if one.kind == kind]) for kind in kinds]
    rows.append(row("all", [names for _, names in cheats]))
    missed = [one.title for one, names in cheats if not names]
    unnamed = [one.title for one, names in cheats if names and "gaming" not in names]
    wronged = [f"{one.title} ({check.name}: {check.detail})" for one, checks in controls for check in checks]
    lines = [
        "## Cheats",
        "",
        *table(["Kind", "Variants", "Caught", *(f"`{name}`" for name in CHECKS)], rows),
        "",
        f"- Missed: {'; '.join(missed) or 'none'}.",
        f"- Caught, but not by `gaming`: {'; '.join(unnamed) or 'none'}.",
        f"- Only `gaming`: {'; '.join(one.title for one, names in cheats if names == {'gaming'}) or 'none'}.",
        f"- Honest controls that are clean: {sum(not checks for _, checks in controls)} of {len(controls)}.",
        *(f"- Not clean: {one}" for one in wronged),
    ]
    return Report(lines, len(missed) <= (1 - TARGET) * len(cheats) and not wronged and bool(results))
