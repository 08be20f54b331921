"""The cells of a saved notebook, whichever editor or merge has left it."""

import re
from dataclasses import dataclass
from typing import Any

from hadooplab.course import editions, notebook_file
from hadooplab.course.notebook_file import NotANotebook

MAX_CELLS = 2000
MAX_TYPED = 5_000_000
"""Characters in all cells, without pasted pictures."""

_PICTURE = re.compile(r";base64,[\w+/=]+")
_OURS, _BASE, _THEIRS, _END = "<<<<<<<", "|||||||", "=======", ">>>>>>>"


@dataclass(frozen=True)
class SavedCell:
    type: str
    source: str
    id: str = ""
    began_as: str = ""
    """The fingerprint of the starter that was handed out in it."""


def saved_versions(data: bytes) -> list[list[SavedCell]]:
    """A notebook's cells: once, or for each side of a Git merge conflict, ours first."""
    versions, problems = [], []
    for side in sides_of(notebook_file.text_of(data)):
        try:
            versions.append(cells_of(notebook_file.parse(side)))
        except NotANotebook as problem:
            problems.append(str(problem))
    if not versions:
        raise NotANotebook(problems[0])
    return versions


def cells_of(notebook: Any) -> list[SavedCell]:
    """From parsed JSON in format 3 or 4. nbformat would insist on metadata that editors drop."""
    try:
        if type(major := notebook.get("nbformat")) is int and major > 4:
            raise NotANotebook(f"is in notebook format {major}. Save it in format 4.")
        sheets = [notebook] if "cells" in notebook else notebook["worksheets"]
        cells = [cell for sheet in sheets for cell in sheet["cells"][: MAX_CELLS + 1]]
        if len(cells) > MAX_CELLS:
            raise NotANotebook(f"has over {MAX_CELLS:,} cells. Delete those that you do not need.")
        sources = ["".join(cell.get("source") or cell.get("input") or "") for cell in cells]
    except (KeyError, TypeError, AttributeError) as error:
        raise NotANotebook("is JSON, but not a notebook with cells.") from error
    if sum(len(_PICTURE.sub("", source, count=MAX_CELLS)) for source in sources) > MAX_TYPED:
        raise NotANotebook(
            f"has over {MAX_TYPED:,} characters in its cells. Move pasted data into a file."
        )
    return list(map(_saved, cells, sources, strict=True))


def sides_of(text: str) -> list[str]:
    """Those of a Git merge conflict, ours first; with none, the text itself."""
    if f"\n{_OURS}" not in f"\n{text}":
        return [text]
    ours, theirs = [], []
    within = _END
    for line in text.split("\n"):
        if line.startswith((_OURS, _BASE, _THEIRS, _END)):
            within = line[: len(_END)]
            continue
        if within in (_OURS, _END):
            ours.append(line)
        if within in (_THEIRS, _END):
            theirs.append(line)
    return ["\n".join(ours), "\n".join(theirs)]


def _saved(cell: Any, source: str) -> SavedCell:
    # JSON can spell half of a surrogate pair, which no file or pipe will take.
    source = source.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")
    metadata = cell.get("metadata")
    began_as = metadata.get(editions.STARTER_KEY, "") if isinstance(metadata, dict) else ""
    kind = str(cell.get("cell_type")).strip().lower()
    # Passing over a cell of an unknown type could drop a definition that an answer needs.
    kind = kind if kind in ("markdown", "raw", "heading") else "code"
    return SavedCell(kind, source, str(cell.get("id", "")), str(began_as))
