import sys
from functools import partial
from importlib import import_module
from types import SimpleNamespace

import pytest

from tests.support.issuer import Issuer
from tests.support.pets import stock
from tests.support.served import (
    beside_server,
    build_team_shop,
)


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    return build_team_shop(tmp_path_factory.mktemp("team"))


@pytest.fixture
def keys(package, monkeypatch):
    module = import_module(f"{package.module.__name__}._runtime.mcp.oauth.issuer")
    monkeypatch.setattr(module, "_PAUSE_SECONDS", 0)
    monkeypatch.setattr(module.httpx2, "create_ssl_context", lambda: False)
    return module


@pytest.fixture
def issuer(keys):
    with Issuer() as running:
        yield running


@pytest.fixture
def vault(monkeypatch):
    """The operator's module. A test may replace `answer`."""
    module = SimpleNamespace(answer=lambda user: {"token": f"key-of-{user.subject}"})
    module.credentials = lambda user: module.answer(user)
    monkeypatch.setitem(sys.modules, "vault", module)
    monkeypatch.setattr(sys, "path", [*sys.path])
    return module


@pytest.fixture
def serve(package, server, vault, capsys, monkeypatch):
    return partial(beside_server, package, stock(server).url, capsys, monkeypatch)
