"""The kind that replays a whole MapReduce job on YARN."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from hadooplab.checks.cells import Answer
from hadooplab.checks.hdfs.files import download_hdfs
from hadooplab.checks.shell.commands import Shell, suspected
from hadooplab.checks.shell.scene import Scene
from hadooplab.checks.verdict import NotYet, block, code
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.hadoop import applications, streaming
from hadooplab.sandbox.errors import LabError


@dataclass(frozen=True)
class Count:
    """What one of a job's counters must come to, and what it means if it does not."""

    name: str
    wanted: int | range
    advice: str

    def complaints(self, counters: Mapping[str, int]) -> Iterator[str]:
        found = counters.get(self.name, 0)
        if isinstance(self.wanted, range):
            if found not in self.wanted:
                yield f"Your job's counter {code(self.name)} is {found:,}. {self.advice}"
        elif found != self.wanted:
            yield (
                f"Your job's counter {code(self.name)} is {found:,}, where {self.wanted:,} is "
                f"right for the check's files. {self.advice}"
            )


@dataclass(frozen=True, kw_only=True)
class CountedScene(Scene):
    counts: Sequence[Count]


@dataclass(frozen=True, kw_only=True)
class Job(Shell):
    """Commands that run a job on YARN. The scene's `prints` are the job's records, sorted."""

    label = "job"
    services = ("yarn",)
    seconds = 300

    output: str
    reducers: int = 1
    """0 for a job that only maps."""
    partitioned_by: int | None = None
    """Records that agree on this many leading fields must be in one part file."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        scene = self.scene(random)
        counts = scene.counts if isinstance(scene, CountedScene) else ()
        earlier = _succeeded(workspace)
        faults: list[str] = []
        try:
            self._play(answer, scene, workspace)
        except NotYet as fault:
            faults += fault.args
        if not (ran := [each for each in _succeeded(workspace) if each not in earlier]):
            raise NotYet(
                *faults or ["The result is right, but no job of yours ran on YARN to make it."]
            )
        if counts or not self.reducers:
            counters = _counters(ran[-1], workspace)
            if not self.reducers and counters.get("Launched reduce tasks"):
                faults.append(
                    "Your job ran a reducer, so all its records went through the shuffle. Leaving "
                    "out `-reducer` is not enough: set `mapreduce.job.reduces` to 0."
                )
            faults += [text for count in counts for text in count.complaints(counters)][:1]
        if faults:
            # If only the counters were wrong, the suspects have not been named yet.
            raise NotYet(*dict.fromkeys([*suspected(self.suspects, answer.text), *faults]))
        tried = "Your job ran on YARN, over text that it had not seen, and got every record right."
        return f"{tried} Its counters are right too." if counts else tried

    def _judge(self, scene: Scene, stdout: str, workspace: Workspace) -> None:
        files = download_hdfs(workspace)
        # The scene may hold an earlier run's output, which must not pass for this one's.
        new = {path: text for path, text in files.items() if scene.hdfs.get(path) != text}
        parts = {
            path: streaming.lines_of(text)
            for path, text in files.items()
            if path.startswith(f"{self.output}/part-")
        }
        if not new.keys() & parts.keys():
            raise NotYet(f"Your commands wrote no job output to the HDFS folder `{self.output}`.")
        got = sorted(line for lines in parts.values() for line in lines)
        scene.require_lines("The job wrote", got, scene.prints or [], exactly=True)
        if self.reducers and len(parts) != self.reducers:
            raise NotYet(
                f"The records are right, but the number of reducers was {len(parts)}, not "
                f"{self.reducers}. Set `mapreduce.job.reduces`, spelled exactly so."
            )
        if self.partitioned_by:
            require_together(parts, self.partitioned_by)


def require_together(parts: Mapping[str, Sequence[str]], fields: int) -> None:
    """Judges a partitioner by what met where, so any rule that keeps groups whole passes."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for path, lines in sorted(parts.items()):
        for line in lines:
            found[streaming.key_of(line, fields)].setdefault(path, line)
    for group, places in found.items():
        if len(places) > 1:
            raise NotYet(
                f"The records are right, but those of {code(group)} went to different reducers.",
                block("For example:", [f"{path}: {line}" for path, line in places.items()]),
                "Hadoop hashes the whole key, unless the job names a partitioner with "
                "`-partitioner` and also tells it which fields to look at.",
            )
    if sum(map(bool, parts.values())) == 1:
        raise NotYet(
            "The records are right, but one reducer got them all. Does the key have the field "
            "that you told the partitioner to look at?"
        )


def _counters(application: str, workspace: Workspace) -> dict[str, int]:
    """From Hadoop's own record of the job, which the answer cannot write."""
    job = application.replace("application_", "job_")
    if not (counters := streaming.counters(workspace.ask("mapred", "job", "-status", job))):
        raise LabError(f"The cluster's history server has no counters for {job}.")
    return counters


def _succeeded(workspace: Workspace) -> list[str]:
    own = (each for each in applications.listed(workspace.ask) if each.user == workspace.hdfs.user)
    return [each.id for each in own if each.final_state == "SUCCEEDED"]
