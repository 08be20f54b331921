"""Running a capstone script on unseen bigrams."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from hadooplab.checks.capstone.brief import Half
from hadooplab.checks.capstone.marking import Fault, Truth, mark
from hadooplab.checks.cells import Answer
from hadooplab.checks.hdfs.files import list_hdfs
from hadooplab.checks.kind import Kind
from hadooplab.checks.verdict import NotYet, block, code, prose
from hadooplab.checks.workspace import Workspace
from hadooplab.datasets import bigrams
from hadooplab.sandbox.worker import Outcome

_FILLER_ROWS = 2000
_SECONDS = 300
_MAX_CHARACTERS = 1 << 20


@dataclass(frozen=True, kw_only=True)
class Script(Kind):
    """The answer is a `%%writefile` cell. It passes only if the rubric would take nothing off."""

    half: Half
    on_marked: Callable[[list[Fault]], object] = lambda faults: None
    """Told what the result loses, if the script ran. The rubric makes partial credit of it."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        source, truth = self._source(answer), self._stage(random, workspace)
        outcome = self._run(source, workspace)
        faults = mark(self._result(source, outcome, workspace), truth)
        self.on_marked(faults)
        if faults:
            raise NotYet(*(fault.reason for fault in faults))
        return "Your script gave the right 50 rows, in order, for bigrams that it had not seen."

    def _source(self, answer: Answer) -> str:
        if answer.cell.magic not in ("writefile", "file"):
            raise NotYet("Keep the cell's first line, `%%writefile …`, which saves the script.")
        return answer.cell.body

    def _stage(self, random: Random, workspace: Workspace) -> Truth:
        half, folder = self.half, workspace.root / self.half.input
        folder.mkdir()
        bigrams.write(folder, random.getrandbits(64), half.letter, _FILLER_ROWS, half.years)
        workspace.ask("hdfs", "dfs", "-put", "-d", half.input, ".")
        return Truth.of(half, list(bigrams.read(folder, half.letter)))

    def _run(self, source: str, workspace: Workspace) -> Outcome:
        workspace.write({self.half.script: source})
        outcome = workspace.run([self.half.engine, "-f", self.half.script], seconds=_SECONDS)
        if outcome.failed:
            errors, *notes = outcome.stderr.split("\nhadooplab: ")
            lines = errors.strip().splitlines()
            said = re.findall(r"(?m)(?:ERROR \d+|^FAILED): .*", errors) or lines
            title = f"{self.half.engine.title()} could not run the script:"
            raise NotYet(
                block(title, [*dict.fromkeys(said)][-2:]),
                *map(prose, notes),
                _pasted(source) or self._stray_path(source),
            )
        return outcome

    def _result(self, source: str, outcome: Outcome, workspace: Workspace) -> str:
        output = self.half.output
        files = [path for path, mode in list_hdfs(workspace).items() if mode.startswith("-")]
        parts = sorted(path for path in files if re.fullmatch(f"{output}/[^._/][^/]*", path))
        if not parts:
            others = {path.split("/")[0] for path in files} - {self.half.input, output}
            raise NotYet(
                f"The script ran, but left no result in the HDFS folder {code(output)}.",
                "It printed its rows instead." if outcome.stdout.count("\n") > 5 else "",
                block("It wrote to:", sorted(others)) if others else "",
                self._stray_path(source),
            )
        paths = [f"{workspace.hdfs.home}/{part}" for part in parts]
        printed = workspace.run(["hdfs", "dfs", "-text", *paths], seconds=_SECONDS)
        return printed.stdout[:_MAX_CHARACTERS]

    def _stray_path(self, source: str) -> str:
        statements = re.sub(r"(?m)--.*", "", source)
        if re.search(r"""['"](/|(s3[an]?|hdfs|file):/)""", statements):
            return (
                "The check runs your script as another user, with no S3. Use the brief's paths "
                f"with no leading `/`: `{self.half.input}` and `{self.half.output}`."
            )
        if self.half.input not in statements:
            return (
                f"The input is the HDFS folder `{self.half.input}`, which the script never names."
            )
        return ""


def _pasted(source: str) -> str:
    """What came along with copied text, and an engine's own error does not explain."""
    for number, line in enumerate(source.split("\n"), 1):
        if line.startswith("%%"):
            return (
                f"Line {number} of the script, {code(line.strip())}, means something only to a "
                "notebook. Take it out."
            )
        if found := re.search("[\\xa0\\u200b‘’“”]", line.partition("--")[0]):
            return (
                f"Line {number} of the script holds a {unicodedata.name(found[0]).lower()}, as "
                "text pasted from a document or a web page often does. Type that line again."
            )
    return ""


@dataclass(frozen=True, kw_only=True)
class CapstonePig(Script):
    label = "pig"
    services = ("pig",)


@dataclass(frozen=True, kw_only=True)
class CapstoneHive(Script):
    label = "hive"
    services = ("hive",)
