"""`toolc call`, `schemas` and `serve`: each runs the package's own command line."""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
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

        print(
            f"`toolc {command} PKG ...` runs this in the package whose folder is PKG.\n"
        )
        parser("python -m NAME_tools").parse_args([command, "--help"])
    module = _imported(package)
    cli = importlib.import_module(f"{module.__name__}._runtime.cli")
    raise typer.Exit(cli.main(module.Toolbox, [command, *options]))


def _imported(package: str) -> ModuleType:
    """By its path, since an installed package may have the same name."""
    folder = Path(package).resolve()
    # A copy may be called `json` or `v1.2`, and must still pass for a module of its own.
    name = folder.name.replace(".", "_").removesuffix("_tools") + "_tools"
    spec = importlib.util.spec_from_file_location(name, folder / "__init__.py")
    needed = ("__init__.py", "manifest.json", "_runtime/cli.py")
    if not (spec and spec.loader and all((folder / it).is_file() for it in needed)):
        raise refuse(
            "not-a-package",
            Place(package),
            "This is not the folder of a generated package.",
            "First give the folder that `toolc build` wrote, such as generated/NAME_tools.",
        )
    # A reviewed package should not gain files by being tried.
    sys.dont_write_bytecode = True
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
