"""Commands that manage and enter the sandbox."""

import json
import os
import signal
import sys
from dataclasses import asdict
from pathlib import Path
from typing import NoReturn

import click

from hadooplab.cli.options import json_option
from hadooplab.engines import api
from hadooplab.engines.hadoop.engine import HADOOP
from hadooplab.sandbox import switching
from hadooplab.sandbox.backend import Status
from hadooplab.sandbox.places import Places
lazy from hadooplab.engines import doctor as examination
lazy from hadooplab.sandbox.node import NodeBackend, become_owner
lazy from hadooplab.sandbox.shell import interactive_bash

commands = click.Group()

_WHAT_GOES = """\
This deletes, for good, from the {backend} sandbox of {home}:
  every file in HDFS
  the tables of Hive, MySQL and HBase
  Kafka's topics and Sqoop's saved jobs
  the practice AWS's buckets and clusters
Notebooks, their work folders, progress and downloads are kept."""


@commands.command()
@click.argument("services", nargs=-1)
@click.option("--backend", type=click.Choice(api.BACKENDS), help="Use this one from now on.")
@click.option("--workers", type=click.IntRange(1, 9), help="For docker; at first there are 3.")
def up(services: tuple[str, ...], backend: str | None, workers: int | None) -> None:
    """Start hdfs and yarn, or the services, daemons or workers named. Returns once they work."""
    sandbox = api.backend(backend, workers)
    switching.up(sandbox, services)
    _print(sandbox.status())
    if backend:
        api.choose_backend(backend)
        if (current := api.backend().name) != backend:
            print(f"This shell and its notebooks stay on {current}, as HADOOPLAB_BACKEND says.")


@commands.command()
@click.argument("names", nargs=-1)
def down(names: tuple[str, ...]) -> None:
    """Stop the sandbox, a daemon such as datanode-2, or a Docker worker. The data is kept."""
    api.down(*names)
    print(f"Stopped {', '.join(names) or 'the sandbox'}. The data is kept.")


@commands.command()
@json_option
def status(as_json: bool) -> None:
    """List the daemons and their web pages."""
    if as_json:
        print(json.dumps(asdict(api.status()), indent=2))
    else:
        _print(api.status())


@commands.command()
@click.option("--lines", "-n", type=click.IntRange(min=1), default=100, show_default=True)
@click.argument("engine", default="")
def logs(lines: int, engine: str) -> None:
    """Print the end of the daemons' logs, or only that of one engine, such as hive."""
    print(api.logs(lines, engine) or "Nothing has been logged yet.\n", end="")


@commands.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def reset(yes: bool) -> None:
    """Empty HDFS and every engine. Notebooks, progress and downloads are kept."""
    sandbox = api.backend()
    if not yes and api.is_sandbox():
        print(_WHAT_GOES.format(backend=sandbox.name, home=Places.from_environment().home))
        click.confirm("Delete them?", abort=True)
    sandbox.reset()
    print("HDFS and every engine are empty.")


@commands.command()
@click.argument("engines", nargs=-1)
def fetch(engines: tuple[str, ...]) -> None:
    """Download and verify engines now, so that they work offline."""
    api.fetch(*engines)
    print("Ready to work offline.")


@commands.command()
def doctor() -> None:
    """Find what is wrong with this machine, and say the fix."""
    healthy = True
    for finding in examination.examine():
        print(f"{'ok     ' if finding.ok else 'PROBLEM'} {finding.subject}: {finding.text}")
        healthy &= finding.ok
    sys.exit(0 if healthy else 1)


@commands.command()
def shell() -> None:
    """Open a shell that has hdfs, hadoop, mapred, yarn, hive, pig and aws."""
    environment = api.environment()
    _become(interactive_bash(environment), environment)


@commands.command("exec", context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
def exec_(command: tuple[str, ...]) -> None:
    """Run one command with the engine commands on PATH: hadooplab exec -- hdfs dfs -ls"""
    _become(list(command), api.environment())


@commands.command(hidden=True, context_settings={"allow_interspersed_args": False})
@click.option("--health", is_flag=True, help="Exit with 0 if this node's services are ready.")
@click.option("--as-owner-of", type=click.Path(exists=True, path_type=Path))
@click.argument("command", nargs=-1)
def node(health: bool, as_owner_of: Path | None, command: tuple[str, ...]) -> None:
    """A container's main process: this node's daemons, or COMMAND."""
    if as_owner_of:
        become_owner(as_owner_of, os.environ["HADOOPLAB_USER"], Places.from_environment().home)
    if command:
        _become(list(command), dict(os.environ))
    this = NodeBackend(HADOOP, Places.from_environment())
    if health:
        sys.exit(len(this.resident.ready_services() or ()) != len(this.engine.services))
    this.serve()


def _become(command: list[str], environment: dict[str, str]) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        print(f"hadooplab: {command[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)


def _print(status: Status) -> None:
    for daemon in status.services:
        print(
            f"{daemon.name:<18} {daemon.state:<8} {daemon.pid or '':<8} {daemon.url or ''}".strip()
        )
