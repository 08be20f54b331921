"""A learner's latest verdicts, kept between sittings: one small JSON file for each lesson."""

import json
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from hadooplab.checks.verdict import Status
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.places import Places, write_atomically


def load(lesson_id: str) -> dict[str, Status]:
    file = _file(lesson_id)
    try:
        return dict(json.loads(file.read_bytes())["exercises"])
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError) as error:
        raise LabError(f"{file} is damaged. Remove it, and run the checks again.") from error


def update(lesson_id: str, changes: Mapping[str, Status]) -> None:
    file = _file(lesson_id)
    with FileLock(file.with_suffix(".lock")):
        statuses = load(lesson_id) | dict(changes)
        write_atomically(file, json.dumps({"format": 1, "exercises": statuses}, indent=1))


def _file(lesson_id: str) -> Path:
    return Places.from_environment().home / "progress" / f"{lesson_id}.json"
