"""One session in Hive's JVM. It lasts as long as its wire call, which Session.java serves.

Each request is a line of JSON on the call's input. The answer is on its output: records, each a
line that starts with RS, with what Hive itself prints in between. The last is "done" or "error".
"""

import json
import math
import os
import queue
import re
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
lazy from typing import Any

from hadooplab.engines.hadoop.routing import task_path
from hadooplab.engines.lines import Lines
from hadooplab.sandbox import calling, wire
from hadooplab.sandbox.errors import LabError

type Cells = list[str | None]
"""A row as Hive prints it, with None for NULL."""

ALL = 2**62
WAREHOUSE = "hive-warehouse"
"""In the HDFS home of a user with a catalog of their own."""

_SESSION = "hadooplab.hive.Session"
_RS = b"\x1e"
# Tez writes these for its containers' logs, which here are the caller's streams.
_TEZ_CHATTER = re.compile(
    rb"[\d-]+ [\d:]+ (Running Dag|Completed Dag|Starting to run new task|Completed running task)"
)
_KEPT_LINES = 2000
_QUEUED_EVENTS = 16


class Refused(Exception):
    """Hive's own error."""

    def __init__(self, causes: list[str], code: int) -> None:
        super().__init__(causes[0])
        self.causes, self.code = causes, code


class SessionLost(LabError):
    def __init__(self) -> None:
        super().__init__(
            "Hive stopped while this ran: it ran out of memory, or was stopped. Your tables are "
            "kept, and Hive starts again at its next use. `hadooplab logs hive` shows its log."
        )


@dataclass
class Reply:
    """Collects what one statement gives. A subclass may pass it on as it comes."""

    names: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    rows: list[Cells] = field(default_factory=list)
    printed: list[str] = field(default_factory=list)
    """The last lines from commands such as SET and dfs."""
    log: list[str] = field(default_factory=list)
    """The last lines of progress, and of a TRANSFORM script's errors."""
    total: int = 0
    """How many rows were counted."""
    operation: str = ""
    """Hive's name for the kind of statement, such as QUERY or LOAD."""
    read: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    """Tables, as database.name."""
    counters: dict[str, int] = field(default_factory=dict)
    """Tez's, such as SHUFFLE_BYTES. Empty if no job was needed."""

    @property
    def rows_read(self) -> int:
        return sum(n for name, n in self.counters.items() if name.startswith("RECORDS_IN_Map"))

    def on_columns(self, names: list[str], types: list[str], header: bool) -> None:
        self.names, self.types = names, types

    def on_rows(self, rows: list[Cells]) -> None:
        self.rows += rows

    def on_printed(self, line: str) -> None:
        self.printed.append(line)
        del self.printed[:-_KEPT_LINES]

    def on_log(self, line: str) -> None:
        self.log.append(line)
        del self.log[:-_KEPT_LINES]


