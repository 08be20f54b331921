"""What an engine tells a back end, and what a back end tells it in return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hadooplab.sandbox.places import Places
lazy from hadooplab.sandbox import pages

type JavaCommand = Sequence[str]
"""A main class and its arguments."""

type Enter = Callable[[Site, Path, Mapping[str, str]], dict[str, str]]
"""From the client folder and an environment, the one that lessons get. It starts nothing."""

type AnyEngine = Engine | Program | Tool

WORKER = "worker"
CLIENT = "client"


def _unchanged(site: Site, folder: Path, base: Mapping[str, str]) -> dict[str, str]:
    return dict(base)


@dataclass(frozen=True)
class Site:
    """One engine's place on one back end."""

    conf: Path
    data: Path
    """Kept until a reset."""
    scratch: Path
    """Emptied at each start."""
    jars: Path
    instances: Mapping[str, Instance]
    task_java_options: str
    memory_mb: int
    cores: int
    secret: str
    """Generated once, for services that ask for a password or a key."""
    base: Site | None = None
    """For an add-on, the cluster's."""

    def address(self, instance: str, purpose: str) -> str:
        return self.instances[instance].address(purpose)

    def count(self, daemon: str) -> int:
        return sum(instance.daemon.name == daemon for instance in self.instances.values())

    @property
    def networked(self) -> bool:
        """The daemons are on several machines."""
        return any(instance.node for instance in self.instances.values())


@dataclass(frozen=True)
class Daemon:
    name: str
    usual_ports: Mapping[str, int]
    """By purpose. The one called "web" serves its page."""
    start: Callable[[Site, Instance], Sequence[JavaCommand]]
    node: str
    """Where it runs in a cluster: on the node of that name, or on every WORKER."""
    copies: int = 1
    """How many run when all share one machine."""
    after: tuple[str, ...] = ()
    """Daemons or services that must be up first."""
    stop: Callable[[Instance], JavaCommand] | None = None
    """Given if it can be stopped and started while the others run."""
    on_demand: bool = False
    """It starts only when it is named."""


@dataclass(frozen=True)
class Instance:
    """One running copy of a daemon."""

    name: str
    daemon: Daemon
    service: str
    node: str
    host: str
    ports: Mapping[str, int]

    def address(self, purpose: str) -> str:
        return f"{self.host}:{self.ports[purpose]}"


@dataclass(frozen=True)
class Service:
    name: str
    daemons: tuple[Daemon, ...]
    needs: tuple[str, ...] = ()
    await_ready: JavaCommand = ()


@dataclass(frozen=True)
class Engine:
    name: str
    lock: Path
    glue: Path
    """Java sources."""
    java_flags: tuple[str, ...]
    patches: Mapping[str, tuple[str, ...]]
    """For the agent, by the JVM's role: "host" or "task"."""
    services: tuple[Service, ...]
    configure: Callable[[Site], None]
    commands: tuple[str, ...]
    launcher: str
    """The module whose main() runs those commands."""
    workout: str
    """A shell script of typical work, which the JVMs' start-up caches are trained on."""
    heap_mb: tuple[int, int] = (384, 1024)
    """The resident JVM's, on a machine with under 4 GB and on a larger one."""
    roomy_flags: tuple[str, ...] = ()
    """Further ones for that JVM, on a larger machine with several cores."""
    base: Engine | None = None
    """Makes it an add-on, with one service of its own name and the base's jars and glue."""
    resident: bool = True
    """False for an add-on whose commands each get a JVM of their own."""
    enter: Enter = _unchanged
    """For an add-on."""
    lends_jars: bool = False
    """Learners compile against this add-on's jars, so they are fetched outside Docker too."""
    job_folders: tuple[str, ...] = ()
    """Patterns for the empty folders that an add-on's jobs leave in its scratch folder."""
    copied_classes: tuple[str, ...] = ()
    """Classes to load from the glue's small jar, for an engine that ships a class's whole jar."""
    furnish_client: Callable[[Site, Path], Mapping[str, str]] = lambda site, folder: {}
    """Fills a client folder, and returns the variables that its commands expect."""
    user_variable: str = ""
    """Tells the engine's JVMs who they act as."""
    foreign_variables: tuple[str, ...] = ()
    """Prefixes of variables that another installation may have left behind."""
    spelling: str = ""
    """Of its name, if that has more capitals than the first."""

    @property
    def title(self) -> str:
        return self.spelling or self.name.capitalize()

    @property
    def lineage(self) -> tuple[Engine, ...]:
        return (*(self.base.lineage if self.base else ()), self)


@dataclass(frozen=True)
class Program:
    """An add-on that is not Java: one process on the client node."""

    name: str
    usual_ports: Mapping[str, int]
    """By purpose."""
    command: Callable[[Site], Sequence[str]]
    configure: Callable[[Site], None]
    enter: Enter
    needs: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    launcher: str = ""
    fetch: Callable[[Places], object] = lambda places: None
    """Quick when there is nothing to do."""
    answers: Callable[[str], bool] = lambda address: pages.answers(address)
    """Whether it is up, given the address of its first port."""
    gives_way: bool = False
    """On a small machine, it may be stopped when a lesson that does not need it starts."""

    @property
    def services(self) -> tuple[Service, ...]:
        daemon = Daemon(self.name, self.usual_ports, lambda site, instance: (), node=CLIENT)
        return (Service(self.name, (daemon,), self.needs),)


@dataclass(frozen=True)
class Tool:
    """An add-on that is not only Java, and has no server."""

    name: str
    fetch: Callable[[Places], object]
    """Quick when there is nothing to do."""
    enter: Enter = _unchanged
    needs: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    launcher: str = ""
    in_kernel: bool = False
    """A notebook's own process loads it, so it is fetched outside Docker too."""
    dismiss: Callable[[Places], object] = lambda places: None
    """Ends whatever it keeps running to save time."""

    @property
    def services(self) -> tuple[Service, ...]:
        return (Service(self.name, (), self.needs),)
