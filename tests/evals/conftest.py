import pytest
from click.testing import CliRunner

from tests.support.pets import build_pets
from toolc.cli.evaluate import evaluate


@pytest.fixture(scope="session")
def pets(tmp_path_factory):
    """A package whose code would fail if an eval imported it."""
    path = build_pets(tmp_path_factory.mktemp("pets")).path
    (path / "__init__.py").write_text("raise AssertionError")
    return path


@pytest.fixture
def run_eval(monkeypatch):
    for provider in ("ANTHROPIC", "OPENAI"):
        monkeypatch.delenv(f"{provider}_API_KEY", raising=False)
        monkeypatch.delenv(f"{provider}_BASE_URL", raising=False)
    return lambda *arguments: CliRunner().invoke(
        evaluate, list(map(str, arguments)), catch_exceptions=False
    )
