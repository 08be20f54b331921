"""An engine made runnable: its JDK, jars, compiled glue and start-up caches."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path
lazy import zipfile

from hadooplab.sandbox import jars, jdk
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.places import short_hash
from hadooplab.sandbox.records import Engine

_HERE = Path(__file__).parent
_FLAGS = (
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:MetaspaceSize=128m",
    # Cached machine code would tie a cache to the processor that made it, and images travel.
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-AOTAdapterCaching",
    "-XX:ArchiveRelocationMode=0",  # maps a cache as it is, so that JVMs share its pages
    "--add-modules=java.instrument",
    "-Djava.net.preferIPv4Stack=true",
)
HUGE_PAGES = ("-XX:+UseTransparentHugePages",) if sys.platform == "linux" else ()
# Replayed, a training run with the quick compiler would keep its hot methods from the other one.
FOR_LARGE_DATA = ("-XX:TieredStopAtLevel=4", "-XX:-AOTReplayTraining", *HUGE_PAGES)
"""The optimising compiler costs memory, and seconds of another core before it pays."""
# For daemons that share one machine. In containers, the network does this job.
_PATCHES = (
    "sun.nio.ch.Net bind loopback",
    "sun.nio.ch.ServerSocketChannelImpl finishAccept owner",
    "java.net.InetAddress getLocalHost localhost",
)
# The quick compiler leaves a native call in every ThreadLocal.get(): a third of a Pig job.
# Not in training, since a JVM cannot write its record once this class has changed.
_AFTER_TRAINING = ("java.lang.ref.Reference refersToImpl compare referent",)
_HOST_PATCHES = ("java.lang.Runtime exit exit",)


@dataclass(frozen=True)
class Runtime:
    engine: Engine
    java_home: Path
    jars: Path
    jar_files: tuple[Path, ...]
    """In class path order, with those of an add-on's base."""
    build: Path
    training: bool = False
    """The JVMs record what they load, in place of using the caches."""

    @classmethod
    def locate(cls, engine: Engine, cache: Path) -> Runtime | None:
        """None until the JDK and all jars are there."""
        locked = _class_path(engine, cache)
        java_home = jdk.find(cache)
        if java_home is None or not all(jar.is_present(folder) for jar, folder in locked):
            return None
        # The JVM silently ignores a start-up cache once any of these has changed.
        fingerprint = short_hash(
            (java_home / "release").read_text(),
            [(jar.sha256, int((folder / jar.name).stat().st_mtime)) for jar, folder in locked],
            [source.read_text() for source in _sources(_HERE, *_glue(engine))],
            (_FLAGS, _PATCHES, _AFTER_TRAINING, _HOST_PATCHES, engine.java_flags, engine.patches),
            engine.copied_classes,
        )
        build = cache / "builds" / f"{engine.name}-{fingerprint}"
        files = tuple(folder / jar.name for jar, folder in locked)
        return cls(engine, java_home, jars_folder(engine, cache), files, build)

    @classmethod
    def prepared(cls, engine: Engine, cache: Path) -> Runtime | None:
        """None until its start-up caches are built too."""
        runtime = cls.locate(engine, cache)
        return runtime if runtime and runtime.is_complete else None

    @property
    def java(self) -> Path:
        return self.java_home / "bin/java"

    @property
    def glue(self) -> Path:
        """Its manifest lists the engine's jars, so it is the whole class path."""
        return self.build / "glue.jar"

    @property
    def is_complete(self) -> bool:
        return (self.build / "complete").exists()

    def options(self, role: str, *, networked: bool) -> list[str]:
        if self.training:
            cache = ["-XX:AOTMode=record", f"-XX:AOTConfiguration={self.build}/{role}.record"]
        else:
            cache = [f"-XX:AOTCache={self.build}/{role}.aot"]
        patches = _patch_list(self.build, role, networked, self.training)
        agent = [f"-javaagent:{self.glue}={patches}"]
        if networked:  # a container that restarts may get another address
            agent += ["-Dsun.net.inetaddr.ttl=5", "-Dsun.net.inetaddr.negative.ttl=0"]
        # The JVM's own warnings go to standard output unless told otherwise.
        logging = ["-Xlog:disable", "-Xlog:all=error:stderr"]
        return [*_FLAGS, *self.engine.java_flags, *logging, *cache, *agent]

    def class_path(self, rest: object) -> list[str]:
        """A cache is made from jars alone, so in training the agent adds `rest` afterwards."""
        if self.training:
            return ["-cp", str(self.glue), f"-Dhadooplab.late.class.path={rest}"]
        return ["-cp", f"{self.glue}:{rest}"]

    def compile_glue(self) -> None:
        self.build.mkdir(parents=True, exist_ok=True)
        locked = self.jar_files
        with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(self.glue, "w") as jar:
            hooks, classes = Path(scratch, "hooks"), Path(scratch, "classes")
            base = _HERE / "java.base"
            self._run("javac", "--patch-module", f"java.base={base}", "-d", hooks, *_sources(base))
            class_path = os.pathsep.join(map(str, locked))
            sources = _sources(_HERE / "java", *_glue(self.engine))
            self._run("javac", "-proc:none", "-cp", class_path, "-d", classes, *sources)
            listed = "".join(f"\n  {os.path.relpath(file, self.build)}" for file in locked)
            jar.writestr(
                "META-INF/MANIFEST.MF",
                "Manifest-Version: 1.0\nPremain-Class: hadooplab.Agent\n"
                f"Can-Retransform-Classes: true\nClass-Path: {listed}\n",
            )
            jar.write(hooks / "sun/nio/ch/HadooplabHooks.class", "hadooplab/hooks.bytecode")
            for file in classes.rglob("*.class"):
                jar.write(file, file.relative_to(classes))
            for name in self.engine.copied_classes:
                entry = f"{name.replace('.', '/')}.class"
                found = (zipfile.Path(file, entry) for file in reversed(locked))
                jar.writestr(entry, next(each for each in found if each.exists()).read_bytes())
        for role in self.engine.patches:
            own = _HOST_PATCHES if role == "host" else ()
            for networked, training in product((False, True), repeat=2):
                patches = [*(() if networked else _PATCHES), *own, *self.engine.patches[role]]
                patches += () if training else _AFTER_TRAINING
                _patch_list(self.build, role, networked, training).write_text("\n".join(patches))

    def create_cache(self, role: str) -> None:
        """Turn what a training run recorded into an ahead-of-time cache."""
        record = self.build / f"{role}.record"
        self._run(
            "java",
            *_FLAGS,
            *self.engine.java_flags,
            "-Xmx512m",
            "-XX:AOTMode=create",
            f"-XX:AOTConfiguration={record}",
            f"-XX:AOTCache={self.build}/{role}.aot",
            f"--class-path={self.glue}",
        )
        record.unlink()

    def _run(self, tool: str, *arguments: str | Path) -> None:
        command = [self.java_home / "bin" / tool, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, env=java_environment())
        if done.returncode:
            raise LabError(f"{command[0]} failed:\n{(done.stdout + done.stderr)[-2000:]}")


