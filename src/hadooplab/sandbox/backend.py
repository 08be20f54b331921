"""The seam between lessons and wherever the engines run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol


@dataclass(frozen=True)
class DaemonStatus:
    name: str
    state: Literal["running", "stopped"]
    pid: int | None
    url: str | None


@dataclass(frozen=True)
class Status:
    backend: str
    services: list[DaemonStatus]


class Backend(Protocol):
    def up(self, services: Sequence[str]) -> None:
        """Start services and what they need. Returns once they take work."""

    def down(self) -> None:
        """Stop everything, and keep the data."""

    def reset(self) -> None:
        """Stop everything, and delete the data."""

    def status(self) -> Status: ...

    def ports(self) -> Mapping[str, Mapping[str, int]]:
        """By daemon, then by purpose."""

    def logs(self, lines: int) -> str: ...

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        """`base`, changed so that the engine commands on its PATH run on the client node."""
