"""What format 1 of the ledger left unsaid. This is its rule, and must not follow later changes to planning."""

from remit.rules.state import Run


def had_adopted_its_plan(run: Run) -> bool:
    if run.items or run.draft is None or run.replan or run.hold or run.for_owner:
        return False
    plan = run.draft.reply
    options = run.options
    is_full = options.tier == "full" or any(item.tier == "full" for item in plan.items)
    still_to_do = (
        options.base_untested and not run.baselined,
        is_full and run.draft.by == "lead" and not run.attack and "contrarian" not in run.without,
        plan.test and not run.settings.project.all_suites and "trust" not in run.settled,
        options.interactive and "plan" not in run.settled,
    )
    return not any(still_to_do)
