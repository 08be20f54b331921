"""Reading a saved notebook, whatever was done to it."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path

from hadooplab.checks.cells import MAX_NOTEBOOK_MB
from hadooplab.checks.verdict import Verdict
from hadooplab.course.handout import SetUp
from hadooplab.course.lesson import Lesson
from hadooplab.course.lifting import exercises_named, lift
from hadooplab.course.notebook_file import NotANotebook, read_bytes
from hadooplab.course.saved_cells import SavedCell, saved_versions
from hadooplab.sandbox.errors import LabError


@dataclass(frozen=True)
class Report:
    lesson: str
    exercises: list[Verdict]
    notes: Sequence[str] = field(default=(), kw_only=True)
    """On what was repaired."""


def answer_cells(
    file: Path, lesson: Lesson, max_mb: int = MAX_NOTEBOOK_MB
) -> tuple[list[str], list[str]]:
    """The code cells' text, ready for `grade_exercise`; and sentences on what was repaired."""
    return lift(read_notebook(file, max_mb), lesson)


def read_notebook(file: Path, max_mb: int) -> list[list[SavedCell]]:
    try:
        return saved_versions(read_bytes(file, max_mb))
    except OSError as error:
        raise LabError(f"Cannot read {file}: {error.strerror}.") from error
    except NotANotebook as error:
        raise LabError(f"{file} {error}") from error


def lesson_of(cells: Sequence[SavedCell], index: Mapping[str, Set[str]]) -> str | None:
    """By content: files get renamed, and editors drop metadata."""
    named = exercises_named(cells)
    likeliest = max(index, key=lambda lesson: len(index[lesson] & named))
    if index[likeliest] & named:
        return likeliest
    set_up = SetUp.among(cell.source for cell in cells)
    return set_up.lesson if set_up else None
