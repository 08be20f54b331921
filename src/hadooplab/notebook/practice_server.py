"""A stand-in for a web site, so that lessons can download without the internet."""

import os
from functools import cache
from pathlib import Path

from hadooplab.checks.verdict import code
from hadooplab.notebook import render
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.file_server import HOST, VARIABLE, FileServer


def serve_folder(folder: str | os.PathLike[str]) -> str:
    """Serve a folder on loopback until the kernel ends. Returns the address, also put in $SITE."""
    if not Path(folder).is_dir():
        raise LabError(f"There is no folder {folder} to serve. Run the set-up cell again.")
    url = os.environ[VARIABLE] = _server_of(Path(folder).resolve()).url
    _skip_proxy()
    message = (
        f"It stands in for a web site, and offers the files in {code(folder)} at {code(url)}. "
        f"Commands find that address in `${VARIABLE}`. Only this computer can reach it, and it "
        "stops with this notebook's kernel."
    )
    render.show_note("plain", "A practice server is running.", message)
    return url


@cache
def _server_of(folder: Path) -> FileServer:
    return FileServer(folder, private=True)


def _skip_proxy() -> None:
    """curl and wget would send even a loopback address to a company's proxy."""
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if direct != "*" and HOST not in direct.split(","):
        direct = f"{direct},{HOST}".removeprefix(",")
    os.environ["no_proxy"] = direct
