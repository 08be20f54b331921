"""Lesson sources into notebooks. The same source always gives the same bytes."""

import json
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from hadooplab.checks.cells import exercise_id, same_code
from hadooplab.course import editions, outline, pages
from hadooplab.course.course import Course
from hadooplab.course.lesson import Exercise, Lesson
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.places import backup_path, short_hash, write_atomically

_PARAMETERS = """\
student = {}  # your id, if a teacher gave you one
seed = 0  # change it for other generated data
scale = 1.0  # the size of generated data"""

_SET_UP = """\
import hadooplab
from hadooplab import check, hint, progress, solution

hadooplab.start_lesson("{}", student, seed, scale{})"""

KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}


def parameters_text(student: str) -> str:
    return _PARAMETERS.format(json.dumps(student, ensure_ascii=False))


def notebook_text(lesson: Lesson, *, solved: bool = False, student: str = "") -> str:
    notebook = new_notebook(cells=list(_cells(lesson, solved, student)))
    notebook.metadata.update(kernelspec=KERNELSPEC, language_info={"name": "python"})
    seen: set[str] = set()
    for cell in notebook.cells:
        # Ids follow content, so that a change to one cell is a small diff.
        name = exercise_id(cell.source) if cell.cell_type == "code" else None
        cell.id = name or short_hash(cell.source)
        while cell.id in seen:
            cell.id = short_hash(cell.id)
        seen.add(cell.id)
    return f"{nbformat.writes(notebook)}\n"


def build(course: Course, folder: Path, *, solved: bool = False) -> Iterator[Path]:
    """Yields each file, once it is written. A notebook that was worked in is backed up first."""
    if solved and folder.resolve() == course.root / "notebooks":
        raise LabError("That would put the model answers into the learners' notebooks.")
    lessons = course.lessons()
    for lesson in lessons:
        file = folder / f"{lesson.id}.ipynb"
        text = notebook_text(lesson, solved=solved)
        if file.exists() and (old := file.read_text(errors="replace")) != text:
            cells = _read_cells(old)
            if cells is None or _used(cells, lesson):
                backup = backup_path(folder, file, old)
                write_atomically(backup, old)
                yield backup
            if cells and not solved:
                kept = {cell.source for cell in _cells(lesson, solved=False, student="")}
                built = {cell.source for cell in cells if editions.is_as_built(cell)}
                editions.retire(lesson, built - kept)
        write_atomically(file, text, 0o644)
        yield file
    for page, old_page in pages.place(lessons[0], folder, replace=not solved):
        yield from filter(None, (old_page, page))
    if not solved:
        yield outline.save(course, lessons)


def _read_cells(text: str) -> list[nbformat.NotebookNode] | None:
    try:
        return list(nbformat.reads(text, 4).cells)
    except ValueError, nbformat.ValidationError:
        return None


def _used(cells: list[nbformat.NotebookNode], lesson: Lesson) -> bool:
    starters = {name: exercise.starter for name, exercise in lesson.exercises.items()}
    return any(
        cell.get("execution_count")
        or not (
            editions.is_as_built(cell)
            or same_code(cell.source, starters.get(exercise_id(cell.source) or "", ""))
        )
        for cell in cells
    )


def _cells(lesson: Lesson, solved: bool, student: str) -> Iterator[nbformat.NotebookNode]:
    if links := pages.links(lesson):
        yield new_markdown_cell(links)
    for position, part in enumerate(lesson.parts):
        if isinstance(part, Exercise):
            # A broken answer must fail its check, and no other cell.
            answer = _code(part.model if solved else part.starter, "raises-exception")
            answer.metadata[editions.STARTER_KEY] = editions.fingerprint(part.starter)
            yield answer
            yield _code(f'check("{part.id}")')
        elif part.type == "code":
            yield _code(part.source)
        else:
            yield new_markdown_cell(part.source)
        if position == 0:
            yield _code(parameters_text(student), "parameters")
            seal = f', handout="{lesson.released.seal}"' if lesson.released else ""
            yield _code(_SET_UP.format(lesson.id, seal))


def _code(source: str, *tags: str) -> nbformat.NotebookNode:
    # Checks decide the grade; what a cell prints differs from run to run.
    cell: nbformat.NotebookNode = new_code_cell(source)
    cell.metadata.tags = [*tags, "nbval-ignore-output"]
    return cell
