"""Exercises on Phoenix's tables: a `%%phoenix` cell, a Python function, or a `%%hive` cell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from hadooplab.checks.cells import Answer
from hadooplab.checks.hbase.trial import Trial, require_few_reads, trial_in, without_prefix
from hadooplab.checks.hive.query import HiveQuery
from hadooplab.checks.shrink import shrink_fully
from hadooplab.checks.tables.frames import FrameFunction
from hadooplab.checks.tables.table import Table, same_rows, unmatched
from hadooplab.checks.tables.table_kind import Case, Place, TableKind, Tables
from hadooplab.checks.verdict import Fault, NotYet, block
from hadooplab.checks.workspace import Workspace


@dataclass(frozen=True)
class Reads:
    """A limit on the rows that HBase reads for a query."""

    most: Callable[[Case], int]
    advice: str
    query: str = ""
    """By default, the one whose rows are judged."""


@dataclass(frozen=True, kw_only=True)
class PhoenixQuery(TableKind):
    """The last result counts. Columns count by position, so their names are free."""

    label = "query"
    services = ("hbase",)
    tries_per_round = 5

    schema: str = ""
    """Statements that make `tables`."""
    reads: Sequence[Reads] = ()

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        if answer.cell.magic != "phoenix":
            raise NotYet(
                "This answer is for Phoenix. Keep `%%phoenix` at the very top of the cell."
            )
        state = random.getstate()
        [case] = self.cases(random)
        random.setstate(state)
        with trial_in(workspace) as trial:
            self._set_up(answer, trial)
            verdict = super().examine(answer, random, workspace)
            for limit in self.reads:
                before = trial.store.rows_read()
                trial.attempt(limit.query or self._query(answer))
                read = trial.store.rows_read() - before
                require_few_reads(read, limit.most(case), limit.advice)
        return verdict

    def run(
        self, answer: Answer, cases: Sequence[Case], workspace: Workspace
    ) -> list[Table | Fault]:
        trial = Trial(workspace)
        return [self._ask(answer, case, trial) for case in cases]

    def _shrink(
        self,
        case: Case,
        got: Table,
        fault: Fault,
        answer: Answer,
        random: Random,
        workspace: Workspace,
    ) -> tuple[Case, Table]:
        """For a known mistake, a small input is chosen by calculation, and tried only once."""
        if not (mistaken := self.mistakes.get(fault.name)):
            return super()._shrink(case, got, fault, answer, random, workspace)

        def shows_it(places: Sequence[Place]) -> bool:
            part = case.only(places)
            right = part.calculate(self.expected)
            return not same_rows(part.calculate(mistaken), right, ordered=self.ordered)

        places = shrink_fully(case.places(), shows_it)
        [again] = self.run(answer, [part := case.only(places)], workspace)
        if isinstance(again, Table) and self._diagnose(part, again, fault):
            return part, again
        return case, got

    def _set_up(self, answer: Answer, trial: Trial) -> None:
        trial.prepare(self.schema)

    def _query(self, answer: Answer) -> str:
        return f"\n{answer.cell.body}"

    def _ask(self, answer: Answer, case: Case, trial: Trial) -> Table | Fault:
        trial.fill(case.tables)
        result = trial.attempt(self._query(answer))
        return result if result.columns else Fault("empty", "Your cell holds no `SELECT` query.")


@dataclass(frozen=True, kw_only=True)
class PhoenixDesign(PhoenixQuery):
    """The answer makes tables or indexes. Then the check upserts its rows, and asks `query`."""

    label = "design"

    query: str
    may_index: bool = True

    def subject(self, case: Case) -> str:
        return f"`{self.query}`"

    def _set_up(self, answer: Answer, trial: Trial) -> None:
        super()._set_up(answer, trial)
        trial.attempt(f"\n{answer.cell.body}")
        indexes = "SELECT 1 FROM SYSTEM.CATALOG WHERE TABLE_TYPE = 'i' AND TABLE_SCHEM = ?"
        if not self.may_index and trial.db.execute(indexes, [trial.schema]).rowcount:
            raise NotYet("Your cell makes an index. This exercise wants the table's own key to do.")

    def _query(self, answer: Answer) -> str:
        return self.query

    def _ask(self, answer: Answer, case: Case, trial: Trial) -> Table | Fault:
        failure = "The check could not use what your cell made:"
        with trial.blaming(failure):
            trial.fill(case.tables)
        return trial.attempt(self.query, failure)


@dataclass(frozen=True, kw_only=True)
class PhoenixWriter(FrameFunction):
    """A function of a connection and `arguments`. It is called twice, and `query` shows its work.

    `tables` are only for `arguments` and `expected`: those of `schema` start empty.
    """

    services = ("hbase",)
    missing = "NULL"
    given = "phoenix"

    schema: str
    query: str

    def subject(self, case: Case) -> str:
        return "to your function"

    def complete(self, part: Case, whole: Case) -> None:
        """A run is too slow to search for a smaller input."""

    def run(
        self, answer: Answer, cases: Sequence[Case], workspace: Workspace
    ) -> list[Table | Fault]:
        [case] = cases
        call = {"tables": {}, "arguments": case.arguments}
        with trial_in(workspace) as trial:
            trial.prepare(self.schema)
            for report in self._call(answer, [call, call], workspace):
                if error := report.get("error"):
                    return [self._crash(case, without_prefix(error))]
            return [trial.attempt(self.query, "The check could not read the table afterwards:")]

    def _advice(self, case: Case, error: str) -> str:
        if "ERROR 60" in error and "INSERT" not in error.upper():
            return "Do you paste values into the statement? Write a `?` for each instead."
        return super()._advice(case, error)

    def _show(self, case: Case, got: Table) -> list[str]:
        wanted = self._wanted(case)
        sides = {
            "Afterwards the table has these, which do not belong": unmatched(got.rows, wanted.rows),
            "It lacks these": unmatched(wanted.rows, got.rows),
        }
        return [
            block(f"{title}:", Table(self.columns, rows[:3]).lines(self.missing))
            for title, rows in sides.items()
            if rows
        ]


@dataclass(frozen=True, kw_only=True)
class HiveOnPhoenix(HiveQuery):
    """A `%%hive` cell that ends in a query. Those of `tables` that `schema` lacks are Phoenix's."""

    services = ("hbase", "hive")

    phoenix_schema: str
    """Statements that make them."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        with trial_in(workspace) as trial:
            trial.prepare(self.phoenix_schema)
            try:
                return super().examine(answer, random, workspace)
            except NotYet as fault:
                raise NotYet(*map(without_prefix, fault.args)) from None

    def _fill(self, tables: Tables, workspace: Workspace) -> None:
        Trial(workspace).fill({name: t for name, t in tables.items() if name not in self.schema})
        super()._fill({name: tables[name] for name in self.schema}, workspace)
