"""The `toolc` command."""

import io
import os
import re
import sys
from typing import Any

import click

from toolc import __version__
from toolc.cli import advise, build, evaluate, explain, packages, probe, review
from toolc.diagnostics import InputError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            # click would exit 1, which here means a finding.
            sys.exit(130)


app = _Commands(
    help="Compile an HTTP API into the small set of tools that an AI agent can use well.",
    commands=[
        build.build,
        probe.probe,
        *packages.COMMANDS,
        review.diff,
        review.check,
        explain.explain,
        advise.advise,
        evaluate.evaluate,
        build.config_schema,
    ],
)
click.version_option(__version__, message="toolc %(version)s")(app)


def _from_home(argument: str) -> str:
    """A client's config has no shell to expand `~/`, and no shell does so in `--out=~/`."""
    return re.sub(
        r"^(--[\w-]+=)?~(?=/|$)",
        lambda it: (it[1] or "") + os.path.expanduser("~"),
        argument,
    )


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A spec's names may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.argv[1:] = map(_from_home, sys.argv[1:])
    try:
        app(prog_name="toolc")
    except InputError as error:
        for diagnostic in error.diagnostics:
            print(f"error: {diagnostic}", file=sys.stderr)
        sys.exit(2)
