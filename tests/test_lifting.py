"""Answers are found whatever was done to the notebook."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Lab

from hadooplab import LabError
from hadooplab.checks.cells import exercise_id, same_code
from hadooplab.course.build import notebook_text
from hadooplab.course.lifting import find_answers, lift
from hadooplab.course.saved_cells import cells_of
from hadooplab.grading.submission import answer_cells


@pytest.fixture(scope="module")
def lesson(course):
    return course.lesson("04_python_for_data")


def notebook(lesson, *, solved=True):
    document = json.loads(notebook_text(lesson, solved=solved))
    for cell in document["cells"]:
        cell["source"] = "".join(cell["source"])
    return document


def answers_in(document, lesson):
    return [cell for cell in document["cells"] if cell["id"] in lesson.exercises]


def without_marker(text):
    return "\n".join(line for line in text.split("\n") if not exercise_id(line))


def lifted(document, lesson):
    cells, notes = lift([cells_of(document)], lesson)
    return {exercise_id(text): text for text in cells if exercise_id(text)}, notes


def assert_solved(answers, lesson):
    assert answers.keys() == lesson.exercises.keys()
    assert all(same_code(answers[name], each.model) for name, each in lesson.exercises.items())


def test_no_handed_out_notebook_needs_repair_and_each_survives_losing_its_markers(course):
    for lesson in course.lessons():
        document = notebook(lesson)
        answers, notes = lifted(document, lesson)
        assert_solved(answers, lesson)
        assert not notes
        for cell in answers_in(document, lesson):
            cell["source"] = without_marker(cell["source"])
        assert_solved(lifted(document, lesson)[0], lesson)


@given(data=st.data())
def test_answers_survive_any_mix_of_retyping_reordering_and_lost_metadata(lesson, data):
    document = notebook(lesson)
    for cell in answers_in(document, lesson):
        cell["cell_type"] = data.draw(st.sampled_from(["code", "markdown", "raw"]))
        if data.draw(st.booleans()):
            cell["source"] = without_marker(cell["source"])
        else:
            del cell["id"], cell["metadata"]
    data.draw(st.randoms(use_true_random=True)).shuffle(document["cells"])
    assert_solved(lifted(document, lesson)[0], lesson)


def test_with_no_marker_or_id_the_cell_before_the_check_counts(lesson):
    document = notebook(lesson)
    for cell in answers_in(document, lesson):
        cell |= {"source": without_marker(cell["source"]), "id": "other"}
    answers, notes = lifted(document, lesson)
    assert_solved(answers, lesson)
    assert len(notes) == len(answers)


def test_a_deleted_answer_is_not_replaced_by_its_neighbour(lesson):
    document = notebook(lesson)
    gone = answers_in(document, lesson)
    document["cells"] = [c for c in document["cells"] if c not in gone and c["cell_type"] == "code"]
    assert find_answers(cells_of(document), lesson) == {}


def test_a_copy_that_was_put_aside_as_text_does_not_count(lesson):
    document = notebook(lesson)
    document["cells"] += [
        {"cell_type": "raw", "source": f"# exercise: {name}\nold = 1"} for name in lesson.exercises
    ]
    assert_solved(lifted(document, lesson)[0], lesson)


def test_a_starter_left_below_an_answer_counts_and_is_reported(lesson):
    document = notebook(lesson)
    name, exercise = next(iter(lesson.exercises.items()))
    document["cells"].append({"cell_type": "code", "source": exercise.starter})
    answers, [note] = lifted(document, lesson)
    assert answers[name] == exercise.starter
    assert name in note and "unchanged copy" in note


def test_answers_merged_into_one_cell_are_parted(lesson):
    models = {n: e.model for n, e in lesson.exercises.items() if not e.model.startswith("%%")}
    document = {"cells": [{"cell_type": "code", "source": "\n\n".join(models.values())}]}
    assert {n: text.strip() for n, text in lifted(document, lesson)[0].items()} == models


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_format_3_is_read_in_any_unicode(lesson, tmp_path, encoding):
    cells = [{"cell_type": "code", "input": [each.model]} for each in lesson.exercises.values()]
    file = tmp_path / "old.ipynb"
    file.write_text(json.dumps({"worksheets": [{"cells": cells}]}), encoding=encoding)
    assert answer_cells(file, lesson) == ([each.model for each in lesson.exercises.values()], [])


@pytest.mark.parametrize("ours_is_solved", [True, False])
def test_of_a_merge_conflict_the_side_with_answers_counts(lesson, tmp_path, ours_is_solved):
    ours, theirs = (notebook_text(lesson, solved=s) for s in (ours_is_solved, not ours_is_solved))
    file = tmp_path / "merged.ipynb"
    file.write_text(f"{{\n<<<<<<< HEAD{ours[1:]}=======\n{theirs[2:]}>>>>>>> main\n")
    cells, [note] = answer_cells(file, lesson)
    assert_solved({exercise_id(text): text for text in cells if exercise_id(text)}, lesson)
    assert "merge conflict" in note


def test_an_enormous_notebook_is_refused(lesson, tmp_path):
    (tmp_path / "big.ipynb").write_bytes(b" " * (2**20 + 1))
    with pytest.raises(LabError, match="over 1 MB"):
        answer_cells(tmp_path / "big.ipynb", lesson, max_mb=1)


def test_check_grades_a_repaired_notebook_and_says_so(course, home, tmp_path):
    lesson = course.lesson("00_start_here")
    document = notebook(lesson)
    for cell in answers_in(document, lesson):
        cell |= {"cell_type": "markdown", "source": f"```\n{without_marker(cell['source'])}\n```"}
    (tmp_path / "mine.ipynb").write_text(json.dumps(document))
    printed = Lab(home, tmp_path).cli("check", "mine.ipynb").stdout
    assert "3 of 3 points" in printed and "was in a Markdown cell" in printed
