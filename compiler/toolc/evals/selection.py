"""Scores a model's first calls against the cases. No tool is executed."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from toolc.diagnostics import Diagnostic, InputError, suggest
from toolc.evals.cases import Case
from toolc.evals.matching import holds
from toolc.evals.models import Answer, Model
from toolc.evals.surface import Choice, Surface
from toolc.evals.workers import run_each
from toolc.runtime.errors import clip
from toolc.runtime.values import to_json

_LISTING = "`toolc schemas PKG --target mcp --all` lists them."


@dataclass(frozen=True)
class Trial:
    case: Case
    answer: Answer
    choices: Sequence[Choice]

    @property
    def fault(self) -> str | None:
        """What was chosen instead, if the case failed."""
        case = self.case
        for choice in self.choices:
            if choice.names.intersection(case.forbid_tool):
                return choice.tool
            for one in choice.batch or [choice]:
                for name, value in case.forbid_args.items():
                    if holds(one.arguments.get(name), value):
                        return _with(one, name)
        if not self.choices:
            if self.answer.cut_off:
                return "no call before the limit on output"
            return "no call" if case.expect_tool or case.expect_args else None
        first = self.choices[0]
        if case.expect_tool is not None and first.names.isdisjoint(case.expect_tool):
            return first.tool
        faults = [self._unexpected(one) for one in first.batch or [first]]
        return faults[0] if all(faults) else None

    def _unexpected(self, choice: Choice) -> str | None:
        for name, value in self.case.expect_args.items():
            if not holds(choice.arguments.get(name), value):
                return _with(choice, name)
        return None


@dataclass(frozen=True)
class Score:
    """Of one case or of a split. Its fields are the keys of the JSON output."""

    runs: int
    passed: int
    pass_rate: float
    calls: int
    invalid_calls: int
    invalid_rate: float
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class CaseResult:
    name: str
    held_out: bool
    score: Score
    instead: dict[str, int]
    invalid: dict[str, int]


@dataclass(frozen=True)
class Selection:
    package: str
    splits: dict[str, Score]
    cases: list[CaseResult]


def check_cases(cases: Sequence[Case], surfaces: Sequence[Surface]) -> list[Diagnostic]:
    """Refuses names that no package has, since they would pass or fail unnoticed."""
    tools = sorted({name for surface in surfaces for name in surface.known})

    @cache
    def arguments(names: tuple[str, ...]) -> list[str]:
        return sorted({a for it in surfaces for a in it.arguments(names or tools)})

    faults: list[Diagnostic] = []
    for case in cases:
        named = [*(case.expect_tool or ()), *case.forbid_tool]
        faults += _unknown(case, "tool", named, tools)
        # A mistyped tool has no arguments, which is not a second fault.
        expected = tuple(name for name in case.expect_tool or () if name in tools)
        scope = " in the expected tool" if expected else ""
        faults += _unknown(
            case, "argument", case.expect_args, arguments(expected), scope
        )
        faults += _unknown(case, "argument", case.forbid_args, arguments(()))
    if faults:
        raise InputError(*faults)
    return [
        Diagnostic(
            "case-tool-not-shown",
            case.place,
            f"{surface.folder} shows the model no tool that this case expects.",
            "Add the search tool or another to expect_tool, or pass --all.",
        )
        for surface in surfaces
        for case in cases
        if case.expect_tool and not surface.shows_any(case.expect_tool)
    ]


async def run_cases(
    cases: Sequence[Case],
    surface: Surface,
    model: Model,
    *,
    repeats: int,
    jobs: int,
    progress: Callable[[str], None],
) -> list[Trial]:
    tools = surface.definitions(model.target)
    runs = [case for case in cases for _ in range(repeats)]

    async def run(case: Case) -> Trial:
        prompt = [{"role": "user", "content": case.prompt}]
        answer = await model.ask(prompt, tools, system=case.system)
        return Trial(case, answer, [surface.interpret(call) for call in answer.calls])

    return await run_each(
        run,
        runs,
        jobs,
        lambda n: progress(f"{surface.folder}: {n} of {len(runs)} runs"),
    )


def summarise(surface: Surface, trials: Sequence[Trial], *, reveal: bool) -> Selection:
    """Held-out cases show only in their total, so that nobody tunes to them."""
    splits: dict[str, list[Trial]] = {}
    by_case: dict[int, list[Trial]] = {}
    for trial in trials:
        splits.setdefault("held_out" if trial.case.held_out else "open", []).append(
            trial
        )
        if reveal or not trial.case.held_out:
            by_case.setdefault(id(trial.case), []).append(trial)
    return Selection(
        str(surface.folder),
        {name: _score(split) for name, split in splits.items()},
        [_case_result(runs) for runs in by_case.values()],
    )


def _case_result(trials: Sequence[Trial]) -> CaseResult:
    case = trials[0].case
    instead = Counter(trial.fault for trial in trials if trial.fault)
    invalid = Counter(c.problem for trial in trials for c in trial.choices if c.problem)
    return CaseResult(
        case.name,
        case.held_out,
        _score(trials),
        dict(instead.most_common()),
        dict(invalid.most_common()),
    )


def _score(trials: Sequence[Trial]) -> Score:
    passed = sum(trial.fault is None for trial in trials)
    choices = [choice for trial in trials for choice in trial.choices]
    invalid = sum(choice.problem is not None for choice in choices)
    return Score(
        runs=len(trials),
        passed=passed,
        pass_rate=passed / len(trials),
        calls=len(choices),
        invalid_calls=invalid,
        invalid_rate=invalid / max(len(choices), 1),
        input_tokens=sum(trial.answer.input_tokens for trial in trials),
        output_tokens=sum(trial.answer.output_tokens for trial in trials),
    )


def _unknown(
    case: Case, kind: str, names: Iterable[str], known: Sequence[str], scope: str = ""
) -> Iterator[Diagnostic]:
    for name in names:
        if name not in known:
            next_step = suggest(name, known, _LISTING)
            message = f"There is no {kind} named {name!r}{scope}."
            yield Diagnostic(f"case-unknown-{kind}", case.place, message, next_step)


def _with(choice: Choice, argument: str) -> str:
    if (value := choice.arguments.get(argument)) is None:
        return f"{choice.tool} without {argument}"
    return f"{choice.tool} with {argument}={clip(to_json(value), 60)}"
