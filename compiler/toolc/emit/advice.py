"""What the manifest and the report say of advice. `toolc advise` goes on from there."""

import json
from collections.abc import Iterator

from toolc.config.advice import SECTIONS, Advice
from toolc.design.arguments.folding import Json
from toolc.design.model import Toolset
from toolc.emit.markdown import code, text
from toolc.emit.read import digest


def advice_record(advice: Advice, toolset: Toolset, earlier: Json) -> Json:
    """`new` are the operations that came since the advice last changed."""
    stamp = digest(json.dumps(advice.document.data))
    before, new = earlier.get("advice", {}), set[str]()
    if before.get("digest") == stamp:
        seen = earlier["operations"].keys() - before["new"]
        new = toolset.api.operations.keys() - seen
    return {
        "digest": stamp,
        "purpose": advice.purpose,
        "held": advice.written(),
        "skipped": [
            {
                "place": fault.place.portable,
                "message": f"{fault.message} {fault.next_step}",
                "entry": advice.entry_of(fault),
            }
            for fault in advice.skipped
        ],
        "new": sorted(new),
        "meanings": dict(sorted(advice.meanings.items())),
    }


def advice_rows(record: Json) -> Iterator[tuple[str, str, str]]:
    for section in SECTIONS:
        for key, entry in record["held"].get(section, {}).items():
            said = {name: it for name, it in entry.items() if name != "why"}
            sets = ", ".join(
                name
                if isinstance(it, dict) or name == "description"
                else f"{name}: {json.dumps(it, ensure_ascii=False)}"
                for name, it in said.items()
            )
            if said:
                sets = "a workflow" if section == "workflows" else code(sets)
                yield code(key), sets, text(entry.get("why", ""))
    for verdict, edges in record["held"].get("mined", {}).items():
        yield from ((code(edge), code(f"mined: {verdict}"), "") for edge in edges)
