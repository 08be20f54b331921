"""A learner's cells and a lesson's latest cells, made into one list. No file is touched here."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from copy import deepcopy
from difflib import SequenceMatcher
from typing import Any

from hadooplab.checks.cells import exercise_id
from hadooplab.course.build import parameters_text
from hadooplab.course.editions import STARTER_KEY, fingerprint, has_built_id, is_as_built
from hadooplab.course.handout import SetUp
from hadooplab.course.lesson import Lesson
from hadooplab.course.lifting import find_answers
from hadooplab.course.saved_cells import SavedCell
from hadooplab.sandbox.places import short_hash

type Cell = dict[str, Any]

_CHECK = re.compile(r'\s*check\("([a-z0-9-]+)"\)\s*')
_SETS_STUDENT = re.compile(r"^student *=", re.MULTILINE)
_OWN = "own-"
_ALIKE = 0.6


def merge(
    cells: Sequence[Cell], fresh: Sequence[Cell], lesson: Lesson, retired: Collection[str]
) -> tuple[list[Cell], list[str]]:
    """Also sentences on what changed. `retired` holds fingerprints of earlier editions' cells."""
    merging = _Merging(deepcopy(list(cells)), deepcopy(list(fresh)), lesson, retired)
    return merging.cells(), merging.notes


def start_over(
    cells: Sequence[Cell], fresh: Sequence[Cell], lesson: Lesson, name: str
) -> list[Cell]:
    """One exercise as it was handed out, with every other cell as it is."""
    copies = answer_places(cells, lesson).get(name)
    if not copies:
        return list(cells)
    kept = _handed_out(cells, copies, name)
    starter = next(cell for cell in fresh if cell["id"] == name)
    return [
        starter if at == kept else _cleared(cell) if _checked(cell) == name else cell
        for at, cell in enumerate(cells)
        if at == kept or at not in copies
    ]


def answer_places(cells: Sequence[Cell], lesson: Lesson) -> dict[str, list[int]]:
    """Each exercise's cell, with any copies of it. The last is the one that counts."""
    saved = [SavedCell(cell["cell_type"], cell["source"], cell.get("id", "")) for cell in cells]
    marks = [exercise_id(cell.source) if cell.type == "code" else None for cell in saved]
    return {
        name: [*(at for at in range(found.index) if marks[at] == name), found.index]
        for name, found in find_answers(saved, lesson).items()
    }


def parameters_place(cells: Sequence[Cell]) -> int | None:
    """Its tag may be lost, but it is the cell above the set-up that sets `student`."""
    set_up = _set_up_place(cells)
    return _original(
        cells,
        (
            at
            for at, cell in enumerate(cells)
            if "parameters" in cell["metadata"].get("tags", ())
            or (_SETS_STUDENT.search(_code(cell)) and (set_up is None or at <= set_up))
        ),
    )


def _handed_out(cells: Sequence[Cell], copies: Sequence[int], name: str) -> int:
    return min(copies, key=lambda at: cells[at].get("id") != name)


def _set_up_place(cells: Sequence[Cell]) -> int | None:
    return _original(cells, (at for at, cell in enumerate(cells) if SetUp.among([_code(cell)])))


def _original(cells: Sequence[Cell], places: Iterable[int]) -> int | None:
    """Of a cell and the learner's copies of it."""
    return min(places, key=lambda at: not has_built_id(cells[at]), default=None)


