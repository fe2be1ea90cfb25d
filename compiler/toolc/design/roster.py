"""Which tools exist and what they are called, with each one's entry in the config."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace

from toolc.config.load import Settings
from toolc.config.model import ToolConfig
from toolc.design.builtins import builtin_names
from toolc.design.earlier import ArgumentKey, Earlier, Names
from toolc.design.model import Draft, ToolOrigin
from toolc.design.names import fit, name_operations
from toolc.diagnostics import Diagnostic, refuse, suggest
from toolc.evidence.plan import Step, Workflow
from toolc.spec.lists import rows_path
from toolc.spec.model import Api, Effect, Excluded, Operation
from toolc.spec.resources import step_name

_STRICTNESS: tuple[Effect, ...] = ("read", "write", "destructive")
_UNSET = ToolConfig()


class Roster:
    """Operations are named first: config may change an effect, which mining must know."""

    def __init__(
        self,
        api: Api,
        prefix: str,
        settings: Settings,
        earlier: Earlier,
        declared: Sequence[Workflow],
    ) -> None:
        self.prefix, self._earlier, self._settings = prefix, earlier, settings
        self._unused = set(settings.config.tools)
        self._by_operation: dict[str, list[str]] = {}
        for key in settings.config.tools:
            if operation := api.find(key):
                self._by_operation.setdefault(operation.key, []).append(key)
        reserved = {*builtin_names(prefix), *(self._full(w.name) for w in declared)}
        locked = {
            key: names.tool
            for key, names in earlier.operations.items()
            if names.tool not in reserved
        }
        for names in (*earlier.operations.values(), *earlier.workflows.values()):
            reserved.update(names.aliases)
        reserved.update(names.tool for names in earlier.workflows.values())
        self._names = name_operations(api, prefix, locked, reserved)
        self.stems = {key: self._stem(name) for key, name in self._names.items()}
        self._taken = {*reserved, *self._names.values()}
        self._keys = {
            key: self._by_operation.get(key, [])
            + self._keys_for(name, earlier.operations.get(key))
            for key, name in self._names.items()
        }
        self.configs = {key: self._config(keys) for key, keys in self._keys.items()}
        operations = {
            key: replace(op, effect=effect)
            if (effect := self.configs[key].effect)
            else op
            for key, op in api.operations.items()
        }
        self.api = replace(api, operations=operations)

    def drafts(self, workflows: Iterable[Workflow]) -> list[Draft]:
        plain = map(self._plain, self.api.operations.values())
        drafts = [*plain, *map(self._workflow, workflows)]
        kept = sorted((d for d in drafts if not d.config.drop), key=lambda d: d.name)
        self._refuse_twins(kept)
        names = {draft.name for draft in kept}
        return [
            replace(d, aliases=tuple(sorted(set(d.aliases) - names)))
            if d.aliases
            else d
            for d in kept
        ]

    def argument_names(self, draft: Draft) -> Mapping[ArgumentKey, str]:
        """Those of the earlier build."""
        known = self._earlier.operations
        if draft.origin != "operation":
            known = self._earlier.workflows
        before = known.get(draft.workflow.name or draft.anchor.key)
        return before.arguments if before else {}

    def dropped(self) -> Iterator[Excluded]:
        for key, config in self.configs.items():
            if config.drop:
                place = self._settings.place("tools", self._keys[key][0], "drop")
                yield Excluded(key, place.portable)

    def warnings(self) -> Iterator[Diagnostic]:
        known = [op.operation_id for op in self.api.operations.values()]
        for key in sorted(self._unused):
            yield Diagnostic(
                "config-no-match",
                self._settings.place("tools", key),
                f"{key!r} matches no tool or operation, so its settings do nothing.",
                suggest(key, [*known, *sorted(self._taken)], "Correct or remove it."),
            )

    def _plain(self, op: Operation) -> Draft:
        step = Step(step_name(op, None), op.key, open=True)
        workflow = Workflow("spec", op.key, (step,))
        before = self._earlier.operations.get(op.key)
        name, config = self._names[op.key], self.configs[op.key]
        return self._draft(name, "operation", workflow, config, before)

    def _workflow(self, workflow: Workflow) -> Draft:
        before = self._earlier.workflows.get(workflow.name or workflow.anchor)
        if workflow.name:
            name = self._full(workflow.name)
        else:
            name = before.tool if before else self._invent(workflow)
        self._taken.add(name)
        config = self._config(self._keys_for(name, before))
        # What config asks of an operation holds in every tool that calls it.
        inner = [self.configs[step.operation] for step in workflow.steps]
        if config.approval is None and any(entry.approval for entry in inner):
            config = replace(config, approval=True)
        if config.reason is None and any(entry.reason for entry in inner):
            config = replace(config, reason=True)
        return self._draft(name, workflow.origin, workflow, config, before)

    def _draft(
        self,
        name: str,
        origin: ToolOrigin,
        workflow: Workflow,
        config: ToolConfig,
        before: Names | None,
    ) -> Draft:
        aliases = (name, *(before.aliases if before else ()))
        if before and before.tool != name:
            aliases += (before.tool,)
        operations = self.api.operations
        effects = [operations[step.operation].effect for step in workflow.steps]
        effect = max([*effects, config.effect or "read"], key=_STRICTNESS.index)
        name = self._full(config.name) if config.name else name
        anchor = operations[workflow.anchor]
        aliases = tuple(alias for alias in aliases if alias != name)
        return Draft(name, origin, anchor, workflow, effect, config, aliases)

    def _invent(self, workflow: Workflow) -> str:
        anchor = self.api.operations[workflow.anchor]
        stem = self.stems[anchor.key]
        others = [s for s in workflow.steps if s.operation != anchor.key]
        writes = [
            s for s in others if self.api.operations[s.operation].effect != "read"
        ]
        if writes:
            first, last = stem, self.stems[writes[-1].operation]
            if workflow.steps[0] is writes[0]:
                first, last = self.stems[writes[0].operation], stem
            stem = f"{first}_and_{last}"
        elif anchor.effect != "read":
            stem += f"_with_{others[0].name}" if others else "_and_wait"
        elif rows_path(anchor) is None:
            stem += "_context"
        else:
            stem += f"_with_{others[0].name}"
        return fit(self.prefix, stem, self._taken, [step.name for step in others])

    def _keys_for(self, name: str, before: Names | None) -> list[str]:
        if not self._settings.config.tools:
            return []
        names = dict.fromkeys((name, *(before.aliases if before else ())))
        keys = (key for full in names for key in (full, self._stem(full)))
        return [key for key in keys if key in self._settings.config.tools]

    def _config(self, keys: Sequence[str]) -> ToolConfig:
        """One tool may have an entry in x-toolc and one in toolc.yaml, which wins."""
        self._unused.difference_update(keys)
        merged = _UNSET
        for key in sorted(keys, key=lambda k: self._settings.is_owners("tools", k)):
            entry = self._settings.config.tools[key]
            said = {
                f.name: getattr(entry, f.name)
                for f in fields(entry)
                if getattr(entry, f.name) != getattr(_UNSET, f.name)
            }
            said["arguments"] = merged.arguments | entry.arguments
            merged = replace(merged, **said)
        return merged

    def _refuse_twins(self, drafts: Sequence[Draft]) -> None:
        seen = dict.fromkeys(builtin_names(self.prefix), "a built-in tool")
        for draft in drafts:
            if draft.name in seen:
                raise refuse(
                    "duplicate-tool-name",
                    draft.workflow.place or self._settings.place("tools"),
                    f"{draft.name} would name both {seen[draft.name]}"
                    f" and the tool for {draft.anchor.key}.",
                    "Give one of them another name.",
                )
            seen[draft.name] = f"the tool for {draft.anchor.key}"

    def _full(self, name: str) -> str:
        return fit(self.prefix, self._stem(name), frozenset())

    def _stem(self, name: str) -> str:
        return name.removeprefix(f"{self.prefix}_")
