"""Which of one owner's files are work, and for which lesson."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from pathlib import Path

from hadooplab.checks.capstone.brief import Brief
from hadooplab.checks.capstone.evidence import EVIDENCE
from hadooplab.checks.cells import exercise_id, same_code
from hadooplab.course.archives import BadArchive, open_zip
from hadooplab.course.course import Course
from hadooplab.course.lifting import lift
from hadooplab.course.notebook_file import NotANotebook
from hadooplab.course.saved_cells import saved_versions
from hadooplab.grading.capstone.rubric import LESSON as CAPSTONE
from hadooplab.grading.intake.entries import Unusable, is_clutter, members
from hadooplab.grading.intake.owners import Owned, is_notebook, is_zip
from hadooplab.grading.submission import lesson_of

MAX_ZIPS = 20
MAX_FILES_IN_ZIP = 20_000
MAX_FILES_READ = 1000
MAX_MB_READ = 1000
"""These four are for each student."""

CLUTTER = "It is a backup, or a file that a tool made."
UNRELATED = "It is neither a notebook nor part of a capstone."
UNTOUCHED = "It is still as it was handed out."
OTHER_LESSON = "It belongs to a lesson that is not being graded."

_CAPSTONE_FILES = {*EVIDENCE, *(n for half in Brief().halves for n in (half.script, half.results))}
_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages")
_LONGEST_FILE_NAME = 255


@dataclass(frozen=True, kw_only=True)
class Attempt:
    file: str
    lesson: str
    path: Path
    answers: int
    """How many exercises it attempts, or how many of the capstone's files it has."""
    saved: float
    upload: int
    flagged_late: bool
    is_capstone: bool = False


@dataclass
class Haul:
    """What one owner handed in."""

    attempts: list[Attempt] = field(default_factory=list)
    unusable: list[tuple[str, str]] = field(default_factory=list)
    """Files that may be work, each with a reason."""
    passed_over: list[tuple[str, str]] = field(default_factory=list)
    lessons: set[str] = field(default_factory=set)
    """Of all its notebooks, graded or not."""
    files_read: int = 0
    bytes_read: int = 0


