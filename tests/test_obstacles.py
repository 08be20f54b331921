"""Every engine on an ordinary laptop: it sleeps, it is offline, and its owner presses Stop."""

import os
import subprocess
import sys
import time

import psutil
import pytest
from jupyter_client.manager import start_new_kernel
from stores import ITEM, STORES, Ledger
from support import eventually, unique

# Longer than HBase's ZooKeeper session, and than any lease of Kafka's or HDFS's writers.
NAP_SECONDS = 100
STALE = ("JAVA", "HADOOP", "HIVE", "PIG", "HBASE", "SPARK", "SQOOP", "FLUME", "KAFKA", "AIRFLOW")
SIGN_IN = '--connect "$MYSQL_URL" --username "$MYSQL_USER" --password-file password -m 1'
KEEP_PASSWORD = 'printf %s "$MYSQL_PASSWORD" | hdfs dfs -put -f - password'
WITHOUT_STORES = f"""
{KEEP_PASSWORD}
sqoop import {SIGN_IN} --table items --target-dir imported
cat > prefix.py <<'END'
import sys
from pyspark.sql import SparkSession
rows = SparkSession.builder.getOrCreate().sparkContext.textFile("imported")
print("spark", *rows.map(lambda row: row + " " + sys.prefix).collect())
END
spark-submit prefix.py > said
mkdir spool; echo flowed > spool/log
printf 'a.%s\\n' sources=r channels=c sinks=k channels.c.type=memory sources.r.type=spooldir \\
    sources.r.spoolDir=spool sources.r.channels=c sinks.k.channel=c sinks.k.type=hdfs \\
    sinks.k.hdfs.path=flumed sinks.k.hdfs.fileType=DataStream sinks.k.hdfs.rollInterval=1 > a.conf
flume-ng agent -n a -f a.conf >&2 &
timeout 90 sh -c 'until hdfs dfs -cat "flumed/*[0-9]" >> said; do sleep 1; done'
kill $!
airflow dags list >&2
"""


@pytest.mark.thorough
def test_every_engine_goes_on_after_the_machine_slept(own_lab):
    ledger = Ledger(own_lab)
    for name in STORES:
        ledger.write(name)
    pids = {daemon["pid"] for daemon in own_lab.daemons().values() if daemon["pid"]}
    sleepers = list(map(psutil.Process, pids))
    assert len(sleepers) == 7
    try:
        for process in sleepers:
            process.suspend()
        time.sleep(NAP_SECONDS)
    finally:
        for process in sleepers:
            process.resume()
    for name in STORES:
        ledger.audit(name)


@pytest.mark.thorough
def test_every_engine_works_offline_with_an_unknown_host_name_and_stale_variables(own_lab):
    ledger = Ledger(own_lab)
    steps = [
        f"({store.create}) >&2\n{ledger.script(name, 1)} >&2\n({store.read})"
        for name, store in STORES.items()
    ]
    script = "\n".join([f"trap '{sys.executable} -m hadooplab down' EXIT", *steps, WITHOUT_STORES])
    alone = ["--unshare-net", "--unshare-uts", "--hostname", "laptop.invalid"]
    entered = [sys.executable, "-m", "hadooplab", "exec", "--", "bash", "-ec", script]
    stale = {
        f"{name}_{end}": "/left/by/a/tutorial" for name in STALE for end in ("HOME", "CONF_DIR")
    }
    done = subprocess.run(
        ["bwrap", "--dev-bind", "/", "/", *alone, *entered],
        cwd=own_lab.folder,
        env=os.environ | stale | {"HADOOPLAB_HOME": str(own_lab.home)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert set(ITEM.findall(done.stdout)) == set().union(*ledger.asked.values())
    (row,) = ledger.asked["mysql"]
    assert (own_lab.folder / "said").read_text() == f"spark {row} {sys.prefix}\nflowed\n"


class Kernel:
    def __init__(self, manager, client):
        self.manager, self.client = manager, client

    def run(self, code):
        reply = self.client.execute_interactive(code, timeout=300)["content"]
        assert reply["status"] == "ok", reply

    def interrupt(self, code, has_begun):
        self.client.execute(code)
        eventually(has_begun, seconds=180)
        self.manager.interrupt_kernel()
        self.client.get_shell_msg(timeout=60)
        time.sleep(0.5)  # a kernel drops the requests that follow a failed one too closely


@pytest.fixture
def kernel(lab):
    manager, client = start_new_kernel(cwd=lab.folder)
    try:
        kernel = Kernel(manager, client)
        kernel.run("import hadooplab; hadooplab.start_lesson('00_start_here')")
        yield kernel
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_stopping_a_spark_cell_ends_its_job(kernel, lab):
    kernel.run("hadooplab.up('spark')")
    kernel.run(
        "import os, pathlib, time\nfrom pyspark.sql import SparkSession\n"
        "sc = SparkSession.builder.getOrCreate().sparkContext"
    )
    mark = lab.folder / "begun"
    task = f"lambda _: (pathlib.Path({str(mark)!r}).touch(), time.sleep(600))"
    kernel.interrupt(f"sc.range(8, numSlices=8).foreach({task})", mark.exists)
    kernel.run("time.sleep(1); assert not list(sc.statusTracker().getActiveJobsIds())")
    kernel.run("assert sc.range(4).sum() == 6")


@pytest.mark.thorough
@pytest.mark.parametrize(
    "command",
    [
        f"{KEEP_PASSWORD}; sqoop import {SIGN_IN} --target-dir NAME --mapreduce-job-name NAME "
        "--query 'SELECT SLEEP(600) AS s FROM (SELECT 1) t WHERE $CONDITIONS'",
        "echo 'from pyspark import SparkContext; import time; sc = SparkContext(); "
        "time.sleep(600)' > nap.py; spark-submit --master yarn --name NAME nap.py",
    ],
    ids=["sqoop", "spark-submit"],
)
def test_stopping_a_cell_ends_its_application(kernel, lab, command):
    name = unique()
    kernel.run("hadooplab.up('mysql')")

    def is_running():
        return name in lab.sh("yarn application -list -appStates RUNNING").stdout

    kernel.interrupt(f"%%bash -e\n{command.replace('NAME', name)}", is_running)
    eventually(lambda: not is_running())
    kernel.run("%%bash -e\nmysql -e 'SELECT 1'; hdfs dfs -ls /")
