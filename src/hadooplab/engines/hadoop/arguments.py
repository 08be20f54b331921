"""Reading the options of a job's command line, for diagnoses."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path


def values(arguments: Sequence[str], option: str) -> list[str]:
    return [value for name, value in pairwise(arguments) if name == option]


def shipped_files(arguments: Sequence[str]) -> dict[str, str]:
    """Local paths, by the name that each has in a task's folder."""
    listed = ",".join(values(arguments, "-files") + values(arguments, "-file")).split(",")
    entries = [entry.removeprefix("file://").partition("#") for entry in listed if entry]
    return {alias or Path(path).name: path for path, _, alias in entries}


def settings(arguments: Sequence[str], option: str) -> dict[str, str]:
    """What `-D` or `-cmdenv` sets, by name."""
    joined = [word.removeprefix(option) for word in arguments if word.startswith(option)]
    pairs = (setting.partition("=") for setting in [*values(arguments, option), *joined])
    return {name: value for name, equals, value in pairs if equals}
