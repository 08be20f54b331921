"""Notebooks and archives that are too much are refused, under a cap on memory and CPU time."""

import json
import os
import resource
import struct
import sys
import zipfile

from support import sh
from tiny_course import LESSON, write_course

from hadooplab.course.build import notebook_text
from hadooplab.course.release import release
from hadooplab.course.saved_cells import saved_versions

MEMORY_MB, CPU_SECONDS = 700, 60
"""For all of one test's commands together. CPU time does not grow on a busy machine."""

COMMANDS = """
import json, os, sys
from click.testing import CliRunner
from hadooplab import LabError
from hadooplab.cli.main import hadooplab

for folder, arguments in json.loads(sys.argv[1]):
    os.chdir(folder)
    done = CliRunner().invoke(hadooplab, arguments)
    if not isinstance(done.exception, LabError | SystemExit | None):
        raise done.exception
    print(json.dumps([done.exit_code, f"{done.output}{done.exception}"]))
"""


def capped(course, *commands):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_MB << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)

    variables = {"HADOOPLAB_COURSE": str(course.root), "OPENBLAS_NUM_THREADS": "1"}
    asked = json.dumps(commands, default=str)
    printed = sh(sys.executable, "-c", COMMANDS, asked, preexec_fn=cap, env=os.environ | variables)
    return [json.loads(line) for line in printed.splitlines()]


def with_output(value):
    return '{"cells": [{"source": "# exercise: double", "outputs": [' + value + "]}]}"


NOTEBOOKS = {
    "over 100 MB": lambda: "",
    "over 5,000,000 values": lambda: with_output("[]," * 12_000_000 + "1"),
    "over 5,000,000 lines": lambda: "<<<<<<<" + "ab\n" * 12_000_000,
    "over 100 levels": lambda: with_output("[" * 900 + "]" * 900),
    "levels deep": lambda: "[" * 2_000_000,
    "over 2,000 cells": lambda: json.dumps({"cells": [{"source": "x"}] * 100_000}),
    "over 5,000,000 characters": lambda: json.dumps({"cells": [{"source": "x\n" * 3_000_000}]}),
}


def test_oversized_notebooks_are_refused_by_every_command_that_reads_one(tmp_path):
    course, name = write_course(tmp_path / "course"), f"{LESSON}.ipynb"
    commands, causes = [], []
    for number, (cause, text) in enumerate(NOTEBOOKS.items()):
        (folder := tmp_path / f"class/s{number}").mkdir(parents=True)
        if not (folder / name).write_text(text()):
            os.truncate(folder / name, 2 << 30)
        for command in (["check", name], ["update"], ["run", LESSON, "--out", tmp_path / "runs"]):
            commands.append((folder, command))
            causes.append(cause)
    commands.insert(0, (tmp_path, ["grade", "class", "--out", "out"]))
    commands.append((tmp_path, ["check", "/dev/zero"]))
    (code, graded), *others = capped(course, *commands)
    assert code and "The limit is 100 MB" in graded
    assert all(cause in graded for cause in list(NOTEBOOKS)[1:]), graded
    for cause, (code, said) in zip([*causes, "over 100 MB"], others, strict=True):
        assert code and cause in said, said


def test_a_notebook_that_is_only_large_is_read(tmp_path):
    document = json.loads(notebook_text(write_course(tmp_path).lesson(LESSON)))
    document["cells"][0]["source"] = f"![](data:image/png;base64,{'A' * 6_000_000})"
    document["cells"][1]["outputs"] = [{"text": ["1,2,3,4,5,6,7,8,9,:[{\n"] * 500_000}]
    assert len(saved_versions(json.dumps(document).encode())[0]) == len(document["cells"])


def write_zip(file, harm):
    """It passes for saved work, a hand-out and a student's upload alike."""
    method = zipfile.ZIP_BZIP2 if harm == "unusual method" else zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        archive.writestr("hadooplab.json", '{"format": 1, "progress": {}}')
        archive.writestr("handout/handout.json", '{"format": 1, "student": ""}')
        for top in ("notebooks/", "handout/"):
            folders = "a/" * (1500 if harm == "nested over 50" else 0)
            archive.writestr(name := f"{top}{folders}a.ipynb", bytes(1 << 20))
            sizes = {" MB": 3 << 30, "damaged": 10}
            archive.getinfo(name).file_size = sizes.get(harm, 1 << 20)
    if harm == "0 files":
        index = (b"PK\1\2" + bytes(42)) * 2_000_000
        end = struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 1, 1, len(index), 0, 0)  # it claims one
        file.write_bytes(index + end)


def test_zip_bombs_are_refused_and_leave_nothing_behind(tmp_path):
    course, own = write_course(tmp_path / "course"), tmp_path / "own"
    release(course, [course.lesson(LESSON)], own)
    before = sorted(own.rglob("*"))
    commands, causes = [], []
    for number, harm in enumerate(
        [" MB", "damaged", "unusual method", "nested over 50", "0 files"]
    ):
        (folder := tmp_path / f"class{number}/s1").mkdir(parents=True)
        write_zip(file := folder / "work.zip", harm)
        grades = [["grade", each, "--out", tmp_path / "out"] for each in (file, folder.parent)]
        for command in (["restore", file], ["update", "--from", file], *grades):
            commands.append((own, command))
            causes.append(harm)
    for cause, (code, said) in zip(causes, capped(course, *commands), strict=True):
        assert code and cause in said, said
    assert sorted(own.rglob("*")) == before
