"""`toolc eval --tasks`: runs whole tasks, or scores the transcripts of earlier runs."""

import os
import shlex
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from click import UsageError

from toolc.cli.packages import import_package
from toolc.cli.progress import progress
from toolc.diagnostics import Place, refuse
from toolc.evals.checks import Judge
from toolc.evals.models import Model
from toolc.evals.outcomes import Outcome, outcome
from toolc.evals.runs import Agent, Runner
from toolc.evals.surface import Surface
from toolc.evals.tasks import Task, read_tasks
from toolc.evals.transcripts import Transcript, read_transcripts
from toolc.frozen import replace
from toolc.runtime import journal
from toolc.runtime.secrets import Secrets
from toolc.runtime.toolbox import Toolbox


@dataclass(frozen=True)
class TaskEval:
    """The command's options."""

    tasks: Path
    packages: Sequence[Path]
    api_url: str | None
    all: bool
    repeats: int
    jobs: int
    max_turns: int
    allow_writes: bool
    reset: str | None
    save: Path | None
    record: Path | None

    async def run(self, model: AbstractAsyncContextManager[Model]) -> list[Outcome]:
        tasks, reset = read_tasks(self.tasks), self._reset_command()
        self._try_to_save()
        async with AsyncExitStack() as stack:
            judge = await self._judge(stack, tasks)
            connected, agents = await stack.enter_async_context(model), []
            for package in self.packages:
                writer = await self._open(stack, package, False, self.record)
                reader = await self._open(stack, package, True, self.record)
                agents.append(
                    Agent(
                        str(package),
                        connected,
                        writer,
                        reader,
                        self.all,
                        self.max_turns,
                    )
                )
            runner = Runner(
                judge,
                self.repeats,
                self.jobs,
                self.allow_writes,
                reset,
                self._keep,
                stack.enter_context(progress()),
            )
            transcripts, skipped = await runner.run(tasks, agents)
        return [outcome(it.package, tasks, transcripts, skipped) for it in agents]

    async def score(self, file: Path) -> list[Outcome]:
        """Checks that a transcript does not hold are made now, on the server as it is."""
        tasks = read_tasks(self.tasks)
        transcripts = read_transcripts(file, tasks)
        unchecked = {it.task for it in transcripts if it.check_faults is None}
        if due := [it for it in tasks if it.expect_after and it.name in unchecked]:
            async with AsyncExitStack() as stack:
                judge = await self._judge(stack, due)
                found = {task.name: await judge.faults(task) for task in due}
            transcripts = [
                replace(it, check_faults=found.get(it.task))
                if it.check_faults is None
                else it
                for it in transcripts
            ]
        packages = dict.fromkeys(it.package for it in transcripts)
        return [outcome(package, tasks, transcripts, {}) for package in packages]

    @cached_property
    def _toolboxes(self) -> dict[Path, type[Toolbox]]:
        return {package: import_package(package).Toolbox for package in self.packages}

    async def _judge(self, stack: AsyncExitStack, tasks: Sequence[Task]) -> Judge:
        first = self.packages[0]
        surface = Surface(first, all=True)
        # Its reads are no evidence of use, so they are not recorded.
        judge = Judge(surface, await self._open(stack, first, True, None))
        judge.refuse_unsound(tasks)
        return judge

    async def _open(
        self, stack: AsyncExitStack, package: Path, read_only: bool, record: Path | None
    ) -> Toolbox:
        kind = self._toolboxes[package]
        try:
            box = kind(base_url=self.api_url, read_only=read_only, record=record)
        except (ValueError, OSError) as problem:
            next_step = f"Mend it until `toolc call {package} TOOL` works."
            raise refuse(
                "cannot-run", Place(str(package)), str(problem), next_step
            ) from None
        return await stack.enter_async_context(box)

    def _reset_command(self) -> list[str]:
        if self.reset and not self.allow_writes:
            raise UsageError("--reset goes with --allow-writes.")
        try:
            return shlex.split(self.reset or "")
        except ValueError as problem:
            raise UsageError(f"--reset cannot be read: {problem}.") from None

    def _try_to_save(self) -> None:
        if not self.save:
            return
        place, next_step = (
            Place(str(self.save)),
            "Name a .jsonl file that you can write.",
        )
        if (
            self.save.suffix.lower() != ".jsonl"
            or self.save.resolve() == self.tasks.resolve()
        ):
            raise refuse("cannot-save", place, "Transcripts cannot go here.", next_step)
        try:
            os.close(journal.open_private(self.save))
        except OSError as problem:
            raise refuse(
                "cannot-save", place, f"{problem.strerror}.", next_step
            ) from None

    def _keep(self, transcript: Transcript) -> None:
        """As each run ends, so that a later failure loses none that was paid for."""
        if self.save:
            journal.append(self.save, asdict(transcript), Secrets())
