"""Commands that fetch files, from a server of the check's own."""

import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from random import Random

from hadooplab.checks.cells import Answer
from hadooplab.checks.shell.commands import Shell
from hadooplab.checks.shell.local_scene import LocalScene
from hadooplab.checks.shell.scene import Files
from hadooplab.checks.verdict import NotYet, code
from hadooplab.checks.workspace import Workspace
lazy from hadooplab.sandbox import file_server


@dataclass(frozen=True, kw_only=True)
class WebScene(LocalScene):
    site: Files
    """What the server offers. The answer must ask for each."""
    resumed: Sequence[str] = ()
    """Files of the site whose beginning must not be fetched again."""


@dataclass(frozen=True, kw_only=True)
class Download(Shell):
    scene: Callable[[Random], WebScene]

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        if re.search(r"^[^#\n]*(https?://|127\.0\.0\.1|localhost)", answer.text, re.MULTILINE):
            raise NotYet(
                "The check has a server of its own, at another address than yours. Start the "
                f"address with `${file_server.VARIABLE}`, which holds all of it up to the port."
            )
        scene = self.scene(random)
        workspace.write(scene.site, workspace.root / "site")
        for tool in ("curl", "wget"):
            # Homebrew and conda keep them where a check's own PATH does not look.
            if program := shutil.which(tool):
                (workspace.root / "bin" / tool).symlink_to(program)
        with closing(file_server.FileServer(workspace.root / "site")) as server:
            own = workspace.with_variables({file_server.VARIABLE: server.url})
            try:
                self._play(answer, scene, own)
            except NotYet:
                for path in (asked.path for asked in server.requests):
                    if path not in scene.site:
                        raise NotYet(
                            f"The site has no file {code(f'/{path}')}, so it sent an error page. "
                            f"After `${file_server.VARIABLE}/` comes the file's exact name, with "
                            "no folder. Without `-f`, `curl` saves such a page as if all were well."
                        ) from None
                raise
        for name in scene.site:
            ranges = [asked.byte_range for asked in server.requests if asked.path == name]
            if not ranges:
                raise NotYet(f"Your commands never asked the server for {code(name)}.")
            if name in scene.resumed and any(map(_starts_at_zero, ranges)):
                raise NotYet(
                    f"The file is whole, but the server had to send {code(name)} from its first "
                    "byte again. Keep the part that you have, and ask only for the rest."
                )
        return "Your commands fetched the right bytes from a server that they had not seen."


def _starts_at_zero(byte_range: str | None) -> bool:
    return byte_range is None or byte_range.startswith("bytes=0-")
