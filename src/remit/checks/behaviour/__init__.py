"""E11: the old and the new code run on the same inputs, and what differs is shown. No model takes part.

A toolchain's `language` reads a file's functions, adds the lines that record their calls, and brings a small program
that makes calls and reports on them. Everything in this package is the same for each language, and works on *terms*:
values as JSON.

In order: `choosing` picks the functions, `recording` runs the tests, `search` tries calls from `inputs` and `varying`
on both `versions`, `comparing` judges them, and `shrinking` and `table` make the rows. `seeds` keeps the calls that are
worth varying, and `steering` changes one by the operands that its conditions reported. An object is recorded as the
calls that made it, so that it can be built again after its private fields have changed.
"""

from collections.abc import Iterator

from remit.checks.behaviour import choosing, reading, recording, search, shrinking, stateful, table, top_level, versions
from remit.checks.behaviour.scope import ONLY_NEW, Scope, statement_at
from remit.checks.behaviour.search import Search
from remit.checks.behaviour.versions import CannotRun, Versions
from remit.checks.subject import Subject, does_not_apply
from remit.git.repo import printable
from remit.rules.values import Behaviour, CheckResult, Difference
from remit.rules.words import counted, listed, short
from remit.sandbox.limits import OverLimit
from remit.toolchains import TOOLCHAINS
from remit.toolchains.functions import Language

NAME = "behaviour"
KEEPS_BEHAVIOUR = ("refactor", "performance")
MOST_ROWS = 12

_LANGUAGES = [toolchain.language for toolchain in TOOLCHAINS if toolchain.language]
_RECORDING_SHARE = 0.4
_LEAST_SEARCH_SHARE = 0.19
_SHARE_OF_EACH_FUNCTION = 0.015
_MOST_SEARCH_SHARE = 0.5
"""These are shares of `behaviour_seconds`. A usual change takes far less than all of it."""
TRIES_FOR_EACH_SECOND = 500


def check(subject: Subject) -> CheckResult:
    spec = subject.runner.spec
    seconds = spec.settings.limits.behaviour_seconds
    must_keep = subject.kind in KEEPS_BEHAVIOUR
    if not seconds:
        return does_not_apply(NAME, "turned off: behaviour_seconds is 0")
    languages = [language for language in _LANGUAGES if _has_changed(subject, language)]
    if not languages:
        return does_not_apply(NAME, "it does not apply: no Python, JavaScript or TypeScript source changed")
    if not spec.sandbox.confines:
        return does_not_apply(NAME, "it calls functions with made-up arguments, which needs a sandbox").but(
            is_caveat=must_keep
        )
    differences: list[Difference] = []
    compared: dict[str, int] = {}
    unreached: dict[str, str] = {}
    for language in languages:
        behaviour = compare(subject, choosing.scope_of(subject, language), seconds / len(languages))
        differences += behaviour.differences
        compared |= behaviour.compared
        for name, why in behaviour.unreached.items():
            unreached[name] = short(subject.runner.ledger.redactor.text(why))
    return _result(Behaviour(differences=tuple(differences), compared=compared, unreached=unreached), must_keep)


def _has_changed(subject: Subject, language: Language) -> bool:
    return any(reading.is_source(subject, language, edit.path) for edit in subject.edits)


