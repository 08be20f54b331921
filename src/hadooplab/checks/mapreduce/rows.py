"""Mappers of table rows, judged as tasks meet them: in splits, with side files and counters."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from random import Random

from hadooplab.checks.cells import Answer
from hadooplab.checks.mapreduce.records import same
from hadooplab.checks.mapreduce.scripts import ManyTasks, Script
from hadooplab.checks.mapreduce.tasks import Lines, Task, runner
from hadooplab.checks.verdict import Fault, NotYet, block, code
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.hadoop import streaming
from hadooplab.sandbox.worker import Outcome

type Counters = Mapping[tuple[str, str], int]
"""By group and name."""

_COUNTERS = "counters"


@dataclass(frozen=True, kw_only=True)
class RowMapper(ManyTasks):
    label = "mapper"

    header: str = ""
    """The file's first line, which only its first split has. The oracles must skip it."""
    counters: Callable[[Task], Counters] | None = None
    miscounts: Mapping[str, Callable[[Task], Counters]] = field(default_factory=dict)
    """A diagnosis, and what a script with that mistake counts."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        run = runner(self.file, answer, workspace)
        first, *others = self._tasks(random)
        splits = [(first, "")]
        if self.header:
            splits = [
                (
                    first.reading([self.header, *first]),
                    "Your mapper takes the header row for data.",
                ),
                (
                    first,
                    "Your mapper expects its first line to be the header. Only a file's first "
                    "split begins with one, so know the header by what it says.",
                ),
            ]
        self._require_right_on_all(splits, run)
        for task in others:
            self._require_right(task, run)
        rows = len(first) + sum(map(len, others))
        return f"Your mapper was right on {rows:,} rows that it had not seen" + (
            ", with the header and without." if self.header else "."
        )

    def _diagnose(self, given: Task, outcome: Outcome) -> Fault | None:
        if (fault := super()._diagnose(given, outcome)) or not self.counters:
            return fault
        got, wanted = streaming.reported_counters(outcome.stderr), +Counter(self.counters(given))
        if got == wanted:
            return None
        known = (why for why, wrong in self.miscounts.items() if got == +Counter(wrong(given)))
        return Fault(
            _COUNTERS,
            f"Your records are right, but your counters are not. {next(known, '')}".strip(),
            "\n\n".join(_counter_story(outcome.stderr, got, wanted)),
        )

    def _verdict(self, fault: Fault, given: Task, outcome: Outcome) -> NotYet:
        if fault.name != _COUNTERS:
            return super()._verdict(fault, given, outcome)
        # The records are right, so they would only be in the way.
        shown = [*given.surroundings(), block("It was given", given)]
        return NotYet(fault.cause, *shown, fault.question)


@dataclass(frozen=True, kw_only=True)
class SpreadingMapper(Script):
    """A mapper that adds salt to its keys, judged on the load of the busiest reducer."""

    label = "mapper"

    reducers: int
    max_share: float
    """Of all records."""
    max_extra_keys: int
    normalise: Callable[[Lines], Lines] = lambda lines: [*map(_unsalted, lines)]

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        task = Task.of(self.inputs(random))
        run = runner(self.file, answer, workspace)
        printed = streaming.lines_of(self._require_right(task, run).stdout)
        # Checks fix the seed of Python's `hash`, which on a cluster is new in every process.
        again = replace(task, variables=task.variables | {"PYTHONHASHSEED": "1"})
        if not same(streaming.lines_of(run(again).stdout), printed):
            raise NotYet(
                "Run twice on the same rows, your mapper chose different salt. Hadoop may run a "
                "task again, and it must then print the same records.",
                "Random numbers change from run to run, and so does Python's `hash` of a text.",
            )
        keys = Counter(map(streaming.key_of, printed))
        loads = [0] * self.reducers
        for key, records in keys.items():
            loads[streaming.partition(key, self.reducers)] += records
        share, extra = max(loads) / sum(loads), len(keys) - len({*map(_unsalted, keys)})
        cost = (
            f"The {self.reducers} reducers would get {', '.join(map(str, loads))} "
            f"records: {share:.1%} for the busiest. Keys added by salt: {extra:,}."
        )
        if share > self.max_share:
            raise NotYet(f"The records are right. {cost} The goal is {self.max_share:.0%} or less.")
        if extra > self.max_extra_keys:
            raise NotYet(
                f"The load is even. {cost} The goal is {self.max_extra_keys} or fewer, since each "
                "leaves a partial result to be added up later. Which keys need salt at all?"
            )
        return cost


def _unsalted(record: str) -> str:
    key, tab, value = record.partition("\t")
    return key.partition("#")[0] + tab + value


def _counter_story(errors: str, got: Counters, wanted: Counters) -> Iterator[str]:
    form = code("reporter:counter:GROUP,NAME,AMOUNT")
    if not errors:
        yield block("It should count", _listed(wanted))
        yield f"It printed nothing on standard error, where Hadoop looks for {form}."
        return
    yield block("On standard error it printed", streaming.lines_of(errors))
    yield block("Of that, Hadoop would count", _listed(got))
    yield block("It should count", _listed(wanted))
    if not got or ", " in errors or " ," in errors:
        yield (
            f"Hadoop reads only lines of the form {form}. A space beside a comma counts as part "
            "of the name, or spoils the amount."
        )
    elif sorted(map(str.lower, _listed(got))) == sorted(map(str.lower, _listed(wanted))):
        yield "Capitals matter in a counter's group and name."


def _listed(counters: Counters) -> list[str]:
    return [f"group {group!r}, name {name!r}: {n}" for (group, name), n in sorted(counters.items())]
