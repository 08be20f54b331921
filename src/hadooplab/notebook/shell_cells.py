"""`%%bash` and `!` as IPython has them, but with a job's log folded into a progress card."""

import io
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

from IPython.display import display

from hadooplab.engines import api
from hadooplab.engines.hadoop import advice
from hadooplab.notebook import job_log, render
from hadooplab.notebook.session import current
from hadooplab.sandbox.errors import LabError

type Held = list[tuple[TextIO, str]]

_KEPT_CHARACTERS = 4000
_SANDBOX_ONLY = re.compile(r"(^|  )# sandbox only\b", re.MULTILINE)


class CellFailed(LabError):
    """Says the exit code, without a traceback through IPython."""


class Folder(io.TextIOBase):
    """A stream that passes everything on, except the log of a MapReduce job."""

    def __init__(self, target: TextIO, held: Held, *, folds_jobs: bool) -> None:
        self.recent = ""
        self._target = target
        self._held = held
        """Lines that a job's log starts with, which other commands print as well."""
        self._folds_jobs = folds_jobs
        self._partial = ""
        self._mid_line = False
        self._job: job_log.JobLog | None = None
        self._card: Any = None

    def write(self, text: str) -> int:
        self.recent = (self.recent + text)[-_KEPT_CHARACTERS:]
        *lines, self._partial = (self._partial + text).split("\n")
        for line in lines:
            if self._mid_line or not self._fold(line.removesuffix("\r")):
                self._pass_on(f"{line}\n")
            self._mid_line = False
        could_be_log = self._partial[:1] in ("2", "p") and len(self._partial) < 1000
        if self._partial and (self._mid_line or not (could_be_log or self._job)):
            self._pass_on(self._partial)
            self._partial, self._mid_line = "", True
        return len(text)

    def flush(self) -> None:
        """The kernel sends output on a timer; flushing each small piece would only slow it."""

    def close(self) -> None:
        self._pass_on(self._partial)
        self._partial = ""
        super().close()

    def _pass_on(self, text: str) -> None:
        if self._folds_jobs:
            self._end_job()
            for target, line in self._held:
                target.write(f"{line}\n")
            self._held.clear()
        self._target.write(text)

    def _fold(self, line: str) -> bool:
        if not self._folds_jobs:
            return line.startswith("packageJobJar: ") and self._hold(line)
        if started := job_log.START.match(line):
            self._end_job()
            self._job = job_log.JobLog(started[1], [*(held for _, held in self._held), line])
            self._held.clear()
            self._card = display(_card(self._job), raw=True, display_id=True)
            return True
        if job := self._job:
            before = (job.state, job.url, job.map_percent, job.reduce_percent)
            if job.take(line):
                if before != (job.state, job.url, job.map_percent, job.reduce_percent):
                    self._card.update(_card(job), raw=True)
                return True
            self._end_job()
        return bool(job_log.PREAMBLE.match(line)) and self._hold(line)

    def _hold(self, line: str) -> bool:
        self._held.append((self._target, line))
        return True

    def _end_job(self) -> None:
        if job := self._job:
            job.state = job.state if job.ended else "stopped"
            self._card.update(_card(job), raw=True)
            self._job = None


def install(shell: Any) -> None:
    plain_bash, plain_system = shell.find_cell_magic("bash"), shell.system

    def bash(line: str, cell: str) -> Any:
        if _skips(cell):
            return None
        try:
            with _folded(merged=False):
                return plain_bash(line, cell)
        except subprocess.CalledProcessError as error:
            raise CellFailed(f"the cell stopped with exit code {error.returncode}.") from None

    def system(command: str) -> None:
        if _skips(command):
            return
        # IPython finds {name} and $name a fixed number of frames up, and this adds one.
        expanded = shell.var_expand(command, depth=1)
        shell.var_expand = lambda text, depth=0: text
        try:
            with _folded(merged=True):
                plain_system(expanded)
        finally:
            del shell.var_expand
        # IPython lets a failed `!` pass, and a batch run has nobody watching to notice.
        if (code := shell.user_ns.get("_exit_code")) and current().runner == "papermill":
            failure = CellFailed(f"`{expanded}` stopped with exit code {code}.")
            shell.showtraceback((CellFailed, failure, None))

    bash.__doc__ = plain_bash.__doc__
    shell.register_magic_function(bash, "cell")
    shell.system = system


def _skips(commands: str) -> bool:
    if not _SANDBOX_ONLY.search(commands) or api.is_sandbox():
        return False
    message = "This cell is for the sandbox. It would not do on a shared cluster."
    render.show_note("not_attempted", "Skipped.", message)
    return True


@contextmanager
def _folded(*, merged: bool) -> Iterator[None]:
    """`!` runs on a terminal, so its errors arrive merged into standard output."""
    held: Held = []
    out = Folder(sys.stdout, held, folds_jobs=merged)
    err = Folder(sys.stderr, held, folds_jobs=not merged)
    try:
        with closing(out), closing(err), redirect_stdout(out), redirect_stderr(err):
            yield
    finally:
        if note := advice.explain_shell((out if merged else err).recent, Path()):
            print(f"\nhadooplab: {note}", file=sys.stderr)


def _card(job: job_log.JobLog) -> dict[str, str]:
    counters = job.headline_counters()
    text = [f"{job.id} {job.state}: map {job.map_percent}%, reduce {job.reduce_percent}% {job.url}"]
    text += [*job.errors, *(f"{name}: {value:,}" for name, value in counters.items())]
    return render.bundle("job", "\n".join(text), job=job, counters=counters)
