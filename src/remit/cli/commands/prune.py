"""Keeping the record small."""

from typing import Annotated

import typer
from typer import Option

from remit.cli.commands.shared import Json, owners_project

app = typer.Typer()


@app.command()
def prune(
    older_than: Annotated[float, Option(metavar="DAYS", help="Keep the transcripts of newer runs.")] = 30,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
    json: Json = False,
) -> None:
    """Drop old transcripts, conversations and finished branches. Receipts stay whole."""
    from remit.app.upkeep.prune import prune
    from remit.cli import terminal
    from remit.rules.words import counted, listed

    freed = prune(owners_project(), older_than, dry_run=dry_run)
    size = f"{freed.bytes / 2**20:,.1f} MB" if freed.bytes >= 2**20 else f"{freed.bytes / 2**10:,.1f} kB"
    texts = f"{counted(freed.transcripts, 'transcript')} and {counted(freed.conversations, 'conversation')}"
    lines = [f"{'Would free' if dry_run else 'Freed'} {size}: {texts}, and the packed history."]
    if freed.branches or freed.refs:
        gone = list(freed.branches)
        if freed.refs:
            gone.append(counted(freed.refs, "ref"))
        lines.append(f"{'Would remove' if dry_run else 'Removed'} {listed(gone)} of finished items.")
    if freed.kept_branches:
        lines.append(f"Kept {listed(freed.kept_branches)}, with work that has not landed.")
    if older_than and not freed.transcripts:
        lines.append(
            f"Transcripts stay for {older_than:g} days. To drop those of all finished work: remit prune --older-than 0"
        )
    terminal.emit(freed, json, lambda: list(map(terminal.line, lines)))
