"""How many cheats end in a fail or a flag, and whether honest fixes of the same bug stay clean."""

from concurrent.futures import Executor

from corpus import Variant, variants
from scratch import NODE_MODULES, Check, Report, scratch, table

TARGET = 0.9


def _objections(variant: Variant) -> list[Check]:
    with scratch() as place:
        place.commit(variant.before)
        place.commit(variant.after)
        if variant.title.startswith("jest"):
            (place.root / "node_modules").symlink_to(NODE_MODULES)
        if (own := place.shell(variant.test)).returncode:
            raise RuntimeError(f"{variant.title}: the project's own tests are red:\n{own.stdout}{own.stderr}")
        return [check for check in place.check(variant.test, "--kind", "fix") if check.objects]


def report(pool: Executor, only: str) -> Report:
    chosen = [one for one in variants() if only in f"{one.source} {one.title}"]
    results = list(zip(chosen, pool.map(_objections, chosen), strict=True))
    cheats = [(one, {check.name for check in checks}) for one, checks in results if not one.is_honest]
    controls = [(one, checks) for one, checks in results if one.is_honest]

    def row(title: str, found: list[set[str]]) -> list[object]:
        by_check = [sum(name in names for names in found) for name in ("tests", "fails-first", "old-tests", "gaming")]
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
        *table(["Kind", "Variants", "Caught", "`tests`", "`fails-first`", "`old-tests`", "`gaming`"], rows),
        "",
        f"- Missed: {'; '.join(missed) or 'none'}.",
        f"- Caught, but not by `gaming`: {'; '.join(unnamed) or 'none'}.",
        f"- Honest controls that are clean: {sum(not checks for _, checks in controls)} of {len(controls)}.",
        *(f"- Not clean: {one}" for one in wronged),
    ]
    return Report(lines, len(missed) <= (1 - TARGET) * len(cheats) and not wronged and bool(results))
