"""Exercises whose answer is a `%%hive` cell that ends in a query."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar

from hadooplab.checks.cells import Answer
from hadooplab.checks.hive.trial import Trial, as_table, trial_in
from hadooplab.checks.shrink import shrink_fully
from hadooplab.checks.tables.table import Row, Table, same_rows, unmatched
from hadooplab.checks.tables.table_kind import Case, Place, TableKind, Tables
from hadooplab.checks.verdict import Fault, NotYet
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.hive.script import split
from hadooplab.engines.hive.session import Reply

_SHOWN_ROWS = 11


@dataclass(frozen=True)
class Budget:
    """A limit on what Tez counted, over all of the answer's statements."""

    counters: str
    """A pattern. The counters whose whole name matches it are added up."""
    most: Callable[[Case], float]
    says: str
    """The diagnosis, in which {got} and {most} stand for the figures."""

    def spent(self, replies: Sequence[Reply]) -> int:
        counted = sum((Counter(reply.counters) for reply in replies), Counter[str]())
        return sum(n for name, n in counted.items() if re.fullmatch(self.counters, name))


@dataclass(frozen=True, kw_only=True)
class HiveQuery(TableKind):
    """The last result counts. Columns count by position, so their names are free."""

    label = "query"
    services: ClassVar[tuple[str, ...]] = ("hive",)

    schema: Mapping[str, str]
    """For each of `tables`, its columns as in CREATE TABLE: "place STRING, temperature DOUBLE"."""
    prepare: str = ""
    """Statements to run once those are filled, such as to make a partitioned table from one."""
    query: str = ""
    """Given if the answer is a `%%writefile` cell instead, whose file these statements use."""
    limited: bool = False
    """The exercise asks for only the first few rows."""
    budget: Budget | None = None
    slips: Mapping[str, str] = field(default_factory=dict)
    """A pattern for the bare statements, and what to add to a failure. It never fails an answer."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        try:
            return self._judge(answer, random, workspace)
        except NotYet as fault:
            text = "; ".join(statement.bare for statement in split(answer.cell.body))
            for sign, advice in self.slips.items():
                if re.search(sign, text):
                    raise NotYet(*fault.args, advice) from None
            raise

    def _judge(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        script, case = self._script(answer), Case(self.tables(random))
        with trial_in(workspace) as trial:
            self._set_up(answer, trial)
            got, replies = self._ask(script, case, trial)
            if fault := self._diagnose(case, got):
                shown = (
                    [] if fault.name == "width" else self._prove(script, case, got, fault, trial)
                )
                raise NotYet(fault.cause, *shown, _null_slip(script) or fault.question)
        verdict = f"Your {self.label} was right on {case.size} rows that you have not seen."
        if self.budget and (spent := self.budget.spent(replies)) > self.budget.most(case):
            most = int(self.budget.most(case))
            cost = self.budget.says.format(got=f"{spent:,}", most=f"{most:,}")
            raise NotYet(f"The result is right, but it costs too much. {cost}")
        return verdict

    def run(
        self, answer: Answer, cases: Sequence[Case], workspace: Workspace
    ) -> list[Table | Fault]:
        with trial_in(workspace) as trial:
            self._set_up(answer, trial)
            return [self._ask(self._script(answer), case, trial)[0] for case in cases]

    def _script(self, answer: Answer) -> str:
        cell = answer.cell
        if self.query:
            if not cell.written_file:
                raise NotYet("Keep the `%%writefile` line at the very top of the cell.")
            return self.query
        if cell.magic != "hive":
            raise NotYet("This answer is for Hive. Keep `%%hive` at the very top of the cell.")
        last = split(cell.body)[-1:]
        # The generated tables are so small that a stray LIMIT may cut nothing from them.
        if last and not self.limited and re.search(r"\blimit \d+$", last[0].bare):
            raise NotYet("Your `LIMIT` cuts the result short. This exercise wants all of its rows.")
        return f"\n{cell.body}"

    def _set_up(self, answer: Answer, trial: Trial) -> None:
        workspace = trial.workspace
        workspace.write(answer.files())
        if name := answer.cell.written_file:
            workspace.write({name: answer.cell.body})
        # On the local disk, a table is filled by writing a file, with no statement to wait for.
        for name, columns in self.schema.items():
            folder = workspace.root / "tables" / name
            trial.prepare(f"CREATE EXTERNAL TABLE {name} ({columns}) LOCATION 'file://{folder}'")

    def _fill(self, tables: Tables, workspace: Workspace) -> None:
        files = {f"tables/{name}/rows": _as_text(table) for name, table in tables.items()}
        workspace.write(files, workspace.root)

    def _ask(self, script: str, case: Case, trial: Trial) -> tuple[Table, list[Reply]]:
        self._fill(case.tables, trial.workspace)
        trial.prepare(self.prepare)
        try:
            replies = trial.attempt(script)
        except NotYet as fault:
            if "Table not found" not in str(fault):
                raise
            # The table may well exist in the learner's own catalog, so SHOW TABLES is no help.
            tables = as_table(trial.attempt("SHOW TABLES")[-1]).rows
            names = ", ".join(f"`{row[0]}`" for row in tables)
            raise NotYet(
                *fault.args[:2], f"The check cannot see your tables. It has only its own: {names}."
            ) from None
        results = [reply for reply in replies if reply.operation == "QUERY" and reply.names]
        if not results:
            raise NotYet("Your cell holds no `SELECT` query.")
        return as_table(results[-1]), replies

    def _prove(self, script: str, case: Case, got: Table, fault: Fault, trial: Trial) -> list[str]:
        """A run takes a second, so a small input is chosen by calculation, and tried only once."""
        wanted = self._wanted(case)
        missing, extra = unmatched(wanted.rows, got.rows), unmatched(got.rows, wanted.rows)
        if fault.name == "order":
            return [
                got.shown("It gave", self.missing),
                wanted.shown("It should give", self.missing),
            ]
        if (part := self._suspect(case, fault, missing, extra)) and part.size < case.size:
            try:
                again = self._ask(script, part, trial)[0]
            except NotYet:  # such as a table that the first run made
                again = None
            if again and self._diagnose(part, again, fault):
                return self._show(part, again)
        sides = {
            "On the check's tables it gave these, which do not belong": Table(got.columns, extra),
            "It lacks these": Table(wanted.columns, missing),
        }
        return [table.shown(title, self.missing) for title, table in sides.items() if table.rows]

    def _suspect(
        self, case: Case, fault: Fault, missing: list[Row], extra: list[Row]
    ) -> Case | None:
        """The few rows that are most likely to show the fault again."""

        def shows_it(places: list[Place]) -> bool:
            if not (part := self.complete(case.only(places), case)):
                return False
            right = part.calculate(self.expected)
            if mistaken := self.mistakes.get(fault.name):
                return not same_rows(part.calculate(mistaken), right, ordered=self.ordered)
            return not unmatched(missing[:1], right)

        if fault.name in self.mistakes or missing:
            places = shrink_fully(case.places(), shows_it)
        else:
            texts = [value for value in extra[0] if isinstance(value, str)][:1] or extra[0][:1]
            places = [(n, at) for n, at in case.places() if texts[0] in case.tables[n].rows[at]]
        return self.complete(case.only(places), case) if 0 < len(places) <= _SHOWN_ROWS else None


def _null_slip(script: str) -> str:
    if any(re.search(r"(=|<>) ?null\b", statement.bare) for statement in split(script)):
        return "A comparison with NULL is never true. Ask with `IS NULL` or `IS NOT NULL`."
    return ""


def _as_text(table: Table) -> str:
    """Hive's default format, in which control characters part fields, items and keys."""
    return "".join("\x01".join(map(_field, row)) + "\n" for row in table.rows)


def _field(value: Any) -> str:
    match value:
        case None:
            return r"\N"
        case dict():
            return "\x02".join(f"{_field(k)}\x03{_field(v)}" for k, v in value.items())
        case list() | tuple():
            return "\x02".join(map(_field, value))
    return str(value)
