"""Two ways to start a learner's script: as the system does, or in a fifth of the time.

Only the search for a small failing input takes the quick way. A verdict rests on the real one.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from hadooplab.checks.cells import Answer, files_with
from hadooplab.checks.shrink import shrink
from hadooplab.checks.verdict import NotYet, prose
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.hadoop.streaming import SHEBANG, script_fault
from hadooplab.sandbox.worker import Outcome

type Search[T] = Callable[[list[T], Callable[[list[T]], bool]], list[T]]

IMPORTS = ("argparse", "collections", "csv", "itertools", "json", "re", "string")
_WORKER = Path(__file__).with_name("script_worker.py")
_SECONDS = 10


def startable_files(answer: Answer, script: str) -> dict[str, str]:
    """The notebook's files with the answer's script, if the system could start that."""
    files = files_with(answer, script)
    if problem := script_fault(script, files[script].encode(errors="replace")):
        raise NotYet(prose(problem))
    return files


def start_script(
    file: str,
    arguments: Sequence[str],
    stdin: str,
    workspace: Workspace,
    *,
    quickly: bool,
) -> Outcome:
    script = workspace.folder / file
    script.chmod(0o700)  # as YARN does
    command = [f"./{file}", *arguments]
    if quickly and script.read_bytes().startswith(f"{SHEBANG}\n".encode()) and not workspace.guest:
        return workspace.run_python(
            _WORKER, *command, stdin=stdin, seconds=_SECONDS, imports=IMPORTS
        )
    return workspace.run(command, stdin=stdin, seconds=_SECONDS)


def shrink_quickly[T](
    items: list[T], fails: Callable[[list[T], bool], bool], search: Search[T] = shrink
) -> list[T]:
    """`fails` takes fewer items, and whether it may start the script quickly."""
    small = search(items, lambda less: fails(less, True))
    if small != items and fails(small, False):
        return small
    return search(items, lambda less: fails(less, False))
