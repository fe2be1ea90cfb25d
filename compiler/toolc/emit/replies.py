"""What a tool returns: each shown step's result under its shape."""

import keyword
from collections.abc import Callable, Container, Mapping

from msgspec import Struct

from toolc.design.schedule import Run, steps_read_by
from toolc.emit.expressions import Expressions
from toolc.emit.python import Code, Source
from toolc.workflows.model import Field, Value, Workflow


class Replies(Struct, frozen=True):
    source: Source
    expressions: Expressions
    shape: Callable[[str], Code]
    runs: Mapping[str, Run]
    outcomes: Mapping[str, Code]
    """For a step that waits, the variable that holds the last poll."""

    def of(self, workflow: Workflow, ran: Container[str] | None = None) -> Code:
        """`ran` has the steps that may have run, where some cannot have."""
        ran = self.runs if ran is None else ran
        if workflow.outputs:
            parts = {
                name: self._output(value)
                for name, value in workflow.outputs.items()
                if not (read := steps_read_by(value)) or any(it in ran for it in read)
            }
        else:
            runs = (self.runs[step.name] for step in workflow.steps if step.shown)
            shown = {run.step.name: run for run in runs if not run.joined_to}
            parts = {name: self._view(shown[name]) for name in shown if name in ran}
            if len(shown) == 1:
                return self.source.call("ctx.reply", *parts.values())
        return self._with_parts("ctx.reply", parts)

    def _output(self, value: Value) -> Code:
        if isinstance(value, Field) and not value.path:
            return self._view(self.runs[value.step])
        return self.expressions.value(value)

    def _view(self, run: Run) -> Code:
        step = run.step
        joined = {
            other.step.name: self._view(other)
            for other in self.runs.values()
            if other.joined_to == step.name and other.step.shown
        }
        method = f"{self.shape(step.operation)}.{'many' if run.many else 'one'}"
        view = self._with_parts(method, joined, self.expressions.results[step.name])
        if step.wait and (ended := self.outcomes.get(step.name)):
            # If no poll succeeds, only the write's reply tells what to look for later.
            last_poll = f"{self.shape(step.wait.operation)}.one({ended})"
            return Code(f"{view} if {ended}.absent else {last_poll}")
        return view

    def _with_parts(
        self, function: str, parts: Mapping[str, Code], *args: Code
    ) -> Code:
        if all(_can_be_keyword(name) for name in parts):
            return self.source.call(function, *args, **parts)
        spread = Code(f"**{self.source.literal(parts)}")
        return self.source.call(function, *args, spread)


def _can_be_keyword(name: str) -> bool:
    return name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
