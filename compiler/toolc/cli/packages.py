"""`toolc call`, `schemas` and `serve`: each runs the package's own command line."""

import importlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from toolc.diagnostics import Place, refuse

PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}
Package = Annotated[
    str, typer.Argument(metavar="PKG", help="A generated package's folder.")
]


def call(context: typer.Context, package: Package) -> None:
    """Call one tool, and print what a model would read."""
    _run("call", package, context.args)


def schemas(context: typer.Context, package: Package) -> None:
    """Print the tools' definitions for a provider."""
    _run("schemas", package, context.args)


def serve(context: typer.Context, package: Package) -> None:
    """Serve the tools over MCP."""
    _run("serve", package, context.args)


COMMANDS = {"call": call, "schemas": schemas, "serve": serve}


def _run(command: str, package: str, options: list[str]) -> None:
    if package in ("--help", "-h"):
        from toolc.runtime.cli import parser

        parser("toolc").parse_args([command, "--help"])
    folder = Path(package).resolve()
    if not (folder / "_runtime").is_dir() or not folder.name.isidentifier():
        raise refuse(
            "not-a-package",
            Place(package),
            "This is not the folder of a generated package.",
            "Give the folder that `toolc build` wrote, such as generated/NAME_tools.",
        )
    # Last, so that a neighbouring folder cannot stand in for an installed module.
    sys.path.append(str(folder.parent))
    # A reviewed package should not gain files by being tried.
    sys.dont_write_bytecode = True
    module = importlib.import_module(folder.name)
    cli = importlib.import_module(f"{folder.name}._runtime.cli")
    raise typer.Exit(cli.main(module.Toolbox, [command, *options]))
