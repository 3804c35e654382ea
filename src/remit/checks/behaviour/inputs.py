"""Values for a function that no test has called: from its signature, its constants and how it uses them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, partial
from random import Random

from remit.checks.behaviour import classes, shapes, terms
from remit.checks.behaviour.recording import Recording, call_of
from remit.checks.behaviour.scope import Pair, Scope
from remit.checks.behaviour.shapes import ANY, INTEGER, NUMBER, TEXT
from remit.checks.behaviour.terms import Term, Value, is_number
from remit.toolchains.functions import Constant, Function, Parameter

DEEPEST = 4

_WORDS = ("a", "b", "c", "A", "ab", "Ab c", "1", "12", "x_y", "é")
_ODD_NUMBERS = re.compile(r"\b(?:is_?)?(?:nan|inf|infinity|finite)\b", re.I)
_READS_CHARACTERS = {"ord", "charCodeAt", "codePointAt"}
_UNKNOWN = (INTEGER, INTEGER, NUMBER, TEXT, TEXT)
_LIBRARY: dict[str, tuple[str, tuple[Sequence[Value], ...]]] = {
    "Decimal": ("decimal:Decimal", (("0", "1", "0.5", "2.5", "0.125", "2.675", "-1.5", "19.99", "100"),)),
    "Fraction": ("fractions:Fraction", (range(-9, 10), range(1, 9))),
    "date": ("datetime:date", ((2020, 2021), range(1, 13), range(1, 29))),
    "datetime": ("datetime:datetime", ((2020, 2021), range(1, 13), range(1, 29), range(24), (0, 30))),
    "timedelta": ("datetime:timedelta", (range(4), range(0, 7200, 30))),
    "Path": ("pathlib:Path", (("a", "a/b.txt", ".c"),)),
    "StringIO": ("io:StringIO", ()),
    "Date": (":Date", (range(1_577_836_800_000, 1_640_000_000_000, 43_200_000),)),
}
"""By a type's name: its address, and the choices for each argument."""


