"""The kind whose answer is a command-line tool: arguments and input in, text and exit code out."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from random import Random

from hadooplab.checks.cells import Answer
from hadooplab.checks.kind import Kind
from hadooplab.checks.python import starting
from hadooplab.checks.python.evaluation import slip_behind
from hadooplab.checks.verdict import NotYet, block, code
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.hadoop import streaming
from hadooplab.sandbox.worker import Outcome


@dataclass(frozen=True, kw_only=True)
class Run:
    arguments: Sequence[str] = ()
    stdin: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Ending:
    prints: Sequence[str] = ()
    exit_code: int = 0
    """Any other than 0 must come with a message on standard error."""


@dataclass(frozen=True, kw_only=True)
class Program(Kind):
    label = "script"
    preloads = starting.IMPORTS

    file: str
    runs: Callable[[Random], Sequence[Run]]
    expected: Callable[[Run], Ending]
    mistakes: Mapping[str, Callable[[Run], Ending]] = field(default_factory=dict)
    """A diagnosis, and how a script with that mistake ends."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        files = starting.startable_files(answer, self.file)
        runs = list(self.runs(random))
        for run in runs:
            self._require_right(run, files, workspace)
        return f"Your script did the right thing in all {len(runs)} runs that the check tried."

    def _require_right(self, run: Run, files: dict[str, str], workspace: Workspace) -> None:
        @cache
        def outcome_of(lines: tuple[str, ...], quickly: bool) -> Outcome:
            return self._start(replace(run, stdin=lines), files, workspace, quickly)

        def fault_on(lines: Sequence[str], quickly: bool) -> str:
            return self._diagnose(replace(run, stdin=lines), outcome_of(tuple(lines), quickly))

        if fault := fault_on(run.stdin, False):
            lines = starting.shrink_quickly(
                list(run.stdin), lambda less, quickly: fault_on(less, quickly) == fault
            )
            small = replace(run, stdin=lines)
            raise NotYet(fault, *self._evidence(small, outcome_of(tuple(lines), False)))

    def _start(
        self, run: Run, files: dict[str, str], workspace: Workspace, quickly: bool
    ) -> Outcome:
        workspace.write(files | dict(run.files))
        place = workspace.with_variables(run.environment)
        stdin = streaming.as_text(run.stdin)
        outcome = starting.start_script(self.file, run.arguments, stdin, place, quickly=quickly)
        for name in run.files:
            (workspace.folder / name).unlink(missing_ok=True)
        return outcome

    def _command(self, run: Run) -> list[str]:
        settings = [f"{name}={value}" for name, value in run.environment.items()]
        return [*settings, f"./{self.file}", *run.arguments]

    def _diagnose(self, run: Run, outcome: Outcome) -> str:
        if outcome.code and (traceback := streaming.last_traceback(outcome.stderr)):
            cause = slip_behind(traceback)
            if "\nNameError" in traceback:
                cause = "It must import or define every name: it cannot see the notebook's."
            return f"Your script crashed. {cause}".strip()
        got, wanted = Ending(streaming.lines_of(outcome.stdout), outcome.code), self.expected(run)
        if _same(got, wanted):
            silent = wanted.exit_code and not outcome.stderr.strip()
            return "Your script stops without saying why on standard error." if silent else ""
        for diagnosis, mistaken in self.mistakes.items():
            if _same(got, mistaken(run)):
                return diagnosis
        return _difference(got, wanted)

    def _evidence(self, run: Run, outcome: Outcome) -> list[str]:
        said = (streaming.last_traceback(outcome.stderr) or outcome.stderr).splitlines()
        return [
            *(block(f"{code(name)} held", text.splitlines()) for name, text in run.files.items()),
            block(f"The check ran {code(shlex.join(self._command(run)))} and fed it", run.stdin),
            block("It printed", streaming.lines_of(outcome.stdout)),
            block("It should print", self.expected(run).prints),
            block("On standard error it said", said[-8:]) if said else "",
        ]


def _same(one: Ending, other: Ending) -> bool:
    return (list(one.prints), one.exit_code) == (list(other.prints), other.exit_code)


def _difference(got: Ending, wanted: Ending) -> str:
    if wanted.exit_code and got.prints and not wanted.prints:
        return (
            "Your script prints where it should only complain. Standard output is for data: "
            "send messages to `sys.stderr`."
        )
    if got.exit_code != wanted.exit_code:
        return f"Your script ends with exit code {got.exit_code}. It should be {wanted.exit_code}."
    if not got.prints:
        return "Your script printed nothing."
    if [line for line in got.prints if line] == list(wanted.prints):
        return "Your script prints empty lines. A line has its own newline, and `print` adds one."
    if sorted(got.prints) == sorted(wanted.prints):
        return "Your script prints the right lines in the wrong order."
    return "Your script prints the wrong lines."
