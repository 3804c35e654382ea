"""A long history: the facts of one real run, appended again and again under new numbers.

The rows are written directly, since the ledger's own writer would take a minute. Remit checks their chain as it reads.
"""

import hashlib
import json
import re
from pathlib import Path

from remit.store.ledger import Ledger


def grow(root: Path, facts: int) -> int:
    """Repeat the ledger's only run until there are this many facts. Returns the number of runs."""
    with Ledger(root / ".git/remit").database.writing() as connection:
        real = connection.run("SELECT seq, hash, body FROM remit_facts ORDER BY seq")
        seq, last, _ = real[-1]
        for number in range(2, facts // len(real) + 2):
            for _, _, stored in real:
                seq += 1
                entry = json.loads(re.sub(r'("(?:item|job)":")1\b', rf"\g<1>{number}", stored.decode()))
                body = json.dumps({**entry, "seq": seq, "run": number, "previous": last}, separators=",:").encode()
                last = hashlib.sha256(body).hexdigest()
                connection.run("INSERT INTO remit_facts VALUES (?, ?, ?, ?, ?)", seq, number, entry["job"], body, last)
            copy = "INSERT INTO remit_runs SELECT ?, unfinished, undoes, listed FROM remit_runs WHERE run = 1"
            connection.run(copy, number)
        connection.run("UPDATE remit_head SET seq = ?, hash = ?", seq, last)
    return number
