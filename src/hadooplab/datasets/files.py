"""Putting files into a lesson's folder: copied from the package, unpacked, or generated."""

import gzip
import shutil
from collections.abc import Callable, Iterable, Iterator
from itertools import batched
from pathlib import Path

lazy from tqdm import tqdm

from hadooplab.sandbox import machine
from hadooplab.sandbox.places import BUNDLED, replacing

DATA = BUNDLED / "data"

_ROWS_AT_ONCE = 10_000


def stamp_of(file: Path) -> Path:
    """Beside a generated file, it says what the file was made from."""
    return file.with_name(f".{file.name}.made-from")


def make(file: Path, recipe: str, megabytes: float, write: Callable[[Path], object]) -> None:
    """Unless the same recipe has made the whole file already."""
    stamp = stamp_of(file)
    if not (file.exists() and stamp.exists() and stamp.read_text() == recipe):
        file.parent.mkdir(parents=True, exist_ok=True)
        machine.require_space(file.parent, round(megabytes))
        stamp.unlink(missing_ok=True)
        file.unlink(missing_ok=True)
        write(file)
        stamp.write_text(recipe)


def recipe(seed: int, scale: float) -> str:
    return f"seed {seed}, scale {float(scale)}"


def write_lines(file: Path, lines: Iterable[str], total: int) -> None:
    """Streams, so memory does not grow with the number of lines."""
    with file.open("w") as out, tqdm(desc=file.name, total=total, unit_scale=True, delay=2) as bar:
        for batch in batched(lines, _ROWS_AT_ONCE, strict=False):
            out.write("\n".join(batch) + "\n")
            bar.update(len(batch))


def copy(name: str, target: Path) -> None:
    """A real file, by its path under data/. A learner's changes to an earlier copy are kept."""
    if not target.exists():
        # Half a copy would be taken for such a change.
        with replacing(target, mode=None, lasting=False) as file:
            file.write((DATA / name).read_bytes())


def unpack(name: str, target: Path, megabytes: float) -> None:
    def write(file: Path) -> None:
        with gzip.open(DATA / name) as packed, file.open("wb") as out:
            shutil.copyfileobj(packed, out)

    make(target, name, megabytes, write)


def real_lines(name: str) -> Iterator[str]:
    """The lines of a file under data/, packed or not."""
    with (gzip.open if name.endswith(".gz") else open)(DATA / name, "rt") as file:
        yield from (line.removesuffix("\n") for line in file)
