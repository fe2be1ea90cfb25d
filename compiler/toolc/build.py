"""The stages of a build, in order."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from toolc.config.advice import Advice, load_advice
from toolc.config.inject import with_every_spelling
from toolc.config.load import (
    ADVICE_NAMES,
    Settings,
    find_config,
    load_settings,
    with_annotations,
    within_selection,
)
from toolc.config.model import MinedConfig
from toolc.design.arguments.folding import Json
from toolc.design.guards import slipped_exclusions, slipped_injections, slipped_masks
from toolc.design.model import Toolset
from toolc.design.names.locked import read_locked
from toolc.design.names.shifted_ids import shifted_ids
from toolc.design.names.tools import api_name
from toolc.design.operations import NamedOperations
from toolc.design.toolset import design
from toolc.diagnostics import LOST_GUARD, Diagnostic, InputError, Place, refuse
from toolc.emit.advice import advice_record
from toolc.emit.package import emit
from toolc.emit.read import MANIFEST, read_manifest
from toolc.emit.stamp import written_digests
from toolc.emit.summary import Summary, summarise
from toolc.emit.write import Changes, compare, recover, turn, write
from toolc.facts.decide import decide
from toolc.facts.model import Api
from toolc.facts.overrides import with_overrides
from toolc.frozen import replace
from toolc.observed.apply import with_findings, without_ignored
from toolc.observed.findings import FINDINGS
from toolc.observed.model import observations
from toolc.openapi.read import read_api
from toolc.openapi.select import Selector, select
from toolc.words import snake
from toolc.workflows.combine import combine_lookups, combine_workflows
from toolc.workflows.declared.links import linked_workflows
from toolc.workflows.declared.lookups import configured_lookups
from toolc.workflows.declared.read import declared_workflows
from toolc.workflows.inferred.contexts import infer_contexts
from toolc.workflows.inferred.lookups import infer_lookups
from toolc.workflows.mined.findings import Mined
from toolc.workflows.model import Workflow
from toolc.workflows.observed import unmet_steps, with_seen_keys, without_dead_steps

Progress = Callable[[str], None]
_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")


class Inputs(Struct, frozen=True):
    spec: str
    name: str | None = None
    out: Path = Path("generated")
    traces: Sequence[Path] = ()
    arazzo: Sequence[Path] = ()
    overlays: Sequence[Path] = ()
    config: Path | None = None
    advice: Path | Advice | None = None
    """By default, the toolc.advice.yaml beside the spec."""
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    outside_refs: bool = False
    fresh: bool = False
    """Forget the earlier build's names."""
    drop_traces: bool = False
    """Go on with no traces, though the earlier build had some."""
    force: bool = False
    """Overwrite generated files that were edited."""
    check: bool = False
    """Leave the disk as it is."""


class Build(Struct, frozen=True):
    package: Path
    files: Mapping[str, str]
    changes: Changes
    toolset: Toolset
    summary: Summary
    warnings: tuple[Diagnostic, ...]
    gone: tuple[str, ...]
    """The earlier build's tools that can no longer be called."""
    advice: Advice | None
    """What held of it."""


def build(inputs: Inputs, progress: Progress = lambda stage: None) -> Build:
    """Compiles a package and writes it. Raises InputError, leaving the old one whole."""
    progress("Reading the spec")
    spec, settings = _read_spec(inputs)
    while (built := _attempt(inputs, spec, settings, progress)) is None:
        progress("Starting again after another build")
    return built


