"""Single jobs, done in this process, with scripted agents in their seats."""

import json
import os

import pytest
from support.world import FIXED, PASS, explains, item

from remit.app.deciding import proposals
from remit.app.project import Project
from remit.app.starting import preflight
from remit.charter import files
from remit.git.repo import Repo
from remit.jobs.worker import Worker
from remit.knowledge import history
from remit.rules import facts, roster
from remit.rules.modes import Build
from remit.rules.replies import LeadReply
from remit.rules.settings import Settings


def start(world, runs=1, budget_usd=None, standards="", **options):
    project, base = Project(Repo.find(world.root)), world.tip()
    settings = roster.complete(Settings.model_validate(world.config), {})
    where = {"target": "trunk", "base": base, "root": str(world.root), "installed_for": base}
    plan = facts.Planned(reply=LeadReply.model_validate({"items": [item()]}), by="owner")
    with project.ledger.writing() as writer:
        for _ in range(runs):
            started = facts.RunStarted(
                request="Clamp.",
                settings=settings,
                budget_usd=budget_usd,
                standards=standards,
                mode=Build(**options),
                **where,
            )
            writer.start_run(started, plan, facts.Adopted())
    return project


def perform(project, *jobs):
    worker = Worker(project.repo, project.journal)
    worker.closed = False
    for job in jobs:
        worker.perform(job)


@pytest.mark.parametrize(("limit", "amount"), [("seat_usd", 0.5), ("seat_tokens", 1000)])
def test_a_running_seat_is_ended_at_its_own_limit_and_its_files_are_kept(checking, limit, amount):
    """A script stands in for Claude Code. It reports tokens as that does, and ignores the budget that it is given."""
    world = checking
    usage = {"type": "message_start", "message": {"usage": {"input_tokens": 1000}}}
    event = json.dumps({"type": "stream_event", "event": usage})
    program = world.bin / "spender"
    program.write_text(f"#!/bin/sh\necho '{FIXED}' >cart.py; echo '{event}'; sleep 60; touch {world.stage}/outlived\n")
    program.chmod(0o755)
    os.environ["ANTHROPIC_API_KEY"] = "made-up-key"
    world.config["agents"]["maker"] = {"kind": "claude", "command": ["spender"], "prices": {"input": 500, "output": 0}}
    world.config["limits"][limit] = amount
    project = start(world)
    perform(project, "1.1/builder/0")

    assert not (world.stage / "outlived").exists()
    [asked] = project.item("1.1").for_owner
    assert (asked.asked.question.topic, f"limits.{limit}" in asked.asked.question.text) == ("budget", True)
    assert project.journal.schedule().jobs == []
    assert world.git("show", "remit/1.1:cart.py") == FIXED.strip()


def test_what_a_gate_writes_reaches_no_other_gate_and_does_not_land(checking):
    world = checking
    world.config["project"] = {}
    meddles = {"files": {"cart.py": "gone\n", "NEW.md": "x\n"}, "sh": 'cat cart.py >"$STAGE/quality"'}
    world.script(quality=PASS | meddles, security={**PASS, "sh": 'cat cart.py >"$STAGE/security"'})
    project = start(world, without=("contrarian",))
    perform(project, *(f"1.1/{task}/0" for task in ("builder", "check", "quality", "security", "land")))

    assert [(world.stage / gate).read_text() for gate in ("quality", "security")] == ["gone\n", FIXED]
    assert project.item("1.1").landed.commit == world.tip()
    assert ((world.root / "cart.py").read_text(), (world.root / "NEW.md").exists()) == (FIXED, False)


def test_a_standard_is_removed_only_when_the_owner_promotes_its_removal(checking):
    world, file = checking, checking.root / ".remit/standards.md"
    head, idle, stale, kept = "# Ours\r\n", "- quality: Never\r\n  cited.\r\n", "- builder: Stale.\r\n", "- lead: Kept."
    world.write({".remit/standards.md": head + idle + stale + kept})
    world.script(steward=explains("20.1", standards=[{"text": "Stale.", "remove": True}]))
    project = start(world, runs=20, standards=files.read_standards(world.root))
    with project.journal.writing() as writer:
        writer.append(20, [facts.Stopped(item="20.1", why="Enough."), facts.RetroAsked()])
    perform(project, "20/steward/0")

    proposed = [(one.id, one.by, one.proposal.text) for one in history.proposals(project.journal)]
    assert proposed == [("s20.1", "steward", "Stale."), ("s20.2", "remit", "Never cited.")]
    assert file.read_bytes() == (head + idle + stale + kept).encode()
    proposals.decide(project, ["s20.2"], promote=True)
    assert file.read_bytes() == f"{head}{stale}{kept}\r\n".encode()
    assert world.remit("standards", "promote", "s20.1").code == 0
    assert file.read_bytes() == f"{head}{kept}\r\n".encode()
    assert len(world.remit("standards", "undo", "s20.2", "--json").json["proposals"]) == 1
    assert file.read_bytes() == f"{head}{kept}\r\n{idle}".encode()


@pytest.mark.parametrize(("gates_model", "warned"), [("script-a", True), ("script-b", False)])
def test_one_model_under_two_names_is_warned_of_before_any_seat(checking, gates_model, warned):
    checking.config["agents"]["critic"]["model"] = gates_model
    said = []
    preflight.agents(Settings.model_validate(checking.config), (), said.append)
    assert any("no gate runs on another model" in line.text for line in said) is warned
