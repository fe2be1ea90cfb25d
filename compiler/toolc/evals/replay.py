"""Replays recorded episodes on paper: what they cost raw, and through a package."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from toolc.config.model import TracesConfig
from toolc.diagnostics import Diagnostic, InputError
from toolc.evals.cover import Cover, Request, ToolCall, count_redundant
from toolc.evals.manifest_api import manifest_api
from toolc.runtime.response import Response
from toolc.runtime.results.reader import Form
from toolc.runtime.results.render import render
from toolc.runtime.results.shapes import ANY, Reply
from toolc.runtime.tokens import estimate
from toolc.runtime.tools.catalog import Catalog
from toolc.runtime.values import to_json
from toolc.traces.calls import Call, Tally
from toolc.traces.read import read_episodes


@dataclass
class Cost:
    calls: int = 0
    redundant_calls: int = 0
    result_tokens: int = 0


@dataclass
class Replay:
    """Its fields are the keys of the JSON output."""

    package: str
    episodes: int = 0
    before: Cost = field(default_factory=Cost)
    after: Cost = field(default_factory=Cost)
    searches: int = 0
    """Besides the calls after: one for each deferred tool that an episode uses."""
    without_tool: int = 0
    """Among the calls after: requests that no tool makes this way, counted as raw."""
    unmatched: int = 0
    without_body: int = 0
    """Among the calls before: reads whose reply was not recorded, and so has no tokens."""
    saved_by_tool: dict[str, int] = field(default_factory=dict)


async def replay(
    catalog: Catalog,
    paths: Sequence[Path],
    settings: TracesConfig,
    progress: Callable[[str], None],
) -> tuple[Replay, list[Diagnostic]]:
    total, tally = Replay(str(catalog.folder)), Tally()
    api = manifest_api(catalog)
    cover, saved = Cover(catalog.tools.values(), api), Counter[str]()
    for episode in read_episodes(paths, api, settings, tally):
        calls = cover.of(episode)
        await _add_episode(total, calls)
        for call in calls:
            if call.tool:
                saved[call.tool["name"]] += len(call.steps) + len(call.lookups) - 1
        progress(f"Replaying episode {total.episodes}")
    if not total.episodes:
        raise InputError(*tally.warnings)
    total.unmatched = tally.unmatched.total()
    total.saved_by_tool = dict((+saved).most_common())
    return total, tally.warnings


async def _add_episode(total: Replay, calls: Sequence[ToolCall]) -> None:
    requests = [request for call in calls for request in call.steps + call.lookups]
    requests.sort(key=lambda request: request.position)
    total.episodes += 1
    total.before.calls += len(requests)
    total.before.redundant_calls += count_redundant(requests)
    total.before.result_tokens += sum(map(_raw_tokens, requests))
    total.without_body += sum(
        not it.writes and it.call.status == 200 and not it.call.response_body
        for it in requests
    )
    deferred = {c.tool["name"] for c in calls if c.tool and not c.tool["visible"]}
    total.searches += len(deferred)
    total.without_tool += sum(call.tool is None for call in calls)
    total.after.calls += len(calls)
    total.after.redundant_calls += count_redundant(call.anchor for call in calls)
    for call in calls:
        total.after.result_tokens += await _concise_tokens(call)


def _raw_tokens(request: Request) -> int:
    call = request.call
    # Compact, so that a server's indentation does not count as our saving.
    return estimate(_text(call) if call.data is None else to_json(call.data))


def _text(call: Call) -> str:
    return call.response_body.decode(errors="replace")


async def _concise_tokens(call: ToolCall) -> int:
    """By the runtime's general rules: a package's own shapes are code, and stay unread."""
    if call.tool is None or not call.anchor.call.response_body:
        return sum(map(_raw_tokens, call.steps))
    # Of a read that was repeated or polled, a tool returns only the last reply.
    replies = {step.identity: step.call for step in call.steps}.values()
    views = [
        ANY.one(Response(_text(it) if it.data is None else it.data, it.status))
        for it in replies
    ]
    parts = {f"step{number}": view for number, view in enumerate(views[1:])}
    return estimate(
        to_json(await render(Reply(views[0], parts), Form(), _no_names, {}))
    )


async def _no_names(lookup: object, ids: Collection[str]) -> Mapping[str, str]:
    return {}
