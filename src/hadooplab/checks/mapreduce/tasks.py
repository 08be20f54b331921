"""One run of a streaming script: what it is given, how it starts, and what to say of a crash."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol, overload

from hadooplab.checks.cells import Answer
from hadooplab.checks.python import starting
from hadooplab.checks.verdict import Fault, NotYet, block, code
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.hadoop import streaming
from hadooplab.sandbox.worker import Outcome

type Lines = Sequence[str]
type Oracle = Callable[[Task], Iterable[str]]


class Runner(Protocol):
    def __call__(self, task: Task, quickly: bool = False, /) -> Outcome: ...


@dataclass(frozen=True)
class Task(Sequence[str]):
    """The lines for one run of a script, and whatever else Hadoop would give it."""

    lines: tuple[str, ...]
    side_files: frozendict[str, str] = frozendict()
    variables: frozendict[str, str] = frozendict()

    @classmethod
    def of(
        cls,
        lines: Iterable[str],
        side_files: Mapping[str, str] = frozendict(),
        variables: Mapping[str, str] = frozendict(),
    ) -> Task:
        if isinstance(lines, Task):
            return lines
        return cls(tuple(lines), frozendict(side_files), frozendict(variables))

    def reading(self, lines: Iterable[str]) -> Task:
        return replace(self, lines=tuple(lines))

    def surroundings(self) -> Iterator[str]:
        """As paragraphs of a verdict."""
        for name, value in self.variables.items():
            yield f"The variable {code(name)} was {code(value)}."
        for name, text in self.side_files.items():
            yield block(f"The check's {code(name)} held", streaming.lines_of(text))

    def __len__(self) -> int:
        return len(self.lines)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> Lines: ...
    def __getitem__(self, at: int | slice) -> str | Lines:
        return self.lines[at]


def runner(file: str, answer: Answer, workspace: Workspace) -> Runner:
    """Runs the script that the answer writes, once for each different task."""
    files = starting.startable_files(answer, file)

    @cache
    def start(task: Task, quickly: bool) -> Outcome:
        workspace.write({**files, **task.side_files})
        place = workspace.with_variables(task.variables)
        return starting.start_script(file, [], streaming.as_text(task), place, quickly=quickly)

    return lambda task, quickly=False: start(task, quickly)


def crash_fault(role: str, outcome: Outcome) -> Fault:
    error = (outcome.stderr.strip().splitlines() or [""])[-1].partition(":")[0]
    return Fault(f"crash {error}", f"Your {role} crashed.")


def crash_verdict(role: str, cause: str, given: Task, outcome: Outcome) -> NotYet:
    error = streaming.last_traceback(outcome.stderr) or outcome.stderr.strip()
    said = error.splitlines()[-12:] or [f"(exit code {outcome.code}, and no message)"]
    if "SyntaxError" in error or "IndentationError" in error:
        return NotYet(block(f"Python cannot read your {role}:", said))
    opens_its_input = "FileNotFoundError" in error and not given.side_files
    return NotYet(
        cause,
        *given.surroundings(),
        block("It was given", given),
        block("It said", said),
        "A task cannot see your folder. It gets its lines on `sys.stdin`."
        if opens_its_input
        else "",
    )
