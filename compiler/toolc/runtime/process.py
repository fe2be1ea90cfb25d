"""What a command shares with the rest of its process: the signals and stdout."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout

_STOPS = ("SIGINT", "SIGTERM", "SIGHUP")


@contextmanager
def stopping_by(stop: Callable[[int], object]) -> Iterator[None]:
    """`stop` gets the first signal. After that, only Ctrl-C ends the process at once.

    Clients and launchers send several signals in a row, and mean one stop by them.
    """
    received: list[int] = []

    def handle(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            stop(number)
        elif number == signal.SIGINT:
            die(number)

    is_main = threading.current_thread() is threading.main_thread()
    with ExitStack() as usual:
        for it in signal.Signals:
            under_nohup = it.name == "SIGHUP" and signal.getsignal(it) == signal.SIG_IGN
            if it.name in _STOPS and is_main and not under_nohup:
                usual.callback(signal.signal, it, signal.signal(it, handle))
        yield


def die(number: int) -> None:
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # A container's first process is deaf to the default.


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """A program reads stdout, so what custom.py or its libraries print must stay out."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
