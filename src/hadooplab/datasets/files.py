"""The files that the package carries, and putting data sets into a lesson's folder."""

import shutil
from collections.abc import Callable
from pathlib import Path

from hadooplab.sandbox import machine
from hadooplab.sandbox.places import BUNDLED
lazy from hadooplab.datasets import sensors


def stamp_of(file: Path) -> Path:
    """Beside a generated file, it says what the file was made from."""
    return file.with_name(f".{file.name}.made-from")


def _books(folder: Path, seed: int, scale: float) -> None:
    (folder / "books").mkdir(exist_ok=True)
    for book in (BUNDLED / "data/books").iterdir():
        if not (folder / "books" / book.name).exists():
            shutil.copyfile(book, folder / "books" / book.name)


def _sensors(folder: Path, seed: int, scale: float) -> None:
    file = folder / "sensors.csv"
    stamp = stamp_of(file)
    recipe = f"seed {seed}, scale {float(scale)}"
    if not (file.exists() and stamp.exists() and stamp.read_text() == recipe):
        machine.require_space(folder, round(70 * scale))
        stamp.unlink(missing_ok=True)
        sensors.write(file, seed, max(1, round(sensors.FULL_ROWS * scale)))
        stamp.write_text(recipe)


DATASETS: dict[str, Callable[[Path, int, float], None]] = {"books": _books, "sensors": _sensors}
