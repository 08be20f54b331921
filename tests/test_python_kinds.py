"""The kinds of the Python lessons, under answers that their recorded attempts leave out."""

from pathlib import Path

import pytest
from support import SHEBANG

from hadooplab.checks.aws import boto3_worker
from hadooplab.checks.cells import Answer
from hadooplab.checks.python import bug_traps, starting
from hadooplab.checks.python.evaluation import evaluate
from hadooplab.checks.workspace import fresh_workspace
from hadooplab.grading.answers import grade_exercise

SCRIPT = f"%%writefile status.py\n{SHEBANG}# exercise: status-filter\nimport os, shutil, sys\n"
TESTS = (
    "%%writefile test_logtools.py\n# exercise: file-type-tests\n"
    "import os, shutil, pytest\nfrom logtools import file_type\n"
)
DELETE = "shutil.rmtree(os.path.dirname(os.getcwd()))"


@pytest.fixture(scope="module")
def grade(course):
    lessons = [course.lesson(name) for name in ("03_python_basics", "04_python_for_data")]

    def verdict(name, *cells):
        [lesson] = [lesson for lesson in lessons if name in lesson.exercises]
        return grade_exercise(lesson, name, cells, seed=1)

    return verdict


def test_a_variable_may_be_given_and_used_in_other_cells(grade):
    result = grade(
        "to-fahrenheit",
        "celsius = 18.9\nscaled = celsius * 1.8",
        "# exercise: to-fahrenheit\nfahrenheit = scaled + 32",
    )
    assert result.status == "passed", result.message


@pytest.mark.parametrize(
    ("others", "factor"),
    [
        (["import xml.dom", "import xml.sax"], "xml.dom.Node.ELEMENT_NODE * 1.8"),
        (["from math import *", "from string import *"], "fabs(-1.8)"),
        (["ratio = 1.8", "def factor(ratio=ratio): return ratio"], "factor()"),
        (["%%time\ndef factor(): return 1.8"], "factor()"),
        (["files = !ls\ndef factor(): return 1.8"], "factor()"),
    ],
)
def test_what_other_cells_define_in_the_notebook_reaches_the_check(grade, others, factor):
    cell = f"# exercise: to-fahrenheit\nfahrenheit = celsius * {factor} + 32"
    result = grade("to-fahrenheit", *others, cell)
    assert result.status == "passed", result.message


def test_a_variables_verdict_shows_what_the_check_started_from(grade):
    result = grade("recent-mean", "# exercise: recent-mean\nreadings = [1] * 0\nrecent = 0")
    assert "With `readings = [1, 2, 3, 4, 5, 9]`, `recent` is `0`" in result.message


def test_a_function_that_asks_too_often_is_shown_the_replies(grade):
    result = grade("ask-month", "# exercise: ask-month\ndef ask_month():\n    input(); input()")
    assert "nothing left to type" in result.message
    assert "```\n7\n```" in result.message


def test_a_trial_call_that_swallows_every_error_does_not_hang_the_check(grade):
    cell = """# exercise: ask-month
def ask_month():
    while True:
        try:
            if 1 <= (month := int(input())) <= 12:
                return month
        except: pass
ask_month()"""
    result = grade("ask-month", cell)
    assert result.status == "passed", result.message


def test_a_variable_that_only_the_notebook_has_is_not_called_misspelt(grade):
    result = grade(
        "count-visitors",
        "with open('log') as file:\n    lines = list(file)",
        "# exercise: count-visitors\ndef count_visitors(filename): return len(set(lines))",
    )
    assert result.message.startswith("Your function uses `lines`, a variable from outside it.")


def test_constants_and_helpers_are_not_blamed_for_a_wrong_result(grade):
    result = grade(
        "count-above",
        "import math\nSTEP = 2\ndef size(items): return len(items)",
        "# exercise: count-above\ndef count_above(r, limit): return math.ceil(size(r) * STEP)",
    )
    assert result.status == "failed"
    assert "outside" not in result.message


def test_a_scripts_input_shrinks_to_the_line_that_proves_the_fault(grade):
    loop = "for f in map(str.split, sys.stdin):\n    if '404' in str(f): print(f'{f[0]}\\t{f[-1]}')"
    result = grade("status-filter", SCRIPT + loop)
    assert result.message.count("GET") == 1


@pytest.mark.parametrize(
    ("name", "cell", "words"),
    [
        ("status-filter", SCRIPT + "while True: pass", "still running"),
        ("status-filter", SCRIPT + DELETE, "printed nothing"),
        ("status-filter", SCRIPT + "if True print()", "SyntaxError"),
        ("status-filter", SCRIPT.replace(SHEBANG, ""), "shebang"),
        ("file-type-tests", TESTS + "def test_x():\n    while True: pass", "still running"),
        ("file-type-tests", TESTS + f"def test_x(): {DELETE}", "removed their folder"),
        ("file-type-tests", TESTS + "def test_x(): os._exit(0)", "ended Python"),
        ("file-type-tests", TESTS + "def test_x(): input()", "reading from stdin"),
        ("file-type-tests", TESTS + "def test_x(): pytest.skip()", "ran no test"),
        ("file-type-tests", TESTS + "def test_x(:", "SyntaxError"),
        (
            "file-type-tests",
            TESTS + "def test_x(): assert 'split' in open('logtools.py').read()",
            "written in another way",
        ),
        (
            "broken-links",
            f"# exercise: broken-links\nimport os, shutil\n{DELETE}\ndef broken_links(_): pass",
            "ended Python",
        ),
    ],
    ids=lambda value: value.splitlines()[-1][-30:],
)
def test_an_unruly_answer_fails_and_says_why(grade, monkeypatch, name, cell, words):
    if words == "still running":
        for module in (bug_traps, starting):
            monkeypatch.setattr(module, "_SECONDS", 1)
    result = grade(name, cell)
    assert result.status == "failed"
    assert words in result.message


def test_a_function_of_boto3_clients_may_be_given_a_list_too():
    answer = Answer("def named(s3, keys): return [s3.meta.service_model.service_name, *keys]")
    task = {"worker": Path(boto3_worker.__file__), "calls": [["<s3>", ["a"]]], "page": 4}
    with fresh_workspace() as workspace:
        report = evaluate(answer, "named", workspace, seconds=60, imports=(), **task)
    assert report["results"][0]["value"] == ["s3", "a"]
