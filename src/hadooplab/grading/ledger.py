"""Verdicts already reached, one file for each submission, so that grading can resume."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import cache
from pathlib import Path

from hadooplab.checks.verdict import Verdict
from hadooplab.course import formats
from hadooplab.course.course import Course
from hadooplab.grading.records import Graded, Submission
from hadooplab.sandbox.places import PACKAGE, file_digest, write_atomically

_DECIDING = ("checks", "course", "datasets", "engines", "grading", "sandbox")
"""The packages whose code decides a verdict."""


class Ledger:
    """An entry is named after all that its verdicts depend on, so a stale one is never found."""

    def __init__(
        self, folder: Path, course: Course, settings: object, submissions: Sequence[Submission]
    ) -> None:
        self._folder = folder
        self._files = {}
        sources = cache(lambda lesson: _digest_of_tree(course.root / "solutions" / lesson))
        ours = [_digest_of_tree(PACKAGE / part) for part in _DECIDING]
        for each in submissions:
            work = _digest_of_tree(each.path) if each.is_capstone else _digest_of_file(each.path)
            inputs = (formats.FORMAT, ours, settings, sources(each.lesson), each.student, work)
            name = hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]
            self._files[_key(each)] = folder / f"{name}.json"

    def is_settled(self, submission: Submission) -> bool:
        """What could not be graded last time is tried again."""
        return self.has(submission) and all(
            each.status != "not_graded" for each in self.load(submission).exercises
        )

    def has(self, submission: Submission) -> bool:
        """A damaged entry is no loss, since grading makes it again."""
        try:
            self.load(submission)
        except FileNotFoundError, ValueError, KeyError, TypeError:
            return False
        return True

    def save(
        self,
        submission: Submission,
        verdicts: Iterable[Verdict],
        answers: Mapping[str, str],
        notes: Sequence[str],
    ) -> None:
        rows = [{f.name: getattr(each, f.name) for f in fields(Verdict)} for each in verdicts]
        entry = {"exercises": rows, "answers": answers, "notes": notes}
        write_atomically(self._files[_key(submission)], formats.dumps(entry))

    def load(self, submission: Submission) -> Graded:
        entry = formats.read(self._files[_key(submission)])
        noted = replace(submission, notes=[*submission.notes, *entry["notes"]])
        return Graded(noted, [Verdict(**row) for row in entry["exercises"]], entry["answers"])


def _key(submission: Submission) -> tuple[str, str, bool]:
    return submission.student, submission.lesson, submission.is_capstone


def _digest_of_tree(folder: Path) -> list[tuple[str, str]]:
    found = []
    for parent, folders, files in folder.walk():
        folders[:] = set(folders) - {"__pycache__", "attempts", ".git"}
        found += [(str((parent / name).relative_to(folder)), "") for name in folders]
        found += [
            (str((parent / name).relative_to(folder)), _digest_of_file(parent / name))
            for name in files
        ]
    return sorted(found)


def _digest_of_file(file: Path) -> str:
    if not file.is_file(follow_symlinks=False):
        return "not a file"
    try:
        return file_digest(file)
    except OSError as error:
        return str(error.strerror)
