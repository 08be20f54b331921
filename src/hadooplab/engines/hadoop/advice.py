"""Plain diagnoses, said after the real error of a command that failed."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from hadooplab.engines.hadoop import streaming
from hadooplab.engines.hadoop.arguments import shipped_files, values
lazy from hadooplab.engines.hadoop import autopsy

_GENERIC_OPTIONS = ("-D", "-files", "-archives", "-libjars", "-conf")
_NEARLY_FULL_MB = 500


def explain(arguments: Sequence[str], errors: str, free_mb: int) -> Iterator[str]:
    if spaced := _spaced_setting(arguments):
        yield f"Remove the spaces around the = sign, so that the setting is one word: -D {spaced}"
    if found := re.search(r"(?:Unrecognized option: |Illegal option )(-\S+)", errors):
        if found[1].startswith(_GENERIC_OPTIONS):
            own = "-input and the other streaming options" if "-input" in arguments else None
            yield f"Hadoop reads {found[1]} only at the start. Put it before {own or arguments[0]}."
        elif re.fullmatch("-[rRfpdh]{2,}", found[1]):
            yield f"Hadoop takes its options one by one: {' '.join(f'-{c}' for c in found[1][1:])}"
    elif any(value.endswith(",") for value in values(arguments, "-files")):
        yield "Put no space after a comma in -files, because the list must be one word."
    elif "-input" in arguments and "-output" not in arguments:
        yield "A job needs -output. If you wrote it on a later line, end the line before in `\\`."
    elif re.search(r"^put: `.*[*?].*': No such file", errors, re.MULTILINE):
        yield "Your shell expands a pattern for local files, so leave it without quotes."
    elif found := re.search(
        r"(?:Invalid size prefix '.' in '|input string: \")(\d+ ?[kmg])", errors, re.IGNORECASE
    ):
        yield f"Write the size in bytes, or with one letter: {found[1].replace(' ', '').lower()}"
    elif "Output directory" in errors and "already exists" in errors:
        # A driver in Java takes its output folder as a bare word.
        named = [word for word in arguments if f"/{word.strip('/')} already exists" in errors]
        folder = shlex.quote(next(iter(values(arguments, "-output") + named), "FOLDER"))
        yield (
            "A job never overwrites results, so its output folder must not exist yet. Choose "
            f"another, or remove this one first: hdfs dfs -rm -r -f {folder}"
        )
    elif found := re.search(r"Input path does not exist: hdfs://[^/]*(\S+)", errors):
        yield (
            f"A job reads from HDFS, which has no {found[1]}. See what is there with "
            "`hdfs dfs -ls`, and copy local files in with `hdfs dfs -put`."
        )
    elif "-partitioner : class not found" in errors:
        full = streaming.KEY_FIELD_PARTITIONER
        yield f"A partitioner is a Java class, and needs its full name: -partitioner {full}"
    elif found := re.search(r"WritableName can't load class:? (\S+)", errors):
        yield (
            f"This file holds records of the class {found[1]}, which is not one of Hadoop's own. "
            "Name the local jar that has it: hadoop fs -libjars NAME.jar -text FILE"
        )
    elif found := re.search(r'"main" java.lang.ClassNotFoundException: (\S+)', errors):
        yield _missing_class(found[1])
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
    if found := re.search(r": (-[a-zA-Z]+): command not found", errors):
        return f"To go on with {found[1]}, the line before it must end in `\\`, and no space."
    if re.search(r"error: package org\.apache\.hadoop\S* does not exist", errors):
        return 'javac must be told where Hadoop\'s classes are: -cp "$(hadoop classpath)"'
    return None


def _spaced_setting(arguments: Sequence[str]) -> str | None:
    for at, argument in enumerate(arguments):
        if argument.startswith("-D"):
            typed = " ".join(arguments[at : at + 4])
            found = re.match(r"-D ?([\w.-]+)(?: = ?|= )([^\s-]\S*)", typed)
            if found:
                return f"{found[1]}={found[2]}"
    return None


def _missing_class(name: str) -> str:
    if name.startswith("-"):
        return f"The driver's name comes straight after the jar. Put {name} after that name."
    if name.endswith((".java", ".class")):
        return f"Name the driver's class, not its file: {name.rpartition('.')[0]}"
    return f"Java found no class {name}. See what your jar holds with: jar tf NAME.jar"


def _unstartable_scripts(arguments: Sequence[str]) -> Iterator[str]:
    shipped = shipped_files(arguments)
    left_behind = []
    for option in ("-mapper", "-combiner", "-reducer"):
        for command in values(arguments, option):
            for position, word in enumerate(command.split()[:2]):
                name = word.removeprefix("./")
                if word.startswith("/"):
                    continue
                if name in shipped:
                    file = Path(shipped[name])
                    if position == 0 and file.is_file():
                        yield from filter(None, [streaming.script_fault(name, _head(file))])
                elif Path(name).name in shipped:
                    fix = f"{option} {Path(name).name}"
                    yield f"-files puts a script straight into each task's folder, so write: {fix}"
                elif Path(name).is_file():
                    left_behind.append(name)
    if left_behind:
        files = ",".join(dict.fromkeys([*shipped.values(), *left_behind]))
        yield f"Tasks cannot see your folder, so send each script with the job: -files {files}"


def _head(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(512)
