"""Containers over time, from YARN's records of the learner's own applications."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from IPython.display import display

from hadooplab.engines import api
from hadooplab.engines.hadoop import applications
from hadooplab.engines.hadoop.applications import Container
from hadooplab.notebook import render

_MAX_LANES = 24


@dataclass(frozen=True)
class Timeline:
    """Times are seconds since 1970."""

    name: str
    queue: str
    outcome: str
    submitted: float
    started: float
    finished: float
    containers: list[Container]

    @property
    def lanes(self) -> list[list[Container]]:
        """Containers that did not overlap share a row."""
        lanes: list[list[Container]] = []
        for container in self.containers:
            free = (lane for lane in lanes if lane[-1].end <= container.start)
            if (lane := next(free, None)) is None:
                lanes.append(lane := [])
            lane.append(container)
        return lanes


def show_containers(*logs: str) -> None:
    """Draw finished distributed shell applications. Name the files of their clients' logs."""
    texts = (Path(log).read_text(errors="replace") for log in logs if Path(log).is_file())
    named = [found[0] for text in texts if (found := re.search(applications.ID, text))]
    ended = {each.id for each in applications.listed(_ask) if each.final_state != "UNDEFINED"}
    timelines = [_timeline(application) for application in named if application in ended]
    if not timelines:
        message = "Those files name no finished application that YARN remembers. Run it first."
        render.nothing_to_draw(message)
        return
    display(_draw(timelines), raw=True)


def _draw(timelines: Sequence[Timeline]) -> render.Bundle:
    origin = min(timeline.submitted for timeline in timelines)
    span = max(timeline.finished for timeline in timelines) - origin
    return render.bundle(
        "containers",
        "\n".join(line for timeline in timelines for line in _lines(timeline, origin)),
        timelines=timelines,
        origin=origin,
        span=span,
        ticks=range(0, int(span) + 1, int(span) // 10 + 1),
        max_lanes=_MAX_LANES,
        label=_label,
    )


def _lines(app: Timeline, origin: float) -> Iterator[str]:
    began = app.started - origin
    yield (
        f"{app.name} ({app.queue}, {app.outcome}): submitted at {app.submitted - origin:.1f} s, "
        f"began at {began:.1f} s, done at {app.finished - origin:.1f} s; "
        f"{len(app.containers)} containers, {len(app.lanes)} at once"
    )
    for lane in app.lanes[:_MAX_LANES]:
        yield "  " + "; ".join(
            f"{_label(each)}: from {began + each.start:.1f} to {began + each.end:.1f} s"
            for each in lane
        )


def _label(container: Container) -> str:
    """The cross comes first, since a short bar cuts its label off."""
    number, code = container.number, container.exit_code
    return f"✘ {number}, exit {code}" if code else str(number)


def _timeline(application: str) -> Timeline:
    report = applications.report(_ask, application)
    submitted, finished = (int(report[key]) / 1000 for key in ("Start-Time", "Finish-Time"))
    ran = not report["Aggregate Resource Allocation"].startswith("0 MB")
    containers, seconds = applications.shell_containers(_ask, application) if ran else ([], 0)
    return Timeline(
        report["Application-Name"],
        report["Queue"].removeprefix("root."),
        report["Final-State"].lower(),
        submitted,
        max(submitted, finished - seconds),
        finished,
        containers,
    )


def _ask(*command: str) -> str:
    return api.run(command, check=False).stdout
