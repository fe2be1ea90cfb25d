"""Repeated writes through a proxy that breaks things, and one write from many tasks.

Fails if any write is made twice, or is swallowed: reported done, and not made.
"""

import asyncio
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import httpx2

from tests.benchmarks.notes_api import SPEC
from tests.support.packages import build_package, import_package
from tests.support.server import RESET, Answer, Server
from tests.support.valkey import valkey

WRITES = 1_000
TURNS = 100
TIMEOUT = 1.0
FAULTS = {
    "none": 60,
    "429 before": 5,
    "503 before": 6,
    "reset before": 6,
    "sign-in before": 3,
    "denial before": 3,
    "broken after": 3,
    "500 after": 8,
    "reset after": 8,
    "timeout after": 4,
    "kill -9 after": 3,
}
ODD_REPLIES = {
    "sign-in": Answer(None, 303, {"Location": "/login"}),
    "denial": {"id": "request-1", "success": False, "error": "Try later"},
    "broken": Answer(b'{"title": "'),
}
processes = multiprocessing.get_context("spawn")


def create(box, title):
    arguments = {"title": title, "dry_run": False}
    return box.call("notes_create_note", arguments, turn_id="turn")


def write_each_twice(package, options, start, results):
    async def run():
        async with import_package(package).Toolbox(**options, timeout=TIMEOUT) as box:
            for number in range(start, WRITES):
                for _ in range(2):
                    results.send((number, (await create(box, str(number))).data))

    asyncio.run(run())


class FaultProxy:
    """Before or after it passes a write on to the origin, something goes wrong."""

    def __init__(self, client):
        self.client, self.chance = client, random.Random(1)
        self.faults = Counter()
        self.worker = self.last = None

    def __call__(self, request):
        (fault,) = self.chance.choices(list(FAULTS), list(FAULTS.values()))
        self.faults[fault] += 1
        self.last = int(request.json["title"])
        what = fault.split()[0]
        if not fault.endswith("before"):
            reply = self.client.post(request.path, json=request.json).json()
        if what == "timeout":
            time.sleep(TIMEOUT * 1.5)
        elif what == "kill":
            self.worker.kill()
        elif what == "none":
            return reply
        elif what in ODD_REPLIES:
            return ODD_REPLIES[what]
        return Answer(status=int(what)) if what.isdigit() else RESET


def through_faults(package, ledger):
    results = []
    with (
        Server() as origin,
        Server() as front,
        httpx2.Client(base_url=origin.url) as client,
    ):
        origin.on("POST /notes", lambda request: request.json)
        front.on("POST /notes", proxy := FaultProxy(client))
        options = {"base_url": front.url, "ledger": ledger}
        while proxy.worker is None or proxy.worker.exitcode == -9:
            # After a kill, the next process starts with the write that was in flight.
            receiver, sender = processes.Pipe(duplex=False)
            arguments = (package, options, proxy.last or 0, sender)
            proxy.worker = processes.Process(target=write_each_twice, args=arguments)
            proxy.worker.start()
            sender.close()
            results += drained(receiver)
            proxy.worker.join()
    assert proxy.worker.exitcode == 0, "the writing process failed"
    made = Counter(int(request.json["title"]) for request in origin.requests)
    done = {number for number, data in results if "error" not in data}
    endings = Counter(
        data.get("error", "repeat" * ("repeat" in data) or "done")
        for _, data in results
    )
    print(f"  faults    {dict(proxy.faults.most_common())}")
    print(f"  results   {dict(endings.most_common())}")
    print(f"  writes tried               {len({number for number, _ in results})}")
    print(f"  made on the server         {len(made)}")
    return tally(made.total() - len(made), len(done - made.keys()))


def tally(duplicates, swallowed):
    print(f"  duplicates {duplicates}, swallowed {swallowed}")
    return duplicates + swallowed


def meant_again(package, ledger):
    """Writes that are meant twice, among retries: A, B, A, and `send_again`."""
    chance, duplicates, swallowed = random.Random(2), 0, 0
    with (
        Server() as origin,
        import_package(package).Toolbox(base_url=origin.url, ledger=ledger) as box,
    ):
        origin.on("*", lambda request: request.json)
        for turn in map(str, range(TURNS)):
            last, added = None, set()
            for _ in range(10):
                title, before = chance.choice("AB"), len(origin.requests)
                if chance.random() < 0.5:
                    tool, given = "notes_update_note", {"note_id": 1}
                    meant = last != (tool, title)
                else:
                    tool, given = (
                        "notes_create_note",
                        {"send_again": chance.random() < 0.3},
                    )
                    meant = given["send_again"] or title not in added
                    added.add(title)
                given |= {"title": title, "dry_run": False}
                result = box.call_sync(tool, given, turn_id=turn)
                assert not result.is_error, result.text
                sent = len(origin.requests) - before
                duplicates += sent > meant
                swallowed += sent < meant
                last = (tool, title) if sent else last
    print(
        f"  {TURNS * 10} calls that set, add or add again: sent {len(origin.requests)}"
    )
    return tally(duplicates, swallowed)


def drained(receiver):
    try:
        while True:
            yield receiver.recv()
    except EOFError:
        return


def write_from_many_tasks(package, options, barrier, results):
    async def run():
        async with import_package(package).Toolbox(**options) as box:
            barrier.wait()
            return await asyncio.gather(*(create(box, "raced") for _ in range(25)))

    results.put([result.is_error for result in asyncio.run(run())])


def race(package, ledger):
    with Server() as origin:
        origin.on("POST /notes", lambda request: time.sleep(0.2) or request.json)
        options, results = {"base_url": origin.url, "ledger": ledger}, processes.Queue()
        arguments = (package, options, processes.Barrier(2), results)
        pair = [
            processes.Process(target=write_from_many_tasks, args=arguments)
            for _ in "ab"
        ]
        for process in pair:
            process.start()
        errors = results.get(timeout=60) + results.get(timeout=60)
        for process in pair:
            process.join()
    print(
        f"  {len(errors)} tasks in 2 processes: sent {len(origin.requests)}, errors {sum(errors)}"
    )
    return tally(max(len(origin.requests) - 1, 0), int(not origin.requests))


RUNS = (race, meant_again, through_faults)


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        paths = SPEC["paths"]
        note = paths["/notes/{id}"]
        update = note["get"] | paths["/notes"]["post"] | {"operationId": "updateNote"}
        spec = SPEC | {"paths": paths | {"/notes/{id}": note | {"patch": update}}}
        package = build_package(spec, folder, name="notes").path
        print("SQLite")
        faults = sum(run(package, Path(folder, run.__name__)) for run in RUNS)
        if shutil.which("valkey-server"):
            with valkey() as url:
                print("Valkey")
                faults += sum(run(package, url) for run in RUNS)
        else:
            print("Valkey: skipped, as valkey-server is not on PATH")
    sys.exit(f"{faults} writes were doubled or swallowed." if faults else 0)


if __name__ == "__main__":
    main()
