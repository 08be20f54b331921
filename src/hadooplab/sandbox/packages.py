"""What an engine needs beside jars: conda-forge's programs and Python packages, in the cache."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

lazy from filelock import FileLock
lazy from uv import find_uv_bin

from hadooplab.sandbox import machine
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.places import Places, short_hash
lazy from hadooplab.sandbox.conda import install_packages

_FETCH_MB = 1500


@dataclass(frozen=True)
class Package:
    title: str
    conda: tuple[str, ...] = ()
    requirements: Path | None = None
    """With hashes. They go into the Python among `conda`, or else into the folder itself."""
    recipe: object = None
    """What the step after the download depends on. When it changes, all is done again."""

    @property
    def name(self) -> str:
        return self.title.lower()

    def folder(self, places: Places) -> Path:
        locked = self.requirements and self.requirements.read_text()
        fingerprint = short_hash(self.conda, locked, self.recipe)
        return places.plain_cache / "packages" / f"{self.name}-{fingerprint}"

    def fetch(self, places: Places, then: Callable[[Path], None] = lambda folder: None) -> Path:
        """Installs it unless that is done, and has `then` finish the folder. Returns the folder."""
        folder = self.folder(places)
        complete = folder / ".complete"
        if complete.exists():  # without the lock, since the cache may be read-only
            return folder
        with FileLock(places.cache / f"{self.name}.lock"):
            if not complete.exists():
                machine.require_space(places.cache, _FETCH_MB)
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir(parents=True)
                if self.conda:
                    install_packages(list(self.conda), folder, places.cache / "conda", self.title)
                if self.requirements:
                    self._install_requirements(self.requirements, folder)
                then(folder)
                complete.touch()
        return folder

    def _install_requirements(self, requirements: Path, folder: Path) -> None:
        print(f"Downloading {self.title}'s Python packages. This happens once.", file=sys.stderr)
        into = [folder / "bin/python"] if self.conda else [sys.executable, "--target", folder]
        options = ["--quiet", "--no-deps", "--require-hashes", "--compile-bytecode"]
        command = [find_uv_bin(), "pip", "install", *options, "-r", requirements, "--python", *into]
        # From the root, since uv obeys any project that it finds above its folder.
        done = subprocess.run(list(map(str, command)), cwd="/", stderr=subprocess.PIPE, text=True)
        if done.returncode:
            raise LabError(
                f"Could not fetch {self.title}. Check the network, or set UV_DEFAULT_INDEX. "
                f"`hadooplab fetch` carries on where this stopped.\n{done.stderr[-1000:]}"
            )
