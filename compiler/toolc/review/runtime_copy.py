"""Whether a package's `_runtime/` is what toolc wrote, and what it would write today."""

from collections.abc import Iterator
from pathlib import Path

from toolc.design.arguments.folding import Json
from toolc.emit.read import digest_of_file
from toolc.emit.stamp import DIGESTS, FOLDER, stamp, written_digests
from toolc.review.audit import Finding, some


def check_runtime(package: Path, manifest: Json) -> Iterator[Finding]:
    everything = written_digests(package, manifest)
    written = {name: it for name, it in everything.items() if name.startswith(FOLDER)}
    found = {
        path.relative_to(package).as_posix(): digest_of_file(path)
        for path in (package / FOLDER).rglob("*")
        if path.is_file() and (path.suffix == ".py" or path == package / DIGESTS)
    }
    edited = sorted({name for name, _ in written.items() ^ found.items()})
    if edited:
        yield Finding(
            "runtime-edited",
            FOLDER,
            f"It is not as toolc wrote it: see {some([DIGESTS] if DIGESTS in edited else edited)}."
            " Read the change, since review tools hide this folder. Then take it out, or"
            " build with --force, which restores toolc's own files.",
        )
    ours, theirs = stamp(), manifest.get("runtime")
    if theirs != ours:
        was = _named(theirs) if theirs else "toolc 0.1.0"
        yield Finding(
            "runtime-outdated",
            FOLDER,
            f"It was copied from {was}, and this is {_named(ours)}. Build the package"
            " again, with the version of toolc that you mean to use.",
        )


def _named(it: Json) -> str:
    return f"toolc {it['version']} ({it['digest']})"
