"""The failures that Remit expects."""


class Refusal(Exception):
    """Remit cannot go on with what it was given. The message names the cause, then the fix."""

    def __init__(self, cause: str, fix: str = "", *, fix_in_a_form: str | None = None) -> None:
        super().__init__(f"{cause}\n{fix}" if fix else cause)
        self.in_a_form = str(self) if fix_in_a_form is None else f"{cause}\n{fix_in_a_form}".strip()
        """The message for someone who has fields and buttons in front of them, and no flags."""


class NoSuchBranch(Refusal):
    """The work would land on a new branch, which the owner has not confirmed."""


class PlanChanged(Refusal):
    """The plan is no longer the one that the owner began to edit."""


class DiskFull(Refusal):
    def __init__(self, where: str) -> None:
        super().__init__(
            f"The disk that holds {where} is full. No work is lost.", "Free some space, then run: remit resume"
        )


class UnsoundTests(Refusal):
    """In a checkout the tests do not say what they say for the owner, and no builder can mend that."""


class OtherProvider(Refusal):
    """The owner has chosen who gets their code, and seats would go elsewhere. No other agent may step in."""


class Interrupted(Refusal):
    """The work had begun, so something may have been spent."""


class RepositoryMoved(Interrupted):
    def __init__(self, old: str, fix: str) -> None:
        super().__init__(f"The repository is no longer at {old}. Its seats were ended, and their files are kept.", fix)


class DatabaseGone(Interrupted):
    def __init__(self, said: str) -> None:
        super().__init__(f"The ledger's database does not answer: {said}", "Once it is back, run: remit resume")
