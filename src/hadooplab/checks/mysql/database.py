"""An empty MySQL database, and an account that reaches no other, for one run of one answer."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from hadooplab.checks.tables.table import Row, Table
from hadooplab.checks.verdict import NotYet
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.mysql import accounts
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.places import Places

_MAX_ROWS = 5000
_PATIENCE = "SET lock_wait_timeout = 60;\n"


@dataclass(frozen=True)
class Column:
    type: str
    """As MySQL shows it, such as `decimal(10,2)`."""
    in_key: bool


@dataclass(frozen=True)
class Database:
    workspace: Workspace
    """What runs in it is signed in, through the same variables as in a lesson."""

    def execute(self, statements: str) -> list[str]:
        """Run our own SQL, and return the lines of its results."""
        self.workspace.write({"own.sql": _PATIENCE + statements}, self.workspace.root)
        printed = self.workspace.ask("sh", "-c", "mysql --skip-column-names --raw <own.sql")
        return printed.split("\n")[:-1]

    def tables(self) -> list[str]:
        return self.execute("SHOW TABLES")

    def columns(self, table: str) -> dict[str, Column]:
        """By lower-case name, in order. Empty if there is no such table."""
        lines = self.execute(
            "SELECT JSON_ARRAY(LOWER(COLUMN_NAME), CAST(COLUMN_TYPE AS CHAR), COLUMN_KEY = 'PRI') "
            "FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = SCHEMA() "
            f"AND TABLE_NAME = {literal(table)} ORDER BY ORDINAL_POSITION"
        )
        return {name: Column(type_, bool(key)) for name, type_, key in map(json.loads, lines)}

    def read(self, table: str, columns: Iterable[str] = ()) -> Table:
        """Decimals become floats, and dates and times text, as a plain calculation has them."""
        names = list(columns or self.columns(table))
        listed = ", ".join(map(_quoted, names))
        query = f"SELECT JSON_ARRAY({listed}) FROM {_quoted(table)} LIMIT {_MAX_ROWS + 1}"
        if len(lines := self.execute(query)) > _MAX_ROWS:
            raise NotYet(f"`{table}` has more than {_MAX_ROWS:,} rows, far more than it should.")
        return Table(names, [tuple(map(_plain, json.loads(line))) for line in lines])


@contextmanager
def own_database(workspace: Workspace) -> Iterator[Database]:
    """For a kind whose services include "mysql"."""
    name = workspace.hdfs.user.replace("-", "")
    secret = Places.from_environment().secret
    server = workspace.environment["MYSQL_URL"].rpartition("/")[0]

    def signed_in(user: str, database: str) -> Database:
        variables = accounts.signed_in_as(user, database, secret, server)
        return Database(workspace.with_variables(variables))

    keeper = signed_in(accounts.ROOT, "")
    remove = f"DROP USER IF EXISTS {name}; DROP DATABASE IF EXISTS {name};\n"
    grant = f"CREATE DATABASE {name}; GRANT ALL ON {name}.* TO {name};"
    keeper.execute(remove + accounts.creation(name, secret) + grant)
    try:
        yield signed_in(name, name)
    finally:
        with suppress(LabError):
            keeper.execute(remove)


def create(table: str, definition: str, rows: Sequence[Row] = ()) -> str:
    """Statements that make a table. `definition` is what goes between its brackets."""
    return f"CREATE TABLE {table} ({definition});\n{insert(table, rows)}"


def insert(table: str, rows: Sequence[Row]) -> str:
    values = ",\n".join(f"({', '.join(map(literal, row))})" for row in rows)
    return f"INSERT INTO {table} VALUES {values};\n" if rows else ""


def literal(value: object) -> str:
    if value is None:
        return "NULL"
    return "'" + str(value).replace("\\", "\\\\").replace("'", "''") + "'"


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _plain(value: object) -> object:
    return value.removesuffix(".000000") if isinstance(value, str) else value
