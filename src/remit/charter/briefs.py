"""P2 and G3: what each seat is told. The text that never changes comes first, for the prompt cache."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache, partial
from typing import Any, TypedDict

import jinja2
from pydantic.json_schema import GenerateJsonSchema

from remit.charter import outline, standards, texts
from remit.git import changes
from remit.git.repo import Repo
from remit.knowledge import bemyagent, docs, ranking, recall
from remit.knowledge.memory import Memory, Note
from remit.rules import examples, findings, gates, markdown, messages, paths, questions, replanning, research, rounds
from remit.rules.facts import Probed, role_of
from remit.rules.gaps import failed_checks
from remit.rules.jobs import Job
from remit.rules.pull_values import Comment
from remit.rules.replies import BuilderReply, GateReply, Reply, RetroReply, ShepherdReply
from remit.rules.state import Finding, Inquiry, Item, Run, run_of
from remit.rules.text import one_line
from remit.rules.values import CheckResult
from remit.rules.words import listed

LONGEST_DIFF = 100_000
LONGEST_INSTRUCTIONS = 40_000
MOST_TASKS = 10
STEWARDS_DIFFS = 24_000


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("remit.charter"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        # Folding constants takes longer than it saves in the few briefs of a run.
        optimized=False,
    )
    environment.filters |= {
        "fenced": markdown.fenced,
        "inline": one_line,
        "toml": partial(json.dumps, ensure_ascii=False),
    }
    return environment


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


@cache
def schema(reply: type[Reply], role: str) -> dict[str, Any]:
    """The JSON schema of the role's reply. Only the quality gate's has the field that accepts a flag."""
    whole = reply.model_json_schema(schema_generator=_Untitled)
    if reply is GateReply and role != "quality":
        del whole["properties"]["accepts"], whole["$defs"]["Acceptance"]
    return whole


def _schema_text(reply: type[Reply], role: str) -> str:
    return outline.of(schema(reply, role))


def split(brief: str, reply: type[Reply], role: str) -> tuple[str, str]:
    """Splits a brief into the start that all seats of the role share, and the rest."""
    schema_block = f"{markdown.fenced(_schema_text(reply, role))}\n\n"
    before, separator, rest = brief.partition(f"{schema_block}# Goal\n")
    if not separator:
        return "", brief
    return before + schema_block, f"# Goal\n{rest}"


def orders(brief: str) -> str:
    """A builder's brief up to its context. The item's kind and tier are left out, since they follow from its diff."""
    return re.sub(r"(?m)^(Item [\d.]+) \([a-z, ]+\):", r"\1:", brief.rpartition("\n# Context\n")[0])


def _cut(text: str, most: int, where: str) -> str:
    return text if len(text) <= most else f"{text[:most]}\n\n[This is only the start. Read the rest {where}.]"


def _render(template: str, task: str, reply: type[Reply], repo: Repo, scope: Run | Item, base: str, **more: Any) -> str:
    run = run_of(scope)
    role = role_of(task)
    scopes = [run] if scope is run else [run, scope]
    touched = _touched_paths(scope)
    inquiries = [inquiry for member in scopes for inquiry in member.inquiries]
    answered = [inquiry for inquiry in inquiries if inquiry.answer and _is_guidance(inquiry)]
    if reply is GateReply:
        answered = [inquiry for inquiry in answered if _gate_may_hear(role, inquiry.asked.by, inquiry.asked.about)]
    failures = scope.failures.get(task)
    in_the_goal = [told.text for told in run.unplanned] if template == "replan" else []
    issue = [run.options.issue.title, run.options.issue.text] if run.options.issue else []
    query = " ".join([*_subject(scope), *touched, run.started.request, *issue])
    project_docs = docs.read(repo, base)
    workspace = bemyagent.read(repo, base)
    instructions = texts.instructions(repo, base, touched)
    return (
        templates()
        .get_template(f"{template}.md.j2")
        .render(
            role=role,
            run=run,
            charter=texts.charter(role, run.settings),
            standards=standards.standards_for(role, run.configured.standards, run.settings),
            instructions={path: _cut(text, LONGEST_INSTRUCTIONS, "in git") for path, text in instructions.items()},
            everywhere=texts.INSTRUCTION_FILES,
            cut_short=[f"{base}:{path}" for path, text in instructions.items() if len(text) > LONGEST_INSTRUCTIONS],
            answered=answered,
            notes=[note for member in scopes for note in member.notes if note not in in_the_goal],
            failure=failures[-1] if failures and failures[-1].kind in ("invalid", "timeout") else None,
            memory=recall.recall(recall.for_scope(_notes(repo, run, role, touched), scope.id), query, date.today()),
            docs=project_docs,
            workspace=workspace,
            open_tasks=_open_tasks(workspace, query) if workspace and template == "lead" else [],
            passages=project_docs.passages(query),
            schema=_schema_text(reply, role),
            **more,
        )
    )


def _touched_paths(scope: Run | Item) -> tuple[str, ...]:
    """An item's planned and changed paths. Without any, the folder in which the owner started the run."""
    if isinstance(scope, Item):
        changed = scope.change.files if scope.change else ()
        if scope.plan.paths or changed:
            return (*scope.plan.paths, *changed)
    folder = run_of(scope).options.folder
    return (folder,) if folder else ()


