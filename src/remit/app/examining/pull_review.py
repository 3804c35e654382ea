"""`review --pr`: someone else's pull request, with the findings posted on their lines."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from remit.app.project import Project
from remit.app.starting import forges, preflight
from remit.app.starting.preflight import Line, Say
from remit.app.views.findings import FindingView
from remit.errors import Refusal
from remit.forge import locate
from remit.forge.base import LineComment, Pull
from remit.forge.kinds import KINDS
from remit.git import lines
from remit.rules import markdown, pull_texts
from remit.rules.pull_values import Remote
from remit.rules.settings import Settings

LONGEST_PROBE = 3000
LONGEST_SUMMARY = 50_000


@dataclass(frozen=True)
class Fetched:
    remote: Remote
    pull: Pull
    base: str
    head: str

    @property
    def range(self) -> str:
        return f"{self.base}..{self.head}"


def fetch(project: Project, settings: Settings, number: int, say: Say) -> Fetched:
    preflight.head(project.repo)
    remote, git = forges.connect(project, settings)
    pull = locate.connect(remote).pull(number)
    if pull.state != "open":
        raise Refusal(f"{pull.url} is {pull.state}.", "Review its commits with: remit review BASE..HEAD")
    head = git.fetch(KINDS[remote.kind].pull_ref.format(number=number), f"refs/remit/reviewed/{number}")
    if head is None or head != pull.head:
        raise Refusal(f"{pull.url} is being pushed to.", "Try again in a moment.")
    say(Line("Pull request", f"{pull.url} by {pull.author}, at {head[:7]}"))
    return Fetched(remote, pull, project.repo.git("merge-base", git.tip(pull.base_branch), head), head)


def post(project: Project, fetched: Fetched, findings: Sequence[FindingView], summary: str) -> bool:
    """Post the review, or return False if the same one is there already.

    A finding that is not on a changed line appears only in the summary.
    """
    forge = locate.connect(fetched.remote)
    number = fetched.pull.number
    content = repr((fetched.head, sorted((finding.path, finding.title, finding.blocks) for finding in findings)))
    mark = f"{pull_texts.MARK}review {hashlib.sha256(content.encode()).hexdigest()[:16]} -->"
    me = forge.me()
    if any(comment.author == me and comment.text.startswith(mark) for comment in forge.comments(number)):
        return False
    added = lines.added(project.repo, fetched.base, fetched.head)
    placed = [
        LineComment(path=finding.path, line=finding.line, text=_finding(finding))
        for finding in findings
        if finding.line and finding.line in added.get(finding.path, ())
    ]
    text = f"{mark}\n\n**Remit's review of {fetched.head}**\n\n{markdown.defused(summary[:LONGEST_SUMMARY])}"
    forge.review(number, fetched.head, text, placed)
    return True


def _finding(finding: FindingView) -> str:
    standing = f"{'blocks' if finding.blocks else 'does not block'}: {finding.why}"
    parts = [f"{pull_texts.MARK}finding -->", f"**{finding.severity}**, from the {finding.gate} gate; {standing}"]
    parts += map(markdown.prose, filter(None, (finding.title, finding.harm)))
    if finding.probe and finding.shown:
        parts += ["An agent wrote this probe. Read it before you run it."]
        parts += [markdown.fenced(markdown.defused(finding.probe[:LONGEST_PROBE]), "sh")]
    return "\n\n".join(parts)
