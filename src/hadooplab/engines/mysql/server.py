"""MySQL's programs, settings and data folder."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

from hadooplab.engines.mysql import accounts
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.packages import Package
from hadooplab.sandbox.places import Places, write_atomically
from hadooplab.sandbox.records import Site

_VERSION = "9.6.0"
_PROTOCOL_VERSION = b"\x0a"
_SMALL = (
    "--performance-schema=OFF",
    "--skip-log-bin",
    "--mysqlx=OFF",
    "--innodb-buffer-pool-size=32M",
    "--innodb-log-buffer-size=4M",
    "--innodb-redo-log-capacity=16M",
    "--innodb-doublewrite-pages=4",
    "--innodb-use-native-aio=OFF",  # the system has few such slots, and containers may have none
)
PACKAGE = Package(
    "MySQL", conda=(f"mysql-server={_VERSION}", f"mysql-client={_VERSION}"), recipe=_SMALL
)


def fetch(places: Places) -> Path:
    return PACKAGE.fetch(places, then=_make_empty_data)


def program(name: str) -> Path:
    return PACKAGE.folder(Places.from_environment()) / "bin" / name


def configure(site: Site) -> None:
    if not (tables := site.data / "tables").exists():
        draft = site.data / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        shutil.copytree(PACKAGE.folder(Places.from_environment()) / "empty", draft)
        draft.rename(tables)
    statements = [
        accounts.creation(accounts.ROOT, site.secret),
        accounts.creation(accounts.LEARNER, site.secret),
        f"GRANT ALL ON *.* TO {accounts.ROOT}, {accounts.LEARNER} WITH GRANT OPTION;\n",
        f"CREATE DATABASE IF NOT EXISTS {accounts.LEARNERS_DATABASE};\n",
    ]
    write_atomically(site.conf / "start.sql", "".join(statements))


def command(site: Site) -> list[str]:
    return [
        *_mysqld(program("mysqld"), site.data / "tables"),
        f"--init-file={site.conf}/start.sql",
        f"--bind-address={'0.0.0.0' if site.networked else '127.0.0.1'}",
        f"--port={site.instances['mysql'].ports['sql']}",
        f"--socket={site.scratch}/socket",
        f"--pid-file={site.scratch}/pid",
        "--skip-name-resolve",  # so root@localhost, whose password is lost, is only on the socket
        "--secure-file-priv=NULL",
        "--local-infile=ON",
        "--innodb-flush-log-at-trx-commit=2",
    ]


def answers(address: str) -> bool:
    """The server speaks first, once it has run its start-up statements."""
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection((host, int(port)), timeout=5) as connection:
            return connection.recv(5, socket.MSG_WAITALL)[4:] == _PROTOCOL_VERSION
    except OSError:
        return False


def _mysqld(path: Path, data: Path) -> list[str]:
    as_root = ["--user=root"] if os.geteuid() == 0 else []
    return [str(path), "--no-defaults", *as_root, f"--datadir={data}", *_SMALL]


def _make_empty_data(folder: Path) -> None:
    """Copying an empty data folder is many times quicker than making one."""
    empty = folder / "empty"
    initialize = [*_mysqld(folder / "bin/mysqld", empty), "--initialize"]
    done = subprocess.run(initialize, capture_output=True, text=True)
    if done.returncode:
        raise LabError(f"MySQL could not make its data folder:\n{done.stderr[-1000:]}")
    # Each server makes keys and an identity of its own.
    for file in [*empty.glob("*.pem"), empty / "auto.cnf"]:
        file.unlink()
    # In an image, another user than the one who fetched it reads it.
    for path in [empty, *empty.rglob("*")]:
        path.chmod(0o755 if path.is_dir() else 0o644)
