"""The one place where a package on disk changes: wholly, or not at all.

A whole copy of the new package stands in for the folder while its generated files are
replaced, and then the folder returns. So it is the same folder, with the same files of
the user's, and nobody sees it half written. After a kill, the stand-in stays.
"""

import ctypes
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from toolc.diagnostics import Diagnostic, InputError, Place, refuse
from toolc.emit.project import PYPROJECT, SKILL, is_users_own
from toolc.emit.read import MANIFEST, digest, digest_of_file

_SHOWN = 10
_CACHE = "__pycache__"
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


class Changes(Struct, frozen=True):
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
    theirs = {name for name in files if is_users_own(package, name)}
    found = {
        name: digest_of_file(package / name)
        for name in sorted({*files, *filter(_is_inside, written)} - theirs)
        if os.path.isfile(os.path.join(package, name))
    }
    changed = [n for n in found if n in files and found[n] != digest(files[n])]
    removed = [name for name in found if name not in files]
    edited = [
        name
        for name in (*changed, *removed)
        if found[name] != written.get(name) and not (written and name == MANIFEST)
    ]
    added = sorted(files.keys() - found.keys() - theirs)
    return Changes(tuple(added), tuple(changed), tuple(removed), tuple(edited))


def write(
    package: Path, files: Mapping[str, str], changes: Changes, *, force: bool
) -> None:
    if changes.edited and not force:
        raise InputError(*(_edited(package / name) for name in changes.edited[:_SHOWN]))
    if not changes:
        return
    package = package.resolve()
    staging = _beside(package, "new")
    try:
        _stage(package, staging, files, changes)
        if package.exists():
            _swap(staging, package)
            _update(staging, package, changes)
            _rescue(staging, package)
        else:
            staging.rename(package)
    except OSError as error:
        message = f"The package cannot be written: {error.strerror or error}."
        next_step = "Choose another folder with --out, or mend this one."
        raise refuse("cannot-write", Place(str(package)), message, next_step) from None
    finally:
        recover(package)


@contextmanager
def turn(package: Path, *, create: bool = False) -> Iterator[None]:
    """Keeps other builds waiting, where the system can lock the package's parent folder."""
    parent = package.resolve().parent
    with ExitStack() as stack:
        # A folder that cannot be made is reported by the write.
        with suppress(OSError):
            if create:
                parent.mkdir(parents=True, exist_ok=True)
            if sys.platform != "win32":
                import fcntl

                stack.callback(os.close, held := os.open(parent, os.O_DIRECTORY))
                fcntl.flock(held, fcntl.LOCK_EX)
        yield


def recover(package: Path) -> None:
    """Tidies after a write, even one that was killed between its two renames."""
    package = package.resolve()
    aside = _beside(package, "old")
    if os.path.isdir(aside) and not package.exists():
        aside.rename(package)
    for leftover in (aside, _beside(package, "new")):
        shutil.rmtree(leftover, ignore_errors=True)


def _is_inside(name: str) -> bool:
    path = Path(name)
    return path.as_posix() == name and not path.anchor and ".." not in path.parts


def _stage(
    package: Path, staging: Path, files: Mapping[str, str], changes: Changes
) -> None:
    if package.exists():
        _mirror(package, staging)
    names = (*changes.added, *changes.changed, *changes.removed)
    holders = map(Path, set(map(os.path.dirname, names)))
    for folder in sorted({folder for it in holders for folder in (it, *it.parents)}):
        # Writing through a link would change the old package.
        if (staging / folder).is_symlink():
            (staging / folder).unlink()
            _mirror(package / folder, staging / folder)
        (staging / folder).mkdir(parents=True, exist_ok=True)
    for name in names:
        (path := staging / name).unlink(missing_ok=True)
        if name in files:
            path.write_bytes(files[name].encode())


def _update(folder: Path, stand_in: Path, changes: Changes) -> None:
    """Makes the folder equal to its stand-in and swaps it back, or returns it as it was."""
    ready = {n: _beside(folder / n, "new") for n in (*changes.added, *changes.changed)}
    try:
        for name, path in ready.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            _link(stand_in / name, path)
    except BaseException:
        for path in ready.values():
            with suppress(OSError):
                path.unlink()
        _swap(folder, stand_in)
        raise
    for name, path in ready.items():
        path.replace(folder / name)
    for name in changes.removed:
        (folder / name).unlink(missing_ok=True)
    # Python trusts bytecode if the source has the same size and second.
    for parent in {(folder / name).parent for name in (*ready, *changes.removed)}:
        shutil.rmtree(parent / _CACHE, ignore_errors=True)
    _swap(folder, stand_in)


def _rescue(stand_in: Path, package: Path) -> None:
    """Keeps what someone created in the package during the update."""
    for entry in stand_in.iterdir():
        if not os.path.lexists(package / entry.name):
            shutil.move(entry, package / entry.name)
        elif entry.is_dir() and not entry.is_symlink():
            _rescue(entry, package / entry.name)


def _mirror(folder: Path, to: Path) -> None:
    caches = shutil.ignore_patterns(_CACHE)
    shutil.copytree(folder, to, symlinks=True, ignore=caches, copy_function=_link)


def _link(file: str | Path, to: str | Path) -> None:
    try:
        os.link(file, to)
    except OSError:  # Another device, another owner, or no hard links here.
        shutil.copy2(file, to)


def _swap(staging: Path, package: Path) -> None:
    if not _exchange(staging, package):
        aside = package.rename(_beside(package, "old"))
        staging.rename(package)
        aside.rename(staging)


def _exchange(one: Path, other: Path) -> bool:
    """Swaps two folders in one step, if the system can, so that no kill falls between."""
    swap = sys.platform == "linux" and getattr(ctypes.CDLL(None), "renameat2", None)
    paths = (_AT_FDCWD, os.fsencode(one), _AT_FDCWD, os.fsencode(other))
    return swap(*paths, _RENAME_EXCHANGE) == 0 if swap else False


def _beside(package: Path, role: str) -> Path:
    return package.with_name(f".{package.name}.toolc-{role}")


def _edited(path: Path) -> Diagnostic:
    next_step = "Move your change to toolc.yaml or custom.py, then build with --force."
    if path.name in (PYPROJECT, SKILL):
        next_step = (
            "To keep your change, delete the line that says `Generated by toolc`. To drop"
            " it, build with --force."
        )
    return Diagnostic(
        "edited-file",
        Place(str(path)),
        "This file is not as toolc wrote it, so nothing was changed.",
        next_step,
    )
