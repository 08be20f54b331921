"""Kinds whose answer is a streaming script. They run through pipes, as Hadoop runs them."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from random import Random

from hadooplab.checks.cells import Answer, file_text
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
from hadooplab.checks.shrink import shrink
from hadooplab.checks.verdict import Fault, NotYet, block
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.hadoop import streaming
from hadooplab.sandbox.worker import Outcome

_SECONDS = 10
_MEMORY_RECORDS = 20_000
_MEMORY_GROWTH_BYTES = 100_000
_PEAK_MEMORY = (
    "import atexit, runpy, sys, tracemalloc; tracemalloc.start(); "
    "peak = lambda: print('\\npeak', tracemalloc.get_traced_memory()[1], file=sys.stderr); "
    "atexit.register(peak); "
    "runpy.run_path(sys.argv.pop(), run_name='__main__')"
)


@dataclass(frozen=True, kw_only=True)
class Script(Kind):
    preloads = starting.IMPORTS

    file: str
    inputs: Callable[[Random], Lines]
    """A `Task`, where the script needs side files or variables."""
    expected: Oracle
    mistakes: Mapping[str, Oracle] = field(default_factory=dict)
    """A diagnosis, and what a script with that mistake prints."""
    if_silent: str = ""
    """The likeliest cause, as a question, when the script prints nothing at all."""
    normalise: Callable[[Lines], Lines] = list
    """Applied to every output before it is compared, where several are right."""
    otherwise: str = ""
    """Where the keys are the learner's to design: the diagnosis for keys that do not work."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        task = Task.of(self.inputs(random))
        self._require_right(task, runner(self.file, answer, workspace))
        return f"Your {self.label} was right on {len(task):,} lines that it had not seen."

    def _require_right(self, task: Task, run: Runner, cause: str = "") -> Outcome:
        """`cause` is said in place of the general diagnoses."""

        def fault_on(lines: Lines, quickly: bool = False) -> Fault | None:
            return self._diagnose(given := task.reading(lines), run(given, quickly))

        case = list(task) if fault_on(task) else []
        if not (first := fault_on(case)):
            return run(task)

        def still_fails(less: Lines, quickly: bool) -> bool:
            fault = fault_on(less, quickly)
            return bool(fault and fault.name == first.name)

        small = task.reading(starting.shrink_quickly(case, still_fails, self._shrink))
        fault = Fault(cause, cause) if cause else fault_on(small) or first
        raise self._verdict(fault, small, run(small))

    def _shrink(self, lines: list[str], still_fails: Callable[[list[str]], bool]) -> list[str]:
        return shrink(lines, still_fails)

    def _diagnose(self, given: Task, outcome: Outcome) -> Fault | None:
        if outcome.code:
            return crash_fault(self.label, outcome)
        printed = streaming.lines_of(outcome.stdout)
        got, wanted = self.normalise(printed), self._reference(self.expected, given)
        if records.same(got, wanted):
            return None
        if self.if_silent and not printed:
            return Fault("silent", f"Your {self.label} printed nothing.", self.if_silent)
        for diagnosis, mistaken in self.mistakes.items():
            if got and records.same(got, self._reference(mistaken, given)):
                return Fault(diagnosis, diagnosis)
        return (
            self._own_fault(got, wanted, given)
            or records.format_fault(self.label, printed, wanted)
            or self._free_form_fault(printed, list(self.expected(given)))
            or records.spacing_fault(got, wanted)
            or records.number_fault(got, wanted)
            or records.difference(self.label, got, wanted)
        )

    def _own_fault(self, got: Lines, wanted: Lines, given: Lines) -> Fault | None:
        return None

    def _free_form_fault(self, printed: Lines, expected: Lines) -> Fault | None:
        if not self.otherwise:
            return None
        got, wanted = ([line.partition("\t")[2] for line in lines] for lines in (printed, expected))
        if records.same(got, wanted):
            return Fault("keys", self.otherwise)
        return Fault("values", block("After the tabs, your values should be", wanted))

    def _reference(self, oracle: Oracle, given: Task) -> Lines:
        return self.normalise(list(oracle(given)))

    def _verdict(self, fault: Fault, given: Task, outcome: Outcome) -> NotYet:
        if outcome.code:
            return crash_verdict(self.label, fault.cause, given, outcome)
        return NotYet(
            fault.cause,
            *given.surroundings(),
            block("It was given", given),
            block("It printed", streaming.lines_of(outcome.stdout)),
            # Where the form of the records is the puzzle, ours would give the answer away.
            "" if self.otherwise else block("It should print", list(self.expected(given))),
            fault.question,
        )


@dataclass(frozen=True, kw_only=True)
class ManyTasks(Script):
    """A script that must be right in several tasks of one job."""

    other_inputs: Sequence[Callable[[Random], Lines]] = ()
    """Each is run on its own, as for another file or another value of a variable."""

    def _tasks(self, random: Random) -> list[Task]:
        return [Task.of(make(random)) for make in (self.inputs, *self.other_inputs)]

    def _require_right_on_all(self, variants: Sequence[tuple[Task, str]], run: Runner) -> None:
        """The same data in several forms, each with what it means if only some of them fail."""
        wrong = [(task, why) for task, why in variants if self._diagnose(task, run(task))]
        task, why = wrong[0] if 0 < len(wrong) < len(variants) else (variants[0][0], "")
        self._require_right(task, run, why)


