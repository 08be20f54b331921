"""Making room in memory for a lesson that starts. idle_kernels.py is the Jupyter server's half."""

import os
from collections.abc import Sequence
from contextlib import suppress
lazy import json
lazy import socket

import psutil

from hadooplab.checks.verdict import code
from hadooplab.engines import api
from hadooplab.engines.catalog import addons
from hadooplab.notebook import render
from hadooplab.sandbox import machine
from hadooplab.sandbox.calling import KERNEL

SERVER = "HADOOPLAB_KERNELS_SOCKET"
"""Set by a Jupyter server that shuts down idle kernels when it is asked."""

# The peaks in docs/performance.md, less JupyterLab's share, plus some room for the file cache.
_PLAIN_MB = 400
_ENGINES_MB = 1550
_LARGEST_MB = 1900
_LARGEST = {"spark", "aws"}
_PATIENCE_SECONDS = 120


def make_room(services: Sequence[str]) -> None:
    """If memory is short for a lesson with these services, close other lessons, and say so."""
    server = os.environ.get(SERVER)
    if not server or machine.free_mb() >= _peak_mb(services) or _lacking_mb(services) <= 0:
        return
    api.make_room_for(*services)  # an idle engine goes first, since nothing is lost with it
    if (lacking := _lacking_mb(services)) <= 0:
        return
    closed, spared = _ask(server, lacking)
    if closed:
        message = (
            f"Memory is short here, so these lessons' kernels were shut down: {_listed(closed)}. "
            "Your notebooks, files and progress are kept. Only their variables are gone, and "
            "what they ran in the background. To go back to one, run its cells from the top."
        )
        render.show_note("not_attempted", "Made room for this lesson.", message)
    if spared:
        message = (
            f"These were left running, since they are busy or are not lessons: {_listed(spared)}. "
            "If this lesson's kernel dies, shut them down in Jupyter's list of running kernels."
        )
        render.show_note("not_attempted", "Memory may run out.", message)


def processes_of(kernel: int) -> set[psutil.Process]:
    """The kernel and what its cells started, in the background too. The sandbox is not in it."""
    family = set()
    with suppress(psutil.Error):
        family = {psutil.Process(kernel), *psutil.Process(kernel).children(recursive=True)}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(KERNEL) == str(kernel):
                family.add(process)
    return family


def _peak_mb(services: Sequence[str]) -> int:
    if not services:
        return _PLAIN_MB
    return _LARGEST_MB if _LARGEST.intersection(services) else _ENGINES_MB


def _lacking_mb(services: Sequence[str]) -> int:
    """A part of the peak is in memory already: this kernel, and those of its engines that run."""
    running = processes_of(os.getpid())
    others = {engine.name for engine in addons()}.difference(services)
    for daemon in api.status().services if services else ():
        if daemon.pid and daemon.name not in others:
            with suppress(psutil.Error):
                running.add(psutil.Process(daemon.pid))
    return _peak_mb(services) - machine.held_mb(running) - machine.free_mb()


def _ask(server: str, lacking_mb: int) -> tuple[list[str], list[str]]:
    """The notebooks that were closed, and those that stand in the way."""
    with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as line:
        line.settimeout(_PATIENCE_SECONDS)
        line.connect(server)
        line.sendall(f"{os.getpid()} {lacking_mb}\n".encode())
        with line.makefile() as reply:
            closed, spared = json.load(reply)
        return closed, spared
    return [], []  # the lesson may well fit all the same


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(code, names))
