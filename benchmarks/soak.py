"""Looks for creep in a sandbox that is used for long: uv run python benchmarks/soak.py

A round is six commands, a streaming job and a check. It needs 4 GB, or Hive and Pig take turns.
"""

import re
import statistics
import subprocess
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import click
import psutil
from figures import Times, hardware, own_sandbox, timed

import hadooplab
from hadooplab.course.course import Course
from hadooplab.engines import api
from hadooplab.grading.answers import grade_exercise
from hadooplab.sandbox import litter
from hadooplab.sandbox.machine import MB
from hadooplab.sandbox.places import Places
from hadooplab.sandbox.resident import Resident

ENGINES = ("hadoop", "hive", "pig")
CHECKS = {
    "07_hdfs": "tidy-inbox",
    "14_hive_tables": "hive-external-table",
    "17_pig": "pig-per-book",
    "09_mapreduce": "word-count-job",
}
JOB_RECORDS = ("/tmp/logs", "/tmp/hadoop-yarn/staging/history")
_PARTS = (("blk_", "blocks"), ("edits_", "edit log"), ("daemons.", "logs"))
_SAMPLES = 10

_HIVE = """
CREATE EXTERNAL TABLE t{0} (k STRING, n INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t'
LOCATION '{1}';
SELECT k, sum(n) FROM t{0} GROUP BY k ORDER BY k;
DROP TABLE t{0};
"""
_PIG = """
rows = LOAD '{0}' AS (k: chararray, n: int);
sums = FOREACH (GROUP rows BY k) GENERATE group, SUM(rows.n);
DUMP sums;
"""


@dataclass(frozen=True)
class Allowance:
    """How far the last fifth may be above the middle one. Until then, pools and caches fill."""

    share: float = 0
    plus: float = 0
    each_round: float = 0
    """For what goes only after longer than a soak takes."""


ALLOWED = {
    # For a minute, an HDFS writer's idle thread holds on to each Pig script: 1 MB or so.
    "live heap, MB": Allowance(0.05, 5),
    "resident memory, MB": Allowance(0.1),
    "metaspace, MB": Allowance(0.05, 1),
    "threads": Allowance(0.02, 10),
    "open files": Allowance(0.02, 10),
    "logs, MB": Allowance(plus=litter.LOG_LIMIT_MB),
    "edit log, MB": Allowance(plus=1, each_round=0.04),  # until the next start
    "blocks, MB": Allowance(plus=1, each_round=2.5),  # the records of jobs, for a day
    "other files, MB": Allowance(plus=2),
    "other files": Allowance(plus=40),  # those shipped with jobs go after a minute
    "folders": Allowance(plus=150),  # Pig's empty ones go after two minutes
    "records of jobs": Allowance(plus=10, each_round=9),
    "other entries": Allowance(plus=5),
    "seconds": Allowance(0.5, 0.02),
}


def one_round(number: int, times: Times) -> None:
    def run(work: str, *command: str, input: str = "") -> str:
        with timed(times, f"{work}: seconds"):
            return hadooplab.run(command, input=input).stdout

    folder = f"/tmp/soak-{number}"
    rows = f"a\t1\nb\t{number}\na\t2\n"
    run("hdfs dfs -put", "hdfs", "dfs", "-put", "-", f"{folder}/in/rows", input=rows)
    paths = ("-input", f"{folder}/in", "-output", f"{folder}/out")
    Path("keys.sh").write_text("cut -f1 | uniq\n")
    scripts = ("-mapper", "cat", "-reducer", "sh keys.sh")
    run("job", "mapred", "streaming", "-files", "keys.sh", *paths, *scripts)
    keys = run("hdfs dfs -cat", "hdfs", "dfs", "-cat", f"{folder}/out/part-*")
    run("yarn", "yarn", *(("node", "-list"), ("application", "-list"))[number % 2])
    hive = run("hive", "hive", "-e", _HIVE.format(number, f"{folder}/in"))
    pig = run("pig", "pig", "-e", _PIG.format(f"{folder}/in"))
    run("hdfs dfs -rm", "hdfs", "dfs", "-rm", "-r", folder)
    sums = ["a", "3", "b", str(number)]
    if [keys.split(), hive.split(), re.findall(r"\w+", pig)] != [["a", "b"], sums, sums]:
        raise click.ClickException(f"Round {number} gave {keys!r}, {hive!r} and {pig!r}.")

    lesson_id, name = list(CHECKS.items())[number % len(CHECKS)]
    lesson = Course.current().lesson(lesson_id)
    with timed(times, f"check {name}: seconds"):
        verdict = grade_exercise(lesson, name, [lesson.exercises[name].model], seed=number)
    if verdict.status != "passed":
        raise click.ClickException(f"Round {number}, {name}: {verdict.message}")