class Inputs:
    """Makes up calls of one function, from its constants in both versions and those of the changed code near it."""

    def __init__(self, scope: Scope, pair: Pair, recording: Recording, random: Random) -> None:
        self.scope = scope
        self.pair = pair
        self.recording = recording
        self.random = random
        self.functions = scope.new.functions
        self._old_functions = scope.old.functions
        nearby = [pair, *(changed for changed in scope.changed[:8] if changed is not pair)]
        constants = [constant for near in nearby for constant in self._constants(near)]
        # Repeated so that they make up about a quarter of the choices.
        constants += scope.edited_constants * (1 + len(constants) // (3 * len(scope.edited_constants) + 1))
        self.numbers = _numbers_to_try(constants, nearby)
        self.texts = _texts_to_try(constants, nearby, self.numbers)
        keys = [name for near in nearby for name in _member_names(near.new)]
        self.keys = list(dict.fromkeys(keys)) or ["a"]
        self.minds_odd_numbers = any(_ODD_NUMBERS.search(" ".join(near.old.tokens)) for near in nearby)
        self.is_typed = bool(pair.old.parameters) and all(
            self._is_exact(shapes.of_annotation(parameter.annotation)) for parameter in pair.old.parameters
        )
        """Whether every parameter has an exact type. If so, the function need not take an input of another type."""
        self.takes_fractions = self.is_typed and any(
            re.search(r"\b(number|float)\b", parameter.annotation) for parameter in pair.old.parameters
        )
        self.is_unsure = False
        """Set when a value's type was a mere guess."""
        self.shape_of = cache(self._shape_of)
        self.tested_for = cache(self._tested_for)
        self.heirs_of = cache(self._heirs_of)
        self.constructor_of = cache(partial(classes.constructor_of, scope.new))
        own_calls = recording.all_of(pair.new)
        sampled = random.sample(own_calls, min(len(own_calls), 150))
        self.seen_texts = [text for call in sampled for _, text in terms.places(call) if isinstance(text, str)]

    def _constants(self, pair: Pair) -> list[Constant]:
        constants: list[Constant] = []
        for side, function in ((self.scope.old, pair.old), (self.scope.new, pair.new)):
            source = side.sources[function.path]
            used = set(function.tokens)
            helpers = [helper for helper in source.functions if helper.last_name in used and helper is not function]
            values = [statement for statement in source.statements if statement.defines & used]
            constants += function.constants * 2
            for code in (*values, *helpers):
                constants += code.constants[:200]
        return constants

    @cached_property
    def siblings(self) -> dict[str, list[list[str]]]:
        """For a word in lower case, the words of each table and function that has it among its constants."""
        siblings: dict[str, list[list[str]]] = defaultdict(list)
        for source in self.scope.old.sources.values():
            for code in (*source.statements, *source.functions):
                texts = (text for text in code.constants if isinstance(text, str))
                words = list(dict.fromkeys(word for text in texts for word in _pieces(text) if word[:1].isalnum()))
                if len(words) > 1:
                    for word in words:
                        siblings[word.lower()].append(words)
        return dict(siblings)

    def function_of(self, call: Term) -> Function | None:
        if call.kind not in terms.USES:
            return self.functions.get(call.name)
        named = [
            function
            for function in self.functions.values()
            if (function.last_name, function.kind) == (call.name, call.kind)
        ]
        return next(
            (function for function in named if function.owner == self.pair.new.owner), named[0] if named else None
        )

    def call(self, function: Function, depth: int = 0, *, has_receiver: bool = True) -> Term:
        if function.is_inherited and self.constructor_of(function.id) is not function:
            return self.instance(function.id, depth)
        arguments: list[Value] = []
        is_complete = True
        for parameter in function.parameters:
            if parameter.passing == "rest" and is_complete:
                arguments += (self.argument(function, parameter, depth) for _ in range(self.random.randint(0, 3)))
            elif parameter.passing == "keywords" or (parameter.default is not None and self.random.random() < 0.6):
                is_complete = is_complete and parameter.passing != "position"
            elif parameter.passing == "keyword":
                arguments.append(Term("keyword", parameter.name, (self.argument(function, parameter, depth),)))
            elif is_complete:
                arguments.append(self.argument(function, parameter, depth))
        receiver = self.receiver(function, depth) if has_receiver and function.kind in terms.USES else None
        return call_of(function, receiver, arguments)

    def receiver(self, method: Function, depth: int = 0) -> Value:
        """Returns an object to call the method on: one that the tests used, or a new one after a few uses."""
        used: list[Value] = []
        for member in self.members_beside(method):
            used += [call.parts[0] for call in self.recording.calls.get(member.id, ()) if call.parts[0]]
        if used and self.random.random() < 0.8:
            return self.random.choice(used)
        step_count = self.random.choice((0, 1, 1, 2, 3)) if depth < 2 else 0
        steps = [self.step(method, depth + 1) for _ in range(step_count)]
        has_moved_to_a_base = self.pair.is_inherited and method.id == self.pair.new.id
        home = self.pair.old if has_moved_to_a_base else method
        address = f"{home.path}:{home.owner}"
        if heirs := self.heirs_of(method.id):
            address = self.random.choice([address, *heirs])
        return Term("after", "", (self.instance(address, depth + 1), *steps))

    def _heirs_of(self, id: str) -> list[str]:
        heirs = classes.heirs_of(self.scope.new, self.functions[id])
        return [address for address in heirs if address in self._old_functions]

    def members_beside(self, method: Function) -> list[Function]:
        """Returns the methods, getters and setters of the method's class."""
        return [
            member
            for member in self.functions.values()
            if member.path == method.path and member.owner == method.owner and member.kind in terms.USES
        ]

    def step(self, method: Function, depth: int = 1) -> Term:
        """A use of a public member of the method's class, most often of a changed one."""
        members = [member for member in self.members_beside(method) if member.is_callable and not member.is_private]
        changed = [pair.new for pair in self.scope.changed if pair.new in members]
        if changed and self.random.random() < 0.5:
            member = self.random.choice(changed)
        else:
            member = self.random.choice(members or [method])
        recorded = self.recording.calls.get(member.id)
        if recorded and self.random.random() < 0.7:
            call = self.random.choice(recorded)
            return call.having(None, *call.parts[1:])
        return self.call(member, depth, has_receiver=False)

    def use_of(self, call: Term, class_name: str) -> Term | None:
        """A use of a public member of the object that a call gives."""
        members = [
            function
            for function in self.functions.values()
            if function.kind == "method" and function.owner == class_name
        ]
        if not members:
            return None
        step = self.step(self.random.choice(members))
        if step.name.startswith(("_", "#")):
            return None
        return step.having(call, *step.parts[1:])

    def instance(self, address: str, depth: int) -> Term:
        if recorded := self.recording.calls.get(address):
            return self.random.choice(recorded)
        constructor = self.constructor_of(address)
        if constructor is None or depth >= DEEPEST:
            return Term("new", address)
        return self.call(constructor, depth)._replace(name=address)

    def argument(self, function: Function, parameter: Parameter, depth: int = 0) -> Value:
        tested = self.tested_for(function.id, parameter.name)
        if tested and not parameter.annotation and self.random.random() < 0.25:
            return self.of_a_shape(self.random.choice(tested), depth)
        seen = self.recording.given.get(f"{function.id} {parameter.name}") or self.recording.given.get(parameter.name)
        shape = self.shape_of(function.id, parameter)
        if seen and (shape == ANY or self.random.random() < 0.6):
            return self.random.choice(seen)
        default = shapes.default_of(parameter)
        if shape == ANY and self.random.random() < 0.4:
            self.is_unsure = True
            shape = self.random.choice(
                (Term("list", "", (ANY,)), shapes.BOOLEAN, Term("tuple", "", (INTEGER, INTEGER)))
            )
        if isinstance(default, bool):
            return not default
        value = self.of_a_shape(shape, depth)
        is_declared = parameter.annotation or default is not None
        if seen and not is_declared and _type_of(value) not in map(_type_of, seen):
            self.is_unsure = True
        return value

    def _tested_for(self, id: str, name: str) -> list[Term]:
        return shapes.tested_for(self._old_functions[id], name) if id in self._old_functions else []

    def of_a_shape(self, shape: Term, depth: int = 0) -> Value:
        return self.value(self._settled(shape), depth)

    def _shape_of(self, id: str, parameter: Parameter) -> Term:
        """Works out what a parameter takes. The old code decides that, since it defines what is a fair input."""
        function = self._old_functions.get(id, self.functions[id])
        declared = shapes.declared(parameter)
        if parameter.name not in function.tokens:
            function = self.functions[id]
        if parameter.passing == "rest" and declared.kind == "list":
            return _shape(declared.parts[0])
        if not self._is_vague(declared):
            return declared
        by_use = shapes.from_use(function, parameter.name)
        if by_use != ANY:
            return by_use
        wanted = self._shapes_wanted_by_helpers(function, parameter.name)
        return wanted[-1] if wanted else declared

    def _is_vague(self, shape: Term) -> bool:
        if shape.kind == "named":
            return not self._is_known(shape.name)
        if shape.kind == "list":
            return shape.parts == (ANY,)
        return shape == ANY

    def _shapes_wanted_by_helpers(self, function: Function, name: str) -> list[Term]:
        """Returns the shapes wanted by the helpers that get this parameter as their first argument."""
        callees = re.findall(rf"(\w+) \( {re.escape(name)} [,)]", " ".join(function.tokens))
        helpers = [
            helper
            for helper in self.functions.values()
            if helper.last_name in callees and helper.parameters and helper is not function
        ]
        wanted: list[Term] = []
        for helper in helpers:
            first = helper.parameters[0]
            wanted += [shapes.from_use(helper, first.name), shapes.declared(first)]
        return [shape for shape in wanted if shape != ANY]

    def _is_exact(self, shape: Term) -> bool:
        if shape.kind == "named":
            return self._address(shape.name) is not None
        return shape != ANY and all(self._is_exact(part) for part in shape.parts if isinstance(part, Term))

    def _is_known(self, name: str) -> bool:
        return name in _LIBRARY or self._alias(name) is not None or self._address(name) is not None

    def _alias(self, name: str) -> str | None:
        aliases = (source.aliases[name] for source in self.scope.new.sources.values() if name in source.aliases)
        return next((alias for alias in aliases if "TypeVar" not in alias), None)

    def _address(self, name: str) -> str | None:
        enumerations = (address for source in self.scope.new.sources.values() for address in source.members)
        classes = (id for id, function in self.functions.items() if function.kind == "constructor")
        return next((address for address in (*enumerations, *classes) if address.endswith(f":{name}")), None)

    def _settled(self, shape: Term) -> Term:
        """Makes one choice for each union and each unknown type in the shape, so that the items of a list are alike."""
        if shape.kind == "union":
            return self._settled(_shape(self.random.choice(shape.parts)))
        if shape == ANY or (shape.kind == "named" and not self._is_known(shape.name)):
            self.is_unsure = True
            return self.random.choice(_UNKNOWN)

        if shape.kind in ("exactly", "function"):
            return shape
        return shape.having(*(self._settled(_shape(part)) for part in shape.parts))

    def value(self, shape: Term, depth: int = 0) -> Value:
        random = self.random

        def inner(part: Value) -> Value:
            return self.value(_shape(part), depth + 1)

        size = random.choice((0, 1, 2, 2, 3, 3, 4, 5)) if depth < DEEPEST else 0
        match shape.kind:
            case "integer":
                return self.integer()
            case "number":
                return self.integer() + random.choice((0, 0.5, 0.5, 0.25, 0.125, 0.005, 0.1))
            case "text":
                return self.text()
            case "boolean":
                return random.random() < 0.5
            case "bytes":
                return Term("bytes", "", (self.text(),))
            case "exactly":
                return shape.parts[0]
            case "function":
                lambdas = self.scope.language.lambdas
                return Term("source", random.choice(lambdas.get(int(str(shape.parts[0])), lambdas[1])))
            case "tuple" | "record" | "keyword":
                return shape.having(*map(inner, shape.parts))
            case "dict":
                return Term("dict", "", tuple(Term("pair", "", tuple(map(inner, shape.parts))) for _ in range(size)))
            case "dict-of":
                members = [
                    member for member in map(_shape, shape.parts) if member.kind == "keyword" or random.random() < 0.5
                ]
                return Term(
                    "dict", "", tuple(Term("pair", "", (member.name, inner(member.parts[0]))) for member in members)
                )
            case "named":
                return self._named(shape.name, depth)
        return Term(shape.kind.removeprefix("open-"), "", tuple(inner(shape.parts[0]) for _ in range(size)))

    def _named(self, name: str, depth: int) -> Value:
        if address := self._address(name):
            sources = self.scope.new.sources.values()
            members = [member for source in sources for member in source.members.get(address, ())]
            if members:
                return Term("named", f"{address}.{self.random.choice(members)}")
            return self.instance(address, depth + 1)
        if name in _LIBRARY:
            address, choices = _LIBRARY[name]
            return Term("new", address, tuple(map(self.random.choice, choices)))
        alias = shapes.of_annotation(self._alias(name) or "") if depth < DEEPEST else ANY
        return self.of_a_shape(alias, depth + 1)

    def integer(self) -> int:
        if self.random.random() < 0.65:
            return self.random.choice((0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 10))
        return int(self.random.choice(self.numbers)) + self.random.choice((-1, 0, 0, 1))

    def text(self) -> str:
        """A word, a constant, or words with constants between them."""
        random = self.random
        if random.random() < 0.5:
            return random.choice(random.choice((_WORDS[:3], _WORDS, self.texts)))
        pieces = [random.choice(self.texts if at % 2 else _WORDS) for at in range(random.choice((2, 3, 3, 5, 7)))]
        return "".join(pieces)


def _numbers_to_try(constants: list[Constant], nearby: list[Pair]) -> list[int | float]:
    """Returns the numbers among the constants. Those that the change added or removed are repeated, for weight."""
    edited: list[Constant] = []
    for pair in nearby:
        edited += set(pair.old.constants) ^ set(pair.new.constants)
    weighted = constants + sorted(edited, key=repr) * 3
    numbers = [number for number in weighted if is_number(number) and abs(number) < 1e200]
    return numbers or [2]


def _texts_to_try(constants: list[Constant], nearby: list[Pair], numbers: list[int | float]) -> list[str]:
    texts: list[str] = []
    for constant in constants:
        if isinstance(constant, str):
            texts += _pieces(constant)
    if not texts:
        texts = [" "]
    if any(_READS_CHARACTERS.intersection(pair.old.tokens) for pair in nearby):
        for number in numbers:
            texts += _characters_near(number)
    return texts


def _type_of(value: Value) -> object:
    return value.kind if isinstance(value, Term) else type(value)


def _shape(part: Value) -> Term:
    return part if isinstance(part, Term) else ANY


def _pieces(text: str) -> list[str]:
    """Returns a short constant whole, and the words and punctuation of a long one or of a regular expression."""
    pieces = [text] if len(text) <= 24 else []
    if re.search(r"[\\\[|^$]", text) or not pieces:
        literal = re.sub(r"\\[a-zA-Z]|\(\?(?:P?<\w+>|.)|\{[\d,]+\}|(?<!\\)[\[\]()|^$*+?]", " ", text)
        pieces += re.findall(r"[A-Za-z]+|[^\sA-Za-z\\]", literal)[: 60 if "|" in text else 8]
    return pieces


def _characters_near(number: float) -> list[str]:
    """Returns the characters with about that code. A high surrogate gets a low one, to make a valid pair."""
    codes = [code for code in range(int(number) - 1, int(number) + 2) if 8 < code < 0x110000]
    return [chr(code) + "\udc00" if 0xD800 <= code < 0xDC00 else chr(code) for code in codes]


def _member_names(function: Function) -> list[str]:
    """Returns the names that an object of options for this function might hold."""
    tokens = function.tokens
    members = [
        name
        for dot, name, after in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if dot in (".", "?.") and after != "("
    ]
    taken_apart = re.findall(r"[{,] (\w+) (?=[,}=:])", " ".join(tokens))
    words = [text for text in function.constants if isinstance(text, str) and text.isidentifier()]
    return [name for name in (*members, *taken_apart, *words) if name not in ("length", "prototype")]
