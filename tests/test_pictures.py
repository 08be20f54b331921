"""Pictures for those who cannot see them: each has a name, and its text twin has its figures."""

import html
import re
from collections import Counter
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from IPython.core.formatters import DisplayFormatter
from IPython.core.pylabtools import select_figure_formats
from matplotlib.figure import Figure
from support import ROOT

from hadooplab.engines.aws.course import Reading
from hadooplab.engines.hadoop.applications import Container
from hadooplab.engines.hadoop.fsck import Block, StoredFile
from hadooplab.engines.pig.scripts import Job, Result
from hadooplab.engines.spark.stages import Stage
from hadooplab.notebook import aws, chart_cells, pig_cells, render
from hadooplab.notebook.pictures import blocks, containers, lag, recovery, reducer_load, stages


def of_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "datanodes", lambda: {"1": "left", "2": "right"})
    pieces = [Block(32 << 20, ["host:1", "host:2"]), Block(7 << 20, ["host:2"])]
    return blocks._draw(StoredFile("big.csv", 39 << 20, 2, pieces))


def of_containers(_):
    ran = [Container("a", 2, 128, 1.5, 6.5, 0), Container("b", 3, 128, 2.5, 3.5, 137)]
    return containers._draw([containers.Timeline("crawl", "ads", "failed", 100, 104, 112, ran)])


def of_lag(_):
    return lag._draw("visits", [lag.Moment(0, {0: 1500, 1: 70}, {"billing": {0: 1234}})], 0)


def of_recovery(_):
    before = {"logs": {"7": frozenset("a"), "8": frozenset("ab")}}
    after = {"logs": {"7": frozenset(), "8": frozenset("bc")}}
    moments = [
        recovery.Moment(frozenset("abc"), before, settled=False, seconds=0),
        recovery.Moment(frozenset("bc"), after, settled=True, seconds=12),
    ]
    return recovery._draw(moments, ["a", "b", "c"])


def of_reducer_load(_):
    return reducer_load._draw(Counter(a=900, b=61, c=39), 2, None)


def of_stages(monkeypatch):
    shown = []
    ran = [Stage(4, 2, False, 98_765, 0, 4_321, 9), Stage(5, 1, False, 0, 4_320, 0, 0)]
    monkeypatch.setattr(stages, "recording", lambda _: nullcontext(ran))
    monkeypatch.setattr(render, "display", lambda bundle, raw: shown.append(bundle))
    with stages.show_stages(SimpleNamespace(sparkContext=None)):
        pass
    return shown[0]


def of_pig_jobs(_):
    job = Job("job", "kinds", "GROUP_BY", 5000, 40, 812, 7)
    return pig_cells._card(Result(jobs=[job]), "succeeded", 2.5)


def of_cluster(_):
    began = datetime(2026, 3, 3, tzinfo=UTC)
    times = {"StartDateTime": began, "EndDateTime": began + timedelta(seconds=41.5)}
    step = {"Id": "s-77", "Name": "count", "Status": {"State": "FAILED", "Timeline": times}}
    reading = Reading("j-55", "ours", "WAITING", "", [("m5.xlarge", 3)], began, 90)
    return aws._cluster_card(reading, ["STARTING", "WAITING"], [step])


PICTURES = [draw for name, draw in list(globals().items()) if name.startswith("of_")]


def figures(text):
    return {float(each.replace(",", "")) for each in re.findall(r"\d[\d,]*(?:\.\d+)?", text)}


@pytest.mark.parametrize("draw", PICTURES)
def test_the_text_twin_holds_what_the_picture_says(draw, monkeypatch):
    picture = draw(monkeypatch)
    card = BeautifulSoup(picture["text/html"], "html.parser").find(role="figure")
    for decoration in card.select("[aria-hidden]"):
        decoration.decompose()
    said = " ".join([card.get_text(" "), *(e["aria-label"] for e in card.select("[role=img]"))])
    assert card["aria-label"]
    assert set() < figures(said) <= figures(picture["text/plain"])
    for mark in ("declared dead", "+8", "exit 137"):
        assert (mark in said) == (mark in picture["text/plain"])


def test_every_card_heading_and_drawing_is_named():
    for file in ROOT.glob("src/hadooplab/notebook/templates/*.html"):
        text = file.read_text()
        if "{% extends" in text and "{% block body %}" in text:
            assert "{% block label %}" in text, file.name
        assert not re.search(r"<th\b(?![^>]*scope=)", text), file.name
        assert not re.search(r"<(svg|progress|img)\b(?![^>]*aria-(label|hidden))", text), file.name


def test_a_chart_is_described_by_its_labels_which_stay_text():
    figure = Figure()
    left, right = figure.subplots(1, 2)
    frame = pd.DataFrame({"Oslo": [1.5, None, 4], "Nowhere": [float("nan")] * 3})
    frame.plot(ax=left, title='"><b>', ylabel="mm")
    right.bar(["a", "b"], [1200, 3])
    shell = SimpleNamespace(display_formatter=DisplayFormatter())
    chart_cells.install(shell)
    select_figure_formats(shell, "png")  # as the first chart in a kernel does
    page = shell.display_formatter.format(figure)[0]["text/html"]
    assert html.unescape(page.split('"')[1]) == (
        'Chart: "><b>. Up: mm. Oslo: from 1.5 to 4. Chart. Values: from 3 to 1,200.'
    )
