"""Combiners, partitioners, counters and joins: our copies of Hadoop's rules, and the pictures."""

import subprocess
import sys
from collections import Counter
from random import Random

import pytest
from support import SHEBANG

import hadooplab
from hadooplab.checks.cells import Answer
from hadooplab.checks.kind import judge
from hadooplab.checks.mapreduce.jobs import require_together
from hadooplab.checks.verdict import NotYet
from hadooplab.datasets import shows
from hadooplab.engines.hadoop import streaming
from hadooplab.notebook import job_log, render

REPORTS = [
    "reporter:counter:Rows,No price,2",
    "reporter:counter:Rows,No price,+3 ",
    "reporter:counter: Rows, Spaced,1",
    "reporter:counter:Rows,Spoilt, 1",
    "reporter:counter:Rows,a,b,1",
    "reporter:counter:Rows,1",
    "reporter:counter:Rows,Half,0.5",
    " reporter:counter:Rows,Indented,1",
]


@pytest.fixture
def drawn(monkeypatch, tmp_path):
    """The bundles that the pictures show. A slider shows one for each of its values."""
    bundles = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(render, "display", lambda bundle, raw: bundles.append(bundle))

    def slide(choices, draw):
        [(values, _)] = choices.values()
        bundles.extend(map(draw, values))

    monkeypatch.setattr(render, "sliders", slide)
    return bundles


def test_key_fields_and_counters_agree_with_yarn(lab):
    countries = ["France", "United Kingdom", "EIRE", "Côte d’Ivoire", "日本", "a", "b", "c"]
    records = [f"{country}\t{month}\t1" for month in ("11", "02", "10") for country in countries]
    (lab.folder / "tell.sh").write_text(
        f"#!/bin/sh\ncat\ncat >&2 <<'END'\n{streaming.as_text(REPORTS)}END\n"
    )
    done = lab.job(
        "-D mapreduce.job.maps=1 -D mapreduce.job.reduces=3 -D stream.num.map.output.key.fields=2 "
        "-D mapreduce.partition.keypartitioner.options=-k1,1 -files tell.sh -mapper tell.sh "
        f"-reducer cat -partitioner {streaming.KEY_FIELD_PARTITIONER}",
        streaming.as_text(records),
    )
    for part in range(3):
        ours = [r for r in records if streaming.partition(streaming.key_of(r, 2), 3, 1) == part]
        theirs = hadooplab.read_text(f"{done.output}/part-0000{part}")
        assert streaming.lines_of(theirs) == streaming.shuffle(ours, 2)
    counted = {
        ("Rows", name): n for name, n in streaming.counter_groups(done.stderr)["Rows"].items()
    }
    assert counted == streaming.reported_counters(streaming.as_text(REPORTS))
    assert counted["Rows", "No price"] == 5


def test_a_combiners_crash_is_laid_at_its_door(lab):
    (lab.folder / "add.py").write_text(
        f"{SHEBANG}import os, sys\nfor x in sys.stdin: print(int(x) * int(os.environ['TIMES']))\n"
    )
    options = "-files add.py -mapper cat -combiner add.py -reducer cat -cmdenv TIMES=2"
    note = lab.job(options, "1\noops\n2\n", code=1).stderr.split("\nhadooplab: ")[1]
    assert "Your combiner crashed" in note
    assert r"input line: 'oops\t\n'" in note


def test_the_shuffle_picture_and_the_card_show_a_jobs_own_counters(lab, drawn):
    (lab.folder / "tell.sh").write_text(f"#!/bin/sh\ncat\necho '{REPORTS[0]}' >&2\n")
    options = "-D mapreduce.job.maps=1 -files tell.sh -mapper tell.sh -combiner uniq -reducer cat"
    done = lab.job(options, "ant\t1\n" * 50)
    job = job_log.JobLog("job_1", [])
    for line in done.stderr.splitlines():
        job.take(line)
    assert job.headline_counters() == {
        "Map input records": 50,
        "Map output records": 50,
        "Combine output records": 1,
        "Reduce input groups": 1,
        "Reduce output records": 1,
        "Rows: No price": 2,
    }
    hadooplab.show_shuffle_bytes(f"{done.output}/")
    hadooplab.show_shuffle_bytes(done.output, "never-written")
    real, missing = (bundle["text/plain"] for bundle in drawn)
    size = job.counters()["Reduce shuffle bytes"]
    assert f"(with a combiner): {size} bytes shuffled; 50 records left the mappers, 1 " in real
    assert missing.startswith("Nothing to draw.")


