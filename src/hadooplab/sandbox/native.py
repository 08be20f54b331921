"""The native back end: each engine's daemons share one JVM on this machine."""

import os
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from hadooplab.sandbox import client, layout, machine, state
from hadooplab.sandbox.backend import DaemonStatus, Status
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.places import Places
from hadooplab.sandbox.records import AnyEngine, Engine, Instance, Service, Site
from hadooplab.sandbox.resident import Resident
from hadooplab.sandbox.runtime import Runtime, java_environment
lazy from hadooplab.sandbox.prepare import fetch

_IDLE_SECONDS = 2 * 3600


class NativeBackend:
    name = "native"
    node = ""
    """Which of a cluster's nodes this machine is, if it is one."""

    def __init__(self, engine: Engine, places: Places, runtime: Runtime | None = None) -> None:
        self.engine = engine
        self.places = places
        self.folder = places.plain_home / engine.name
        self.resident = Resident(self.folder)
        self._lock = FileLock(places.home / f"{engine.name}.lock")
        self.dependents: list[NativeBackend] = []
        """JVMs that hold this one's addresses, and so end when it starts anew."""
        if runtime:
            self.runtime = runtime

    @property
    def networked(self) -> bool:
        return bool(self.node)

    @cached_property
    def runtime(self) -> Runtime:
        prepared = Runtime.prepared(self.engine, self.places.plain_cache)
        return prepared or fetch(self.engine, self.places)

    def fetch(self, engines: Sequence[str] = ()) -> None:
        fetch(self.engine, self.places)

    def up(self, services: Sequence[str] = ()) -> None:
        wanted = layout.with_needs(self.engine, services)
        with self._lock:
            ready = self.resident.ready_services()
            if ready is not None and wanted <= ready:
                return
            machine.require_space(self.places.home, machine.MIN_FREE_MB_TO_START)
            machine.require_file_modes(self.places.home)
            try:
                self._start(wanted, ready, usual_ports=not self.runtime.training)
            except LabError as error:
                if "BindException" not in str(error):
                    raise
                # Another program took a port between our look and the daemon's bind.
                self._start(wanted | (ready or set()), None, usual_ports=False)

    def down(self, nodes: Sequence[str] = ()) -> None:
        if nodes:
            raise LabError(f"There is no daemon {nodes[0]!r}. `hadooplab status` lists them.")
        with self._lock:
            self.resident.stop(gently=True)

    def switch(self, instance: Instance, *, on: bool) -> None:
        assert instance.daemon.stop
        with self._lock:
            listening = instance.ports["web"] in self.resident.ports()
            if not (on and listening):
                # Also before a start: it may have been shut down by the engine's own command.
                self.resident.call(instance.daemon.stop(instance))
            if on and not listening:
                self.place(self.engine, [instance.name])
                site = self.site()
                for command in instance.daemon.start(site, site.instances[instance.name]):
                    self.resident.call(command)

    def reset(self) -> None:
        with self._lock:
            self.resident.stop(gently=False)
            self.delete_data(self.engine)

    def delete_data(self, engine: AnyEngine) -> None:
        state.delete(self.places.plain_home / engine.name / "data")

    def status(self) -> Status:
        process = self.resident.process()
        ready = self.resident.ready_services() or set()
        ports = self.resident.ports()
        daemons = []
        for name, instance in self.instances().items():
            page = instance.ports.get("web")
            if process and instance.service in ready and page in (None, *ports):
                url = f"http://{instance.address('web')}/" if page else None
                daemons.append(DaemonStatus(name, "running", process.pid, url))
            else:
                daemons.append(DaemonStatus(name, "stopped", None, None))
        return Status(self.name, daemons)

    def instances(self) -> Mapping[str, Instance]:
        return self.lay_out(self.engine)

    def lay_out(self, engine: AnyEngine) -> Mapping[str, Instance]:
        """Where this engine's daemons are, or an add-on's."""
        return layout.lay_out(engine, ports=layout.load_ports(self._ports_file(engine)))

    def place(self, engine: AnyEngine, moving: Collection[str], usual: bool = True) -> None:
        """Find free ports for daemons that are about to start."""
        instances = layout.with_free_ports(self.lay_out(engine), moving, usual=usual)
        layout.save_ports(self._ports_file(engine), instances)

    def site_to_give_out(self, addon: AnyEngine, resident: Resident, lock: FileLock) -> Site:
        """An add-on's, with addresses that are no other program's and stay right after `up`."""
        if not (self.networked or resident.process() or self._has_free_ports(addon)):
            with lock:
                if not resident.process():
                    self.place(addon, list(self.lay_out(addon)))
        return self.site(addon)

    def _has_free_ports(self, addon: AnyEngine) -> bool:
        """Whether those that are saved for it, if it needs any, would be chosen again."""
        instances = self.lay_out(addon)
        if not any(instance.ports for instance in instances.values()):
            return True
        chosen = layout.ports_of(layout.with_free_ports(instances, instances))
        return chosen == layout.load_ports(self._ports_file(addon))

    def _ports_file(self, engine: AnyEngine) -> Path:
        return self.places.plain_home / engine.name / "ports.json"

    def logs(self, lines: int) -> str:
        return self.resident.log_tail(lines)

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        folder = client.client_folder(self.folder)
        site = self.site()
        own = {"HADOOPLAB_SOCKET": str(self.resident.socket), "HADOOPLAB_BACKEND": self.name}
        with self._lock:
            if not site.conf.exists():
                self.engine.configure(site)
            client.write_java(folder / "libexec/java", self.java(), self.runtime, str(site.conf))
            client.write_jdk_tools(folder, self.runtime.java_home)
            entered = client.enter(self.engine, folder, site, self.places.variables() | own, base)
        return entered | {"JAVA_HOME": str(self.runtime.java_home)}

    def java(self) -> list[str]:
        is_large = machine.memory_mb() >= machine.LARGE_MB
        heap_mb = self.engine.heap_mb[is_large]
        options = self.runtime.options("host", networked=self.networked)
        options += ["-Xms128m", f"-Xmx{heap_mb}m", "-XX:+ExitOnOutOfMemoryError"]
        if is_large and machine.cores() > 1 and not self.runtime.training:
            options += self.engine.roomy_flags
        return [str(self.runtime.java), *options]

    def _start(self, wanted: set[str], ready: set[str] | None, *, usual_ports: bool) -> None:
        starting = self.folder / "starting"
        if starting.exists() and ready is not None:
            # Whoever was starting daemons was killed, and left some of them half up.
            wanted, ready = wanted | ready, None
        if ready is None:
            for dependent in self.dependents:
                dependent.down()
            self.resident.stop(gently=False)
        missing = wanted - (ready or set())
        moving = [name for name, each in self.instances().items() if each.service in missing]
        self.place(self.engine, moving, usual_ports)
        site = self.site()
        if ready is None:
            state.prepare(site.data)
        self.engine.configure(site)
        starting.touch()
        try:
            if ready is None:
                conf = f"{site.conf}:{site.base.conf}" if site.base else site.conf
                java = [*self.java(), *self.runtime.class_path(conf)]
                self.resident.launch(java, self._host_variables())
            self._start_daemons([s for s in self.engine.services if s.name in missing], site)
        except BaseException:
            self.resident.stop(gently=False)
            raise
        starting.unlink()

    def _host_variables(self) -> dict[str, str]:
        idle_seconds = os.environ.get("HADOOPLAB_IDLE_SECONDS") or str(_IDLE_SECONDS)
        if not idle_seconds.isdecimal():
            raise LabError(f"HADOOPLAB_IDLE_SECONDS is {idle_seconds!r}, not a whole number.")
        own = {"JAVA_HOME": str(self.runtime.java_home), "HADOOPLAB_IDLE_SECONDS": idle_seconds}
        return java_environment() | own

    def _start_daemons(self, services: list[Service], site: Site) -> None:
        """Each daemon starts as soon as what it comes after is up."""
        started: dict[str, list[Future[None]]] = {}

        def after(names: Collection[str]) -> list[Future[None]]:
            return [future for name in names for future in started.get(name, [])]

        def start(instance: Instance, earlier: list[Future[None]]) -> None:
            for future in earlier:
                future.result()
            self._await_other_nodes(instance.daemon.after)
            for command in instance.daemon.start(site, instance):
                self.resident.call(command)

        def confirm(service: Service, earlier: list[Future[None]]) -> None:
            for future in earlier:
                future.result()
            self._await_ready(service)
            state.mark_usable(site.data)
            self.resident.mark_ready(service.name)

        pool = ThreadPoolExecutor(32)
        for service in services:
            for instance in site.instances.values():
                here = instance.service == service.name and instance.node == self.node
                if here and not instance.daemon.on_demand:
                    future = pool.submit(start, instance, after(instance.daemon.after))
                    started.setdefault(instance.daemon.name, []).append(future)
            own = after([daemon.name for daemon in service.daemons])
            started[service.name] = [pool.submit(confirm, service, own)]
        pool.shutdown(wait=False)
        for future in after(list(started)):
            future.result()

    def _await_other_nodes(self, daemons: Collection[str]) -> None:
        """There are none on one machine."""

    def _await_ready(self, service: Service) -> None:
        if service.await_ready:
            self.resident.call(service.await_ready)

    def _base_site(self) -> Site | None:
        return None

    def site(self, addon: AnyEngine | None = None) -> Site:
        """This engine's, or that of an add-on beside it."""
        folder = self.places.plain_home / (addon or self.engine).name
        task = self.runtime.options("task", networked=self.networked)
        return Site(
            conf=folder / "conf",
            data=folder / "data",
            scratch=Resident(folder).scratch,
            jars=self.runtime.jars,
            instances=self.lay_out(addon or self.engine),
            task_java_options=" ".join([*task, *self.runtime.class_path("$CLASSPATH")]),
            memory_mb=machine.memory_mb(),
            cores=machine.cores(),
            secret=self.places.secret,
            base=self.site() if addon else self._base_site(),
        )
