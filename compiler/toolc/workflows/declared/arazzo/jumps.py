"""Lays a workflow's steps, criteria and actions out as instructions and jumps."""

from collections.abc import Callable, Iterator
from itertools import count

from toolc.frozen import replace
from toolc.workflows.control import Assess, End, Fail, Failed, Retries, Send
from toolc.workflows.declared.arazzo.actions import Action, Run, Unit
from toolc.workflows.declared.arazzo.criteria import admitted_errors, is_implied
from toolc.workflows.declared.arazzo.nodes import members, unsupported
from toolc.workflows.declared.arazzo.structure import Instruction, Jump, Label
from toolc.workflows.declared.runtime_expressions import StepCall
from toolc.workflows.model import Check, Condition, Field, Junction
from toolc.workflows.walk import walk

Code = Iterator[Instruction]
Then = Callable[[StepCall], Code]
"""What follows a success or a failure, given the latest request. It never runs on."""
_MOST_REQUESTS = 200


def laid_out(run: Run) -> list[Instruction]:
    end = Label()
    return [*_Layout().run(run, _go(end), None), end, End()]


def _go(label: Label) -> Then:
    return lambda _: iter([Jump(label)])


def _fail(then: Then | None, last: StepCall) -> Code:
    return then(last) if then else iter([Fail(last.step)])


class _Layout:
    """Where what follows a failure is None, a failure ends the call."""

    def __init__(self) -> None:
        self._loops, self._requests = count(), count(1)

    def run(self, run: Run, ended: Then, failed: Then | None) -> Code:
        for earlier in run.before:
            yield from self.run(earlier, _go(done := Label()), failed)
            yield done
        labels: dict[Unit | Run, Label] = {unit: Label() for unit in run.units}
        for position, unit in enumerate(run.units):
            for action in (*unit.on_success, *unit.on_failure):
                if action.kind == "goto" and action.target:
                    label = labels.setdefault(action.target, Label())
                    if action.target in run.units[: position + 1]:
                        assert isinstance(action.target, Unit)
                        label.loop = f"{action.target.id} {next(self._loops)}"
        for unit, following in zip(run.units, [*run.units[1:], None], strict=True):
            onward = _go(labels[following]) if following else ended
            yield labels[unit]
            yield from self._unit(unit, labels, onward, ended, failed)
        for target, label in labels.items():
            if isinstance(target, Run):
                yield label
                yield from self.run(target, ended, failed)

    def _unit(
        self,
        unit: Unit,
        labels: dict[Unit | Run, Label],
        onward: Then,
        ended: Then,
        failed: Then | None,
    ) -> Code:
        rules = [it for it in unit.on_failure if it.kind == "retry" and _limit(it)]
        others = [it for it in unit.on_failure if it.kind != "retry"]
        head = Label()
        if rules:
            name = f"{unit.id} {next(self._loops)}"
            head = Label(name, attempts=1 + sum(map(_limit, rules)))

        def act(actions: list[Action], last: StepCall, end: Then, other: Then) -> Code:
            ways = []
            for action in actions:
                frame = unit.frame.about(last, has_failed=actions is others)
                ways.append((action, Label()))
                yield Jump(ways[-1][1], action.test(frame))
            yield from other(last)
            for action, label in ways:
                yield label
                yield from (_go(labels[action.target]) if action.target else end)(last)

        def succeeded(last: StepCall) -> Code:
            return act(unit.on_success, last, ended, onward)

        def give_up(last: StepCall) -> Code:
            return _fail(failed, last)

        def retried(last: StepCall) -> Code:
            return self._retries(unit, rules, head, last, failed)

        def handled(last: StepCall) -> Code:
            if unit.called:
                yield from retried(last)
            yield from act(others, last, give_up, give_up)

        handles = failed or rules or any(action.target for action in others)
        yield from unit.after
        yield head
        between = retried if rules and not unit.called else None
        yield from self._step(unit, succeeded, handled if handles else None, between)

    def _retries(
        self,
        unit: Unit,
        rules: list[Action],
        head: Label,
        last: StepCall,
        failed: Then | None,
    ) -> Code:
        """Unlike the others, it runs on: when there is no retry."""
        frame = unit.frame.about(last, has_failed=True)
        passed: list[Condition] = []
        for action in unit.on_failure:
            own = [test.condition] if (test := action.test(frame)) else []
            if action.kind != "retry":
                passed += [Junction("not", (condition,)) for condition in own]
            if action not in rules:
                continue
            parts = (*passed, *own)
            when = Junction("and", parts) if parts[1:] else next(iter(parts), None)
            read = {it.step for it in walk(own) if isinstance(it, Field)}
            writes = last.operation.effect != "read"
            retry = Retries(
                head.loop,
                last.step,
                when,
                _limit(action),
                action.node.get("retryAfter") or 0,
                rules.index(action),
                resends=writes and last.step in read and not unit.called,
            )
            yield Jump(repair := Label(), retry)
            yield Jump(no := Label())
            yield repair
            if isinstance(action.target, Run):
                yield from self.run(action.target, _go(head), failed)
            elif action.target and action.target is not unit:
                yield from self._step(action.target, _go(head), failed)
            else:
                yield Jump(head)
            yield no

    def _step(
        self, unit: Unit, passed: Then, failed: Then | None, retry: Then | None = None
    ) -> Code:
        """One step and its success criteria, without its actions."""
        criteria = members(unit.node, "successCriteria", "criterion")
        if next(self._requests) > _MOST_REQUESTS:
            what = "retries that run other steps this often"
            raise unsupported(unit.node, "too-long", what, "Split the workflow.")

        def judged(last: StepCall) -> Code:
            frame = unit.frame.about(last)
            checks = list(map(frame.check, criteria))
            errors = admitted_errors([check.condition for check in checks], last.step)
            if not (errors or failed):
                checks = [it for it in checks if not is_implied(it.condition, last)]
            # A called workflow has sent its last request, and judged its status.
            may_fail = bool(failed and checks if unit.called else failed or errors)
            if not unit.called:
                follows = not any(300 <= status < 400 for status in errors)
                retried = retry is not None and last.operation.effect == "read"
                yield Send(last.step, may_fail, retried, follows)
            if not may_fail:
                yield from checks
            else:
                if checks:
                    yield Assess(last.step, _all_of(checks), bool(errors))
                yield from retry(last) if retry else ()
                yield Jump(no := Label(), Failed(last.step))
                yield Jump(yes := Label())
                yield no
                yield from _fail(failed, last)
                yield yes
            yield from passed(last)

        if unit.called:
            return self.run(unit.called, judged, failed)
        assert unit.frame.exchange
        return judged(unit.frame.exchange)


def _limit(action: Action) -> int:
    limit: int | None = action.node.get("retryLimit")
    return 1 if limit is None else limit


def _all_of(checks: list[Check]) -> Check:
    if len(checks) == 1:
        return checks[0]
    return replace(
        checks[0],
        condition=Junction("and", tuple(check.condition for check in checks)),
        message=" ".join(check.message for check in checks),
    )
