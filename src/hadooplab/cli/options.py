"""The options and arguments that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
lesson_names = click.argument("names", metavar="[LESSON]...", nargs=-1)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
student_option = click.option("--student", default="", help="As in the notebook's first cell.")
key_option = click.option(
    "--key", type=FOLDER, help="The capstone's right results, if it used real data."
)


def _years(context: click.Context, option: click.Parameter, text: str) -> range:
    if not (found := re.fullmatch(r"(\d{4}) *[-–] *(\d{4})", text.strip())):
        raise click.BadParameter("give the first year and the last, as in 1950-2009")
    return range(int(found[1]), int(found[2]) + 1)


def brief_options[F: Callable[..., object]](command: F) -> F:
    letters = click.option(
        "--letters", default="ir", show_default=True, help="The capstone's: Pig's, then Hive's."
    )
    years = click.option(
        "--years", default="1950-2009", show_default=True, callback=_years, help="The capstone's."
    )
    return letters(years(command))
