"""`remit prune`."""

from support.owner import GIVES_UP, LIGHT, RETHINKS, shown, words


def test_it_drops_transcripts_and_finished_branches_and_leaves_the_evidence_and_unlanded_work(world):
    assert world.run(*LIGHT).code == 0
    head = shown(world)["seats"][0]["transcript"]
    world.git("-c", "user.email=remit@localhost", "commit", "--quiet", "--allow-empty", "--message", "Left")
    world.git("branch", "remit/1.1")
    world.git("reset", "--quiet", "--hard", "HEAD^")
    world.script(builder={**GIVES_UP, "files": {"draft.md": "Half.\n"}}, lead=RETHINKS)
    assert world.run(*LIGHT).code == 1

    assert world.remit("prune", "--dry-run", "--older-than", "0", "--json").json["transcripts"] > 0
    recent = world.remit("prune", "--json").json
    assert (recent["transcripts"], recent["branches"], recent["kept_branches"]) == (0, ["remit/1.1"], ["remit/2.1"])
    assert world.remit("show", head).code == 0
    assert "Freed " in words(world.remit("prune", "--older-than", "0"))
    parked = world.remit("show", "2.1", "--json").json["seats"][0]["transcript"]
    assert world.remit("show", parked).code == 0
    assert "dropped by remit prune" in world.remit("show", head).err
    assert world.git("show", "remit/2.1:draft.md") == "Half."
    for command in (
        ["verify"],
        ["verify", "trunk"],
        ["show", "1.1"],
        ["show", "1.1", "--brief", "builder"],
        ["export"],
    ):
        assert world.remit(*command).code == 0
    assert world.remit("undo", "1.1").code == 0
