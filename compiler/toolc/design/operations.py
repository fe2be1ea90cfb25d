"""Each operation's name, and the entries of the config that are about it.

Names come from the last manifest or from the spec alone, before any entry is applied, so
that what a tool is called never decides one of its facts.
"""

from collections.abc import Iterable

from toolc.config.load import Settings, ToolEntry
from toolc.design.builtins import builtin_names
from toolc.design.entries import Entries, joined
from toolc.design.names.locked import Locked
from toolc.design.names.tools import as_given, name_operations
from toolc.diagnostics import refuse
from toolc.facts.model import Api
from toolc.words import snake

_OF_A_BUILTIN = ("name", "description", "visible", "effect")


class NamedOperations:
    def __init__(
        self,
        api: Api,
        prefix: str,
        settings: Settings,
        locked: Locked,
        declared_names: Iterable[str],
    ) -> None:
        self.prefix, self.locked = prefix, locked
        self.users_workflows = frozenset(map(snake, settings.said.get("workflows", ())))
        """Those of toolc.yaml, and not of the spec or of advice."""
        self.guarding_workflows = frozenset(
            snake(name)
            for name in settings.config.workflows
            if ("workflows", name) not in settings.advised
        )
        """Those whose checks are rules. Arazzo's criteria only say whether a step worked."""
        self.config_entries = Entries(api, prefix, settings.tools)
        reserved = {*builtin_names(prefix), *map(self.full_name, declared_names)}
        reserved -= self._contested(settings)
        kept = {
            key: names.tool
            for key, names in locked.operations.items()
            if names.tool not in reserved
        }
        reserved.update(names.tool for names in locked.workflows.values())
        # A name from the config is left free, as it was for the build that first read it.
        renames = {
            self.full_name(e.config.name) for e in settings.tools if e.config.name
        }
        self.aliases = locked.names - renames
        """Names that have been in use, retired ones too. No other tool is given one."""
        self.names = name_operations(api, prefix, kept, reserved | self.aliases)
        self.taken = {*reserved, *self.names.values()}
        self.stems = {key: self._stem(name) for key, name in self.names.items()}
        self.entries = {key: self._about(key) for key in api.operations}
        self.builtin_entries = {
            usual: self._about_builtin(usual) for usual in builtin_names(prefix)
        }
        self.builtin_names = [
            self.full_name(joined(entries, (), None).name or usual)
            for usual, entries in self.builtin_entries.items()
        ]
        self.configs = {
            key: joined(self.entries[key], [op], locked.operations.get(key))
            for key, op in api.operations.items()
        }

    def full_name(self, name: str) -> str:
        return as_given(self.prefix, self._stem(name))

    def _stem(self, name: str) -> str:
        return name.removeprefix(f"{self.prefix}_")

    def _about(self, key: str) -> tuple[ToolEntry, ...]:
        before = self.locked.operations.get(key)
        aliases = before.aliases if before else ()
        return self.config_entries.about((key, self.names[key]), aliases, self.taken)

    def _about_builtin(self, usual: str) -> tuple[ToolEntry, ...]:
        """A vendor has no say, and a guard that would not hold stops the build."""
        entries = self.config_entries.about([usual], (), self.taken)
        own = tuple(entry for entry in entries if not entry.untrusted)
        for entry in own:
            said = {k for k, it in vars(entry.config).items() if it not in (None, {})}
            # Each write that it runs is of its own kind, which `sets` would not change.
            said -= {"write"} if entry.config.write == "adds" else set()
            if not said.issubset(_OF_A_BUILTIN):
                raise refuse(
                    "config-invalid",
                    entry.place(),
                    f"{usual} is built in, and takes only {', '.join(_OF_A_BUILTIN)}.",
                    "Set the rest on the tools that it runs.",
                )
        return own

    def _contested(self, settings: Settings) -> set[str]:
        """A spec's workflow may not take a name, and so its settings, from an operation."""
        theirs = settings.config.workflows.keys() - settings.said.get("workflows", {})
        ours = {self.full_name(e.key) for e in settings.tools if not e.untrusted}
        return ours.intersection(map(self.full_name, theirs))
