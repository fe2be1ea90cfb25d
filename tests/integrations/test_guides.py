"""Follows each guide of the manual in a shell, as its reader would."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.integrations.authorization.harness import running
from tests.live.harness import free_port
from tests.support.data import ROOT

GUIDES = ROOT / "docs" / "guides"
FIRST = "serve.md"
# What each guide promises in its prose. The output that it quotes is checked as well.
PROMISED = {
    "serve.md": ['"job_name":"price-import"', "mcpServers"],
    "probe.md": ["working    ops_list_job_runs", "not tried  ops_retry_run"],
    "fix.md": ['name: "ops_search_job_logs" [config'],
    "improve.md": ["workflows  1"],
    "own-tool.md": ["mail-relay answered 421", '{"failure_rate":0.'],
    "team.md": ['"status":"ok"', '"scopes_supported":["read","write"]'],
    "ci.md": ["breaking change"],
}


def blocks(guide):
    text = (GUIDES / guide).read_text("utf-8")
    return re.findall(r"^```(\w*)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)


def script(guide):
    """Its commands, and each block that opens with a file's name as that file."""
    for language, text in blocks(guide):
        # .ci/installs tries the ways to install.
        if language == "sh" and not text.startswith("pip install"):
            yield text
        elif file := re.match(r"# (\S+\.(?:yaml|py))\n", text):
            yield f"cat > {file[1]} <<'END'\n{text}END\n"


@pytest.fixture(scope="module")
def issuer():
    with running() as server:
        yield server.url


def follow(guides, folder, issuer):
    commands = "".join(part for guide in guides for part in script(guide))
    ports = {it: str(free_port()) for it in ("8421", "8000", "8001")}
    commands = re.sub("|".join(ports), lambda it: ports[it[0]], commands)
    commands = commands.replace("https://id.example.com", issuer)
    shutil.copytree(ROOT / "specs", folder / "specs")
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(folder),
        "GIT_AUTHOR_NAME": "test",
        "GIT_COMMITTER_NAME": "test",
        "EMAIL": "test@localhost",
    }
    with (folder / "output.txt").open("w+", encoding="utf-8") as output:
        shell = subprocess.Popen(
            ["bash", "-euc", commands],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            code = shell.wait(240)
        finally:
            # The servers that the guides left running.
            os.killpg(shell.pid, signal.SIGKILL)
        output.seek(0)
        return code, output.read()


@pytest.mark.parametrize("guide", sorted(it.name for it in GUIDES.glob("*.md")))
def test_a_guide_works_as_written_after_the_first(guide, tmp_path, issuer):
    code, output = follow(dict.fromkeys([FIRST, guide]), tmp_path, issuer)
    assert code == 0, output
    quoted = [text for language, text in blocks(guide) if not language]
    for expected in [*PROMISED[guide], *quoted]:
        assert expected in output
