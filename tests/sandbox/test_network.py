"""What seats and `setup` reach. Every server is the test's own, in network namespaces that it has made."""

import base64
import json
import shutil
from pathlib import Path

import pytest
from support import internet
from support.internet import LINK_LOCAL, OWN, PRIVATE, PROXY, PUBLIC
from support.machine import Machine
from support.owner import words
from support.world import builds, item, plans, until

QUICK = ("--tier", "light", "--kind", "fix", "--without", "security", "--json")
LISTED = ["pypi.org:443", "allowed.example:80", "registry.corp:8080", "docs.wild.example:443", "127.0.0.1:5432"]
STRANGERS = ["stranger.example:443", f"{PUBLIC}:8080", "allowed.example:8080"]
NEVER = [
    *("127.0.0.1:8000", "localhost:8000", "rebound.example:8000", "2130706433:8000", "0.0.0.0:8000", f"{OWN}:8000"),
    *(f"{PRIVATE}:80", "sneaky.example:80", "inside.wild.example:80", "registry.corp:80", f"[::ffff:{PRIVATE}]:80"),
    *(f"{LINK_LOCAL}:80", "link.example:80"),
]


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path).with_cart()
    machine.config["sandbox"]["allow_domains"] = ["allowed.example", "*.wild.example", "link.example"]
    machine.config["project"]["services"] = [5432]
    machine.env["PIP_INDEX_URL"] = "http://registry.corp:8080/simple"
    shutil.copy(Path(__file__).parents[1] / "support/caller.py", machine.stage)
    return machine


def calling(machine, name, targets):
    return f"python3 {machine.stage}/caller.py {machine.stage}/{name} " + " ".join(f"'{one}'" for one in targets)


def seen(machine, name):
    return json.loads((machine.stage / name).read_text())


def run(machine):
    return internet.run(machine, "run", "Clamp.", "--config", machine.config_file, *QUICK)


@pytest.mark.parametrize("kind", ["bubblewrap", "srt"])
def test_setup_reaches_what_is_listed_and_an_unknown_agent_also_public_hosts(machine, kind):
    machine.with_sandbox(kind).as_ordinary_user()
    everything = [*LISTED, *STRANGERS, *NEVER, "127.0.0.1:11434"]
    machine.config["project"]["setup"] = f"[ -e {machine.stage}/setup ] || {calling(machine, 'setup', everything)}"
    machine.env["MODEL_URL"] = "http://127.0.0.1:11434/v1"
    machine.config["agents"]["maker"]["pass_env"] = ["MODEL_URL"]
    machine.script(builder=builds(sh=calling(machine, "builder", everything)))
    done, _ = run(machine)
    assert done.code == 0
    by_setup, by_builder = (seen(machine, name)["reached"] for name in ("setup", "builder"))
    assert (set(by_setup), set(by_builder)) == (set(LISTED), {*LISTED, *STRANGERS, "127.0.0.1:11434"})
    assert all({"by_proxy", "by_tunnel"} <= set(ways) for ways in by_builder.values())
    assert "directly" in by_setup["127.0.0.1:5432"]
    assert kind == "srt" or all("directly" in by_setup[target] for target in LISTED[:3])


@pytest.mark.parametrize("role", ["builder", "researcher"])
def test_a_known_agent_reaches_public_hosts_only_with_the_web_and_a_refusal_is_shown_once(machine, role):
    """A script stands in for Claude Code."""
    reply = {"outcome": "done", "answer": "Clamp.", "recommendation": "Clamp."}
    result = json.dumps({"type": "result", "is_error": False, "structured_output": reply})
    targets = ["127.0.0.1:11434", "stranger.example:443", "127.0.0.1:8000"]
    machine.program("claude", f"#!/bin/sh\n{calling(machine, role, targets)}\necho Notes >NOTES.md\necho '{result}'\n")
    machine.env |= {"ANTHROPIC_API_KEY": "made-up-key", "ANTHROPIC_BASE_URL": "http://127.0.0.1:11434"}
    machine.config["agents"]["real"] = {"kind": "claude"}
    machine.config["roles"][role] = "real"
    machine.script(lead=plans(item(kind="docs" if role == "builder" else "research", paths=["NOTES.md"])))
    done, _ = internet.run(machine, "run", "Take notes.", "--config", machine.config_file)
    assert list(seen(machine, role)["reached"]) == targets[: 1 if role == "builder" else 2]
    assert words(done).count('"stranger.example"] under [sandbox]') == (role == "builder")
    assert words(done).count("services = [5432, 8000]") == 1


def test_the_owners_proxy_is_used_and_is_no_way_round(machine):
    machine.env |= {"HTTP_PROXY": PROXY, "https_proxy": PROXY, "NO_PROXY": "registry.corp,fd00::/8"}
    targets = ["allowed.example:80", "pypi.org:443", "registry.corp:8080", "sneaky.example:80", f"{PRIVATE}:3128"]
    machine.script(builder=builds(sh=calling(machine, "builder", targets)))
    done, served = run(machine)
    assert (done.code, list(seen(machine, "builder")["reached"])) == (0, targets[:3])
    login = f"Basic {base64.b64encode(b'me:proxy-password').decode()}"
    assert {f"{PRIVATE}:3128 http://allowed.example:80/ {login}", f"{PRIVATE}:3128 pypi.org:443 {login}"} <= set(served)
    assert {line.split()[0] for line in served} == {f"{PRIVATE}:3128", f"{PRIVATE}:8080"}
    assert "proxy-password" not in str(seen(machine, "builder")["env"])


def test_a_setup_that_is_refused_a_host_names_the_line_that_allows_it(machine):
    fetch = "import urllib.request as web; web.urlopen('https://stranger.example')"
    machine.config["project"]["setup"] = f'python3 -c "{fetch}" 2>/dev/null'
    done, served = run(machine)
    assert (done.code, served, machine.seats()) == (2, [], [])
    assert '"link.example", "stranger.example"] under [sandbox]' in done.json["error"]


def test_no_file_of_the_project_opens_this_machine_and_no_setting_a_link_local_address(machine):
    machine.commit({"requirements.txt": "--extra-index-url http://rebound.example:8000/simple\n"})
    machine.config["sandbox"]["allow_domains"].append(LINK_LOCAL)
    machine.script(
        builder=builds(
            {}, sh=calling(machine, "builder", ["rebound.example:8000", f"{LINK_LOCAL}:80"]), outcome="blocked"
        )
    )
    _, served = run(machine)
    assert (served, seen(machine, "builder")["reached"]) == ([], {})
    assert "It leads to a link-local address, which no setting allows." in words(machine.remit("status"))


def test_two_builders_listen_on_the_same_port(machine):
    listens = "import socket, os; server = socket.create_server(('0.0.0.0', 8123)); os.system(os.sys.argv[1])"
    machine.script(lead=plans(*(item(kind="docs", paths=[f"{name}.md"]) for name in "ab")))
    for id, name in (("1.1", "a"), ("1.2", "b")):
        sh = f"""python3 -c "{listens}" '{until(name)}'"""
        machine.script({f"builder {id}": builds({f"{name}.md": "Notes.\n"}, sh=sh)})
    process = machine.start_run()
    for step in (machine.reached, machine.release):
        step("a"), step("b")
    assert machine.finish(process).code == 0


def test_a_host_that_is_written_as_an_address_is_refused_with_the_form(machine):
    machine.config["sandbox"]["allow_domains"] = ["https://pypi.org/simple"]
    assert 'write it like "pypi.org"' in machine.run().json["error"]
