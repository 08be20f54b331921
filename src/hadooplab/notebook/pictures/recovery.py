"""Blocks moving between DataNodes, as the NameNode reports it from moment to moment."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

from IPython.display import display

from hadooplab.engines import api
from hadooplab.engines.hadoop.fsck import locate_blocks
from hadooplab.notebook import render
from hadooplab.notebook.pictures.blocks import datanodes, name_of

_PATIENCE_SECONDS = 90
_MAX_BLOCKS = 40
_MAX_MOMENTS = 4


@dataclass(frozen=True)
class Moment:
    live: frozenset[str]
    holders: Mapping[str, Mapping[str, frozenset[str]]]
    """By path, then by a block's label."""
    settled: bool
    seconds: float = field(compare=False)


def watch_blocks(*paths: str) -> None:
    """Draw where the blocks of HDFS folders are, until HDFS has caught up with its DataNodes."""
    states = {d.name: d.state for d in api.status().services if d.name.startswith("datanode")}
    running = {name for name, state in states.items() if state == "running"}
    began = time.monotonic()
    moments = [_look(paths, running, began)]
    if not any(moments[0].holders.values()):
        message = "HDFS has no blocks there yet."
        render.nothing_to_draw(message)
        return
    picture = display(_draw(moments, list(states)), raw=True, display_id=True)
    while not moments[-1].settled and time.monotonic() < began + _PATIENCE_SECONDS:
        time.sleep(0.2)
        if (moment := _look(paths, running, began)) != moments[-1]:
            moments = [*moments[: _MAX_MOMENTS - 1], moment]
            picture.update(_draw(moments, list(states)), raw=True)
    if not moments[-1].settled:
        picture.update(_draw(moments, list(states), gave_up=True), raw=True)
        print(f"HDFS is still busy after {_PATIENCE_SECONDS} seconds. Run this again to watch on.")


def _look(paths: Sequence[str], running: set[str], began: float) -> Moment:
    named = partial(name_of, names=datanodes())
    report = api.run(["hdfs", "dfsadmin", "-report", "-live"], check=False).stdout
    live = frozenset(map(named, re.findall(r"^Name: (\S+)", report, re.MULTILINE)))
    holders: dict[str, dict[str, frozenset[str]]] = {path: {} for path in paths}
    settled = live == running
    for path in paths:
        for file in locate_blocks(path):
            for number, block in enumerate(file.blocks):
                # For a second, the NameNode still lists the replicas of a node that it gave up on.
                nodes = frozenset(map(named, block.addresses))
                nodes = nodes & live if live else nodes
                settled &= len(nodes) in (0, min(file.replication, len(running)))
                if len(holders[path]) < _MAX_BLOCKS:
                    label = PurePosixPath(file.path).stem
                    holders[path][f"{label}#{number}" if file.blocks[1:] else label] = nodes
    # We know no DataNodes of somebody else's cluster, so there is nothing to wait for.
    return Moment(live, holders, settled or not running, time.monotonic() - began)


def _draw(moments: Sequence[Moment], known: list[str], *, gave_up: bool = False) -> render.Bundle:
    seen = {
        node for m in moments for own in m.holders.values() for at in own.values() for node in at
    }
    nodes = sorted({*known, *seen})
    text = [_line(path, moment, moments[0], nodes) for moment in moments for path in moment.holders]
    watching = not (moments[-1].settled or gave_up)
    return render.bundle(
        "recovery", "\n".join(text), moments=moments, nodes=nodes, watching=watching
    )


def _line(path: str, moment: Moment, first: Moment, nodes: Sequence[str]) -> str:
    held, places = moment.holders[path], []
    for node in nodes:
        words = ["declared dead"] if moment.live and node not in moment.live else []
        words += [
            name if node in first.holders[path].get(name, ()) else f"+{name}"
            for name, at in held.items()
            if node in at
        ]
        places.append(f"{node}: {' '.join(words) or 'none'}")
    places.append(f"missing: {' '.join(name for name, at in held.items() if not at) or 'none'}")
    return f"{path} after {moment.seconds:.0f} s. {'; '.join(places)}"
