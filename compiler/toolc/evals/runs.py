"""Lets a model do tasks with a package's tools, against the real API."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from uuid import uuid4

from toolc.diagnostics import Place, refuse
from toolc.evals.checks import Judge
from toolc.evals.models import Model
from toolc.evals.tasks import Task
from toolc.evals.transcripts import Transcript
from toolc.evals.workers import run_each
from toolc.frozen import replace
from toolc.runtime.providers.messages import Message, write_results
from toolc.runtime.toolbox import Toolbox


@dataclass(frozen=True)
class Agent:
    package: str
    model: Model
    writer: Toolbox
    reader: Toolbox
    """The same tools, read-only. The model is shown the writes all the same."""
    all: bool
    max_turns: int

    async def do(self, task: Task) -> Transcript:
        box = self.writer if task.writes else self.reader
        target, turn = self.model.target, uuid4().hex
        tools = self.writer.definitions(target, all=self.all)
        messages: list[Message] = [{"role": "user", "content": task.prompt}]
        usage = Counter[str]()
        stopped: str | None = f"It had no answer after {self.max_turns} replies."
        for _ in range(self.max_turns):
            reply = await self.model.ask(messages, tools, system=task.system)
            usage.update(
                input_tokens=reply.input_tokens, output_tokens=reply.output_tokens
            )
            messages.append(reply.message)
            # Half a call may still look valid, as a delete without its filter does.
            if reply.cut_off or not reply.calls:
                stopped = "Its reply was cut off." if reply.cut_off else None
                break
            results = [
                await box.call(
                    call.name,
                    call.arguments,
                    turn_id=turn,
                    context=task.context,
                    approve=lambda _: task.approve,
                )
                for call in reply.calls
            ]
            messages += write_results(target, reply.calls, results)
        return Transcript(task.name, self.package, messages, dict(usage), stopped)


@dataclass(frozen=True)
class Runner:
    judge: Judge
    repeats: int
    jobs: int
    allow_writes: bool
    reset: Sequence[str]
    """A command that puts the server's data back."""
    keep: Callable[[Transcript], None]
    progress: Callable[[str], None]

    async def run(
        self, tasks: Sequence[Task], agents: Sequence[Agent]
    ) -> tuple[list[Transcript], dict[tuple[str, str], str]]:
        """The runs, and why any task was not run, by package and task."""
        # Every read comes before any write, so that all see the same data.
        reads = [(a, t) for a in agents for t in tasks if not t.writes] * self.repeats
        await self._reset()
        transcripts = await run_each(
            lambda job: self._judged(*job),
            reads,
            self.jobs,
            lambda done: self.progress(f"{done} of {len(reads)} runs that read"),
        )
        skipped: dict[tuple[str, str], str] = {}
        writes = [(a, t) for a in agents for t in tasks if t.writes]
        for agent, task in writes * (self.repeats if self.reset else 1):
            self.progress(f"{agent.package}: {task.name}")
            if reason := await self._prepare(task):
                skipped[agent.package, task.name] = reason
            else:
                transcripts.append(await self._judged(agent, task))
        return transcripts, skipped

    async def _prepare(self, task: Task) -> str | None:
        """Why a task that writes cannot be run."""
        if not self.allow_writes:
            return "It writes. Pass --allow-writes, on a server whose data may change."
        await self._reset()
        if task.expect_after and not await self.judge.faults(task):
            return "Its checks hold before it runs. Put the data back, as with --reset."
        return None

    async def _judged(self, agent: Agent, task: Task) -> Transcript:
        transcript = await agent.do(task)
        try:
            transcript = replace(transcript, check_faults=await self.judge.faults(task))
        finally:
            self.keep(transcript)
        return transcript

    async def _reset(self) -> None:
        if not (self.reset and self.allow_writes):
            return
        try:
            # Its output would spoil the JSON on standard output.
            process = await asyncio.create_subprocess_exec(*self.reset, stdout=2)
            problem = (
                f"It exited with {code}." if (code := await process.wait()) else ""
            )
        except OSError as error:
            problem = f"It cannot be run: {error.strerror}."
        if problem:
            next_step = "Give a program and its arguments. No shell reads them."
            raise refuse("reset-failed", Place("--reset"), problem, next_step)
