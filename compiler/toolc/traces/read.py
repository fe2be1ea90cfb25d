"""Reads files and folders of traces, as matched calls or as episodes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from toolc.config.model import TracesConfig
from toolc.diagnostics import Diagnostic
from toolc.facts.model import Api
from toolc.frozen import replace
from toolc.traces import episodes
from toolc.traces.calls import Call, Episode, Exchange, Tally, TraceFile
from toolc.traces.formats.files import read_files
from toolc.traces.hosts import Service, of_own_services
from toolc.traces.matching import Found, Matcher
from toolc.traces.threads import is_picked
from toolc.words import counted

Progress = Callable[[int], None]
"""Told now and then how many calls have been matched so far."""

_PROGRESS_EVERY = 1000


def read_calls(
    paths: Iterable[Path], api: Api, tally: Tally
) -> Iterator[tuple[Exchange, Call]]:
    """Every matched call, in the files' order, with all that was recorded of it."""
    for _, matched in _by_file(paths, api, tally, lambda _: None, probes=True):
        yield from matched


def read_episodes(
    paths: Iterable[Path],
    api: Api,
    settings: TracesConfig,
    tally: Tally,
    progress: Progress = lambda _: None,
) -> Iterator[Episode]:
    """Failed calls are included, and a probe's are not. No episode spans two files."""
    for file, matched in _by_file(paths, api, tally, progress, probes=False):
        any_cut = False
        for episode, cut in episodes.split(matched, api, settings):
            any_cut |= cut
            yield _with_picks_as_steps(episode, tally)
        if any_cut:
            tally.warnings.append(_long_episode(file))


def _with_picks_as_steps(episode: Episode, tally: Tally) -> Episode:
    """The agent did not choose such a call, so it must not become another tool's anchor."""
    picks = [
        it
        for n, it in enumerate(episode)
        if it.role == "anchor" and is_picked(it, episode[:n])
    ]
    tally.picked.update({call.operation.key for call in picks})
    return tuple(replace(it, role="step") if it in picks else it for it in episode)


def _by_file(
    paths: Iterable[Path], api: Api, tally: Tally, progress: Progress, *, probes: bool
) -> Iterator[tuple[Path, Iterator[tuple[Exchange, Call]]]]:
    matcher = Matcher(api, tally)

    def found(exchanges: Iterable[Exchange]) -> Iterator[tuple[Exchange, Found]]:
        for exchange in exchanges:
            who = exchange.client, exchange.episode
            if exchange.use:
                tally.uses.add(exchange.use, who)
            elif (probes or exchange.role != "probe") and (
                match := matcher.find(exchange)
            ):
                if exchange.role in (None, "anchor"):
                    tally.uses.called(exchange.tool, match.key, who)
                elif exchange.role == "lookup":
                    tally.looked_in.add(match.key)
                yield exchange, match

    def matched(
        file: Path, exchanges: Iterable[Exchange]
    ) -> Iterator[tuple[Exchange, Call]]:
        for exchange, match in of_own_services(
            found(exchanges), api, partial(_set_aside, file, tally)
        ):
            call = matcher.call(exchange, match)
            if tally.calls % _PROGRESS_EVERY == 0:
                progress(tally.calls)
            yield exchange, call

    paths = list(paths)
    for file, exchanges in read_files(paths, tally.warnings):
        yield file, matched(file, exchanges)
    if tally.unmatched and not tally.calls:
        tally.warnings.append(_nothing_matched(paths[0], tally))


def _set_aside(file: Path, tally: Tally, others: Counter[Service]) -> None:
    tally.unmatched["(other hosts)"] += others.total()
    tally.warnings.append(
        Diagnostic(
            "traces-other-hosts",
            TraceFile(str(file)),
            f"Left out: {counted(others.total(), 'call')} with a path like this API's, to "
            f"{counted(len(others), 'other host')} or base path{'s' * (len(others) > 1)}.",
            "If those are this API too, give each one's calls a file of their own.",
        )
    )


def _long_episode(file: Path) -> Diagnostic:
    return Diagnostic(
        "episode-too-long",
        TraceFile(str(file)),
        f"An episode passed {episodes.MAX_CALLS} calls or "
        f"{episodes.MAX_BYTES // 2**20} MB, and was read as several.",
        "If it holds many tasks, set traces.episode_header or lower "
        "traces.idle_seconds in toolc.yaml.",
    )


def _nothing_matched(path: Path, tally: Tally) -> Diagnostic:
    return Diagnostic(
        "traces-unmatched",
        TraceFile(str(path)),
        f"None of the {tally.unmatched.total()} recorded calls matches an operation.",
        "Check that these traces are of this API.",
    )