def _subject(scope: Run | Item) -> list[str]:
    if isinstance(scope, Item):
        return [scope.plan.title, scope.plan.delivers, scope.plan.notes]
    return [message.text for message, _ in scope.talk[-1:]]


def _notes(repo: Repo, run: Run, role: str, touched: Iterable[str]) -> list[Note]:
    memory = Memory.of(repo)
    # A change does not write the memory of its own reviewers.
    if any((repo.root / path.lower()).is_relative_to(memory.folder) for path in touched):
        return []
    notes = memory.notes(role)
    return recall.for_a_gate(notes, run.number) if role in run.settings.all_gates else notes


def _open_tasks(workspace: bemyagent.Workspace, query: str) -> list[str]:
    lines = [one_line(f"{task.id}: {task.title}", 100) for task in workspace.tasks if task.open]
    relevant_first = dict.fromkeys([*ranking.relevant(lines, query), *range(len(lines))])
    return [lines[index] for index in relevant_first][:MOST_TASKS]


def _is_guidance(inquiry: Inquiry) -> bool:
    """Budgets and approvals say nothing about the work, and a correction given in their place is already a note."""
    about = inquiry.asked.about
    if about in (questions.PLAN, questions.TRUST, questions.SPLIT):
        return inquiry.answer is not None and inquiry.answer.option is None
    return about not in questions.MAY_STOP


def _gate_may_hear(gate: str, asker: str, about: str | None) -> bool:
    """The owner's answers amend the request, so gates get them. Those about another gate's findings stay out."""
    return asker in (gate, "lead", "builder", "shepherd") or (about or "").startswith(f"finding:{gate}-")


def _with_standing(item: Item, chosen: Iterable[Finding]) -> list[tuple[Finding, str, Probed | None]]:
    return [(finding, findings.standing(item, finding).why, findings.probe_result(item, finding)) for finding in chosen]


class _Obstacles(TypedDict):
    """What keeps an item from landing, as variables for a template."""

    checks: list[CheckResult]
    findings: list[tuple[Finding, str, Probed | None]]
    alike: dict[str, list[Finding]]


def _obstacles(item: Item) -> _Obstacles:
    rejected = gates.unaccepted_flags(item) if gates.verdict(item, "quality") else []
    settled = findings.having(item, "ended", "waived")
    unsettled = [
        finding
        for finding in item.findings.values()
        if finding.has_blocked and finding.current and finding not in settled
    ]
    groups = findings.grouped(findings.having(item, "blocks") or unsettled)
    return {
        "checks": [*failed_checks(item), *(flag.but(paths=gates.unaccepted(item, flag)) for flag in rejected)],
        "findings": _with_standing(item, [group[0] for group in groups]),
        "alike": {group[0].id: group[1:] for group in groups},
    }


def for_thinker(template: str, job: Job, reply: type[Reply], repo: Repo, scope: Run | Item, base: str) -> str:
    """The brief for a seat that plans, attacks, researches or compares."""
    if isinstance(scope, Run):
        more = {"open_items": replanning.open_items(scope), "next_number": replanning.next_number(scope)}
        return _render(template, job.task, reply, repo, scope, base, item=None, **more)
    return _render(
        template, job.task, reply, repo, scope, base, item=scope, answers=research.answers(scope), **_obstacles(scope)
    )


def for_builder(repo: Repo, item: Item, base: str, by_setup: Sequence[str] = ()) -> str:
    before = (item.run.items[id] for id in item.after)
    brief = _render(
        "builder",
        "builder",
        BuilderReply,
        repo,
        item,
        base,
        item=item,
        by_setup=listed(by_setup, 20),
        message=messages.written(item),
        submodules=repo.read(base, ".gitmodules") is not None,
        handoffs={earlier.id: build.handoff for earlier in before for build in earlier.builds.replies if build.handoff},
        recent=repo.git("log", "-8", "--no-merges", "--no-show-signature", "--format=%s", base),
        example=examples.shown_now(item),
        owners_edits=_owners_edits(repo, item),
        **_obstacles(item),
    )
    return _without_examples(brief, item)


