"""Why a streaming job's script crashed: its own error, and the input line that caused it."""

import os
import re
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from hadooplab.engines.hadoop import streaming
from hadooplab.engines.hadoop.advice import shipped_files, values
from hadooplab.sandbox import worker

_LOG_SECONDS = 10
_REPLAY_SECONDS = 10


def examine(arguments: Sequence[str], errors: str) -> Iterator[str]:
    application = re.search(r"job_(\d+_\d+)", errors)
    if not application:
        return
    role = "reducer" if re.search(r"Task failed task_\w+_r_", errors) else "mapper"
    read_logs = ["yarn", "logs", "-applicationId", f"application_{application[1]}"]
    read_logs += ["-log_files", "stderr"]
    traceback = streaming.last_traceback(_await_logs(read_logs))
    where = f"The tasks' own messages: {shlex.join(read_logs)}"
    if not traceback:
        yield f"The {role} failed. {where}"
        return
    note = f"Your {role} crashed:\n{traceback}\n"
    with suppress(TimeoutError, ValueError):
        if line := _replay(arguments, role, traceback.splitlines()[-1]):
            note += f"Run again outside Hadoop, it crashes on this input line: {line}\n"
    yield note + where


def _await_logs(command: list[str]) -> str:
    """YARN gathers an application's logs a moment after it ends."""
    deadline = time.monotonic() + _LOG_SECONDS
    while True:
        outcome = worker.run(command, Path("/"), os.environ, seconds=_LOG_SECONDS)
        if "LogAggregationType: AGGREGATED" in outcome.stdout or time.monotonic() > deadline:
            return outcome.stdout
        time.sleep(0.2)


def _replay(arguments: Sequence[str], role: str, error: str) -> str | None:
    """Hadoop does not record the fatal line, so run the script on ever shorter inputs."""
    deadline = time.monotonic() + _REPLAY_SECONDS
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, path in shipped_files(arguments).items():
            if Path(path).is_file():
                Path(shutil.copy(path, folder / name)).chmod(0o700)
        environment = {**os.environ, "PATH": f"{folder}:{os.environ['PATH']}"}

        def run(command: list[str], lines: Sequence[str] = ()) -> worker.Outcome:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            stdin = streaming.as_text(lines)
            return worker.run(command, folder, environment, stdin=stdin, seconds=left)

        def script(name: str) -> list[str]:
            return shlex.split(next(iter(values(arguments, f"-{name}")), "cat"))

        def crashes(lines: Sequence[str]) -> bool:
            return error in run(script(role), lines).stderr

        inputs = [path for value in values(arguments, "-input") for path in value.split(",")]
        patterns = [pattern for path in inputs for pattern in (path, f"{path}/[^_.]*")]
        lines = streaming.lines_of(run(["hdfs", "dfs", "-text", *patterns]).stdout)
        if role == "reducer":
            lines = streaming.shuffle(streaming.lines_of(run(script("mapper"), lines).stdout))
        fatal = streaming.first_fatal_line(lines, crashes) if crashes(lines) else None
        return None if fatal is None else repr(lines[fatal][:200] + "\n")
