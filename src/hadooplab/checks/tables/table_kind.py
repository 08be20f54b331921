"""What the kinds that turn tables into a table share: judging, shrinking and showing the proof."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from random import Random
from types import SimpleNamespace
from typing import Any, ClassVar

from hadooplab.checks.cells import Answer
from hadooplab.checks.kind import Kind
from hadooplab.checks.tables.table import Row, Table, same_rows, table_fault
from hadooplab.checks.verdict import Fault, NotYet
from hadooplab.checks.workspace import Workspace

type Tables = Mapping[str, Table]
type Place = tuple[str, int]
"""A table's name, and the index of one of its rows."""
type Calculation = Callable[..., Iterable[Row]]
"""Takes the tables, as in `data.games[0].price`, and then the case's arguments."""

WORKER = Path(__file__).with_name("table_worker.py")
_ROUNDS = 4
_FIRST_BATCH = 6


@dataclass(frozen=True)
class Case:
    tables: Tables
    arguments: tuple[Any, ...] = ()

    @property
    def size(self) -> int:
        return sum(len(table.rows) for table in self.tables.values())

    def data(self) -> SimpleNamespace:
        return SimpleNamespace({name: table.records() for name, table in self.tables.items()})

    def calculate(self, calculation: Calculation) -> list[Row]:
        return list(calculation(self.data(), *self.arguments))

    def places(self) -> list[Place]:
        return [(name, at) for name, table in self.tables.items() for at in range(len(table.rows))]

    def only(self, places: Iterable[Place]) -> Case:
        """With just those rows, in the order that they had."""
        kept = set(places)
        tables = {
            name: Table(t.columns, [row for at, row in enumerate(t.rows) if (name, at) in kept])
            for name, t in self.tables.items()
        }
        return replace(self, tables=tables)

    def plain_tables(self) -> dict[str, tuple[list[str], list[Row]]]:
        return {name: (list(t.columns), list(t.rows)) for name, t in self.tables.items()}


@dataclass(frozen=True, kw_only=True)
class TableKind(Kind):
    missing: ClassVar[str] = "NULL"
    """How the engine writes a missing value."""
    verb: ClassVar[str] = "gave"
    tries_per_round: ClassVar[int] = 130

    tables: Callable[[Random], Tables]
    columns: Sequence[str]
    expected: Calculation
    ordered: bool = False
    mistakes: Mapping[str, Calculation] = field(default_factory=dict)
    """A diagnosis, and the rows that an answer with that mistake gives."""

    @abstractmethod
    def run(
        self, answer: Answer, cases: Sequence[Case], workspace: Workspace
    ) -> list[Table | Fault]:
        """All the cases in one go, since starting an engine costs more than a small query."""

    def cases(self, random: Random) -> list[Case]:
        return [Case(self.tables(random))]

    def subject(self, case: Case) -> str:
        return f"your {self.label}"

    def complete(self, part: Case, whole: Case) -> Case | None:
        """Some of a case's rows, made into a fair input; None if they cannot be."""
        return part

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        cases = self.cases(random)
        for case, result in zip(cases, self.run(answer, cases, workspace), strict=True):
            if isinstance(result, Fault):
                raise NotYet(result.cause, result.question)
            if fault := self._diagnose(case, result):
                if fault.name == "width":
                    raise NotYet(fault.cause, fault.question)
                proof = self._shrink(case, result, fault, answer, random, workspace)
                raise NotYet(fault.cause, *self._show(*proof), fault.question)
        return f"Your {self.label} was right on {cases[0].size} rows that you have not seen."

    def _wanted(self, case: Case) -> Table:
        return Table(self.columns, case.calculate(self.expected))

    def _diagnose(self, case: Case, got: Table, suspect: Fault | None = None) -> Fault | None:
        """A few rows fit many mistakes, so while shrinking only the first suspect is tried."""
        fault = table_fault(got, self._wanted(case), ordered=self.ordered)
        for diagnosis, mistaken in self.mistakes.items() if fault else ():
            if suspect and suspect.name != diagnosis:
                continue
            if same_rows(got.rows, case.calculate(mistaken), ordered=self.ordered):
                return Fault(diagnosis, diagnosis)
        return fault

    def _shrink(
        self,
        case: Case,
        got: Table,
        fault: Fault,
        answer: Answer,
        random: Random,
        workspace: Workspace,
    ) -> tuple[Case, Table]:
        seen: set[str] = set()
        for _ in range(_ROUNDS):
            tried, exhaustive = _parts(case, random, self.tries_per_round)
            fair = (self.complete(part, case) for part in tried)
            smaller = {repr(part): part for part in fair if part and part.size < case.size}
            fresh = [part for text, part in smaller.items() if text not in seen]
            fresh.sort(key=lambda part: part.size)
            try:
                for part, result in self._results(answer, fresh, workspace):
                    seen.add(repr(part))
                    if isinstance(result, Table):
                        again = self._diagnose(part, result, fault)
                        if again and again.name == fault.name:
                            case, got = part, result
                            break
            except NotYet:
                break  # such as running out of time; the fault that is known is the one to report
            if exhaustive or case.size == 1:
                break
        return case, got

    def _results(
        self, answer: Answer, cases: Sequence[Case], workspace: Workspace
    ) -> Iterator[tuple[Case, Table | Fault]]:
        """Where no engine has to start, in growing batches, since the first few often do."""
        size = len(cases) if self.services else _FIRST_BATCH
        while batch := cases[:size]:
            yield from zip(batch, self.run(answer, batch, workspace), strict=True)
            cases, size = cases[size:], size * 3

    def _show(self, case: Case, got: Table) -> list[str]:
        given = [(name, table) for name, table in case.tables.items() if table.rows]
        return [
            *(
                table.shown(f"{'and' if at else 'With only this in'} `{name}`", self.missing)
                for at, (name, table) in enumerate(given)
            ),
            got.shown(f"{self.subject(case)} {self.verb}", self.missing),
            self._wanted(case).shown("It should give", self.missing),
        ]


def _parts(case: Case, random: Random, count: int) -> tuple[list[Case], bool]:
    """Choices of fewer rows, mostly far fewer, and whether that is every choice there is."""
    rows = case.places()
    exhaustive = 2 ** len(rows) - 2 <= count
    if exhaustive:
        choices = [set(c) for size in range(1, len(rows)) for c in combinations(rows, size)]
    else:
        sizes = (int(len(rows) ** random.random()) for _ in range(count))
        choices = [set(random.sample(rows, size)) for size in sizes]
    return [case.only(chosen) for chosen in choices], exhaustive