class _Merging:
    """Each fresh cell is a slot. A learner's cell fills one, or follows the one before it."""

    def __init__(
        self, old: list[Cell], fresh: list[Cell], lesson: Lesson, retired: Collection[str]
    ) -> None:
        self.old, self.fresh, self.retired = old, fresh, retired
        self.answers = answer_places(old, lesson)
        self.slot_with_id = {cell["id"]: slot for slot, cell in enumerate(fresh)}
        self.exercises = lesson.exercises.keys()
        self.filled: dict[int, int] = {}
        """By slot, the place of the learner's cell."""
        self.notes: list[str] = []
        self.dropped = 0

    def cells(self) -> list[Cell]:
        self._match_answers()
        self._match_set_up()
        self._match_lesson_cells()
        following = self._place_the_rest()
        order: list[int | Cell] = [*following[-1]]
        for slot, cell in enumerate(self.fresh):
            order += [self.filled.get(slot, cell), *following[slot]]
        for name, copies in self.answers.items():  # the last copy counts, so it must stay last
            slot = self.slot_with_id[name]
            in_slot = order.index(self.filled[slot])
            moves = dict(zip(sorted(map(order.index, copies)), copies, strict=True))
            order = [moves.get(position, entry) for position, entry in enumerate(order)]
            self.filled[slot] = moves[in_slot]
        self._count_changes()
        return self._finish(order)

    def _match_answers(self) -> None:
        for name in self.exercises:
            if name not in self.answers:
                self.notes.append(f"{name}: added.")
                continue
            slot, copies = self.slot_with_id[name], self.answers[name]
            self.filled[slot] = _handed_out(self.old, copies, name)
            notes = [self._renew(self.old[at], self.fresh[slot]) for at in copies]
            if notes[-1]:
                self.notes.append(f"{name}: {notes[-1]}")
                self.old[:] = [_cleared(c) if _checked(c) == name else c for c in self.old]

    def _renew(self, cell: Cell, starter: Cell) -> str:
        latest = starter["metadata"][STARTER_KEY]
        note = ""
        if fingerprint(cell["source"]) != latest:
            if self._is_untouched(cell):
                cell.update(_cleared(cell), source=starter["source"])
                note = "has a new starter."
            elif cell["metadata"].get(STARTER_KEY, latest) != latest:
                note = "its starter changed. Your answer is kept; check it again."
        cell["metadata"][STARTER_KEY] = latest
        return note

    def _match_set_up(self) -> None:
        slot, at = parameters_place(self.fresh), parameters_place(self.old)
        assert slot is not None
        if at is not None and at not in self._answer_cells():
            self.filled[slot] = at
            cell, blank = self.old[at], parameters_text("").splitlines()[0]
            student = self.fresh[slot]["source"].splitlines()[0]
            cell["source"] = cell["source"].replace(blank, student)
        latest = SetUp.among([self.fresh[slot + 1]["source"]])
        assert latest
        for at, cell in enumerate(self.old):
            found = SetUp.among([_code(cell)])
            if found and at not in self._answer_cells():
                if is_as_built(cell):
                    cell["source"] = self.fresh[slot + 1]["source"]
                elif found.seal != latest.seal:
                    cell["source"] = cell["source"].replace(found.call, latest.call)
        at = _set_up_place(self.old)
        if at is not None and at not in {*self.filled.values(), *self._answer_cells()}:
            self.filled[slot + 1] = at

    def _match_lesson_cells(self) -> None:
        """By id first, so that a learner's copy of a cell is not taken for the original."""
        for key in (lambda cell: cell.get("id"), lambda cell: fingerprint(cell["source"])):
            free = defaultdict(list)
            for slot, cell in enumerate(self.fresh):
                if slot not in self.filled and cell["id"] not in self.exercises:
                    free[key(cell)].append(slot)
            taken = {*self.filled.values(), *self._answer_cells()}
            for at, cell in enumerate(self.old):
                if at not in taken and free[key(cell)]:
                    self.filled[free[key(cell)].pop(0)] = at

    def _place_the_rest(self) -> dict[int, list[int]]:
        slots = {at: slot for slot, at in self.filled.items()}
        current = {fingerprint(cell["source"]) for cell in self.fresh}
        answers = self._answer_cells()
        following: dict[int, list[int]] = defaultdict(list)
        slot = -1
        for at, cell in enumerate(self.old):
            if at in slots:
                slot = slots[at]
                continue
            is_copy = at in answers or fingerprint(cell["source"]) in current
            obsolete = not is_copy and self._is_untouched(cell)
            if not is_copy and self._is_succeeded(cell, slot + 1, obsolete):
                slot += 1
                if not obsolete:
                    self.notes.append(f"{_opening(cell)}: yours is kept, below the lesson's own.")
            if obsolete:
                self.dropped += 1
                continue
            following[slot].append(at)
            name = exercise_id(_code(cell))
            if name and name not in self.exercises and not cell.get("id", "").startswith(_OWN):
                self.notes.append(f"{name}: no longer in the lesson. Your answer is kept.")
                cell.pop("id", None)
            elif has_built_id(cell):
                del cell["id"]
        return following

    def _is_succeeded(self, cell: Cell, slot: int, obsolete: bool) -> bool:
        """Whether the slot holds what has become of this cell."""
        if slot in self.filled or slot == len(self.fresh):
            return False
        successor = self.fresh[slot]
        if successor["cell_type"] != cell["cell_type"] or successor["id"] in self.exercises:
            return False
        if obsolete or has_built_id(cell):
            return True
        words = cell["source"].split(), successor["source"].split()
        return SequenceMatcher(None, *words).quick_ratio() > _ALIKE

    def _is_untouched(self, cell: Cell) -> bool:
        checks_what_is_gone = (name := _checked(cell)) and name not in self.exercises
        known = fingerprint(cell["source"]) in self.retired
        return bool(known or checks_what_is_gone or is_as_built(cell))

    def _answer_cells(self) -> set[int]:
        return {at for copies in self.answers.values() for at in copies}

    def _count_changes(self) -> None:
        added = sum(
            slot not in self.filled and cell["id"] not in self.exercises
            for slot, cell in enumerate(self.fresh)
        )
        if added or self.dropped:
            self.notes.append(f"Lesson cells: {added} new or corrected, {self.dropped} taken out.")

    def _finish(self, order: list[int | Cell]) -> list[Cell]:
        """Gives back the ids and tags that an editor dropped, and makes every id unique."""
        slots = {at: self.fresh[slot] for slot, at in self.filled.items()}
        used = set(self.slot_with_id)
        cells = []
        for entry in order:
            cell = self.old[entry] if isinstance(entry, int) else entry
            if isinstance(entry, int) and (built := slots.get(entry)):
                cell["id"] = built["id"]
                if wanted := built["metadata"].get("tags"):
                    tags = cell["metadata"].get("tags", [])
                    cell["metadata"]["tags"] = list(dict.fromkeys([*tags, *wanted]))
            elif isinstance(entry, int):
                while not cell.get("id") or cell["id"] in used:
                    cell["id"] = _OWN + short_hash(cell["source"], cell.get("id"))
                used.add(cell["id"])
            cells.append(cell)
        return cells


def _code(cell: Cell) -> str:
    return str(cell["source"]) if cell["cell_type"] == "code" else ""


def _checked(cell: Cell) -> str | None:
    found = _CHECK.fullmatch(_code(cell))
    return found[1] if found else None


def _cleared(cell: Cell) -> Cell:
    return cell | {"outputs": [], "execution_count": None} if "outputs" in cell else cell


def _opening(cell: Cell) -> str:
    return f"The cell that starts {' '.join(cell['source'].split())[:40]!r}"
