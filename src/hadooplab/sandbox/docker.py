"""The Docker back end: a Compose cluster, driven from the learner's own machine."""

import getpass
import json
import secrets
import tempfile
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock

from hadooplab.sandbox import client, compose, containers, jars, layout, machine, pages, wire
from hadooplab.sandbox.backend import Status
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.node import switch_words
from hadooplab.sandbox.places import Places, short_hash, write_atomically
from hadooplab.sandbox.records import CLIENT, WORKER, AnyEngine, Engine, Instance, Site
from hadooplab.sandbox.runtime import jars_folder

_START_SECONDS = 300
_PORT_TAKEN = ("address already in use", "port is already allocated")
# The image needs its own of these, so a command run in one sees the container's.
_SYSTEM_FOLDERS = ("/bin", "/dev", "/etc", "/lib", "/proc", "/run", "/sbin", "/sys", "/usr")
_SYSTEM_ROOTS = ("/", "/opt", "/var", "/var/lib")


@dataclass
class Plan:
    """What was last asked of Compose."""

    workers: int = 3
    ports: layout.Ports = field(default_factory=dict)
    mounts: list[str] = field(default_factory=list)
    door_port: int = 0
    secret: str = ""


class DockerBackend:
    name = "docker"

    def __init__(
        self,
        engine: Engine,
        places: Places,
        workers: int | None = None,
        addons: Sequence[AnyEngine] = (),
    ) -> None:
        self.engine = engine
        self._addons = addons
        self.places = places
        self.folder = places.plain_home / "docker"
        self._workers = workers
        self._door = self.folder / "client.door"
        self._project = self.folder / "compose.json"
        self._lock = FileLock(places.home / "docker.lock")

    def fetch(self, engines: Sequence[str] = ()) -> None:
        containers.image()
        self.fetch_jars(self.engine)

    def up(self, services: Sequence[str]) -> None:
        """All services come up together. A node's name starts that node again."""
        with self._lock:
            nodes = [name for name in services if name in compose.nodes(self.instances())]
            layout.with_needs(self.engine, [name for name in services if name not in nodes])
            resized = self._workers not in (None, self._plan().workers)
            usual = [i for i in self.instances().values() if not i.daemon.on_demand]
            masters = [i for i in usual if i.daemon.node != WORKER]
            # Compose may make running containers anew, so it is left alone if nothing is missing.
            whole = services or set(compose.nodes(self.instances())) <= self._running_nodes()
            asked_plainly = whole and not nodes and not resized
            if asked_plainly and self.client_is_ready() and all(map(_answers, masters)):
                return
            running = not resized and {i.node for i in masters} <= self._running_nodes()
            # A worker that the learner stopped stays so, unless it is named or nothing is.
            try:
                self._start([*nodes, CLIENT] if running and services else [])
            except LabError as error:
                if not any(words in str(error) for words in _PORT_TAKEN):
                    raise
                # Another program took a port between our look and the container's start.
                self.down()
                self._start([], usual_ports=False)

    def down(self, nodes: Sequence[str] = ()) -> None:
        known = compose.nodes(self.instances())
        if unknown := [node for node in nodes if node not in known]:
            raise LabError(f"There is no node {unknown[0]!r}. There are: {', '.join(known)}.")
        with self._lock:
            if self._project.exists():
                self._compose(*(["stop", *nodes] if nodes else ["down", "--remove-orphans"]))
            if not nodes:
                self._door.unlink(missing_ok=True)

    def switch(self, instance: Instance, *, on: bool) -> None:
        with self._lock:
            if instance.node not in self._running_nodes():
                self._start([instance.node])
            self._compose("exec", "-T", instance.node, "hadooplab", *switch_words(instance, on))

    def reset(self) -> None:
        with self._lock:
            self.down()
            # By label, to include the volumes of workers that a smaller cluster left behind.
            label = f"label=com.docker.compose.project={self._project_name}"
            if volumes := containers.call("volume", "ls", "--quiet", "--filter", label).split():
                containers.call("volume", "rm", *volumes)

    def status(self) -> Status:
        # The client's answer, to our secret, shows that those ports are still this cluster's.
        instances = self.instances()
        live = set(compose.nodes(instances)) if self.client_is_ready() else self._running_nodes()
        ports = {name: i.ports["web"] if i.node in live else 0 for name, i in instances.items()}
        return Status(self.name, pages.statuses({n: f"localhost:{p}" for n, p in ports.items()}))

    def instances(self) -> Mapping[str, Instance]:
        return self.lay_out(self.engine)

    def lay_out(self, *engines: AnyEngine, plan: Plan | None = None) -> dict[str, Instance]:
        plan = plan or self._plan()
        each = (layout.lay_out(engine, plan.workers, plan.ports) for engine in engines)
        return {name: instance for instances in each for name, instance in instances.items()}

    def on_client(self, *words: str) -> str:
        """Run a `hadooplab` command in the client node, as the learner."""
        as_learner = ["hadooplab", "node", "--as-owner-of", str(self.places.home)]
        return self._compose("exec", "-T", CLIENT, *as_learner, "hadooplab", *words)

    def logs(self, lines: int) -> str:
        if not self._project.exists():
            return ""
        return self._compose("logs", "--no-color", "--tail", str(lines))

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        folder = client.client_folder(self.folder)
        own = {"HADOOPLAB_SOCKET": str(self._door), "HADOOPLAB_BACKEND": self.name}
        with self._lock:
            site = self._configure()
            client.write_remote_java(folder, [self.engine.user_variable])
            return client.enter(self.engine, folder, site, self.places.variables() | own, base)

    def _start(self, nodes: Sequence[str], *, usual_ports: bool = True) -> None:
        image = containers.image()
        running = self._running_nodes()
        plan = self._new_plan(running, usual_ports)
        write_atomically(self.folder / "plan.json", json.dumps(asdict(plan)))
        instances = self.instances()
        owner = str(self.places.home)
        node = compose.Client(
            getpass.getuser(),
            owner,
            plan.mounts,
            plan.door_port,
            plan.secret,
            self.lay_out(*self._addons),
            self.places.secret,
        )
        write_atomically(self._project, compose.project(image, instances, plan.workers, node))
        self._configure()
        self._compose("up", "--detach", "--remove-orphans", *nodes)
        wire_folders = [*plan.mounts, *_SYSTEM_FOLDERS]
        write_atomically(
            self._door, wire.door(plan.door_port, plan.secret, wire_folders, _SYSTEM_ROOTS)
        )
        started = [i for i in instances.values() if not nodes or i.node in nodes]
        # On a node that ran already, a daemon may have been stopped on purpose.
        awaited = [
            i for i in started if not (i.daemon.on_demand or (i.daemon.stop and i.node in running))
        ]
        deadline = time.monotonic() + _START_SECONDS
        while not (self.client_is_ready() and all(map(_answers, awaited))):
            ended = {CLIENT, *(i.node for i in started)} - self._running_nodes()
            if ended or time.monotonic() > deadline:
                log = self._compose("logs", "--no-color", "--tail", "10", *ended)
                raise LabError(f"The cluster did not start. The end of its log:\n{log}")
            time.sleep(0.5)

    def _new_plan(self, running: Collection[str], usual_ports: bool) -> Plan:
        plan = self._plan()
        plan.workers = self._workers or plan.workers
        instances = self.lay_out(self.engine, *self._addons, plan=plan)
        # A new port would have every node made anew, so those of a live cluster stay.
        moving = [name for name in instances if not running or name not in plan.ports]
        plan.ports = layout.ports_of(layout.with_free_ports(instances, moving, usual=usual_ports))
        if CLIENT not in running:
            plan.door_port, plan.secret = machine.free_port([], []), secrets.token_hex(16)
        kept = plan.mounts if running else []
        usual = [Path.home(), self.places.home, Path("/tmp"), Path(tempfile.gettempdir())]
        usual.append(self.places.cache / "jars")  # `hadoop classpath` names them
        plan.mounts = _outermost([*map(Path, kept), *usual, Path.cwd()])
        return plan

    def client_is_ready(self, addon: str = "") -> bool:
        services = [addon] if addon else [service.name for service in self.engine.services]
        try:
            with closing(wire.Call(str(self._door), ["hadooplab.Host$Ready"], services, addon)):
                return True
        except wire.NotReady:
            return False

    def _running_nodes(self) -> set[str]:
        if not self._project.exists():
            return set()
        return set(self._compose("ps", "--services", "--status", "running").split())

    def _configure(self) -> Site:
        """The nodes write their own settings. This copy is for the learner to read."""
        site = self.site(self.engine)
        self.engine.configure(site)
        return site

    def site(self, engine: AnyEngine) -> Site:
        return Site(
            conf=self.folder / "conf",
            data=Path(compose.STATE, engine.name, "data"),
            scratch=Path(compose.STATE, engine.name, "scratch"),
            jars=self.fetch_jars(self.engine),
            instances=self.lay_out(engine),
            task_java_options="",
            memory_mb=machine.memory_mb(),
            cores=machine.cores(),
            secret=self.places.secret,
            base=None if engine is self.engine else self.site(self.engine),
        )

    def fetch_jars(self, engine: Engine) -> Path:
        """Commands name some of them, as `hadoop jar` does."""
        locked = jars.read_lock(engine.lock)
        folder = jars_folder(engine, self.places.plain_cache)
        if not all(jar.is_present(folder) for jar in locked):
            with FileLock(self.places.cache / f"{engine.name}.lock"):
                jars.download(locked, folder, engine.title)
        return folder

    def _plan(self) -> Plan:
        file = self.folder / "plan.json"
        return Plan(**json.loads(file.read_text())) if file.exists() else Plan()

    @property
    def _project_name(self) -> str:
        return f"hadooplab-{short_hash(str(self.places.home))}"

    def _compose(self, *arguments: str) -> str:
        project = ["--project-name", self._project_name, "--file", str(self._project)]
        return containers.call("compose", *project, *arguments)


def _answers(instance: Instance) -> bool:
    return pages.answers(f"localhost:{instance.ports['web']}")


def _outermost(folders: Sequence[Path]) -> list[str]:
    """Each by the name that it was given and by its real one, as macOS has /tmp in /private."""
    named = {name for folder in folders if folder.is_dir() for name in (folder, folder.resolve())}
    allowed = {
        folder
        for folder in named
        if str(folder) not in _SYSTEM_ROOTS and not any(map(folder.is_relative_to, _SYSTEM_FOLDERS))
    }
    return sorted(str(folder) for folder in allowed if not allowed & set(folder.parents))
