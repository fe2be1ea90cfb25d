"""`toolc explain`."""

import json
from pathlib import Path

from click import UsageError, argument, command, option


@command()
@argument("package", metavar="PKG", type=Path)
@argument("subject", required=False)
@argument("other", required=False)
@option("--unsure", is_flag=True, help="List the guesses, the most dangerous first.")
@option("--json", "as_json", is_flag=True, help="Print the facts as JSON.")
def explain(
    package: Path, subject: str | None, other: str | None, unsure: bool, as_json: bool
) -> None:
    """Say what was decided about a tool, and how to change it.

    SUBJECT is a tool, an operation id, or 'METHOD /path'.
    Add OTHER to ask why the two are apart.
    """
    from toolc.emit.facts import FACTS, read_facts
    from toolc.emit.read import require_manifest
    from toolc.review import facts as shown
    from toolc.review.explain import explain_pair, explain_tool, tool_name

    if not (subject or unsure):
        raise UsageError("Name a tool, or give --unsure.")
    if other and (unsure or as_json):
        raise UsageError("--unsure and --json go with one tool, not two.")
    manifest = require_manifest(package)
    if subject and other:
        print(*explain_pair(manifest, subject, other), sep="\n")
        return
    if subject and not (unsure or as_json):
        print(*explain_tool(manifest, subject), "", sep="\n")
        name = tool_name(manifest, subject, required=False)
        facts = read_facts(package) if FACTS in manifest["files"] else []
        print(*shown.tool_lines(fact for fact in facts if fact.tool == name), sep="\n")
        return
    name = subject and tool_name(manifest, subject, required=True)
    facts = [fact for fact in read_facts(package) if name in (None, fact.tool)]
    facts = shown.unsure(facts) if unsure else facts
    if as_json:
        print(json.dumps(shown.as_json(facts, with_tool=unsure), indent=2))
    else:
        print(*shown.unsure_lines(facts), sep="\n")
