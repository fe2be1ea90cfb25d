"""The one layout of generated Python and JSON."""

import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from ruff import find_ruff_bin  # type: ignore[import-untyped]

# Isolated, so that the output does not depend on the settings of whoever builds it.
_RUFF_FORMAT = ("format", "--isolated", "--no-cache", "--quiet")


def format_python(files: Mapping[str, str]) -> dict[str, str]:
    with tempfile.TemporaryDirectory(prefix="toolc-") as scratch:
        # Numbered, as ruff would skip a folder or a file with some names.
        paths = {name: Path(scratch, f"{n}.py") for n, name in enumerate(files)}
        for name, path in paths.items():
            path.write_bytes(files[name].encode())
        command = [find_ruff_bin(), *_RUFF_FORMAT, "--no-respect-gitignore", "."]
        subprocess.run(command, cwd=scratch, check=True)
        return {name: path.read_bytes().decode() for name, path in paths.items()}


def format_json(value: Any) -> str:
    return (msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n").decode()
