"""What would fail a deployed server's calls, found before its first user finds it."""

import asyncio
import logging
import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress

from ..errors import ToolError
from ..journal import open_private
from ..monitoring.watch import log
from ..toolbox import Toolbox

_SECONDS_FOR_THE_LEDGER = 2


async def warn_of_faults(box: Toolbox, options: Namespace) -> None:
    """The server starts all the same: other calls may work, and a ledger may come up."""
    for code, message in _faults(box, options):
        log(logging.ERROR, code, message=message)
    if not box.tools.read_only:
        with suppress(ToolError, TimeoutError):  # It logs its own failure.
            await asyncio.wait_for(
                box.gate.ledger.get("ready"), _SECONDS_FOR_THE_LEDGER
            )


def _faults(box: Toolbox, options: Namespace) -> Iterator[tuple[str, str]]:
    try:
        box.gate.transport.servers.locate(None)
    except ToolError:
        way = f"Give --base-url, or set {box.api.variable('base_url')}."
        yield "not_configured", f"The API's address is not known. {way}"
    unfilled = ", ".join(box.tools.injected(options.context))
    if unfilled and not options.oauth_issuer:
        way = "Give --context, or --oauth-issuer to read each user's claims."
        yield "not_configured", f"Nothing fills `inject` with {unfilled}. {way}"
    try:
        if not box.tools.read_only:
            os.close(open_private(box.gate.audit_log))
    except OSError as problem:
        fault = f"{box.gate.audit_log} cannot be written ({problem.strerror})"
        way = f"Set {box.api.variable('audit_log')} to another file."
        yield "audit_unavailable", f"{fault}, so no write will be sent. {way}"
