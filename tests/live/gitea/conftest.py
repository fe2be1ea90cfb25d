import pytest

from tests.live.gitea.agent import running


@pytest.fixture(scope="session")
def gitea():
    with running() as server:
        yield server


@pytest.fixture
def agent(gitea):
    with gitea.agent() as agent:
        yield agent