class Inspector:
    def __init__(self, course: Course, lessons: Sequence[str], scratch: Path, max_mb: int) -> None:
        self._lesson = cache(course.lesson)
        self._index = course.exercise_index()
        self._wanted = set(lessons or [*self._index, CAPSTONE])
        self._places = (scratch / str(number) for number in count(1))
        self._max_mb = max_mb

    def inspect(self, files: Sequence[Owned]) -> Haul:
        haul = Haul()
        folders: dict[tuple[tuple[str, ...], bool], list[Owned]] = defaultdict(list)
        with ExitStack() as archives:
            for file in self._unzipped(files, haul, archives):
                if is_clutter(file.parts):
                    if not file.entry.is_folder:
                        haul.passed_over.append((file.entry.name, CLUTTER))
                elif file.parts and is_notebook(file.parts[-1]) and not file.entry.is_folder:
                    self._notebook(file, haul)
                elif file.parts:
                    folders[file.parts[:-1], file.flagged_late].append(file)
            most = max(map(_capstone_files, folders.values()), default=0)
            for folder in folders.values():
                # A stray copy of one file is no attempt beside a whole folder.
                if most and _capstone_files(folder) * 2 > most and CAPSTONE in self._wanted:
                    self._capstone(folder, haul)
                    continue
                reason = OTHER_LESSON if most and CAPSTONE not in self._wanted else UNRELATED
                haul.passed_over += (
                    (file.entry.name, file.entry.problem or reason)
                    for file in folder
                    if not file.entry.is_folder
                )
        if not any(attempt.answers for attempt in haul.attempts):
            _prefer_documents(haul)
        return haul

    def _unzipped(self, files: Sequence[Owned], haul: Haul, archives: ExitStack) -> Iterator[Owned]:
        zips = count(1)
        for file in files:
            outer = file.entry
            if outer.is_folder or not is_zip(outer.name) or _is_lessons_own(file.parts):
                yield file
                continue
            try:
                if next(zips) > MAX_ZIPS:
                    raise Unusable(f"At most {MAX_ZIPS} zip files are opened for a student.")
                copy = self._keep(file, self._read(file, haul), ".zip")
                archive = archives.enter_context(open_zip(copy, MAX_FILES_IN_ZIP))
                if not outer.path:
                    copy.unlink()  # it stays readable while it is open
            except (Unusable, BadArchive) as error:
                haul.unusable.append((outer.name, str(error)))
                continue
            for member in members(archive):
                # The times inside are the student's to choose, so the zip file's own stands.
                entry = replace(member, parts=(*outer.parts, *member.parts), saved=outer.saved)
                yield replace(file, entry=entry, parts=(*file.parts, *member.parts))

    def _notebook(self, file: Owned, haul: Haul) -> None:
        name = file.entry.name
        try:
            versions = saved_versions(data := self._read(file, haul))
        except (Unusable, NotANotebook) as error:
            haul.unusable.append(
                (name, f"It {error}" if isinstance(error, NotANotebook) else str(error))
            )
            return
        lesson_id = lesson_of(versions[0], self._index)
        if lesson_id is None or lesson_id not in self._index:
            haul.unusable.append((name, "It holds no exercise of this course."))
            return
        haul.lessons.add(lesson_id)
        if lesson_id not in self._wanted:
            haul.passed_over.append((name, OTHER_LESSON))
            return
        lesson = self._lesson(lesson_id)
        exercises = lesson.exercises
        answered = {
            marked
            for text in lift(versions, lesson)[0]
            if (marked := exercise_id(text)) in exercises
            and not same_code(text, exercises[marked].starter)
        }
        attempt = Attempt(
            file=name,
            lesson=lesson_id,
            path=self._keep(file, data, ".ipynb"),
            answers=len(answered),
            saved=file.entry.saved,
            upload=file.upload,
            flagged_late=file.flagged_late,
        )
        haul.attempts.append(attempt)

    def _capstone(self, files: Sequence[Owned], haul: Haul) -> None:
        """Gathers a copy, so that it holds no link and no platform's prefix."""
        folder = next(self._places)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        newest_first = sorted(files, key=lambda file: (-file.upload, file.parts))
        for file in newest_first:
            name = _own_name(file)
            try:
                if "/" in name or len(name.encode()) > _LONGEST_FILE_NAME or name in ("", ".."):
                    raise Unusable(file.entry.problem or "Its name cannot be a file's.")
                if (folder / name).exists():
                    haul.passed_over.append((file.entry.name, f"A later {name} counts."))
                elif file.entry.is_folder:
                    (folder / name).mkdir()
                else:
                    (folder / name).write_bytes(self._read(file, haul))
            except Unusable as error:
                haul.unusable.append((file.entry.name, str(error)))
        newest = next(file for file in newest_first if _own_name(file) in _CAPSTONE_FILES)
        parent, _, own = newest.entry.name.rpartition("/")
        is_loose = own != newest.parts[-1] or not parent
        attempt = Attempt(
            file=newest.entry.name if is_loose else parent,
            lesson=CAPSTONE,
            path=folder,
            answers=_capstone_files(files),
            saved=max(file.entry.saved for file in files),
            upload=newest.upload,
            flagged_late=newest.flagged_late,
            is_capstone=True,
        )
        haul.attempts.append(attempt)

    def _read(self, file: Owned, haul: Haul) -> bytes:
        if haul.files_read >= MAX_FILES_READ or haul.bytes_read >= MAX_MB_READ << 20:
            raise Unusable(
                f"At most {MAX_FILES_READ:,} files and {MAX_MB_READ:,} MB are read for a student."
            )
        haul.files_read += 1
        data = file.entry.read(self._max_mb)
        haul.bytes_read += len(data)
        return data

    def _keep(self, file: Owned, data: bytes, ending: str) -> Path:
        if file.entry.path:
            return file.entry.path
        copy = next(self._places).with_suffix(ending)
        copy.write_bytes(data)
        return copy


def _prefer_documents(haul: Haul) -> None:
    """Beside a notebook with no answers, a document may be the work, so there is no 0 yet."""
    documents = [
        (name, reason)
        for name, reason in haul.passed_over
        if reason == UNRELATED and name.lower().endswith(_DOCUMENTS)
    ]
    if documents and haul.attempts:
        haul.unusable += documents
        haul.passed_over = [each for each in haul.passed_over if each not in documents]
        haul.passed_over += [(attempt.file, UNTOUCHED) for attempt in haul.attempts]
        haul.attempts.clear()


def _is_lessons_own(parts: tuple[str, ...]) -> bool:
    """A zip file that a lesson or a tool made."""
    return is_clutter(parts) or not {"work", "data"}.isdisjoint(parts[:-1])


def _own_name(file: Owned) -> str:
    """Canvas numbers a name that the student has uploaded before."""
    name = file.parts[-1]
    return re.sub(r"(-\d+)+(?=\.\w+$)", "", name) if file.upload else name


def _capstone_files(files: Sequence[Owned]) -> int:
    return len(_CAPSTONE_FILES.intersection(_own_name(f) for f in files if not f.entry.is_folder))
