"""Running somebody's code in a process of its own, within limits."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

MAX_FILE_MB = 32
MAX_MEMORY_MB = 1024

# Not every system can limit memory. Bash counts both limits in KiB.
_WITHIN_LIMITS = (
    f'ulimit -c 0 -f {MAX_FILE_MB << 10}; ulimit -d {MAX_MEMORY_MB << 10} 2>/dev/null; exec "$@"'
)


@dataclass(frozen=True)
class Outcome:
    code: int
    stdout: str
    stderr: str
    overran: Literal["time", "output"] | None = None

    @property
    def failed(self) -> bool:
        return self.code != 0 or self.overran is not None


def run(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    *,
    stdin: str = "",
    seconds: float,
) -> Outcome:
    """Whatever the command started has ended when this returns."""
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as printed,
        tempfile.TemporaryFile() as errors,
    ):
        given.write(stdin.encode())
        given.seek(0)
        process = subprocess.Popen(
            ["bash", "-c", _WITHIN_LIMITS, "bash", *command],
            cwd=folder,
            # A notebook's kernel forces colour on, which would garble tracebacks.
            env={**environment, "PYTHON_COLORS": "0"},
            stdin=given,
            stdout=printed,
            stderr=errors,
            start_new_session=True,
        )
        overran: Literal["time", "output"] | None = None
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            overran = "time"
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        texts = []
        for file in (printed, errors):
            if file.seek(0, os.SEEK_END) >= MAX_FILE_MB << 20:
                overran = "output"
            file.seek(0)
            texts.append(file.read().decode(errors="replace"))
        return Outcome(process.returncode, texts[0], texts[1], overran)
