"""First use: downloading an engine, compiling its glue and training its start-up caches."""

import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock
from tqdm import tqdm

from hadooplab.sandbox import jars, jdk, machine
from hadooplab.sandbox.addon import JavaAddOn
from hadooplab.sandbox.calling import NO_START
from hadooplab.sandbox.errors import LabError, without_frames
from hadooplab.sandbox.native import NativeBackend
from hadooplab.sandbox.places import Places
from hadooplab.sandbox.records import Engine
from hadooplab.sandbox.resident import Resident
from hadooplab.sandbox.runtime import Runtime, jars_folder, java_environment
from hadooplab.sandbox.stack import Stack

_FETCH_MB = 1200
_RECORD_SECONDS = 900
_KEPT_SECONDS = 7 * 86400

# Its own lock is a semaphore, which Python reports as leaked once `lab` or `exec` replaces us.
tqdm.set_lock(threading.RLock())


def fetch(engine: Engine, places: Places) -> Runtime:
    """Download what is missing or damaged, and build the caches. Afterwards all works offline."""
    cache = places.plain_cache
    if engine.base:
        _ = NativeBackend(engine.base, places).runtime  # fetched if missing, and not verified again
    with FileLock(cache / f"{engine.name}.lock"):
        if Runtime.locate(engine, cache) is None:
            machine.require_space(places.cache, _FETCH_MB)
        if jdk.find(cache) is None:
            jdk.fetch(cache)
        jars.download(jars.read_lock(engine.lock), jars_folder(engine, cache), engine.title)
        runtime = Runtime.locate(engine, cache)
        assert runtime
        if not runtime.is_complete:
            print(f"Preparing {engine.title} to start quickly. This happens once.", file=sys.stderr)
            _build(runtime, places)
        return runtime


def _build(runtime: Runtime, places: Places) -> None:
    machine.require_file_modes(places.plain_home)
    with tqdm(
        total=2 + len(runtime.engine.patches),
        bar_format="{l_bar}{bar}| {elapsed}",
        desc="Preparing",
    ) as bar:
        runtime.compile_glue()
        bar.update()
        with training_ground(runtime.engine, places) as ground:
            _work_out(replace(runtime, training=True), ground)
        bar.update()
        for role in runtime.engine.patches:
            runtime.create_cache(role)
            bar.update()
    (runtime.build / "complete").touch()
    remove_old_builds(runtime)


def remove_old_builds(runtime: Runtime) -> None:
    """Recent builds stay: a running sandbox, or another copy of the course, may still use them."""
    builds = runtime.build.parent.glob(f"{runtime.engine.name}-*")
    for stale in sorted(builds, key=lambda build: build.stat().st_mtime)[:-2]:
        if time.time() - stale.stat().st_mtime > _KEPT_SECONDS:
            shutil.rmtree(stale)


@contextmanager
def training_ground(engine: Engine, places: Places) -> Iterator[Places]:
    """For a throw-away cluster. The caller holds the engine's lock."""
    ground = Places(places.home / f"training-{engine.name}", places.cache)

    def clear() -> None:
        for pid in ground.plain_home.glob("*/pid"):
            Resident(pid.parent).stop(gently=False)
        shutil.rmtree(ground.home, ignore_errors=True)

    clear()  # of what a killed run left
    ground.home.mkdir(mode=0o700, exist_ok=True)
    try:
        yield ground
    finally:
        clear()
        if ground.plain_home.is_symlink():
            ground.plain_home.unlink()


def run_workout(name: str, script: str, folder: Path, environment: Mapping[str, str]) -> None:
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env={**environment, NO_START: "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        said = without_frames(done.stderr)
        raise LabError("\n".join([f"A trial run of {name} failed:", *said[-15:]]))


def _work_out(runtime: Runtime, places: Places) -> None:
    engine = runtime.engine
    cluster = NativeBackend(engine.base or engine, places, None if engine.base else runtime)
    addons = [JavaAddOn(engine, cluster, runtime)] if engine.base else []
    sandbox = Stack(cluster.engine, cluster, addons)
    try:
        sandbox.up(list(sandbox.addons))
        environment = sandbox.environment(java_environment())
        run_workout(engine.name, engine.workout, places.home, environment)
        cluster.resident.await_children()
        # It writes its record as it ends, which on a busy machine takes minutes.
        (addons[0] if addons else cluster).resident.stop(gently=True, seconds=_RECORD_SECONDS)
    finally:
        sandbox.down()
