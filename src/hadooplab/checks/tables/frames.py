"""Exercises whose answer is a Python function of DataFrames, a CSV file or a database."""

import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from random import Random
from typing import Any, ClassVar

from hadooplab.checks.cells import Answer
from hadooplab.checks.python.asking import PRELOADS, ask_worker, request_for
from hadooplab.checks.python.serving import Report
from hadooplab.checks.tables.sql import advice_on, with_parents
from hadooplab.checks.tables.table import Table, same_rows
from hadooplab.checks.tables.table_kind import WORKER, Case, TableKind, Tables
from hadooplab.checks.verdict import Fault, NotYet, block, code
from hadooplab.checks.workspace import Workspace

_CHUNK_ROWS = 5_000
_FILE_ROWS = (20_000, 80_000)
# Even one column of numbers, kept for the whole file, takes 8 bytes a row.
_MAX_BYTES_PER_ROW = 4

_MISREAD = ("syntax error", "unrecognized token", "unterminated string")
_BRACKETS = "`&`, `|` and `~` are worked out first, so put each comparison in round brackets."
_ADVICE = {
    "NameError": "The check has none of the notebook's data. Use your function's parameters.",
    "FileNotFoundError": "The check has none of the notebook's files. Use your parameters.",
    "no such table": "Check its spelling, and use the connection that your function is given.",
    "UndefinedVariableError": "In `query`, a bare name is a column. A variable needs `@` in front.",
    "truth value of a": "`and`, `or` and `if` want one value, not a column. Combine masks with "
    "`&` and `|`, and put each comparison in brackets.",
    "Cannot perform 'r": _BRACKETS,
    "unsupported operand type(s) for &": _BRACKETS,
    "unsupported operand type(s) for |": _BRACKETS,
    "ufunc 'invert'": _BRACKETS,
    "cannot assign without a target": "In `query`, as in Python, `==` compares. One `=` assigns.",
    "KeyError: (": "Several columns need a list: two pairs of square brackets.",
    "KeyError": "That frame has no column of that name. Check its spelling, and that you have "
    "made it, in the same frame.",
    "'method' object": "A method does its work only when you call it, with `()` after its name.",
    "'NoneType' object": "Something here is `None`. Do you call a function of yours that has no "
    "`return` yet?",
    "execute expected at most": "`execute` takes the query, and then one list of all the values.",
    "EOFError": "Nobody types anything during a check, so do not call `input()`.",
    "Incorrect number of bindings": "Give a list with one value for each `?`, even if there is "
    "only one. A `?` inside quotes is just text.",
}


