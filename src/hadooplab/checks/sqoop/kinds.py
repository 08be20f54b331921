"""Exercises that run Sqoop on YARN, judged by the files and tables that result."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from hadooplab.checks.cells import Answer
from hadooplab.checks.hdfs.files import download_hdfs
from hadooplab.checks.mysql.database import Database
from hadooplab.checks.mysql.kinds import MySqlCommands, MySqlScene
from hadooplab.checks.shell.commands import run_on_cluster
from hadooplab.checks.shell.scene import Scene
from hadooplab.checks.sqoop.imported import Imported
from hadooplab.checks.verdict import NotYet, block, prose
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.hadoop.streaming import LOG_STAMP
from hadooplab.sandbox.worker import Outcome

PASSWORD_FILE = "mysql.password"
OPTIONS_FILE = "shop.options"
_SECONDS = 180
_CHATTER = re.compile(rf"{LOG_STAMP}(INFO|WARN) |.*: No such job: |Try --help|\t|\s*$")


def ready_for_sqoop(database: Database) -> Workspace:
    """With what lessons make: PASSWORD_FILE in HDFS, and a local OPTIONS_FILE that names it.

    Jobs that are saved in it are its own.
    """
    workspace = database.workspace
    variables = workspace.environment
    workspace.write({PASSWORD_FILE: variables["MYSQL_PASSWORD"]}, workspace.root)
    workspace.ask("hdfs", "dfs", "-put", "-f", "-d", PASSWORD_FILE, PASSWORD_FILE)
    options = ["--connect", variables["MYSQL_URL"], "--username", variables["MYSQL_USER"]]
    workspace.write({OPTIONS_FILE: "\n".join([*options, "--password-file", PASSWORD_FILE, ""])})
    return workspace.with_variables({"HADOOPLAB_SQOOP_JOBS": str(workspace.root)})


def without_chatter(stderr: str) -> str:
    """Sqoop's errors, and the diagnoses that follow them."""
    log, marker, notes = stderr.partition("\nhadooplab: ")
    kept = (line for line in log.splitlines() if not _CHATTER.match(line))
    errors = (re.sub(rf"^{LOG_STAMP}ERROR \S+ ", "", line) for line in kept)
    return "\n".join(dict.fromkeys(errors)) + marker + notes


@dataclass(frozen=True, kw_only=True)
class SqoopScene(MySqlScene):
    imports: Mapping[str, Imported] = field(default_factory=dict)
    """By folder, from the HDFS home."""
    job: str = ""
    """A job that the answer must have saved."""
    nights: Sequence[str] = ()
    """The check runs the job once for each of these, after running its SQL."""

    def judge(self, stdout: str, workspace: Workspace) -> None:
        for number, statements in enumerate(self.nights, 1):
            Database(workspace).execute(statements)
            outcome = run_on_cluster(["sqoop", "job", "--exec", self.job], workspace, _SECONDS)
            if outcome.code:
                errors, *notes = without_chatter(outcome.stderr).split("\nhadooplab: ")
                failure = f"The check ran your job `{self.job}`, and run {number} failed:"
                raise NotYet(block(failure, errors.splitlines()[:4]), *map(prose, notes))
        files = download_hdfs(workspace) if self.imports else {}
        for folder, wanted in self.imports.items():
            wanted.judge(folder, files)
        super().judge(stdout, workspace)


@dataclass(frozen=True, kw_only=True)
class SqoopCommands(MySqlCommands):
    """The answer is a `%%bash` cell that runs `sqoop`."""

    label = "sqoop"
    services = ("mysql", "sqoop")
    seconds = _SECONDS

    def _play(self, answer: Answer, scene: Scene, workspace: Workspace) -> None:
        if not re.search(r"(?m)^[^#\n]*\bsqoop\b", answer.text):
            raise NotYet("Do this one with a `sqoop` command.")
        super()._play(answer, scene, ready_for_sqoop(Database(workspace)))

    def _replay(self, answer: Answer, workspace: Workspace) -> Outcome:
        outcome = super()._replay(answer, workspace)
        return replace(outcome, stderr=without_chatter(outcome.stderr))

    def _slips(self, cell: str, stderr: str) -> Iterable[str]:
        yield from super()._slips(cell, stderr)
        if "Permission denied: user=check-" in stderr:
            yield (
                "The check runs your commands as another user, with an HDFS home of its own. "
                "Write paths without a leading `/`, so that they work for anyone."
            )
        if re.search(r"[^\\\n]\n\s*--\w", cell):
            yield "A command goes on only if its line ends in `\\`, with no space after it."
