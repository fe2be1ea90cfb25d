import subprocess
import sys
from importlib.util import find_spec

FRAMEWORKS = ["agents", "langchain_core", "langgraph", "pydantic_ai"]


def test_a_toolbox_imports_no_framework_that_is_installed():
    assert all(map(find_spec, FRAMEWORKS))
    code = "import sys, ops_tools; ops_tools.Toolbox(); print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-B", "-c", code], cwd="generated", text=True
    )
    assert "ops_tools" in loaded.split()
    assert not set(FRAMEWORKS) & set(loaded.split())
