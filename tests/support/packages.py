"""Builds real packages for tests, and imports them."""

import dataclasses
import importlib.util
import itertools
import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.machinery import SourceFileLoader
from pathlib import Path

from toolc.build import Build, Inputs, build

_imports = itertools.count()
_runtime_code = {}
_get_code = SourceFileLoader.get_code


def _shared_code(loader, name):
    """Every package has the same runtime, and compiling it anew would be most of a run."""
    _, is_runtime, module = name.partition("._runtime")
    if not is_runtime:
        return _get_code(loader, name)
    key = module, loader.get_data(loader.path)
    if key not in _runtime_code:
        _runtime_code[key] = _get_code(loader, name)
    return _runtime_code[key]


SourceFileLoader.get_code = _shared_code
# Likewise the methods that each copy's dataclasses are given, which are made from text.
_compiled = cache(lambda text: compile(text, "<string>", "exec"))
dataclasses.exec = lambda text, *scopes: exec(_compiled(text), *scopes)  # noqa: S102


@dataclass
class Package:
    built: Build

    @property
    def path(self):
        return self.built.package

    @cached_property
    def manifest(self):
        return json.loads((self.path / "manifest.json").read_bytes())

    @cached_property
    def module(self):
        return import_package(self.path)

    def toolbox(self, base_url, **options):
        return self.module.Toolbox(base_url=base_url, **options)

    def entry(self, operation, origin="operation"):
        """The manifest's entry for the tool whose anchor is this operation."""
        tools = self.manifest["tools"]
        return next(
            t for t in tools if (t["operation"], t["origin"]) == (operation, origin)
        )

    def definition(self, operation, origin="operation"):
        name = self.entry(operation, origin)["name"]
        return next(t.definition for t in self.built.toolset.tools if t.name == name)


def build_package(spec, folder, *, config=None, **inputs):
    """`spec` and `config` are paths, or values to write as files in `folder`."""
    folder = Path(folder)
    if isinstance(spec, dict):
        spec = _written(folder / "openapi.json", spec)
    if isinstance(config, dict):
        config = _written(folder / "config.json", config)
    return Package(
        build(Inputs(str(spec), out=folder / "out", config=config, **inputs))
    )


def import_package(path):
    """Under a name of its own, since many tests build a package of the same name."""
    name = f"{path.name}_{next(_imports)}"
    spec = importlib.util.spec_from_file_location(name, path / "__init__.py")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def toolc(*arguments, **options):
    """Runs the command line as a user would."""
    command = [sys.executable, "-m", "toolc", *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, check=False, **options
    )


def _written(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
    return path
