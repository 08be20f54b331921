"""Commands for those who teach lessons, or write them."""

import sys
import textwrap

import click

from hadooplab.cli.options import lesson_names
lazy from hadooplab.course.course import Course
lazy from hadooplab.course.teaching import notes
lazy from hadooplab.grading import proving

commands = click.Group()


@commands.command()
@lesson_names
def guide(names: tuple[str, ...]) -> None:
    """Print each lesson's prerequisites and common misconceptions."""
    print(notes(Course.current().chosen(names)))


@commands.command()
@lesson_names
def prove(names: tuple[str, ...]) -> None:
    """Test a lesson's checks on its starters, model answers and recorded attempts."""
    course = Course.current()
    # Reading them all first shows a mistyped file before minutes of checks.
    work = [
        (each, trial) for each in course.chosen(names) for trial in proving.trials(course, each)
    ]
    tried = wrong = 0
    for lesson, trial in work:
        name = f"{trial.exercise.id}: {trial.name}"
        if not trial.exercise.kind.is_possible_here():
            print(f"skipped {name}")
            continue
        fault = proving.fault(course, lesson, trial)
        tried, wrong = tried + 1, wrong + bool(fault)
        print(f"{'WRONG' if fault else 'ok':<7} {name}", flush=True)
        if fault:
            print(textwrap.indent(fault, " " * 8))
    print(f"{tried - wrong} of {tried} answers got the right verdict.")
    sys.exit(1 if wrong else 0)