def jars_folder(engine: Engine, cache: Path) -> Path:
    return cache / "jars" / f"{engine.name}-{short_hash(engine.lock.read_text())}"


def _class_path(engine: Engine, cache: Path) -> list[tuple[jars.Jar, Path]]:
    folder = jars_folder(engine, cache)
    own = [(jar, folder) for jar in jars.read_lock(engine.lock)]
    if not engine.base:
        return own
    ahead = len(jars.ahead_of_base(engine.lock))
    return [*own[:ahead], *_class_path(engine.base, cache), *own[ahead:]]


def _glue(engine: Engine) -> list[Path]:
    return [each.glue for each in engine.lineage]


def java_environment() -> dict[str, str]:
    """Resident JVMs serve every notebook, so they keep nothing of the one that started them."""
    kept = {name: os.environ[name] for name in ("HOME", "USER", "TZ") if name in os.environ}
    kept["AWS_EC2_METADATA_DISABLED"] = "true"
    return kept | {"PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", "LC_ALL": "C.UTF-8"}


def _patch_list(build: Path, role: str, networked: bool, training: bool) -> Path:
    return build / f"{role}{'-networked' * networked}{'-training' * training}.patches"


def _sources(*folders: Path) -> list[Path]:
    return sorted(source for folder in folders for source in folder.rglob("*.java"))
