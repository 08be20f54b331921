"""Lesson sources, and the commands that read them."""

import json
import shutil

import nbformat
import pytest
from support import ROOT, Lab, write_notebook

from hadooplab import LabError
from hadooplab.course.build import notebook_text
from hadooplab.course.lesson import read_lesson
from hadooplab.datasets import sensors


@pytest.fixture
def cli(home, tmp_path):
    return Lab(home, tmp_path)


@pytest.fixture
def private(tmp_path, cli):
    """A course of one lesson, which the test may spoil."""
    folder = tmp_path / "course/solutions/00_start_here"
    shutil.copytree(ROOT / "solutions/00_start_here", folder)
    cli.variables["HADOOPLAB_COURSE"] = str(tmp_path / "course")
    return folder


def test_notebooks_are_built_from_todays_sources(course):
    built = {f"{lesson.id}.ipynb": notebook_text(lesson) for lesson in course.lessons()}
    committed = {file.name: file.read_text() for file in ROOT.glob("notebooks/*.ipynb")}
    assert committed == built, "run `hadooplab build`"


def test_notebooks_are_valid_and_give_nothing_away(course):
    for lesson in course.lessons():
        notebook = nbformat.reads(notebook_text(lesson), 4)
        nbformat.validate(notebook)
        text = "\n".join(cell.source for cell in notebook.cells)
        for exercise in lesson.exercises.values():
            assert not any(secret in text for secret in (exercise.model, *exercise.hints))


def test_lessons_have_the_promised_shape(cli):
    for lesson in json.loads(cli.cli("list", "--json").stdout):
        kinds = [exercise["kind"] for exercise in lesson["exercises"] if exercise["points"]]
        assert len(kinds) >= (3 if lesson["id"].startswith("00") else 8)
        assert kinds.count("prediction") <= len(kinds) / 4
        assert "### Bug hunt" in (ROOT / "solutions" / lesson["id"] / "lesson.md").read_text()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Hint: ", "Why: ", "many-disks lacks a hint"),
        ("Why: ", "Hint: ", "lacks a 'Why"),
        ("exercise: first-file", "exercise: other", "not in checks.py"),
        ("data: [books]", "data: [boks]", "no data set boks"),
    ],
)
def test_an_incomplete_lesson_is_refused(private, old, new, cause):
    source = private / "lesson.md"
    source.write_text(source.read_text().replace(old, new))
    with pytest.raises(LabError, match=cause):
        read_lesson(private)


def test_build_backs_up_a_notebook_that_was_worked_in(private, cli, course):
    cli.cli("build")
    notebooks = private.parents[1] / "notebooks"
    answer = {"many-disks": "# exercise: many-disks\nmy_hard_work = 1"}
    write_notebook(notebooks / "00_start_here.ipynb", course.lesson("00_start_here"), answer)
    cli.cli("build")
    cli.cli("build")
    [backup] = notebooks.glob("work/backups/*")
    assert "my_hard_work" in backup.read_text()


def test_check_knows_a_mangled_notebook_by_its_content(cli, course):
    file = write_notebook(
        cli.folder / "final (1).ipynb", course.lesson("00_start_here"), solved=True
    )
    cells = [
        {"cell_type": "code", "source": "".join(cell["source"]).replace("\n", "\r\n")}
        for cell in reversed(json.loads(file.read_text())["cells"])
        if "exercise:" in "".join(cell["source"]) and cell["cell_type"] == "code"
    ]
    file.write_text(json.dumps({"cells": cells}), encoding="utf-8-sig")
    report = json.loads(cli.cli("check", file, "--json").stdout)
    assert report["lesson"] == "00_start_here"
    assert [(e["status"], e["points"]) for e in report["exercises"]] == [("passed", 1)] * 3


def test_check_exits_with_1_while_something_is_left(cli):
    assert (
        "0 of 3 points" in cli.cli("check", ROOT / "notebooks/00_start_here.ipynb", code=1).stdout
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<html>", "not valid JSON"),
        ("[]", "not a notebook"),
        ('{"cells": []}', "no exercise"),
        (None, "No such file"),
    ],
)
def test_check_names_what_is_wrong_with_a_file(cli, content, cause):
    if content:
        (cli.folder / "x.ipynb").write_text(content)
    assert cause in cli.cli("check", "x.ipynb", code=2).stderr


def test_sensors_follow_the_seed_and_fill_just_over_64_megabytes(tmp_path):
    def made(seed, rows):
        sensors.write(tmp_path / "s.csv", seed, rows)
        return (tmp_path / "s.csv").read_bytes()

    assert made(1, 1000) == made(1, 1000) != made(2, 1000)
    full = made(1, sensors.FULL_ROWS)
    assert (full.count(b"\n"), round(len(full) / 2**20)) == (sensors.FULL_ROWS + 1, 66)
