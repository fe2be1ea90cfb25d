"""`toolc build`."""

import atexit
import gc
import json
import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import argument, command, option

from toolc.cli.progress import progress
from toolc.diagnostics import InputError, by_code
from toolc.words import counted

if TYPE_CHECKING:
    from toolc.build import Build

_SELECTOR = "tag:NAME, path:/GLOB, method:NAME or operation:ID"
_MOST_NAMES = 10


@command()
@argument("spec")
@option("--name", help="The tools' prefix. Default: from the title.")
@option(
    "--out",
    type=Path,
    default="generated",
    show_default=True,
    help="Where NAME_tools/ goes.",
)
@option(
    "--traces",
    type=Path,
    multiple=True,
    help="Recorded calls, or a probe's findings: a file or folder.",
)
@option("--arazzo", type=Path, multiple=True, help="An Arazzo file of workflows.")
@option(
    "--overlay",
    "overlays",
    type=Path,
    multiple=True,
    help="An Overlay that mends the spec.",
)
@option("--config", type=Path, help="Default: toolc.yaml beside SPEC.")
@option("--advice", type=Path, help="Default: toolc.advice.yaml beside SPEC.")
@option("--include", multiple=True, help=f"Keep only {_SELECTOR}.")
@option("--exclude", multiple=True, help=f"Leave out {_SELECTOR}.")
@option(
    "--outside-refs",
    is_flag=True,
    help="Follow a $ref out of the spec's folder or origin.",
)
@option(
    "--check", is_flag=True, help="Write nothing; exit 1 if the output would change."
)
@option("--fresh", is_flag=True, help="Forget the earlier build's names.")
@option("--drop-traces", is_flag=True, help="Go on without the earlier build's traces.")
@option("--force", is_flag=True, help="Overwrite generated files that were edited.")
def build(**options: Any) -> None:
    """Compile a spec into a Python package of tools.

    SPEC is an OpenAPI or Swagger file, or its URL.
    """
    # A build makes millions of objects that live to its end; scanning them frees nothing.
    # Traces are the exception: they stream through, and memory must not grow with them.
    gc.set_threshold(200_000 if options["traces"] else 5_000_000, 50, 100)
    atexit.register(_leave_memory_to_the_system)
    from toolc import build as stages

    inputs = stages.Inputs(**options)
    with progress() as report:
        built = stages.build(inputs, report)
    _print_warnings(built)
    if inputs.check:
        _print_staleness(built)
        sys.exit(int(bool(built.changes)))
    _print_summary(built)


@command("config-schema")
def config_schema() -> None:
    """Print the JSON Schema of toolc.yaml, for an editor."""
    from toolc.config.validate import json_schema

    print(json.dumps(json_schema(), indent=2))


def _leave_memory_to_the_system() -> None:
    """At exit Python would free the caches, an object at a time. A frozen cycle stays."""
    ours = (it for name, it in sys.modules.items() if name.startswith("toolc."))
    cycle: list[object] = [vars(module).copy() for module in ours]
    cycle.append(cycle)
    gc.freeze()


def _print_warnings(built: "Build") -> None:
    for code, found in by_code(built.warnings).items():
        # A fault in the user's own config is theirs to mend, so each one is shown.
        shown = found if code.startswith(("advice", "config", "mined")) else found[:1]
        for warning in shown:
            print(f"warning: {warning}", file=sys.stderr)
        if len(found) > len(shown):
            print(f"  ({len(found) - 1} more of this kind)", file=sys.stderr)


def _print_summary(built: "Build") -> None:
    summary, package = built.summary, shlex.quote(str(built.package))
    mined = built.toolset.mined
    left_out = (
        f", {summary.excluded} with no tool of their own" if summary.excluded else ""
    )
    rows = {
        "operations": f"{summary.operations:,}{left_out}",
        "traces": f"{mined.calls:,} calls in {counted(mined.episodes, 'episode')};"
        f" {sum(mined.unmatched.values()):,} more match no operation",
        "probe": _probed(built),
        "tools": f"{summary.tools:,}, of which {summary.visible} are visible",
        "workflows": f"{summary.workflows:,}",
        "removed": _some(built.gone),
        "tokens": f"about {summary.tokens_after:,} for the visible tools,"
        f" against {summary.tokens_before:,} for a tool an operation",
        "unsure": summary.unsure,
        "warnings": f"{len(built.warnings):,}",
    }
    if not (mined.calls or mined.unmatched):
        del rows["traces"]
    print(f"{'Built' if built.changes else 'Already up to date:'} {built.package}")
    for label, value in rows.items():
        if value:
            print(f"  {label:<11}{value}")
    print(f"Next: read {built.package / 'REPORT.md'}, then")
    if not built.toolset.observed.probed:
        print(f"  toolc probe {package} --base-url URL --record probe.jsonl")
    print(f"  toolc schemas {package} --target anthropic")
    print(f"  toolc serve {package}")
    _print_client_entry(built)


def _print_client_entry(built: "Build") -> None:
    from toolc.emit.project import PYPROJECT, is_users_own
    from toolc.runtime.mcp.entry import base_url_variable, needed_variables, through_uvx
    from toolc.runtime.mcp.limits import server_name

    api, folder = built.toolset.connection, built.package.absolute()
    variables = needed_variables(api) | base_url_variable(api)
    advice = "" if all(variables.values()) else " (fill in the values that you need)"
    command, arguments = through_uvx(api, str(folder))
    # A desktop client has not the shell's PATH. The user's own project may have no command.
    if (uvx := shutil.which(command)) and not is_users_own(folder, PYPROJECT):
        command = str(Path(uvx).absolute())
    else:
        command, arguments = sys.executable, ["-m", folder.name, "serve"]
        variables["PYTHONPATH"] = str(folder.parent)
    listed = [tool.draft.name for tool in built.toolset.tools if tool.visible]
    listed += (it.definition["name"] for it in built.toolset.builtins)
    name = server_name(api.name, listed)
    start = json.dumps({"command": command, "args": arguments})[1:-1]
    environment = f',\n    "env": {json.dumps(variables)}' if variables else ""
    print(f"For an MCP client's config{advice}:")
    print(f'  {{"mcpServers": {{"{name}": {{\n    {start}{environment}}}}}}}')


def _probed(built: "Build") -> str:
    observed = built.toolset.observed
    differ = sum(source == "probe" for _, source, _ in observed.corrections())
    asked = counted(len(observed.probed or ()), "read")
    return f"{asked}, {differ:,} unlike the spec" if observed.probed else ""


def _print_staleness(built: "Build") -> None:
    changes = built.changes
    if not changes:
        print(f"{built.package} is up to date.")
        return
    print(f"{built.package} is out of date. Build again without --check.\n")
    if (built.package / "manifest.json").exists():
        from toolc.review.comment import comment
        from toolc.review.diff import diff
        from toolc.review.snapshot import Snapshot, refusing_damage

        # A package with a lost or damaged schema file is told of below, by the file's name.
        with suppress(InputError), refusing_damage(built.package):
            old, new = Snapshot.of_folder(built.package), Snapshot.of_files(built.files)
            print(comment(diff(old, new)), end="\n\n")
    kinds = {
        "added": changes.added,
        "changed": changes.changed,
        "removed": changes.removed,
        "edited by hand": changes.edited,
    }
    for kind, names in kinds.items():
        if names:
            print(f"Files {kind}: {_some(names)}")


def _some(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {rest} more" if rest > 0 else "")
