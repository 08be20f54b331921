"""Commands for opening, building, copying and saving lessons."""

import json
import shlex
from pathlib import Path

import click

from hadooplab.cli.capstone import capstone
from hadooplab.cli.options import FILE, FOLDER, json_option
lazy from hadooplab.cli.jupyterlab import open_lab
lazy from hadooplab.course import copy
lazy from hadooplab.course.build import build as build_notebooks
lazy from hadooplab.course.course import Course
lazy from hadooplab.grading import backpack

commands = click.Group(commands=[capstone])


@commands.command(context_settings={"ignore_unknown_options": True})
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def lab(options: tuple[str, ...]) -> None:
    """Open the course in JupyterLab. OPTIONS, such as --no-browser, go to JupyterLab."""
    open_lab(options)


@commands.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the lessons."""
    lessons = Course.current().lessons()
    if not as_json:
        for lesson in lessons:
            size = f"{lesson.minutes:>3} min, {len(lesson.exercises):>2} exercises"
            print(f"{lesson.id:<20} {size}  {lesson.title}")
        return
    rows = [
        {
            "id": lesson.id,
            "title": lesson.title,
            "minutes": lesson.minutes,
            "exercises": [
                {"id": name, "kind": exercise.kind.label, "points": exercise.kind.points}
                for name, exercise in lesson.exercises.items()
            ],
        }
        for lesson in lessons
    ]
    print(json.dumps(rows, indent=2))


@commands.command()
@click.option("--solutions", type=FOLDER, help="Write solved notebooks into this folder instead.")
def build(solutions: Path | None) -> None:
    """Build notebooks/ from the lessons' sources."""
    course = Course.current()
    folder = solutions or course.root / "notebooks"
    for file in build_notebooks(course, folder, solved=solutions is not None):
        print(f"Wrote {file}")


@commands.command()
@click.argument("folder", type=FOLDER)
def init(folder: Path) -> None:
    """Write your own copy of the notebooks and data into FOLDER."""
    for file, new in copy.init(Course.current(), folder):
        print(f"{'Wrote' if new else 'Kept your'} {file}")
    print(f"Next: cd {shlex.quote(str(folder))} && hadooplab lab")


@commands.command()
@click.argument("file", required=False, type=FILE)
def save(file: Path | None) -> None:
    """Pack your notebooks, their files and your progress into one zip file."""
    course = Course.current()
    folder = copy.notebooks_folder(course)
    file = file or folder / backpack.DEFAULT_NAME
    outcome = backpack.save(folder, course, file)
    print(*outcome.notes, f"Saved {outcome.files} files and your progress in {file}", sep="\n")


@commands.command()
@click.argument("file", required=False, type=FILE)
def restore(file: Path | None) -> None:
    """Bring back what `save` packed. Files that it replaces are backed up."""
    folder = copy.notebooks_folder(Course.current())
    outcome = backpack.restore(file or folder / backpack.DEFAULT_NAME, folder)
    done = f"Restored {outcome.files} files and your progress. Close and reopen any open notebook."
    print(*outcome.notes, done, sep="\n")
