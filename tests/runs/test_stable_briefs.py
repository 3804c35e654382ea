"""A provider's cache matches a prompt from its first byte."""

from support.world import FIXED, builds, item, plans

from remit.charter import briefs, sizes
from remit.rules.replies import BuilderReply, GateReply, LeadReply


def test_a_roles_briefs_start_alike_across_items_runs_and_commits(world):
    long = "Count in cents.\n" + "And so on.\n" * (briefs.LONGEST_INSTRUCTIONS // 10)
    world.commit({"AGENTS.md": long, "tax/AGENTS.md": "Round down.\n", ".remit/standards.md": "- Be brief.\n"})
    assert world.run().code == 0
    world.script(
        lead=plans(item(title="Tax", kind="chore", paths=["tax/rate.py"])), builder=builds({"tax/rate.py": FIXED})
    )
    assert world.run(request="Add a tax.").code == 0

    for role, reply in (("lead", LeadReply), ("builder", BuilderReply), ("quality", GateReply)):
        (start, rest), (again, other) = (briefs.split(brief, reply, role) for brief in world.briefs(role))
        assert start == again and [start + rest, again + other] == world.briefs(role)
        assert all(text in start for text in (f"# Your role: {role}", "Be brief.", "Count in cents.", "Reply {"))
        assert ("Round down." in rest, "Round down." in other) == (False, role != "lead")
        assert f"git show {world.tip('trunk~')}:AGENTS.md" in other
        assert {"Goal", "Constraints", "Context", "Output"} <= {part.name for part in sizes.parts(other)}
        # Claude Code hashes characters from this stretch into the first block of its system prompt.
        assert rest[:21] == other[:21]
