"""E11: the old and the new code run on the same inputs, and what differs is shown. No model takes part."""

from collections.abc import Iterator

from remit.checks.behaviour import choosing, reading, recording, search, shrinking, table, versions
from remit.checks.behaviour.scope import ONLY_NEW, Scope, statement_at
from remit.checks.behaviour.search import Hunt
from remit.checks.behaviour.versions import CannotRun, Versions
from remit.checks.subject import Subject, does_not_apply
from remit.git.repo import printable
from remit.rules.values import Behaviour, CheckResult, Difference
from remit.rules.words import counted, listed, short
from remit.sandbox.limits import OverLimit
from remit.toolchains import TOOLCHAINS

NAME = "behaviour"
KEEPS_BEHAVIOUR = ("refactor", "performance")
MOST_ROWS = 12

_LANGUAGES = [toolchain.language for toolchain in TOOLCHAINS if toolchain.language]
_RECORDING_SHARE = 0.4
_LEAST_SEARCH_SHARE, _SHARE_OF_EACH_FUNCTION, _MOST_SEARCH_SHARE = 0.19, 0.015, 0.5
"""Of the time. A usual change takes far less than all of it."""
TRIES_FOR_EACH_SECOND = 500


def check(subject: Subject) -> CheckResult:
    spec = subject.runner.spec
    seconds = spec.settings.limits.behaviour_seconds
    must_keep = subject.kind in KEEPS_BEHAVIOUR
    if not seconds:
        return does_not_apply(NAME, "turned off: behaviour_seconds is 0")
    languages = [one for one in _LANGUAGES if any(reading.is_source(subject, one, edit.path) for edit in subject.edits)]
    if not languages:
        return does_not_apply(NAME, "it does not apply: no Python, JavaScript or TypeScript source changed")
    if not spec.sandbox.confines:
        return does_not_apply(NAME, "it calls functions with made-up arguments, which needs a sandbox").but(
            is_caveat=must_keep
        )
    found = [compare(subject, choosing.scope_of(subject, language), seconds / len(languages)) for language in languages]
    return _result(
        Behaviour(
            differences=tuple(row for one in found for row in one.differences),
            compared={name: count for one in found for name, count in one.compared.items()},
            unreached={
                name: short(subject.runner.ledger.redactor.text(why))
                for one in found
                for name, why in one.unreached.items()
            },
        ),
        must_keep,
    )


def compare(subject: Subject, chosen: Scope, seconds: float) -> Behaviour:
    if not chosen.changed:
        return Behaviour(unreached=chosen.left_out)
    try:
        recorded = recording.record(subject, chosen, _RECORDING_SHARE * seconds)
        with versions.side_by_side(subject, chosen, recorded, seconds - recorded.seconds) as both:
            unloaded = both.begin()
            pairs = [pair for pair in chosen.called if pair.new.path not in unloaded and pair.old.path not in unloaded]
            share = min(_MOST_SEARCH_SHARE, _LEAST_SEARCH_SHARE + _SHARE_OF_EACH_FUNCTION * len(chosen.changed))
            searching = min(share * seconds, both.seconds_left * 0.6)
            hunts = search.hunt(both, pairs, recorded, searching, int(TRIES_FOR_EACH_SECOND * seconds))
            examples = shrinking.examples_of(both, hunts)
            is_cut_short = both.seconds_left < 1
    except (CannotRun, OverLimit) as why:
        return Behaviour(unreached=chosen.left_out | {pair.new.name: str(why) for pair in chosen.changed})
    redacted = subject.runner.ledger.redactor.text
    rows = table.without_repeats([table.row(pair, trial, chosen.language, redacted) for pair, trial in examples])
    shown = {row.function for row in rows}
    for pair in (pair for pair in chosen.changed if pair.new.name not in shown):
        rows += table.changed_defaults(pair, chosen.language, redacted)
    unreached = dict(_unreached(both, hunts, unloaded))
    if is_cut_short:
        unconfirmed = (hunt.pair.new.name for hunt in hunts if hunt.differing and hunt.pair.new.name not in shown)
        unreached |= dict.fromkeys(unconfirmed, "it seemed to differ, and the time was up before that was confirmed")
    return Behaviour(
        differences=tuple(rows),
        compared={hunt.pair.new.name: hunt.compared for hunt in hunts if hunt.compared},
        unreached=unreached | chosen.left_out,
    )


