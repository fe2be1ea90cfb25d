"""The copy of the runtime in a package, and the stamp by which it is known.

The manifest holds one digest, that of `_runtime/digests.txt`, which lists each file's own.
So an upgrade changes two lines outside `_runtime/`, and an edit is still told by file.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from toolc import __version__
from toolc.emit.read import digest, digest_of_file

FOLDER = "_runtime/"
DIGESTS = f"{FOLDER}digests.txt"


@cache
def runtime_files() -> Mapping[str, str]:
    """By their paths in a package."""
    sources = dict(sorted(_sources(files("toolc.runtime"), FOLDER)))
    listed = "".join(f"{digest(text)}  {path}\n" for path, text in sources.items())
    return sources | {DIGESTS: listed}


def stamp() -> dict[str, str]:
    return {"version": __version__, "digest": digest(runtime_files()[DIGESTS])}


def written_digests(package: Path, manifest: Mapping[str, Any]) -> dict[str, str]:
    """Of each file as toolc wrote it. A list that was itself edited vouches for none."""
    written = dict(manifest.get("files", {}))
    if "runtime" in manifest:
        path, written[DIGESTS] = package / DIGESTS, manifest["runtime"]["digest"]
        if path.is_file() and digest_of_file(path) == written[DIGESTS]:
            rows = (
                line.split("  ") for line in path.read_text("utf-8-sig").splitlines()
            )
            written |= {name: its_digest for its_digest, name in rows}
    return written


def _sources(folder: Traversable, path: str) -> Iterator[tuple[str, str]]:
    for entry in folder.iterdir():
        if entry.name.endswith(".py"):
            yield path + entry.name, entry.read_text("utf-8")
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _sources(entry, f"{path}{entry.name}/")
