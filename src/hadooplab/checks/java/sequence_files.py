"""Exercises whose commands write or read SequenceFiles that hold a lesson's own Writable."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from hadooplab.checks.cells import Answer
from hadooplab.checks.hdfs.files import download_hdfs
from hadooplab.checks.java import java_probe
from hadooplab.checks.java.classes import java_sources
from hadooplab.checks.java.java_probe import Lines, Probe
from hadooplab.checks.mapreduce.jobs import Job
from hadooplab.checks.shell.scene import Scene
from hadooplab.checks.verdict import NotYet, block, code
from hadooplab.checks.workspace import Workspace
from hadooplab.sandbox.errors import LabError

_COMPRESS = "mapreduce.output.fileoutputformat.compress"


@dataclass(frozen=True, kw_only=True)
class SequenceFileScene(Scene):
    """HDFS also holds Snappy SequenceFiles, and the folder a jar with the class of their values."""

    sequence_files: Mapping[str, Lines]
    """Records by path."""
    value_class: str
    """Its source must be in the exercise's `builds_on`."""
    parse: str
    """A Java lambda that makes a value from its text."""
    jar: str

    def set_up(self, workspace: Workspace) -> None:
        name = f"{self.value_class}.java"
        writer = Probe(f"CheckSequenceFiles.write(given, {self.value_class}.class, {self.parse});")
        cases = [[f"../sequences/{path}", *lines] for path, lines in self.sequence_files.items()]
        source = (workspace.folder / name).read_text()
        for result in writer.run({name: source}, cases, workspace):
            if result.error:
                raise LabError(f"Hadoop could not write a SequenceFile: {result.error[0]}")
        classes, member = f"{java_probe.FOLDER}/classes", f"{self.value_class}.class"
        workspace.ask("jar", "cf", f"{workspace.folder.name}/{self.jar}", "-C", classes, member)
        tops = [f"sequences/{path.name}" for path in (workspace.root / "sequences").iterdir()]
        workspace.ask("hdfs", "dfs", "-put", "-d", *tops, ".")
        super().set_up(workspace)


@dataclass(frozen=True, kw_only=True)
class SequenceFileJob(Job):
    """A job whose output is opened by Hadoop's own reader, so its codec must really decode it."""

    value_class: str
    """Its source must be in `builds_on`."""
    codec: str

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        workspace.write(java_sources(answer.supplied), workspace.root / java_probe.FOLDER)
        super().examine(answer, random, workspace)
        return (
            "Your job ran on YARN, over data that it had not seen. Its counters are right, and "
            f"so is every record in its SequenceFile, in blocks compressed by {code(self.codec)}."
        )

    def _judge(self, scene: Scene, stdout: str, workspace: Workspace) -> None:
        parts = [
            path
            for path, text in download_hdfs(workspace).items()
            if path.startswith(f"{self.output}/part-") and scene.hdfs.get(path) != text
        ]
        if not parts:
            raise NotYet(f"Your commands wrote no job output to the HDFS folder `{self.output}`.")
        # Naming the class gets it compiled, for the reader to find.
        reader = Probe(f"new {self.value_class}(); CheckSequenceFiles.read(given.get(0), out);")
        results = reader.run({}, [[f"../download/{path}"] for path in parts], workspace)
        for path, result in zip(parts, results, strict=True):
            if result.error:
                raise NotYet(block(f"{code(path)} is not a readable SequenceFile:", result.error))
        got = sorted(record for result in results for record in result.lines[2:])
        scene.require_lines("The job wrote", got, scene.prints or [], exactly=True)
        self._require_compression(*results[0].lines[:2])

    def _require_compression(self, unit: str, codec: str) -> None:
        if unit == "NONE":
            raise NotYet(
                "The records are right, but the file is not compressed.",
                f"Naming a codec is not enough: `{_COMPRESS}` must be `true`. Hadoop ignores a "
                "setting whose name it does not know.",
            )
        if codec != self.codec:
            raise NotYet(
                f"The records are right, but the file is compressed by {code(codec)}, not "
                f"{code(self.codec)}. The setting for that is `{_COMPRESS}.codec`."
            )
        if unit != "BLOCK":
            raise NotYet(
                "The codec is right, but each value is compressed on its own, and a few bytes "
                f"only grow that way. The setting for that is `{_COMPRESS}.type`."
            )
