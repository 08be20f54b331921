"""The capstone's commands for instructors."""

from pathlib import Path

import click

from hadooplab.cli.options import FOLDER, brief_options, student_option
lazy from hadooplab.checks.capstone.brief import Brief
lazy from hadooplab.datasets import bigrams
lazy from hadooplab.grading.answers import personal_seed
lazy from hadooplab.grading.capstone.key import write_key


@click.group()
def capstone() -> None:
    """Make a corpus or a key for the capstone. `check` marks a submission."""


@capstone.command()
@click.argument("folder", type=FOLDER)
@student_option
@click.option("--seed", default=0, show_default=True, help="As in the notebook's first cell.")
@click.option(
    "--scale",
    default=1.0,
    show_default=True,
    type=click.FloatRange(0, 100_000, min_open=True),
    help="1 is about 6 MB a letter.",
)
@brief_options
def corpus(folder: Path, student: str, seed: int, scale: float, letters: str, years: range) -> None:
    """Generate a student's bigrams in FOLDER/bigrams."""
    brief = Brief(letters, years)
    bigrams.provide(folder, personal_seed(student, seed), scale, brief.letters, brief.years)
    print(f"Wrote {folder / 'bigrams'}")


@capstone.command()
@click.argument("corpus", type=FOLDER)
@click.argument("folder", type=FOLDER)
@brief_options
def key(corpus: Path, folder: Path, letters: str, years: range) -> None:
    """Write the right results for the files in CORPUS, such as Google's own, into FOLDER."""
    for file in write_key(corpus, folder, Brief(letters, years)):
        print(f"Wrote {file}")
