import asyncio
import os

import pytest

from tests.integrations.frameworks.kennel import Kennel, build_kennel

# Before any framework is imported, so that nothing leaves the machine.
os.environ |= {
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
}


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    return build_kennel(tmp_path_factory.mktemp("kennel"))


@pytest.fixture
def kennel(server):
    return Kennel(server)


@pytest.fixture
def box(package, kennel):
    with package.toolbox(kennel.url) as opened:
        yield opened


@pytest.fixture
def run():
    """Runs coroutines on one loop."""
    with asyncio.Runner() as runner:
        yield runner.run
