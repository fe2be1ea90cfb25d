"""`toolc call`, `serve` and the like: each runs the package's own command line."""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

import click

from toolc.diagnostics import Place, refuse

_HELP = {
    "call": "Call one tool, and print what a model would read.",
    "schemas": "Print the tools' definitions for a provider.",
    "serve": "Serve the tools over MCP.",
    "login": "Sign in with OAuth, so that the tools act as you.",
    "logout": "Revoke and delete the tokens that `login` stored.",
}


def _passing_on(name: str) -> click.Command:
    @click.command(
        name,
        help=_HELP[name],
        add_help_option=False,
        context_settings={"ignore_unknown_options": True},
    )
    @click.argument("package", metavar="PKG")
    @click.argument("options", nargs=-1, type=click.UNPROCESSED)
    def command(package: str, options: Sequence[str]) -> None:
        _run(name, package, options)

    return command


COMMANDS = [_passing_on(name) for name in _HELP]


def _run(command: str, package: str, options: Sequence[str]) -> None:
    if not {"--help", "-h"}.isdisjoint((package, *options)):
        click.echo(_help(command))
        return
    module = import_package(Path(package))
    cli = importlib.import_module(f"{module.__name__}._runtime.cli")
    sys.exit(cli.main(module.Toolbox, [command, *options]))


def _help(command: str) -> str:
    """The package parses its own options, without click. This lays them out as click does."""
    from toolc.runtime.options import declare

    rows: list[tuple[str, str]] = []
    usage = ["PKG"]

    def add(name: str, metavar: str = "", help: str = "", **_: object) -> None:
        if name.startswith("-"):
            rows.append((f"{name} {metavar}".strip(), help))
        else:
            usage.append(metavar)

    declare(command, add)
    page = click.get_current_context().make_formatter()
    page.write_usage(f"toolc {command}", " ".join((*usage, "[OPTIONS]")))
    page.write_paragraph()
    with page.indentation():
        page.write_text(_HELP[command])
        page.write_paragraph()
        page.write_text("PKG is the folder that `toolc build` wrote.")
    with page.section("Options"):
        page.write_dl([*rows, ("--help", "Show this message and exit.")])
    return page.getvalue().rstrip()


def import_package(package: Path) -> ModuleType:
    """By its path, since an installed package may have the same name."""
    folder = package.resolve()
    # A copy may be called `json` or `v1.2`, and must still pass for a module of its own.
    name = folder.name.replace(".", "_").removesuffix("_tools") + "_tools"
    # Two builds of one API may be open at once.
    while name in sys.modules:
        name += "_"
    spec = importlib.util.spec_from_file_location(name, folder / "__init__.py")
    needed = ("__init__.py", "manifest.json", "_runtime/cli.py")
    if not (spec and spec.loader and all((folder / it).is_file() for it in needed)):
        raise refuse(
            "not-a-package",
            Place(str(package)),
            "This is not the folder of a generated package.",
            "First give the folder that `toolc build` wrote, such as generated/NAME_tools.",
        )
    # A reviewed package should not gain files by being tried.
    sys.dont_write_bytecode = True
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
