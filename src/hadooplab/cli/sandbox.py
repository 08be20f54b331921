"""Commands that manage and enter the sandbox."""

import json
import os
import signal
import sys
from dataclasses import asdict
from typing import Annotated, NoReturn

import typer

from hadooplab.engines import api
from hadooplab.sandbox.backend import Status

lazy from hadooplab.engines import doctor as examination
lazy from hadooplab.sandbox.shell import interactive_bash

app = typer.Typer()
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@app.command()
def up(services: Annotated[list[str] | None, typer.Argument(help="hdfs, yarn")] = None) -> None:
    """Start the sandbox. Returns once a write succeeds."""
    _print(api.up(*services or ()))


@app.command()
def down() -> None:
    """Stop the sandbox, and keep its data."""
    api.down()
    print("The sandbox is stopped. Its data is kept.")


@app.command()
def status(as_json: AsJson = False) -> None:
    """List the daemons and their web pages."""
    if as_json:
        print(json.dumps(asdict(api.status()), indent=2))
    else:
        _print(api.status())


@app.command()
def logs(lines: Annotated[int, typer.Option("--lines", "-n", min=0)] = 100) -> None:
    """Print the end of the daemons' log."""
    print(api.backend().logs(lines) or "Nothing has been logged yet.\n", end="")


@app.command()
def reset(yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False) -> None:
    """Delete everything in HDFS. Notebooks, progress and downloads are kept."""
    if not yes:
        typer.confirm("Delete everything in the sandbox's HDFS? (--yes skips this)", abort=True)
    api.backend().reset()
    print("HDFS is empty.")


@app.command()
def fetch(engines: Annotated[list[str] | None, typer.Argument(help="hadoop")] = None) -> None:
    """Download and verify engines now, so that they work offline."""
    api.fetch(*engines or ())
    print("Ready to work offline.")


@app.command()
def doctor() -> None:
    """Find what is wrong with this machine, and say the fix."""
    healthy = True
    for finding in examination.examine():
        print(f"{'ok     ' if finding.ok else 'PROBLEM'} {finding.subject}: {finding.text}")
        healthy &= finding.ok
    raise typer.Exit(0 if healthy else 1)


@app.command()
def shell() -> None:
    """Open a shell that has hdfs, hadoop, mapred and yarn."""
    environment = api.environment()
    _become(interactive_bash(environment), environment)


@app.command("exec", context_settings={"allow_interspersed_args": False})
def exec_(command: list[str]) -> None:
    """Run one command with the engine commands on PATH: hadooplab exec -- hdfs dfs -ls"""
    _become(command, api.environment())


def _become(command: list[str], environment: dict[str, str]) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        print(f"hadooplab: {command[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)


def _print(status: Status) -> None:
    for daemon in status.services:
        print(f"{daemon.name:<16} {daemon.state:<8} {daemon.pid or '':<8} {daemon.url or ''}".strip())
