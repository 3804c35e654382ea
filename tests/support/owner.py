"""What an owner does, and looks at, in many stories."""

import json

from support.world import CART, builds, item

LIGHT = ("--tier", "light")
GIVES_UP = builds({}, outcome="blocked", summary="No idea.")
RETHINKS = {"reply": {"answer": "Try once more."}}
NOTES = item(title="Add notes", kind="docs", paths=["NOTES.md"])


def own_plan(world, *items):
    """The flags of a run that skips the lead."""
    file = world.folder / "plan.json"
    file.write_text(json.dumps({"items": items}))
    return "--plan", file


def shown(world, id="1.1"):
    return world.remit("show", id, "--json").json


def listed(world, id="1.1"):
    """The item as `status` lists it."""
    runs = world.remit("status", "--json").json["runs"]
    return next(entry for run in runs for entry in run["items"] if entry["id"] == id)


def gap_ids(entry):
    return [gap["id"] for gap in entry["gaps"]]


def words(done):
    """All that a command said, without the line breaks that the terminal's width adds."""
    return " ".join((done.out + done.err).split())


def decide(world, *args):
    """A decision that Remit must accept."""
    done = world.remit(*args)
    assert done.code == 0, done.err
    return done


def park_at_landing(world):
    """Run 1 passes everything, and an uncommitted edit keeps it from landing. The edit is gone afterwards."""
    world.write({"cart.py": CART + "# mine\n"})
    done = world.run(*LIGHT)
    assert (done.item["state"], done.gaps) == ("parked", [])
    world.git("checkout", "--", "cart.py")
