"""Exercises that Pig runs, on unseen files in the HDFS home of the check's own user."""

import math
import shutil
import sys
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random
from types import SimpleNamespace

from hadooplab.checks.cells import Answer, Cell
from hadooplab.checks.pig.proof import likely_proofs
from hadooplab.checks.tables.table import Row, Table
from hadooplab.checks.tables.table_kind import Case, TableKind
from hadooplab.checks.verdict import Fault, NotYet, block, code
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.pig import advice, arguments, scripts, statements
from hadooplab.engines.pig.scripts import Options, Result
from hadooplab.engines.pig.statements import Statement
from hadooplab.sandbox.errors import LabError

_SECONDS = 60
_MAX_ROWS = 1000
_FLOAT_PRECISION = 1e-6
# By the bracket that a field's type starts with.
_UNPACKING = {
    "(": "A tuple is one field. Name each of its parts, as in `group.word`.",
    "{": "A bag is one field. An aggregate makes a value of it, and `FLATTEN` makes rows.",
}


@dataclass(frozen=True)
class _Outcome(Table):
    cautions: Sequence[advice.Note] = ()
    shuffled: int = 0


@dataclass(frozen=True, kw_only=True)
class PigKind(TableKind):
    """Fields count by position. Each table is a file of tab-separated rows."""

    services = ("pig",)

    files: Mapping[str, str]
    """Each table's path in HDFS."""
    shuffle_budget: Callable[[SimpleNamespace], int] | None = None
    """From the tables, the most rows that the answer's jobs may shuffle."""
    uses: Mapping[str, str] = field(default_factory=dict)
    """A word that a right answer contains, though its rows may not show it, and what to say."""

    @abstractmethod
    def source(self, answer: Answer, case: Case) -> advice.Source:
        """The script to run."""

    @abstractmethod
    def collect(self, result: Result, workspace: Workspace) -> Table | Fault:
        """What a run that succeeded gave."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        passed = super().examine(answer, random, workspace)
        words = {name.lower() for s in statements.split(answer.cell.body) for name in s.names}
        for word, reminder in self.uses.items():
            if word.lower() not in words:
                raise NotYet(reminder)
        return passed

    def run(
        self, answer: Answer, cases: Sequence[Case], workspace: Workspace
    ) -> list[Table | Fault]:
        results: list[Table | Fault] = []
        for case in cases:
            # The first fault is the one that is reported, so later cases need no run.
            failed = results and isinstance(results[-1], Fault)
            results.append(results[-1] if failed else self._run_case(answer, case, workspace))
        return results

    def _run_case(self, answer: Answer, case: Case, workspace: Workspace) -> Table | Fault:
        source = replace(self.source(answer, case), runner=partial(_run_pig, workspace))
        workspace.write(answer.files())
        self._upload(case, workspace)
        result = source.runner(source.text, source.options)
        if result.code:
            note = advice.explain(source, result)
            error = note.error.replace(f"{workspace.folder}/", "")
            said = block("Pig stopped with this error:", error.splitlines())
            return Fault("error", f"{said}\n\n{_placed(note)}".strip(), note.advice)
        table = self.collect(result, workspace)
        if isinstance(table, Fault):
            return table
        wanted = case.calculate(self.expected)
        return _Outcome(
            table.columns,
            [_read_as(row, wanted) for row in table.rows],
            advice.cautions(source, result),
            sum(job.shuffled for job in result.jobs),
        )

    def _upload(self, case: Case, workspace: Workspace) -> None:
        folder = workspace.root / "upload"
        shutil.rmtree(folder, ignore_errors=True)
        texts = {
            self.files[name]: "".join(f"{_line(row)}\n" for row in table.rows)
            for name, table in case.tables.items()
        }
        workspace.write(texts, folder)
        workspace.ask("hdfs", "dfs", "-put", "-f", *map(str, folder.iterdir()), ".")

    def _diagnose(self, case: Case, got: Table, suspect: Fault | None = None) -> Fault | None:
        assert isinstance(got, _Outcome)
        if fault := super()._diagnose(case, got, suspect):
            if got.cautions and fault.name not in ("width", *self.mistakes):
                note = got.cautions[0]
                is_division = note.advice == advice.WHOLE_DIVISION
                cause = "Your numbers are not right." if is_division else fault.cause
                return Fault(fault.name, cause, f"{_placed(note)}\n\n{note.advice}".strip())
            return fault
        if self.shuffle_budget and not suspect:
            budget = self.shuffle_budget(case.data())
            if got.shuffled > budget:
                raise NotYet(
                    f"The rows are right. But on {case.size:,} rows that you have not seen, your "
                    f"jobs shuffled {got.shuffled:,} rows, and {budget:,} would do."
                )
        return None

    def _shrink(
        self,
        case: Case,
        got: Table,
        fault: Fault,
        answer: Answer,
        random: Random,
        workspace: Workspace,
    ) -> tuple[Case, Table]:
        mistaken = self.mistakes.get(fault.name)
        for part in likely_proofs(case, got, self.expected, mistaken, ordered=self.ordered):
            if 0 < part.size < case.size:
                result = self._run_case(answer, part, workspace)
                if isinstance(result, Table) and self._diagnose(part, result, fault):
                    return part, result
        return case, got


@dataclass(frozen=True, kw_only=True)
class PigRelation(PigKind):
    """The answer is a `%%pig` cell that defines `alias`. It may use what earlier cells defined."""

    label = "relation"

    alias: str
    given: str = ""
    """Definitions that hold whatever the learner's other cells say."""
    then: str = ""
    """Statements to follow the answer's, if it defines only a macro that they use."""
    schema: Sequence[tuple[str, str]] = ()
    """The names and types that the fields must have, if that is the point."""

    def subject(self, case: Case) -> str:
        return f"your `{self.alias}`"

    def source(self, answer: Answer, case: Case) -> advice.Source:
        if answer.cell.magic != "pig":
            raise NotYet("This answer is Pig Latin. Keep the `%%pig` line at the top of the cell.")
        # The blank line stands for `%%pig`. Its own DUMPs and STOREs are not judged.
        parts = statements.split(f"\n{answer.cell.body}")
        own = [each for each in parts if each.verb not in statements.ACTIONS]
        cells = [cell for cell in map(Cell.parse, answer.before) if cell.magic == "pig"]
        whole = [*own, *statements.split(self.then)]
        earlier = statements.joined(statements.needed(self._definitions(cells), whole))
        text = f"{earlier}{statements.in_place(own)}\n"
        # After an unfinished statement, an error would point at our lines.
        if all(each.is_complete for each in own) and any(self.alias in s.aliases for s in whole):
            text += f"{self.then}\nDUMP {self.alias};"
        parameters: dict[str, str] = {}
        for cell in [*cells, answer.cell]:
            parameters |= arguments.read(cell.options).parameters
        return advice.Source(text, Options(parameters=parameters), hidden_lines=earlier.count("\n"))

    def collect(self, result: Result, workspace: Workspace) -> Table | Fault:
        if not result.dumps:
            return Fault("undefined", f"Your cell defines no relation called {code(self.alias)}.")
        dump = result.dumps[-1]
        if self.schema and list(dump.relation.fields) != list(self.schema):
            right = scripts.Relation(self.alias, self.schema)
            return Fault(
                "schema",
                block("Your schema is:", [str(dump.relation)]),
                block("It should be:", [str(right)]),
            )
        if len(dump.relation.fields) < len(self.columns):
            for _, kind in dump.relation.fields:
                if unpack := _UNPACKING.get(kind[:1]):
                    wanted = f"It should have {len(self.columns)} fields: "
                    return Fault(
                        "width",
                        block("Your schema is:", [str(dump.relation)]),
                        f"{wanted}{', '.join(map(code, self.columns))}. {unpack}",
                    )
        return Table(dump.columns if dump.texts else dump.columns or self.columns, dump.rows)

    def _definitions(self, cells: Sequence[Cell]) -> list[Statement]:
        given = statements.split(self.given)
        fixed = {name for each in given for name in (*each.aliases, each.setting) if name}
        theirs = statements.definitions(s for cell in cells for s in statements.split(cell.body))
        return [*given, *(each for each in theirs if not fixed & {*each.aliases, each.setting})]


