"""One lesson, open in one kernel."""

import atexit
import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import psutil
from filelock import FileLock, ReadWriteLock
from IPython.core.getipython import get_ipython

from hadooplab.checks.cells import exercise_id
from hadooplab.checks.venue import prepare_here
from hadooplab.checks.verdict import Status
from hadooplab.course.course import Course
from hadooplab.course.handout import lesson_for
from hadooplab.course.lesson import Exercise, Lesson
from hadooplab.course.lesson_data import provide_data
from hadooplab.datasets.catalog import DATASETS
from hadooplab.engines import api
from hadooplab.engines.aws import choice, keys
from hadooplab.grading import progress
from hadooplab.grading.answers import personal_seed
from hadooplab.notebook import render, room
from hadooplab.notebook.safety_net import SafetyNet
from hadooplab.sandbox import client, switching
from hadooplab.sandbox.calling import KERNEL
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.places import Places, short_hash

type Runner = Literal["person", "nbval", "papermill"]

MAX_SCALE = 1000
ASK_FOR_ID = (
    'Type your student id between the quotes of `student = ""`, in the first code cell. Then '
    "run that cell and the next one again. Your data follows from it."
)
_PLAIN_SECONDS = 30
_ENGINE_SECONDS = 600


@dataclass
class Session:
    shell: Any
    origin: Path
    lesson: Lesson
    seed: int
    cells: dict[str, str] = field(default_factory=dict)
    """The text of the cells that ran, in the order in which each last did."""
    hints_shown: dict[str, int] = field(default_factory=dict)
    batch_statuses: dict[str, Status] = field(default_factory=dict)
    turn: ExitStack = field(default_factory=ExitStack)
    """The locks that a batch run holds."""
    scale: float = 1
    lacks_id: bool = False
    net: SafetyNet | None = None
    ports: list[str] | None = None
    """Those of the services, when this process's variables were last set for them."""

    @property
    def runner(self) -> Runner:
        return _runner(self.shell)

    def statuses(self, lesson_id: str = "") -> dict[str, Status]:
        """A batch run neither reads nor changes the progress of whoever started it."""
        if self.runner == "person":
            return progress.load(lesson_id or self.lesson.id)
        return self.batch_statuses if lesson_id in ("", self.lesson.id) else {}

    def exercise(self, name: str) -> Exercise:
        if name not in self.lesson.exercises:
            names = ", ".join(self.lesson.exercises)
            raise LabError(f"This lesson has no exercise {name!r}. It has: {names}.")
        return self.lesson.exercises[name]

    def remember(self, run: Any) -> None:
        # nbval keeps no history, so cells are noted as they run. An edited cell replaces itself.
        text = run.raw_cell
        if run.cell_id:
            self.cells.pop(run.cell_id, None)
        # A kernel is not told of deleted cells, so an earlier answer may be one that is gone.
        if name := exercise_id(text):
            self.cells = {key: old for key, old in self.cells.items() if exercise_id(old) != name}
        self.cells[run.cell_id or os.urandom(8).hex()] = text
        if self.net and name in self.lesson.exercises:
            exercise = self.lesson.exercises[name]
            if not exercise.kind.services:
                with suppress(OSError):  # the check will say so
                    prepare_here(exercise.kind.preloads)
            self.net.before_answer(name, self._patience(exercise))

    def after_cell(self, result: object) -> None:
        if self.net:
            self.net.after_cell()
        self.follow_ports()

    def follow_ports(self) -> None:
        """A service that finds its port taken moves, and variables hold its address."""
        if self.ports is not None and self.ports != _ports():
            choice.adopt(api.environment())
            self.ports = _ports()

    def _patience(self, exercise: Exercise) -> float | None:
        """More than the check allows, since the lesson's data is larger than the check's."""
        if self.runner == "person":
            return None
        services = self.lesson.services if self.lesson.is_exam else exercise.kind.services
        return (_ENGINE_SECONDS if services else _PLAIN_SECONDS) * max(1, self.scale)


_session: Session | None = None


def current() -> Session:
    if _session is None:
        raise LabError("Run the set-up cell near the top of the notebook first.")
    return _session


