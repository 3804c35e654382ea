"""The `remit` processes of one world in a soak: starting them, killing them, and counting the kills."""

import signal
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import tomlkit
from support.soak_launcher import Command
from support.world import CART, TESTS

SIGNALS = (signal.SIGKILL,) * 5 + (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


@dataclass
class Tally:
    kills: Counter = field(default_factory=Counter)
    """By signal. Only those that met a live process count."""
    victims: Counter = field(default_factory=Counter)
    """By command."""
    kills_at_work: int = 0
    """Of a process that had an agent, a check or git running under it."""
    actions: Counter = field(default_factory=Counter)
    worlds: int = 0
    items: int = 0
    faults: list = field(default_factory=list)

    def __add__(self, other):
        return Tally(**{name: value + getattr(other, name) for name, value in vars(self).items()})


class Machine:
    """`commands/` in the world's folder keeps what each command printed, and `stage/log` the order of events."""

    def __init__(self, world, launcher, dice, tally):
        self.world, self.launcher, self.dice, self.tally = world, launcher, dice, tally
        self.commands = []
        self.followers = []
        self.seconds_of_a_read = 0.1
        world.commit({"cart.py": CART, "test_cart.py": TESTS, ".gitignore": "__pycache__/\n"})
        world.git("tag", "start")
        (world.stage / "log").touch()
        (world.folder / "commands").mkdir()
        for agent in world.config["agents"].values():
            agent["command"] = [
                *agent["command"][:-2],
                str(Path(__file__).with_name("soak_agent.py")),
                str(world.stage),
            ]
        self.write_configuration()

    def write_configuration(self):
        draft = self.world.config_file.with_suffix(".new")
        draft.write_text(tomlkit.dumps(self.world.config))
        draft.replace(self.world.config_file)

    def _log(self, line):
        with (self.world.stage / "log").open("a") as log:
            log.write(f"{line}\n")

    def start(self, *args):
        output = self.world.folder / "commands" / f"{len(self.commands):04}-{args[0]}"
        if args[0] not in ("status", "show"):
            self._log(f"started {output.name} {' '.join(map(str, args[1:]))}")
        self.commands.append(Command(self.launcher, [*args, "--json"], self.world.root, output))
        return self.commands[-1]

    def read(self, *args):
        began = time.monotonic()
        done = self.start(*args).finish()
        self.seconds_of_a_read = time.monotonic() - began
        assert done.code == 0, f"remit {' '.join(args)} exited {done.code}: {done.err}"
        return done.json

    def follow(self, *args):
        """Start a command that goes on until its runs are at rest."""
        self.followers.append(self.start(*args))
        return self.followers[-1]

    def collect_followers(self):
        for command in [command for command in self.followers if not command.is_alive()]:
            self.followers.remove(command)
            done = command.finish()
            expected = (0, 1, 2, 3) if command.args[0] == "undo" else (0, 1, 3)
            assert command.signalled or done.code in expected, f"{command.output.name} exited {done.code}: {done.err}"

    def kill(self, command):
        number, at_work = self.dice.choice(SIGNALS), command.has_children()
        if command.send(number):
            self._log(f"killed {command.output.name} {number.name}")
            self.tally.kills[number.name] += 1
            self.tally.victims[command.args[0]] += 1
            self.tally.kills_at_work += at_work
        command.finish()

    def wait_for_work(self, seconds):
        """Until an agent logs something or the target moves, so that kills do not all fall into start-up."""
        files = (self.world.stage / "log", self.world.root / ".git/logs/refs/heads/trunk")
        sizes, deadline = [file.stat().st_size for file in files], time.monotonic() + seconds
        while time.monotonic() < deadline and sizes == [file.stat().st_size for file in files]:
            if not any(command.is_alive() for command in self.followers):
                return
            time.sleep(0.01)

    def subjects(self):
        return self.world.git("log", "--format=%s", "start..trunk").splitlines()

    def end_all(self):
        for command in self.commands:
            command.send(signal.SIGKILL)
        self.world.wait_for(lambda: not any(command.is_alive() for command in self.commands))
