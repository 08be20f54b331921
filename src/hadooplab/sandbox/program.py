"""An add-on that is not Java: one process on the client node."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock

from hadooplab.sandbox import machine
from hadooplab.sandbox.backend import DaemonStatus, Status
from hadooplab.sandbox.calling import KERNEL, NO_START
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.native import NativeBackend
from hadooplab.sandbox.records import Program
from hadooplab.sandbox.resident import Resident
from hadooplab.sandbox.runtime import java_environment

_MARK = "HADOOPLAB_PROGRAM"
_OF_THE_CALLER = ("HADOOPLAB_CLIENT", "HADOOPLAB_SOCKET", "HADOOPLAB_AWS", NO_START, KERNEL)


class _Process(Resident):
    def process(self) -> psutil.Process | None:
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            process = psutil.Process(int((self.folder / "pid").read_text()))
            # The number may have gone to another program since.
            if process.environ().get(_MARK) == str(self.folder):
                return process
        return None

    def _ended(self) -> str:
        return f"{self.folder.name} did not start. The end of {self.log}:\n{self.log_tail(15)}"


class ProgramAddOn:
    def __init__(self, engine: Program, cluster: NativeBackend) -> None:
        self.engine = engine
        self.cluster = cluster
        self._resident = _Process(cluster.places.plain_home / engine.name)
        self._lock = FileLock(cluster.places.home / f"{engine.name}.lock")

    def fetch(self) -> None:
        self.engine.fetch(self.cluster.places)

    def up(self) -> None:
        self.fetch()
        with self._lock:
            if not self._is_up():
                machine.require_space(self.cluster.places.home, machine.MIN_FREE_MB_TO_START)
                machine.require_file_modes(self.cluster.places.home)
                try:
                    self._start(usual_ports=True)
                except LabError as error:
                    if "in use" not in str(error):
                        raise
                    # Another program took a port between our look and the bind.
                    self._start(usual_ports=False)

    def down(self) -> None:
        with self._lock:
            self._resident.stop(gently=True)

    def down_if_idle(self) -> None:
        if self.engine.gives_way and not self._resident.has_clients():
            self.down()

    def reset(self) -> None:
        with self._lock:
            self._resident.stop(gently=False)
            self.cluster.delete_data(self.engine)

    def status(self) -> Status:
        process = self._resident.process()
        state = DaemonStatus(self.engine.name, "stopped", None, None)
        if process:
            state = DaemonStatus(self.engine.name, "running", process.pid, None)
        return Status(self.cluster.name, [state])

    def logs(self, lines: int) -> str:
        return self._resident.log_tail(lines)

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        site = self.cluster.site_to_give_out(self.engine, self._resident, self._lock)
        return self.engine.enter(site, Path(base["HADOOPLAB_CLIENT"]), base)

    def _start(self, *, usual_ports: bool) -> None:
        self._resident.stop(gently=False)
        self.cluster.place(self.engine, [self.engine.name], usual_ports)
        site = self.cluster.site(self.engine)
        self.engine.configure(site)
        try:
            self._resident.detach(self.engine.command(site), self._variables(), self._is_up)
        except BaseException:
            self._resident.stop(gently=False)
            raise

    def _variables(self) -> dict[str, str]:
        """It serves every notebook, so it keeps only what says where the sandbox is."""
        kept = {
            name: value
            for name, value in os.environ.items()
            if name.startswith(("HADOOPLAB_", "PYTHONPATH")) and not name.startswith(_OF_THE_CALLER)
        }
        own = {
            _MARK: str(self._resident.folder),
            "HADOOPLAB_BACKEND": self.cluster.name,
            "TMPDIR": str(self._resident.scratch),
        }
        return java_environment() | kept | self.cluster.places.variables() | own

    def _is_up(self) -> bool:
        port, *_ = self.cluster.lay_out(self.engine)[self.engine.name].ports.values()
        return port in self._resident.ports() and self.engine.answers(f"127.0.0.1:{port}")
