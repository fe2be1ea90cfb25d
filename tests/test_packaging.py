"""toolc as it is installed. .ci/installs does the same with real installs."""

import re
import shutil
import subprocess
import sys
import tomllib
from zipfile import ZipFile

from tests.support.data import ROOT
from tests.support.depot import files_in
from tests.support.packages import toolc


def test_every_package_in_the_tree_is_listed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    source = ROOT / "compiler"
    found = {".".join(p.parent.relative_to(source).parts) for p in source.rglob("*.py")}
    assert set(listed["packages"]) == found | {"toolc.templates"}


def test_a_packages_requirements_name_all_that_its_runtime_imports():
    sources = (ROOT / "compiler/toolc/runtime").rglob("*.py")
    # A framework is a requirement of the program that asks for its tools.
    text = "\n".join(it.read_text() for it in sources if it.parent.name != "frameworks")
    imported = re.findall(r"(?m)^ *(?:import (\w+)[\w.]*$|from (\w+)\S* import )", text)
    outside = {a or b for a, b in imported} - sys.stdlib_module_names
    listed = (ROOT / "templates/requirements.txt.jinja").read_text().replace("-", "_")
    assert "httpx2" in outside
    listed = listed.replace("pyjwt", "jwt").replace("telemetry_api", "telemetry")
    assert outside <= set(re.findall(r"(?m)\w+(?=>=|$)", listed))


def test_the_wheel_builds_what_the_checkout_does(depot, monkeypatch):
    project, site = depot.folder / "project", depot.folder / "site"
    caches = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for folder in ("compiler", "templates"):
        shutil.copytree(ROOT / folder, project / folder, ignore=caches)
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, project)
    backend = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", backend], cwd=project, check=True)
    with ZipFile(next(project.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    # Checked by name, since the checkout would stand in for a file that the wheel lacks.
    templates = {f"templates/{name}" for name in files_in(project / "templates")}
    assert files_in(site / "toolc").keys() == {
        *files_in(project / "compiler/toolc"),
        *templates,
    }

    depot.build(traces=[depot.traces()])
    monkeypatch.setenv("PYTHONPATH", str(site))
    ran = toolc("build", depot.spec_file, "--traces", depot.traces(), cwd=site)
    assert ran.returncode == 0, ran.stderr
    assert files_in(site / "generated" / "depot_tools") == depot.files()
