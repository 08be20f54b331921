"""The native back end: each engine's daemons share one JVM on this machine."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from hadooplab.sandbox import client, machine
from hadooplab.sandbox.backend import DaemonStatus, Status
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.places import Places, write_atomically
from hadooplab.sandbox.records import Daemon, Engine, Service, Site
from hadooplab.sandbox.resident import Resident
from hadooplab.sandbox.runtime import Runtime, java_environment
lazy from hadooplab.sandbox.prepare import fetch

type Ports = dict[str, dict[str, int]]

_JAVA_VARIABLES = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")


class NativeBackend:
    def __init__(self, engine: Engine, places: Places, runtime: Runtime | None = None) -> None:
        self.engine = engine
        self.places = places
        self.folder = places.plain_home / engine.name
        self.resident = Resident(self.folder, Path(f"{places.plain_home}-{engine.name}.sock"))
        self._lock = FileLock(places.home / f"{engine.name}.lock")
        if runtime:
            self.runtime = runtime

    @cached_property
    def runtime(self) -> Runtime:
        runtime = Runtime.locate(self.engine, self.places.plain_cache)
        return runtime if runtime and runtime.is_complete else fetch(self.engine, self.places)

    def up(self, services: Sequence[str]) -> None:
        wanted = self._with_needs(services)
        with self._lock:
            ready = self.resident.ready_services()
            if ready is not None and all(service.name in ready for service in wanted):
                return
            machine.require_space(self.places.home, machine.MIN_FREE_MB_TO_START)
            machine.require_file_modes(self.places.home)
            try:
                self._start(wanted, ready, usual_ports=not self.runtime.training)
            except LabError as error:
                if "BindException" not in str(error):
                    raise
                # Another program took a port between our look and the daemon's bind.
                self._start(self._with_needs([*services, *(ready or ())]), None, usual_ports=False)

    def down(self) -> None:
        with self._lock:
            self.resident.stop(gently=True)

    def reset(self) -> None:
        with self._lock:
            self.resident.stop(gently=False)
            if (self.folder / "data").exists():
                shutil.rmtree(self.folder / "data")

    def status(self) -> Status:
        process = self.resident.process()
        ready = self.resident.ready_services() or set()
        ports = self.ports()
        daemons = []
        for service in self.engine.services:
            for daemon in service.daemons:
                if process and service.name in ready:
                    url = f"http://localhost:{ports[daemon.name]['web']}/"
                    daemons.append(DaemonStatus(daemon.name, "running", process.pid, url))
                else:
                    daemons.append(DaemonStatus(daemon.name, "stopped", None, None))
        return Status("native", daemons)

    def ports(self) -> Ports:
        """Those last used, which the next start tries first."""
        saved = self.folder / "ports.json"
        usual = {d.name: dict(d.usual_ports) for s in self.engine.services for d in s.daemons}
        return usual | (json.loads(saved.read_text()) if saved.exists() else {})

    def logs(self, lines: int) -> str:
        return self.resident.log_tail(lines)

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        folder = client.client_folder(self.folder)
        site = self._site(self.ports())
        own = self.places.variables() | {
            "HADOOPLAB_CLIENT": str(folder),
            "HADOOPLAB_SOCKET": str(self.resident.socket),
        }
        with self._lock:
            if not site.conf.exists():
                self.engine.configure(site)
            client.write_launchers(self.engine, folder, own)
            client.write_java(folder, self._java(), self.runtime.glue, site.conf)
            expected = self.engine.furnish_client(site, folder)
        # Variables set inside our own environment are the learner's choice, not leftovers.
        ours = base.get("HADOOPLAB_CLIENT") == str(folder)
        foreign = () if ours else (*_JAVA_VARIABLES, *self.engine.foreign_variables)
        kept = {name: value for name, value in base.items() if not name.startswith(foreign)}
        path = client.prepend_path(folder / "bin", base.get("PATH", os.defpath))
        return {**expected, **kept, **own, "JAVA_HOME": str(self.runtime.java_home), "PATH": path}

    def _with_needs(self, names: Sequence[str]) -> list[Service]:
        known = {service.name: service for service in self.engine.services}
        if unknown := [name for name in names if name not in known]:
            raise LabError(f"There is no service {unknown[0]!r}. There are: {', '.join(known)}.")
        wanted = {*names, *(need for name in names for need in known[name].needs)}
        return [service for service in self.engine.services if service.name in wanted]

    def _start(self, wanted: list[Service], ready: set[str] | None, *, usual_ports: bool) -> None:
        starting = self.folder / "starting"
        if starting.exists() and ready is not None:
            # Whoever was starting daemons was killed, and left some of them half up.
            wanted, ready = self._with_needs([*ready, *(service.name for service in wanted)]), None
        missing = [service for service in wanted if service.name not in (ready or ())]
        if ready is None:
            self.resident.stop(gently=False)
        site = self._site(self._choose_ports(missing, usual_ports))
        self.engine.configure(site)
        starting.touch()
        try:
            if ready is None:
                idle_seconds = int(os.environ.get("HADOOPLAB_IDLE_SECONDS") or 2 * 3600)
                variables = java_environment() | {"JAVA_HOME": str(self.runtime.java_home)}
                java = [*self._java(), *self.runtime.class_path(site.conf)]
                self.resident.launch(java, variables, idle_seconds)
            self._start_daemons(missing, site)
        except BaseException:
            self.resident.stop(gently=False)
            raise
        starting.unlink()

    def _start_daemons(self, services: list[Service], site: Site) -> None:
        """Each daemon starts as soon as what it comes after is up."""
        started: dict[str, Future[None]] = {}

        def start(daemon: Daemon, earlier: list[Future[None]]) -> None:
            for future in earlier:
                future.result()
            for command in daemon.start(site):
                self.resident.call(command)

        def confirm(service: Service) -> None:
            for daemon in service.daemons:
                started[daemon.name].result()
            if service.await_ready:
                self.resident.call(service.await_ready)
            self.resident.mark_ready(service.name)

        pool = ThreadPoolExecutor(32)
        for service in services:
            for daemon in service.daemons:
                earlier = [started[name] for name in daemon.after if name in started]
                started[daemon.name] = pool.submit(start, daemon, earlier)
            started[service.name] = pool.submit(confirm, service)
        pool.shutdown(wait=False)
        for future in started.values():
            future.result()

    def _choose_ports(self, services: list[Service], usual: bool) -> Ports:
        ports = self.ports()
        taken: set[int] = set()
        for daemon in (daemon for service in services for daemon in service.daemons):
            for purpose, port in daemon.usual_ports.items():
                # The last port comes first, since stored addresses and open tabs point at it.
                preferred = [ports[daemon.name].get(purpose, port), port] if usual else []
                ports[daemon.name][purpose] = machine.free_port(preferred, taken)
                taken.add(ports[daemon.name][purpose])
        write_atomically(self.folder / "ports.json", json.dumps(ports))
        return ports

    def _site(self, ports: Ports) -> Site:
        task = " ".join([*self.runtime.options("task"), *self.runtime.class_path("$CLASSPATH")])
        return Site(
            conf=self.folder / "conf",
            data=self.folder / "data",
            scratch=self.resident.scratch,
            jars=self.runtime.jars,
            ports=ports,
            task_java_options=task,
            memory_mb=machine.memory_mb(),
            cores=machine.cores(),
        )

    def _java(self) -> list[str]:
        heap = f"-Xmx{384 if machine.memory_mb() < 4096 else 1024}m"
        options = [*self.runtime.options("host"), "-Xms128m", heap, "-XX:+ExitOnOutOfMemoryError"]
        return [str(self.runtime.java), *options]
