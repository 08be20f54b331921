"""What an engine tells a back end, and what a back end tells it in return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

type JavaCommand = Sequence[str]
"""A main class and its arguments."""


@dataclass(frozen=True)
class Site:
    """One engine's place on one back end."""

    conf: Path
    data: Path
    """Kept until a reset."""
    scratch: Path
    """Emptied at each start."""
    jars: Path
    ports: Mapping[str, Mapping[str, int]]
    """By daemon, then by purpose."""
    task_java_options: str
    memory_mb: int
    cores: int

    def address(self, daemon: str, purpose: str) -> str:
        return f"localhost:{self.ports[daemon][purpose]}"


@dataclass(frozen=True)
class Daemon:
    name: str
    usual_ports: Mapping[str, int]
    """By purpose. The one called "web" serves its page."""
    start: Callable[[Site], Sequence[JavaCommand]]
    after: tuple[str, ...] = ()
    """Daemons or services that must be up first."""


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
    furnish_client: Callable[[Site, Path], Mapping[str, str]]
    """Fills a client folder, and returns the variables that its commands expect."""
    foreign_variables: tuple[str, ...]
    """Prefixes of variables that another installation may have left behind."""
    workout: str
    """A shell script of typical work, which the JVMs' start-up caches are trained on."""
