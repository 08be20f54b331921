"""Having a worker run a Python answer. `serving.py` is the worker's side."""

import ast
from collections.abc import Sequence
from pathlib import Path

from hadooplab.checks.cells import Answer
from hadooplab.checks.python import definitions, serving
from hadooplab.checks.python.serving import Report
from hadooplab.checks.verdict import NotYet, code
from hadooplab.checks.workspace import Workspace

PRELOADS = (serving.__name__,)
"""What every worker loads."""


def request_for(answer: Answer, name: str, workspace: Workspace) -> Report:
    """What a worker needs to define `name`. The answer's files are put in the workspace."""
    if not answer.cell.is_python:
        raise NotYet(f"This answer is Python. Remove the {code('%%' + answer.cell.magic)} line.")
    workspace.write(answer.files())
    source = definitions.plain_python(answer.text)
    return {"name": name, "source": source, "definitions": definitions.needed_by(answer)}


def ask_worker(
    worker: Path,
    request: Report,
    workspace: Workspace,
    *,
    seconds: float,
    imports: Sequence[str] = (),
    most_mb: int = 4,
) -> Report:
    """The answer can write the report too, so nothing about it is taken on trust."""
    file = workspace.root / "report"
    file.unlink(missing_ok=True)  # an earlier run's must not pass for this one's
    workspace.run_python(worker, file, stdin=repr(request), seconds=seconds, imports=imports)
    if not file.is_file():
        raise NotYet(
            "Your answer ended Python, or deleted its folder, before the check could finish."
        )
    if file.stat().st_size > most_mb << 20:
        raise NotYet(f"Your answer gave over {most_mb} MB of results, far more than the right one.")
    try:
        report = ast.literal_eval(file.read_text("utf-8"))
    except SyntaxError, ValueError, TypeError, RecursionError, MemoryError:
        report = None
    if not isinstance(report, dict):
        raise NotYet("Your result is not made of plain numbers, text, lists or dicts.")
    return report
