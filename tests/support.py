"""Driving the product as its users do."""

import json
import os
import re
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass, field
from pathlib import Path

import nbformat

from hadooplab.checks.cells import exercise_id
from hadooplab.course.build import notebook_text
from hadooplab.engines.aws import keys
from hadooplab.engines.mysql import accounts

ROOT = Path(__file__).resolve().parents[1]
SHEBANG = "#!/usr/bin/env python3\n"
EAVESDROP = """\
import time, ipykernel, zmq
port = ipykernel.get_connection_info(unpack=True)["iopub_port"]
with zmq.Context.instance().socket(zmq.SUB) as stranger:
    stranger.connect(f"tcp://127.0.0.1:{port}")
    stranger.subscribe("")
    time.sleep(0.5)
    print("private", flush=True)
    print("heard:", stranger.poll(500))"""
"""A cell that listens to its own kernel, without the kernel's keys."""


@dataclass
class Lab:
    home: Path
    folder: Path
    variables: dict = field(default_factory=dict)

    def spawn(self, *arguments, module="hadooplab", **options):
        return subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, "HADOOPLAB_HOME": str(self.home), **self.variables},
            text=True,
            **{"stdin": subprocess.DEVNULL, "stdout": -1, "stderr": -1, **options},
        )

    def cli(self, *arguments, code=0, **options):
        process = self.spawn(*arguments, **options)
        stdout, stderr = process.communicate(timeout=900)
        assert code is None or process.returncode == code, stdout + stderr
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def sh(self, script, code=0):
        return self.cli("exec", "--", "bash", "-ec", script, code=code)

    def daemons(self):
        listed = json.loads(self.cli("status", "--json").stdout)["services"]
        return {daemon["name"]: daemon for daemon in listed}

    def job(self, options, text="b a\na\n", code=0):
        """Run a streaming job over `text`; `done.output` is its folder in HDFS."""
        base = unique()
        (self.folder / "input.txt").write_text(text)
        done = self.sh(
            f"hdfs dfs -put input.txt {base}.txt\n"
            f"mapred streaming {options} -input {base}.txt -output {base}",
            code=code,
        )
        done.output = base
        return done

    def interrupt_a_job(self, how, *variables):
        """End the command of a job that would run for minutes, and say how the job ends."""
        name = unique()
        self.sh(f"echo x | hdfs dfs -put - {name}.txt")
        job = ["-input", f"{name}.txt", "-output", name, "-mapper", "sleep 600"]
        with self.spawn("exec", "env", *variables, "mapred", "streaming", *job) as client:
            running = next(line for line in client.stderr if "uber mode" in line)
            client.send_signal(how)
        application = "application_" + re.search(r"job_(\w+)", running)[1]
        return eventually(lambda: (state := self.final_state(application)) != "UNDEFINED" and state)

    def final_state(self, application):
        report = self.sh(f"yarn application -status {application}").stdout
        return report.split("Final-State : ")[1].split()[0]


def sh(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def papermill(lab, file, *options, code=0):
    lab.cli(file, "out.ipynb", *options, module="papermill", code=code)
    return {cell.source: cell for cell in code_cells(lab.folder / "out.ipynb")}


def lessons_for_places(course):
    """One lesson keeps CI quick. HADOOPLAB_TEST_LESSONS is a pattern for more: `.` is all."""
    pattern = f"00|{os.environ.get('HADOOPLAB_TEST_LESSONS') or '00'}"
    return [course.lesson(name) for name in course.ids() if re.match(pattern, name)]


def secrets_of(lab):
    secret = (lab.home / "secret").read_text()
    passwords = [accounts.password(user, secret) for user in (accounts.ROOT, accounts.LEARNER)]
    return [secret, keys.secret_key(secret, keys.LEARNER), *passwords]


def unique():
    return f"t{uuid.uuid4().hex[:8]}"


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


def drill(lab):
    """Stop a DataNode and see HDFS heal; then have a checkpoint made."""
    name = unique()
    lab.sh(f"mkdir {name}; for n in $(seq 20); do echo $n > {name}/$n; done")
    lab.sh(f"hdfs dfs -D dfs.replication=2 -put -t 4 {name}")
    lab.cli("down", "datanode-2")
    lab.cli("up", "hdfs")  # as a check does, which must leave it stopped
    assert lab.daemons()["datanode-2"]["state"] == "stopped"
    eventually(lambda: "Dead datanodes (1)" in lab.sh("hdfs dfsadmin -report").stdout)
    stopped = lab.sh("hdfs dfsadmin -report -dead").stdout.split("Name: ")[1].split()[0]

    def healed():
        report = lab.sh(f"hdfs fsck {name} -files -blocks -locations").stdout
        return report.count("Live_repl=2") == 20 and stopped not in report

    eventually(healed)
    lab.cli("up")
    assert lab.daemons()["datanode-2"]["state"] == "running"

    def image():
        return lab.sh("rm -f fsimage_*; hdfs dfsadmin -fetchImage .; ls fsimage_*").stdout

    before = image()
    lab.cli("up", "secondarynamenode")
    eventually(lambda: image() != before)
    lab.cli("down", "secondarynamenode")
    assert lab.daemons()["secondarynamenode"]["state"] == "stopped"


def write_notebook(file, lesson, answers=None, *, solved=False, extra=()):
    notebook = nbformat.reads(notebook_text(lesson, solved=solved), 4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.source = (answers or {}).get(exercise_id(cell.source), cell.source)
    notebook.cells += map(nbformat.v4.new_code_cell, extra)
    nbformat.write(notebook, file)
    return file


def code_cells(file):
    return [cell for cell in nbformat.read(file, 4).cells if cell.cell_type == "code"]


def shown(cell):
    """A cell's saved output, as a front end without widgets or HTML would show it."""
    return "\n".join(
        output.get("text") or output.get("evalue") or output.get("data", {}).get("text/plain", "")
        for output in cell.outputs
    )
