"""Commands that hand lessons out, and keep a learner's copy up to date."""

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from hadooplab.cli.options import FOLDER
from hadooplab.sandbox.errors import LabError
lazy from hadooplab.course import handout, updating
lazy from hadooplab.course.copy import lesson_ids, notebooks_folder
lazy from hadooplab.course.course import Course, lesson_named
lazy from hadooplab.course.release import release as write_handout
lazy from hadooplab.grading import progress
lazy from hadooplab.grading.intake.roster import read_roster

commands = click.Group()


@commands.command()
@click.argument("folder", type=FOLDER)
@click.argument("lessons", nargs=-1)
@click.option("--exam", is_flag=True, help="Leave out the hints and the checks too.")
@click.option(
    "--roster",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A class list. Each student gets a folder, with their id filled in.",
)
def release(folder: Path, lessons: tuple[str, ...], exam: bool, roster: Path | None) -> None:
    """Write a hand-out without model answers into FOLDER, which must be new or empty.

    LESSONS are ids or their numbers, such as 03. With none, it holds every lesson.
    """
    course = Course.current()
    chosen = sorted(course.chosen(lessons), key=lambda lesson: lesson.id)
    students = [entry.student.id for entry in read_roster(roster)] if roster else []
    write_handout(course, chosen, folder, exam=exam, students=students)
    print(f"Wrote {', '.join(lesson.id for lesson in chosen)} into {folder}")
    if students:
        print(f"It has a folder for each of {len(students)} students, with their id filled in.")
    else:
        print("Tell each student the id to type into the first cell, or give --roster.")
    if course.is_bundled:
        print("This course's answers are public, and are in every installed hadooplab.")


@commands.command()
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, path_type=Path),
    help="A newer hand-out from your teacher: a folder or a zip file.",
)
def update(source: Path | None) -> None:
    """Bring corrected and new lessons into your copy. Your answers and own cells are kept."""
    course = Course.current()
    folder = notebooks_folder(course)
    if not handout.is_handout(folder):
        if source:
            raise LabError("Run this in the folder of the hand-out that you have been working in.")
        _report(folder, updating.update(folder, course.lessons()))
        return
    if not source:
        raise LabError(f"{folder} is a hand-out. Name the newer one: --from FOLDER_OR_ZIP.")
    with updating.unpacked(source) as newer:
        own, other = handout.student_of(folder), handout.student_of(newer)
        if own and other and own != other:
            raise LabError(f"{source} was made for {other!r}, and this folder for {own!r}.")
        _report(folder, updating.update(folder, handout.lessons_in(newer), own or other))


@commands.command("start-over")
@click.argument("name")
def start_over(name: str) -> None:
    """Put one exercise or lesson back as it was handed out, after making a backup.

    NAME is an exercise's id, such as word-mapper, or a lesson's id or number, such as 09.
    """
    course = Course.current()
    folder = notebooks_folder(course)
    in_handout = handout.is_handout(folder)
    lessons = handout.lessons_in(folder) if in_handout else course.lessons()
    whole = lesson_named(name, lesson_ids(folder, course))
    lesson = next((one for one in lessons if one.id == whole or name in one.exercises), None)
    if not lesson:
        raise LabError(
            f"There is no exercise or lesson {name!r} here. An exercise's id follows `exercise:` "
            f"in its cell. The lessons are: {', '.join(one.id for one in lessons)}."
        )
    student = handout.student_of(folder) if in_handout else ""
    progress.load(lesson.id)  # if it cannot be read, say so before the notebook changes
    change = updating.start_over(folder, lesson, None if whole else name, student)
    progress.update(
        lesson.id, dict.fromkeys(lesson.exercises if whole else [name], "not_attempted")
    )
    _report(folder, [change])


def _report(folder: Path, changes: Iterable[updating.Change]) -> None:
    seen = []
    for change in changes:
        seen.append(change)
        print(f"{change.file.name}: {change.headline}")
        for note in change.notes:
            print(f"    {note}")
        if change.backup:
            print(f"    Backup: {change.backup}")
    if not seen:
        print(f"The notebooks in {folder} are up to date.")
    elif any(change.backup for change in seen):
        print("If an editor still shows the old notebook, close it there without saving.")
    if any(change.failed for change in seen):
        sys.exit(1)
