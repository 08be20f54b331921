"""Processes are killed at seeded moments. The next command recovers, and nothing promised is lost.

A few rounds run by default; `pytest -m "" tests/test_faults.py` runs them all.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from random import Random

import psutil
import pytest
from generated_class import generate, notebook_of
from stores import ITEM, STORES, Ledger, seconds_for
from support import Lab
from tiny_course import LESSON, answer, write_course

from hadooplab.course.build import build
from hadooplab.engines.hadoop.engine import HADOOP
from hadooplab.sandbox import jars
from hadooplab.sandbox.places import Places
from hadooplab.sandbox.runtime import jars_folder


def rounds(times, names=("",), quick=()):
    """The first round of each of `quick` runs by default."""
    return [
        pytest.param(
            name,
            Random(f"{name} {number}"),
            id=f"{name}-{number}".lstrip("-"),
            marks=() if name in quick and not number else pytest.mark.thorough,
        )
        for name in names
        for number in range(times)
    ]


def strike(lab, arguments, seconds, victims):
    """So long after a command starts, kill it or engines. Returns what it printed."""
    with lab.spawn(*arguments, stderr=subprocess.DEVNULL, start_new_session=True) as command:
        with suppress(subprocess.TimeoutExpired):
            command.wait(seconds)
        for name in victims:
            with suppress(OSError, ValueError, psutil.Error):
                if name == "command":
                    os.killpg(command.pid, signal.SIGKILL)
                    continue
                process = psutil.Process(int((lab.home / name / "pid").read_text()))
                if process.cwd().startswith(str(lab.home)):  # else the number is another's by now
                    process.kill()
        return command.communicate(timeout=300)[0]


def victims_for(random, service):
    own = "hadoop" if service in ("hdfs", "yarn") else service
    return random.choice([["command"], [own], [own], ["hadoop"], ["command", own, "hadoop"]])


@pytest.fixture(scope="module")
def ledger(fetched, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    lab = Lab(folder / "home", folder)
    yield Ledger(lab)
    lab.cli("reset", "--yes")


@pytest.mark.parametrize(("name", "random"), rounds(6, STORES, quick=("hdfs", "hive", "aws")))
def test_a_kill_during_writes(ledger, name, random):
    ledger.write(name)
    seconds = ledger.usual_seconds(("write", name), partial(ledger.write, name))
    writing = ["exec", "--", "bash", "-ec", ledger.script(name, 3)]
    victims = victims_for(random, STORES[name].service)
    ledger.note(name, strike(ledger.lab, writing, random.uniform(0.3, 2.5) * seconds, victims))
    ledger.audit(name)


def strike_a_start(ledger, name, random, first):
    lab, service = ledger.lab, STORES[name].service

    def stop():
        if first:
            lab.cli("reset", "--yes")
            ledger.forget()
        else:
            lab.cli("down", *([] if service in ("hdfs", "yarn") else [service]))
        if service not in ("hdfs", "yarn"):
            lab.cli("up", "hdfs")  # so that the moment falls in this engine's own start

    stop()
    if (first, name) not in ledger.seconds:
        ledger.seconds[first, name] = seconds_for(partial(lab.cli, "up", service))
        stop()
    moment = random.uniform(0.1, 1) * ledger.seconds[first, name]
    strike(lab, ["up", service], moment, victims_for(random, service))
    ledger.audit(name)


@pytest.mark.parametrize(("name", "random"), rounds(2, STORES))
def test_a_kill_during_a_start(ledger, name, random):
    ledger.write(name)
    strike_a_start(ledger, name, random, first=False)


FORMATTED = ("hdfs", "hive", "mysql", "kafka", "hbase")


@pytest.mark.parametrize(("name", "random"), rounds(3, FORMATTED, quick=("hdfs",)))
def test_a_kill_during_the_first_start(ledger, name, random):
    strike_a_start(ledger, name, random, first=True)


@pytest.mark.parametrize(("name", "random"), rounds(1, STORES, quick=("hdfs",)))
def test_a_full_disk(fetched, tmp_path, name, random):
    """The disk exists only inside bubblewrap, so one script does it all."""
    store, home = STORES[name], tmp_path / "home"
    ledger = Ledger(Lab(home, tmp_path))
    home.mkdir()
    script = f"""
        trap '{sys.executable} -m hadooplab down >&2' EXIT
        ({store.create}) >&2
        {ledger.script(name, 1)}
        cat /dev/zero > "$HADOOPLAB_HOME/filler" || true
        truncate -s -{random.choice([0, 4, 64, 1000])}K "$HADOOPLAB_HOME/filler"
        echo "$DURING" | timeout 120 bash -e 2> complaint || echo $? > code
        sleep 6  # for the NameNode's own look at its disk
        rm "$HADOOPLAB_HOME/filler"
        sleep 3  # DataNodes report their room with each heartbeat
        {ledger.script(name, 1)}
        ({store.read}) > held
    """
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", str(900 << 20), "--tmpfs", home]
    entered = [sys.executable, "-m", "hadooplab", "exec", "--", "bash", "-ec", script]
    variables = {"HADOOPLAB_HOME": str(home), "DURING": ledger.script(name, 3)}
    done = subprocess.run(
        [*small_disk, *entered],
        cwd=tmp_path,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    ledger.note(name, done.stdout)
    assert ledger.acknowledged[name] <= set(ITEM.findall((tmp_path / "held").read_text()))
    if (tmp_path / "code").exists():
        assert (tmp_path / "code").read_text() != "124\n", "it hung"
        assert re.search(r"is full|No space left", (tmp_path / "complaint").read_text())


@pytest.fixture
def mirror(fetched):
    """The fetched jars, served slowly enough to be cut off."""
    folder = jars_folder(HADOOP, Places.from_environment().cache)

    class Jars(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            time.sleep(0.1)
            return str(folder / path.rpartition("/")[2])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Jars) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.thorough
@pytest.mark.parametrize("seconds", [4, 25, 50], ids=["downloading", "training", "near the end"])
def test_a_kill_during_the_first_download(own_lab, mirror, tmp_path, seconds):
    own_lab.variables = {"HADOOPLAB_CACHE": f"{tmp_path}/cache", "HADOOPLAB_MAVEN_MIRROR": mirror}
    strike(own_lab, ["up"], Random(seconds).uniform(0.6, 1) * seconds, ["command"])
    Ledger(own_lab).audit("job")
    folder = jars_folder(HADOOP, tmp_path / "cache")
    assert all(jar.is_intact(folder) for jar in jars.read_lock(HADOOP.lock))
    own_lab.cli("down")
    left = [each.info["cwd"] or "" for each in psutil.process_iter(["cwd"])]
    assert not [folder for folder in left if folder.startswith(str(own_lab.home))]


@pytest.mark.parametrize(("_", "random"), rounds(10, quick=("",)))
def test_a_kill_during_an_update(home, tmp_path, _, random):
    course = write_course(tmp_path / "course")
    list(build(course, course.root / "notebooks"))
    mine = "# exercise: double\ndef double(n):\n    return n << 1"
    labs = {}
    for name in ("calm", "struck"):
        shutil.copytree(course.root / "notebooks", tmp_path / name / "notebooks")
        # A long cell, so that writing the notebook is a fair share of the time.
        answer(tmp_path / f"{name}/notebooks/{LESSON}.ipynb", mine, extra=["# mine\n" * 300_000])
        labs[name] = Lab(home, tmp_path / name, {"HADOOPLAB_COURSE": str(course.root)})
    source = course.root / "solutions" / LESSON / "lesson.md"
    source.write_text(source.read_text().replace("two times", "2 times"))
    seconds = seconds_for(partial(labs["calm"].cli, "update"))
    strike(labs["struck"], ["update"], random.uniform(0.5, 1) * seconds, ["command"])

    def cells(name):
        notebook = json.loads((tmp_path / f"{name}/notebooks/{LESSON}.ipynb").read_text())
        return ["".join(cell["source"]) for cell in notebook["cells"]]

    assert mine in cells("struck")
    labs["struck"].cli("update")
    assert cells("struck") == cells("calm")
    assert "Twice is 2 times." in cells("struck")


@pytest.fixture(scope="module")
def graded(home, course, tmp_path_factory):
    """A class, how long grading it takes, and its grades."""
    lab = Lab(home, tmp_path_factory.mktemp("class"))
    lesson = course.lesson("03_python_basics")
    for work in generate(course, lesson, 10):
        file = lab.folder / "class" / work.student / "work.ipynb"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(notebook_of(lesson, work.answers)))
    seconds = seconds_for(partial(lab.cli, "grade", "class", "--out", "calm"))
    return lab, seconds, (lab.folder / "calm/grades.csv").read_bytes()


@pytest.mark.parametrize(("_", "random"), rounds(10, quick=("",)))
def test_a_kill_during_grading(graded, tmp_path, _, random):
    lab, seconds, grades = graded
    grading = ["grade", "class", "--out", tmp_path / "out"]
    strike(lab, grading, random.uniform(0.2, 1) * seconds, ["command"])
    written = tmp_path / "out/grades.csv"
    assert not written.exists() or written.read_bytes() == grades
    lab.cli(*grading)
    assert written.read_bytes() == grades
