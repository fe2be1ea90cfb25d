"""What went wrong in a script, with the next step."""

import re
from collections.abc import Sequence

from ..errors import ToolError, clip, nearest
from .definition import MOST_MEMORY, MOST_SECONDS, function_name, signature
from .host import Host

_MODULES = (
    "asyncio, base64, collections, csv, datetime, decimal, functools, itertools, json,"
    " math, re and statistics"
)
_LACKING = "The sandbox has only a part of Python."
_NO_WAY_OUT = (
    "A script has no files, network or environment, and cannot sleep. Get data by"
    " awaiting the read functions."
)
# Monty's own words, and what to do about them.
_STEPS = {
    r"'coroutine' object|'coroutine'": "Put `await` before the call.",
    r"^ModuleNotFoundError|^ImportError": f"There are {_MODULES}, and no network.",
    r"^PermissionError|is not supported in this environment": _NO_WAY_OUT,
    r"gather\(\) does not": (
        "To go on after a failure, gather calls of your own `async def` that has"
        " `try` and `except RuntimeError`."
    ),
    r"module 'asyncio' has no": "Use asyncio.gather. Calls are paced for you.",
    r"'dict' object has no attribute '(get|keys|items|values)'": (
        "A method cannot be passed as a value here. Write `lambda k: d.get(k)`."
    ),
    r"'dict' object has no attribute": 'A row is a dict: write row["field"].',
    r"list indices must be|'list' object has no attribute '(get|items)'": (
        "A list function gives the rows themselves, with nothing around them."
    ),
    r"'NoneType'": "A field may be null. Test for None first.",
    r"Decimal.*float|float.*Decimal": (
        "A number too long for a float is a Decimal. Convert with Decimal(str(x))."
    ),
    r"^NotImplementedError|^AttributeError": (
        f"{_LACKING} Write this with plain loops, functions, lists and dicts."
    ),
}
_USUAL = "Correct it and run the script again."
_FOR_TOOLS = ("corrected_call", "fill_in")
_CORRECTION = re.compile(r"(In|Use) `corrected_call`.*")


def script_fault(problem: BaseException, host: Host) -> tuple[ToolError, int | None]:
    """With the line of the call that raised it, if one did."""
    said = f"{type(problem).__name__}: {problem}".removesuffix(": ")
    for call in host.calls:
        if call.error and call.failure == str(problem):
            error = call.error
            # A corrected call is of no use to a script, which needs the signature.
            details = {k: v for k, v in error.details.items() if k not in _FOR_TOOLS}
            if error.code == "invalid_arguments":
                details["signature"] = signature(
                    call.tool.definition, call.tool.entry, host.prefix
                )
            text = _CORRECTION.sub(_USUAL, error.message)
            message = f"{call} failed. {text}"
            return (
                ToolError(error.code, message, retryable=error.retryable, **details),
                call.line,
            )
    if limit := _limit(said):
        return ToolError("script_limit", limit), None
    step = _next_step(problem, said, host)
    return ToolError("script_failed", f"{clip(said).rstrip('.')}. {step}"), None


def out_of_time(host: Host) -> ToolError:
    done = sum(call.is_done for call in host.calls)
    return ToolError(
        "timeout",
        f"The script ran out of its {host.outer.timeout:g} seconds, with {done} of"
        f" {len(host.calls)} calls done. Filter its lists, make calls together with"
        " asyncio.gather, or look for a loop that never ends.",
    )


def _limit(said: str) -> str:
    if said.startswith("MemoryError"):
        return f"A script may hold {MOST_MEMORY // 10**6} MB. Keep fewer rows at once."
    if said.startswith("TimeoutError") and "limit" in said:
        return (
            f"A script may compute for {MOST_SECONDS} seconds. Look for a loop that"
            " never ends, and join through a dict in place of a loop in a loop."
        )
    return ""


def _next_step(problem: BaseException, said: str, host: Host) -> str:
    if isinstance(problem, KeyError):
        return _fields(host)
    if unknown := re.match(r"NameError: name '(\w+)' is not defined$", said):
        return _functions(unknown[1], host)
    if isinstance(problem, SyntaxError):
        return _USUAL
    steps = (step for sign, step in _STEPS.items() if re.search(sign, said))
    return next(steps, _USUAL)


def _fields(host: Host) -> str:
    """A result's names may differ from the API's own, which a script gets."""
    gave: dict[str, Sequence[str]] = {
        c.function: c.fields for c in host.calls if c.fields
    }
    said = [f"{name} gave: {clip(', '.join(gave[name]), 600)}." for name in gave]
    return " ".join([*said[-3:], "Use .get() for a key that may be absent."])


def _functions(name: str, host: Host) -> str:
    reads = {function_name(it["name"], host.prefix): it for it in host.tools.functions}
    close = nearest(name.removeprefix(host.prefix), reads, 2)
    meant = " or ".join(
        signature(reads[it], {}, host.prefix, brief=True) for it in close
    )
    step = f"You may mean {meant}." if close else "Define it or import it first."
    if search := host.tools.builtin("search_tools"):
        step += f" {search} gives the functions' signatures."
    return step
