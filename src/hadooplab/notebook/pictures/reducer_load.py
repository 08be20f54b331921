"""How many of a learner's own records each reducer would get."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hadooplab.checks.verdict import NotYet, code
from hadooplab.engines.hadoop import streaming
from hadooplab.notebook import render
from hadooplab.notebook.pictures.shuffle import run_script
from hadooplab.sandbox.errors import LabError

_REDUCERS = range(1, 13)


@dataclass(frozen=True)
class Load:
    keys: Counter[str]
    share: float
    """Of all records."""

    @property
    def largest(self) -> str:
        """The key with the most records, and its share of this reducer's."""
        [(key, records)] = self.keys.most_common(1)
        return f"{key.replace('\t', ' ')} ({records / self.keys.total():.0%})"


def show_reducer_load(
    mapper: str,
    file: str,
    reducers: int = 4,
    key_fields: int = 1,
    partition_fields: int | None = None,
) -> None:
    """Run a mapper on a local file, and deal its records out by Hadoop's own rule.

    The key is the first `key_fields` fields. With `partition_fields`, only that many choose the
    reducer, as with KeyFieldBasedPartitioner. A slider changes the number of reducers.
    """
    if reducers not in _REDUCERS:
        raise LabError(f"The picture has room for 1 to {_REDUCERS[-1]} reducers.")
    try:
        if not (records := run_script(mapper, Path(file))):
            raise NotYet(f"{code(mapper)} prints nothing yet.")
    except NotYet as problem:
        render.nothing_to_draw(str(problem))
        return
    keys = Counter(streaming.key_of(record, key_fields) for record in records)
    render.sliders({"Reducers": (_REDUCERS, reducers)}, lambda n: _draw(keys, n, partition_fields))


def _draw(keys: Mapping[str, int], reducers: int, fields: int | None) -> dict[str, str]:
    dealt: list[Counter[str]] = [Counter() for _ in range(reducers)]
    for key, records in keys.items():
        dealt[streaming.partition(key, reducers, fields)][key] = records
    loads = [Load(own, own.total() / sum(keys.values())) for own in dealt]
    busiest = max(load.share for load in loads)
    summary = (
        f"The busiest reducer gets {busiest:.0%} of the records. "
        f"An even share would be {1 / reducers:.0%}."
    )
    text = [
        f"reducer {n}: {load.keys.total():,} records ({load.share:.0%}), {len(load.keys):,} keys"
        + (f"; the largest is {load.largest}" if load.keys else "")
        for n, load in enumerate(loads)
    ]
    return render.bundle("reducer_load", "\n".join([summary, *text]), loads=loads, summary=summary)
