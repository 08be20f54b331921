"""The kind whose answer is a pytest file. It is judged by which versions of a function it fails."""

import ast
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from hadooplab.checks.cells import Answer, file_text, files_with
from hadooplab.checks.kind import Kind
from hadooplab.checks.verdict import NotYet, block, code
from hadooplab.checks.workspace import Workspace

_WORKER = Path(__file__).with_name("pytest_worker.py")
_SECONDS = 20


@dataclass(frozen=True)
class _Report:
    passed: int
    failures: list[str]
    unreadable: list[str]


@dataclass(frozen=True, kw_only=True)
class PytestFile(Kind):
    label = "tests"
    preloads = ("pytest", "difflib", "pdb", "unittest", "xml.etree.ElementTree")

    module: str
    """The answer writes test_MODULE.py, and the check supplies MODULE.py."""
    function: str
    right: Sequence[str]
    """Sources of the module, written in different ways, that the tests must all accept."""
    bugs: Mapping[str, str]
    """What is wrong, to follow "a version that", and the module's source with that bug."""

    @property
    def file(self) -> str:
        return f"test_{self.module}.py"

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        hollow = f"def {self.function}(*arguments, **options):\n    return 'nonsense'\n"
        versions = [hollow, *self.right, *self.bugs.values()]
        reports = self._run(answer, versions, random, workspace)
        for source in self.right:
            self._require_accepted(reports[source], is_first=source == self.right[0])
        if not reports[hollow].failures:
            raise NotYet(
                f"Your tests pass even when {code(self.function)} returns nonsense, so they "
                "check nothing.",
                f"A test must call the function that it imports from {code(self.module)}, and "
                "`assert` what the result is.",
            )
        missed = [bug for bug, source in self.bugs.items() if not reports[source].failures]
        if missed:
            raise NotYet(
                f"Your tests catch {len(self.bugs) - len(missed)} of the {len(self.bugs)} planted "
                f"bugs. They all pass on a version that {missed[0]}.",
                _never_run(file_text(answer, self.file))
                or "Which input would show that? Add a test for it.",
            )
        return (
            f"Your tests passed on {len(self.right)} correct versions, and caught all "
            f"{len(self.bugs)} planted bugs."
        )

    def _run(
        self, answer: Answer, versions: list[str], random: Random, workspace: Workspace
    ) -> dict[str, _Report]:
        files = files_with(answer, self.file)
        # Shuffled, so that a folder's name says nothing of the version in it.
        shuffled = random.sample(versions, len(versions))
        folders = {source: workspace.folder / f"v{at}" for at, source in enumerate(shuffled)}
        for source, folder in folders.items():
            workspace.write(files | {f"{self.module}.py": source}, folder)
        workspace.run_python(
            _WORKER, self.file, *folders.values(), seconds=_SECONDS, imports=self.preloads
        )
        try:
            return {
                source: _Report(**json.loads(folder.with_suffix(".json").read_text()))
                for source, folder in folders.items()
            }
        except OSError, ValueError:
            raise NotYet(
                "Your tests ended Python, or removed their folder, before pytest could finish."
            ) from None

    def _require_accepted(self, report: _Report, *, is_first: bool) -> None:
        if report.unreadable:
            lines = report.unreadable[0].splitlines()
            errors = [line for line in lines if line.startswith("E ")] or lines
            raise NotYet(block(f"pytest cannot load {code(self.file)}:", errors[-8:]))
        if report.failures:
            cause = (
                "A test of yours fails on correct code, so it would raise a false alarm."
                if is_first
                else "A test of yours fails on a correct version that is written in another way. "
                "Test only what the description promises."
            )
            raise NotYet(cause, block("pytest said", report.failures[0].splitlines()))
        if not report.passed:
            raise NotYet("pytest ran no test. It runs the functions whose names start `test_`.")


def _never_run(source: str) -> str:
    """Why pytest passes over a test that the file holds; "" if it runs them all."""
    tree = ast.parse(source)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    tests = [
        node.name
        for node in tree.body
        if isinstance(node, ast.FunctionDef)
        and node.name not in used
        and any(isinstance(each, ast.Assert) for each in ast.walk(node))
    ]
    for name in tests:
        if not name.startswith("test"):
            return f"pytest never runs {code(name)}, because its name does not start `test_`."
        if tests.count(name) > 1:
            return f"Several tests are called {code(name)}, and only the last one runs."
    return ""
