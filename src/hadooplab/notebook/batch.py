"""Running lessons through papermill, several at a time."""

import signal
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import environ
from pathlib import Path
from typing import Any

import nbformat
lazy import papermill

from hadooplab.checks.cells import exercise_id
from hadooplab.course.build import KERNELSPEC, notebook_text
from hadooplab.course.copy import notebooks_folder
from hadooplab.course.course import Course
from hadooplab.course.lesson import Lesson
from hadooplab.course.saved_notebook import SavedNotebook
from hadooplab.grading.tally import Tally, tally, verdicts_in
from hadooplab.notebook.exercises import CheckFailed
from hadooplab.sandbox import machine
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.places import Places

_LESSON_MB = 2000  # every lesson fits in this, with its engines
_PAPERMILL = "hadooplab.notebook.closed_papermill"
_DEAD_KERNEL = 138  # papermill's exit code
_SECONDS_TO_STOP = 20


@dataclass(frozen=True)
class Outcome:
    lesson: str
    tally: Tally
    failure: str
    """The first; "" if there was none."""
    seconds: float = 0


@dataclass
class _Run:
    lesson: Lesson
    source: Path
    executed: Path
    options: list[str]

    def start(self, environment: Mapping[str, str]) -> subprocess.Popen[bytes]:
        self._started = time.monotonic()
        self.executed.unlink(missing_ok=True)
        # papermill takes braces in a path for a template, so it is not given the folder's name.
        command = [sys.executable, "-P", "-m", _PAPERMILL, str(self.source), self.executed.name]
        with self.source.with_suffix(".log").open("wb") as log:
            return subprocess.Popen(
                [*command, "--no-progress-bar", *self.options],
                cwd=self.executed.parent,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # so that Ctrl-C reaches it once, through us
            )

    @property
    def had_no_kernel(self) -> bool:
        return b"Kernel died before replying" in self.source.with_suffix(".log").read_bytes()

    def outcome(self, exit_code: int) -> Outcome:
        cells = []
        with suppress(OSError, ValueError):
            cells = [c for c in nbformat.read(self.executed, 4).cells if c.cell_type == "code"]
        verdicts = verdicts_in(output for cell in cells for output in cell.outputs)
        points = tally(self.lesson, verdicts)
        # An answer that did not pass is spoken for by its check, which knows if it is optional.
        judged = {name for name, verdict in verdicts.items() if verdict.status != "passed"}
        errors = [
            (exercise_id(cell.source) in judged, _describe(cell, output))
            for cell in cells
            for output in cell.outputs
            if output.output_type == "error"
        ]
        failures = [text for excused, text in errors if not excused]
        if exit_code == _DEAD_KERNEL:
            failures.append("The kernel died. A cell may have ended it, or used too much memory.")
        elif exit_code not in (0, 1) or (exit_code and not errors):
            log = self.source.with_suffix(".log").read_text(errors="replace")
            last = log.strip().rpartition("\n")[2]
            failures.append(f"papermill stopped with exit code {exit_code}. {last}")
        failures += [f'No cell ran check("{name}").' for name in points.unchecked]
        seconds = time.monotonic() - self._started
        return Outcome(self.lesson.id, points, failures[0] if failures else "", seconds)


def default_jobs() -> int:
    return max(1, min(machine.cores(), machine.memory_mb() // _LESSON_MB))


def run_lessons(
    course: Course,
    lessons: Sequence[Lesson],
    out: Path,
    *,
    solved: bool,
    parameters: Mapping[str, str],
    jobs: int,
) -> Generator[Outcome]:
    """Yields each outcome as its lesson ends. Nothing runs until all of the arguments are good."""
    environment = {
        **environ,
        **Places.from_environment().variables(),
        "HADOOPLAB_COURSE": str(course.root),
        # Outside a venv of one's own, Jupyter would rather take a `python3` from the home folder.
        "JUPYTER_PREFER_ENV_PATH": "1",
    }
    with tempfile.TemporaryDirectory() as scratch:
        waiting: deque[_Run] = deque()
        unreadable = []
        for lesson in lessons:
            name = f"{lesson.id}.ipynb"
            own = None if solved else notebooks_folder(course) / name
            _require_replaceable(out / name, own)
            source = Path(scratch, name)
            try:
                text = SavedNotebook.read(own).text if own else notebook_text(lesson, solved=True)
                notebook = nbformat.reads(text, 4)
                notebook.metadata.kernelspec = KERNELSPEC  # papermill needs one to read parameters
                nbformat.write(notebook, source)
                declared = papermill.inspect_notebook(source) if parameters else {}
            except (LabError, OSError, ValueError, nbformat.ValidationError) as error:
                failure = f"Cannot read {own}: {getattr(error, 'strerror', None) or error}"
                unreadable.append(Outcome(lesson.id, tally(lesson, {}), failure))
            else:
                options = _options(lesson, parameters, declared)
                waiting.append(_Run(lesson, source, out / name, options))
        yield from unreadable
        try:
            out.mkdir(parents=True, exist_ok=True)
            yield from _run_all(waiting, environment, jobs)
        except OSError as error:
            raise LabError(f"Cannot write to {out}: {error.strerror}.") from error


def _run_all(waiting: deque[_Run], environment: Mapping[str, str], jobs: int) -> Iterator[Outcome]:
    running: dict[subprocess.Popen[bytes], _Run] = {}
    restarted: set[Path] = set()
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                run = waiting.popleft()
                running[run.start(environment)] = run
            time.sleep(0.05)
            for process in [each for each in running if each.poll() is not None]:
                run = running.pop(process)
                # Jupyter chooses a kernel's ports before the kernel binds them, so two can clash.
                if process.returncode and run.had_no_kernel and run.source not in restarted:
                    restarted.add(run.source)
                    waiting.appendleft(run)
                else:
                    yield run.outcome(process.returncode)
    finally:
        # On SIGINT papermill saves the notebook as it stands, and ends its kernel.
        for process in running:
            process.send_signal(signal.SIGINT)
        for process in running:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_STOP)
            process.kill()


def _require_replaceable(file: Path, own: Path | None) -> None:
    if not file.exists():
        return
    with suppress(OSError, ValueError, AttributeError, nbformat.ValidationError):
        # papermill notes where it wrote, and `run` gives it the bare name.
        earlier = nbformat.read(file, 4).metadata.papermill.output_path == file.name
        if earlier and not (own and own.exists() and own.samefile(file)):
            return
    raise LabError(f"That would replace {file}, which may be somebody's work. Give another --out.")


def _options(lesson: Lesson, given: Mapping[str, str], declared: Mapping[str, Any]) -> list[str]:
    options = []
    for name, value in given.items():
        if name not in declared:
            known = ", ".join(declared) or "no cell tagged `parameters`"
            raise LabError(f"{lesson.id} has no parameter {name!r}. It has {known}.")
        # Text stays text: as a number, the student 007 would get the data of the student 7.
        is_text = declared[name]["default"].startswith(("'", '"'))
        options += ["-r" if is_text else "-p", name, value]
    return options


def _describe(cell: nbformat.NotebookNode, error: nbformat.NotebookNode) -> str:
    if error.ename == CheckFailed.__name__:
        return str(error.evalue)
    return f"Cell [{cell.execution_count}]: {error.ename}: {error.evalue}"
