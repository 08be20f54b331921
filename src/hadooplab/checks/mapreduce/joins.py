"""The two halves of a reduce-side join."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from hadooplab.checks.cells import Answer
from hadooplab.checks.kind import Kind
from hadooplab.checks.mapreduce import records
from hadooplab.checks.mapreduce.scripts import ManyTasks
from hadooplab.checks.mapreduce.tasks import Lines, Oracle, Task, crash_verdict, runner
from hadooplab.checks.python import starting
from hadooplab.checks.verdict import Fault, NotYet, block
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.hadoop import streaming

_SHUFFLED_ORDERS = 3
_ORDER_MATTERS = (
    "Your reducer is right when a key's values arrive in one order, and wrong in another. "
    "Hadoop sorts only keys, so either side of the join may come first, or the two may be mixed."
)


@dataclass(frozen=True, kw_only=True)
class JoinReducer(ManyTasks):
    """Run with each key's values sorted, reversed and shuffled."""

    label = "reducer"

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        task, *others = self._tasks(random)
        run = runner(self.file, answer, workspace)
        orders = [sorted(task), sorted(task, reverse=True)]
        orders += [random.sample(task, len(task)) for _ in range(_SHUFFLED_ORDERS)]
        variants = [(task.reading(streaming.shuffle(order)), _ORDER_MATTERS) for order in orders]
        self._require_right_on_all(variants, run)
        for other in others:
            self._require_right(other.reading(streaming.shuffle(other)), run)
        return (
            f"Your reducer was right on {len(task):,} records that it had not seen, with each "
            f"key's values in {len(orders)} different orders."
        )

    def _own_fault(self, got: Lines, wanted: Lines, given: Lines) -> Fault | None:
        fault = records.reducer_fault(got, wanted, given)
        # A join may rightly print a key many times.
        return fault if fault and fault.name != "repeats" else None


@dataclass(frozen=True, kw_only=True)
class LeanJoinMapper(Kind):
    """A join's mapper, judged on what the reducer makes of its records, and on their bytes."""

    label = "mapper"
    preloads = starting.IMPORTS

    file: str
    tasks: Callable[[Random], Sequence[Task]]
    """One for each input file. They share their variables with the reducer."""
    plain: Oracle
    """The mapper to beat."""
    reducer: Oracle
    """Raises ValueError for a record that it cannot read."""
    max_share: float

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        tasks, run = self.tasks(random), runner(self.file, answer, workspace)

        def mapped(task: Task) -> list[str]:
            if (outcome := run(task)).code:
                fatal = starting.shrink_quickly(
                    list(task), lambda less, quickly: bool(run(task.reading(less), quickly).code)
                )
                given = task.reading(fatal)
                raise crash_verdict(self.label, "Your mapper crashed.", given, run(given))
            return streaming.lines_of(outcome.stdout)

        def reduced(lines: Lines) -> list[str]:
            return list(self.reducer(tasks[0].reading(streaming.shuffle(lines))))

        sent = [record for task in tasks for record in mapped(task)]
        plain = [record for task in tasks for record in self.plain(task)]
        try:
            got, wanted = reduced(sent), reduced(plain)
        except ValueError, ArithmeticError:
            raise NotYet(
                "The reducer cannot read your records. They must keep the plain mapper's form.",
                block("Yours begin", sent[:3]),
                block("The plain mapper's begin", plain[:3]),
            ) from None
        if not records.same(got, wanted):
            raise NotYet(
                "With your records, the reducer's result is wrong.",
                *(text for text in tasks[0].surroundings() if streaming.INPUT_FILE not in text),
                block("It printed", sorted(set(got) - set(wanted))[:3] or got[:3]),
                block("It should print, among others,", sorted(set(wanted) - set(got))[:3]),
            )
        size, usual = (len(streaming.as_text(lines).encode()) for lines in (sent, plain))
        cost = (
            f"Over {len(tasks)} files your mapper sent {size:,} bytes to the shuffle: "
            f"{size / usual:.1%} of the plain mapper's {usual:,}."
        )
        if size > usual * self.max_share:
            raise NotYet(f"The result is right. {cost} The goal is {self.max_share:.0%} or less.")
        return cost
