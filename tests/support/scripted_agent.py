"""A `command` agent that plays the turns of a script. A role's last turn repeats."""

import json
import os
import subprocess
import sys
from pathlib import Path

stage = Path(sys.argv[1])
role, item = os.environ["REMIT_ROLE"], os.environ["REMIT_ITEM"]
script = json.loads((stage / "script.json").read_text())
turns = script.get(f"{role} {item}") or script.get(role) or [{"reply": {"verdict": "pass"}}]

seen = {"role": role, "item": item, "brief": sys.stdin.read(), "env": dict(os.environ), "cwd": str(Path.cwd())}
# A link appears whole, and only one of two seats that start together gets each number.
draft, number = stage / f"draft-{os.urandom(8).hex()}", 0
draft.write_text(json.dumps(seen))
while True:
    try:
        os.link(draft, stage / f"seat-{role}-{item}-{number:03}.json")
        break
    except FileExistsError:
        number += 1
draft.unlink()

turn = turns[min(number, len(turns) - 1)]
for name, text in turn.get("files", {}).items():
    if text is None:
        Path(name).unlink(missing_ok=True)
    else:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
if "sh" in turn:
    subprocess.run(turn["sh"], shell=True, env={**os.environ, "STAGE": str(stage)})
print(json.dumps(turn["reply"]) if "reply" in turn else turn.get("say", ""))
sys.exit(turn.get("exit", 0))
