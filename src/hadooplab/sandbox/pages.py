"""Asking daemons on other machines whether they are up, through their web pages."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException

from hadooplab.sandbox.backend import DaemonStatus

_SECONDS = 10


def answers(address: str) -> bool:
    """Connecting proves nothing: a container engine accepts on a dead container's behalf."""
    try:
        with closing(HTTPConnection(address, timeout=_SECONDS)) as connection:
            connection.request("HEAD", "/robots.txt")
            connection.getresponse()
    except OSError, HTTPException:
        return False
    return True


def statuses(addresses: Mapping[str, str]) -> list[DaemonStatus]:
    with ThreadPoolExecutor(16) as pool:
        up = list(pool.map(answers, addresses.values()))
    return [
        DaemonStatus(name, "running", None, f"http://{address}/")
        if is_up
        else DaemonStatus(name, "stopped", None, None)
        for (name, address), is_up in zip(addresses.items(), up, strict=True)
    ]
