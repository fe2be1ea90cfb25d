"""The copied runtime: its stamp, an upgrade, and what `toolc check` says of it."""

import json
import shutil
import subprocess
import tomllib
from difflib import ndiff

import pytest

from tests.support.data import ROOT
from tests.support.depot import Depot, run
from toolc.emit import package as emitting
from toolc.emit import stamp


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return Depot(tmp_path_factory.mktemp("depot")).build()


@pytest.fixture
def package(built, depot):
    return shutil.copytree(built.path, depot.package)


def findings(package):
    found = json.loads(run("check", package, "--json").out)["findings"]
    return {it["code"]: it["message"] for it in found if it["tool"] == "_runtime/"}


@pytest.fixture
def upgrade(monkeypatch):
    """Call it to have a toolc whose runtime has lost a file, and changed all others."""
    sources = dict(stamp._sources(stamp.files("toolc.runtime"), "_runtime/"))
    newer = {name: f"{text}# Newer.\n" for name, text in sources.items()}
    del newer["_runtime/tokens.py"]

    def upgrade():
        monkeypatch.setattr(stamp, "_sources", lambda *_: newer.items())
        emitting.runtime_files.cache_clear()

    yield upgrade
    emitting.runtime_files.cache_clear()


def test_the_stamp_has_the_projects_version(built):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert built.manifest["runtime"]["version"] == project["version"]


def test_an_upgrade_changes_one_line_outside_the_copy(depot, package, upgrade):
    before = depot.files()
    assert findings(package) == {}
    upgrade()
    assert findings(package).keys() == {"runtime-outdated"}
    changes = depot.build().built.changes
    assert changes.removed == ("_runtime/tokens.py",) and findings(package) == {}
    assert [n for n in changes.changed if "_runtime/" not in n] == ["manifest.json"]
    texts = (files["manifest.json"].decode() for files in (before, depot.files()))
    assert [line[0] for line in ndiff(*map(str.splitlines, texts))].count("+") == 1


@pytest.mark.parametrize("file", ["errors.py", "tokens.py", "digests.txt"])
def test_an_edit_is_reported_and_outlives_an_upgrade(depot, package, upgrade, file):
    edited = package / "_runtime" / file
    edited.write_text(f"{edited.read_text()}# Mine.\n")
    assert f"see _runtime/{file}." in findings(package)["runtime-edited"]
    upgrade()
    assert depot.run_build().code == 2 and "# Mine." in edited.read_text()


def test_force_restores_the_copy(depot, package):
    (package / "_runtime/errors.py").write_text("# Mine.\n")
    assert depot.run_build("--force").code == 0 and findings(package) == {}


def test_a_file_that_was_lost_or_added_is_reported(depot, package):
    (package / "_runtime/errors.py").rename(package / "_runtime/mine.py")
    assert "errors.py and _runtime/mine.py" in findings(package)["runtime-edited"]
    depot.build()
    assert "see _runtime/mine.py." in findings(package)["runtime-edited"]


def test_other_line_endings_are_no_edit(depot, package):
    for path in (package / "_runtime").glob("*.*"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert findings(package) == {} and not depot.build().built.changes


def test_review_tools_fold_the_copy_the_schemas_and_the_facts_only(built, package):
    subprocess.run(["git", "init", "--quiet"], cwd=package, check=True)
    command = ["git", "check-attr", "linguist-generated", *built.built.files]
    rows = subprocess.check_output(command, cwd=package, text=True).splitlines()
    folded = {row.partition(":")[0] for row in rows if row.endswith(": set")}
    assert folded == {
        n for n in built.built.files if n.startswith(("_runtime/", "schemas/", "facts"))
    }
