"""Properties of what we parse ourselves. Each text is built from known parts."""

import json
import re
import sqlite3
from contextlib import suppress

import nbformat
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from jupytext.myst import myst_to_notebook
from tiny_course import LESSON, write_course

from hadooplab import LabError
from hadooplab.checks.cells import Cell, exercise_id, same_code
from hadooplab.course import myst, updating
from hadooplab.course.build import notebook_text
from hadooplab.course.lesson import read_lesson
from hadooplab.course.lifting import lift
from hadooplab.course.saved_cells import cells_of, saved_versions
from hadooplab.engines.flume import advice as flume_advice
from hadooplab.engines.flume.config import Config
from hadooplab.engines.hadoop import fsck, streaming
from hadooplab.engines.hbase import advice as hbase_advice
from hadooplab.engines.hive import errors as hive_errors
from hadooplab.engines.hive import script as hive
from hadooplab.engines.kafka import advice as kafka_advice
from hadooplab.engines.pig import advice as pig_advice
from hadooplab.engines.pig import statements as pig
from hadooplab.engines.pig.scripts import Options, Result
from hadooplab.engines.spark import errors as spark_errors
from hadooplab.grading.submission import answer_cells
from hadooplab.notebook.job_log import JobLog

LINE_ENDS = st.sampled_from(["\n", "\r\n", "\r"])
WORD = st.text("abcxyz", min_size=1, max_size=4)


def made_of(*pieces, most=12):
    choices = st.one_of(st.just(each) if isinstance(each, str) else each for each in pieces)
    return st.lists(choices, max_size=most).map("".join)


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def lesson(private):
    return private.lesson(LESSON)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


# Lesson sources

PROSE = made_of(
    "word ", "\n", "\n\n", "# T\n", "- a\n", "> q\n", "\n```sql\nx\n```\n", "é", "|a|\n"
)
CODE = made_of("x = 1\n", "\n", "  y\n", "# c\n", "%%bash\n", "+++\n", "`a`\n", most=5)
BLOCK = st.one_of(
    PROSE,
    st.just("+++"),
    st.builds("```{{{}-cell}}\n{}```".format, st.sampled_from(["code", "raw"]), CODE),
    CODE.map("```{{code-cell}} ipython3\n:tags: [a]\n\n{}```".format),
)


@given(st.lists(BLOCK, max_size=6))
def test_any_lesson_has_the_cells_that_jupytext_finds(blocks):
    text = "\n\n".join(["---\nlesson: {minutes: 1}\n---", *blocks, ""])
    theirs = [(cell.cell_type, cell.source) for cell in myst_to_notebook(text).cells]
    ours = [(cell.type, cell.source) for cell in myst.read(text)[1]]
    assert ours == [(kind, source) for kind, source in theirs if source or kind != "markdown"]


SLIPS = ["", "```", "---", "+++", "```{raw-cell}", "```{code-cell}", "# exercise: double", "Hint: "]
SLIPS += [
    "a: !!bool x",
    "a: !!timestamp x",
    "a: *b",
    "lesson: 1",
    "\t- [",
    "\0",
]


@given(st.lists(st.tuples(st.integers(0, 70), st.sampled_from(SLIPS), st.booleans()), max_size=3))
@example([(1, "a: !!bool x", False)])
@example([(1, "a: !!timestamp x", False)])
def test_a_lesson_with_slips_is_built_or_refused_by_name(lesson, folder, slips):
    lines = (lesson.folder / "lesson.md").read_text().split("\n")
    for at, slip, replaces in slips:
        lines[at : at + replaces] = [slip]
    (folder / "lesson.md").write_text("\n".join(lines))
    (folder / "checks.py").write_text((lesson.folder / "checks.py").read_text())
    try:
        read = read_lesson(folder)
    except LabError as error:
        assert "lesson.md" in str(error)
    else:
        assert read.exercises.keys() == lesson.exercises.keys()
        nbformat.validate(json.loads(notebook_text(read)))


# Answer markers

SPACES = st.text(" \t\xa0", max_size=2)
CODE_LINES = made_of("x = 1\n", "\n", "print('# exercise: no')\n", "# the exercise: no\n", most=4)


