"""The main facts of each lesson. `build` saves them, since reading every source is slow."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from hadooplab.course import formats
from hadooplab.course.course import Course
from hadooplab.course.lesson import Lesson
from hadooplab.sandbox.places import write_atomically

_FILE = "solutions/outline.json"


@dataclass(frozen=True)
class Entry:
    id: str
    title: str
    minutes: int
    optional: bool
    needs: Sequence[str]
    services: Sequence[str]
    points: Mapping[str, float]
    """By exercise. An exam has none, since its verdicts are not known."""
    breaks_nodes: Sequence[str]
    """The exercises that are left out on somebody else's cluster."""

    @classmethod
    def of(cls, lesson: Lesson) -> Entry:
        kinds = {} if lesson.is_exam else {n: each.kind for n, each in lesson.exercises.items()}
        return cls(
            lesson.id,
            lesson.title,
            lesson.minutes,
            lesson.optional,
            list(lesson.needs),
            list(lesson.services),
            points={name: kind.points for name, kind in kinds.items() if kind.points},
            breaks_nodes=[name for name, kind in kinds.items() if kind.breaks_nodes],
        )


def save(course: Course, lessons: Sequence[Lesson]) -> Path:
    # A line for each lesson, so that a change to one is a small diff.
    lines = ",\n".join(json.dumps(asdict(Entry.of(lesson))) for lesson in lessons)
    file = course.root / _FILE
    write_atomically(file, f'{{"format": {formats.FORMAT}, "lessons": [\n{lines}\n]}}\n', 0o644)
    return file


def load(course: Course) -> list[Entry]:
    """A lesson that has not been built is read from its source."""
    built: dict[str, Entry] = {}
    with suppress(OSError, ValueError, KeyError, TypeError, formats.NewerFormat):
        saved = formats.read(course.root / _FILE)
        built = {each["id"]: Entry(**each) for each in saved["lessons"]}
    return [built.get(name) or Entry.of(course.lesson(name)) for name in course.ids()]
