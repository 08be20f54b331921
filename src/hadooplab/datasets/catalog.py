"""The data sets that a lesson can ask for, and the files that each puts into its folder."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from hadooplab.datasets.files import DATA, copy, unpack

type Provider = Callable[[Path, int, float], None]
"""Takes the lesson's folder, a seed and a scale."""

_MODULES = (
    *("adlog", "bigrams", "databases", "events", "games", "ngrams"),
    *("sensors", "shoplog", "shows", "tagpages", "useragents"),
)


def _copied(name: str) -> Provider:
    def provide(folder: Path, seed: int, scale: float) -> None:
        for file in (DATA / name).iterdir():
            copy(f"{name}/{file.name}", folder / name / file.name)

    return provide


def _unpacked(name: str, target: str, megabytes: int) -> Provider:
    return lambda folder, seed, scale: unpack(name, folder / target, megabytes)


def _built(module: str) -> Provider:
    """Imported only when it is used, since some need NumPy."""
    return lambda *where: import_module(f"hadooplab.datasets.{module}").provide(*where)


DATASETS: dict[str, Provider] = {
    "airtravel": lambda folder, *_: copy("airtravel/airtravel.csv", folder / "airtravel.csv"),
    "retail": _unpacked("retail/online-retail.csv.gz", "online-retail.csv", 50),
    **{name: _copied(name) for name in ("books", "weather", "weblogs")},
    **{name: _built(name) for name in _MODULES},
}