def _owners_edits(repo: Repo, item: Item) -> str:
    if not item.builds.by_hand or not all(map(repo.has, item.builds.by_hand)):
        return ""
    return _cut(changes.patch(repo, *item.builds.by_hand), LONGEST_DIFF // 5, "in the files")


def _without_examples(brief: str, item: Item) -> str:
    """The start of a brief is the same for every item, and holds none."""
    start, goal, rest = brief.partition("# Goal\n")
    return start + goal + examples.hidden_from(rest, item.run)


def for_the_same_builder(repo: Repo, item: Item, base: str, by_setup: Sequence[str] = ()) -> str:
    """The brief for a builder that goes on with its conversation, in which it has had the same `orders`."""
    brief = (
        templates()
        .get_template("again.md.j2")
        .render(
            item=item,
            docs=docs.read(repo, base),
            workspace=bemyagent.read(repo, base),
            by_setup=listed(by_setup, 20),
            message=messages.written(item),
            example=examples.shown_now(item),
            owners_edits=_owners_edits(repo, item),
            **_obstacles(item),
        )
    )
    return _without_examples(brief, item)


def for_gate(repo: Repo, item: Item, gate: str, images: list[str]) -> str:
    """A gate gets nothing of the builder's but the diff and a rebuttal."""
    change = item.change
    earlier = item.rounds.last_reviews.get(gate)
    assert change
    own = [finding for finding in item.findings.values() if finding.gate == gate and finding.withdrawn is None]
    since = ""
    if earlier and earlier.change.id != change.id and repo.has(earlier.change.head):
        patch = changes.patch(repo, earlier.change.head, change.head, (*earlier.change.files, *change.files))
        since = _cut(patch, LONGEST_DIFF, f"with `git diff {earlier.change.tree} HEAD`")
    return _render(
        "gate",
        gate,
        GateReply,
        repo,
        item,
        change.base,
        item=item,
        round=rounds.number(item, gate),
        rule_files=[path for path in texts.rule_files(repo, change.base) if not paths.is_project_doc(path)],
        diff=_cut(changes.patch(repo, change.base, change.head), LONGEST_DIFF, "with `git diff HEAD^`"),
        since=since,
        images=images,
        flags=[flag for flag in gates.flags(item) if not gates.is_waived(item, flag)] if gate == "quality" else [],
        waived={check.name for check in item.checks or () if gates.is_waived(item, check)},
        tried=_tried_by_other_gates(item) if gate == "contrarian" else {},
        designs=[path for path in repo.files(change.base) if paths.is_design(path)] if gate == "arch" else [],
        findings=_with_standing(item, [finding for finding in own if finding.current or finding.proven]),
        rebuttals={gap: why for gap, why in item.rounds.rebuttals.items() if gates.raised_by(item, gap) == gate},
    )


def _tried_by_other_gates(item: Item) -> dict[str, tuple[str, ...]]:
    reviews = item.rounds.last_reviews.items()
    return {gate: review.reply.checked for gate, review in reviews if gate != "contrarian" and review.reply.checked}


def for_steward(
    repo: Repo, run: Run, base: str, failures: dict[str, dict[str, str]], undone: Item | None, **more: Any
) -> str:
    items = [undone] if undone else [run.items[id] for id in failures if id in run.items]
    patches = {item.id: changes.patch_of(repo, item.change) for item in items}
    diffs = {id: patch[: STEWARDS_DIFFS // len(items)] for id, patch in patches.items()}
    more |= {"failures": failures, "undone": undone, "diffs": diffs}
    return _render("steward", "steward", RetroReply, repo, run, base, **more)


def for_shepherd(repo: Repo, item: Item, comments: list[Comment]) -> str:
    change = item.change
    pull = item.pull
    assert change and pull

    def thread_before(comment: Comment) -> list[str]:
        thread = [post for post in pull.known.values() if post.thread == comment.thread and post not in pull.unanswered]
        replies = {post.id: f"\n\nRemit: {text}" for post, text in pull.replies}
        return [f"{post.author}: {post.text}{replies.get(post.id, '')}" for post in thread[-4:]]

    diff = _cut(changes.patch(repo, change.base, change.head), LONGEST_DIFF, "in the files")
    earlier = {comment.id: thread_before(comment) for comment in comments}
    more = {"item": item, "diff": diff, "comments": comments, "earlier": earlier}
    return _render("shepherd", "shepherd", ShepherdReply, repo, item, change.base, **more)


def without_charter(goal: str, charter: str = "", standards: str = "") -> str:
    """A brief that names no run and no item, so that two of them differ only in what they are given."""
    reply = _schema_text(BuilderReply, "builder")
    return (
        templates().get_template("unruled.md.j2").render(goal=goal, charter=charter, standards=standards, schema=reply)
    )


def for_a_turn(item: Item) -> str:
    """The brief for one turn in a run without the charter, where agents hear each other."""
    if not item.run.acts:
        return item.plan.delivers
    lines = []
    for act in item.run.acts:
        speaker = item.run.items[act.item or ""].plan.title
        lines.append(f"{speaker}: {act.reply.summary} {act.reply.handoff}")
    transcript = markdown.fenced("\n".join(lines))
    return f"{item.plan.delivers}\n# What the agents have said so far\n\n{transcript}\n"
