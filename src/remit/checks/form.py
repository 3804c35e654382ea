"""Keeping the linters and formatters of a test command from answering for its tests."""

import re
import shlex
from collections.abc import Sequence

from remit.checks.command_scripts import recipes_of
from remit.toolchains import linters
from remit.toolchains.folder import Folder
from remit.toolchains.runners import shell


def judges_in(command: str, root: Folder) -> list[str]:
    """The programs that only judge form, and that the command or the scripts behind it name."""
    texts = [command]
    for step in shell.parse(command) or ():
        if (recipes := recipes_of(step, root.read)) is not None:
            texts += recipes
        else:
            folder = root.at(step.folder)
            texts += (folder.text(word.removeprefix("./")) for word in (*step.lead, *step.args) if word.endswith(".sh"))
    words = set(re.findall(r"[\w-]+", re.sub(r"\bcargo +(fmt|clippy)", r"cargo-\1", "\n".join(texts))))
    return [program for program in linters.JUDGE_ONLY_FORM if program in words]


def silencing(programs: Sequence[str]) -> str:
    """Returns shell code that replaces the programs with one that exits 0. A checkout has its own node_modules."""
    if not programs:
        return ""
    return f"""mkdir -p "$TMPDIR/agreeing" && PATH="$TMPDIR/agreeing:$PATH"
for name in {shlex.join(programs)}; do
  for file in "$TMPDIR/agreeing/$name" {{.,*,*/*}}/node_modules/.bin/"$name"; do
    [ -d "${{file%/*}}" ] && rm -f "$file" && echo '#!/bin/sh' >"$file" && chmod +x "$file"
  done
done
"""
