"""Kinds whose answer is a Java class, written with %%writefile."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from random import Random

from hadooplab.checks.cells import Answer, file_text
from hadooplab.checks.java.java_probe import Lines, Probe, Result
from hadooplab.checks.kind import Kind
from hadooplab.checks.verdict import NotYet, block
from hadooplab.checks.workspace import Workspace
from hadooplab.engines import api
from hadooplab.sandbox.errors import LabError

type Oracle = Callable[[Lines], Iterable[str]]

_SECONDS = 15


@dataclass(frozen=True, kw_only=True)
class JavaFile(Kind):
    label = "java"
    services = ("hdfs",)  # for the JDK and the jars

    file: str

    def _sources(self, answer: Answer) -> dict[str, str]:
        return java_sources(answer.files()) | {self.file: file_text(answer, self.file)}


@dataclass(frozen=True, kw_only=True)
class JavaClass(JavaFile):
    """A class that the probe runs on each case. The first case that goes wrong is shown."""

    probe: Probe
    cases: Callable[[Random], Sequence[Lines]]
    """The simplest first."""
    expected: Oracle
    mistakes: Mapping[str, Oracle] = field(default_factory=dict)
    """A diagnosis, and what a class with that mistake gives."""
    exceptions: Mapping[str, str] = field(default_factory=dict)
    """Part of an exception's name or message, and its diagnosis."""
    describe: Callable[[Lines], str] = field(default=lambda case: block("It was given", case))

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        cases = self.cases(random)
        results = self.probe.run(self._sources(answer), cases, workspace, _SECONDS)
        runs = list(zip(cases, results, strict=True))
        for case, result in runs:
            if result.error:
                causes = (why for sign, why in self.exceptions.items() if sign in result.error[0])
                raise NotYet(
                    next(causes, "Your Java compiles, but stops with an exception."),
                    self.describe(case),
                    block("It said", result.error),
                )
            if result.lines != (wanted := list(self.expected(case))):
                raise NotYet(
                    self._diagnose(case, runs),
                    self.describe(case),
                    block("It gave", result.lines),
                    block("It should give", wanted),
                )
        return f"Your Java compiled, and was right in {len(cases)} cases that it had not seen."

    def _diagnose(self, shown: Lines, runs: Sequence[tuple[Lines, Result]]) -> str:
        """Of the mistakes that explain the case shown, the one that explains most of the rest."""
        explained = {
            diagnosis: [case for case, result in runs if result == Result(list(mistaken(case)))]
            for diagnosis, mistaken in self.mistakes.items()
        }
        return max(
            (diagnosis for diagnosis, cases in explained.items() if shown in cases),
            key=lambda diagnosis: len(explained[diagnosis]),
            default="Your Java compiles and runs, but its result is wrong.",
        )


@dataclass(frozen=True)
class Bug:
    statement: str
    """A pattern for a whole statement of the tested class, so as not to quote a model answer."""
    becomes: str
    """It may use the pattern's groups."""
    does: str
    """Ends the sentence "Your tests still pass when …"."""


@dataclass(frozen=True, kw_only=True)
class JavaTest(JavaFile):
    """JUnit tests, which must pass on the right class and fail on each bug planted in it."""

    subject: str
    """The tested file, which must be in `builds_on`."""
    bugs: Sequence[Bug]

    def is_possible_here(self) -> bool:
        return api.is_sandbox()  # Hadoop does not come with JUnit

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        sources = self._sources(answer)
        sources[self.subject] = self._with_bugs(answer.supplied[self.subject])
        probe = Probe(
            f"CheckTests.run({PurePosixPath(self.file).stem}.class, given.get(0), out);",
            jars=("hadoop-common", "hadoop-annotations", "junit-platform-console-standalone"),
        )
        cases = [["none"], *([str(number)] for number in range(len(self.bugs)))]
        results = probe.run(sources, cases, workspace)
        if errors := [result.error for result in results if result.error]:
            raise NotYet(block("JUnit could not run your tests:", errors[0]))
        (ran, *failures), *planted = (result.lines for result in results)
        if ran == "0":
            raise NotYet("JUnit found no test to run. Keep `@Test` above each test method.")
        if failures:
            raise NotYet(
                block("Your tests fail on a class that is right:", failures),
                _why_unequal(failures[0]),
            )
        for bug, (_, *failures) in zip(self.bugs, planted, strict=True):
            if not failures:
                raise NotYet(f"Your tests still pass when {bug.does}")
        return f"Your tests passed on the right class, and caught all {len(self.bugs)} bugs."

    def _with_bugs(self, source: str) -> str:
        """Each behind a switch, so that the class is compiled only once."""
        for number, bug in enumerate(self.bugs):
            switch = f'if (CheckTests.bug.equals("{number}")) {{ {bug.becomes} }}'
            source, planted = re.subn(bug.statement, rf"{switch} else {{ \g<0> }}", source)
            if not planted:
                raise LabError(f"It found no statement in {self.subject} to plant a bug in.")
        return source


def _why_unequal(failure: str) -> str:
    """JUnit adds the class and address of each value when the two look alike as text."""
    alike = re.search(r"expected: (\S+)@\w+<.*> but was: (\S+)@\w+<", failure)
    if not alike:
        return "A test must pass on right code. Is the value that you expect the right one?"
    if alike[1] != alike[2]:
        return "The two look alike, but have different types. A number never equals text."
    return (
        "The two look alike, but an object of this class equals only itself. Compare their "
        "fields, one at a time."
    )


def java_sources(files: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in files.items() if name.endswith(".java")}
