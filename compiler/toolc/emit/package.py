"""A Toolset as the files of its package, in memory."""

from collections.abc import Iterator, Mapping, Sequence

from toolc.design.arguments.folding import Json
from toolc.design.model import Tool, Toolset
from toolc.design.names.locked import Locked
from toolc.diagnostics import Diagnostic
from toolc.emit import manifest
from toolc.emit.addresses import assign_addresses
from toolc.emit.facts import FACTS, format_facts
from toolc.emit.formatting import format_json, format_python
from toolc.emit.modules import Modules
from toolc.emit.project import project_files
from toolc.emit.read import MANIFEST
from toolc.emit.report import report
from toolc.emit.results import RESULTS, results
from toolc.emit.stamp import runtime_files
from toolc.emit.summary import Summary
from toolc.emit.templates import render
from toolc.observed.findings import FINDINGS, format_findings
from toolc.observed.reads import READS, format_reads
from toolc.runtime.providers.dialects import TARGETS, project


def emit(
    toolset: Toolset,
    locked: Locked,
    summary: Summary,
    warnings: Sequence[Diagnostic],
    advice: Json | None = None,
) -> dict[str, str]:
    addresses = assign_addresses(toolset, locked)
    modules = Modules(toolset, addresses)
    package = format_python(dict(modules.files()))
    package.update(_schemas(toolset, modules.by_module))
    package.update(project_files(toolset))
    package[".gitattributes"] = render("gitattributes")
    package[FACTS] = format_facts(summary.facts)
    package[RESULTS] = format_json(results(toolset.api))
    package[READS] = format_reads(toolset.observed.reads)
    if toolset.observed.probed:
        package[FINDINGS] = format_findings(toolset.observed.probed)
    package["REPORT.md"] = report(toolset, summary, warnings, advice)
    decided = manifest.manifest(toolset, locked, addresses, package)
    decided |= {"advice": advice} if advice else {}
    return {**package, **runtime_files(), MANIFEST: format_json(decided)}


def _schemas(
    toolset: Toolset, by_module: Mapping[str, Sequence[Tool]]
) -> Iterator[tuple[str, str]]:
    strict = toolset.connection.anthropic_strict
    for target in TARGETS:
        ready = project(toolset.surface, target, strict=strict)
        yield f"schemas/{target}.json", format_json(ready)
    stores = {
        m: {t.name: t.definition for t in tools} for m, tools in by_module.items()
    }
    if toolset.builtins:
        stores[manifest.BUILTIN_MODULE] = {
            t.definition["name"]: t.definition for t in toolset.builtins
        }
    stores["_definitions"] = dict(toolset.definitions)
    for module, store in stores.items():
        yield f"schemas/full/{module}.json", format_json(store)