@dataclass(frozen=True, kw_only=True)
class PigHelper(PigRelation):
    """The answer is a `%%writefile` of Python or macros, which `given` uses to define `alias`."""

    label = "file"

    file: str

    def subject(self, case: Case) -> str:
        return f"Pig, using your `{self.file}`,"

    def run(
        self, answer: Answer, cases: Sequence[Case], workspace: Workspace
    ) -> list[Table | Fault]:
        supplied = {**answer.supplied, self.file: _written(answer, self.file)}
        return super().run(replace(answer, supplied=supplied), cases, workspace)

    def source(self, answer: Answer, case: Case) -> advice.Source:
        text = f"{self.given}\nDUMP {self.alias};"
        hidden = text.count("\n") + 1
        return advice.Source(text, Options(), hidden_lines=hidden, hidden_name="the check runs")


@dataclass(frozen=True, kw_only=True)
class PigScript(PigKind):
    """The answer is a `%%writefile` script that STOREs into `output`.

    A case's one argument is the parameters that the script is run with.
    """

    label = "script"
    verb = "stored"

    file: str
    output: str
    delimiter: str = "\t"
    parameters: Callable[[Random], Sequence[Mapping[str, object]]] = lambda random: [{}]

    def cases(self, random: Random) -> list[Case]:
        tables = self.tables(random)
        return [Case(tables, (parameters,)) for parameters in self.parameters(random)]

    def subject(self, case: Case) -> str:
        options = "".join(f" -param {name}={value}" for name, value in case.arguments[0].items())
        return code(f"pig{options} {self.file}")

    def source(self, answer: Answer, case: Case) -> advice.Source:
        parameters = {name: str(value) for name, value in case.arguments[0].items()}
        # In place of the `%%writefile` line, so that lines count as the editor shows them.
        text = f"rmf {self.output}\n{_written(answer, self.file)}"
        return advice.Source(text, Options(parameters=parameters))

    def collect(self, result: Result, workspace: Workspace) -> Table | Fault:
        stored = workspace.run(["hdfs", "dfs", "-cat", f"{self.output}/part-*"], seconds=_SECONDS)
        if stored.code:
            return Fault("no output", f"Your script stored nothing in {code(self.output)}.")
        lines = stored.stdout.splitlines()[:_MAX_ROWS]
        rows = [[text or None for text in line.split(self.delimiter)] for line in lines]
        for line, row in zip(lines, rows, strict=True):
            if len(row) != len(self.columns):
                between = "tabs" if self.delimiter == "\t" else code(self.delimiter)
                return Fault(
                    "fields",
                    block("Your script stored this line:", [line]),
                    f"Each line should have {len(self.columns)} fields with {between} between "
                    f"them: {', '.join(map(code, self.columns))}.",
                )
        return Table(self.columns, rows)


