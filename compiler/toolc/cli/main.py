"""The `toolc` command."""

import io
import sys

import typer

from toolc.cli import build, evaluate, explain, packages, review
from toolc.diagnostics import InputError

app = typer.Typer(
    help="Compile an HTTP API into the small set of tools that an AI agent can use well.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("build")(build.build)
for name, command in packages.COMMANDS.items():
    app.command(name, context_settings=packages.PASS_ON, add_help_option=False)(command)
app.command("diff")(review.diff)
app.command("check")(review.check)
app.command("explain")(explain.explain)
app.command("eval")(evaluate.evaluate)
app.command("config-schema")(build.config_schema)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A spec's names may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="toolc")
    except InputError as error:
        for diagnostic in error.diagnostics:
            print(f"error: {diagnostic}", file=sys.stderr)
        sys.exit(2)
