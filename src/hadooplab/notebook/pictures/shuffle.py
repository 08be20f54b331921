"""A learner's own records on their way through map, shuffle and reduce."""

import os
from collections.abc import Sequence
from pathlib import Path

from hadooplab.checks.verdict import NotYet, block, code, prose
from hadooplab.engines.hadoop import streaming
from hadooplab.notebook import render
from hadooplab.sandbox import worker
from hadooplab.sandbox.errors import LabError

_MAX_RECORDS = 60
_MAX_REDUCERS = 8
_SECONDS = 10
_SECONDS_FOR_A_FILE = 30


def show_shuffle(mapper: str, reducer: str, splits: Sequence[str], reducers: int = 2) -> None:
    """Run two scripts on a few words, and draw where each record goes.

    Each split is one map task's input. The scripts run here, through pipes, and the records are
    dealt to reducers by Hadoop's own rule.
    """
    if not 1 <= reducers <= _MAX_REDUCERS:
        raise LabError(f"The picture has room for 1 to {_MAX_REDUCERS} reducers.")
    splits = [splits] if isinstance(splits, str) else splits
    try:
        maps = [(split, _run(mapper, streaming.lines_of(split))) for split in splits]
        records = [record for _, printed in maps for record in printed]
        if not records:
            raise NotYet(f"{code(mapper)} prints nothing yet.")
        dealt: list[list[str]] = [[] for _ in range(reducers)]
        for record in streaming.shuffle(records):
            dealt[streaming.partition(streaming.key_of(record), reducers)].append(record)
        reduces = [(given, _run(reducer, given)) for given in dealt]
    except NotYet as problem:
        render.nothing_to_draw(str(problem))
        return
    text = [f"map {n}: {split!r} -> {printed}" for n, (split, printed) in enumerate(maps)]
    text += [f"reduce {n}: {given} -> {printed}" for n, (given, printed) in enumerate(reduces)]
    goes_to = {streaming.key_of(r): n for n, given in enumerate(dealt) for r in given}
    render.show("shuffle", "\n".join(text), maps=maps, reduces=reduces, goes_to=goes_to)


def run_script(script: str, given: Sequence[str] | Path) -> list[str]:
    """What a learner's script prints for some lines or a file. NotYet says why it failed."""
    file = _existing(Path(script))
    if fault := streaming.script_fault(script, file.read_bytes()):
        raise NotYet(prose(fault))
    # Started as its shebang says, so that it needs no execute bit, as on YARN.
    first = file.read_text(errors="replace").partition("\n")[0]
    command = [*first[2:].split(), script] if first.startswith("#!") else ["sh", script]
    environment, stdin, seconds = dict(os.environ), "", _SECONDS
    if isinstance(given, Path):
        # The shell opens it, since it may be too large to hold.
        command = ["bash", "-c", 'exec "$@" < "$0"', str(_existing(given)), *command]
        environment[streaming.INPUT_FILE], seconds = str(given), _SECONDS_FOR_A_FILE
    else:
        stdin = streaming.as_text(given)
    outcome = worker.run(command, Path.cwd(), environment, stdin=stdin, seconds=seconds)
    if outcome.overran:
        raise NotYet(
            f"{code(script)} was stopped, after {seconds} seconds or {worker.MAX_FILE_MB} MB of "
            "output. Look for a loop that never ends, or give it less to read."
        )
    if outcome.code:
        raise NotYet(block(f"{code(script)} crashed:", outcome.stderr.splitlines()[-6:]))
    return streaming.lines_of(outcome.stdout)


def _existing(file: Path) -> Path:
    if not file.is_file():
        raise NotYet(f"There is no file {code(file)} yet. Run the cell that writes it.")
    return file


def _run(script: str, lines: Sequence[str]) -> list[str]:
    if len(printed := run_script(script, lines)) > _MAX_RECORDS:
        raise NotYet(f"{code(script)} printed over {_MAX_RECORDS} records. Give it less text.")
    return printed
