"""Runs the authorization server until Ctrl-C: `python -m tests.integrations.authorization`."""

import json
import os
import signal
from contextlib import suppress

from tests.integrations.authorization.harness import SECRET, running

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running() as server:
        about = {"issuer": server.url, "secret": SECRET, "pid": os.getpid()}
        print(json.dumps(about), flush=True)
        signal.pause()
