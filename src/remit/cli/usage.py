"""The list of commands that `remit --help` prints.

Typer could print it, but only after importing itself and every command, which would make `--help` slow. So the list is
written out here, and this module must import nothing heavy. tests/cli/test_help.py checks it against the commands.
"""

import shutil
import textwrap

ABOUT = "Run a team of coding agents on this repository. Nothing lands without evidence that Remit ran itself."
OPTIONS = {"--version": "Print the version.", "-h, --help": "Show this message and exit."}

# Under each heading: the command, its module in `commands`, and what it does.
SECTIONS = {
    "Start here": (
        ("run", "work", "Plan, build, check, review and land a request."),
        ("check", "work", "Run the checks on any change. Needs no agent."),
        ("review", "work", "Run the checks and the gates on any change. Lands nothing."),
        ("status", "work", "What each item still lacks, and what waits for you."),
        ("show", "work", "One item's story and diff."),
        ("demo", "work", "A whole run on a sample repository, with scripted agents and everything else real."),
    ),
    "Your decisions": (
        ("answer", "decide", "Answer a question."),
        ("waive", "decide", "Let one change land despite one gap."),
        ("retry", "decide", "Give a parked item a fresh set of attempts."),
        ("resume", "decide", "Carry on all unfinished work."),
        ("tell", "decide", "Change your mind. The lead brings the plan in line."),
        ("edit", "decide", "Edit an item's plan yourself, without the lead."),
        ("take", "decide", "Open an item's work for editing by hand."),
        ("return", "decide", "Send your edits through the checks and gates."),
        ("stop", "decide", "End the seats, and keep the work."),
        ("undo", "decide", "Revert a landed item. The revert is tested before it lands."),
    ),
    "Other ways in": (
        ("board", "board", "A live web page: what waits for you, and each item's evidence."),
        ("chat", "chat", "Talk with the planner, which changes nothing and may propose a request."),
        ("mcp", "mcp", "Serve Remit's tools to your own Claude Code or Codex, which starts this command."),
    ),
    "Set up and look closer": (
        ("init", "inspect", "Write a commented configuration."),
        ("doctor", "inspect", "Test the agents, logins, sandbox and test command. Spends nothing."),
        ("log", "inspect", "The recorded facts, oldest first."),
        ("verify", "inspect", "Check the receipts of landed commits, or the ledger."),
        ("key", "inspect", "Print the public key that verifies your receipts."),
        ("prune", "prune", "Drop old transcripts, conversations and finished branches. Receipts stay whole."),
    ),
    "Learning and project docs": (
        ("retro", "learn", "Have the steward look back, with figures from the ledger."),
        ("memory", "learn", "What each role remembers."),
        ("standards", "learn", "Your standards, and those that the steward proposes."),
        ("audit", "audit", "Compare the project docs with the repository. Needs no agent."),
        ("export", "export", "Write a run's think, tasks, execute and verify files, in the .bemyagent layout."),
        ("agents", "agents", "Give the charters to Claude Code, Cursor and other tools."),
    ),
    "Measure it with your own agents": (
        ("stress", "prove", "Set agents against each other: with no charter, with its text, and with it enforced."),
        ("trial", "prove", "Measure whether one rule changes what a builder makes."),
        (
            "calibrate",
            "calibrate",
            "Measure what your gates catch and wrongly block, on changes from this repository's history.",
        ),
    ),
    "Many machines": (
        ("worker", "workers", "Serve jobs from a shared ledger, until you end it."),
        ("migrate", "workers", "Move this clone's ledger to the configured Postgres, or join it."),
    ),
}
MODULES = {name: module for rows in SECTIONS.values() for name, module, _ in rows}


def text() -> str:
    width = max(40, shutil.get_terminal_size().columns - 1)
    sections = {}
    for heading, commands in SECTIONS.items():
        sections[heading] = {name: summary for name, _, summary in commands}
    sections["Options"] = OPTIONS
    lines = ["Usage: remit [OPTIONS] COMMAND [ARGS]...", "", *textwrap.wrap(ABOUT, width)]
    for heading, rows in sections.items():
        lines += ["", f"{heading}:"]
        for name, summary in rows.items():
            lines += textwrap.wrap(summary, width, initial_indent=f"  {name:<11} ", subsequent_indent=" " * 14)
    return "\n".join([*lines, "", "For a command's own options: remit COMMAND --help"])