def compare(subject: Subject, scope: Scope, seconds: float) -> Behaviour:
    if not scope.changed:
        return Behaviour(unreached=scope.left_out)
    try:
        recorded = recording.record(subject, scope, _RECORDING_SHARE * seconds)
        with versions.side_by_side(subject, scope, recorded, seconds - recorded.seconds) as both:
            unloaded = both.begin()
            pairs = [pair for pair in scope.called if pair.new.path not in unloaded and pair.old.path not in unloaded]
            share = min(_MOST_SEARCH_SHARE, _LEAST_SEARCH_SHARE + _SHARE_OF_EACH_FUNCTION * len(scope.changed))
            searching = min(share * seconds, both.seconds_left * 0.6)
            searches = search.run(both, pairs, recorded, searching, int(TRIES_FOR_EACH_SECOND * seconds))
            examples = shrinking.examples_of(both, searches)
            with_state = stateful.findings(both, searches, examples)
            examples += with_state.examples
            is_cut_short = both.seconds_left < 1
    except (CannotRun, OverLimit) as why:
        return Behaviour(unreached=scope.left_out | {pair.new.name: str(why) for pair in scope.changed})
    redacted = subject.runner.ledger.redactor.text
    rows = table.without_repeats([table.row(pair, trial, scope.language, redacted) for pair, trial in examples])
    shown = {row.function for row in rows}
    for pair in scope.changed:
        if pair.new.name not in shown:
            rows += table.changed_defaults(pair, scope.language, redacted)
    unreached = dict(_unreached(both, searches, unloaded)) | with_state.unreached
    if is_cut_short:
        unconfirmed = (
            searched.pair.new.name
            for searched in searches
            if searched.differing and searched.pair.new.name not in shown
        )
        unreached |= dict.fromkeys(unconfirmed, stateful.UNCONFIRMED)
    return Behaviour(
        differences=tuple(rows),
        compared={searched.pair.new.name: searched.compared for searched in searches if searched.compared},
        unreached=unreached | scope.left_out,
    )


def _unreached(both: Versions, searches: list[Search], unloaded: dict[str, str]) -> Iterator[tuple[str, str]]:
    covered = {line for searched in searches for line in searched.covered}
    by_function = {searched.pair.new.id: searched for searched in searches}
    for pair in both.scope.changed:
        function = pair.new
        searched = by_function.get(pair.new.id)
        ran = {statement_at(function, line) for line in function.lines if both.lines_of(function, [line]) & covered}
        edited = (line for line in both.scope.new.edited_lines.get(function.path, ()) if line in function.lines)
        missed = sorted(({statement_at(function, line) for line in edited} & set(function.statement_lines)) - ran)
        if ran or (searched and searched.compared):
            if missed:
                yield (
                    f"{printable(function.path)}:{', '.join(map(str, missed))}",
                    f"no input ran this part of {function.name}",
                )
        elif function.path in unloaded:
            yield function.name, unloaded[function.path]
        elif top_level.is_called_for_its_effect(function, both.scope.new.sources[function.path]):
            yield function.name, "it runs on loading, so only what it leaves for other functions was compared"
        elif searched and searched.troubles:
            yield function.name, f"no input was found that it takes ({searched.troubles.most_common(1)[0][0]})"
        else:
            is_direct = any(called.new is function for called in both.scope.called)
            yield function.name, "the time was up" if is_direct else "no caller reached it"


def _result(behaviour: Behaviour, must_keep: bool) -> CheckResult:
    rows = sorted(behaviour.differences, key=lambda row: not row.was_handled)[:MOST_ROWS]
    rows.sort(key=lambda row: (not row.was_handled, row.path, row.line))
    behaviour = behaviour.but(differences=tuple(rows))
    inputs = counted(sum(behaviour.compared.values()), "input")
    summary = [f"compared {listed(behaviour.compared, 3)} on {inputs}" if behaviour.compared else "compared nothing"]
    if behaviour.unreached:
        summary.append(f"could not reach {listed(behaviour.unreached, 3)}")
    result = CheckResult(
        name=NAME,
        status="note",
        detail="; ".join(summary),
        output=_table(behaviour, must_keep),
        behaviour=behaviour,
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
    is_missing = must_keep and any(why != ONLY_NEW for why in behaviour.unreached.values())
    if rows:
        return result.but(detail=f"{_differing(rows)}; {result.detail}", is_caveat=is_missing)
    if not behaviour.compared and behaviour.unreached:
        return result.but(status="skip", is_caveat=is_missing)
    if not behaviour.compared:
        return does_not_apply(NAME, "no function changed")
    return result.but(
        status="note" if is_missing else "pass", detail=f"no difference; {result.detail}", is_caveat=is_missing
    )


def _differing(rows: list[Difference]) -> str:
    return f"{counted(len(rows), 'difference')} in {listed({row.function for row in rows}, 3)}"


def _table(behaviour: Behaviour, must_keep: bool) -> str:
    unreached = [f"not reached: {name}: {why}" for name, why in behaviour.unreached.items()]
    rows = [
        f"not flagged: {row.text}" if must_keep and not row.was_handled else row.text for row in behaviour.differences
    ]
    return "\n".join([*rows, *unreached[: 2 * MOST_ROWS]])
