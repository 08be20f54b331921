"""Hadoop Streaming's rules for scripts and records, for diagnoses and checks to share."""

import os
import re
import shutil
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

SHEBANG = "#!/usr/bin/env python3"
LOG_STAMP = r"\d+[-/]\d\d[-/]\d\d [\d:,.]+ "
"""How a log line begins, in Hadoop 3's form and in the older one that many clusters keep."""
INPUT_FILE = "mapreduce_map_input_file"
"""The variable in which a map task finds the address of the file that it reads."""
KEY_FIELD_PARTITIONER = "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"


def lines_of(text: str) -> list[str]:
    """As Hadoop cuts them. `str.splitlines` would also cut at form feeds and the like."""
    lines = re.split(r"\r\n|\r|\n", text)
    return lines[:-1] if lines[-1] == "" else lines


def as_text(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def key_of(record: str, fields: int = 1) -> str:
    return "\t".join(record.split("\t", fields)[:fields])


def shuffle(records: Iterable[str], key_fields: int = 1) -> list[str]:
    """What one reducer reads: sorted by the key's bytes, and always with a tab."""
    ordered = sorted(records, key=lambda record: key_of(record, key_fields).encode())
    return [record if record.count("\t") >= key_fields else f"{record}\t" for record in ordered]


def partition(key: str, reducers: int, fields: int | None = None) -> int:
    """The reducer that Hadoop picks, by Java's hash of the key's signed bytes.

    That is HashPartitioner's choice or, given `fields`, KeyFieldBasedPartitioner's with
    `-k1,fields`. They start the sum differently.
    """
    hashed, text = (1, key) if fields is None else (0, key_of(key, fields))
    for byte in text.encode():
        hashed = (31 * hashed + (byte - 256 if byte > 127 else byte)) & 0x7FFFFFFF
    return hashed % reducers


def script_fault(name: str, content: bytes) -> str | None:
    """Why the system cannot start this script as a program, and the fix."""
    first = content.partition(b"\n")[0]
    if first.startswith(b"\xef\xbb\xbf"):
        return (
            f"{name} starts with an invisible byte-order mark, which hides its #! line. "
            "Save it as plain UTF-8, without a BOM."
        )
    if first.startswith(b"#!") and first.endswith(b"\r"):
        return (
            f"{name} has Windows (CRLF) line ends, so the system looks for a program whose name "
            f"ends in a carriage return. Save it with LF line ends: perl -pi -e 's/\\r$//' {name}"
        )
    if not first.startswith(b"#!"):
        if not name.endswith(".py"):
            return None  # a compiled program, or a script that sh will run
        return (
            f"The very first line of {name} must be `{SHEBANG}`, with nothing above or before "
            "it. Without that shebang the system runs your Python as shell commands."
        )
    words = first[2:].decode(errors="replace").split() or [""]
    needed = [words[0]]
    if words[0].endswith("/env"):
        needed += [word for word in words[1:] if not word.startswith("-")][:1] or [""]
    for position, program in enumerate(needed):
        # Tasks always find python and python3, whatever this process's PATH holds.
        found = position and (program in ("python", "python3") or shutil.which(program))
        if not (found or (os.path.isabs(program) and os.path.isfile(program))):
            return (
                f"The shebang of {name} names `{program}`, which does not exist here. "
                f"Make the first line `{SHEBANG}`."
            )
    return None


def first_fatal_line(lines: Sequence[str], crashes: Callable[[Sequence[str]], bool]) -> int | None:
    """The index of the line at which a script that crashes on `lines` begins to."""
    if not lines or crashes([]):
        return None
    survived, fatal = 0, 1
    while fatal < len(lines) and not crashes(lines[:fatal]):
        survived, fatal = fatal, min(fatal * 8, len(lines))
    return bisect_left(range(fatal), True, survived + 1, key=lambda end: crashes(lines[:end])) - 1


def last_traceback(log: str) -> str | None:
    """The last Python error in a log, without the folders in its file names."""
    pattern = r"^(?:Traceback \(most recent call last\):\n|(?=  File \"))(?: .*\n)+\w.*"
    found = re.findall(pattern, log, re.MULTILINE)
    return re.sub(r'File "[^"]*/', 'File "', found[-1]) if found else None


def counter_groups(log: str) -> dict[str, dict[str, int]]:
    """The counters that a job's client prints when the job ends, as `mapred job -status` does."""
    groups = re.findall(r"^\t([^\t\r\n]+)\r?((?:\n\t\t.+)+)", log, re.MULTILINE)
    return {
        group.strip(): {name: int(value) for name, value in re.findall(r"\t\t(.+)=(-?\d+)", rows)}
        for group, rows in groups
    }


def counters(log: str) -> dict[str, int]:
    """By name alone."""
    return {name: value for group in counter_groups(log).values() for name, value in group.items()}


def reported_counters(errors: str) -> dict[tuple[str, str], int]:
    """What a script's standard error adds to each group and name. Hadoop ignores other lines."""
    totals: Counter[tuple[str, str]] = Counter()
    for line in lines_of(errors):
        if found := re.fullmatch(
            r"reporter:counter:\s*([^,]*),([^,]*),([-+]?[0-9]{1,18}),*\s*", line
        ):
            totals[found[1], found[2]] += int(found[3])
    return {counter: total for counter, total in totals.items() if total}
