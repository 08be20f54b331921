"""The command for batch runs."""

import signal
import sys
import textwrap
from contextlib import closing
from pathlib import Path

import click

from hadooplab.cli.options import FOLDER, lesson_names
lazy from hadooplab.course.course import Course
lazy from hadooplab.notebook import batch

commands = click.Group()


@commands.command()
@lesson_names
@click.option("--solutions", is_flag=True, help="Run the model answers, in place of your own.")
@click.option(
    "-p",
    "--parameter",
    "parameters",
    nargs=2,
    multiple=True,
    metavar="NAME VALUE",
    help="Set student, seed or scale.",
)
@click.option("--out", required=True, type=FOLDER, help="The folder for the executed notebooks.")
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    help="Lessons at a time.  [default: one for each core and 2 GB]",
)
def run(
    names: tuple[str, ...],
    solutions: bool,
    parameters: tuple[tuple[str, str], ...],
    out: Path,
    jobs: int | None,
) -> None:
    """Run your notebooks through papermill. Exits with 0 only if nothing failed."""
    course = Course.current()
    lessons = course.chosen(names)
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.default_int_handler)
    outcomes = batch.run_lessons(
        course,
        lessons,
        out,
        solved=solutions,
        parameters=dict(parameters),
        jobs=jobs or batch.default_jobs(),
    )
    width = max(len(lesson.id) for lesson in lessons)
    failures = {}
    try:
        with closing(outcomes):
            for outcome in outcomes:
                failures[outcome.lesson] = outcome.failure
                state = "FAILED" if outcome.failure else "passed"
                line = f"{outcome.lesson:<{width}} {outcome.seconds:>4.0f} s  {outcome.tally}"
                print(f"{state}  {line}", flush=True)
    except KeyboardInterrupt:
        unfinished = ", ".join(lesson.id for lesson in lessons if lesson.id not in failures)
        print(f"Interrupted. Not finished: {unfinished}")
        sys.exit(128 + signal.SIGINT)
    failed = sorted(name for name, failure in failures.items() if failure)
    for name in failed:
        print(f"\nThe first failure in {name}:\n{textwrap.indent(failures[name], '    ')}")
    passed = len(lessons) - len(failed)
    print(f"\n{passed} of {len(lessons)} lessons passed. The executed notebooks are in {out}")
    sys.exit(1 if failed else 0)
