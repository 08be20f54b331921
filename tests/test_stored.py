"""Stored files: a newer format is left alone, and a write that fails loses nothing."""

import errno
import json
import os
import shutil
import zipfile
from itertools import count

import pytest
from click.testing import CliRunner
from support import write_notebook
from tiny_course import LESSON, answer, write_course

from hadooplab import LabError
from hadooplab.cli.main import hadooplab
from hadooplab.course.course import Course
from hadooplab.course.release import release
from hadooplab.grading import ledger, progress
from hadooplab.grading.records import Submission

MINE = "# exercise: double\ndef double(n):\n    return n << 1"
NOTEBOOK = f"own/{LESSON}.ipynb"
GRADE = ("grade", "../class", "--out", "../out", "--new-options")
UPDATE = ("update", "--from", "../newer")


def command(*arguments):
    """What it said if it failed; else empty."""
    done = CliRunner().invoke(hadooplab, arguments)
    assert isinstance(done.exception, LabError | SystemExit | None), done.exc_info
    return f"{done.output}{done.exception}" if done.exit_code else ""


def contents(top):
    files = (file for file in top.rglob("*") if file.is_file() and "lock" not in file.name)
    return {file: file.read_bytes() for file in files if "__pycache__" not in file.parts}


@pytest.fixture
def top(tmp_path, monkeypatch):
    """A learner's hand-out with work and progress, that work saved, and a newer hand-out."""
    course = write_course(tmp_path / "course")
    release(course, [course.lesson(LESSON)], tmp_path / "own")
    source = course.root / "solutions" / LESSON / "lesson.md"
    source.write_text(source.read_text().replace("two times", "2 times"))
    release(course, [course.lesson(LESSON)], tmp_path / "newer")
    monkeypatch.setenv("HADOOPLAB_COURSE", str(course.root))
    monkeypatch.setenv("HADOOPLAB_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "own")
    answer(tmp_path / NOTEBOOK, MINE)
    progress.update(LESSON, {"double": "passed"})
    assert not command("save", "../saved.zip")
    (tmp_path / "class/s1").mkdir(parents=True)
    write_notebook(tmp_path / "class/s1/a.ipynb", course.lesson(LESSON))
    return tmp_path


@pytest.fixture
def graded(top, monkeypatch):
    def in_this_process(submissions, course, verdicts, *_, **__):
        for each in submissions:
            verdicts.save(each, [], {}, [])
        return submissions

    monkeypatch.setattr("hadooplab.cli.grade.grade_all", in_this_process)
    (top / "out").mkdir()
    (top / "out/marks.csv").write_text("student,exercise,points,comment\ns1,total,2,Well put\n")
    assert not command(*GRADE)
    return top


def assert_refused(top, *commands):
    before = contents(top)
    for arguments in commands:
        assert "written by a newer hadooplab: it has format 2" in command(*arguments)
    assert contents(top) == before


def make_newer(file):
    file.write_text(file.read_text().replace('"format": 1', '"format": 2'))
    file.write_text(file.read_text().replace("hadooplab format 1", "hadooplab format 2"))


@pytest.mark.parametrize(
    ("name", "commands"),
    [
        ("home/progress/*.json", [("save",), ("restore", "../saved.zip"), ("start-over", "00")]),
        ("own/handout/handout.json", [UPDATE, ("start-over", "00")]),
        ("own/handout/*/lesson.json", [UPDATE, ("start-over", "00")]),
        ("newer/handout/*/lesson.json", [UPDATE]),
    ],
)
def test_a_learners_file_in_a_newer_format_is_left_alone(top, name, commands):
    make_newer(next(top.glob(name)))
    assert_refused(top, *commands)


def test_newer_saved_work_is_neither_restored_nor_replaced(top):
    with zipfile.ZipFile(top / "saved.zip", "w") as archive:
        archive.writestr("hadooplab.json", json.dumps({"format": 2, "progress": {}}))
    assert_refused(top, ("restore", "../saved.zip"), ("save", "../saved.zip"))


def test_a_newer_list_of_retired_cells_is_refused(top):
    (top / "course/solutions" / LESSON / "retired.json").write_text('{"format": 2, "cells": []}')
    assert_refused(top, ("check", "../class/s1/a.ipynb"))


def test_no_file_of_a_newer_run_is_replaced(graded):
    names = ["results.json", ".last-run.json", ".answers-seen.json", ".verdicts/*"]
    for name in [*names, "marks.csv", "weights.csv"]:
        [file] = (graded / "out").glob(name)
        original = file.read_bytes()
        make_newer(file)
        assert_refused(graded, GRADE)
        if name in names[:2]:
            assert_refused(graded, ("gradebook", "../out", "--out", "term.csv"))
        file.write_bytes(original)


def test_damaged_verdicts_and_results_are_made_again(graded):
    results = (graded / "out/results.json").read_text()
    for file in [*graded.glob("out/.verdicts/*"), graded / "out/results.json"]:
        file.write_text('{"format": 1, "out_of": "many"}')
    assert "is damaged" in command("gradebook", "../out", "--out", "term.csv")
    assert not command(*GRADE)
    assert (graded / "out/results.json").read_text() == results


@pytest.mark.parametrize("slash", ["/", "\\"], ids=["macOS", "PowerShell"])
def test_work_and_handouts_may_be_zipped_again_by_other_tools(top, slash):
    saved = (top / NOTEBOOK).read_bytes()
    shutil.unpack_archive(top / "saved.zip", top / "unpacked")
    for folder in ("unpacked", "newer"):
        with zipfile.ZipFile(top / f"{folder}.zip", "w") as archive:
            for file, content in contents(top / folder).items():
                archive.writestr(slash.join(file.relative_to(top).parts), content)
                archive.writestr(f"__MACOSX/{folder}/._{file.name}", b"\0\5")
    (top / NOTEBOOK).unlink()
    assert not command("restore", "../unpacked.zip")
    assert (top / NOTEBOOK).read_bytes() == saved
    assert not command("update", "--from", "../newer.zip")
    assert "2 times" in (top / NOTEBOOK).read_text()


def with_a_full_disk(monkeypatch, *arguments):
    """Yields after each failure. The disk fills one write later each time, until all fit."""
    real = os.fsync
    for room in count():
        left = iter(range(room))

        def fsync(descriptor, left=left):
            if not os.path.isdir(descriptor) and next(left, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            real(descriptor)

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            said = command(*arguments)
        if not said:
            assert room, "it wrote nothing"
            return
        assert "No space left" in said
        yield


def test_a_full_disk_costs_an_update_no_answer(top, monkeypatch):
    before = (top / NOTEBOOK).read_bytes()
    for _ in with_a_full_disk(monkeypatch, *UPDATE):
        assert (top / NOTEBOOK).read_bytes() == before
        assert not list(top.rglob("*.part"))
    assert "2 times" in (top / NOTEBOOK).read_text() and "n << 1" in (top / NOTEBOOK).read_text()


def test_a_full_disk_costs_saving_and_restoring_no_version_of_the_work(top, monkeypatch):
    saved, archive = (top / NOTEBOOK).read_bytes(), (top / "saved.zip").read_bytes()
    (top / NOTEBOOK).write_text("later work")
    for _ in with_a_full_disk(monkeypatch, "restore", "../saved.zip"):
        assert (top / NOTEBOOK).read_bytes() in (saved, b"later work")
        assert b"later work" in contents(top / "own").values()
        assert progress.load(LESSON) == {"double": "passed"}
    assert (top / NOTEBOOK).read_bytes() == saved
    for _ in with_a_full_disk(monkeypatch, "save", "../saved.zip"):
        assert (top / "saved.zip").read_bytes() == archive


def test_a_full_disk_costs_grading_no_mark(graded, monkeypatch):
    before = contents(graded / "out")
    for _ in with_a_full_disk(monkeypatch, *GRADE):
        assert "Well put" in (graded / "out/marks.csv").read_text()
        assert json.loads((graded / "out/results.json").read_text())["students"][0]["total"] == 2
    assert before.items() <= contents(graded / "out").items()


@pytest.mark.parametrize("package", ["checks", "engines", "sandbox"])
def test_verdicts_are_not_kept_over_a_change_to_what_gave_them(tmp_path, monkeypatch, package):
    monkeypatch.setattr(ledger, "PACKAGE", tmp_path)
    work = Submission(student="s1", lesson=LESSON, file="a.ipynb", path=tmp_path / "a.ipynb")

    def opened():
        return ledger.Ledger(tmp_path / "out", Course(tmp_path), None, [work])

    (tmp_path / package).mkdir()
    opened().save(work, [], {}, [])
    assert opened().is_settled(work)
    (tmp_path / package / "mended.py").touch()
    assert not opened().is_settled(work)
