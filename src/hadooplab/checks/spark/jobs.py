"""Exercises whose answer is a `spark-submit` command."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from random import Random

from hadooplab.checks.cells import Answer
from hadooplab.checks.hdfs.files import download_hdfs
from hadooplab.checks.shell.scene import Scene
from hadooplab.checks.verdict import NotYet, code
from hadooplab.checks.workspace import Workspace
from hadooplab.checks.yarn.applications import OnYarn, new_applications
from hadooplab.engines.hadoop.streaming import lines_of
from hadooplab.engines.spark import errors
from hadooplab.sandbox.worker import Outcome


@dataclass(frozen=True, kw_only=True)
class SparkJob(OnYarn):
    """It must run on YARN. The scene's `prints` are the lines of its output, sorted."""

    output: str
    """A folder in HDFS."""
    name: str = ""

    @property
    def all_services(self) -> tuple[str, ...]:
        return (*self.services, "spark")

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        with new_applications(workspace) as new:
            self._play(answer, self.scene(random), workspace)
            if not (ran := new()):
                raise NotYet(
                    "The output is right, but YARN never saw your application: Spark did all the "
                    "work on this one machine. Who is its master?",
                    *self._slips(answer.text, ""),
                )
        if self.name and ran[-1].name != self.name:
            raise NotYet(f"The application is called {code(ran[-1].name)}, not {code(self.name)}.")
        return "YARN ran your application, on files that it had not seen."

    def _judge(self, scene: Scene, stdout: str, workspace: Workspace) -> None:
        files = download_hdfs(workspace).items()
        parts = [text for name, text in files if name.startswith(f"{self.output}/part-")]
        if not parts:
            raise NotYet(f"Your commands left no part files in {code(self.output)} in HDFS.")
        stored = sorted(line for text in parts for line in lines_of(text))
        scene.require_lines(f"Sorted, {code(self.output)} holds", stored, scene.prints or [])

    def _replay(self, answer: Answer, workspace: Workspace) -> Outcome:
        """A driver's traceback is on standard output, and its cause is far down."""
        outcome = super()._replay(answer, workspace)
        if outcome.code and "Traceback" in (said := outcome.stdout + outcome.stderr):
            return replace(outcome, stderr="\n".join(errors.cause(said)))
        return outcome

    def _slips(self, cell: str, stderr: str) -> Iterable[str]:
        if re.search(r"\.py\s.*--\w", cell.replace("\\\n", " ")):
            return [
                "Options for `spark-submit` go before the script. What follows it is the script's."
            ]
        return [errors.advice_on(stderr)]
