"""`hadooplab run`, and the points at the end of an nbval run."""

import re
import signal

import nbformat
import psutil
import pytest
from support import EAVESDROP, Lab, code_cells, eventually, shown, write_notebook
from test_teaching import FILES

from hadooplab.course.course import Course

IDS = ("01_rain", "02_snow", "03_hail")


@pytest.fixture
def school(home, tmp_path):
    """Three small lessons, in a folder with a name that papermill could take for a template."""
    root = tmp_path / "my {course}"
    for lesson in IDS:
        for name, text in FILES.items():
            file = root / name.replace("01_rain", lesson)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text.replace("wet-days", lesson[3:]))
    return Lab(home, root, {"HADOOPLAB_COURSE": "."})


def hand_in(school, name, lesson="01_rain", *, answer=None, before=(), checked=True):
    """A solved notebook, with more cells before its answer."""
    file = school.folder / name
    file.parent.mkdir(parents=True, exist_ok=True)
    answers = {lesson[3:]: f"# exercise: {lesson[3:]}\n{answer}"} if answer else {}
    write_notebook(file, Course(school.folder).lesson(lesson), answers, solved=True)
    notebook = nbformat.read(file, 4)
    notebook.cells[-2:-2] = map(nbformat.v4.new_code_cell, before)
    if not checked:
        del notebook.cells[-1]
    nbformat.write(notebook, file)
    return file


def test_run_passes_parameters_and_reports_deleted_checks_and_unreadable_files(school):
    printing = "print(repr(student), seed + 1)"
    mine = hand_in(school, "notebooks/01_rain.ipynb", before=[printing], checked=False)
    # It has lost its metadata, and the home folder has a `python3` kernel of another project's.
    nbformat.write(nbformat.from_dict({**nbformat.read(mine, 4), "metadata": {}}), mine)
    (other := school.folder / "jupyter/kernels/python3").mkdir(parents=True)
    (other / "kernel.json").write_text('{"argv": ["false"], "display_name": "", "language": ""}')
    school.variables |= {"JUPYTER_DATA_DIR": str(other.parents[1]), "JUPYTER_PREFER_ENV_PATH": "0"}
    (school.folder / "notebooks/02_snow.ipynb").write_text("<html>")
    executed = school.folder / "out" / mine.name
    executed.parent.mkdir()
    earlier_run = nbformat.v4.new_notebook(metadata={"papermill": {"output_path": mine.name}})
    nbformat.write(earlier_run, executed)
    parameters = ["-p", "student", "007", "-p", "seed", "4"]
    report = school.cli("run", *parameters, "--out", "out", code=1).stdout
    assert "'007' 5\n" in map(shown, code_cells(executed))
    assert 'No cell ran check("rain")' in report
    assert "not valid JSON" in report
    assert "03_hail.ipynb: No such file" in report


def test_nobody_can_listen_to_a_runs_kernel(school):
    hand_in(school, "notebooks/01_rain.ipynb", before=[EAVESDROP])
    school.cli("run", "01", "--out", "out")
    assert "heard: 0" in "".join(map(shown, code_cells(school.folder / "out/01_rain.ipynb")))


def test_run_never_replaces_a_learners_notebook(school):
    mine = hand_in(school, "notebooks/01_rain.ipynb", answer="my_hard_work = 1")
    refused = school.cli("run", "--solutions", "--out", "notebooks", code=2)
    assert "would replace" in refused.stderr
    assert "my_hard_work" in mine.read_text()


def test_run_refuses_an_unknown_parameter_before_it_starts(school):
    refused = school.cli("run", "--solutions", "-p", "sede", "1", "--out", "out", code=2)
    assert "no parameter 'sede'. It has student, seed, scale" in refused.stderr
    assert not (school.folder / "out").exists()


def test_run_fails_on_a_shell_command_a_dead_kernel_or_a_wrong_answer(school):
    hand_in(school, "notebooks/01_rain.ipynb", before=["!exit 3\n!true"])
    hand_in(school, "notebooks/02_snow.ipynb", "02_snow", before=["import os; os._exit(0)"])
    hand_in(school, "notebooks/03_hail.ipynb", "03_hail", answer="exit()")
    report = school.cli("run", "--out", "out", "--jobs", "3", code=1).stdout
    assert re.search(r"FAILED  01_rain .* 1 of 1 points", report)
    assert "`exit 3` stopped with exit code 3" in report
    assert "02_snow:\n    The kernel died" in report
    assert "03_hail:\n    hail: failed" in report


def test_a_kernel_that_dies_as_it_starts_is_started_once_more(school):
    (school.folder / "sitecustomize.py").write_text(
        "import os, sys\n"
        "if 'ipykernel_launcher' in sys.orig_argv and not os.path.exists(died := __file__ + '!'):\n"
        "    os.mkdir(died)\n"
        "    os._exit(1)\n"
    )
    school.variables["PYTHONPATH"] = str(school.folder)
    assert "1 of 1 points" in school.cli("run", "01", "--solutions", "--out", "out").stdout
    assert (school.folder / "sitecustomize.py!").exists()


def test_an_interrupted_run_ends_its_kernel_and_starts_no_more(school):
    waiting = (
        "import os, time\nprint(os.getpid(), file=open('pid', 'w'), flush=True)\ntime.sleep(600)"
    )
    hand_in(school, "notebooks/01_rain.ipynb", before=[waiting])
    hand_in(school, "notebooks/02_snow.ipynb", "02_snow")
    out = school.folder / "out"
    with school.spawn("run", "1", "2", "--jobs", "1", "--out", out) as process:
        pid = eventually(lambda: "".join(file.read_text() for file in out.glob("work/*/pid")))
        process.send_signal(signal.SIGINT)
        assert "Not finished: 01_rain, 02_snow" in process.stdout.read()
    assert process.returncode == 130
    assert eventually(lambda: not psutil.pid_exists(int(pid)))
    assert [file.name for file in out.glob("*.ipynb")] == ["01_rain.ipynb"]


def test_nbval_ends_with_each_notebooks_points(school):
    hand_in(school, "class/01_rain (1).ipynb", before=["open('mine', 'x')"], checked=False)
    alone = "import os\nif os.path.exists('mine'): del check"
    hand_in(school, "class/b.ipynb", before=[alone, "os._exit(0)", "exit()"])
    (school.folder / "class/s001/work/01_rain").mkdir(parents=True)
    (school.folder / "class/s001/work/01_rain/conftest.py").write_text("raise SystemExit")
    (school.folder / "class/s001/broken.ipynb").write_text("{")
    # With one worker the notebooks run in order, and their points still cross from xdist.
    report = school.cli("--nbval-lax", "class", "-n", "1", module="pytest", code=1).stdout
    assert dict(re.findall(r"(?m)^class/(.+\.ipynb)  +(.+)$", report.split("= points =")[1])) == {
        "01_rain (1).ipynb": "01_rain  0 of 1 points; not checked: rain",
        "b.ipynb": "01_rain  1 of 1 points",
        "s001/broken.ipynb": "no score: nbval cannot read it as a notebook",
    }


def test_other_pytest_runs_load_and_print_nothing_of_ours(school):
    (school.folder / "test_it.py").write_text(
        "import sys\ndef test_it(): assert 'hadooplab.course' not in sys.modules"
    )
    assert "points" not in school.cli("test_it.py", module="pytest").stdout
