"""The command that grades a class."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
lazy from filelock import FileLock, Timeout
lazy from tqdm import tqdm

from hadooplab.checks.cells import MAX_NOTEBOOK_MB
from hadooplab.cli.options import FOLDER, brief_options, key_option
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.worker import MAX_FILE_MB, MAX_MEMORY_MB, Limits
lazy from hadooplab.checks.capstone.brief import Brief
lazy from hadooplab.course.course import Course
lazy from hadooplab.grading.capstone.key import read_key
lazy from hadooplab.grading.classroom import grade_all
lazy from hadooplab.grading.intake import collect, parse_deadline
lazy from hadooplab.grading.ledger import Ledger
lazy from hadooplab.grading.marker import Settings
lazy from hadooplab.grading.results import check_sheets, last_run, stored, write_results

commands = click.Group()
_EXISTING = click.Path(exists=True, path_type=Path)


@commands.command(context_settings={"show_default": True})
@click.argument("path", type=_EXISTING)
@click.option("--out", required=True, type=FOLDER, help="The folder for results, marks and pages.")
@click.option("--roster", type=_EXISTING, help="A sheet of the class, with any extensions.")
@click.option("--deadline", help='Such as "2027-03-01 17:00". It chooses attempts and flags work.')
@click.option("--trust-file-times", is_flag=True, help="A file's time is when it was handed in.")
@click.option("--lesson", "lessons", multiple=True, help="Grade only this one. May be repeated.")
@click.option("--title", help="The assignment's name.  [default: that of the --out folder]")
@click.option("--jobs", type=click.IntRange(1), help="How many at once.  [default: as many as fit]")
@click.option(
    "--time-factor", default=1.0, type=click.FloatRange(0.01, 100), help="Scales each time limit."
)
@click.option(
    "--memory-mb", default=MAX_MEMORY_MB, type=click.IntRange(256, 1 << 20), help="For a process."
)
@click.option(
    "--output-mb",
    default=MAX_FILE_MB,
    type=click.IntRange(8, 512),
    help="For what an answer prints, and each file that it writes.",
)
@click.option(
    "--max-file-mb", default=MAX_NOTEBOOK_MB, type=click.IntRange(1), help="For a handed-in file."
)
@click.option("--trusted", is_flag=True, help="Run the answers as you, with no jail.")
@click.option("--new-options", is_flag=True, help="Do without options that the last run had.")
@click.option("--seed", default=0, help="The capstone notebook's own, which chose each corpus.")
@brief_options
@key_option
def grade(
    path: Path,
    out: Path,
    roster: Path | None,
    deadline: str | None,
    trust_file_times: bool,
    lessons: tuple[str, ...],
    title: str | None,
    jobs: int | None,
    time_factor: float,
    memory_mb: int,
    output_mb: int,
    max_file_mb: int,
    trusted: bool,
    new_options: bool,
    seed: int,
    letters: str,
    years: range,
    key: Path | None,
) -> None:
    """Grade a notebook, a folder, or an LMS's or GitHub Classroom's download, in a jail.

    Run it again to resume, or to apply what you changed in marks.csv and weights.csv. Exits with 1
    if a check could not run.
    """
    course, brief = Course.current(), Brief(letters, years)
    settings = Settings(
        limits=Limits(time_factor, memory_mb, output_mb),
        max_file_mb=max_file_mb,
        trusted=trusted,
        brief=brief,
        key=read_key(key, brief) if key else None,
        seed=seed,
    )
    due = parse_deadline(deadline) if deadline else None
    chosen = [lesson.id for lesson in course.chosen(lessons)] if lessons else []
    path, out = path.resolve(), out.resolve()
    if path.is_relative_to(out):
        raise LabError(
            f"--out holds the submissions. Give a folder of its own: --out {out}/results"
        )
    options = _deciding_options(course)
    with _holding(out) as scratch:
        stored.require_known_formats(out)
        if not new_options:
            last_run.require_options(out, options)
        intake = collect(
            path,
            course,
            scratch,
            roster=roster,
            deadline=due,
            lessons=chosen,
            max_file_mb=max_file_mb,
            trust_file_times=trust_file_times,
        )
        if not intake.submissions:
            reasons = [f"  {each.file}: {each.reason}" for each in intake.skipped[:10]]
            advice = "For a course of your own, set HADOOPLAB_COURSE." * course.is_bundled
            raise LabError("\n".join([f"There is nothing to grade in {path}. {advice}", *reasons]))
        check_sheets(out, course, intake)
        ledger = Ledger(out / ".verdicts", course, settings, intake.submissions)
        left = [each for each in intake.submissions if not ledger.is_settled(each)]
        secrets = [each for each in (path, out, roster, key) if each]
        total = len(intake.submissions)
        tqdm.monitor_interval = 0  # its thread would be lost in each fork
        with tqdm(
            desc="Grading", total=total, initial=total - len(left), unit=" submissions"
        ) as bar:
            for _ in grade_all(left, course, ledger, settings, secrets=secrets, jobs=jobs):
                bar.update()
        summary = write_results(out, course, intake, ledger.load, title=title or out.name)
        last_run.note_run(out, options)
    print(summary)
    sys.exit(1 if summary.not_graded else 0)


def _deciding_options(course: Course) -> dict[str, str]:
    """Those that were given, of the ones that results depend on."""
    context = click.get_current_context()
    given = {
        option.opts[0]: " ".join(value) if isinstance(value, tuple) else str(value)
        for option in context.command.params
        if option.name and option.name not in ("path", "out", "jobs", "trusted", "new_options")
        if context.get_parameter_source(option.name) is click.core.ParameterSource.COMMANDLINE
        for value in [context.params[option.name]]
    }
    return given if course.is_bundled else given | {"HADOOPLAB_COURSE": str(course.root)}


@contextmanager
def _holding(out: Path) -> Iterator[Path]:
    """Keeps the folder to this run, and gives a place in it for unpacked files."""
    scratch = out / ".unpacked"
    try:
        out.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(out / ".lock", blocking=False):
            shutil.rmtree(scratch, ignore_errors=True)
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except Timeout:
        raise LabError(f"Another `hadooplab grade` is writing to {out}.") from None
    except OSError as error:
        raise LabError(f"Grading stopped, and will resume when run again: {error}") from error
    except KeyboardInterrupt:
        print("\nStopped. The same command carries on from here.", file=sys.stderr)
        sys.exit(130)
