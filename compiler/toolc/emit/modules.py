"""The package's Python modules. Templates only arrange what is worked out here."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from toolc.design.model import Tool, Toolset
from toolc.emit.addresses import Addresses
from toolc.emit.functions import Function, Scope, write_function
from toolc.emit.python import Code, Namespace, Source
from toolc.emit.templates import render
from toolc.workflows.model import Listing

_USES_ANY = re.compile(r"^\w+: [^=]*\bAny\b")


class Modules:
    def __init__(self, toolset: Toolset, addresses: Addresses) -> None:
        self._toolset, self._addresses = toolset, addresses
        self.by_module: dict[str, list[Tool]] = defaultdict(list)
        for tool in toolset.tools:
            self.by_module[addresses.tools[tool.name].module].append(tool)
        constants = Namespace()
        self._lookups = {
            listing: constants.claim(*self._lookup_names(listing))
            for listing in sorted(
                toolset.lookups, key=lambda x: (len(x.operation), repr(x))
            )
        }
        self._shapes_used: set[str] = set()

    def files(self) -> Iterator[tuple[str, str]]:
        name = self._toolset.name
        homed: dict[str, list[str]] = {module: [] for module in self.by_module}
        for key, address in self._addresses.endpoints.items():
            homed.setdefault(address.module, []).append(key)
        for module, keys in sorted(homed.items()):
            yield f"tools/{module}.py", self._tools_module(module, keys)
        yield "tools/__init__.py", '"""The tools, a module a resource."""\n'
        yield "__init__.py", render("init.py", name=name)
        yield "__main__.py", render("main.py", name=name)
        yield "api.py", self._api_module()
        if self._lookups:
            yield "lookups.py", self._lookups_module()
        if self._shapes_used:
            yield "shapes.py", self._shapes_module()

    def _tools_module(self, module: str, operations: Sequence[str]) -> str:
        toolset, source = self._toolset, Source()
        tools = self.by_module.get(module, ())
        endpoints: dict[str, Code] = {}
        siblings: set[str] = set()

        def endpoint(key: str) -> Code:
            if target := toolset.endpoints[key].target:
                endpoint(target.read.key)
            return endpoints.setdefault(key, Code(self._addresses.endpoints[key].name))

        def declared(key: str) -> Code:
            wired = toolset.endpoints[key]
            if target := wired.target:
                written = source.instance(target, read=endpoints[target.read.key])
                return source.instance(wired, target=written)
            return source.instance(wired)

        def lookup(listing: Listing) -> Code:
            siblings.add("lookups")
            return Code(f"lookups.{self._lookups[listing]}")

        def shape(key: str) -> Code:
            if (design := toolset.shapes[key]) is None:
                return source.use("ANY")
            siblings.add("shapes")
            self._shapes_used.add(key)
            return Code(f"shapes.{design.constant}")

        # Each endpoint stands above the first tool that calls it.
        sections: list[tuple[dict[Code, Code], Function]] = []
        for tool in sorted(tools, key=lambda tool: tool.draft.origin != "operation"):
            known = len(endpoints)
            name = Code(self._addresses.tools[tool.name].name)
            function = write_function(
                name, tool, toolset, Scope(source, endpoint, lookup, shape)
            )
            new = list(endpoints.items())[known:]
            sections.append(({c: declared(k) for k, c in new}, function))
            source.imports |= {"Context", "Reply"}
        known = len(endpoints)
        for key in sorted(operations):
            endpoint(key)
        uncalled = {c: declared(k) for k, c in list(endpoints.items())[known:]}
        parameters = (p for _, function in sections for p in function.parameters)
        return render(
            "tools.py",
            topic=module.replace("_", " "),
            uses_any=any(map(_USES_ANY.match, parameters)),
            siblings=sorted(siblings),
            imports=source.import_list(),
            sections=sections,
            uncalled=uncalled,
        )

    def _api_module(self) -> str:
        source = Source()
        api = source.instance(self._toolset.connection, package=Code("__package__"))
        about = "Where the API is, and how it authenticates."
        return _constants_module(about, {"API": api}, source)

    def _lookups_module(self) -> str:
        source = Source()
        constants = {
            name: source.literal(self._toolset.lookups[listing])
            for listing, name in self._lookups.items()
        }
        about = "The lists that turn a name into an id, and an id into a name."
        return _constants_module(about, constants, source)

    def _shapes_module(self) -> str:
        source = Source()
        designs = filter(None, (self._toolset.shapes[key] for key in self._shapes_used))
        by_name = {design.constant: design for design in designs}
        constants = {
            name: source.call(
                source.use("Shape"), **self._with_lookups(design.arguments)
            )
            for name, design in by_name.items()
        }
        siblings = (
            ["lookups"] if any("names" in d.arguments for d in by_name.values()) else []
        )
        about = "What the concise form of each result keeps."
        return _constants_module(about, constants, source, siblings)

    def _with_lookups(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: self._with_lookups(child) for key, child in value.items()}
        return (
            Code(f"lookups.{self._lookups[value]}")
            if isinstance(value, Listing)
            else value
        )

    def _lookup_names(self, listing: Listing) -> tuple[str, str]:
        """After the list's own name, which a change elsewhere in the spec leaves alone."""
        stem = self._toolset.stems[listing.operation]
        return stem.removeprefix(
            "list_"
        ).upper(), f"{stem}_by_{listing.id_field}".upper()


def _constants_module(
    about: str,
    constants: Mapping[Any, Code],
    source: Source,
    siblings: Sequence[str] = (),
) -> str:
    return render(
        "constants.py",
        about=about,
        siblings=siblings,
        imports=source.import_list(),
        constants=sorted(constants.items()),
    )