def start_lesson(
    lesson_id: str, student: object = "", seed: object = 0, scale: float = 1, *, handout: str = ""
) -> None:
    """Enter the lesson's work folder, put its data there, and start what it needs.

    In a notebook that a teacher handed out, `handout` is the seal of its lesson.
    """
    global _session
    shell = get_ipython()
    if shell is None:
        raise LabError("start_lesson() is for notebooks. Open one with `hadooplab lab`.")
    course = Course.current()
    if handout:
        folders = _notebook_folders(_session.origin if _session else Path.cwd())
        lesson = lesson_for(lesson_id, handout, folders, marking=_runner(shell) != "person")
    else:
        lesson = course.lesson(lesson_id)
    if "aws" in lesson.services and not keys.is_chosen(os.environ):
        # Before anything that can fail, since the cells below may be run regardless.
        choice.adopt(keys.sealed(os.environ))
    if not isinstance(scale, int | float) or not 0 < scale <= MAX_SCALE:
        raise LabError(f"scale is {scale!r}. It must be a number above 0, up to {MAX_SCALE}.")
    if _session is None:
        _session = Session(shell, Path.cwd(), lesson, 0)
        shell.events.register("pre_run_cell", _session.remember)
        shell.events.register("post_run_cell", _session.after_cell)
        for file in sorted(Path(__file__).parent.glob("*_cells.py")):
            import_module(f"{__package__}.{file.stem}").install(shell)
    _session.lesson, _session.seed = lesson, personal_seed(student, seed)
    _session.scale = scale
    _session.lacks_id = bool(lesson.released) and not str(student).strip()
    places = Places.from_environment()
    if _session.runner != "person":
        _take_turn(_session, places.home / "locks")
        _session.shell.ask_exit = _refuse_exit
    environment = api.environment() if lesson.services else _without_engines(places)
    if "HADOOPLAB_COURSE" in environment:
        environment["HADOOPLAB_COURSE"] = str(course.root)  # it may have been a relative path
    choice.adopt(environment | {KERNEL: str(os.getpid())})
    _session.ports = _ports() if lesson.services else None
    if _session.runner == "person":
        room.make_room(lesson.services)
    _enter_folder(_session, scale)
    if lesson.services:
        api.make_room_for(*lesson.services)
        sandbox = api.backend()
        switching.up(sandbox, lesson.services)
        switching.restart_stopped(sandbox)
        _session.follow_ports()
    print(f"Ready. You are in the folder work/{lesson.id}, beside this notebook.")
    if _session.lacks_id:
        render.show_note("failed", "Who are you?", ASK_FOR_ID)


def _ports() -> list[str]:
    home = Places.from_environment().home
    files = [*home.glob("*/ports.json"), *home.glob("docker/plan.json")]
    return [file.read_text() for file in sorted(files)]


def _runner(shell: Any) -> Runner:
    """Told apart by their execute requests: only a person can answer `input()`."""
    kernel = getattr(shell, "kernel", None)
    request = kernel.get_parent().get("content", {}) if kernel else {}
    if request.get("allow_stdin", True):
        return "person"
    return "papermill" if request.get("store_history") else "nbval"


def _notebook_folders(origin: Path) -> Iterator[Path]:
    """A batch run's kernel starts elsewhere; a variable or a command line names its notebook."""
    yield origin
    if notebook := os.environ.get("JPY_SESSION_NAME"):
        yield Path(notebook).parent
    with suppress(psutil.Error):
        starter = psutil.Process(os.getppid())
        for argument in starter.cmdline():
            if argument.endswith(".ipynb"):
                yield Path(starter.cwd(), argument).parent


def _without_engines(places: Places) -> dict[str, str]:
    """Shell cells still find the kernel's own Python first."""
    folder = client.client_folder(places.home / "python")
    client.write_python(folder)
    path = client.prepend_path(folder, os.environ.get("PATH", os.defpath))
    return {**os.environ, **places.variables(), "PATH": path}


def _refuse_exit() -> None:
    raise LabError("exit() would end the kernel, and with it the rest of this batch run.")


def _take_turn(session: Session, locks: Path) -> None:
    """Two runs of one lesson would share its folders, and some lessons break the sandbox."""
    session.turn.close()
    # Without engines they share only the work folder.
    place = "" if session.lesson.services else f"-{short_hash(session.origin)}"
    session.turn.enter_context(FileLock(locks / f"{session.lesson.id}{place}"))
    if "aws" in session.lesson.services:  # each such lesson ends all of the course's clusters
        session.turn.enter_context(FileLock(locks / "aws"))
    if session.lesson.services:
        sandbox = ReadWriteLock(locks / "sandbox")
        alone = any(each.kind.breaks_nodes for each in session.lesson.exercises.values())
        session.turn.enter_context(sandbox.write_lock() if alone else sandbox.read_lock())


def _enter_folder(session: Session, scale: float) -> None:
    folder = session.origin / "work" / session.lesson.id
    try:
        folder.mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
        for name in session.lesson.data:
            DATASETS[name](folder, session.seed, scale)
        for backup in provide_data(session.lesson, session.origin, folder):
            print(f"A data file was corrected. Your changed copy is now {backup}")
    except OSError as error:
        raise LabError(f"Cannot write the lesson's files to {folder}: {error.strerror}.") from error
    session.net = SafetyNet(folder)
    atexit.register(session.net.forget)
