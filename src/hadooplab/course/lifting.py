"""Finding the answers in a saved notebook, whatever was done to it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hadooplab.checks.cells import MARKER, Cell, exercise_id, same_code
from hadooplab.course import editions
from hadooplab.course.lesson import Exercise, Lesson, Text
from hadooplab.course.saved_cells import SavedCell, sides_of

_CHECK = re.compile(r"""^(?:hadooplab\.)?check\([^\S\n]*["']([\w-]+)["']""", re.MULTILINE)
_FENCE = re.compile(r"^```.*\n?", re.MULTILINE)
_MUST_COME_FIRST = re.compile(r"(?:\s*%%.*\n)?(?:\s*(?:#!|<\?xml).*\n)?")


@dataclass(frozen=True)
class Found:
    index: int
    text: str
    """As a code cell, with its marker."""
    notes: Sequence[str] = ()
    """Sentences on what was repaired."""


def find_answers(cells: Sequence[SavedCell], lesson: Lesson) -> dict[str, Found]:
    """By exercise id. An exercise whose cell is gone is left out."""
    exercises = lesson.exercises
    given = {part.source.strip() for part in lesson.parts if isinstance(part, Text)}
    marked: dict[str, list[int]] = {name: [] for name in exercises}
    unmarked = set()
    for index, cell in enumerate(cells):
        if cell.source.strip() in given:
            continue
        if (name := exercise_id(cell.source)) in marked:
            marked[name].append(index)
        elif cell.source.strip():
            unmarked.add(index)
    answers = {}
    for name, exercise in exercises.items():
        # A copy that was turned into text is one that the student has put aside.
        places = [at for at in marked[name] if cells[at].type == "code"] or marked[name]
        if not places and (at := _unmarked_place(cells, unmarked, lesson, name)) is not None:
            unmarked.remove(at)
            places = [at]
        if not places:
            continue
        text, notes = _repaired(cells[places[-1]], exercise)
        if same_code(text, exercise.starter) and not all(
            same_code(cells[at].source, text) for at in places[:-1]
        ):
            notes.append(
                f"The last cell marked as {name} is an unchanged copy of the starter. It counts, "
                "so the work in a cell above it was not graded."
            )
        answers[name] = Found(places[-1], text, notes)
    return answers


def lift(versions: Sequence[Sequence[SavedCell]], lesson: Lesson) -> tuple[list[str], list[str]]:
    """The code cells' text, with every answer marked; and sentences on what was repaired."""
    retired = editions.retired(lesson)
    sides = [
        [part for cell in cells for part in _unmerged(_renewed(cell, lesson, retired), lesson)]
        for cells in versions
    ]
    cells, answers = max(
        ((cells, find_answers(cells, lesson)) for cells in sides),
        key=lambda side: len(_attempted(side[1], lesson)),
    )
    notes = [note for found in answers.values() for note in found.notes]
    if len(versions) > 1:
        notes.insert(
            0,
            "The file holds an unresolved Git merge conflict. The side with more answers counts; "
            "of equal sides, the first.",
        )
    repaired = {found.index: found.text for found in answers.values()}
    return [
        repaired.get(index, cell.source)
        for index, cell in enumerate(cells)
        if cell.type == "code" or index in repaired
    ], notes


def exercises_named(cells: Sequence[SavedCell]) -> set[str]:
    """Every hint of which exercises a notebook holds: markers, checks and cell ids."""
    text = "\n".join(cell.source for cell in cells)
    markers = (name.lower() for name in MARKER.findall(text))
    return {*markers, *_CHECK.findall(text), *(cell.id for cell in cells)}


def _attempted(answers: dict[str, Found], lesson: Lesson) -> list[str]:
    exercises = lesson.exercises
    return [n for n, found in answers.items() if not same_code(found.text, exercises[n].starter)]


def _renewed(cell: SavedCell, lesson: Lesson, retired: set[str]) -> SavedCell:
    """An earlier edition's starter, untouched, is no more of an answer than today's."""
    exercise = lesson.exercises.get(exercise_id(cell.source) or "")
    if not exercise or same_code(cell.source, exercise.model):  # a starter may once have been it
        return cell
    if editions.fingerprint(cell.source) in ({cell.began_as} if cell.began_as else retired):
        return replace(cell, source=exercise.starter)
    return cell


def _unmerged(cell: SavedCell, lesson: Lesson) -> Iterator[SavedCell]:
    """Python answers that were merged into one cell, each on its own again."""
    markers = list(MARKER.finditer(cell.source)) if cell.type == "code" else []
    start = 0
    if len(markers) > 1 and not Cell.parse(cell.source).magic:
        seen = {markers[0][1].lower()}
        for marker in markers[1:]:
            if (name := marker[1].lower()) in lesson.exercises.keys() - seen:
                yield SavedCell("code", cell.source[start : marker.start()])
                start = marker.start()
                seen.add(name)
    yield SavedCell(cell.type, cell.source[start:], cell.id)


def _unmarked_place(
    cells: Sequence[SavedCell], unmarked: set[int], lesson: Lesson, name: str
) -> int | None:
    by_id = [at for at in unmarked if cells[at].id == name]
    exercises = lesson.exercises
    before_check = [
        at
        for at in unmarked
        if at + 1 < len(cells)
        and _CHECK.findall(cells[at + 1].source)[:1] == [name]
        and cells[at].type == "code"
        and cells[at].id not in exercises
        and not _CHECK.search(cells[at].source)
    ]
    return max(by_id or before_check, default=None)


def _repaired(cell: SavedCell, exercise: Exercise) -> tuple[str, list[str]]:
    text, notes = cell.source, []
    is_prose = Cell.parse(exercise.starter).magic == "markdown"
    if cell.type != "code" and not is_prose:
        text = _FENCE.sub("", text)
        kind = "Markdown" if cell.type == "markdown" else "text"
        notes.append(f"The answer to {exercise.id} was in a {kind} cell. It was read as code.")
    if is_prose and not Cell.parse(text).magic:
        text = f"%%markdown\n{text}"
    if not is_prose and len(sides := sides_of(text)) > 1:
        text = next((side for side in sides if not same_code(side, exercise.starter)), sides[0])
        notes.append(
            f"The answer to {exercise.id} holds an unresolved merge conflict. The first side that "
            "differs from the starter counts."
        )
    if exercise_id(text) != exercise.id:
        marker = next(line for line in exercise.starter.split("\n") if exercise_id(line))
        text = _MUST_COME_FIRST.sub(lambda head: f"{head[0]}{marker}\n", text, count=1)
        notes.append(
            f"No cell held the comment `exercise: {exercise.id}`. The cell that was handed out "
            "for it, or else the one before its check, was taken as the answer."
        )
    return text, notes
