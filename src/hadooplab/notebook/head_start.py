"""Starts a lesson's engines as its notebook opens, while the learner reads the introduction."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from jupyter_server.services.sessions.sessionmanager import SessionManager

from hadooplab.course import outline
from hadooplab.course.course import Course
from hadooplab.engines import api
from hadooplab.engines.catalog import addons
from hadooplab.engines.hadoop.engine import HADOOP
from hadooplab.sandbox import machine
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.places import Places
from hadooplab.sandbox.records import Engine
from hadooplab.sandbox.runtime import Runtime


class Sessions(SessionManager):
    async def start_kernel_for_session(
        self, session_id: str, path: str | None, name: Any, *more: Any, **named: Any
    ) -> str:
        kernel = await super().start_kernel_for_session(session_id, path, name, *more, **named)
        # JupyterLab gives a temporary path at first, but the right name.
        lesson_id = PurePosixPath(name or path or "").stem
        threading.Thread(target=start_engines_of, args=[lesson_id], daemon=True).start()
        return kernel


def start_engines_of(lesson_id: str) -> None:
    """Not where memory is short, since there one lesson's engines push out another's."""
    with suppress(LabError):  # the set-up cell will meet it too, and say so
        sandbox = api.backend()
        if sandbox.name != "native" or machine.memory_mb() < machine.ROOM_FOR_ALL_MB:
            return
        for entry in outline.load(Course.current()):
            if entry.id == lesson_id and (services := _fetched(entry.services)):
                sandbox.up(services)


def _fetched(services: Sequence[str]) -> list[str]:
    """Downloads are left to the set-up cell, which shows their progress."""
    cache = Places.from_environment().plain_cache
    ready: list[str] = []
    for engine in (HADOOP, *addons()):
        own = [service.name for service in engine.services if service.name in services]
        if own and isinstance(engine, Engine) and Runtime.prepared(engine, cache):
            ready += own
    return ready