def sample_jvm(process: psutil.Process) -> tuple[dict[str, float], Counter[str]]:
    """Its figures, and its live objects' bytes by class."""
    jcmd = Path(process.exe()).with_name("jcmd")
    commands = "GC.class_histogram\nVM.metaspace basic scale=K"  # the first one collects
    said = subprocess.check_output([jcmd, str(process.pid), commands], text=True)
    classes: Counter[str] = Counter()
    for size, name in re.findall(r"^ *\d+: +\d+ +(\d+) +(\S+)", said, re.MULTILINE):
        if "Filler" not in name:  # dead space that the collector did not trouble to close
            classes[name] += int(size)
    (metaspace,) = re.findall(r"^Metaspace +used (\d+)K", said, re.MULTILINE)
    figures = {
        "live heap, MB": classes.total() / MB,
        "resident memory, MB": process.memory_info().rss / MB,
        "metaspace, MB": int(metaspace) / 1024,
        "threads": process.num_threads(),
        "open files": process.num_fds(),
    }
    return figures, classes


def sample_disk(home: Path) -> dict[str, float]:
    figures: dict[str, float] = defaultdict(float)
    for folder, folders, files in home.walk():
        figures["folders"] += len(folders)
        for name in files:
            part = next((part for start, part in _PARTS if name.startswith(start)), "other files")
            with suppress(FileNotFoundError):
                figures[f"{part}, MB"] += (folder / name).lstat().st_size / MB
            figures["other files"] += part == "other files"
    return figures


def sample_hdfs() -> dict[str, float]:
    counts = hadooplab.run(["hdfs", "dfs", "-count", "/", *JOB_RECORDS]).stdout.splitlines()
    everything, *records = (sum(map(int, row.split()[:2])) for row in counts)
    return {"records of jobs": sum(records), "other entries": everything - sum(records)}


def sample(
    home: Path,
    jvms: dict[str, psutil.Process | None],
    series: Times,
    heaps: dict[str, list[Counter[str]]],
) -> None:
    samples = {"state folder": sample_disk(home), "HDFS": sample_hdfs()}
    for name, process in jvms.items():
        if not (process and process.is_running()):
            raise click.ClickException(f"The JVM of {name} has ended.")
        samples[f"{name} JVM"], classes = sample_jvm(process)
        heaps[name].append(classes)
    for place, figures in samples.items():
        for figure, value in figures.items():
            series[f"{place}: {figure}"].append(value)


def fifths(values: list[float]) -> list[float]:
    """The medians of the first, middle and last fifth."""
    size = max(1, len(values) // 5)
    starts = (0, (len(values) - size) // 2, len(values) - size)
    return [statistics.median(values[start : start + size]) for start in starts]


def report(series: Times, rounds: int) -> list[str]:
    """Prints every figure, and returns the names of those that creep."""
    creeping = []
    print("| Figure | First fifth | Middle | Last fifth | Creeps |\n|---|---|---|---|---|")
    for name, values in sorted(series.items()):
        first, middle, last = fifths(values)
        allowed = ALLOWED[name.rpartition(": ")[2]]
        limit = middle * (1 + allowed.share) + allowed.plus + allowed.each_round * rounds * 0.4
        if last > limit:
            creeping.append(name)
        verdict = "yes" if last > limit else "no"
        print(f"| {name} | {first:.4g} | {middle:.4g} | {last:.4g} | {verdict} |")
    return creeping


def soak(rounds: int) -> list[str]:
    api.up("hdfs", "yarn", "hive", "pig")
    places = Places.from_environment()
    jvms = {name: Resident(places.plain_home / name).process() for name in ENGINES}
    series: Times = defaultdict(list)
    heaps: dict[str, list[Counter[str]]] = defaultdict(list)
    done = 0
    try:
        for number in range(1, rounds + 1):
            one_round(number, series)
            done = number
            if number * _SAMPLES % rounds < _SAMPLES:
                sample(places.home, jvms, series, heaps)
                print(f"Round {number} of {rounds}", file=sys.stderr)
    finally:  # a run that is cut short still has figures
        print(f"{hardware()}; {done} rounds\n")
        creeping = report(series, done)
    for name, taken in heaps.items():
        if f"{name} JVM: live heap, MB" in creeping:
            print(f"\nWhat grew most in {name}'s heap, in the second half:")
            for kind, size in (taken[-1] - taken[len(taken) // 2]).most_common(12):
                print(f"{size / MB:8.2f} MB  {kind}")
    return creeping


@click.command()
@click.option("--rounds", type=click.IntRange(_SAMPLES), default=100, show_default=True)
def main(rounds: int) -> None:
    with own_sandbox():
        if creeping := soak(rounds):
            raise click.ClickException(f"These creep: {'; '.join(creeping)}.")


if __name__ == "__main__":
    main()
