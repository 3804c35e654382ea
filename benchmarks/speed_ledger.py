"""A long history: the facts of one real run, appended again and again under new numbers.

The rows are written directly, since the ledger's own writer would take a minute. Remit checks their chain as it reads.
"""

import hashlib
import json
import re
from pathlib import Path

from remit.store import schema
from remit.store.ledger import Ledger


def grow(root: Path, facts: int) -> int:
    """Repeat the ledger's only run until there are this many facts. Returns the number of runs."""
    with Ledger(root / ".git/remit").engine.begin() as connection:
        run = connection.execute(schema.runs.select()).mappings().one()
        real = connection.execute(schema.facts.select().order_by(schema.facts.c.seq)).mappings().all()
        seq, last = real[-1]["seq"], real[-1]["hash"]
        for number in range(2, facts // len(real) + 2):
            rows = []
            for row in real:
                seq += 1
                entry = json.loads(re.sub(r'("(?:item|job)":")1\b', rf"\g<1>{number}", row["body"].decode()))
                body = json.dumps({**entry, "seq": seq, "run": number, "previous": last}, separators=",:").encode()
                last = hashlib.sha256(body).hexdigest()
                rows.append({**row, "seq": seq, "run": number, "job": entry["job"], "body": body, "hash": last})
            connection.execute(schema.runs.insert(), {**run, "run": number})
            connection.execute(schema.facts.insert(), rows)
        connection.execute(schema.head.update().values(seq=seq, hash=last))
    return number
