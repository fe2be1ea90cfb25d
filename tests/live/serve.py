"""Runs one seeded server until Ctrl-C: `python -m tests.live.serve prefect`."""

import argparse
import json
import os
import signal

from tests.live.harness import NAMES, SIZE, running


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=NAMES)
    parser.add_argument(
        "--size", type=int, default=SIZE, help="rows in its longest list"
    )
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with running(options.name, options.size) as server:
            about = {"url": server.url, "spec": str(server.spec), "pid": os.getpid()}
            access = {"credentials": server.credentials}
            if server.certificate:
                access["certificate"] = str(server.certificate)
            print(json.dumps(about | access), flush=True)
            signal.pause()
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
