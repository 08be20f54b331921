"""Gathers the commands, and turns errors meant for users into one message."""

import sys

import typer

from hadooplab.cli import course, sandbox
from hadooplab.sandbox.errors import LabError

app = typer.Typer(
    help="Learn data engineering on real Apache Hadoop. Start with `hadooplab lab`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(course.app)
app.add_typer(sandbox.app)


def main() -> None:
    try:
        app(prog_name="hadooplab")
    except LabError as error:
        print(f"hadooplab: {error}", file=sys.stderr)
        sys.exit(2)
