"""Commands for the course's bucket and clusters, on the practice AWS or a named profile."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
lazy import boto3
lazy from boto3.exceptions import Boto3Error
lazy from botocore.exceptions import BotoCoreError, ClientError

from hadooplab.cli.options import student_option
from hadooplab.sandbox.errors import LabError
lazy from hadooplab.datasets import bigrams
lazy from hadooplab.engines import api
lazy from hadooplab.engines.aws import choice, course, keys
lazy from hadooplab.grading.answers import personal_seed

commands = click.Group()
_profile = click.option("--profile", help="Use real AWS, with this profile of yours.")
_region = click.option("--region", default=keys.REGION, show_default=True)


@commands.group()
def aws() -> None:
    """Stage a corpus in S3, or end the course's EMR clusters."""


@aws.command()
@click.argument(
    "folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@student_option
@click.option("--seed", default=0, help="As in the notebook's first cell.")
@click.option(
    "--scale", type=click.FloatRange(0, 1000, min_open=True), default=1, help="1 is 20 MB."
)
@_profile
@_region
@click.option("--yes", "-y", is_flag=True, help="Accept the cost without being asked.")
def stage(
    folder: Path | None,
    student: str,
    seed: int,
    scale: float,
    profile: str | None,
    region: str,
    yes: bool,
) -> None:
    """Put FOLDER's files, or else a generated corpus, under bigrams/ in the course's bucket."""
    if profile and not yes:
        click.confirm("AWS charges for S3 storage until you delete the files. Go on?", abort=True)
    with _account(profile, region), tempfile.TemporaryDirectory() as scratch:
        if not folder:
            bigrams.provide(Path(scratch), personal_seed(student, seed), scale)
            folder = Path(scratch, "bigrams")
        files, _ = course.stage(boto3.client("s3"), os.environ["BUCKET"], folder, "bigrams")
        print(f"{files} files are in s3://{os.environ['BUCKET']}/bigrams/")


@aws.command()
@_profile
@_region
def end_clusters(profile: str | None, region: str) -> None:
    """Terminate the running clusters that have the course's tag, and name any others."""
    with _account(profile, region):
        print(*course.ending_report(*course.end_clusters(boto3.client("emr"))), sep="\n")
    if profile:
        choice.note_use(profile, region, in_use=False)


@contextmanager
def _account(profile: str | None, region: str) -> Iterator[None]:
    if profile:
        choice.choose(profile, region, dollars_an_hour=0)
    else:
        api.up("aws")
        choice.adopt(api.environment())
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise LabError(str(error)) from error
