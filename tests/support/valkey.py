import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager

import pytest


@contextmanager
def valkey():
    """The URL of a new server on loopback."""
    if not (program := shutil.which("valkey-server")):
        pytest.skip("needs valkey-server on PATH (conda-forge has it)")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process,
    ):
        try:
            assert any(b"Ready to accept" in line for line in process.stdout)
            yield f"redis://127.0.0.1:{port}"
        finally:
            process.kill()