def _attempt(
    inputs: Inputs, spec: Api, settings: Settings, progress: Progress
) -> Build | None:
    """None if another build wrote the package meanwhile, since its names must be kept."""
    name = _name(inputs, settings, spec)
    package = inputs.out / f"{name}_tools"
    with turn(package):
        earlier, started_from = _earlier_manifest(package, inputs), _version(package)
    kept = {} if inputs.fresh else earlier
    if kept and kept["name"] != name:
        raise _prefix_changed(package, kept["name"], name)
    arazzo, unread = _arazzo_workflows([*settings.arazzo, *inputs.arazzo], spec)
    locked = read_locked(kept, spec)
    if shifted := list(shifted_ids(locked, spec, settings, arazzo)):
        raise InputError(*shifted)

    def name_tools(settings: Settings) -> NamedOperations:
        names = [*settings.config.workflows, *(workflow.name for workflow in arazzo)]
        return NamedOperations(spec, name, settings, locked, names)

    def design_tools(settings: Settings) -> Toolset:
        named, skipped = name_tools(settings), list(unread)
        api = with_overrides(spec, named.entries)
        observed = observations(api, inputs.spec, inputs.traces, progress)
        api = with_findings(api, observed)
        declared = [*declared_workflows(api, settings.config, settings.place), *arazzo]
        api = without_ignored(api, settings.config.inject)

        mined = _mine(inputs, settings, api, kept, progress)
        if not (inputs.fresh or inputs.drop_traces):
            if "traces" in earlier and not mined.episodes:
                raise _traces_left_out(package, inputs)
            if FINDINGS in earlier.get("files", ()) and observed.probed is None:
                raise _findings_left_out(package)
        progress("Designing the tools")
        workflows = combine_workflows(
            api,
            declared,
            linked_workflows(api, skipped.append),
            mined,
            without_dead_steps(api, infer_contexts(api)),
            settings.config.mined,
        )
        lookups = combine_lookups(
            configured_lookups(api, named.configs, settings),
            mined.lookups,
            infer_lookups(api),
        )
        lookups = with_seen_keys(api, observed, lookups)
        toolset = design(api, named, settings, workflows, lookups, mined)
        if settings.advised:
            from toolc.advice.guards import Guards

            skipped += Guards(api, named, settings).faults(declared, toolset.tools)
        warnings = (
            *settings.warnings,
            *toolset.warnings,
            *skipped,
            *observed.warnings,
            *unmet_steps(api, declared),
            *mined.warnings,
            *api.warnings,
            *slipped_exclusions(
                kept, toolset, {*inputs.exclude, *settings.config.exclude}
            ),
            *slipped_injections(kept, toolset, settings),
            *slipped_masks(kept, toolset, settings),
        )
        return replace(toolset, warnings=warnings, observed=observed)

    if advice := _advice(inputs):
        from toolc.advice.names import without_shifted_ids
        from toolc.advice.settle import settle

        meanings = kept.get("advice", {}).get("meanings", {})
        advice = without_shifted_ids(advice, spec, locked, meanings)
        toolset, advice = settle(advice, settings, spec, name_tools, design_tools)
    else:
        toolset = design_tools(settings)

    progress("Generating code")
    warnings = (*(advice.skipped if advice else ()), *toolset.warnings)
    if lost := [warning for warning in warnings if warning.code == LOST_GUARD]:
        raise InputError(*lost)
    summary = summarise(toolset)
    advised = advice_record(advice, toolset, kept) if advice else None
    files = emit(toolset, locked, summary, warnings, advised)
    with turn(package, create=not inputs.check):
        if not inputs.check:
            recover(package)
        if _version(package) != started_from:
            return None
        changes = compare(package, files, written_digests(package, earlier))
        if not inputs.check:
            progress("Writing")
            write(package, files, changes, force=inputs.force)
    gone = _gone(earlier, toolset)
    return Build(package, files, changes, toolset, summary, warnings, gone, advice)


def _read_spec(inputs: Inputs) -> tuple[Api, Settings]:
    settings = load_settings(inputs.config or find_config(inputs.spec))
    api = read_api(
        inputs.spec,
        overlays=inputs.overlays,
        outside_refs=inputs.outside_refs,
        server_variables=settings.config.server_variables,
        security_schemes=settings.security_schemes,
    )
    settings = with_every_spelling(with_annotations(settings, api), api)

    def selectors(
        key: str, flags: Sequence[str], entries: Sequence[str]
    ) -> list[Selector]:
        return [
            *(Selector(text, Place(f"--{key}")) for text in flags),
            *(Selector(text, settings.place(key, n)) for n, text in enumerate(entries)),
        ]

    include = selectors("include", inputs.include, settings.config.include)
    exclude = selectors("exclude", inputs.exclude, settings.config.exclude)
    selected = select(api, include, exclude)
    return decide(selected), within_selection(settings, api, selected)