def test_the_load_picture_deals_the_mappers_own_keys(drawn, tmp_path):
    (tmp_path / "rows").write_text("<hot>\t1\n" * 9 + "cold\t1\n")
    (tmp_path / "same.py").write_text(f"{SHEBANG}import sys\nprint(sys.stdin.read(), end='')")
    hadooplab.show_reducer_load("same.py", "rows")
    assert "reducer 0: 10 records (100%), 2 keys" in drawn[0]["text/plain"]
    hot = streaming.partition("<hot>", 12)
    assert f"reducer {hot}: 9 records (90%)" in drawn[11]["text/plain"]
    assert "&lt;hot&gt;" in drawn[11]["text/html"]


@pytest.mark.parametrize(
    ("script", "why"),
    [
        (None, "no file"),
        (SHEBANG, "prints nothing"),
        (f"{SHEBANG}1 / 0", "ZeroDivisionError"),
        ("print(1)", "#!"),
    ],
)
def test_the_load_picture_says_why_there_is_nothing_to_draw(drawn, tmp_path, script, why):
    (tmp_path / "rows").write_text("a\n")
    if script is not None:
        (tmp_path / "map.py").write_text(script)
    hadooplab.show_reducer_load("map.py", "rows")
    [note] = drawn
    assert "Nothing to draw." in note["text/plain"]
    assert why in note["text/plain"]


def test_a_partitioner_may_choose_any_reducers_that_keep_groups_whole():
    require_together({"0": ["a\t1", "a\t2"], "1": ["b\t1"], "2": []}, 1)
    with pytest.raises(NotYet, match="`a` went to different reducers"):
        require_together({"0": ["a\t1"], "1": ["a\t2", "b\t1"]}, 1)
    with pytest.raises(NotYet, match="one reducer got them all"):
        require_together({"0": ["a\t1", "b\t1"], "1": []}, 1)


@pytest.mark.parametrize(
    ("lesson", "exercise"),
    [
        ("10_combiners", "summary-combiner"),
        ("10_combiners", "counting-mapper"),
        ("11_joins", "word-joiner"),
        ("11_joins", "lean-join"),
    ],
)
@pytest.mark.parametrize(
    "body",
    [
        "import os, shutil; shutil.rmtree(os.path.dirname(os.getcwd()))",
        "while True: print('x' * 100000)",
        "raise SystemExit(3)",
        "print('Alta\\t0\\t0\\t0\\t0')",
    ],
)
def test_an_unruly_script_fails_and_is_still_graded(course, lesson, exercise, body):
    kind = course.lesson(lesson).exercises[exercise].kind
    verdict = judge(exercise, kind, Answer(f"%%writefile {kind.file}\n{SHEBANG}{body}"), seed=1)
    assert verdict.status == "failed", verdict.message


def test_the_small_join_gives_its_eight_rows(course, tmp_path):
    shows.provide(tmp_path, seed=1, scale=0.01)
    scripts = course.lesson("11_joins").model_files

    def run(name, lines):
        command = [sys.executable, "-c", scripts[name]]
        return subprocess.check_output(command, input="\n".join(lines), text=True).splitlines()

    lines = [
        line for file in tmp_path.glob("words/*.txt") for line in file.read_text().splitlines()
    ]
    rows = run("join_words.py", streaming.shuffle(run("label_words.py", lines)))
    assert sorted(row.replace("\t", " ") for row in rows) == [
        "able Apr-04 13 991",
        "able Dec-15 100 991",
        "able Jan-01 5 991",
        "about Feb-02 3 11",
        "about Mar-03 8 11",
        "actor Feb-22 3 22",
        "burger Feb-23 5 15",
        "burger Mar-08 2 15",
    ]


def test_shows_follow_the_seed_and_the_scale(tmp_path):
    def made(seed, scale):
        shows.provide(tmp_path, seed, scale)
        return [file.read_text() for file in sorted(tmp_path.glob("shows/*.csv"))]

    assert made(1, 0.01) == made(1, 0.01) != made(2, 0.01)
    assert sum(text.count("\n") for text in made(1, 0.1)[3:]) == shows.FULL_ROWS // 10


def test_every_listing_repeats_and_every_channel_has_a_show():
    for seed in range(20):
        pairs = Counter(shows.listings(Random(seed)))
        assert min(pairs.values()) > 1
        assert {pair.split(",")[1] for pair in pairs} == set(shows.CHANNELS)