@dataclass(frozen=True, kw_only=True)
class Mapper(Script):
    label = "mapper"

    def _shrink(self, lines: list[str], still_fails: Callable[[list[str]], bool]) -> list[str]:
        lines = shrink(lines, still_fails)
        joined = " ".join(lines)
        if not lines or not still_fails([joined]):
            return lines
        return [" ".join(shrink(joined.split(" "), lambda less: still_fails([" ".join(less)])))]


@dataclass(frozen=True, kw_only=True)
class LeanMapper(Mapper):
    """A counting mapper that is also judged on the bytes that it sends to the shuffle."""

    max_share: float
    """Of the bytes that `expected` prints."""
    normalise: Callable[[Lines], Lines] = field(default=lambda lines: _totals(lines))

    def _own_fault(self, got: Lines, wanted: Lines, given: Lines) -> Fault | None:
        well_formed = got and all(re.fullmatch(r"\S+\t\d+", line) for line in got)
        return Fault("totals", "Added up, your mapper's counts are wrong.") if well_formed else None

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        lines = Task.of(self.inputs(random))
        sent = len(self._require_right(lines, runner(self.file, answer, workspace)).stdout.encode())
        plain = len(streaming.as_text(self.expected(lines)).encode())
        cost = (
            f"On {len(lines):,} lines your mapper sent {sent:,} bytes to the shuffle: "
            f"{sent / plain:.1%} of the plain mapper's {plain:,}."
        )
        if sent > plain * self.max_share:
            raise NotYet(
                f"The totals are right. {cost} The goal is {self.max_share:.0%} or less.",
                "The more lines you add up before you print, the fewer bytes you send.",
            )
        return cost


@dataclass(frozen=True, kw_only=True)
class Reducer(Script):
    label = "reducer"

    constant_memory: bool = False

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        task = Task.of(self.inputs(random))
        # Hadoop promises no order among a key's values.
        lines = task.reading(streaming.shuffle(random.sample(task, len(task))))
        self._require_right(lines, runner(self.file, answer, workspace))
        tried = f"Your reducer was right on {len(lines):,} records that it had not seen"
        if not self.constant_memory:
            return f"{tried}."
        self._require_constant_memory(lines, answer, workspace)
        return f"{tried}, and its memory did not grow with its input."

    def _own_fault(self, got: Lines, wanted: Lines, given: Lines) -> Fault | None:
        return records.reducer_fault(got, wanted, given)

    def _require_constant_memory(self, lines: Lines, answer: Answer, workspace: Workspace) -> None:
        def peak(given: Lines) -> int:
            workspace.write({self.file: file_text(answer, self.file)})
            command = [sys.executable, "-c", _PEAK_MEMORY, self.file]
            outcome = workspace.run(command, stdin=streaming.as_text(given), seconds=_SECONDS)
            figure = outcome.stderr.rpartition("\npeak ")[2].strip()
            if outcome.code or not figure.isdigit():
                raise NotYet(
                    block(
                        "On a larger input your reducer failed:", outcome.stderr.splitlines()[-4:]
                    )
                )
            return int(figure)

        key, _, value = lines[0].partition("\t")
        # Enough to fill the streams' own buffers, which are no fault of the reducer's.
        baseline = peak(
            [f"{key}{number // 2:05}\t{value}" for number in range(_MEMORY_RECORDS // 4)]
        )
        shapes = {
            "different keys": [f"{key}{number:05}\t{value}" for number in range(_MEMORY_RECORDS)],
            "values of one key": [lines[0]] * _MEMORY_RECORDS * 2,
        }
        for shape, given in shapes.items():
            if (growth := peak(given) - baseline) > _MEMORY_GROWTH_BYTES:
                raise NotYet(
                    "The results are right, but your reducer's memory grows with its input: "
                    f"{len(given):,} {shape} cost it {growth // 1000:,} kB more than a few did.",
                    "A real reducer may be sent billions. Its input is sorted, so how little "
                    "does it need to remember?",
                )


def by_key(reduce: Callable[[str, list[str]], object]) -> Oracle:
    """An oracle for a reducer, from what it makes of one key's values. None prints nothing."""

    def oracle(lines: Lines) -> Iterable[str]:
        for key, group in groupby(lines, streaming.key_of):
            if (result := reduce(key, [line.partition("\t")[2] for line in group])) is not None:
                yield f"{key}\t{result}"

    return oracle


def _totals(lines: Lines) -> Lines:
    totals: Counter[str] = Counter()
    for line in lines:
        key, _, count = line.partition("\t")
        if not count.isdecimal() or len(count) > 18:
            return lines
        totals[key] += int(count)
    return [f"{key}\t{total}" for key, total in totals.items()]
