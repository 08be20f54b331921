"""An empty broker for one check, so that an answer may use the lesson's own names."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from hadooplab.checks.verdict import NotYet, code
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.kafka.tools import BROKER
from hadooplab.engines.kafka.topics import Topics, topics_at
from hadooplab.sandbox import calling, wire
from hadooplab.sandbox.errors import LabError, without_frames

_TYPED_ADDRESS = re.compile(
    r"(?im)^[^#\n]*?(?:bootstrap|broker)[^#\n]*?((?:localhost|\d+(?:\.\d+){3}):\d+)"
    r"|^[^#\n]*?([\w.-]+:9092)\b"
)


class _Started(Exception):
    """Carries the broker's port out of the call, which stays open."""


@contextmanager
def spare_broker(workspace: Workspace) -> Iterator[tuple[Workspace, Topics]]:
    """The workspace with KAFKA_BROKER set, and the broker's topics. All goes at the end."""
    try:
        spare = ["hadooplab.kafka.Spare"]
        call = calling.connect(spare, "kafka", addon=True, environment=workspace.environment)
    except wire.NotReady:
        raise LabError("Kafka stopped during the check.") from None
    with closing(call), topics_at(f"127.0.0.1:{_port(call)}") as topics:
        # The first use of a group makes the topic of offsets. That is not the answer's time.
        topics.committed("nobody", "nothing")
        yield workspace.with_variables({BROKER: topics.address}), topics


def refuse_typed_address(text: str, instead: str) -> None:
    """An answer with an address of its own would reach the learner's broker."""
    if found := _TYPED_ADDRESS.search(text):
        raise NotYet(
            f"Your answer names the address {code(found[1] or found[2])}. The check has a broker "
            f"of its own, at another address. Use {instead}."
        )


def _port(call: wire.Call) -> int:
    printed, errors = bytearray(), bytearray()

    def take(data: bytes) -> None:
        printed.extend(data)
        if printed.endswith(b"\n"):
            raise _Started

    try:
        with suppress(wire.Lost):
            call.finish(take, errors.extend)
    except _Started:
        return int(printed)
    causes = without_frames(errors.decode(errors="replace"))
    raise LabError(" ".join(["Kafka could not start a broker for the check.", *causes[-1:]]))
