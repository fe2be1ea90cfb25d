"""Outside data for tests and benchmarks. None of it is kept in the repository."""

import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / ".cache"


def shared(relative):
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/{relative}, which is not part of the repository")
    return path


def archive(relative):
    """The folder that an archive in ../shared unpacks to: `data/traces.tar.xz`."""
    source = shared(relative)
    target = CACHE / "shared" / relative.removesuffix(".tar.xz")
    return target if target.exists() else _unpack(source, target)


def npm(package, *, fetch=False):
    """An npm package's files. Benchmarks fetch it; tests use it only if they have."""
    target = CACHE / "npm" / package.replace("/", "-")
    if not target.exists():
        if not fetch:
            pytest.skip(f"needs the npm package {package}, which `make bench` fetches")
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(["npm", "pack", "-s", package], cwd=scratch, check=True)
            _unpack(next(Path(scratch).glob("*.tgz")), target)
    return target / "package"


def _unpack(source, target):
    # Unpacked aside and renamed, since parallel test workers may ask at once.
    target.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(dir=target.parent))
    with tarfile.open(source) as packed:
        packed.extractall(staging, filter="data")
    try:
        staging.rename(target)
    except OSError:
        shutil.rmtree(staging)
    return target
