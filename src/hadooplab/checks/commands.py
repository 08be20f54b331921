"""Kinds that replay commands against the real engine, in a home of the check's own."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from xml.etree import ElementTree

from hadooplab.checks.cells import Answer
from hadooplab.checks.kind import Kind
from hadooplab.checks.scene import Layout, Scene, download_hdfs
from hadooplab.checks.scripts import file_text
from hadooplab.checks.verdict import NotYet, block, prose
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.hadoop import advice
from hadooplab.engines.hadoop.streaming import lines_of
from hadooplab.sandbox.errors import LabError

_NOISE = re.compile(r"\d{4}-\d\d-\d\d \S+ INFO |\t|packageJobJar|Caused by|Job failed as|\s*$")


@dataclass(frozen=True, kw_only=True)
class Shell(Kind):
    label = "shell"
    seconds = 30

    scene: Callable[[Random], Scene]
    twice: bool = False
    """The cell must also work when it is run again."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        scene = self.scene(random)
        workspace.write(answer.files())
        scene.set_up(workspace)
        try:
            stdout = self._replay(answer, workspace, "Your commands failed:")
            if self.twice:
                again = "Your commands work once, but fail when the cell is run again:"
                stdout = self._replay(answer, workspace, again)
            self._judge(scene, stdout, workspace)
        except NotYet as fault:
            raise NotYet(*fault.args, _absolute_paths_note(answer)) from None
        return "Your commands did the same job on files that they had not seen."

    def _judge(self, scene: Scene, stdout: str, workspace: Workspace) -> None:
        scene.judge(stdout, workspace)

    def _script(self, answer: Answer) -> tuple[list[str], str]:
        cell = answer.cell
        if cell.magic in ("bash", "sh") or (cell.magic, *cell.options[:1]) == ("script", "bash"):
            flags = [option for option in cell.options if re.fullmatch("-[eux]+", option)]
            return flags, cell.body
        lines = [line.strip() for line in cell.body.splitlines()]
        commands = [line for line in lines if line and not line.startswith("#")]
        if cell.magic or not commands or not all(line.startswith("!") for line in commands):
            raise NotYet("The cell's very first line must be `%%bash -e`, above any comment.")
        return [], "\n".join(f"( {line[1:]}\n)" for line in commands)

    def _replay(self, answer: Answer, workspace: Workspace, failure: str) -> str:
        flags, script = self._script(answer)
        workspace.write({"cell": script}, workspace.root)
        outcome = workspace.run(["bash", *flags, "../cell"], seconds=self.seconds)
        errors, *notes = outcome.stderr.replace("../cell: ", "").split("\nhadooplab: ")
        if "due to AM Container" in errors and "mapreduce.am." not in script:
            raise LabError("YARN could not start the job. `hadooplab doctor` may say why.")
        # A pipeline's exit code is only its last command's, so look at what was said too.
        unstartable = advice.explain_shell(errors, workspace.folder)
        if outcome.code or unstartable:
            said = [line for line in lines_of(errors) if not _NOISE.match(line)]
            raise NotYet(
                block(failure, said[:4] or [f"(exit code {outcome.code}, and no message)"]),
                *map(prose, [*notes, unstartable or ""]),
            )
        if not outcome.stdout and (said := [e for e in lines_of(errors) if "No such file" in e]):
            raise NotYet(block(failure, said[:4]))
        return outcome.stdout


@dataclass(frozen=True, kw_only=True)
class Commands(Shell):
    label = "hdfs"
    services = ("hdfs",)


@dataclass(frozen=True, kw_only=True)
class ConfigFile(Kind):
    """A Hadoop settings file, judged by how HDFS stores a file when given it."""

    label = "config"
    services = ("hdfs",)

    file: str
    layout: Layout

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        text = file_text(answer, self.file)
        _require_hadoop_xml(text)
        files = {"sample.txt": f"{random.random()}\n"}
        workspace.write({self.file: text, **files})
        put = ["hdfs", "dfs", "-conf", self.file, "-put", "sample.txt"]
        if (outcome := workspace.run(put, seconds=Shell.seconds)).code:
            errors, *notes = outcome.stderr.split("\nhadooplab: ")
            refusal = block("Hadoop refused your settings:", lines_of(errors)[:1])
            raise NotYet(refusal, *map(prose, notes))
        Scene(hdfs_after=files, layouts={"sample.txt": self.layout}).judge("", workspace)
        return "With your settings, HDFS stored a file just as asked."


@dataclass(frozen=True, kw_only=True)
class Job(Shell):
    """Commands that run a job on YARN. The scene's `prints` are the job's records, sorted."""

    label = "job"
    services = ("yarn",)
    seconds = 300

    output: str
    reducers: int = 1

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        earlier = _succeeded(workspace)
        super().examine(answer, random, workspace)
        if not _succeeded(workspace) - earlier:
            raise NotYet("The result is right, but no job of yours ran on YARN to make it.")
        return "Your job ran on YARN, over text that it had not seen, and got every record right."

    def _judge(self, scene: Scene, stdout: str, workspace: Workspace) -> None:
        files = download_hdfs(workspace)
        # The scene may hold an earlier run's output, which must not pass for this one's.
        new = {path: text for path, text in files.items() if scene.hdfs.get(path) != text}
        parts = [path for path in files if path.startswith(f"{self.output}/part-")]
        if not new.keys() & set(parts):
            raise NotYet(f"Your commands wrote no job output to the HDFS folder `{self.output}`.")
        got = sorted(line for path in parts for line in lines_of(files[path]))
        scene.require_lines("The job wrote", got, scene.prints or [], exactly=True)
        if len(parts) != self.reducers:
            raise NotYet(
                f"The records are right, but {len(parts)} reducer(s) wrote them, not "
                f"{self.reducers}. The setting is `mapreduce.job.reduces`; check its spelling."
            )


def _succeeded(workspace: Workspace) -> set[str]:
    rows = workspace.ask("yarn", "application", "-list", "-appStates", "ALL").splitlines()
    fields = [[field.strip() for field in row.split("\t")] for row in rows]
    return {row[0] for row in fields if workspace.hdfs_user in row and "SUCCEEDED" in row}


def _require_hadoop_xml(text: str) -> None:
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        line = text.splitlines()[error.position[0] - 1 :][:1]
        raise NotYet(
            f"The file is not well-formed XML: {error}. Is every tag closed?",
            block("There it says", line),
        ) from None
    for setting in root:
        tags: Sequence[str] = [child.tag for child in setting]
        if setting.tag != "property" or tags.count("name") != 1 or tags.count("value") != 1:
            if {"name", "value"} <= setting.attrib.keys():
                continue  # Hadoop's short form
            raise NotYet(
                "Each setting needs its own `<property>`, with one `<name>` and one `<value>`."
            )


def _absolute_paths_note(answer: Answer) -> str:
    if not re.search(r"(?<![\w$}])/(user|home|Users|root)/|hdfs://", answer.text):
        return ""
    return (
        "The check runs your commands as another user, in a folder and an HDFS home of its own. "
        "Write paths without the leading `/user/…` or `/home/…`, so that they work for anyone."
    )
