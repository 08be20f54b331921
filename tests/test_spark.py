"""PySpark: its driver, its errors and its kind of exercise. Lesson 19 submits to YARN."""

import json
import os
import subprocess
import sys
from contextlib import closing, suppress
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest
from support import eventually, sh, unique

import hadooplab
from hadooplab.checks import Answer, Frame, SparkFunction, Table
from hadooplab.checks.kind import judge
from hadooplab.engines import api
from hadooplab.engines.spark import errors, size
from hadooplab.sandbox import machine
from hadooplab.sandbox.calling import NO_START

DRIVER = """
import json, sys
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
sc = spark.sparkContext
words = sc.textFile(sys.argv[1]).map(str.upper).collect()
try:
    sc.parallelize(["x"]).map(lambda text: int(text)).collect()
except Exception as error:
    failure = f"{type(error).__name__}: {error}"
source = spark.readStream.format("kafka").option("subscribe", "t")
columns = source.option("kafka.bootstrap.servers", "localhost:0").load().columns
wait = sc.getConf().get("spark.locality.wait")
print(json.dumps([words, failure, columns, wait, sc.uiWebUrl, sc._gateway.proc.pid]), flush=True)
input()
"""


def status_of(url, **headers):
    with closing(HTTPConnection(url.removeprefix("http://"))) as connection:
        connection.request("GET", "/jobs/", headers=headers)
        return connection.getresponse().status


def test_a_driver_finds_hdfs_and_kafka_is_closed_and_ends_with_its_python(lab, monkeypatch):
    hadooplab.up("spark")
    name = unique()
    lab.sh(f"echo word | hdfs dfs -put - {name}")
    for stale in ("SPARK_HOME", "SPARK_CONF_DIR", "PYSPARK_PYTHON", "PYSPARK_SUBMIT_ARGS"):
        monkeypatch.setenv(stale, "/left/by/a/tutorial")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, "-c", DRIVER, name]
    with subprocess.Popen(command, env=api.environment(), cwd=lab.folder, **pipes) as python:
        words, failure, columns, wait, page, pid = json.loads(python.stdout.readline())
        java = psutil.Process(pid)
        assert words == ["WORD"]
        assert errors.cause(failure) == [
            "in a task, line 9, in <lambda>",
            "ValueError: invalid literal for int() with base 10: 'x'",
        ]
        assert "offset" in columns
        assert wait == "0"  # or a join can hang on Docker, whose blocks are on other nodes
        assert any(each.path.endswith("driver.aot") for each in java.memory_maps())
        listening = [each for each in java.net_connections() if each.status == "LISTEN"]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
        assert status_of(page) == 200
        assert status_of(page, Host="site.example") == 403
        assert status_of(page, Origin="http://site.example") == 403
        python.kill()
    eventually(lambda: not java.is_running() or java.status() == psutil.STATUS_ZOMBIE)


def test_a_kernel_finds_the_pyspark_that_was_fetched_after_it_started(tmp_path):
    packages = tmp_path / "packages"
    script = f"""
import pathlib
from hadooplab.notebook import spark_cells
stand_in = pathlib.Path({str(packages)!r}, "pyspark")
stand_in.mkdir(parents=True)
stand_in.with_name(".complete").touch()
spark_cells._find_pyspark()
import pyspark
assert list(pyspark.__path__) == [str(stand_in)]
"""
    named = {"PYTHONPATH": packages, "SPARK_HOME": packages / "pyspark", "SPARK_CONF_DIR": tmp_path}
    sh(sys.executable, "-c", script, env=os.environ | named)


TOTALS = SparkFunction(
    name="totals",
    inputs={"sales": Frame("day date, price int")},
    tables=lambda random: {
        "sales": Table(["day", "price"], [("2013-06-06", random.randint(1, 9)) for _ in range(3)])
    },
    columns=["day", "total"],
    expected=lambda data: [("2013-06-06", sum(sale.price for sale in data.sales))],
    praise="It shuffled {effort.shuffled_records} records.",
)


@pytest.mark.parametrize(
    ("total", "status", "says"),
    [
        ('F.sum("price")', "passed", "It shuffled 2 records"),
        ('F.sum("cost")', "failed", "no such column"),
    ],
)
def test_a_function_of_frames(home, total, status, says):
    cell = f'def totals(sales):\n    return sales.groupBy("day").agg({total}.alias("total"))'
    answer = Answer(f"{cell}\ntotals(mine).show()", ["from pyspark.sql import functions as F"])
    verdict = judge("totals", TOTALS, answer, 1)
    assert (verdict.status, says in verdict.message) == (status, True), verdict.message


def standing_by(home):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            is_driver = "org.apache.spark.deploy.SparkSubmit" in process.cmdline()
            if is_driver and Path(process.cwd()) == home / "standby":
                found.append(process.pid)
    return found


LITTERING = """
def totals(sales):
    sales.cache().createOrReplaceGlobalTempView("left")
    spark.conf.set("spark.sql.ansi.enabled", "false")
    sc.setSystemProperty("spark.left", "behind")
    sc.parallelize([0], 1).foreach(lambda _: __import__("os").environ.update(LEFT="behind"))
    return sales.groupBy("day").agg(F.sum("price").alias("total"))
"""
INSPECTING = """
def totals(sales):
    import os
    assert not spark.catalog.tableExists("global_temp.left")
    assert spark.conf.get("spark.sql.ansi.enabled") == "true"
    assert sc.getConf().get("spark.left") is None
    seen = sc.parallelize([0], 1).map(lambda _: (os.getcwd(), os.environ.get("LEFT"))).collect()
    assert seen == [(os.getcwd(), None)]
    open("own.txt", "w").close()
    sc.addFile("own.txt")
    return sales.groupBy("day").agg(F.sum("price").alias("total"))
"""


def test_checks_share_a_jvm_and_nothing_else_until_an_answer_is_cut_short(home):
    kind, jvms = replace(TOTALS, may_collect=True), []
    for cell in (LITTERING, INSPECTING):
        verdict = judge("totals", kind, Answer(cell), 1)
        assert verdict.status == "passed", verdict.message
        jvms += standing_by(home)
    assert jvms == [jvms[0]] * 2
    ending = "def totals(sales):\n    import os\n    os._exit(0)"
    assert "ended Python" in judge("totals", kind, Answer(ending), 1).message
    eventually(lambda: not standing_by(home))


@pytest.mark.parametrize(
    ("cores", "memory", "threads", "heap"),
    [(32, 2048, 2, 512), (1, 4096, 2, 1024), (32, 8192, 8, 1024), (16, 131072, 16, 8192)],
)
def test_a_driver_follows_the_machine_but_a_check_does_not(
    home, monkeypatch, cores, memory, threads, heap
):
    monkeypatch.setattr(machine, "cores", lambda: cores)
    monkeypatch.setattr(machine, "memory_mb", lambda: memory)

    def defaults(**variables):
        conf = api.backend().environment({**os.environ, **variables})["SPARK_CONF_DIR"]
        lines = Path(conf, "spark-defaults.conf").read_text().splitlines()
        found = dict(line.split(" ", 1) for line in lines)
        optimises = "TieredStopAtLevel=4" in found["spark.driver.defaultJavaOptions"]
        return found["spark.master"], found["spark.driver.memory"], optimises

    assert defaults() == (f"local[{threads}]", f"{heap}m", not size.is_small_machine())
    assert defaults(**{NO_START: "1"}) == ("local[2]", "512m", False)
