"""The command that merges graded assignments."""

from pathlib import Path

import click

from hadooplab.cli.options import FILE
lazy from hadooplab.grading.results.term import write_gradebook

commands = click.Group()


@commands.command()
@click.argument(
    "folders",
    metavar="OUT...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
@click.option("--out", "file", required=True, type=FILE, help="The CSV file to write.")
@click.option(
    "--weights",
    type=FILE,
    help="A sheet with the columns assignment (an OUT folder's name) and weight. "
    "Without it, every point counts the same.",
)
def gradebook(folders: tuple[Path, ...], file: Path, weights: Path | None) -> None:
    """Merge the folders that `grade` wrote into a term's gradebook.

    Missing work is marked. It counts as 0 in "percent", and is left out of "percent of graded
    work".
    """
    print(*write_gradebook(folders, file, weights), sep="\n")
