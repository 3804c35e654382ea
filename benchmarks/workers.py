"""What workers ask of Postgres and of the git remote: idle, and for each job. The agents are scripted."""

import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import postgres
from support.world import CART, TESTS, World, builds, item, plans

from remit.rules.facts import Retried
from remit.rules.settings import Workers
from remit.store.ledger import Ledger

WORKERS, ITEMS, IDLE_SECONDS, APPENDS = 3, 12, 15, 300


def main(stack):
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    url, world, World.echo = stack.enter_context(postgres.serving("-c fsync=on")), World(folder), False
    world.commit({"cart.py": CART, "test_cart.py": TESTS})
    postgres.share(world, url)
    world.script(lead=plans(*(item(kind="chore", paths=[f"m{n}.py"]) for n in range(1, ITEMS + 1))))
    world.script({f"builder 1.{n}": builds({f"m{n}.py": "X = 1\n"}) for n in range(1, ITEMS + 1)})
    ledger, calls = Ledger(folder / "own", Workers(database=url)), folder / "calls"
    for number in range(WORKERS):
        machine = postgres.machine(world, str(number))
        for service in ("upload", "receive"):
            machine.git("config", f"remote.origin.{service}pack", f"echo >>{calls}; git {service}-pack")
        process = machine.start("worker", "--config", machine.config_file)
        stack.callback(process.communicate)
        stack.callback(process.terminate)

    def ask(query):
        with ledger.database.reading() as connection:
            return connection.value(query)

    def transactions():
        return time.monotonic(), ask("SELECT sum(xact_commit + xact_rollback)::float FROM pg_stat_database")

    world.wait_for(lambda: ask("SELECT count(*) FROM remit_workers") == WORKERS)
    time.sleep(IDLE_SECONDS)
    first = transactions()
    time.sleep(IDLE_SECONDS)
    second = transactions()
    idle = (second[1] - first[1]) / (second[0] - first[0])
    count_connections = "SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'"
    idle_connections = ask(count_connections)
    assert world.run("--detach").code == 0
    while ask('SELECT count(*) FROM remit_facts WHERE position(\'"type":"landed"\' in body) > 0') < ITEMS:
        time.sleep(2)
    connections = ask(count_connections)
    # An idle connection reports its counts within ten seconds.
    time.sleep(11)
    third, jobs = transactions(), ask("SELECT count(job) FROM remit_facts")
    began = time.monotonic()
    for _ in range(APPENDS):
        with ledger.writing() as writer:
            writer.append(1, [Retried()])
    rows = {
        "connections per idle worker": idle_connections / WORKERS,
        "connections per busy worker": connections / WORKERS,
        "transactions a second, per idle worker": idle / WORKERS,
        "further transactions per job": (third[1] - second[1] - idle * (third[0] - second[0])) / jobs,
        "facts per job": (ledger.last_seq() - APPENDS) / jobs,
        "milliseconds per append": (time.monotonic() - began) / APPENDS * 1000,
        "fetches and pushes per job": len(calls.read_text()) / jobs,
        "jobs per item": jobs / ITEMS,
    }
    print("| Measure | Figure |\n|---|---|", *(f"| {name} | {value:.1f} |" for name, value in rows.items()), sep="\n")


if __name__ == "__main__":
    with ExitStack() as stack:
        main(stack)
