"""Why a streaming job's script crashed: its own error, and the input line that caused it."""

import os
import posixpath
import re
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from hadooplab.engines.hadoop import listing, streaming
from hadooplab.engines.hadoop.arguments import settings, shipped_files, values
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
    if _is_the_combiners(traceback, arguments):
        role = "combiner"
    note = f"Your {role} crashed:\n{traceback}\n"
    if fix := _left_behind(traceback, arguments):
        yield from (note.rstrip(), fix, where)
        return
    with suppress(TimeoutError, ValueError):
        if line := _replay(arguments, role, traceback.splitlines()[-1]):
            note += f"Run again outside Hadoop, it crashes on this input line: {line}\n"
    yield note + where


def _is_the_combiners(traceback: str, arguments: Sequence[str]) -> bool:
    """A combiner runs inside other tasks, so only the script's name gives it away."""

    def names(option: str) -> bool:
        words = " ".join(values(arguments, option)).split()
        return any(f'File "{Path(word).name}"' in traceback for word in words)

    return names("-combiner") and not names("-mapper") and not names("-reducer")


def _left_behind(traceback: str, arguments: Sequence[str]) -> str | None:
    """A side file or a variable that the script had in a pipe, and a task does not."""
    shipped = shipped_files(arguments)
    if found := re.search(r"FileNotFoundError: .*: '(.+)'$", traceback):
        name = Path(found[1]).name
        if name in shipped and name != found[1]:
            return f"-files puts a file straight into each task's folder, so open it as `{name}`."
        if Path(found[1]).is_file():
            files = ",".join([*shipped.values(), found[1]])
            return f"Tasks cannot see your folder, so send {name} with the job: -files {files}"
    found = re.search(r"(?s)os\.environ.*KeyError: '([A-Z_]+)'$", traceback)
    if found:
        return f"Tasks do not get your shell's variables, so pass it on: -cmdenv {found[1]}=VALUE"
    return None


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
        environment |= settings(arguments, "-cmdenv")

        def run(command: list[str], lines: Sequence[str] = ()) -> worker.Outcome:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            stdin = streaming.as_text(lines)
            return worker.run(command, folder, environment, stdin=stdin, seconds=left)

        def script(name: str) -> list[str]:
            return shlex.split(next(iter(values(arguments, f"-{name}")), "cat"))

        def output(command: list[str], lines: Sequence[str] = ()) -> list[str]:
            return streaming.lines_of(run(command, lines).stdout)

        def crashes(lines: Sequence[str]) -> bool:
            return error in run(script(role), lines).stderr

        def fatal_line(lines: Sequence[str]) -> str | None:
            fatal = streaming.first_fatal_line(lines, crashes) if crashes(lines) else None
            return None if fatal is None else repr(lines[fatal][:200] + "\n")

        inputs = [path for value in values(arguments, "-input") for path in value.split(",")]
        found = listing.entries(run(["hdfs", "dfs", "-ls", *inputs]).stdout)
        records: list[str] = []
        # A file at a time, since a mapper may ask which one it reads.
        for file in (each.path for each in found if not (each.is_folder or each.is_hidden)):
            environment[streaming.INPUT_FILE] = posixpath.join("hdfs:///", file)
            lines = output(["hdfs", "dfs", "-text", listing.literal(file)])
            if role != "mapper":
                records += output(script("mapper"), lines)
            elif line := fatal_line(lines):
                return line
        if role == "mapper":
            return None
        fields = int(settings(arguments, "-D").get("stream.num.map.output.key.fields", 1))
        records = streaming.shuffle(records, fields)
        if role == "reducer" and "-combiner" in arguments:
            records = output(script("combiner"), records)
        return fatal_line(records)
