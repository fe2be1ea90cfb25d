"""What a whole batch would do: as one question, and as one dry run."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from ..calls import Approval
from ..tools.tool import Tool
from ..values import digest, to_json
from .members import Member
from .questions import alike, batch_in_words
from .tally import Tally, grouped, notes, ranges

_SHORT = 12
_MOST_SKETCHED = 20


def joint(tool: Tool, members: Mapping[int, Member], why: str) -> Approval:
    """`why` is a reason of the batch's own, beside those of its writes."""
    each = [member.proposal for member in members.values()]
    whys = [
        text if len(positions) == len(each) else f"For {ranges(positions)}: {text}"
        for text, positions in grouped(
            {at: it.proposal.why for at, it in members.items()}
        ).items()
        if text
    ]
    heading, lines = _in_words(tool, members)
    is_destructive = any(it.effect == "destructive" for it in each)
    return Approval(
        tool=tool.name,
        effect="destructive" if is_destructive else tool.effect,
        arguments=_merged([it.arguments for it in each]),
        reason="; ".join(dict.fromkeys(it.reason for it in each if it.reason)) or None,
        would_do="\n".join([heading, *(f"{at}. {it}" for at, it in lines.items())]),
        requests=tuple(request for it in each for request in it.requests),
        why=" ".join([why, *whys]).strip(),
        digest=digest([it.digest for it in each]),
        caller=each[0].caller,
        looked_up=_merged([it.looked_up for it in each]),
        batch=tuple(each),
    )


async def dry_run(
    tally: Tally, planned: Mapping[int, Member], question: Approval | None
) -> dict[str, Any]:
    members = {at: member for at, member in planned.items() if member.writes}
    shown: dict[str, Any] = {"would_do": "Nothing."}
    if members:
        # The model chose these rows, so it need not read them all again.
        sketch = len(members) <= _MOST_SKETCHED
        heading, lines = _in_words(tally.tool, members, sketch=sketch)
        ids, first = _own_ids(members), next(iter(members.values()))
        shown = {
            "would_do": heading,
            "each": {str(at): it + ids.get(at, "") for at, it in lines.items()},
            "first_requests": [*first.proposal.requests],
        }
    report = tally.report()
    shown |= {
        "needs_approval": question and question.why,
        "would_fail": report.get("failed"),
        "would_send_nothing": ranges(planned.keys() - members),
        "duplicates": report.get("duplicates"),
        "notes": notes({at: await it.remarks() for at, it in planned.items()}),
    }
    return {"dry_run": True} | {key: value for key, value in shown.items() if value}


def _in_words(
    tool: Tool, members: Mapping[int, Member], *, sketch: bool = True
) -> tuple[str, dict[int, str]]:
    plans = [member.plan for member in members.values()]
    writes = [(it.spoken, it.requests, it.rows) for it in plans]
    shared, own = batch_in_words(tool, writes, sketch=sketch)
    count = f"{len(plans)} times" if plans[1:] else "Once"
    return f"{count}: {shared}", dict(zip(members, own, strict=True))


def _own_ids(members: Mapping[int, Member]) -> dict[int, str]:
    """What each one's path has of its own. A long id that a name led to tells nothing."""
    paths = {
        at: urlsplit(member.proposal.requests[0]["url"]).path.split("/")
        for at, member in members.items()
        if member.proposal.requests
    }
    columns = enumerate(zip(*paths.values(), strict=False))
    places = [n for n, segments in columns if len({*segments}) > 1]
    found = {}
    for at, path in paths.items():
        given = to_json(dict(members[at].proposal.arguments))
        if own := [
            path[n] for n in places if len(path[n]) <= _SHORT or path[n] in given
        ]:
            found[at] = f" (…/{'/'.join(own)})"
    return found


def _merged(records: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """A value that differs is a list, so a check that expects one does not miss it."""
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [it.get(name) for it in records] for name in names} | alike(records)
