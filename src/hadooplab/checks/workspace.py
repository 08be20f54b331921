"""A fresh folder and HDFS home for one run of one answer."""

import itertools
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from hadooplab.checks.venue import HERE, STEADY, Run, Venue
from hadooplab.checks.verdict import NotYet
from hadooplab.engines.aws import keys
from hadooplab.engines.hadoop.guests import Guest
from hadooplab.sandbox import client
from hadooplab.sandbox.calling import NO_START
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.places import Places
from hadooplab.sandbox.worker import Outcome


class OutOfTime(NotYet):
    """A kind that can tell from the `outcome` that the wait was not the answer's may catch it."""

    def __init__(self, outcome: Outcome, seconds: float) -> None:
        super().__init__(
            f"Your answer was still running after {seconds:g} seconds, so it was stopped. "
            "Look for a loop that never ends, or a command that waits for ever."
        )
        self.outcome = outcome


@dataclass(frozen=True)
class Workspace:
    root: Path
    environment: Mapping[str, str]
    guest: Guest | None = None
    venue: Venue = HERE

    @property
    def folder(self) -> Path:
        """Where the answer runs. The check keeps its own files beside it, in `root`."""
        return self.root / "work"

    def with_variables(self, variables: Mapping[str, str]) -> Workspace:
        return replace(self, environment={**self.environment, **variables})

    def write(self, files: Mapping[str, str], folder: Path | None = None) -> None:
        for name, text in files.items():
            path = (folder or self.folder) / name
            # A learner's cells may use one name for a file and for a folder.
            with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, errors="replace")

    def run(self, command: Sequence[str], *, stdin: str = "", seconds: float) -> Outcome:
        """Run learner's code. Overrunning a limit is its fault, and ends the check."""
        return self._within_limits(self.venue.run(self._prepare(command, stdin, seconds)), seconds)

    def run_python(
        self, *command: object, stdin: str = "", seconds: float, imports: Sequence[str] = ()
    ) -> Outcome:
        """As `run`, for a worker script of ours that loads the learner's code."""
        run = self._prepare(list(map(str, command)), stdin, seconds)
        return self._within_limits(self.venue.run_python(run, imports), seconds)

    def _prepare(self, command: Sequence[str], stdin: str, seconds: float) -> Run:
        self.folder.mkdir(exist_ok=True)  # an earlier run may have deleted it
        return Run(command, str(self.folder), self.environment, stdin, seconds)

    def _within_limits(self, outcome: Outcome, seconds: float) -> Outcome:
        limits = self.venue.limits
        if outcome.overran == "busy machine":
            raise LabError("The machine was too busy to run it in time.")
        if outcome.overran == "time":
            raise OutOfTime(outcome, seconds * limits.time_factor)
        if outcome.overran == "output":
            raise NotYet(
                f"Your answer printed {limits.output_mb} MB, so it was stopped. "
                "Look for a loop that never ends, or a `print` that is indented too far."
            )
        return outcome

    def ask(self, *command: str, as_keeper: bool = False) -> str:
        """Run one of our own commands. Its failure is never the learner's."""
        environment = self.hdfs.keeper if as_keeper else self.environment
        done = self.venue.ask(Run(command, str(self.root), environment))
        if done.code:
            raise LabError(f"`{' '.join(command)}` failed: {done.stderr.strip()[-500:]}")
        return done.stdout

    @property
    def hdfs(self) -> Guest:
        assert self.guest, "this kind declares no services"
        return self.guest

    def empty_hdfs_home(self) -> None:
        try:
            self._remove_hdfs_home()
        except LabError as error:
            if "already has snapshots" not in str(error):
                raise
            self._delete_snapshots()
            self._remove_hdfs_home()

    def _remove_hdfs_home(self) -> None:
        for step in self.hdfs.remove_home:
            self.ask("hdfs", "dfs", *step, as_keeper=True)

    def _delete_snapshots(self) -> None:
        for row in self.ask("hdfs", "lsSnapshottableDir", as_keeper=True).splitlines():
            if (folder := row[row.find("/") :]).startswith(f"{self.hdfs.home}/"):
                listed = self.ask("hdfs", "dfs", "-ls", "-C", f"{folder}/.snapshot", as_keeper=True)
                for snapshot in listed.splitlines():
                    name = snapshot.rpartition("/")[2]
                    self.ask("hdfs", "dfs", "-deleteSnapshot", folder, name, as_keeper=True)


@contextmanager
def fresh_workspace(services: Sequence[str] = (), venue: Venue = HERE) -> Iterator[Workspace]:
    with ExitStack() as stack:
        scratch = tempfile.TemporaryDirectory(prefix="check-", ignore_cleanup_errors=True)
        root = Path(stack.enter_context(scratch))
        (root / "work").mkdir()
        client.write_python(root / "bin")
        # Built from nothing, so that a verdict does not depend on who runs the check.
        environment = {
            "PATH": os.pathsep.join([str(root / "bin"), "/usr/local/bin", os.defpath]),
            "HOME": str(root / "work"),
            **STEADY,
            NO_START: "1",
        }
        if not services:
            # Sealed, or boto3 would look for real AWS.
            yield Workspace(root, keys.sealed(environment), venue=venue)
            return
        guest = venue.invite(stack.enter_context(_spare_user()), environment)
        workspace = Workspace(root, guest.environment, guest, venue)
        workspace.empty_hdfs_home()
        for step in guest.make_home:
            workspace.ask("hdfs", "dfs", *step, as_keeper=True)
        try:
            yield workspace
        finally:
            with suppress(LabError):
                workspace.empty_hdfs_home()


@contextmanager
def _spare_user() -> Iterator[str]:
    """Names are reused, since Hadoop keeps folders for every user that it has seen."""
    for number in itertools.count(1):
        lock = FileLock(Places.from_environment().home / f"locks/check-{number}")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        try:
            yield f"check-{number}"
        finally:
            lock.release()
        return
