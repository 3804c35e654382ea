"""Which classes extend which, so that a method of an abstract class can be called on an object of a subclass."""

from remit.checks.behaviour.scope import Side
from remit.toolchains.functions import Function


def heirs_of(side: Side, method: Function) -> list[str]:
    """Returns the addresses of the subclasses, at any depth, that inherit the method and do not override it."""
    bases = _bases(side)
    heirs: list[str] = []
    parents = [method.owner]
    while parents:
        parent = parents.pop()
        for address, names in bases.items():
            overrides = f"{address}.{method.last_name}" in side.functions
            if parent in names and address not in heirs and not overrides:
                heirs.append(address)
                parents.append(_name_of(address))
    return heirs


def constructor_of(side: Side, address: str) -> Function | None:
    """Returns the constructor whose parameters the class takes: its own, or else that of its nearest base."""
    bases = _bases(side)
    line = [address]
    for ancestor in line:
        constructor = side.functions.get(ancestor)
        if constructor and not constructor.is_inherited:
            return constructor
        line += [known for known in bases if _name_of(known) in bases.get(ancestor, ()) and known not in line]
    return side.functions.get(address)


def _bases(side: Side) -> dict[str, list[str]]:
    bases: dict[str, list[str]] = {}
    for source in side.sources.values():
        bases |= source.bases
    return bases


def _name_of(address: str) -> str:
    return address.rpartition(":")[2]
