"""A combiner is right if the job's result is the same however often Hadoop runs it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from random import Random

from hadooplab.checks.cells import Answer
from hadooplab.checks.kind import Kind
from hadooplab.checks.mapreduce import records
from hadooplab.checks.mapreduce.tasks import (
    Lines,
    Oracle,
    Runner,
    Task,
    crash_fault,
    crash_verdict,
    runner,
)
from hadooplab.checks.python import starting
from hadooplab.checks.verdict import Fault, NotYet, block, code
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.hadoop import streaming
from hadooplab.sandbox.worker import Outcome

type Dealt = Sequence[tuple[int, str]]
"""Records, each with the number of the map task that printed it."""
type Plan = tuple[int, ...]
"""For each map task, how many times its records go through the combiner."""

_TASK_OF_EACH_RECORD = (0, 1, 2, 2, 1, 2, 2, 2)
_PLANS: tuple[Plan, ...] = ((1, 1, 1), (0, 1, 1), (1, 2, 2))
_TIMES = ("not at all", "once", "twice")
_WRONG_RESULT = {
    _PLANS[0]: Fault("result", "Your combiner changes the job's result."),
    _PLANS[1]: Fault(
        "result",
        "The result is wrong when Hadoop skips your combiner for some of the records.",
        "The reducer cannot tell combined records from the mapper's. Do they mean the same?",
    ),
    _PLANS[2]: Fault(
        "result",
        "Your combiner is right when it runs once, and wrong when it runs twice.",
        "The second time, it reads its own output. Does it take each line for a single record?",
    ),
}


@dataclass(frozen=True, kw_only=True)
class Combiner(Kind):
    """Run 0, 1 and 2 times on three uneven splits of a right mapper's records."""

    label = "combiner"
    preloads = starting.IMPORTS

    file: str
    inputs: Callable[[Random], Lines]
    """What the mapper prints. A key's records are dealt to the splits in this order."""
    reducer: Oracle
    """Raises ValueError for a record that it cannot read."""
    merges_on: int = 1
    """Records that agree on this many leading fields must become one."""
    mistakes: Mapping[str, Oracle] = field(default_factory=dict)
    """A diagnosis, and what a combiner with that mistake prints."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        run = runner(self.file, answer, workspace)
        dealt = _deal(self.inputs(random))
        for plan in _PLANS:
            self._require_right(dealt, plan, run)
        largest = Task.of(streaming.shuffle(_splits(dealt)[2]))

        def unmerged(lines: Lines, quickly: bool = False) -> bool:
            printed = streaming.lines_of(run(Task.of(lines), quickly).stdout)
            return len(printed) > len({streaming.key_of(line, self.merges_on) for line in lines})

        if unmerged(largest):
            small = Task.of(starting.shrink_quickly(list(largest), unmerged))
            raise NotYet(
                "The job's result is right, but your combiner leaves records apart that it could "
                "merge, so the shuffle carries them all.",
                block("It was given", small),
                block("It printed", streaming.lines_of(run(small).stdout)),
            )
        return (
            f"On {len(dealt)} records that it had not seen, in three uneven splits, the result "
            "was the same whether your combiner ran once, twice or not at all."
        )

    def _require_right(self, dealt: Dealt, plan: Plan, run: Runner) -> None:
        whole = _Trial(self.reducer, dealt, plan, run)
        if not (first := whole.fault):
            return

        def still_fails(less: Dealt, quickly: bool) -> bool:
            fault = _Trial(self.reducer, less, plan, lambda task: run(task, quickly)).fault
            return bool(fault and fault.name == first.name)

        small = _Trial(self.reducer, starting.shrink_quickly(list(dealt), still_fails), plan, run)
        known = (Fault(why, why) for why, wrong in self.mistakes.items() if whole.behaves_as(wrong))
        fault = small.fault or first
        raise small.verdict(next(known, fault) if fault.name == "result" else fault)


class _Trial:
    """One imagined job: each task's records are combined as planned, and then all are reduced."""

    def __init__(
        self, reducer: Oracle, dealt: Dealt, plan: Plan, run: Callable[[Task], Outcome]
    ) -> None:
        self._reducer, self._run, self._plan = reducer, run, plan
        self._splits = _splits(dealt)
        self._passes: list[Task] = []
        self._sent: dict[int, Lines] = {}
        self._got: Lines = []
        self._wanted = self._reduce([record for _, record in dealt])
        self.fault = next(self._faults(), None)

    def behaves_as(self, oracle: Oracle) -> bool:
        try:
            return all(
                records.same_numbers(self._printed(given), list(oracle(given)))
                for given in self._passes
            )
        except ValueError, ArithmeticError:
            return False

    def verdict(self, fault: Fault) -> NotYet:
        last = self._passes[-1]
        if (outcome := self._run(last)).code:
            again = "" if last.lines in map(tuple, self._splits.values()) else _OWN_OUTPUT
            return crash_verdict("combiner", fault.cause + again, last, outcome)
        if not self._got:
            shown = [block("It was given", last), block("It printed", self._printed(last))]
            return NotYet(fault.cause, *shown, fault.question)
        return NotYet(
            fault.cause,
            *self._story(),
            block("The reducer then printed", self._got),
            block("With no combiner, it prints", self._wanted),
            fault.question,
        )

    def _story(self) -> Iterator[str]:
        for at, (task, lines) in enumerate(self._splits.items()):
            yield block(f"{'Another' if at else 'A'} map task printed", lines)
            times = self._plan[task]
            ran = f"There your combiner ran {_TIMES[times]}"
            yield block(f"{ran}, and left", self._sent[task]) if times else f"{ran}."

    def _faults(self) -> Iterator[Fault]:
        for task, lines in self._splits.items():
            for _ in range(self._plan[task]):
                self._passes.append(given := Task.of(lines))
                if fault := self._pass_fault(given):
                    yield fault
                lines = self._printed(given)
            self._sent[task] = lines
        self._got = self._reduce([line for lines in self._sent.values() for line in lines])
        if not records.same(self._got, self._wanted):
            yield _WRONG_RESULT[self._plan]

    def _pass_fault(self, given: Task) -> Fault | None:
        if (outcome := self._run(given)).code:
            return crash_fault("combiner", outcome)
        printed = self._printed(given)
        if fault := records.format_fault("combiner", printed, given):
            return fault
        keys, before = ([streaming.key_of(line) for line in lines] for lines in (printed, given))
        if new := [key for key in keys if key not in before]:
            return Fault(
                "new key",
                f"Your combiner printed the key {code(new[0])}, which it was not given.",
                "By then Hadoop has sorted the records and chosen their reducers, so a combiner "
                "must leave keys as they are.",
            )
        if lost := [key for key in before if key not in keys]:
            last = lost[0] == before[-1]
            return Fault(
                "lost key",
                f"Your combiner printed nothing for the key {code(lost[0])}.",
                "What happens to the last key when the input ends?" if last else "",
            )
        if keys != sorted(keys, key=str.encode):
            return Fault(
                "order",
                "Your combiner changes the order of the keys.",
                "Hadoop does not sort them again, so the reducer would meet a key in pieces.",
            )
        try:
            self._reduce(printed)
        except ValueError, ArithmeticError:
            return Fault(
                "form",
                "The reducer cannot read what your combiner prints.",
                "A combiner's records must have the same form as the mapper's.",
            )
        return None

    def _printed(self, given: Task) -> list[str]:
        return streaming.lines_of(self._run(given).stdout)

    def _reduce(self, lines: Lines) -> list[str]:
        return list(self._reducer(Task.of(streaming.shuffle(lines))))


_OWN_OUTPUT = " It was reading its own output, as it must when Hadoop runs it twice."


def _deal(lines: Lines) -> Dealt:
    """Every key is spread unevenly, whatever the seed."""
    return [
        (_TASK_OF_EACH_RECORD[at % len(_TASK_OF_EACH_RECORD)], line)
        for _, group in groupby(streaming.shuffle(lines), streaming.key_of)
        for at, line in enumerate(group)
    ]


def _splits(dealt: Dealt) -> dict[int, Lines]:
    tasks = sorted({task for task, _ in dealt})
    return {task: [line for owner, line in dealt if owner == task] for task in tasks}
