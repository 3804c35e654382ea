"""The one expected failure."""


class Refusal(Exception):
    """Remit cannot go on with what it was given. The message names the cause, then the fix."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause}\n{fix}" if fix else cause)