def _advice(inputs: Inputs) -> Advice | None:
    given = inputs.advice or find_config(inputs.spec, ADVICE_NAMES)
    return load_advice(given) if isinstance(given, Path) else given


def _name(inputs: Inputs, settings: Settings, api: Api) -> str:
    given = settings.config.name if inputs.name is None else inputs.name
    if given is None:
        return api_name(api.title)
    name = snake(given.lower())
    if not _NAME.fullmatch(name):
        raise refuse(
            "invalid-name",
            settings.place("name") if inputs.name is None else Place("--name"),
            f"{given!r} cannot start the names of a package and its tools.",
            "Use up to 32 letters, digits and underscores, a letter first.",
        )
    return name


def _earlier_manifest(package: Path, inputs: Inputs) -> Json:
    if not inputs.check:
        recover(package)
    try:
        return read_manifest(package) or {}
    except InputError:
        if inputs.fresh and inputs.force:
            return {}
        raise


def _version(package: Path) -> bytes | None:
    try:
        return (package / MANIFEST).read_bytes()
    except OSError:
        return None


def _prefix_changed(package: Path, old: str, new: str) -> InputError:
    return refuse(
        "prefix-changed",
        Place(str(package / MANIFEST)),
        f"This package was built as {old!r}, and a rebuild keeps its tools' names.",
        f"Build with --fresh to name them {new}_*. Callers must then use the new names.",
    )


def _traces_left_out(package: Path, inputs: Inputs) -> InputError:
    now = (
        "Those given now hold no call of this API"
        if inputs.traces
        else "None are given"
    )
    return refuse(
        "traces-left-out",
        Place(str(package / MANIFEST)),
        f"This package was built with traces. {now}, so it would lose what they taught.",
        "Give the same --traces again, or go on without them with --drop-traces.",
    )


def _findings_left_out(package: Path) -> InputError:
    return refuse(
        "traces-left-out",
        Place(str(package / MANIFEST)),
        "This package was built with a probe's findings. None are given, so it would"
        " lose what they taught.",
        f"Give --traces {package / FINDINGS}, or go on without them with --drop-traces.",
    )


def _gone(earlier: Json, toolset: Toolset) -> tuple[str, ...]:
    callable = {n for tool in toolset.tools for n in (tool.name, *tool.draft.aliases)}
    before = (t["name"] for t in earlier.get("tools", ()) if t["origin"] != "builtin")
    return tuple(name for name in before if name not in callable)


def _arazzo_workflows(
    paths: Sequence[Path], api: Api
) -> tuple[list[Workflow], list[Diagnostic]]:
    workflows: list[Workflow] = []
    skipped: list[Diagnostic] = []
    for path in {path.resolve(): path for path in paths}.values():
        from toolc.workflows.declared.arazzo.read import read_arazzo

        compiled, diagnostics = read_arazzo(path, api)
        workflows += compiled
        skipped += diagnostics
    return workflows, skipped


def _mine(
    inputs: Inputs, settings: Settings, api: Api, earlier: Json, progress: Progress
) -> Mined:
    # With no traces, mining still tells which of the config's verdicts have no subject.
    if not inputs.traces and settings.config.mined == MinedConfig():
        return Mined()
    # It brings networkx, which a build from the spec alone need not wait for.
    from toolc.workflows.mined.mine import mine

    progress("Reading traces")
    return mine(
        api,
        inputs.traces,
        settings.config,
        lambda n: progress(f"Reading traces: {n:,} calls"),
        settings.place,
        () if inputs.drop_traces else earlier.get("traces", {}).get("mined", ()),
    )
