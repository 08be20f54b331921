"""What could keep the sandbox from working on this machine, and the fix for each."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hadooplab.engines import api
from hadooplab.engines.catalog import addons
from hadooplab.engines.hadoop.engine import HADOOP
from hadooplab.sandbox import containers, jars, jdk, machine
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.places import Places
from hadooplab.sandbox.records import Engine
from hadooplab.sandbox.runtime import Runtime, jars_folder

_NEEDED_MEMORY_MB = 1800  # a "2 GB" machine reports a little less
_NEEDED_DISK_MB = 1200


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    text: str


def examine() -> Iterator[Finding]:
    """Downloads nothing and starts nothing."""
    places = Places.from_environment()
    tests: dict[str, Callable[[Places], str]] = {
        "System": _system,
        "Memory": _memory,
        "Folders": _folders,
    }
    match api.backend().name:
        case "cluster":
            tests |= {"Cluster": _cluster}
        case "docker" if "HADOOPLAB_NODE" not in os.environ:
            tests |= {"Containers": lambda _: containers.program(), "Sandbox": _sandbox}
        case _:
            tests |= {"Java": _java, "Engines": _engines, "Variables": _variables}
            tests |= {"Sandbox": _sandbox}
    for subject, test in tests.items():
        try:
            yield Finding(subject, True, test(places))
        except (LabError, OSError) as error:
            yield Finding(subject, False, str(error))


def _system(places: Places) -> str:
    if missing := [tool for tool in ("bash", "chmod", "id") if not shutil.which(tool)]:
        raise LabError(f"Hadoop needs {', '.join(missing)}. Install with your package manager.")
    return f"{sys.platform}, Python {sys.version.split()[0]}, {machine.cores()} core(s)"


def _memory(places: Places) -> str:
    if (found := machine.memory_mb()) < _NEEDED_MEMORY_MB:
        raise LabError(f"{found} MB. Give this machine or container 2 GB or more.")
    return f"{found:,} MB"


def _folders(places: Places) -> str:
    machine.require_file_modes(places.plain_home.resolve())
    for folder in (places.plain_home, places.plain_cache):
        machine.require_space(folder.resolve(), _NEEDED_DISK_MB)
    return f"state in {places.home}, downloads in {places.cache}"


def _java(places: Places) -> str:
    found = jdk.find(places.cache)
    return str(found) if found else f"no JDK {jdk.VERSION} yet; the first use fetches one"


def _engines(places: Places) -> str:
    states = []
    for engine in (HADOOP, *(each for each in addons() if isinstance(each, Engine))):
        folder = jars_folder(engine, places.cache)
        for jar in jars.read_lock(engine.lock):
            if (folder / jar.name).exists() and not jar.is_intact(folder):
                raise LabError(f"{jar.name} is damaged. Run `hadooplab fetch` to replace it.")
        ready = Runtime.prepared(engine, places.cache)
        states.append(f"{engine.name} {'works offline' if ready else 'is fetched on first use'}")
    return "; ".join(states)


def _variables(places: Places) -> str:
    found = sorted(name for name in os.environ if name.startswith(HADOOP.foreign_variables))
    if not found or "HADOOPLAB_CLIENT" in os.environ:
        return "none from another installation"
    return f"{', '.join(found)} set, and ignored by the course"


def _cluster(places: Places) -> str:
    api.run("hdfs dfs -ls /")
    return "its client and settings are here, and HDFS answers"


def _sandbox(places: Places) -> str:
    running = {daemon.name for daemon in api.status().services if daemon.state == "running"}
    if not running:
        return "stopped; it starts when a lesson needs it"
    if "is ON" in api.run("hdfs dfsadmin -safemode get").stdout:
        raise LabError("HDFS is read-only. Run: hadooplab exec -- hdfs dfsadmin -safemode leave")
    if "is CORRUPT" in api.run("hdfs fsck /", check=False).stdout:
        raise LabError("Some files lost blocks. Remove them: hadooplab exec -- hdfs fsck / -delete")
    if "resourcemanager" in running and "RUNNING" not in api.run("yarn node -list").stdout:
        raise LabError("YARN has no healthy node. Run `hadooplab down`, then `hadooplab up`.")
    return f"{len(running)} daemons running"
