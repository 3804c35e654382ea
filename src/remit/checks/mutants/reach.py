"""Which of pytest's tests run a line. One run, with a mark before each mutated statement, tells for all mutants."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from remit.checks.command_runner import CommandResult
from remit.checks.mutants.making import Mutant

Place = tuple[str, int]
"""A file and a line."""

_RECORDER = """def _remit_reached(mark, seen=set(), os=__import__("os"), notes=__import__("os").environ["REMIT_NOTES"]):
    line = "%d %s\\n" % (mark, os.environ.get("PYTEST_CURRENT_TEST", ""))
    if line not in seen:
        seen.add(line)
        frame = __import__("sys")._getframe()
        while frame and frame.f_code.co_name != "_find_and_load":
            frame = frame.f_back
        if frame:
            line = "%d on import\\n" % mark
        file = os.open(notes + "/remit-reached", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        os.write(file, line.encode("utf-8", "replace"))
        os.close(file)"""


class Marks:
    def __init__(self, mutants: Sequence[Mutant]) -> None:
        self.files: dict[str, bytes] = {}
        """The sources with their marks."""
        self._places: list[list[Place]] = []
        """By the number of the mark."""
        by_file: dict[str, list[Mutant]] = defaultdict(list)
        for mutant in mutants:
            if mutant.path.endswith(".py"):
                by_file[mutant.path].append(mutant)
        for path, own in by_file.items():
            self._mark(path, own[0].original, {mutant.line for mutant in own})

    def _mark(self, path: str, text: str, numbers: set[int]) -> None:
        """A file that this Python cannot read gets no marks."""
        try:
            module = ast.parse(text)
        except (SyntaxError, ValueError, RecursionError):
            return
        lines = text.split("\n")
        places: dict[int, list[Place]] = defaultdict(list)
        for number in numbers - _lines_of_cached_functions(module):
            if start := _start_of_the_statement(module, lines, number):
                places[start].append((path, number))
        if not places or "\r" in text.replace("\r\n", ""):
            return
        for start, own in places.items():
            line = lines[start - 1]
            indent = line[: len(line) - len(line.lstrip())]
            lines[start - 1] = f"{indent}_remit_reached({len(self._places)})\n{line}"
            self._places.append(own)
        first = _first_line(next(statement for statement in module.body if not _must_come_first(statement)))
        lines[first - 1] = f"{_RECORDER}\n{lines[first - 1]}"
        self.files[path] = "\n".join(lines).encode()

    def tests_by_place(self, notes: Iterable[bytes], outcome: CommandResult) -> dict[Place, frozenset[str]]:
        """Test functions that pass. A line is left out if it also ran outside one: on import, or in a fixture."""
        known = _functions_by_ending(outcome)
        reached: dict[int, set[str | None]] = {mark: set() for mark in range(len(self._places))}
        for line in b"".join(notes).decode(errors="replace").splitlines():
            mark, _, test = line.partition(" ")
            if mark.isdecimal() and int(mark) in reached:
                is_in_a_test = test.endswith(" (call)")
                reached[int(mark)].add(known.get(function_of(test.removesuffix(" (call)"))) if is_in_a_test else None)
        return {
            place: frozenset(filter(None, tests))
            for mark, tests in reached.items()
            if None not in tests
            for place in self._places[mark]
        }


def function_of(test: str) -> str:
    return test.partition("[")[0]


def _functions_by_ending(outcome: CommandResult) -> Mapping[str, str]:
    """pytest names a test from its own root, which may be any folder above the file."""
    failing = set(map(function_of, outcome.having("fail")))
    found: dict[str, str] = {}
    for function in set(map(function_of, outcome.having("pass"))) - failing:
        parts = function.split("/")
        found |= {"/".join(parts[depth:]): function for depth in range(len(parts))}
    return found | {function: function for function in found.values()}


def _lines_of_cached_functions(module: ast.Module) -> set[int]:
    """Later tests get their result without running them."""
    return {
        number
        for function in ast.walk(module)
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef)
        and any(word in ast.unparse(decorator) for decorator in function.decorator_list for word in ("cache", "memo"))
        for number in range(function.lineno, (function.end_lineno or 0) + 1)
    }


def _must_come_first(statement: ast.stmt) -> bool:
    is_a_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_a_docstring or (isinstance(statement, ast.ImportFrom) and statement.module == "__future__")


def _first_line(statement: ast.stmt) -> int:
    decorators: list[ast.expr] = getattr(statement, "decorator_list", [])
    return decorators[0].lineno if decorators else statement.lineno


def _start_of_the_statement(module: ast.Module, lines: Sequence[str], number: int) -> int | None:
    """The first line of the innermost statement that holds this line, and before which another can be put."""
    starts = []
    for statement in ast.walk(module):
        if isinstance(statement, ast.stmt) and _first_line(statement) <= number <= (statement.end_lineno or 0):
            line = lines[statement.lineno - 1]
            begins_its_line = len(line) - len(line.lstrip()) == statement.col_offset
            if begins_its_line and not line.lstrip().startswith(("elif ", "elif(")):
                starts.append(_first_line(statement))
    return max(starts, default=None)