@given(
    st.lists(st.text("az09", min_size=1, max_size=3), min_size=1, max_size=3).map("-".join),
    st.sampled_from(["#", "--", "//", "<!--"]),
    st.lists(SPACES, min_size=4, max_size=4),
    st.sampled_from([str.lower, str.upper, str.title]),
    st.sampled_from(["", " ", " -->", ". Mine"]),
    CODE_LINES,
    CODE_LINES,
)
def test_a_marker_is_found_however_it_is_typed(name, opener, gaps, case, end, above, below):
    a, b, c, d = gaps
    marker = case(f"{a}{opener}{b}exercise{c}:{d}{name}{end}")
    assert exercise_id(above + below) is None
    assert exercise_id(f"{above}{marker}\n{below}") == name


@given(made_of("..", "/", ".", "a", " ", "'", '"', "-a", "\\", "~"))
def test_a_cell_never_names_a_file_outside_its_folder(folder, name):
    if file := Cell.parse(f"%%writefile {name}\ntext").written_file:
        assert folder.resolve() in (folder / file).resolve().parents


# Submissions


@given(
    st.text('a "\\\t\n€ÿü…', max_size=12),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]),
    LINE_ENDS,
    st.sampled_from([None, 1, "\t"]),
    st.booleans(),
    st.booleans(),
)
def test_saving_again_changes_no_answer(lesson, typed, encoding, end, indent, escaped, as_lines):
    document = json.loads(notebook_text(lesson, solved=True))
    answer = f"# exercise: double\nx = 'é {typed}'"
    for cell in document["cells"]:
        source = answer if cell["id"] == "double" else "".join(cell["source"])
        source = source.replace("\n", end)
        cell["cell_type"] = cell["cell_type"].title() if escaped else cell["cell_type"]
        cell["source"] = source.splitlines(keepends=True) if as_lines else source
    text = json.dumps(document, indent=indent, ensure_ascii=escaped).replace("\n", end)
    cells, notes = lift(saved_versions(text.encode(encoding)), lesson)
    assert answer in cells and lesson.exercises["quarter"].model in cells and not notes


NEW_CELLS = [nbformat.v4.new_code_cell, nbformat.v4.new_markdown_cell, nbformat.v4.new_raw_cell]
TYPED = st.text('a é😀"\\\0\n\f\x85\u2028', max_size=12)


@given(st.lists(st.tuples(st.sampled_from(NEW_CELLS), TYPED), max_size=4))
def test_cells_are_read_as_nbformat_reads_them(typed):
    text = nbformat.writes(nbformat.v4.new_notebook(cells=[new(source) for new, source in typed]))
    theirs = [(cell.cell_type, cell.source, cell.id) for cell in nbformat.reads(text, 4).cells]
    assert [(cell.type, cell.source, cell.id) for cell in cells_of(json.loads(text))] == theirs


ODD = [None, True, 5, "", "x", "\ud800", [], ["x"], [1], [[]], [{}], {}, {"tags": 1}, {"x": {}}]
FIELDS = ["cell_type", "source", "id", "metadata", "outputs", "attachments", "execution_count"]
HARM = st.tuples(st.integers(0, 11), st.sampled_from(FIELDS), st.sampled_from(ODD)) | st.tuples(
    st.none(), st.sampled_from(["cells", "metadata", "nbformat"]), st.sampled_from(ODD)
)


@given(st.lists(HARM, min_size=1, max_size=3))
def test_a_notebook_with_odd_fields_is_read_and_updated_or_else_left_alone(lesson, folder, harms):
    document = json.loads(notebook_text(lesson))
    cells, mine = document["cells"], "# exercise: double\nmine = 1"
    cells.append({"cell_type": "code", "source": mine})
    for at, field, value in harms:
        (document if at is None else cells[at])[field] = value
    (file := folder / f"{LESSON}.ipynb").write_text(text := json.dumps(document))
    with suppress(LabError):
        answer_cells(file, lesson)
    if any(change.failed for change in updating.update(folder, [lesson])):
        assert file.read_text() == text
    elif document["cells"] is cells:
        assert any(same_code(each, mine) for each in answer_cells(file, lesson)[0])


# Scripts

AWKWARD = made_of(";", "--", "/*", "//", " ", "a", "(", "{", "}", '"', most=4)
TEXT = AWKWARD.map("'{}'".format)
LINE_COMMENT = made_of(";", "'", "/*", " a", most=3).map("--{}\n".format)
BLOCK_COMMENT = made_of(";", "'", "--", "\n", " a", most=3).map("/* {} */".format)
GAP = made_of(" ", "\n", LINE_COMMENT, BLOCK_COMMENT, most=3).map(" {}".format)
SELECTS = st.lists(st.tuples(GAP, GAP, TEXT, GAP), max_size=4)
RUBBISH = made_of(*"'\"`;\\\n\r {}()=!%/*-a", "set ", "DUMP", "--", "/*", "*/", "\ufeff", most=20)


