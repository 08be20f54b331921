"""A hand-out's own course: each lesson without its answers, in a folder beside the notebooks.

A notebook names its lesson by a seal, which is a hash of it. So no other lesson, and no code that
somebody else left in a shared folder, is ever taken for it.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

from hadooplab.checks.cells import Answer
from hadooplab.checks.kind import Kind
from hadooplab.checks.workspace import Workspace
from hadooplab.course import formats
from hadooplab.course.course import Course
from hadooplab.course.lesson import Exercise, Lesson, Released, Text
from hadooplab.course.saved_cells import SavedCell
from hadooplab.sandbox.errors import LabError

FOLDER = "handout"
MANIFEST = f"{FOLDER}/handout.json"
LATEST = "lesson.json"
MAX_LESSON_MB = 5

_PUBLIC = "public-"
_SET_UP = re.compile(r"""^hadooplab\.start_lesson\(\s*["']([^"']+)["']([^)]*)\)""", re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class Withheld(Kind):
    """Stands for a check whose code is absent, or not loaded."""

    label = "withheld"

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        raise LabError("Your teacher keeps this check.")


@dataclass(frozen=True)
class SetUp:
    """A notebook's call of `start_lesson`."""

    call: str
    lesson: str
    seal: str

    @classmethod
    def among(cls, texts: Iterable[str]) -> SetUp | None:
        if not (found := next(filter(None, map(_SET_UP.search, texts)), None)):
            return None
        seal = re.search(r"""handout\s*=\s*["']([\w-]+)""", found[2])
        return cls(found[0], found[1], seal[1] if seal else "")


def is_handout(folder: Path) -> bool:
    return os.path.isfile(folder / MANIFEST)


def student_of(folder: Path) -> str:
    """Whom the hand-out was made for; empty if it is for anyone."""
    try:
        return str(_record(folder / MANIFEST)["student"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _damaged(folder / MANIFEST) from error


def lessons_in(folder: Path) -> list[Lesson]:
    """To build notebooks from. None of the hand-out's code is run."""
    lessons = []
    for file in sorted((folder / FOLDER).glob(f"*/{LATEST}")):
        try:
            lessons.append(lesson_from(_record(file), file.parent))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise _damaged(file) from error
    return lessons


def versions(lesson_folder: Path) -> Iterator[dict[str, Any]]:
    """Earlier ones stay after an update, for copies of the notebook that still name them."""
    for file in sorted(lesson_folder.glob("*.json")):
        try:
            lesson_from(record := _record(file), lesson_folder)
        except OSError, ValueError, KeyError, TypeError:
            continue
        yield record


def lesson_for(lesson_id: str, seal: str, folders: Iterable[Path], *, marking: bool) -> Lesson:
    """What a hand-out's notebook runs against. `marking` says that a teacher may be running it."""
    course = Course.current() if marking else None
    if course and os.environ.get("HADOOPLAB_COURSE") and lesson_id in course.ids():
        return course.lesson(lesson_id)
    for folder in folders:
        for record in versions(own := folder / FOLDER / lesson_id):
            if seal_of(record) == seal:
                return _with_checks(lesson_from(record, own), record["checks"], own)
    if course and seal.startswith(_PUBLIC):
        return course.lesson(lesson_id)
    raise LabError(
        f"This notebook needs the folder `{FOLDER}` that came with it, unchanged and beside it. "
        "Unpack the whole hand-out, put the notebook there, and restart its kernel. "
        "A teacher sets HADOOPLAB_COURSE to the course that it came from."
    )


def handed_out_lesson(file: Path, cells: Iterable[SavedCell]) -> Lesson | None:
    """For a saved notebook. None if it did not come in a hand-out."""
    set_up = SetUp.among(cell.source for cell in cells if cell.type == "code")
    if not (set_up and set_up.seal):
        return None
    return lesson_for(set_up.lesson, set_up.seal, [file.parent], marking=True)


def seal_of(record: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()
    return f"{_PUBLIC if record.get('public') else ''}{digest[:24]}"


def lesson_from(record: dict[str, Any], folder: Path) -> Lesson:
    if not (record["parts"] and all(map(_is_part, record["parts"]))):
        raise ValueError("it does not hold a lesson's cells")
    parts = [
        Exercise(
            part["id"],
            Withheld(points=part["points"], breaks_nodes=part["breaks_nodes"]),
            part["starter"],
            hints=part["hints"],
        )
        if "starter" in part
        else Text(part["type"], part["source"])
        for part in record["parts"]
    ]
    released = Released(seal_of(record), record["checks"] is None, record["written_by"])
    facts = (record[key] for key in ("title", "minutes", "data", "services"))
    title, minutes, data, services = facts
    return Lesson(
        folder.name,
        title,
        minutes,
        data,
        services,
        parts,
        needs=record.get("needs", ()),
        optional=record.get("optional", False),
        folder=folder,
        released=released,
    )


def _is_part(part: object) -> bool:
    match part:
        case {"id": str(), "starter": str()} | {"type": "markdown" | "code", "source": str()}:
            return True
    return False


def _with_checks(lesson: Lesson, checks: str | None, folder: Path) -> Lesson:
    if checks is None:
        return lesson
    file = str(folder / "checks.py")
    names: dict[str, Any] = {"__name__": "__checks__", "__file__": file}
    try:
        # The very text that was sealed: a file could change between its hashing and its running.
        exec(compile(checks, file, "exec"), names)
    except Exception as error:
        raise LabError(
            f"The checks of {lesson.id} do not load here ({error!r}). "
            "Install the version of hadooplab that your teacher uses."
        ) from error
    kinds = names.get("EXERCISES", {})
    parts = [replace(p, kind=kinds[p.id]) if isinstance(p, Exercise) else p for p in lesson.parts]
    return replace(lesson, parts=parts)


def _record(file: Path) -> dict[str, Any]:
    if file.stat().st_size > MAX_LESSON_MB << 20:
        raise LabError(f"{file} is over {MAX_LESSON_MB} MB, which is more than a lesson may be.")
    return formats.read(file)


def _damaged(file: Path) -> LabError:
    return LabError(f"{file} is damaged. Get the hand-out from your teacher again.")
