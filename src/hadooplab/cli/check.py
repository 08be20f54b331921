"""The command that grades one notebook or capstone, on this machine."""

import io
import json
import sys
import textwrap
from dataclasses import asdict
from pathlib import Path

import click

from hadooplab.cli.options import brief_options, json_option, key_option, student_option
from hadooplab.sandbox.errors import LabError
lazy from hadooplab.checks.capstone.brief import Brief
lazy from hadooplab.cli.terminal import plain
lazy from hadooplab.grading.answers import personal_seed
lazy from hadooplab.grading.capstone.key import read_key
lazy from hadooplab.grading.capstone.rubric import grade_submission
lazy from hadooplab.grading.practice import check_notebook

commands = click.Group()


@commands.command()
@click.argument("path", type=click.Path(path_type=Path))
@json_option
@student_option
@click.option(
    "--seed",
    default=0,
    show_default=True,
    help="Chooses the checks' data. For a capstone, as in the notebook's first cell.",
)
@brief_options
@key_option
@click.option("--unseen-seed", default=0, help="Chooses the data that a capstone's scripts get.")
def check(
    path: Path,
    as_json: bool,
    student: str,
    seed: int,
    letters: str,
    years: range,
    key: Path | None,
    unseen_seed: int,
) -> None:
    """Grade one notebook, or a capstone's folder. Exits with 0 only if nothing is left to fix.

    Its answers run on this machine, as you.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # messages quote the learner, in any alphabet
        sys.stdout.reconfigure(errors="backslashreplace")
    if path.is_dir():
        brief = Brief(letters, years)
        corpus = read_key(key, brief) if key else personal_seed(student, seed)
        report = grade_submission(path, brief, corpus=corpus, unseen_seed=unseen_seed)
    elif path.suffix.lower() == ".zip":
        raise LabError(f"{path} is a zip file. Unpack it, and give the folder or the notebook.")
    else:
        report = check_notebook(path, personal_seed(student, seed))
    if as_json:
        print(json.dumps(asdict(report), indent=2))
    else:
        for verdict in report.exercises:
            points = f"{verdict.points:g}/{verdict.max_points:g}"
            if not verdict.max_points:
                points = f"{verdict.points:g}" if path.is_dir() else "optional"
            print(f"{verdict.status.replace('_', ' '):<14} {verdict.id:<20} {points}")
            if not verdict.settled:
                print(textwrap.indent(plain(verdict.message), "    "), end="\n\n")
        for note in report.notes:
            print(note)
        earned = round(sum(verdict.points for verdict in report.exercises), 2)
        possible = sum(verdict.max_points for verdict in report.exercises)
        print(f"{report.lesson}: {earned:g} of {possible:g} points")
    sys.exit(0 if all(verdict.settled for verdict in report.exercises) else 1)