def place_of(script, statement):
    return script.split("\n")[statement.line - 1][statement.column :]


@given(SELECTS, LINE_ENDS, st.sampled_from(["", "\ufeff"]))
def test_a_hive_script_is_cut_where_sqlite_would_cut_it(selects, end, mark):
    script = "".join(f"{a}SELECT{b}{text}{c};" for a, b, text, c in selects)
    found = hive.split(mark + script.replace("\n", end))
    with sqlite3.connect(":memory:") as database:
        values = [database.execute(each.text).fetchone()[0] for each in found]
    database.close()
    assert values == [text[1:-1] for _, _, text, _ in selects]
    assert all(each.closed and place_of(script, each).startswith("SELECT") for each in found)


@given(SELECTS, made_of(";", "'", " a", most=3))
def test_phoenix_also_has_comments_that_start_with_slashes(selects, remark):
    script = "".join(f"{a}SELECT //{remark}\n{text}{b}; //{remark}\n" for a, b, text, _ in selects)
    found = [re.sub(r"^SELECT\s+", "", each.text) for each in hive.split(script, hive.PHOENIX)]
    assert found == [text for _, _, text, _ in selects]


PIG = st.one_of(
    st.builds("a = LOAD{}{}{};".format, GAP, TEXT, GAP),
    st.builds("b = FOREACH a {{{}c = FILTER d BY e == {};{}GENERATE c; }};".format, GAP, TEXT, GAP),
    st.builds("DEFINE m(x) RETURNS y {{{}$y = LOAD {}; }};".format, GAP, TEXT),
    st.builds("a = LOAD {} AS (b: {{(c: int)}});".format, TEXT),
    st.sampled_from(["DUMP a;", "DUMP a\n", "rmf out/*\n", "%default n 'a;b'\n", "fs -ls\n"]),
)


@given(st.lists(st.tuples(GAP, PIG), max_size=5), st.sampled_from(["\n", "\r\n"]))
def test_a_pig_script_is_cut_into_the_statements_that_it_was_made_of(parts, end):
    script = "".join(gap + text for gap, text in parts).replace("\n", end)
    found = pig.split(script)
    assert [each.text for each in found] == [text.strip().replace("\n", end) for _, text in parts]
    assert all(each.is_complete for each in found)
    assert all(place_of(script, each).startswith(each.text[:4]) for each in found)
    again = pig.split(pig.in_place(found))
    assert [(each.text, each.line) for each in again] == [(each.text, each.line) for each in found]


@given(RUBBISH)
def test_any_text_is_cut_into_statements_that_know_their_place(script):
    for each in hive.split(script):
        assert each.verb and place_of(hive.tidy(script), each)[0] in (each.text[0], "\\")
    statements = pig.split(script)
    for each in statements:
        assert place_of(script, each)[0] == each.text[0]
    assert set(pig.needed(statements, statements[-1:])) <= set(statements)


def as_java_stores(text):
    """The escapes of java.util.Properties.store."""
    units = [int.from_bytes(pair) for pair in re.findall(b"(?s)..", text.encode("utf-16-be"))]
    named = {"\t": "\\t", "\n": "\\n", "\r": "\\r", "\f": "\\f"} | {c: f"\\{c}" for c in "\\ =:#!"}
    return [named.get(chr(n), chr(n) if 32 < n < 127 else f"\\u{n:04X}") for n in units]


SETTING = st.text("a.=:#!\\ \t\né😀u", max_size=6).map("k{}k".format)


@given(st.dictionaries(SETTING, SETTING, max_size=4), LINE_ENDS, st.data())
def test_a_flume_configuration_is_read_as_java_wrote_it(settings, end, data):
    text = ""
    for key, value in settings.items():
        pieces = as_java_stores(value)
        pieces.insert(data.draw(st.integers(1, len(pieces))), f"\\{end}   ")
        text += data.draw(st.sampled_from(["", "  ", f"# a = b\\{end}", f"! c{end}{end}"]))
        sign = data.draw(st.sampled_from(["=", " = ", ":", " ", "\t: "]))
        text += "".join([*as_java_stores(key), sign, *pieces, end])
    assert Config("a1", text).properties == settings


