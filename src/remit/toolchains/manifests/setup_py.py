"""The part of a setup.py that decides what gets installed, found in its syntax tree without running it."""

import ast
import builtins
import warnings

_REQUIREMENTS = ("install_requires", "setup_requires", "tests_require", "extras_require")
_KEYWORDS = (*_REQUIREMENTS, "python_requires", "dependency_links", "entry_points", "scripts")
_BIND_ANY_NAME = {"exec", "eval", "globals", "locals", "vars", "*"}


def read(text: str) -> tuple[list[str], list[str]]:
    """The statements that matter, without their layout, and the requirements that are written out in them."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and _is_setup(node.func)]
    if not calls:
        return list(map(ast.dump, tree.body)), []
    requirements = []
    for call in calls:
        # `**options` has no name, and may hold any keyword.
        kept = [keyword for keyword in call.keywords if keyword.arg is None or keyword.arg in _KEYWORDS]
        call.keywords = sorted(kept, key=lambda keyword: keyword.arg or "")
        for keyword in kept:
            if keyword.arg in _REQUIREMENTS:
                requirements += _written_out(keyword.value, tree, set())
    return list(map(ast.dump, _statements_behind(tree, calls))), requirements


def _is_setup(function: ast.expr) -> bool:
    return ast.unparse(function) in ("setup", "setuptools.setup", "distutils.core.setup")


def _statements_behind(tree: ast.Module, calls: list[ast.Call]) -> list[ast.stmt]:
    """Any statement that mentions a name may change its value, so all that share a name with the calls are kept."""
    names = {statement: _names(statement) for statement in tree.body}
    kept = {statement for statement in tree.body if not set(calls).isdisjoint(ast.walk(statement))}
    kept |= {statement for statement in tree.body if names[statement] & _BIND_ANY_NAME}
    stored = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    stored |= {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    built_in = set(dir(builtins)) - stored
    while True:
        code = [statement for statement in kept if not isinstance(statement, ast.Import | ast.ImportFrom)]
        wanted = {name for statement in code for name in names[statement]} - built_in
        more = {statement for statement in tree.body if names[statement] & wanted} - kept
        if not more:
            return [statement for statement in tree.body if statement in kept]
        kept |= more


def _names(statement: ast.stmt) -> set[str]:
    names = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
    return names


def _written_out(value: ast.expr, tree: ast.Module, followed: set[str]) -> list[str]:
    parts: list[ast.expr] = []
    match value:
        case ast.Constant(str(text)):
            return text.splitlines()
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(values=items):
            parts = items
        case ast.BinOp(left, ast.Add(), right):
            parts = [left, right]
        case ast.Starred(inner):
            parts = [inner]
        case ast.Name(name) if name not in followed:
            followed.add(name)
            parts = _assigned(name, tree)
    return [line for part in parts for line in _written_out(part, tree, followed)]


def _assigned(name: str, tree: ast.Module) -> list[ast.expr]:
    values = []
    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Name(target)], value) | ast.AugAssign(ast.Name(target), _, value) if target == name:
                values.append(value)
            case ast.Call(ast.Attribute(ast.Name(target), "append" | "extend"), [value]) if target == name:
                values.append(value)
    return values
