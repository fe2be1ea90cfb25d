"""Has the first release, taken from git history, make what its users now have."""

import compileall
import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.data import ROOT
from tests.support.depot import run
from tests.support.scripted import line, write_lines

RELEASE = "366acef"


@dataclass
class Release:
    """Its source tree, with a user's project in `shop/`."""

    folder: Path

    @property
    def package(self):
        return self.folder / "shop/generated/shop_tools"

    def programs(self, page):
        text = (self.folder / "docs" / page).read_text()
        return re.findall(r"```python\n(.*?)```", text, re.DOTALL)

    def rebuild(self, out):
        """A copy of the shop's package, built again by today's code."""
        package, shop = out / "shop_tools", self.folder / "shop"
        shutil.copytree(self.package, package)
        inputs = shop / "openapi.yaml", "--traces", shop / "calls.jsonl"
        ran = run("build", *inputs, "--out", out)
        assert ran.code == 0, ran.err
        compileall.compile_dir(package, quiet=1)
        return package


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    made = Release(tmp_path_factory.mktemp("release"))
    unpack(made.folder)
    shop = shutil.copytree(Path(__file__).with_name("shop"), made.folder / "shop")
    write_lines(shop / "calls.jsonl", _scripted_calls())
    program = (
        "import toolc.cli.main as cli;"
        f"assert cli.__file__.startswith({str(made.folder)!r}); cli.main()"
    )
    subprocess.run(
        [
            sys.executable,
            "-c",
            program,
            "build",
            "openapi.yaml",
            "--traces=calls.jsonl",
        ],
        cwd=shop,
        env=os.environ | {"PYTHONPATH": str(made.folder / "compiler")},
        check=True,
    )
    (made.package / "custom.py").write_text(made.programs("runtime.md")[2])
    compileall.compile_dir(made.package, quiet=1)
    return made


@pytest.fixture(scope="session")
def rebuilt(release, tmp_path_factory):
    return release.rebuild(tmp_path_factory.mktemp("rebuilt"))


@pytest.fixture(params=["as it is", "rebuilt"])
def package(request, release):
    if request.param == "rebuilt":
        return request.getfixturevalue("rebuilt")
    return release.package


def unpack(folder):
    git = ["git", "-C", ROOT]
    present = [*git, "cat-file", "-e", f"{RELEASE}^{{commit}}"]
    if not shutil.which("git") or subprocess.run(present, check=False).returncode:
        pytest.skip(f"needs the commit {RELEASE}, which only a full clone has")
    parts = "compiler", "templates", "docs", "specs", "generated"
    packed = subprocess.check_output([*git, "archive", RELEASE, *parts])
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder, filter="data")
    (folder / "templates").rename(folder / "compiler/toolc/templates")


def _scripted_calls():
    for n in range(1, 7):
        order = f"GET /v1/orders/{7000 + n}"
        yield line(order, {"number": 7000 + n, "title": f"Crate {n}"}, episode=n)
        for part in ("notes", "parcels", "refunds"):
            yield line(f"{order}/{part}", [{"id": n, "name": part}], episode=n)
