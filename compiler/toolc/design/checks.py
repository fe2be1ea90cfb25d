"""Which writes a workflow's `require` and `approval` guard, and which tools skip them."""

from collections.abc import Iterator, Sequence

from toolc.design.model import Draft
from toolc.design.operations import NamedOperations
from toolc.design.schedule import steps_read_by
from toolc.diagnostics import Diagnostic
from toolc.facts.model import Api
from toolc.facts.paths import blanked
from toolc.frozen import replace
from toolc.workflows.model import Check, Step


def with_skipped_checks(
    drafts: Sequence[Draft], api: Api, named: NamedOperations
) -> tuple[list[Draft], list[Diagnostic]]:
    """A tool that makes a guarded write without its checks asks, unless the user wrote it."""
    guards: dict[str, dict[str, list[Check]]] = {}
    for draft in drafts:
        if draft.workflow.name in named.guarding_workflows and not draft.config.drop:
            for key, checks in _guarded_writes(draft.workflow.steps, api):
                guards.setdefault(key, {}).setdefault(draft.name, []).extend(checks)
    made, warnings = list(drafts), []
    if not guards:
        return made, []
    by_name = {draft.name: draft for draft in drafts if draft.workflow.name}
    users = {
        n for n, it in by_name.items() if it.workflow.name in named.users_workflows
    }
    for n, draft in enumerate(drafts):
        if draft.name in users or draft.config.drop or draft.config.approval is False:
            continue
        each = (guards.get(step.operation, {}) for step in draft.workflow.steps)
        skipped = (
            (name, tuple(dict.fromkeys(check.message for check in checks)))
            for checkers in each
            for name, checks in checkers.items()
            # A spec's own checks do not stand in for the user's.
            if name in users or draft.name not in checkers
        )
        if skips := next(skipped, None):
            made[n] = replace(
                draft, config=replace(draft.config, approval=True), skips=skips
            )
            if draft.config.approval is None:
                warnings.append(_now_asks(draft, by_name[skips[0]], api))
    return made, warnings


def _now_asks(draft: Draft, checker: Draft, api: Api) -> Diagnostic:
    return Diagnostic(
        "checks-skipped",
        checker.workflow.place or api.place,
        f"{draft.name} skips the checks of {checker.name}, so it needs approval.",
        f"Under `tools: {draft.name}` in toolc.yaml, set `drop: true` to leave only the"
        " workflow, or `approval: false` if the checks are not meant for it.",
    )


def _guarded_writes(
    steps: Sequence[Step], api: Api
) -> Iterator[tuple[str, tuple[Check, ...]]]:
    """The next write after a check, and any later one on the row that was checked."""
    for n, checked in enumerate(steps):
        read = api.operations[checked.operation]
        later = (
            s for s in steps[n + 1 :] if api.operations[s.operation].effect != "read"
        )
        for order, write in enumerate(later):
            checks = checked.approval
            # That a search found just one row means nothing to a caller who has its id.
            finds_rows = read.rows is not None and not checked.pick
            if not (finds_rows and checked.name in steps_read_by(write)):
                checks += checked.require
            row, path = (
                blanked(read.path),
                blanked(api.operations[write.operation].path),
            )
            is_same_row = row.endswith("}") and path.startswith(row)
            # A check on a write's reply says whether that write did its job.
            is_next = order == 0 and read.effect == "read"
            if checks and (is_next or is_same_row):
                yield write.operation, checks
