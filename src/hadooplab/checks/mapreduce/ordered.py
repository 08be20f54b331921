"""The kind for a reducer that relies on a secondary sort."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from hadooplab.checks.cells import Answer
from hadooplab.checks.mapreduce.scripts import Reducer
from hadooplab.checks.mapreduce.tasks import Lines, Task, runner
from hadooplab.checks.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class OrderedReducer(Reducer):
    """Its input comes in the order of the job's comparator, and its memory must not grow."""

    order: Callable[[Lines], Lines]

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        task = Task.of(self.order(self.inputs(random)))
        self._require_right(task, runner(self.file, answer, workspace))
        self._require_constant_memory(task, answer, workspace)
        return (
            f"Your reducer was right on {len(task):,} sorted records that it had not seen, and its "
            "memory did not grow with its input."
        )
