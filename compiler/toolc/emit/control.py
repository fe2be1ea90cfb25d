"""A workflow's branches and loops as Python statements."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, assert_never

from msgspec import Struct

from toolc.design.schedule import Run, steps_read_by
from toolc.emit.expressions import Expressions
from toolc.emit.python import Code, Namespace, Source
from toolc.workflows.control import (
    Again,
    Assess,
    Block,
    Either,
    End,
    Fail,
    Failed,
    Holds,
    If,
    Leave,
    LeftFor,
    Loop,
    Retries,
    Send,
    Statement,
    Test,
    runs_on,
)
from toolc.workflows.model import Check, Condition, Field, Step, Workflow
from toolc.workflows.walk import walk

_ONE_ROW = re.compile(r"(^|\.)[0-9]+(\.|$)")


class _Ran(Struct):
    """The steps that have run when a line is reached."""

    surely: set[str] = set()
    perhaps: set[str] = set()

    def copy(self) -> "_Ran":
        return _Ran({*self.surely}, {*self.perhaps})

    def meet(self, ways: list["_Ran"]) -> None:
        if ways:
            self.surely = set.intersection(*(way.surely for way in ways))
            self.perhaps = set.union(*(way.perhaps for way in ways))


class Control(Struct, dict=True):
    source: Source
    expressions: Expressions
    names: Namespace
    runs: Mapping[str, Run]
    request: Callable[[Run], Code]
    after: Callable[[Step], Iterator[str]]
    reply: Callable[[set[str]], Code]
    """The result, of those steps that may have run."""

    def statements(self, workflow: Workflow) -> list[str]:
        self._workflow = workflow
        self._skippable: set[str] = set()
        self._variables: dict[tuple[str, str], Code] = {}
        self._exits: dict[str, list[_Ran]] = defaultdict(list)
        tests = (it.test for it in walk(workflow.control) if isinstance(it, If))
        self._forked = {test.loop for test in tests if isinstance(test, LeftFor)}
        lines = self._block(workflow.control, _Ran())
        results = self.expressions.results
        if unset := [results[name] for name in self.runs if name in self._skippable]:
            lines.insert(0, " = ".join([*unset, self.source.use("NOT_RUN")]))
        return lines

    def _block(self, block: Block, ran: _Ran) -> list[str]:
        return [line for it in block for line in self._statement(it, ran)]

    def _statement(self, statement: Statement, ran: _Ran) -> list[str]:
        call, results = self.source.call, self.expressions.results
        match statement:
            case Send():
                return self._send(statement, ran)
            case Check(condition, message):
                verdict, about = self._verdict(condition, ran)
                return [call("ctx.require", verdict, message, **about)]
            case Assess(step, check, any_status):
                verdict, about = self._verdict(check.condition, ran)
                about |= {"any_status": True} if any_status else {}
                values = results[step], verdict, check.message
                return [f"{results[step]} = {call('ctx.assess', *values, **about)}"]
            case If(Failed(step), (Fail(failed),), ()) if step == failed:
                return [call("ctx.stop_if_failed", results[step])]
            case If():
                return self._if(statement, ran)
            case Loop():
                return self._loop(statement, ran)
            case Again():
                return ["continue"]
            case Leave(LeftFor(loop, way)):
                self._exits[loop].append(ran.copy())
                said = [f"{self._variable(loop, 'exit')} = {way}"]
                return [*(said if loop in self._forked else ()), "break"]
            case End():
                outputs = map(steps_read_by, self._workflow.outputs.values())
                for read in list(outputs) or [ran.perhaps]:
                    self._skippable |= (
                        read - ran.surely if read & ran.perhaps else set()
                    )
                return [f"return {self.reply(ran.perhaps)}"]
            case Fail(step):
                return [f"raise {call('ctx.error_of', results[step])}"]
        assert_never(statement)

    def _send(self, send: Send, ran: _Ran) -> list[str]:
        run = self.runs[send.step]
        self._skippable |= steps_read_by(run.step) - {send.step} - ran.surely
        ran.surely.add(send.step)
        ran.perhaps.add(send.step)
        request = self.request(run)
        if send.may_fail:
            manner = {"retries": not send.retried, "redirects": send.follows_redirects}
            off = {name: False for name, is_on in manner.items() if not is_on}
            request = self.source.call("ctx.attempt", send.step, request, **off)
        target = f"{self.expressions.results[send.step]} = " if run.read else ""
        return [f"{target}await {request}", *self.after(run.step)]

    def _if(self, choice: If, ran: _Ran) -> list[str]:
        first, second = (
            choice.then or choice.otherwise,
            choice.then and choice.otherwise,
        )
        test = self._answers(choice.test, bool(choice.then or not first), ran)
        if not first:
            return [test]
        ways = [ran.copy(), ran.copy()]
        lines = [f"if {test}:", *_indented(self._block(first, ways[0]))]
        rest = self._block(second, ways[1])
        arms = zip(ways, (first, second), strict=True)
        ran.meet([way for way, arm in arms if runs_on(arm)])
        if not (rest and runs_on(first)):
            return lines + rest
        outer = [
            line for line in rest[1:] if not line.startswith((" ", "elif ", "else:"))
        ]
        if rest[0].startswith("if ") and not outer:
            return [*lines, f"el{rest[0]}", *rest[1:]]
        return [*lines, "else:", *_indented(rest)]

    def _loop(self, loop: Loop, ran: _Ran) -> list[str]:
        if loop.attempts:
            assessed = [it for it in loop.body if isinstance(it, Assess)]
            reads_body = any(isinstance(it, Field) for it in walk(assessed))
            polls = {"polls": True} if reads_body else {}
            attempts = self.source.call("ctx.attempts", loop.attempts, **polls)
            head = f"for {self._variable(loop.name, 'attempt')} in {attempts}:"
        else:
            rounds = self.source.call("ctx.rounds", loop.name.rpartition(" ")[0])
            head = f"async for _ in {rounds}:"
        ran.perhaps |= {it.step for it in walk(loop.body) if isinstance(it, Send)}
        lines = self._block(_without_last_again(loop.body), ran.copy())
        ran.meet(exits := self._exits.pop(loop.name, []))
        # A type checker cannot know that the last round raises.
        never = [] if exits else ['raise AssertionError("The loop returns or raises.")']
        return [head, *_indented(lines), *never]

    def _answers(self, test: Test, answer: bool, ran: _Ran) -> str:
        if isinstance(test, LeftFor):
            way = self._variable(test.loop, "exit")
            return f"{way} {'==' if answer else '!='} {test.way}"
        if not isinstance(test, Either):
            return f"{'' if answer else 'not '}{self._test(test, ran)}"
        first = self._answers(test.first, answer, ran)
        second = self._answers(test.second, answer == test.answer, ran)
        return f"{first} {'or' if answer else 'and'} {second}"

    def _test(self, test: Holds | Failed | Retries, ran: _Ran) -> str:
        call, results = self.source.call, self.expressions.results
        match test:
            case Holds(condition, text, effect):
                verdict, about = self._verdict(condition, ran)
                about |= {"then": effect} if effect else {}
                return call("ctx.holds", verdict, text, **about)
            case Failed(step):
                return call("ctx.failed", results[step])
            case Retries(loop, step, condition):
                options = {
                    "when": condition and self._verdict(condition, ran)[0],
                    "limit": test.limit,
                    "after": test.seconds,
                    "rule": test.rule,
                    "resend": test.resends,
                }
                given = {name: value for name, value in options.items() if value}
                retry = f"{self._variable(loop, 'attempt')}.retry"
                return f"await {call(retry, results[step], **given)}"
        assert_never(test)

    def _verdict(self, condition: Condition, ran: _Ran) -> tuple[Code, dict[str, Any]]:
        """With the keyword that names the lists that it is about."""
        self._skippable |= steps_read_by(condition) - ran.surely
        # What is said of one row by its number holds whatever rows were not read.
        fields = (it for it in walk(condition) if isinstance(it, Field))
        read = sorted({it.step for it in fields if not _ONE_ROW.search(it.path)})
        lists = [self.expressions.results[it] for it in read if self.runs[it].many]
        return self.expressions.verdict(condition), {"lists": lists} if lists else {}

    def _variable(self, loop: str, kind: str) -> Code:
        if (loop, kind) not in self._variables:
            self._variables[loop, kind] = self.names.claim(kind, f"{loop}_{kind}")
        return self._variables[loop, kind]


def _without_last_again(body: Block) -> Block:
    """A round that runs off its end starts the next by itself."""
    match body:
        case (*before, Again()):
            return tuple(before)
        case (*before, If(test, (Again(),), ()), Leave() | End() | Fail() as last):
            return (*before, If(test, (), (last,)))
    return body


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]
