"""Each command, and small lessons under each runner. HADOOPLAB_BACKEND chooses the back end."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import click
from figures import Row, Times, timed

from hadooplab.datasets import sensors
from hadooplab.engines import api

_ROWS = 200_000
_SCALES = (1, 10, 100)
_SOLVED = "solved/03_python_basics.ipynb"
_ENGINE_LESSON = "solved/07_hdfs.ipynb"
_TABLE = (
    "CREATE EXTERNAL TABLE r (place STRING, degrees INT) ROW FORMAT DELIMITED "
    "FIELDS TERMINATED BY ',' LOCATION 'r'"
)
_PIG = "r = LOAD 'r' USING PigStorage(','); n = FOREACH (GROUP r BY $0) GENERATE COUNT(r); DUMP n;"
_JOB = "mapred streaming -input r -output counts-$RANDOM -mapper 'cut -d, -f1' -reducer 'uniq -c'"
COURSE = {
    "`import hadooplab`": "python -c 'import hadooplab'",
    "`--help`": "hadooplab --help",
    "`list`": "hadooplab list",
    "`doctor`": "hadooplab doctor",
    "`fetch`, with all there": "hadooplab fetch",
    "`build --solutions`": "hadooplab build --solutions solved",
    "`init`": "hadooplab init mine",
    "`update`": "cd mine && hadooplab update",
    "`release`": "hadooplab release week 03",
    "Lesson 03: `check`": f"hadooplab check {_SOLVED}",
    "Lesson 03: `grade`": f"mkdir -p in/ada && cp {_SOLVED} in/ada && hadooplab grade in --out out",
    "Lesson 03: `run`": "hadooplab run 03 --solutions --out runs",
    "Lesson 03: papermill": f"papermill {_SOLVED} out.ipynb",
    "Lesson 03: nbval": f"pytest --nbval-lax {_SOLVED}",
}
STARTS = {
    "`up`": "hadooplab up",
    "`status`": "hadooplab status",
    "`logs`": "hadooplab logs",
    "`exec true`": "hadooplab exec true",
    "Lesson 07: papermill": f"papermill {_ENGINE_LESSON} out.ipynb",
    "Lesson 07: nbval": f"pytest --nbval-lax {_ENGINE_LESSON}",
    "The first `hive`": f'hive -e "{_TABLE}; SELECT count(*) FROM r"',
    "The first `pig`": "pig count.pig",
}
AT_SCALE = {
    "`hdfs dfs -put`": "hdfs dfs -put -f readings-{}.csv r/readings.csv",
    "A streaming job": _JOB,
    "`hive`": "hive -e 'SELECT place, max(degrees) FROM r GROUP BY place'",
    "`pig`": "pig count.pig",
}
ENDS = {"`down`": "hadooplab down", "`reset`": "hadooplab reset --yes"}


def measure(rounds: int) -> Iterator[Row]:
    scaled = {
        f"{work}, {_ROWS * scale:,} rows": line.format(scale)
        for scale in _SCALES
        for work, line in AT_SCALE.items()
    }
    times: Times = {}
    for number in range(rounds):
        folder = Path(f"round-{number}")
        folder.mkdir()
        for scale in _SCALES:
            sensors.write(folder / f"readings-{scale}.csv", number, _ROWS * scale)
        (folder / "count.pig").write_text(_PIG)
        environment = api.environment()
        environment["PATH"] += os.pathsep + str(Path(sys.executable).parent)
        for work, line in (COURSE | STARTS | scaled | ENDS).items():
            with timed(times, work):
                done = subprocess.run(
                    ["bash", "-c", line],
                    cwd=folder,
                    env=environment,
                    capture_output=True,
                    input=b"",
                )
            if done.returncode:
                said = (done.stdout + done.stderr).decode(errors="replace")
                raise click.ClickException(f"{line} failed:\n{said[-2000:]}")
    return (Row(work, seconds) for work, seconds in times.items())
