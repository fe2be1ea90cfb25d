"""The one place where a package on disk changes: wholly, or not at all."""

import ctypes
import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from toolc.diagnostics import Diagnostic, InputError, Place, refuse
from toolc.emit.read import MANIFEST, digest, digest_of_file

_SHOWN = 10
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@dataclass(frozen=True)
class Changes:
    added: tuple[str, ...]
    changed: tuple[str, ...]
    removed: tuple[str, ...]
    edited: tuple[str, ...]
    """Those of the changed and removed that hold something toolc did not write."""

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)


def compare(
    package: Path, files: Mapping[str, str], written: Mapping[str, str]
) -> Changes:
    """`written` is the digest of each file as the earlier build wrote it."""
    on_disk = {
        path.relative_to(package).as_posix(): path
        for path in package.rglob("*")
        if path.is_file()
    }
    found = {
        name: digest_of_file(path)
        for name, path in sorted(on_disk.items())
        if name in files or name in written
    }
    changed = [n for n in found if n in files and found[n] != digest(files[n])]
    removed = [name for name in found if name not in files]
    edited = [
        name
        for name in (*changed, *removed)
        if found[name] != written.get(name) and not (written and name == MANIFEST)
    ]
    added = sorted(files.keys() - found.keys())
    return Changes(tuple(added), tuple(changed), tuple(removed), tuple(edited))


def write(
    package: Path, files: Mapping[str, str], changes: Changes, *, force: bool
) -> None:
    if changes.edited and not force:
        raise InputError(*(_edited(package / name) for name in changes.edited[:_SHOWN]))
    if not changes:
        return
    package = package.resolve()
    staging, aside = _beside(package, "new"), _beside(package, "old")
    try:
        _stage(package, staging, files, changes)
        if not _exchange(staging, package):
            if package.exists():
                package.rename(aside)
            staging.rename(package)
    except OSError as error:
        message = f"The package cannot be written: {error.strerror or error}."
        next_step = "Choose another folder with --out, or mend this one."
        raise refuse("cannot-write", Place(str(package)), message, next_step) from None
    finally:
        recover(package)


def recover(package: Path) -> None:
    """Tidies after a write, even one that was killed between its two renames."""
    package = package.resolve()
    aside = _beside(package, "old")
    if os.path.isdir(aside) and not package.exists():
        aside.rename(package)
    for leftover in (aside, _beside(package, "new")):
        shutil.rmtree(leftover, ignore_errors=True)


def _stage(
    package: Path, staging: Path, files: Mapping[str, str], changes: Changes
) -> None:
    if package.exists():
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(package, staging, symlinks=True, ignore=caches)
    for name in (*changes.removed, *changes.changed):
        (staging / name).unlink()
    for folder in {os.path.dirname(name) for name in changes.added}:
        (staging / folder).mkdir(parents=True, exist_ok=True)
    for name in (*changes.added, *changes.changed):
        (staging / name).write_bytes(files[name].encode())


def _exchange(one: Path, other: Path) -> bool:
    """Swaps two folders in one step, if the system can, so that no kill falls between."""
    swap = sys.platform == "linux" and getattr(ctypes.CDLL(None), "renameat2", None)
    paths = (_AT_FDCWD, os.fsencode(one), _AT_FDCWD, os.fsencode(other))
    return swap(*paths, _RENAME_EXCHANGE) == 0 if swap else False


def _beside(package: Path, role: str) -> Path:
    return package.with_name(f".{package.name}.toolc-{role}")


def _edited(path: Path) -> Diagnostic:
    return Diagnostic(
        "edited-file",
        Place(str(path)),
        "This file is not as toolc wrote it, so nothing was changed.",
        "Move your change to toolc.yaml or custom.py, then build with --force.",
    )
