"""`toolc advise`."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import Choice, IntRange, UsageError, argument, command, option

from toolc.cli.build import build
from toolc.cli.progress import progress
from toolc.diagnostics import Place, refuse
from toolc.words import counted

if TYPE_CHECKING:
    from toolc.advice.brief import Brief
    from toolc.advice.catalog import Catalog
    from toolc.advice.session import Outcome, Session
    from toolc.config.advice import Advice

_OF_THE_BUILD = [
    "traces",
    "arazzo",
    "overlays",
    "config",
    "include",
    "exclude",
    "outside_refs",
]
_MOST_OUTPUT_TOKENS = 16_000


@command()
@argument("package", metavar="PKG", type=Path)
@option("--purpose", required=True, help="What your agent is for, in a sentence.")
@option("--group", "groups", multiple=True, help="Ask about this part of a large API.")
@option("--answer", type=Path, help="A model's answer, to add to the advice file.")
@option("--model", help="Ask this model, and write the advice file.")
@option(
    "--provider",
    type=Choice(["anthropic", "openai"]),
    help="Default: anthropic for claude-*, else openai.",
)
@option("--base-url", help="The model's endpoint, if not the provider's own.")
@option("--timeout", type=IntRange(1), default=600, help="Seconds for each reply.")
@option(
    "--repairs",
    type=IntRange(0, 10),
    default=2,
    show_default=True,
    help="How often the model may mend its answer.",
)
@option(
    "--advice",
    type=Path,
    help="The file to write. Default: toolc.advice.yaml, beside --spec or else here.",
)
@option("--spec", help="Build each answer with this spec, and the options below.")
def advise(
    package: Path,
    purpose: str,
    groups: Sequence[str],
    answer: Path | None,
    model: str | None,
    provider: str | None,
    base_url: str | None,
    timeout: int,
    repairs: int,
    advice: Path | None,
    spec: str | None,
    **of_the_build: Any,
) -> None:
    """Print a brief that asks a model which tools matter.

    Its answer is toolc.advice.yaml, which `toolc build` picks up beside the spec.
    """
    import anyio

    from toolc.advice.brief import brief
    from toolc.advice.session import Session

    if answer and model:
        raise UsageError("Give --answer or --model, not both.")
    if any(of_the_build.values()) and not spec:
        raise UsageError("The options of a build go with --spec.")
    path = advice or _usual_path(spec)
    catalog, judge = _open(package, spec, path, of_the_build)
    session = Session(catalog, purpose, path, judge)
    asked = brief(catalog, purpose, groups, anew=bool(model) and not path.exists())
    if answer:
        outcome = session.take(answer)
    elif model and asked.asks != "nothing":
        if not path.parent.is_dir():
            message = "Its folder does not exist."
            raise refuse("cannot-write", Place(str(path)), message, "Make it first.")
        connection = provider, model, base_url, timeout
        outcome = anyio.run(_consult, session, asked, connection, repairs)
    else:
        print(asked.text.rstrip("\n"))
        return
    _print_outcome(outcome, path, was_built=bool(spec))


advise.params += (it for it in build.params if it.name in _OF_THE_BUILD)


def _usual_path(spec: str | None) -> Path:
    from toolc.config.load import ADVICE_NAMES, find_config

    if spec and Path(spec).is_file():
        return find_config(spec, ADVICE_NAMES) or Path(spec).with_name(ADVICE_NAMES[0])
    return Path(ADVICE_NAMES[0])


def _open(
    package: Path, spec: str | None, path: Path, options: dict[str, Any]
) -> tuple["Catalog", Callable[["Advice"], "Advice"]]:
    from toolc import build as stages
    from toolc.advice.catalog import Catalog, read_catalog
    from toolc.advice.outline import judge_by_outline
    from toolc.emit.read import require_manifest
    from toolc.frozen import replace

    name = require_manifest(package)["name"]
    if spec is None:
        catalog = read_catalog(package)
        return catalog, lambda advice: judge_by_outline(catalog, advice)
    out = package.resolve().parent
    inputs = stages.Inputs(spec, name, out, check=True, drop_traces=True, **options)
    built = stages.build(replace(inputs, advice=path if path.exists() else None))
    return (
        Catalog(built.files.__getitem__),
        lambda advice: stages.build(replace(inputs, advice=advice)).advice or advice,
    )


async def _consult(
    session: "Session",
    asked: "Brief",
    connection: tuple[str | None, str, str | None, float],
    repairs: int,
) -> "Outcome":
    from toolc.evals.models import connect

    with progress() as report:
        async with connect(*connection) as model:

            async def say(turns: Sequence[str]) -> str:
                report("Asking for repairs" if turns[1:] else "Asking the model")
                messages = [
                    {"role": "assistant" if n % 2 else "user", "content": text}
                    for n, text in enumerate(turns)
                ]
                reply = await model.ask(messages, max_tokens=_MOST_OUTPUT_TOKENS)
                if reply.cut_off:
                    # Half a workflow may still build, and do the wrong thing.
                    message = "The answer was cut off, so nothing was written."
                    next_step = "Ask about less with --group, or use another model."
                    raise refuse(
                        "model-failed", Place(connection[1]), message, next_step
                    )
                return reply.text.strip() or "(no answer)"

            return await session.consult(asked, say, repairs)


def _print_outcome(outcome: "Outcome", path: Path, *, was_built: bool) -> None:
    for fault in (*outcome.retired, *outcome.skipped):
        print(f"warning: {fault}", file=sys.stderr)
    held = outcome.advice.written()
    counts = (
        counted(len(held.get(f"{it}s", ())), it) for it in ("workflow", "tool", "shape")
    )
    print(f"Wrote {path}: {', '.join(counts)}.")
    if not was_built:
        print("It was checked against the package only. With --spec, it is built too.")
    print(f"Next: review it, then build again with --advice {path}")
