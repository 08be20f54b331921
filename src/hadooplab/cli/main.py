"""Gathers the commands, and turns errors meant for users into one message."""

import sys

import click

from hadooplab.cli import aws, batch, check, course, grade, gradebook, handout, sandbox, teaching
from hadooplab.sandbox.errors import LabError

hadooplab = click.CommandCollection(
    sources=[
        course.commands,
        check.commands,
        handout.commands,
        batch.commands,
        teaching.commands,
        grade.commands,
        gradebook.commands,
        sandbox.commands,
        aws.commands,
    ],
    help="Learn data engineering on real Apache Hadoop. Start with `hadooplab lab`.",
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main() -> None:
    try:
        hadooplab(prog_name="hadooplab")
    except LabError as error:
        print(f"hadooplab: {error}", file=sys.stderr)
        sys.exit(2)
