"""Who the board answers, and what its forms record."""

import json
import re
import signal
from pathlib import Path

import httpx
import psutil
import pytest
from support import ledgers
from support.world import FIX, item

from remit.board import server
from remit.errors import Refusal
from remit.rules import facts
from remit.rules.modes import Review
from remit.rules.replies import RetroReply


def mark(client, id):
    return re.search(r'name="seen" value="(\w+)"', client.get(id).text)[1]


def test_it_needs_its_secret_its_host_and_its_origin(record, link, client):
    record.start()
    origin, secret, _ = link.rsplit("/", 2)
    stop = {"url": "do/stop", "data": {"id": "1.1"}}
    wrong = secret[:-1] + ("a" if secret[-1] != "a" else "b")
    for path in ("", "static/board.js", f"{wrong}/", f"{secret[:-1]}/", f"{secret}x/", f"é{secret}/"):
        assert client.get(f"{origin}/{path}").status_code == 403
    assert client.post(f"{origin}/{wrong}/do/stop", data=stop["data"]).status_code == 403
    assert client.get("", headers={"Host": "board.example"}).status_code == 403
    for other in ("null", "http://127.0.0.1:1", "http://board.example"):
        assert client.post(**stop, headers={"Origin": other}).status_code == 403
        assert client.get("", headers={"Origin": other}).status_code == 403
    assert client.get("do/stop", params={"id": "1.1"}).status_code == 405
    assert client.post("do/stop", content=b"id=1.1&" + b"x" * server.LONGEST_BODY).status_code == 413
    assert client.get("static/%2e%2e/guard.py").status_code == 404
    del client.headers["Origin"]
    assert client.post(**stop).status_code == 403
    assert not record.facts(facts.Stopped)

    page = client.get("1.1")
    assert page.headers["Referrer-Policy"] == "no-referrer" and "Set-Cookie" not in page.headers
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert secret not in page.text
    assert client.post(**stop, headers={"Origin": origin}).status_code == 200
    assert len(record.facts(facts.Stopped)) == 1


def test_the_command_prints_its_link_and_leaves_the_secret_nowhere_else(world):
    board = world.start("board", "--json")
    try:
        link = json.loads("".join(board.stdout.readline() for _ in range(3)))["url"]
        secret, process = link.split("/")[3], psutil.Process(board.pid)
        assert "Nothing has been asked for yet" in httpx.get(link, trust_env=False, timeout=60).text
        assert {one.laddr.ip for one in process.net_connections() if one.status == "LISTEN"} == {"127.0.0.1"}
        assert secret not in repr((process.cmdline(), process.environ()))
        assert not [file for file in world.folder.rglob("*") if holds(file, secret)]
    finally:
        board.send_signal(signal.SIGTERM)
    assert secret not in world.finish(board).err


def holds(file: Path, secret):
    return file.is_file() and not file.is_symlink() and secret.encode() in file.read_bytes()


def test_a_port_that_is_taken_is_refused(record, link):
    with pytest.raises(Refusal, match="already in use"):
        server.listen(record.project, None, httpx.URL(link).port)


def test_a_waiver_or_a_retry_holds_only_for_what_was_seen(record, client, carried_on):
    first, second = record.change(), record.change({**FIX, "cart.py": "total = sum\n"})
    record.start()
    record.add("1.1", *ledgers.parked(first))
    form = {"id": "1.1", "gap": "finding:security-1", "text": "Internal.", "seen": mark(client, "1.1")}
    record.add("1.1", (None, facts.Told(text="Again.")), *ledgers.parked(second))
    for action in ("waive", "retry"):
        assert "changed since you looked" in client.post(f"do/{action}", data=form).json()["error"]

    form["seen"] = mark(client, "1.1")
    assert "no gap" in client.post("do/waive", data={**form, "gap": "check:built"}).json()["error"]
    assert (record.facts(facts.Waived), carried_on) == ([], [])
    assert client.post("do/waive", data=form).status_code == 200
    assert [(one.change, one.why) for one in record.facts(facts.Waived)] == [(second.id, "Internal.")]
    assert carried_on == [1]