def _run_pig(workspace: Workspace, text: str, options: Options) -> Result:
    request = scripts.request(text, options, _MAX_ROWS)
    command = [sys.executable, "-P", "-m", scripts.__name__]
    outcome = workspace.run(command, stdin=request, seconds=_SECONDS)
    if not workspace.folder.is_dir():
        raise NotYet("Your answer deleted its folder before the check could finish.")
    if "NotReady" in outcome.stderr:
        raise LabError("Pig is not running.")
    return scripts.read_result(outcome.stdout)


def _written(answer: Answer, file: str) -> str:
    if answer.cell.written_file != file:
        raise NotYet(f"Keep the line {code(f'%%writefile {file}')} at the top of the cell.")
    return answer.cell.body


def _placed(note: advice.Note) -> str:
    schemas = ", and the schemas that it uses" if note.place[1:] else ""
    return block(f"Look at this line{schemas}:", note.place) if note.place else ""


def _line(row: Row) -> str:
    return "\t".join("" if value is None else str(value) for value in row)


def _read_as(row: Row, wanted: Sequence[Row]) -> Row:
    """Numbers that Pig left untyped count as numbers, and a `float` has only seven digits."""
    read = []
    for at, value in enumerate(row):
        column = [other[at] for other in wanted if at < len(other) and other[at] is not None]
        if column and not isinstance(column[0], str):
            value = _number(value)
        if isinstance(value, float):
            rights = (each for each in column if isinstance(each, float))
            close = (each for each in rights if math.isclose(each, value, rel_tol=_FLOAT_PRECISION))
            value = next(close, value)
        read.append(value)
    return tuple(read)


def _number(value: object) -> object:
    for convert in (int, float) if isinstance(value, str) else ():
        try:
            return convert(str(value))
        except ValueError:
            continue
    return value
