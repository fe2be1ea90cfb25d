"""A package that was edited or merged by hand is refused: exit 1 would mean a finding."""

import json
import shutil

import pytest

from tests.support.data import ROOT
from tests.support.depot import run

INTACT = ROOT / "generated/ops_tools"


@pytest.fixture
def package(tmp_path):
    code = shutil.ignore_patterns("_runtime", "*.py")
    return shutil.copytree(INTACT, tmp_path / "ops_tools", ignore=code)


def edit(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def test_a_damaged_schema_file_is_named(package):
    path = package / "schemas/results.json"
    edit(path, lambda it: it["records"].clear())
    ran = run("diff", INTACT, package)
    assert ran.code == 2 and f"{path}: " in ran.err and "[broken-package]" in ran.err


@pytest.mark.parametrize("command", [("diff", INTACT), ("check",)])
def test_a_damaged_manifest_is_suspected(package, command):
    def damage(manifest):
        for tool in manifest["tools"]:
            tool |= {"fields": 3, "risks": 3}

    edit(package / "manifest.json", damage)
    ran = run(*command, package)
    assert ran.code == 2 and "manifest.json" in ran.err


def test_a_checkout_with_boms_and_crlf_is_the_same_package(package):
    for path in package.rglob("*.json"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert run("diff", INTACT, package).out == "Nothing changes for an agent.\n"
