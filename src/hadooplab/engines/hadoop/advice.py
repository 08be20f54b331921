"""Plain diagnoses, said after the real error of a command that failed."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from hadooplab.engines.hadoop import streaming
lazy from hadooplab.engines.hadoop import autopsy

_GENERIC_OPTIONS = ("-D", "-files", "-archives", "-libjars", "-conf")
_NEARLY_FULL_MB = 500


def explain(arguments: Sequence[str], errors: str, free_mb: int) -> Iterator[str]:
    if spaced := _spaced_setting(arguments):
        yield f"Remove the spaces around the = sign, so that the setting is one word: -D {spaced}"
    elif found := re.search(r"(?:Unrecognized option: |Illegal option )(-\S+)", errors):
        if found[1].startswith(_GENERIC_OPTIONS):
            first = "the streaming options such as -input" if "-input" in arguments else None
            yield f"{found[1]} is a generic option: move it before {first or arguments[0]}."
    elif found := re.search(r'For input string: "(\d+\s*[kmg])i?b?"', errors, re.IGNORECASE):
        yield f"Write the size in bytes, or with one letter: {found[1].replace(' ', '').lower()}"
    elif "Output directory" in errors and "already exists" in errors:
        folder = shlex.quote(next(iter(values(arguments, "-output")), "FOLDER"))
        yield (
            "A job never overwrites results, so its output folder must not exist yet. Choose "
            f"another, or remove this one first: hdfs dfs -rm -r -f {folder}"
        )
    elif found := re.search(r"Input path does not exist: hdfs://[^/]*(\S+)", errors):
        yield (
            f"A job reads from HDFS, which has no {found[1]}. See what is there with "
            "`hdfs dfs -ls`, and copy local files in with `hdfs dfs -put`."
        )
    elif "Task failed task_" in errors and "-input" in arguments:
        yield from list(_unstartable_scripts(arguments)) or autopsy.examine(arguments, errors)
    elif free_mb < _NEARLY_FULL_MB and re.search(
        "could only be written|safe mode|No space", errors
    ):
        yield f"The disk is full ({free_mb} MB free). Free some space, then try again."


def explain_shell(errors: str, folder: Path) -> str | None:
    """For a script that bash itself could not start, as in `cat x | ./mapper.py`."""
    names = re.findall(r"(?:^|\s)\./([\w.-]+): ", errors)
    if "\\r" in errors or "\r'" in errors:  # env's complaint names no file
        names += sorted(file.name for file in folder.glob("*.py"))
    for name in names:
        if f"./{name}: Permission denied" in errors:
            return f"{name} is not marked as a program. Give it the execute bit: chmod +x {name}"
        if (folder / name).is_file() and (
            fault := streaming.script_fault(name, _head(folder / name))
        ):
            return fault
    if found := re.search(r": ([\w-]+\.py): command not found", errors):
        return f"The shell looks only on PATH. For a script in this folder, write ./{found[1]}"
    return None


def values(arguments: Sequence[str], option: str) -> list[str]:
    return [value for name, value in pairwise(arguments) if name == option]


def shipped_files(arguments: Sequence[str]) -> dict[str, str]:
    """Local paths, by the name that each has in a task's folder."""
    listed = ",".join(values(arguments, "-files") + values(arguments, "-file")).split(",")
    entries = [entry.removeprefix("file://").partition("#") for entry in listed if entry]
    return {alias or Path(path).name: path for path, _, alias in entries}


def _spaced_setting(arguments: Sequence[str]) -> str | None:
    for at, argument in enumerate(arguments):
        if argument.startswith("-D"):
            typed = " ".join(arguments[at : at + 4])
            found = re.match(r"-D ?([\w.-]+)(?: = ?|= )([^\s-]\S*)", typed)
            if found:
                return f"{found[1]}={found[2]}"
    return None


def _unstartable_scripts(arguments: Sequence[str]) -> Iterator[str]:
    shipped = shipped_files(arguments)
    for option in ("-mapper", "-combiner", "-reducer"):
        for command in values(arguments, option):
            for position, word in enumerate(command.split()[:2]):
                name = word.removeprefix("./")
                if name in shipped and Path(shipped[name]).is_file():
                    fault = streaming.script_fault(name, _head(Path(shipped[name])))
                    if fault and position == 0:
                        yield fault
                elif Path(name).name in shipped and not word.startswith("/"):
                    fix = f"{option} {Path(name).name}"
                    yield f"-files puts a script straight into each task's folder, so write: {fix}"
                elif name not in shipped and not word.startswith("/") and Path(name).is_file():
                    yield (
                        f"{name} was not sent to the cluster, and tasks cannot see your folder. "
                        f"List it in -files, with commas and no spaces between names: "
                        f"-files {','.join([*shipped.values(), name])}"
                    )


def _head(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(512)
