"""Runs a script, and says first if it worked on only part of the data."""

import asyncio
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from ..errors import ToolError, clip, invalid_arguments
from ..lists.places import a_place
from ..results.layout import Cutter, size, within
from ..results.render import room_for
from ..secrets import mask
from .definition import LONGEST_CODE
from .host import Call, Host
from .sandbox import Sandbox

_FENCE = re.compile(r"\A```\w*|```\s*\Z")
_MOST_TOLD = 3
_ADVICE_TOKENS = 80


async def answer(code: str, host: Host, max_tokens: int) -> dict[str, Any]:
    if len(code) > LONGEST_CODE:
        raise invalid_arguments(
            f"`code` may have {LONGEST_CODE} characters. Have the script read its data,"
            " in place of holding it."
        )
    # A fence leaves its line empty, so that the others keep their numbers.
    code = _FENCE.sub("", code.replace("\r\n", "\n").replace("\r", "\n"))
    sandbox = Sandbox(code, host)
    try:
        async with a_place(host.outer):
            value = await sandbox.run()
    except ToolError as error:
        error.details["calls"] = sum(call.is_done for call in host.calls) or None
        error.details["partial"] = _partial(host.calls) or None
        raise
    room = room_for(max_tokens, detailed=False)
    lay_out = partial(_result, value, sandbox, host.calls)
    return await asyncio.to_thread(within, room, lay_out)


def _result(
    value: Any, sandbox: Sandbox, calls: Sequence[Call], room: int
) -> dict[str, Any]:
    notes = {call.function: call.notes for call in reversed(calls) if call.notes}
    head = {"partial": _partial(calls), "failed": _failed(calls)}
    head = Cutter().fit({key: it for key, it in head.items() if it}, room // 3)
    tail = {"calls": sum(call.is_done for call in calls)}
    tail |= Cutter().fit({"notes": notes}, room // 8) if notes else {}
    cutter, advice = Cutter(), []
    room -= size([head, tail]) + _ADVICE_TOKENS
    # The script saw no secret, but it may have decoded one.
    shown = cutter.fit(mask(value, links=True), room)
    if cutter.cuts:
        advice.append("Cut where marked. Count or group in the script, or keep less.")
    if value is None:
        printed = "What is printed is not shown. " * sandbox.has_printed
        advice.append(f"{printed}End the script with the expression that you want.")
    if lines := sorted({call.line for call in calls if not call.is_done}):
        advice.append(f"A call on line {lines[0]} was not awaited, so it gave nothing.")
    advice += sandbox.keys.advice()
    cut = {"truncated": True} if cutter.cuts else {}
    step = {"next_step": " ".join(advice)} if advice else {}
    return {**head, "result": shown, **tail, **cut, **step}


def _partial(calls: Sequence[Call]) -> str:
    """Said here and not in the script, which could catch it or leave it out."""
    said = _grouped([call for call in calls if call.doubt])
    return said and f"The script got only part of the data. {said}"


def _failed(calls: Sequence[Call]) -> str:
    failed = [call for call in calls if call.error]
    said = _grouped(failed)
    return (
        said
        and f"{len(failed)} of {len(calls)} calls failed, and the script went on. {said}"
    )


def _grouped(calls: Sequence[Call]) -> str:
    """The first call of each function, and how many more there are."""
    groups: dict[str, list[Call]] = {}
    for call in calls:
        groups.setdefault(call.function, []).append(call)
    said = []
    for first, *others in list(groups.values())[:_MOST_TOLD]:
        more = f" and {len(others)} more" if others else ""
        why = first.error.message if first.error else first.doubt
        said.append(f"{first}{more}: {clip(why)}")
    if rest := list(groups)[_MOST_TOLD:]:
        said.append(f"So too: {clip(', '.join(rest))}.")
    return " ".join(said)
