"""How far consumer groups are behind a Kafka topic, by partition and over time."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from IPython.display import display

from hadooplab.engines import api
from hadooplab.engines.kafka.tools import BROKER
from hadooplab.engines.kafka.topics import Offsets, Topics, topics_at
from hadooplab.notebook import render

_STEP_SECONDS = 0.25
_MAX_STEPS = 200


@dataclass(frozen=True)
class Moment:
    seconds: float
    ends: Offsets
    committed: Mapping[str, Offsets]
    """By group."""

    def lags(self, group: str) -> Offsets:
        """Where a group has committed nothing, all of the partition counts."""
        done = self.committed[group]
        return {number: max(0, end - done.get(number, 0)) for number, end in self.ends.items()}

    def lag(self, group: str) -> int:
        return sum(self.lags(group).values())


def show_lag(topic: str, group: str, *more_groups: str, seconds: float = 0) -> None:
    """Draw each group's lag in each partition. With `seconds`, watch it change for that long."""
    groups = [group, *more_groups]
    api.up("kafka")
    with topics_at(api.environment()[BROKER]) as topics:
        if topic not in topics.names():
            message = "Kafka has no topic of that name yet."
            render.nothing_to_draw(message)
            return
        began = time.monotonic()
        moments = [_look(topics, topic, groups, 0)]
        picture = display(_draw(topic, moments, seconds), raw=True, display_id=True)
        while moments[-1].seconds < seconds:
            time.sleep(max(_STEP_SECONDS, seconds / _MAX_STEPS))
            moments.append(_look(topics, topic, groups, time.monotonic() - began))
            picture.update(_draw(topic, moments, seconds), raw=True)


def _look(topics: Topics, topic: str, groups: Sequence[str], seconds: float) -> Moment:
    # Offsets first, so that none is beyond the end that is read after it.
    committed = {group: topics.committed(group, topic) for group in groups}
    return Moment(seconds, topics.ends(topic), committed)


def _draw(topic: str, moments: Sequence[Moment], seconds: float) -> render.Bundle:
    now = moments[-1]
    peaks = {group: max(each.lag(group) for each in moments) for group in now.committed}
    text = []
    for group, peak in peaks.items():
        text.append(f"{group} on {topic}: lag {now.lag(group):,} (at most {peak:,})")
        for number, lag in now.lags(group).items():
            done = now.committed[group].get(number)
            text.append(
                f"  partition {number}: committed {'none' if done is None else f'{done:,}'}, "
                f"end {now.ends[number]:,}, lag {lag:,}"
            )
    return render.bundle(
        "lag",
        "\n".join(text),
        topic=topic,
        moments=moments,
        peaks=peaks,
        top=max(1, *peaks.values()),
        longest=max(1, *now.ends.values()),
        span=max(seconds, now.seconds),
        watching=now.seconds < seconds,
    )
