"""Why did a job fail? The raw calls that tell, beside the one tool call that does.

`make demo` builds generated/ops_tools, and runs this with it on the path.
"""

import json
import sys
from importlib import import_module
from typing import Any

from specs.operations.record import Client, investigate
from specs.operations.server import TOKEN, Scheduler
from specs.serving import running
from toolc.runtime.tokens import estimate

JOB = "nightly-billing-export"
TOOL = "ops_get_job_failure_context"


def main(toolbox: Any) -> None:
    with running(Scheduler()) as base_url:
        client = Client(base_url)
        investigate(client, JOB)
        box = toolbox(base_url=base_url, credentials={"token": TOKEN})
        result = box.call_sync(TOOL, {"job_name": JOB})
    if result.is_error:
        sys.exit(result.text)

    raw = [(f"{c['method']} {c['path']}", estimate(c["text"])) for c in client.calls]
    before, after = sum(tokens for _, tokens in raw), estimate(result.text)
    print(f"Why did {JOB} fail?\n")
    _table("With one tool an endpoint", [*raw, (f"{len(raw)} calls", before)])
    _table("With toolc", [(f"{TOOL}({JOB!r})", after)])
    print(f"What the model reads:\n{_indented(result.data)}\n")
    print(f"1 call for {len(raw)}, and {before / after:.0f} times fewer tokens.")
    print("Tokens are toolc's estimate, of results alone.")


def _table(title: str, rows: list[tuple[str, int]]) -> None:
    print(f"{title:<64}{'tokens':>8}")
    for label, tokens in rows:
        print(f"  {label:<62}{tokens:>8,}")
    print()


def _indented(value: Any, margin: str = "") -> str:
    """JSON with a line for each field, and for each row of a table."""
    inner, flat = margin + "  ", json.dumps(value)
    if isinstance(value, dict) and len(flat) > 80:
        lines = [f"{json.dumps(k)}: {_indented(v, inner)}" for k, v in value.items()]
    elif isinstance(value, list) and len(flat) > 80:
        lines = [json.dumps(row) for row in value]
    else:
        return flat
    body = ",\n".join(inner + line for line in lines)
    return f"{flat[0]}\n{body}\n{margin}{flat[-1]}"


if __name__ == "__main__":
    main(import_module("ops_tools").Toolbox)
