"""Amounts and lists, as people read them."""

from collections.abc import Collection


def listed(things: Collection[str], most: int = 5) -> str:
    ordered = sorted(things)
    shown = ", ".join(ordered[:most])
    return f"{shown} and {len(ordered) - most} more" if len(ordered) > most else shown


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def short(text: str, most: int = 200) -> str:
    flat = " ".join(text.split())
    return flat if len(flat) <= most else flat[: most - 3] + "..."


def at_least(known: float, seats: int, unpriced: int) -> str:
    """The cost of some seats. What is not known is never shown as nothing, and never hides what is."""
    if unpriced == seats:
        return dollars(None)
    return f"at least {dollars(known)}" if unpriced else dollars(known)


def dollars(amount: float | None) -> str:
    if amount is None:
        return "cost unknown"
    return f"${amount:.2f}" if amount >= 0.01 or not amount else f"${amount:.4f}"
