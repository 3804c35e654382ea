"""M6: the owner promotes or dismisses a proposed standard, or takes that back."""

from pathlib import Path

from remit.app.project import Project
from remit.app.views.retros import ProposalView, proposals
from remit.charter import files, standards
from remit.errors import Refusal
from remit.knowledge import history
from remit.rules.facts import StandardDecided, StandardReopened
from remit.rules.state import Run, run_of

_HEADING = "# Standards\n\n"


def decide(project: Project, ids: list[str], *, promote: bool) -> list[ProposalView]:
    with project.journal.writing() as writer:
        chosen = _find_proposals(project, ids, are_decided=False)
        for proposed in chosen:
            run = run_of(project.find(str(proposed.run)))
            proposal = proposed.proposal
            fact = StandardDecided(
                proposal=proposed.id, text=proposal.text, removal=proposal.remove, promoted=promote, owner=run.owner
            )
            if promote:
                fact = _promote(project.repo.root, run, proposed, fact)
            writer.append(run.number, [fact], _job_id(run, proposed))
    return _current_views(project, chosen)


def undo(project: Project, ids: list[str]) -> list[ProposalView]:
    """Take decisions back, so that each proposal waits again. The owner's own edits of the standards stay."""
    with project.journal.writing() as writer:
        chosen = _find_proposals(project, ids, are_decided=True)
        for proposed in chosen:
            run = run_of(project.find(str(proposed.run)))
            decided = proposed.decided
            if decided and decided.promoted and not decided.changed_nothing:
                _take_back(project, run, proposed, decided)
            writer.append(run.number, [StandardReopened(proposal=proposed.id, owner=run.owner)], _job_id(run, proposed))
    return _current_views(project, chosen)


def _find_proposals(project: Project, typed: list[str], *, are_decided: bool) -> list[history.Proposed]:
    everything = history.proposals(project.journal)
    known = {proposed.id: proposed for proposed in everything if (proposed.decided is not None) == are_decided}
    ids = list(dict.fromkeys(f"s{id.strip().lower().removeprefix('s')}" for id in typed))
    if unknown := " or ".join(id for id in ids if id not in known):
        cause = f"No proposal {unknown} has been decided." if are_decided else f"No proposal {unknown} waits for you."
        raise Refusal(cause, "See those that wait with: remit standards", fix_in_a_form="")
    return [known[id] for id in ids]


def _job_id(run: Run, proposed: history.Proposed) -> str:
    task = f"standard:{proposed.id}"
    return f"{run.id}/{task}/{run.results[task]}"


def _current_views(project: Project, chosen: list[history.Proposed]) -> list[ProposalView]:
    project.journal.close_finished_runs()
    ids = [proposed.id for proposed in chosen]
    return [view for view in proposals(project, decided=True) if view.id in ids]


def _promote(root: Path, run: Run, proposed: history.Proposed, fact: StandardDecided) -> StandardDecided:
    text = _read(root)
    proposal = proposed.proposal
    in_force = standards.parse(text, run.settings)
    if not standards.changes_something(proposal, in_force, run.settings):
        return fact.but(changed_nothing=True)
    if not proposal.remove:
        _write(root, f"{text}{standards.line_for(proposal.roles, proposal.text)}\n")
        return fact
    removed = standards.removed_by(proposal, in_force, run.settings)
    _write(root, standards.without(text, removed))
    return fact.but(removed=tuple(standards.movable(standard, run.settings) for standard in removed))


def _take_back(project: Project, run: Run, proposed: history.Proposed, decided: StandardDecided) -> None:
    root = project.repo.root
    proposal = proposed.proposal
    text = _read(root)
    line = standards.line_for(proposal.roles, proposal.text)
    in_force = standards.parse(text, run.settings)
    if proposal.remove:
        if not standards.removed_by(proposal, in_force, run.settings):
            _write(root, text + "".join(f"{removed}\n" for removed in decided.removed or [line]))
        return
    [added] = standards.parse(line, run.settings)
    copies = [standard for standard in in_force if (standard.text, standard.roles) == (added.text, added.roles)]
    text = standards.without(text, copies)
    if text == _HEADING and project.repo.read("HEAD", str(files.STANDARDS)) is None:
        (root / files.STANDARDS).unlink(missing_ok=True)
    else:
        _write(root, text)


def _read(root: Path) -> str:
    text = files.read_standards(root)
    return text.removesuffix("\n") + "\n" if text.strip() else _HEADING


def _write(root: Path, text: str) -> None:
    path = root / files.STANDARDS
    ending = "\r\n" if path.exists() and b"\r\n" in path.read_bytes() else "\n"
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8", newline=ending)
