"""A learner's notebook file, read and replaced so that no work is lost."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
import psutil

from hadooplab.course import notebook_file
from hadooplab.course.merging import Cell
from hadooplab.course.notebook_file import NotANotebook
from hadooplab.course.saved_cells import cells_of
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.places import backup_path, write_atomically

_MINOR = 5
"""The first version of format 4 in which cells have ids."""


@dataclass(frozen=True)
class SavedNotebook:
    file: Path
    content: bytes
    metadata: dict[str, Any]
    cells: list[Cell]
    minor: int

    @classmethod
    def read(cls, file: Path) -> SavedNotebook:
        try:
            content = notebook_file.read_bytes(file)
            notebook = notebook_file.parse(notebook_file.text_of(content))
            pairs = zip(cells_of(notebook), notebook["cells"], strict=True)
            cells = [_whole(cell, saved.source) for saved, cell in pairs]
            metadata, minor = dict(notebook.get("metadata") or {}), notebook.get("nbformat_minor")
        except (ValueError, KeyError, TypeError) as error:
            cause = error if isinstance(error, NotANotebook) else "is not a notebook in format 4."
            raise LabError(
                f"It {cause} If it cannot be mended, move it to another folder to get a new one."
            ) from error
        return cls(file, content, metadata, cells, max(minor if type(minor) is int else 0, _MINOR))

    @property
    def text(self) -> str:
        """As Jupyter would save it."""
        return _text(self.cells, self.metadata, self.minor)

    def replace(self, cells: list[Cell], metadata: dict[str, Any]) -> Path:
        """Returns the backup, which is whole before the notebook changes."""
        text = _text(cells, metadata, self.minor)
        if _has_kernel(self.file):
            raise LabError(
                "It is open in JupyterLab. Save it, choose File > Close and Shut Down Notebook, "
                "and run this command again."
            )
        backup = backup_path(self.file.parent, self.file, self.content)
        mode = self.file.stat().st_mode & 0o777
        write_atomically(backup, self.content, mode)
        if self.file.read_bytes() != self.content:
            raise LabError("Another program has just saved it. Close it there, and try again.")
        write_atomically(self.file.resolve(), text, mode)
        return backup


def _text(cells: list[Cell], metadata: dict[str, Any], minor: int) -> str:
    notebook = {"nbformat": 4, "nbformat_minor": minor, "metadata": metadata, "cells": cells}
    try:
        text = nbformat.v4.writes(nbformat.from_dict(notebook))
    except (KeyError, TypeError, AttributeError) as error:
        raise LabError(
            f"It has a damaged output or attachment ({error}). Clear its outputs, and save it."
        ) from error
    return f"{text}\n".encode(errors="replace").decode()


def _whole(cell: Cell, source: str) -> Cell:
    """With the fields that the format requires, and some editors drop."""
    whole: Cell = {"cell_type": "code"} | cell
    whole |= {"source": source, "metadata": dict(cell.get("metadata") or {})}
    if not isinstance(whole.get("id", ""), str):
        del whole["id"]
    tags = whole["metadata"].get("tags", [])
    if not (isinstance(tags, list) and all(isinstance(tag, str) for tag in tags)):
        del whole["metadata"]["tags"]
    if whole["cell_type"] == "code":
        whole = {"execution_count": None} | whole | {"outputs": cell.get("outputs") or []}
    return whole


def _has_kernel(file: Path) -> bool:
    """Jupyter's server tells each kernel the path of its notebook."""
    for process in psutil.process_iter(["cmdline"]):
        if "ipykernel_launcher" in (process.info["cmdline"] or ()):
            with suppress(psutil.Error, OSError):
                if os.path.samefile(process.environ().get("JPY_SESSION_NAME", ""), file):
                    return True
    return False
