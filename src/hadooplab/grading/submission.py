"""Reading a saved notebook, whatever was done to it, and grading it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from hadooplab.checks.cells import exercise_id
from hadooplab.checks.verdict import Verdict
from hadooplab.course.course import Course
from hadooplab.grading.answers import grade_exercise
from hadooplab.sandbox.errors import LabError

MAX_NOTEBOOK_MB = 100


@dataclass(frozen=True)
class Report:
    lesson: str
    exercises: list[Verdict]


def grade_notebook(file: Path, course: Course, seed: int) -> Report:
    cells = code_cells(file)
    # By content: files get renamed, and editors drop metadata.
    named = re.search(r"""start_lesson\(\s*["'](\w+)""", "\n".join(cells))
    lesson_id = course.lesson_with(filter(None, map(exercise_id, cells))) or (named and named[1])
    if not lesson_id:
        raise LabError(f"{file} holds no exercise of this course: no cell has `# exercise: …`.")
    lesson = course.lesson(lesson_id)
    return Report(lesson.id, [grade_exercise(lesson, n, cells, seed) for n in lesson.exercises])


def code_cells(file: Path) -> list[str]:
    try:
        if file.stat().st_size > MAX_NOTEBOOK_MB << 20:
            raise LabError(f"{file} is over {MAX_NOTEBOOK_MB} MB. Clear its outputs and save it.")
        cells = json.loads(file.read_bytes())["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except OSError as error:
        raise LabError(f"Cannot read {file}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise LabError(f"{file} is not a notebook: it is not valid JSON ({error}).") from error
    except (KeyError, TypeError) as error:
        raise LabError(f"{file} is JSON, but not a notebook with cells in format 4.") from error
