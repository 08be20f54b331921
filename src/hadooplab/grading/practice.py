"""A learner's own check. A hand-out has no model answers, and an exam no checks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hadooplab.checks.cells import MAX_NOTEBOOK_MB
from hadooplab.checks.verdict import Verdict
from hadooplab.course.course import Course
from hadooplab.course.handout import handed_out_lesson
from hadooplab.course.lesson import Lesson
from hadooplab.course.lifting import lift
from hadooplab.course.saved_cells import SavedCell
from hadooplab.grading.answers import grade_exercise
from hadooplab.grading.own_files import OwnFiles, attempted
from hadooplab.grading.submission import Report, lesson_of, read_notebook
from hadooplab.sandbox.errors import LabError


def check_notebook(file: Path, seed: int) -> Report:
    """Not for marks: it may use checks that lie beside the notebook, and then says so."""
    versions = read_notebook(file, MAX_NOTEBOOK_MB)
    lesson = handed_out_lesson(file, versions[0]) or _courses_lesson(file, versions[0])
    cells, notes = lift(versions, lesson)
    if lesson.released:
        notes.append(
            f"This used the hand-out in {lesson.folder.parent}, which a student can change. "
            "For marks, use `hadooplab grade`."
        )
    verdicts = [check_exercise(lesson, name, cells, seed) for name in lesson.exercises]
    return Report(lesson.id, verdicts, notes=notes)


def _courses_lesson(file: Path, cells: Sequence[SavedCell]) -> Lesson:
    course = Course.current()
    if not (lesson_id := lesson_of(cells, course.exercise_index())):
        raise LabError(f"{file} holds no exercise of this course: no cell has `# exercise: …`.")
    return course.lesson(lesson_id)


def check_exercise(lesson: Lesson, name: str, cells: Sequence[str], seed: int) -> Verdict:
    """As `grade_exercise`, for any lesson that a learner may have."""
    if not lesson.released or name not in attempted(lesson, cells):
        return grade_exercise(lesson, name, cells, seed)
    points = lesson.exercises[name].kind.points
    if lesson.is_exam:
        message = "This does not say whether it is right. Save the notebook before you hand it in."
        return Verdict(name, "needs_review", 0, points, message)
    own = OwnFiles(lesson, name, cells)
    if own.lacking:
        advice = "Answer that one, run its cell, and check this one again."
        return Verdict(name, "not_graded", 0, points, f"This needs {own.lacking}. {advice}")
    verdict = own.grade(seed)
    if not own.needed:
        return verdict
    note = (
        f"This check used your own {own.names}, so a mistake there shows here too. "
        "Your teacher's grading uses a correct version."
    )
    return replace(verdict, message=f"{verdict.message}\n\n{note}")