@dataclass(frozen=True, kw_only=True)
class FrameFunction(TableKind):
    """It is given each table as a DataFrame. Columns count by name, and a named index is one."""

    label = "function"
    missing = "NaN"
    tries_per_round = 62
    worker: ClassVar[Path] = WORKER
    seconds: ClassVar[float] = 20
    preloads = (*PRELOADS, "pandas", "sqlite3", "tracemalloc")
    imports: ClassVar[Sequence[str]] = preloads
    given: ClassVar[str] = "frames"
    unpasted: ClassVar[str] = "Do not paste the value in: write `@` and the variable's name."

    name: str
    arguments: Callable[[Tables], Sequence[tuple[Any, ...]]] = lambda tables: [()]
    """For each call, what follows the tables."""
    keeps_input: bool = False
    """It must not change the frames that it is given."""

    def cases(self, random: Random) -> list[Case]:
        tables = self.tables(random)
        return [Case(tables, arguments) for arguments in self.arguments(tables)]

    def subject(self, case: Case) -> str:
        inputs = {"frames": list(case.tables), "csv": ["path"], "connection": ["connection"]}
        return code(f"{self.name}({', '.join([*inputs[self.given], *map(repr, case.arguments)])})")

    def complete(self, part: Case, whole: Case) -> Case | None:
        """A frame without rows has no types, and would fail for that reason."""
        return part if all(table.rows for table in part.tables.values()) else None

    def run(
        self, answer: Answer, cases: Sequence[Case], workspace: Workspace
    ) -> list[Table | Fault]:
        reports = self._call(answer, [_plain(case) for case in cases], workspace)
        return [
            self._crash(case, report["error"]) if "error" in report else self._read(report)
            for case, report in zip(cases, reports, strict=True)
        ]

    def _settings(self) -> Report:
        return {"given": self.given, "draws": False}

    def _call(self, answer: Answer, cases: list[Report], workspace: Workspace) -> list[Report]:
        request = self._settings() | request_for(answer, self.name, workspace) | {"cases": cases}
        report = self._ask(request, workspace)
        if report.get("error"):
            raise NotYet(block("Your cell stops with an error:", report["error"].splitlines()))
        if "results" not in report:
            raise NotYet(f"Your cell does not define the function {code(self.name)}.")
        return list(report["results"])

    def _ask(self, request: Report, workspace: Workspace) -> Report:
        return ask_worker(
            self.worker, request, workspace, seconds=self.seconds, imports=self.imports
        )

    def _advice(self, case: Case, error: str) -> str:
        quoted = any(mark in str(value) for value in case.arguments for mark in "'\"")
        if quoted and any(words in error for words in _MISREAD):
            return f"A quote in the value ends your query's text early. {self.unpasted}"
        if len(case.tables) > 1 and self.given == "frames" and re.search(r"KeyError: [^(]", error):
            return (
                "That frame has no column of that name. `merge` returns a new frame, in which a "
                "column that both had ends in `_x` or `_y`, unless it is in the key."
            )
        return next((advice for words, advice in _ADVICE.items() if words in error), "")

    def _crash(self, case: Case, error: str) -> Fault:
        crashed = block(f"The call {self.subject(case)} crashed:", error.splitlines())
        return Fault("error", crashed, self._advice(case, error))

    def _read(self, report: Report) -> Table | Fault:
        if report.get("type") == "NoneType":
            return Fault(
                "type", "Your function returns nothing. Hand the result back with `return`."
            )
        if report.get("type") == "Cursor":
            return Fault(
                "type", "Your function returns a `Cursor`. Collect its rows with `fetchall()`."
            )
        if "type" in report:
            return Fault("type", f"Your function returns a {code(report['type'])}, not a table.")
        if self.keeps_input and report["changed"]:
            return Fault(
                "changed",
                "Your function changes the DataFrame that it is given, which is the caller's own.",
                "Work on a `.copy()`, or use a method that returns a new frame.",
            )
        if report["closed"]:
            return Fault(
                "closed",
                "Your function closes the connection, so its caller's next query would fail.",
                "Leave that to whoever opened it. If yours is closed, run its `connect` again.",
            )
        names = ", ".join(map(code, self.columns))
        if report.get("series") and len(self.columns) != 2:
            return Fault("type", "Your function returns a Series, one column. Return a DataFrame.")
        if report["columns"] is None:
            if any(len(row) != len(self.columns) for row in report["rows"]):
                return Fault("columns", f"Each row of your result should hold {names}.")
            return Table(self.columns, report["rows"])
        found = [name for name in report["columns"] if name != "index"]  # left by reset_index()
        if sorted(found) != sorted(self.columns):
            has = ", ".join(map(code, found[:20])) or "none"
            return Fault("columns", f"The columns should be {names}. Your result has {has}.")
        return Table(report["columns"], report["rows"]).select(self.columns)


@dataclass(frozen=True, kw_only=True)
class DatabaseFunction(FrameFunction):
    """It is given an open SQLite connection, and returns a DataFrame or a list of rows."""

    missing = "NULL"
    tries_per_round = TableKind.tries_per_round
    given = "connection"
    unpasted = "Write `?`, with no quotes round it, and pass the value as a parameter."

    schema: str

    def complete(self, part: Case, whole: Case) -> Case:
        return with_parents(self.schema, part, whole)

    def _settings(self) -> Report:
        return super()._settings() | {"schema": self.schema}

    def _advice(self, case: Case, error: str) -> str:
        return super()._advice(case, error) or advice_on(error)


