"""Reading cell text: markers, magics and the files that cells write."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from hadooplab.checks.verdict import NotYet, code

MAX_NOTEBOOK_MB = 100
MARKER = re.compile(
    r"^[^\S\n]*(?:#|--|//|<!--)[^\S\n]*exercise[^\S\n]*:[^\S\n]*([a-z0-9]+(?:-[a-z0-9]+)*)",
    re.MULTILINE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Cell:
    magic: str
    """Such as "bash"; empty for Python."""
    options: list[str]
    body: str

    @classmethod
    def parse(cls, text: str) -> Cell:
        first, _, rest = text.lstrip().partition("\n")
        if not first.startswith("%%"):
            return cls("", [], text)
        try:
            magic, *options = shlex.split(first[2:]) or [""]
        except ValueError:
            magic, *options = first[2:].split()
        return cls(magic, options, rest if rest.endswith("\n") else f"{rest}\n")

    @property
    def is_python(self) -> bool:
        return self.magic in ("", "time", "capture")

    @property
    def written_file(self) -> str | None:
        """The file that the cell writes, if that lies inside the lesson's folder."""
        names = [option for option in self.options if not option.startswith("-")]
        if self.magic not in ("writefile", "file") or len(names) != 1:
            return None
        path = PurePosixPath(names[0])
        inside = path.parts and not path.is_absolute() and ".." not in path.parts
        return str(path) if inside else None

    @property
    def appends(self) -> bool:
        return "-a" in self.options or "--append" in self.options


@dataclass(frozen=True)
class Answer:
    text: str
    before: Sequence[str] = ()
    """The notebook's other cells."""
    after: Sequence[str] = ()
    supplied: Mapping[str, str] = field(default_factory=dict)
    """Correct versions of the files that the exercise builds on."""

    @property
    def cell(self) -> Cell:
        return Cell.parse(self.text)

    def files(self) -> dict[str, str]:
        """As they stood when the answer ran; later cells only add files that were missing."""
        return written_files(self.after) | written_files(self.before) | dict(self.supplied)


def file_text(answer: Answer, name: str) -> str:
    if answer.cell.written_file != name or answer.cell.appends:
        raise NotYet(f"The cell's very first line must be {code(f'%%writefile {name}')}.")
    return answer.cell.body


def files_with(answer: Answer, name: str) -> dict[str, str]:
    """The notebook's files, with the one that the answer must write."""
    return answer.files() | {name: file_text(answer, name)}


def exercise_id(text: str) -> str | None:
    found = MARKER.search(text)
    return found[1].lower() if found else None


def code_lines(text: str) -> list[str]:
    """Without blank lines and trailing spaces, which editors change unasked."""
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def same_code(one: str, other: str) -> bool:
    return code_lines(one) == code_lines(other)


def written_files(texts: Sequence[str]) -> dict[str, str]:
    files: dict[str, str] = {}
    for cell in map(Cell.parse, texts):
        if name := cell.written_file:
            files[name] = (files.get(name, "") if cell.appends else "") + cell.body
    return files
