"""Synchronous calls, which a loop on another thread runs."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.data import ROOT
from tests.support.shop import call, write

NEVER_CLOSES = """
import sys, threading
from tests.support.shop import call, toolbox_class, write

def stall(approval):
    asked.set()
    threading.Event().wait()

box, asked = toolbox_class(sys.argv[1])(base_url=sys.argv[2], approve=stall), threading.Event()
print(call(box, "get_order", order_number=1)["title"])
deleting = lambda: write(box, "delete_order", order_number=1, reason="Done.")
threading.Thread(target=deleting, daemon=True).start()
asked.wait()
"""


@pytest.fixture(autouse=True)
def order(server):
    server.on("* /orders/1", {"title": "Rye"})


def test_a_program_that_never_closes_its_toolbox_exits(shop_folder, server):
    command = [sys.executable, "-c", NEVER_CLOSES, shop_folder, server.url]
    done = subprocess.run(
        command, cwd=ROOT, capture_output=True, timeout=60, check=True
    )
    assert (done.stdout, done.stderr) == (b"Rye\n", b"")


def test_threads_share_a_toolbox_which_can_be_closed_and_used_again(shop):
    for _ in range(2):
        with shop, ThreadPoolExecutor(4) as pool:
            got = pool.map(lambda _: call(shop, "get_order", order_number=1), range(8))
            assert list(got) == [{"title": "Rye"}] * 8


def test_ctrl_c_cancels_a_call_and_lets_it_clean_up(open_shop, server):
    cleaned = threading.Event()

    async def approve(approval):
        try:
            await asyncio.sleep(0.05)
            os.kill(os.getpid(), signal.SIGINT)
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0.01)
            cleaned.set()

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            write(
                open_shop(approve=approve), "delete_order", order_number=1, reason="r"
            )
    finally:
        signal.signal(signal.SIGINT, usual)
    assert cleaned.wait(30)
    assert server.seen("DELETE *") == []