def _unreached(both: Versions, hunts: list[Hunt], unloaded: dict[str, str]) -> Iterator[tuple[str, str]]:
    covered = {line for hunt in hunts for line in hunt.covered}
    by_function = {hunt.pair.new.id: hunt for hunt in hunts}
    for pair in both.scope.changed:
        function, hunt = pair.new, by_function.get(pair.new.id)
        ran = {statement_at(function, line) for line in function.lines if both.lines_of(function, [line]) & covered}
        edited = (line for line in both.scope.new.edited_lines.get(function.path, ()) if line in function.lines)
        missed = sorted(({statement_at(function, line) for line in edited} & set(function.statement_lines)) - ran)
        if ran or (hunt and hunt.compared):
            if missed:
                yield (
                    f"{printable(function.path)}:{', '.join(map(str, missed))}",
                    f"no input ran this part of {function.name}",
                )
        elif function.path in unloaded:
            yield function.name, unloaded[function.path]
        elif hunt and hunt.troubles:
            yield function.name, f"no input was found that it takes ({hunt.troubles.most_common(1)[0][0]})"
        else:
            is_direct = any(called.new is function for called in both.scope.called)
            yield function.name, "the time was up" if is_direct else "no caller reached it"


def _result(found: Behaviour, must_keep: bool) -> CheckResult:
    rows = sorted(found.differences, key=lambda row: not row.was_handled)[:MOST_ROWS]
    rows.sort(key=lambda row: (not row.was_handled, row.path, row.line))
    found = found.but(differences=tuple(rows))
    inputs = counted(sum(found.compared.values()), "input")
    said = [f"compared {listed(found.compared, 3)} on {inputs}" if found.compared else "compared nothing"]
    if found.unreached:
        said.append(f"could not reach {listed(found.unreached, 3)}")
    result = CheckResult(
        name=NAME,
        status="note",
        detail="; ".join(said),
        output=_table(found, must_keep),
        behaviour=found,
        is_caveat=False,
    )
    flagged = [row for row in rows if row.was_handled] if must_keep else []
    if flagged:
        return result.but(
            status="flag",
            detail=f"{_differing(flagged)}, which should behave as before; {result.detail}",
            paths=tuple(dict.fromkeys(row.path for row in flagged)),
            failures=tuple(dict.fromkeys(f"{row.path}: {row.function}" for row in flagged)),
        )
    is_missing = must_keep and any(why != ONLY_NEW for why in found.unreached.values())
    if rows:
        return result.but(detail=f"{_differing(rows)}; {result.detail}", is_caveat=is_missing)
    if not found.compared:
        return (
            result.but(status="skip", is_caveat=is_missing)
            if found.unreached
            else does_not_apply(NAME, "no function changed")
        )
    return result.but(
        status="note" if is_missing else "pass", detail=f"no difference; {result.detail}", is_caveat=is_missing
    )


def _differing(rows: list[Difference]) -> str:
    return f"{counted(len(rows), 'difference')} in {listed({row.function for row in rows}, 3)}"


def _table(found: Behaviour, must_keep: bool) -> str:
    unreached = [f"not reached: {name}: {why}" for name, why in found.unreached.items()]
    rows = [f"not flagged: {row.text}" if must_keep and not row.was_handled else row.text for row in found.differences]
    return "\n".join([*rows, *unreached[: 2 * MOST_ROWS]])
