"""What a model starts with on five large APIs, in real tokens, and whether it holds up."""

import re
import tempfile

from tests.benchmarks.checks import expect, finish
from tests.benchmarks.corpus import specs
from tests.benchmarks.speed import SPECS
from tests.support.data import archive, shared
from tests.support.packages import build_package
from tests.support.texts import real_tokens
from toolc.runtime.values import to_json

SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?…](?:\s|$)")
SOURCE = re.compile(r"The `([^`]+)` from (\w+)\.")


def faults(package):
    """Descriptions of the wrong length, names of no tool, and handles not yielded."""
    tools = package.toolbox("http://127.0.0.1:9").definitions("mcp", all=True)
    fields = {t["name"]: t.get("fields", "") for t in package.manifest["tools"]}
    named = re.compile(r"\bsut_\w+")
    lengths = [len(SENTENCE_END.findall(tool["description"])) for tool in tools]
    handles = SOURCE.findall(to_json(tools))
    return (
        sum(not 3 <= length <= 12 for length in lengths),
        sum(n not in fields for t in tools for n in named.findall(t["description"])),
        f"{sum(field in fields[tool].split(', ') for field, tool in handles)}/{len(handles)}",
    )


def main():
    traces = archive("gitea/traces.tar.xz") / "traces"
    inputs = {name: (specs() / path, []) for name, path in SPECS.items()}
    inputs["Gitea"] = shared("gitea/swagger.json"), [traces]
    row = "{:<12}{:>8}{:>8}{:>8}{:>12}{:>14}{:>14}".format
    print(
        row(
            "",
            "visible",
            "tokens",
            "folded",
            "not 3 to 12",
            "unknown tools",
            "handles held",
        )
    )
    for name, (spec, recorded) in inputs.items():
        with tempfile.TemporaryDirectory() as scratch:
            package = build_package(spec, scratch, name="sut", traces=recorded)
            surface = package.toolbox("http://127.0.0.1:9").definitions("anthropic")
            summary = package.built.summary
            folded = f"{summary.folded / summary.arguments:.1%}"
            size = real_tokens(to_json(surface))
            lengths, unknown, handles = faults(package)
            print(row(name, len(surface) - 3, size, folded, lengths, unknown, handles))
            expect(not unknown, f"{name}'s descriptions name only tools that exist")


if __name__ == "__main__":
    main()
    finish()
