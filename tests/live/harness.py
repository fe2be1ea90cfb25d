"""Installs, seeds and runs a real server on loopback.

Each folder's `server.py` has a subclass of `Server`. Installs and seeded data are kept
in `CACHE`, and each run works on a copy of the data, so runs may overlap.
"""

import fcntl
import hashlib
import importlib
import inspect
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx2

HERE = Path(__file__).parent
NAMES = sorted(path.parent.name for path in HERE.glob("*/server.py"))
# Not in the home folder: under root, Gitea runs as `nobody`, who must reach it.
CACHE = Path(tempfile.gettempdir()) / "toolc-live"
SIZE = 300


class Server:
    pypi = ()
    conda = ()
    npm = ()
    """Needs `nodejs` among `conda`."""
    base_path = ""
    spec_path = "/openapi.json"
    health_path = "/"
    seeds_each_run = False
    """Its data ends with the process, or `prepare` has written it all."""
    certificate = None
    """The file that a client must trust, if it speaks only https."""

    def __init__(self, home, size):
        self.home, self.size, self.port = home, size, free_port()
        self.origin = f"http://127.0.0.1:{self.port}"
        self.spec = home / "spec.json"
        self.programs = CACHE / self.name / "env" / "bin"
        self.credentials = {}
        self.http = httpx2.Client(trust_env=False, timeout=120)

    def prepare(self):
        """Fills the empty `home`, before the first start."""

    def commands(self):
        """The processes to start, as lists of arguments."""
        raise NotImplementedError

    def sign_in(self):
        """Sets `credentials` for the tools, and the same for `http`."""

    def seed(self):
        """Adds invented data to the running server: `size` rows to its longest list."""

    def environment(self):
        return {}

    @property
    def name(self):
        return type(self).__name__.lower()

    @property
    def url(self):
        return self.origin + self.base_path

    def process_options(self):
        # Nothing is inherited, so no setting of the user's points it at real data.
        path = f"{self.programs}:/usr/bin:/bin"
        usual = {"PATH": path, "HOME": str(self.home), "DO_NOT_TRACK": "1"}
        return {"cwd": self.home, "env": usual | self.environment()}

    def run(self, *command):
        _run(command, **self.process_options())

    def api(self, method, path, body=None, **options):
        """A request that goes around the tools, to seed the server or check on it."""
        reply = self.http.request(method, self.url + path, json=body, **options)
        if reply.is_error:
            raise RuntimeError(f"{method} {path}: {reply.status_code} {reply.text}")
        return reply.json() if reply.content else None

    def get(self, path, **query):
        return self.api("GET", path, params=query)


@contextmanager
def running(name, size=SIZE):
    module = importlib.import_module(f"tests.live.{name}.server")
    kind = getattr(module, name.capitalize())
    with scratch() as home:
        server = kind(home, size)
        with locked(CACHE / name):
            install(server)
            snapshot = _snapshot(kind, CACHE / name, size)
        shutil.copytree(snapshot, home, dirs_exist_ok=True, symlinks=True)
        with started(server):
            if server.seeds_each_run:
                server.seed()
            if not server.spec.exists():
                _save_spec(server)
            yield server


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def install(server):
    env = server.programs.parent
    stamp = env / "installed"
    wanted = " ".join((*server.pypi, *server.conda, *server.npm))
    if not wanted or (stamp.exists() and stamp.read_text() == wanted):
        return
    shutil.rmtree(env.parent, ignore_errors=True)
    if server.conda:
        options = ["--yes", "--quiet", "--channel", "conda-forge", "--prefix", env]
        _run(["micromamba", "create", *options, *server.conda])
    else:
        uv = [sys.executable, "-m", "uv", "--quiet", "--no-config"]
        _run([*uv, "venv", "--python", sys.executable, env])
        _run([*uv, "pip", "install", "--python", env, *server.pypi])
    if server.npm:
        npm = [server.programs / "node", server.programs / "npm", "install"]
        _run([*npm, "--prefix", env, "--no-audit", "--ignore-scripts", *server.npm])
    stamp.write_text(wanted)


def _snapshot(kind, folder, size):
    """Seeded data, made once for each size and each version of the code that seeds."""
    own = Path(inspect.getfile(kind)).parent
    sources = [own / "server.py", *own.glob("seed*.py"), *getattr(kind, "shares", ())]
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(sources))))
    snapshot = folder / f"data-{size}-{digest.hexdigest()[:12]}"
    if not snapshot.exists():
        with scratch() as home:
            server = kind(home, size)
            server.prepare()
            if not server.seeds_each_run:
                with started(server):
                    server.seed()
                    _save_spec(server)
            partial = folder / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            shutil.copytree(home, partial, symlinks=True)
            partial.rename(snapshot)
    return snapshot


def _save_spec(server):
    reply = server.http.get(server.origin + server.spec_path)
    server.spec.write_bytes(reply.raise_for_status().content)


@contextmanager
def started(server):
    log = server.home / "server.log"
    with ExitStack() as stack:
        output = stack.enter_context(log.open("w"))
        processes = []
        for command in server.commands():
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **server.process_options(),
            )
            stack.callback(_stop, process)
            processes.append(process)
        stack.callback(server.http.close)
        deadline = time.monotonic() + 600
        while not _answers(server):
            ended = any(process.poll() is not None for process in processes)
            if ended or time.monotonic() > deadline:
                raise RuntimeError(f"It did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.3)
        server.sign_in()
        yield


def _answers(server):
    try:
        return server.http.get(server.origin + server.health_path).is_success
    except httpx2.TransportError:
        return False


def _stop(process):
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(10)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _run(command, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, **options
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{(done.stdout + done.stderr)[-3000:]}")


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@contextmanager
def locked(folder):
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