# Engines' logs

NAME = st.text("ab =()-é:", max_size=5).map("x{}x".format)
NOISE = made_of("2027-01-01 10:00:00,000 INFO mapreduce.Job: a\n", "WARNING: b\n", "\n", most=2)


@given(
    st.dictionaries(NAME, st.dictionaries(NAME, st.integers(), min_size=1, max_size=3), max_size=3),
    NOISE,
    st.booleans(),
)
def test_a_jobs_counters_come_back_from_its_log(groups, noise, from_terminal):
    log = noise + "".join(
        f"\t{group}\n" + "".join(f"\t\t{name}={value}\n" for name, value in counters.items())
        for group, counters in groups.items()
    )
    log = (log + noise).replace("\n", "\r\n" if from_terminal else "\n")
    assert streaming.counter_groups(log) == groups


PATH = made_of("a", " ", "/", " 1 bytes,", "\u2028", "\x1c", most=4).map("/{}".format)


@given(st.lists(st.tuples(PATH, st.lists(st.integers(1, 10**9), max_size=3)), max_size=4), NOISE)
def test_files_and_blocks_come_back_from_fscks_report(files, noise):
    report = noise + "/ <dir>\n"
    for path, sizes in files:
        report += f"{path} {sum(sizes)} bytes, replicated: replication=2, 1 block(s):  OK\n"
        for n, size in enumerate(sizes):
            place = f"DatanodeInfoWithStorage[127.0.0.1:{n},DS-1,DISK]"
            report += f"{n}. BP-1:blk_{n}_1 len={size} Live_repl=1  [{place}]\n"
    found = fsck.stored_files(report)
    assert [(file.path, [block.size for block in file.blocks]) for file in found] == files


@given(st.lists(st.tuples(WORD, st.integers(1, 3), NOISE), min_size=1, max_size=3))
def test_the_last_python_error_is_picked_out_of_a_tasks_log(errors):
    def traceback(word, depth, folder):
        frames = f'  File "{folder}{word}.py", line 1, in f\n    {word}()\n' * depth
        return f"Traceback (most recent call last):\n{frames}ValueError: {word}"

    log = "".join(f"{traceback(word, depth, '/a b/c/')}\n{noise}" for word, depth, noise in errors)
    assert streaming.last_traceback(log) == traceback(*errors[-1][:2], "")


LOG = made_of(
    *(
        "\n",
        "\n\tat a.B\n",
        " ",
        "'",
        "Caused by: ",
        "java.io.IOException: ",
        "FAILED: ",
        "DDLTask",
    ),
    *("ParseException ", "line 1:2 ", "line 9:0", "line 1:99999999999999", "[Error 20003]: "),
    *(" Vertex failed, ", "Status: Failed", "PythonException", 'File "a", line 1, in b'),
    *("Traceback (most recent call last):\n", "<line 1, column 0>", "<line 7, column 3>"),
    *("2027-01-01 10:00:00,000 [main] ERROR a.B - ", "ERROR 1200: ", "ERROR 1066: ", "\0"),
    *("Projected field [(] does not exist in schema: ", "Undefined alias: a", "Error: "),
    *("0. BP-1 len=1", " map 5% reduce 0%", "failed with state KILLED due to: ", "ERROR 601 "),
)


@given(LOG, RUBBISH)
@example("line 1:99999999999999", "")
@example("0. BP-1 len=1", "")
def test_any_log_gets_a_short_diagnosis_and_breaks_no_reader(log, script):
    statement = hive.split(f"SELECT {script}")[0]
    error = hive_errors.explain([log], 40000, log.split("\n"), statement, "a.hql")
    assert 0 < error.code < 256 and len(str(error)) < 2 * len(log + script) + 500
    result = Result()
    for line in log.splitlines(keepends=True):
        result.take("stderr", line)
    source = pig_advice.Source(script, Options(), runner=lambda *_: Result())
    assert str(pig_advice.explain(source, result))
    assert all(each in log or "in a task" in each for each in spark_errors.cause(log))
    job = JobLog("job_1_1", [])
    assert [line for line in log.split("\n") if job.take(line)] == job.lines
    for read in (fsck.stored_files, hbase_advice.advice_on, kafka_advice.explain):
        read(log)
    flume_advice.explain(log)
