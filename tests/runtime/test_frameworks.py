"""With the frameworks themselves, these are tested in tests/integrations."""

import sys

import pytest

from tests.support.pets import build_pets


def test_a_missing_framework_names_its_pip_command(tmp_path, monkeypatch):
    for module in ("agents", "langchain_core.messages", "pydantic_ai"):
        monkeypatch.setitem(sys.modules, module, None)
    with build_pets(tmp_path).toolbox("http://127.0.0.1:9") as box:
        for tools, name in [
            (box.langchain_tools, "langchain"),
            (box.pydantic_ai_tools, "pydantic-ai-slim"),
            (box.openai_agents_tools, "openai-agents"),
        ]:
            with pytest.raises(ImportError, match=f"Run: pip install '{name}>="):
                tools()