def test_retry_tell_and_resume_carry_the_run_on(record, client, carried_on):
    record.start()
    record.add("1.1", *ledgers.parked(record.change()))
    client.post("do/retry", data={"id": "1.1", "text": "Use max().", "seen": mark(client, "")})
    client.post("do/tell", data={"id": "1.1", "text": "Log it.\r\nTwice."})
    assert "No Remit is working on this run" in client.get("").text
    client.post("do/resume", data={"id": "1"})
    assert record.project.item("1.1").notes == ["Use max().", "Log it.\nTwice."]
    assert carried_on == [1, 1, 1]


def test_a_decision_is_not_lost_to_a_remit_that_was_just_ending(checking, record, client, carried_on):
    record.start()
    record.add("1.1", ledgers.asked())
    with record.project.ledger.presence.following(1):
        assert client.post("do/answer", data={"id": "q4", "option": "2"}).status_code == 200
        assert carried_on == []
    checking.wait_for(lambda: carried_on == [1])


def test_bad_forms_are_refused_and_record_nothing(record, client):
    record.start()
    record.add("1.1", ledgers.asked())
    forms = [(name, {}) for name in ("answer", "waive", "retry", "tell", "stop", "undo", "resume", "standard", "land")]
    forms += [("answer", {"id": "q4", "option": "9"}), ("request", {"text": "Go", "budget": "a lot"})]
    assert {client.post(f"do/{name}", data=form).status_code for name, form in forms} == {409}
    assert record.project.ledger.last_seq() == 4
    assert [client.get(name).status_code for name in ("9.9", "previews/1.1/x.png", "runs?until=x")] == [404, 404, 200]


def test_a_proposed_standard_is_promoted(checking, record, client):
    record.start()
    record.add("1.1", *ledgers.landed(record.change()))
    reply = RetroReply.model_validate({"standards": [{"text": "Money is in cents."}]})
    record.add("1", ledgers.seated("steward", facts.Retrospected(reply=reply, covers=())))
    assert "Money is in cents." in client.get("").text
    client.post("do/standard", data={"id": "s1.1", "verdict": "promote"})
    assert "Money is in cents." in (checking.root / ".remit/standards.md").read_text()
    assert "Nothing waits for you" in client.get("").text


def test_only_the_cause_of_a_hold_up_waits_and_reviews_stay_out(record, client):
    record.start(item(), item(title="Comes later", after=[1]))
    record.add("1.1", *ledgers.parked(record.change()))
    record.start(item(title="A colleague's branch"), mode=Review())
    board = client.get("").text
    assert re.findall(r'class="card" id="(.*?)"', board) == ["held-1.1"]
    assert 'id="node-1.2"' in board
    assert "colleague" not in board + client.get("runs").text
    assert "colleague" in client.get("2.1").text


def test_an_unchanged_page_is_not_sent_again(record, client, monkeypatch):
    monkeypatch.setattr(server, "FRESH_SECONDS", 10**12)
    record.start()
    seen = {"Remit-Version": re.search(r'data-version="(.+?)"', client.get("").text)[1]}
    assert client.get("", headers=seen).status_code == 204
    record.add("1.1", ledgers.asked())
    assert "Clamp or raise?" in client.get("", headers=seen).text


def test_a_whole_run_is_stopped_and_retried(record, client):
    record.start(item(), item(paths=["other.py"]))
    client.post("do/stop", data={"id": "1"})
    assert client.post("do/retry", data={"id": "1", "seen": mark(client, "1")}).status_code == 200
    assert [[one.item for one in record.facts(kind)] for kind in (facts.Stopped, facts.Retried)] == [["1.1", "1.2"]] * 2
