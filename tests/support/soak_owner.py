"""An owner who acts at random moments, and remembers what Remit has promised."""

import subprocess
import time
from collections import Counter, defaultdict
from pathlib import Path

KILLED_SHARE = 0.25


def module_of(item_id):
    return f"m{item_id.replace('.', '_')}"


def is_revert(item):
    return item["title"].startswith("Revert")


class Owner:
    def __init__(self, machine, dice):
        self.machine, self.world, self.dice = machine, machine.world, dice
        self.runs = []
        self.killing = True
        # The title of each item whose `stop` was accepted, until a command that may set it going again.
        self.stopped = {}
        # `show --json` of each item, from when it was first seen landed.
        self.shown = {}
        # By item or run: the commands that may have made one of its replies needless or stale.
        self.interventions = Counter()
        self.waived = set()
        self.edits = defaultdict(list)
        self.commits = []
        self.undoing = []

    @property
    def items(self):
        return [item for run in self.runs for item in run["items"]]

    def look(self):
        self.runs = self.machine.read("status", "--all")["runs"]
        for item in self.items:
            if item["state"] == "landed" and item["id"] not in self.shown:
                self.shown[item["id"]] = self.machine.read("show", item["id"])
        self.check_that_stops_hold()

    def check_that_stops_hold(self):
        subjects = self.machine.subjects() if self.stopped else []
        # Two undos of one item have the same title.
        namesakes = Counter(item["title"] for item in self.items)
        broken = [
            item_id for item_id, title in self.stopped.items() if subjects.count(title) >= max(1, namesakes[title])
        ]
        assert not broken, f"{', '.join(broken)} is on the target although its stop was accepted"

    def command(self, verb, *args, affects):
        """Returns the command's JSON, or None if it was refused or killed."""
        command = self.machine.start(verb, *args)
        if self.killing and self.dice.random() < KILLED_SHARE:
            time.sleep(self.dice.uniform(0, self.machine.seconds_of_a_read))
            self.machine.kill(command)
        done = command.finish()
        if done.code == 2 and not command.signalled:
            self.machine.tally.actions["refused"] += 1
            return None
        # A command that was killed may have been recorded.
        self.interventions.update({*affects, *(item_id.partition(".")[0] for item_id in affects)})
        if verb == "waive":
            self.waived.update(affects)
        if command.signalled:
            return None
        assert done.code == 0, f"remit {' '.join(command.args)} exited {done.code}: {done.err}"
        self.machine.tally.actions[verb] += 1
        return done.json

    def act_at_random(self):
        unfinished = [item for item in self.items if item["state"] != "landed"]
        built = [item for item in unfinished if not is_revert(item)]
        waivable = [item for item in built if self._gaps_of_gates(item)]
        landed = [item for item in self.items if item["state"] == "landed" and not is_revert(item)]
        choices = [
            (self.stop, unfinished),
            (self.retry, unfinished),
            (self.reconfigure, unfinished),
            (self.tell, built),
            (self.take, built),
            (self.give_back, built),
            (self.waive, waivable),
            (self.waive, waivable),
            (self.undo, landed),
            (lambda _: self.commit(), self.items),
        ]
        possible = [(action, items) for action, items in choices if items]
        if possible:
            action, items = self.dice.choice(possible)
            # A command is most likely to go wrong when it races a job.
            weights = [4 if item["running"] or item["state"] == "landing" else 1 for item in items]
            action(*self.dice.choices(items, weights))

    def follow_advice(self):
        """Answer every question, and take the way out that `status` gives for each item at rest."""
        for run in self.runs:
            for question in run["questions"]:
                self.command("answer", question["id"], "1", affects=[question["item"] or str(run["run"])])
        for item in self.items:
            if f"remit return {item['id']}" in item["next"]:
                self.give_back(item)
            elif any(advice.split()[:3] == ["remit", "retry", item["id"]] for advice in item["next"]):
                self.retry(item)

    def stop(self, item):
        reply = self.command("stop", item["id"], affects=[item["id"]])
        # Any other state is Remit saying that the stop came too late.
        states = {after["id"]: after["state"] for run in reply["runs"] for after in run["items"]} if reply else {}
        if states.get(item["id"]) == "stopped":
            self.stopped[item["id"]] = item["title"]

    def _release(self, item):
        self.check_that_stops_hold()
        self.stopped.pop(item["id"], None)

    def retry(self, item):
        self._release(item)
        # A retry reads the configuration again, for the whole run.
        [run] = [run for run in self.runs if item in run["items"]]
        self.command("retry", item["id"], affects=[sibling["id"] for sibling in run["items"]])

    def reconfigure(self, item):
        self.stop(item)
        self.world.config["project"]["test"] = f"REVISION={self.dice.getrandbits(16)} python3 -m unittest"
        self.machine.write_configuration()
        self.machine.tally.actions["configure"] += 1
        self.retry(item)

    def tell(self, item):
        self._release(item)
        self.command("tell", item["id"], "Keep it short.", affects=[item["id"]])

    def take(self, item):
        reply = self.command("take", item["id"], affects=[item["id"]])
        if reply and self.dice.random() < 0.8:
            mark = f"owner{self.dice.getrandbits(32):08x}"
            with (Path(reply["path"]) / f"{module_of(item['id'])}.py").open("a") as source:
                source.write(f"# {mark}\n")
            self.edits[item["id"]].append(mark)

    def give_back(self, item):
        self._release(item)
        self.command("return", item["id"], affects=[item["id"]])

    @staticmethod
    def _gaps_of_gates(item):
        """To waive a failing test would turn the target red for every other item."""
        return [gap["id"] for gap in item["gaps"] if item["has_work"] and not gap["id"].startswith("check:")]

    def waive(self, item):
        gap = self.dice.choice(self._gaps_of_gates(item))
        self.command("waive", item["id"], gap, "--why", "Good enough.", affects=[item["id"]])

    def undo(self, item):
        self.undoing.append((item["title"], self.machine.follow("undo", item["id"])))
        self.machine.tally.actions["undo"] += 1

    def commit(self):
        """Git refuses while a landing holds the index, so the owner tries again."""
        name = f"note{len(self.commits)}"
        self.world.write({f"{name}.txt": f"{name}\n"})
        for args in (("add", f"{name}.txt"), ("commit", "--message", name, f"{name}.txt")):
            git = {"args": ["git", *args], "cwd": self.world.root, "env": self.world.env, "capture_output": True}
            self.world.wait_for(lambda git=git: subprocess.run(**git).returncode == 0)
        self.commits.append(name)
        self.machine.tally.actions["commit"] += 1