@dataclass(frozen=True, kw_only=True)
class ChunkedFunction(FrameFunction):
    """It is given a CSV file's path and a number of rows, and may hold only that many at a time."""

    given = "csv"
    tries_per_round = 30

    arguments: Callable[[Tables], Sequence[tuple[Any, ...]]] = lambda tables: [(1000,), (2,)]

    def run(
        self, answer: Answer, cases: Sequence[Case], workspace: Workspace
    ) -> list[Table | Fault]:
        """The first case runs twice: totals left over from a call would make every proof false."""
        first, again, *rest = super().run(answer, [cases[0], *cases], workspace)
        match first, again:
            case Table(rows=one), Table(rows=other) if not same_rows(one, other):
                raise NotYet(
                    "Called twice on the same file, your function gives two different results.",
                    "Does it add to a list from outside? Start an empty one inside the function.",
                )
        return [first, *rest]

    def _read(self, report: Report) -> Table | Fault:
        """The totals may come as a Series, so their column needs no particular name."""
        if len(report.get("columns") or ()) == len(self.columns):
            report = report | {"columns": None}
        return super()._read(report)

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        right = super().examine(answer, random, workspace)
        case = Case(self.tables(random), (_CHUNK_ROWS,))
        # The first, small call pays for imports and caches, so the others differ only in length.
        files = [_plain(case) | {"copies": rows // case.size} for rows in (case.size, *_FILE_ROWS)]
        reports = self._call(answer, files, workspace)
        for report in reports:
            if "error" in report:
                raise NotYet(self._crash(case, report["error"]).cause)
        (few, many), (small, large) = _FILE_ROWS, (each["peak_bytes"] for each in reports[1:])
        measured = (
            f"Asked for {_CHUNK_ROWS:,} rows at a time, it used {small / 1e6:.1f} MB for a file of "
            f"about {few:,} rows, and {large / 1e6:.1f} MB for one of about {many:,}."
        )
        if large - small > _MAX_BYTES_PER_ROW * (many - few):
            raise NotYet(
                "Your result is right, but your function's memory grows with the file.",
                measured,
                "Does it ignore `rows`, or keep rows from every chunk? Keep only totals.",
            )
        return f"{right} {measured}"


@dataclass(frozen=True, kw_only=True)
class LinePlot(FrameFunction):
    """It draws one chart. The rows are its points: the line's name in the legend, x and y."""

    verb = "drew"
    tries_per_round = 14  # each is a chart to draw
    # These read the fonts in the workspace, so they cannot be loaded ahead of the check.
    imports = (
        *FrameFunction.imports,
        "matplotlib.pyplot",
        "matplotlib.backends.backend_agg",
        "pandas.plotting._matplotlib",
        "unittest.mock",
    )

    unit: str
    """The label of the y axis must hold it."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        # Without its list of fonts, matplotlib would search the whole machine in each worker.
        import_module("matplotlib.font_manager")
        for fonts in Path(import_module("matplotlib").get_cachedir()).glob("fontlist-*.json"):
            shutil.copy(fonts, workspace.root)
        own = {"MPLBACKEND": "agg", "MPLCONFIGDIR": str(workspace.root)}
        return super().examine(answer, random, workspace.with_variables(own))

    def _settings(self) -> Report:
        return super()._settings() | {"draws": True}

    def _read(self, report: Report) -> Table | Fault:
        if not report["charts"]:
            return Fault("charts", "Your function draws no chart. Does it call `plot(…)`?")
        if report["charts"] != 1:
            return Fault("charts", f"Your function draws {report['charts']} charts. Draw one.")
        if not report["lines"]:
            return Fault("lines", "Your chart has no lines. This one should be a line chart.")
        if len(report["legend"]) != report["lines"]:
            return Fault(
                "legend",
                f"Your chart needs a line for each {code(self.columns[0])}, named in a legend.",
                "`plot` draws and names one line for each column of a DataFrame.",
            )
        if self.unit not in report["y_label"]:
            return Fault("unit", f"The label of the y axis must give the unit, {code(self.unit)}.")
        # pandas names a line "(total, Seattle)" when the columns have two levels.
        points = [(name.strip("()").split(", ")[-1], x, y) for name, x, y in report["rows"]]
        return Table(self.columns, points)


def _plain(case: Case) -> Report:
    return {"tables": case.plain_tables(), "arguments": case.arguments}
