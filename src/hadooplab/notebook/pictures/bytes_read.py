"""How much of a table each of several Hive queries reads, by Tez's own counters."""

from collections.abc import Mapping
from dataclasses import dataclass

from hadooplab.checks.tables.table import Table
from hadooplab.engines.hive import frames
from hadooplab.notebook import render
from hadooplab.notebook.pictures.asking_hive import hive_with
from hadooplab.sandbox.errors import LabError


@dataclass(frozen=True)
class Reading:
    label: str
    size: int
    """Bytes of the files that the tasks were given. A columnar reader skips parts of those."""
    rows: int
    result: str


def show_bytes_read(queries: Mapping[str, str], *, rows: bool = False) -> None:
    """Run each labelled query, and draw the bytes that it read; or, with `rows`, the rows."""
    if not isinstance(queries, Mapping) or not queries:
        raise LabError('Give each query a label, as in show_bytes_read({"all": "SELECT …"}).')
    readings = measure(queries)
    figures = [each.rows if rows else each.size for each in readings]
    bars, unit = list(zip(readings, figures, strict=True)), "rows" if rows else "bytes"
    text = "\n".join(f"{each.label}: {n:,} {unit} read, for {each.result}" for each, n in bars)
    render.show("bytes_read", text, bars=bars, unit=unit, most=max(1, *figures))


def measure(queries: Mapping[str, str]) -> list[Reading]:
    # Hive would answer a simple query without a job, and then nothing is counted.
    with hive_with("hive.fetch.task.conversion", "none") as hive:
        hive.keep = 1
        return [_reading(label, query, hive) for label, query in queries.items()]


def _reading(label: str, query: str, hive: frames.Collector) -> Reading:
    hive.replies.clear()
    hive.run(query)
    if not (hive.replies and (reply := hive.replies[-1]).operation == "QUERY"):
        raise LabError(f"{label!r} does not end in a query.")
    result = f"{reply.total:,} rows"
    if reply.total == 1:
        result = ", ".join(Table(reply.names, frames.values(reply)).cells("NULL")[0])
    return Reading(
        label,
        size=reply.counters.get("INPUT_SPLIT_LENGTH_BYTES", 0),
        rows=reply.rows_read,
        result=result,
    )
