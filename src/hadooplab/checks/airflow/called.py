"""A scheduler's task is a saved script. This lets a kind for `%%bash` cells judge one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from hadooplab.checks.cells import Answer, file_text
from hadooplab.checks.hdfs.files import list_hdfs
from hadooplab.checks.mapreduce.jobs import Job
from hadooplab.checks.shell.commands import Shell, suspected
from hadooplab.checks.shell.scene import Scene
from hadooplab.checks.verdict import NotYet, code
from hadooplab.checks.workspace import Workspace
from hadooplab.sandbox.worker import Outcome


@dataclass(frozen=True, kw_only=True)
class Called(Shell):
    """Put it first among the bases of such a kind."""

    file: str
    arguments: str
    slips: Mapping[str, str] = frozendict()
    """As `suspects`, but each follows the evidence."""

    def _slips(self, cell: str, stderr: str) -> Iterable[str]:
        yield from suspected(self.slips, cell)
        yield from super()._slips(cell, stderr)

    def _replay(self, answer: Answer, workspace: Workspace) -> Outcome:
        workspace.write({self.file: file_text(answer, self.file)})
        call = f"%%bash\nbash {self.file} {self.arguments}\n"
        return super()._replay(replace(answer, text=call), workspace)


@dataclass(frozen=True, kw_only=True)
class JobScript(Called, Job):
    """A `%%writefile` shell script that runs a job on YARN."""

    kept: tuple[str, ...] = ()
    """Files in HDFS that are none of this run's business."""

    def _judge(self, scene: Scene, stdout: str, workspace: Workspace) -> None:
        present = list_hdfs(workspace)
        if gone := [path for path in self.kept if path not in present]:
            raise NotYet(f"Your script removed {code(gone[0])}, which is not this run's output.")
        super()._judge(scene, stdout, workspace)
