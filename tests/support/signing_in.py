"""A package whose API takes OAuth, and a person at its command line."""

import threading
from importlib import import_module

from tests.support.packages import build_package
from tests.support.pets import PET, operation


def notes_package(folder, scheme, server="http://127.0.0.1:9", **config):
    """Its read needs the scope `read` or `write`, and its write the second."""
    read = operation("get_note", PET, security=[{"me": ["write"]}, {"me": ["read"]}])
    write = operation("create_note", PET, security=[{"me": ["write"]}])
    wipe = operation("wipe", PET, security=[{"me": ["admin"]}])
    key = {"type": "apiKey", "in": "header", "name": "X-Key"}
    spec = {
        "openapi": "3.2.0",
        "info": {"title": "Notes", "version": "1"},
        "servers": [{"url": server}],
        "security": [{"me": []}, {"key": []}],
        "components": {"securitySchemes": {"me": scheme, "key": key}},
        "paths": {"/note": {"get": read, "delete": wipe}, "/notes": {"post": write}},
    }
    config = {"name": "notes", "tools": {"wipe": {"drop": True}}, **config}
    return build_package(spec, folder, config=config)


def runtime(package, module):
    return import_module(f"{package.module.__name__}._runtime.{module}")


def run(package, *arguments):
    """The exit code of one of the package's commands."""
    try:
        return runtime(package, "cli").main(package.module.Toolbox, arguments)
    except SystemExit as stop:
        return stop.code


def at_once(count, work):
    """What each of so many threads gives."""
    found, start = [], threading.Barrier(count)
    threads = [
        threading.Thread(target=lambda: (start.wait(), found.append(work())))
        for _ in range(count)
    ]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    return found