class Session:
    def __init__(
        self,
        environment: Mapping[str, str] = os.environ,
        settings: Mapping[str, str] = {},
        variables: Mapping[str, str] = {},
        folder: str = "",
    ) -> None:
        """Local paths start from `folder`, or else from wherever this process is at the time."""
        self.environment, self.folder = environment, folder
        self.deadline: float | None = None
        """On time.monotonic(). A request that passes it is cancelled, and raises TimeoutError."""
        self.noted: set[str] = set()
        """What the learner has been told already about tables."""
        self._settings, self._variables = settings, variables
        self._open()

    def reopen(self) -> None:
        self.close()
        self._reader.join()
        self._open()

    def execute[R: Reply](self, text: str, reply: R, *, keep: int = ALL, count: int = ALL) -> R:
        """Run one statement. Only `keep` rows are sent, and counting stops soon after `count`."""
        request = {"action": "execute", "text": self._with_environment(text)}
        where = {"folder": self.folder or os.getcwd()}
        vars(reply).update(self._ask({**request, **where, "keep": keep, "count": count}, reply))
        return reply

    def substitute(self, text: str) -> str:
        """With values in place of ${variables}."""
        return str(self.look_up("substitute", self._with_environment(text)))

    def look_up(self, action: str, text: str) -> Any:
        return self._ask({"action": action, "text": text}, Reply())

    def is_alive(self) -> bool:
        with suppress(SessionLost):
            self.substitute("")
        return self.is_open

    def close(self) -> None:
        """Hive then cancels what is running, and drops temporary tables and scratch files."""
        self.is_open = False
        self._requests.shutdown(immediate=True)
        self._events.shutdown(immediate=True)

    def _open(self) -> None:
        self._id = os.urandom(8).hex()
        self._requests = queue.Queue[bytes]()
        self._events = queue.Queue[tuple[str, Any]](_QUEUED_EVENTS)
        self._call = calling.connect([_SESSION], "hive", addon=True, environment=self.environment)
        self.is_open = True
        self._reader = threading.Thread(target=self._converse, daemon=True)
        self._reader.start()
        user = self.environment.get("HADOOP_USER_NAME", "")
        path = task_path(self.environment["HADOOPLAB_CLIENT"])
        opening = {
            "id": self._id,
            "user": user,
            # Everyone but the sandbox's owner has tables of their own.
            "catalog": "of_" + re.sub(r"[^a-z0-9]", lambda odd: f"_{ord(odd[0]):x}", user),
            "warehouse": f"/user/{user}/{WAREHOUSE}",
            "settings": {"hadooplab.task.path": path, **self._settings},
            "variables": dict(self._variables),
        }
        try:
            self._ask(opening, Reply())
        except Refused as refusal:
            self.close()
            raise LabError(f"Hive could not open a session: {refusal.causes[-1]}") from None

    def _with_environment(self, text: str) -> str:
        """The JVM has variables of its own, which ${env:NAME} would otherwise mean."""
        return re.sub(r"\$\{env:(\w+)\}", lambda it: self.environment.get(it[1], it[0]), text)

    def _ask(self, request: Mapping[str, object], reply: Reply) -> Any:
        if not self.is_open:
            raise SessionLost
        self._requests.put(f"{json.dumps(request)}\n".encode())
        try:
            return self._await(reply, timed=True)
        except Refused, SessionLost:
            raise
        except BaseException:
            self._cancel()
            raise

    def _await(self, reply: Reply, *, timed: bool) -> Any:
        while True:
            if timed and time.monotonic() > (self.deadline or math.inf):
                raise TimeoutError
            try:
                kind, content = self._events.get(timeout=0.1)
            except queue.Empty:
                continue
            match kind:
                case "done":
                    return content
                case "error":
                    raise Refused(**content)
                case "ended":
                    self.close()
                    raise SessionLost
                case "columns":
                    reply.on_columns(**content)
                case _:
                    getattr(reply, f"on_{kind}")(content)

    def _cancel(self) -> None:
        """Stop the statement but keep the session. If that is interrupted too, end the session."""
        socket, command = self.environment["HADOOPLAB_SOCKET"], [f"{_SESSION}$Cancel", self._id]
        try:
            # Left open while the rest of the answer is read: Hive may be waiting to send it.
            with closing(wire.Call(socket, command, addon="hive")) as call:
                with suppress(Refused):
                    self._await(_Discard(), timed=False)
                call.finish(len, len)
        except wire.NotReady, wire.Lost, SessionLost:
            self.close()
        except BaseException:
            self.close()
            raise

    def _converse(self) -> None:
        """On a thread of its own, so that an interrupt never lands in the middle of a frame."""
        with suppress(queue.ShutDown):
            with suppress(wire.Lost, OSError):
                streams = (_by_line(self._on_output), _by_line(self._on_error))
                self._call.finish(*streams, self._requests.get)
            self._events.put(("ended", None))
        self._call.close()

    def _on_output(self, line: bytes) -> None:
        printed, marked, record = line.rpartition(_RS) if _RS + b'["' in line else (line, b"", b"")
        if (printed or not marked) and not _TEZ_CHATTER.match(printed):
            self._events.put(("printed", printed.decode(errors="replace")))
        if marked:
            self._events.put(tuple(json.loads(record)))

    def _on_error(self, line: bytes) -> None:
        if not _TEZ_CHATTER.match(line):
            self._events.put(("log", line.decode(errors="replace")))


class _Discard(Reply):
    def on_rows(self, rows: list[Cells]) -> None:
        """Nobody is waiting for them."""


def _by_line(take: Callable[[bytes], None]) -> Callable[[bytes], object]:
    lines = Lines()
    return lambda data: [*map(take, lines.add(data))]
