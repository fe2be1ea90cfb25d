import gc
import os
import signal

import pytest
from hypothesis.internal.conjecture import providers

from tests.support.depot import Depot
from tests.support.server import Server


def pytest_configure():
    # No test may open the user's own keyring.
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    # A shell starts a background job with Ctrl-C ignored, and some tests press it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Hypothesis would parse every generated package that was imported, for constants to
    # try. That is slow, and would make a seeded test depend on the tests before it.
    providers._get_local_constants = lambda: providers._local_constants
    gc.set_threshold(200_000, 50, 100)


def pytest_collection_finish():
    # The SDKs that tests import hold many objects, none of them garbage.
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def _state_of_shared_fixtures(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def state_home(tmp_path_factory, monkeypatch):
    """Each test has a ledger and an audit log of its own, away from the user's."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))
    return folder


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def depot(tmp_path):
    return Depot(tmp_path)
