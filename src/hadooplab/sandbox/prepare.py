"""First use: downloading an engine, compiling its glue and training its start-up caches."""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from filelock import FileLock
from tqdm import tqdm

from hadooplab.sandbox import jars, jdk, machine
from hadooplab.sandbox.errors import LabError, without_frames
from hadooplab.sandbox.native import NativeBackend
from hadooplab.sandbox.places import Places
from hadooplab.sandbox.records import Engine
from hadooplab.sandbox.runtime import ROLES, Runtime, jars_folder, java_environment

_FETCH_MB = 1200


def fetch(engine: Engine, places: Places) -> Runtime:
    """Download what is missing or damaged, and build the caches. Afterwards all works offline."""
    cache = places.plain_cache
    with FileLock(cache / "fetch.lock"):
        if Runtime.locate(engine, cache) is None:
            machine.require_space(places.cache, _FETCH_MB)
        if jdk.find(cache) is None:
            jdk.fetch(cache)
        title = engine.name.capitalize()
        jars.download(jars.read_lock(engine.lock), jars_folder(engine, cache), title)
        runtime = Runtime.locate(engine, cache)
        assert runtime
        if not runtime.is_complete:
            print(f"Preparing {title} to start quickly. This happens once.", file=sys.stderr)
            _build(runtime, places)
        return runtime


def _build(runtime: Runtime, places: Places) -> None:
    machine.require_file_modes(places.plain_home)
    with tqdm(total=2 + len(ROLES), bar_format="{l_bar}{bar}| {elapsed}", desc="Preparing") as bar:
        runtime.compile_glue()
        bar.update()
        with tempfile.TemporaryDirectory(dir=places.home, prefix="training-") as home:
            rehearsal = Places(Path(home), places.cache)
            _work_out(NativeBackend(runtime.engine, rehearsal, replace(runtime, training=True)))
        bar.update()
        for role in ROLES:
            runtime.create_cache(role)
            bar.update()
    (runtime.build / "complete").touch()
    # The build before this one stays: a running sandbox may still use it.
    builds = runtime.build.parent.glob(f"{runtime.engine.name}-*")
    for stale in sorted(builds, key=lambda build: build.stat().st_mtime)[:-2]:
        shutil.rmtree(stale)


def _work_out(backend: NativeBackend) -> None:
    try:
        backend.up(())
        done = subprocess.run(
            ["bash", "-ec", backend.engine.workout],
            cwd=backend.places.home,
            env=backend.environment(java_environment()),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            said = without_frames(done.stderr)
            raise LabError(
                "\n".join([f"A trial run of {backend.engine.name} failed:", *said[-15:]])
            )
        backend.resident.await_children()
    finally:
        backend.down()
        if backend.places.plain_home.is_symlink():
            backend.places.plain_home.unlink()
