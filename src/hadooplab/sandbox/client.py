"""The client node's folder: launchers for an engine's commands, and the Python that tasks get."""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from hadooplab.sandbox.places import short_hash, write_atomically
from hadooplab.sandbox.records import Engine

_PACKAGE_PARENT = str(Path(__file__).parents[2])


def client_folder(engine_folder: Path) -> Path:
    """One for each Python, so that tasks run on the interpreter of whoever submitted them."""
    return engine_folder / "clients" / short_hash(sys.prefix, _PACKAGE_PARENT)


def write_launchers(engine: Engine, folder: Path, variables: Mapping[str, str]) -> None:
    # -I -S: skipping site-packages saves a third of a quick command's time.
    start = f"import sys; sys.path.append({_PACKAGE_PARENT!r}); "
    start += f"from {engine.launcher} import main; main()"
    for command in engine.commands:
        launcher = [sys.executable, "-I", "-S", "-c", start, command]
        _write_script(folder / "bin" / command, launcher, variables)
    write_python(folder / "bin")
    _write_script(folder / "bin/hadooplab", [sys.executable, "-m", "hadooplab"], variables)


def write_python(folder: Path) -> None:
    """Scripts, since a link would lose the virtual environment."""
    for name in ("python", "python3"):
        _write_script(folder / name, [sys.executable], {})


def write_java(folder: Path, java: list[str], glue: Path, conf: Path) -> None:
    """For commands that need a JVM of their own. The start-up cache needs `glue` to come first."""
    class_path = f'-cp "{glue}${{CLASSPATH:+:$CLASSPATH}}:{conf}"'
    script = f'#!/bin/sh\nLC_ALL=C.UTF-8 exec {shlex.join(java)} {class_path} "$@"\n'
    write_atomically(folder / "libexec/java", script, 0o700)


def _write_script(path: Path, command: list[str], variables: Mapping[str, str]) -> None:
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
    write_atomically(path, f'#!/bin/sh\n{exports}exec {shlex.join(command)} "$@"\n', 0o700)


def prepend_path(folder: Path, path: str) -> str:
    rest = [entry for entry in path.split(os.pathsep) if entry != str(folder)]
    return os.pathsep.join([str(folder), *rest])
