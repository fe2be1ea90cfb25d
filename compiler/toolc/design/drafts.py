"""Which tools exist and what they are called, with each one's entry in the config."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from toolc.config.load import ToolEntry, last_to_set
from toolc.config.model import Risk, ToolConfig
from toolc.design.checks import with_skipped_checks
from toolc.design.entries import joined
from toolc.design.model import Draft
from toolc.design.names.locked import ArgumentKey, Names
from toolc.design.names.tools import fit
from toolc.design.operations import NamedOperations
from toolc.diagnostics import Diagnostic, Place, refuse
from toolc.facts.model import Api, Operation, strictness
from toolc.facts.resources import noun, step_name
from toolc.frozen import replace
from toolc.openapi.model import Excluded
from toolc.words import singular
from toolc.workflows.model import Step, Workflow

_RENAME_ONE = "Give one of them another name."


def assumed_risks(effect: str) -> tuple[Risk, ...]:
    """Any read may be private and hold an outsider's text; any write may carry data out."""
    return ("private", "untrusted") if effect == "read" else ("outbound",)


class Drafter:
    def __init__(self, api: Api, named: NamedOperations) -> None:
        self._api, self._operations, self._locked = api, named, named.locked
        self._given = set(named.taken)
        self._warnings: list[Diagnostic] = []

    def drafts(self, workflows: Iterable[Workflow]) -> list[Draft]:
        plain = map(self._plain, self._api.operations.values())
        drafts = [*plain, *map(self._workflow, workflows)]
        drafts, warnings = with_skipped_checks(drafts, self._api, self._operations)
        self._warnings += warnings
        kept = sorted((d for d in drafts if not d.config.drop), key=lambda d: d.name)
        self._refuse_twins(kept)
        taken = {draft.name for draft in kept}
        for n, draft in enumerate(kept):
            if draft.aliases:
                kept[n] = replace(
                    draft, aliases=tuple(sorted({*draft.aliases} - taken))
                )
                taken.update(draft.aliases)
        return kept

    def argument_names(self, draft: Draft) -> Mapping[ArgumentKey, str]:
        """Those of the earlier build."""
        known = self._locked.operations
        if draft.origin != "operation":
            known = self._locked.workflows
        before = known.get(draft.workflow.identity)
        return before.arguments if before else {}

    def dropped(self) -> Iterator[Excluded]:
        for key, config in self._operations.configs.items():
            if config.drop:
                yield Excluded(
                    key, _place_of("drop", self._operations.entries[key]).portable
                )

    def warnings(self) -> Iterator[Diagnostic]:
        yield from self._warnings
        yield from self._operations.config_entries.unmatched(self._given)

    def _plain(self, op: Operation) -> Draft:
        step = Step(step_name(op, None), op.key, open=True)
        workflow = Workflow("spec", op.key, (step,))
        name, config = self._operations.names[op.key], self._operations.configs[op.key]
        draft = Draft(name, "operation", op, workflow, op.effect, config)
        return self._named(
            draft, self._operations.entries[op.key], self._locked.operations.get(op.key)
        )

    def _workflow(self, workflow: Workflow) -> Draft:
        before = self._locked.workflows.get(workflow.identity)
        if workflow.name:
            name = self._operations.full_name(workflow.name)
        else:
            name = before.tool if before else self._invent(workflow)
        self._given.add(name)
        aliases = before.aliases if before else ()
        entries = self._operations.config_entries.about([name], aliases, self._given)
        calls = [self._api.operations[step.operation] for step in workflow.steps]
        config = self._inherited(joined(entries, calls, before), calls)
        effects = [*(op.effect for op in calls), config.effect or "read"]
        effect = max(effects, key=strictness)
        if config.effect not in (None, effect):
            self._warnings.append(_unfit(name, "effect", f"stays {effect}", entries))
        if config.write == "sets" and any(op.write == "adds" for op in calls):
            self._warnings.append(_unfit(name, "write", "still adds", entries))
        anchor = self._api.operations[workflow.anchor]
        draft = Draft(name, workflow.origin, anchor, workflow, effect, config)
        return self._named(draft, entries, before)

    def _inherited(self, config: ToolConfig, calls: Sequence[Operation]) -> ToolConfig:
        """What config asks of an operation holds in every tool that calls it."""
        inner = [(op, self._operations.configs[op.key]) for op in calls]
        if config.approval is None and any(said.approval for _, said in inner):
            config = replace(config, approval=True)
        if config.reason is None and any(said.reason for _, said in inner):
            config = replace(config, reason=True)
        if config.risks is None and any(said.risks is not None for _, said in inner):
            each = (
                assumed_risks(op.effect) if said.risks is None else said.risks
                for op, said in inner
            )
            config = replace(config, risks=tuple(sorted(set().union(*each))))
        return config

    def _named(
        self, draft: Draft, entries: tuple[ToolEntry, ...], before: Names | None
    ) -> Draft:
        if not (entries or (before and (before.aliases or before.tool != draft.name))):
            return draft
        name = (
            self._operations.full_name(draft.config.name)
            if draft.config.name
            else draft.name
        )
        return replace(
            draft,
            name=name,
            renamed_from=None if name == draft.name else draft.name,
            aliases=(draft.name, *((before.tool, *before.aliases) if before else ())),
            entries=entries,
        )

    def _invent(self, workflow: Workflow) -> str:
        anchor = self._api.operations[workflow.anchor]
        stem = self._operations.stems[anchor.key]
        others = [s for s in workflow.steps if s.operation != anchor.key]
        writes = [
            s for s in others if self._api.operations[s.operation].effect != "read"
        ]
        if workflow.stem:
            stem = workflow.stem
        elif writes:
            keys = anchor.key, writes[-1].operation
            if workflow.steps[0] is writes[0]:
                keys = writes[0].operation, anchor.key
            first, last = (self._operations.stems[key] for key in keys)
            # The first half has said whose things they are.
            verb, *rest = last.split("_")
            thing = noun(self._api.operations[keys[1]]).split("_")
            own = [verb, *(word for word in rest if singular(word) in thing)]
            news = [word for word in own if word not in first.split("_")]
            stem = f"{first}_and_{'_'.join(news) or last}"
        elif anchor.effect != "read":
            stem += f"_with_{others[0].name}" if others else "_and_wait"
        elif anchor.rows is None:
            stem += "_context"
        else:
            stem += f"_with_{others[0].name}"
        taken = self._given | self._operations.aliases
        return fit(self._operations.prefix, stem, taken, [step.name for step in others])

    def _refuse_twins(self, drafts: Sequence[Draft]) -> None:
        named = self._operations
        seen = dict.fromkeys(named.builtin_entries, "a built-in tool")
        taken = {*seen, *(draft.name for draft in drafts)}
        for usual, name in zip(list(seen), named.builtin_names, strict=True):
            if name != usual and name in taken:
                place = _place_of("name", named.builtin_entries[usual])
                message = f"{name} would name both {usual} and another tool."
                raise refuse("duplicate-tool-name", place, message, _RENAME_ONE)
            taken.add(name)
        # The one that was renamed comes second, and takes the blame.
        for draft in sorted(drafts, key=lambda draft: draft.renamed_from is not None):
            if draft.name in seen:
                raise refuse(
                    "duplicate-tool-name",
                    _place_of("name", draft.entries)
                    if draft.renamed_from
                    else draft.workflow.place or self._api.place,
                    f"{draft.name} would name both {seen[draft.name]}"
                    f" and the tool for {draft.anchor.key}.",
                    _RENAME_ONE,
                )
            seen[draft.name] = f"the tool for {draft.anchor.key}"


def _unfit(
    name: str, setting: str, remains: str, entries: Sequence[ToolEntry]
) -> Diagnostic:
    return Diagnostic(
        "config-unfit",
        _place_of(setting, entries),
        f"{name} {remains}, as one of its steps does.",
        f"Set the {setting} of that step's operation, in toolc.yaml.",
    )


def _place_of(setting: str, entries: Sequence[ToolEntry]) -> Place:
    return last_to_set(setting, entries).place(setting)
