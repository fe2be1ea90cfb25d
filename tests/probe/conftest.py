import pytest

from tests.support.probing import Bench
from tests.support.server import Server


@pytest.fixture
def bench(tmp_path):
    with Server() as server:
        yield Bench(server, tmp_path)
