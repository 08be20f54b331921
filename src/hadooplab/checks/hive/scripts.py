"""Exercises that make, fill or export tables, judged by the tables and files that result."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hadooplab.checks.cells import Answer
from hadooplab.checks.hdfs.files import list_hdfs
from hadooplab.checks.hive.trial import SECONDS, Trial, as_table, trial_in
from hadooplab.checks.shell.commands import Shell
from hadooplab.checks.shell.scene import Scene
from hadooplab.checks.tables.table import Row, Table, same_rows, table_fault, unmatched
from hadooplab.checks.verdict import NotYet, block, code, prose
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.hadoop.streaming import lines_of
from hadooplab.engines.hive import doubts, tables
from hadooplab.engines.hive.tables import TableFacts
from hadooplab.sandbox.worker import Outcome

WHOLE = "int|bigint"
FRACTION = "double|decimal.*"
TEXT = "string|varchar.*"

_PROGRESS = re.compile(
    r"OK$|Time taken|Query ID|Total jobs|Launching Job|Status: Running|(Map|Reducer) \d|"
    r"Loading data|Moving data|Added "
)


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """What a table or view must be. Whatever is left out is free."""

    columns: Mapping[str, str]
    """In order, each name and a pattern for its type. An error names the first alternative."""
    partition_columns: Mapping[str, str] = field(default_factory=dict)
    rows: Sequence[Row] | None = None
    """Of SELECT *, in any order."""
    mistakes: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    """A diagnosis, and the rows that a table with that mistake has."""
    kind: str = ""
    """MANAGED_TABLE, EXTERNAL_TABLE or VIRTUAL_VIEW."""
    location: str = ""
    """From the HDFS home."""
    format: str = ""
    """As after STORED AS, or CSV for OpenCSVSerde."""
    partitions: Sequence[str] | None = None
    buckets: tuple[int, Sequence[str]] | None = None
    """How many, and by which columns."""

    def judge(self, name: str, trial: Trial) -> None:
        table = tables.describe(trial.session, name)
        if table is None:
            listed = [str(row[0]) for row in trial.attempt("SHOW TABLES")[0].rows]
            others = block("These are the tables:", listed) if listed else ""
            raise NotYet(f"After your answer, there is no table `{name}`.", others)
        if fault := next(self._faults(table, trial.workspace.hdfs.home), None):
            raise NotYet(fault)
        if self.rows is not None:
            self._judge_rows(name, table, self.rows, trial)
        if self.partitions is not None and set(table.partitions) != set(self.partitions):
            raise NotYet(
                block(f"`{name}` has these partitions:", sorted(table.partitions)),
                block("It should have", sorted(self.partitions)),
            )

    def _faults(self, table: TableFacts, home: str) -> Iterator[str]:
        name = f"`{table.name}`"
        if self.kind and table.kind != self.kind:
            yield f"{name} is {_KINDS[table.kind]}. It should be {_KINDS[self.kind]}."
        for what, got, wanted in (
            ("partition columns", table.partition_columns, self.partition_columns),
            ("columns", table.columns, self.columns),
        ):
            if list(got) != list(wanted):
                yield f"The {what} of {name} are {_names(got)}. They should be {_names(wanted)}."
            for column, types in wanted.items():
                if not re.fullmatch(types, got[column]):
                    usual = code(types.partition("|")[0].upper())
                    yield f"`{column}` has the type {code(got[column].upper())}. It needs {usual}."
        if self.location and not table.location.endswith(f"{home}/{self.location}"):
            yield (
                f"{name} does not read the folder `{self.location}` in the HDFS home. Give it a "
                "`LOCATION` with no leading `/`, so that it works for the check's user too."
            )
        if self.format and table.format != self.format:
            yield f"{name} is stored as {table.format or 'something else'}, not {self.format}."
        if self.buckets and (table.buckets, table.bucket_columns) != (
            self.buckets[0],
            list(self.buckets[1]),
        ):
            yield (
                f"{name} should have {self.buckets[0]} buckets, by {_names(self.buckets[1])}. "
                f"It has {table.buckets}, by {_names(table.bucket_columns)}."
            )

    def _judge_rows(self, name: str, table: TableFacts, rows: Sequence[Row], trial: Trial) -> None:
        failure = f"The check could not read `{name}`:"
        got = as_table(trial.attempt(f"SELECT * FROM {name}", failure)[0])
        if same_rows(got.rows, rows):
            return
        causes = [cause for cause, wrong in self.mistakes.items() if same_rows(got.rows, wrong)]
        if table.location and not causes:
            causes = [prose(note) for note in doubts.about_table(table, trial.session)]
        if not (causes or got.rows):
            causes = [f"`{name}` is empty."]
        if not causes and rows and same_rows(got.rows, [*rows, *rows]):
            causes = [f"`{name}` has every row twice. Loading or inserting `INTO` a table adds."]
        general = table_fault(got, Table(got.columns, rows))
        assert general
        sides = {
            "It has these rows, which do not belong": unmatched(got.rows, rows),
            "It lacks these": unmatched(rows, got.rows),
        }
        raise NotYet(
            *(causes or [general.cause.replace("Your result", f"`{name}`")]),
            *(Table(got.columns, s[:4]).shown(title, "NULL") for title, s in sides.items() if s),
        )


_KINDS = {
    "MANAGED_TABLE": "a managed table",
    "EXTERNAL_TABLE": "an external table",
    "VIRTUAL_VIEW": "a view",
    "MATERIALIZED_VIEW": "a materialized view",
}


@dataclass(frozen=True, kw_only=True)
class HiveScene(Scene):
    """`gone` names files in HDFS. `hdfs_after` would have to list the warehouse; use `kept`."""

    given: str = ""
    """Statements to run beforehand, once the files are in place."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """As with --hivevar, for an answer that is a script."""
    then: str = ""
    """Statements to run after the answer, before anything is judged."""

    tables: Mapping[str, Wanted] = field(default_factory=dict)
    dropped: Sequence[str] = ()
    kept: Sequence[str] = ()
    """Files in `hdfs` that must still be where they were."""
    exports: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The lines that each HDFS folder's files must hold. Start a local folder with `./`."""
    ordered: bool = False
    """Whether the order of exported lines counts."""

    def set_up(self, workspace: Workspace) -> None:
        super().set_up(workspace)
        if self.given:
            with trial_in(workspace) as trial:
                trial.prepare(self.given)

    def judge(self, stdout: str, workspace: Workspace) -> None:
        if self.kept or self.gone:
            self._judge_files(list_hdfs(workspace))
        if self.then or self.tables or self.dropped:
            with trial_in(workspace) as trial:
                self.judge_tables(trial)
        for folder, wanted in self.exports.items():
            got = _exported(folder, workspace)
            if not self.ordered:
                got, wanted = sorted(got), sorted(wanted)
            self.require_lines(
                f"{code(folder.removeprefix('./'))} holds", got, wanted, exactly=True
            )
        super().judge(stdout, workspace)

    def judge_tables(self, trial: Trial) -> None:
        trial.attempt(self.then, "The check went on to use what you made, and Hive said:")
        for name, wanted in self.tables.items():
            wanted.judge(name, trial)
        for name in self.dropped:
            if tables.describe(trial.session, name):
                raise NotYet(f"The table `{name}` should be gone.")

    def _judge_files(self, entries: Mapping[str, str]) -> None:
        for path in self.kept:
            if path not in entries:
                raise NotYet(
                    f"{code(path)} is gone from HDFS, but should have stayed. `LOAD DATA INPATH` "
                    "moves a file, and dropping a managed table deletes its files."
                )
        for path in self.gone:
            if path in entries:
                raise NotYet(f"{code(path)} should be gone from HDFS.")


@dataclass(frozen=True, kw_only=True)
class HiveScript(Shell):
    """The answer is a `%%hive` cell, or a `%%writefile` cell for `hive -f`."""

    label = "hive"
    services = ("hive",)
    seconds = SECONDS
    passed = "Your statements did the same job on data that they had not seen."

    def _play(self, answer: Answer, scene: Scene, workspace: Workspace) -> None:
        cell = answer.cell
        if cell.magic != "hive" and not cell.written_file:
            raise NotYet("Keep the line that starts with `%%` at the very top of the cell.")
        variables = scene.variables.items() if isinstance(scene, HiveScene) else ()
        options = shlex.join(f"--hivevar={name}={value}" for name, value in variables)
        files = {"cell.hql": f"\n{cell.body}", "run": f"hive -S {options} <../cell.hql\n"}
        workspace.write(files, workspace.root)
        super()._play(answer, scene, workspace)

    def _script(self, answer: Answer) -> tuple[list[str], str]:
        return [], ". ../run"

    def _slips(self, cell: str, stderr: str) -> Iterable[str]:
        if "Permission denied: user=check-" in stderr:
            yield (
                "The check runs your answer as another user, with an HDFS home of its own. Write "
                "paths without a leading `/`, so that they work for anyone."
            )


@dataclass(frozen=True, kw_only=True)
class HiveCommands(Shell):
    """The answer is a `%%bash` cell that runs `hive`, and perhaps `hdfs dfs` too."""

    label = "hive"
    services = ("hive",)
    seconds = SECONDS

    def _replay(self, answer: Answer, workspace: Workspace) -> Outcome:
        outcome = super()._replay(answer, workspace)
        said = [line for line in outcome.stderr.splitlines() if not _PROGRESS.match(line)]
        return replace(outcome, stderr="\n".join(said))

    def _slips(self, cell: str, stderr: str) -> Iterable[str]:
        if re.search(r"""hive .*-e +"[^"]*`""", cell):
            yield "Between double quotes, bash runs what is in backticks. Use single quotes."
        if re.search(r"""hive .*-e +"[^"]*\$\{hive""", cell):
            yield "Between double quotes, bash replaces `${…}` itself. Use single quotes."
        yield from super()._slips(cell.replace("hive", "hdfs"), stderr)


def _exported(folder: str, workspace: Workspace) -> list[str]:
    local = workspace.folder / folder
    if not folder.startswith("./"):
        if not list_hdfs(workspace).get(folder, "").startswith("d"):
            local_one = " It is on the local disk: leave out `LOCAL`." if local.exists() else ""
            raise NotYet(f"There is no folder {code(folder)} in HDFS.{local_one}")
        local = workspace.root / "exports" / folder
        local.parent.mkdir(parents=True, exist_ok=True)
        source = f"{workspace.hdfs.home}/{folder}"
        workspace.ask("hdfs", "dfs", "-get", source, str(local), as_keeper=True)
    elif not local.is_dir():
        name = code(folder.removeprefix("./"))
        raise NotYet(
            f"There is no folder {name} on the local disk. Without `LOCAL`, it is in HDFS."
        )
    return [
        line for file in _data_files(local) for line in lines_of(file.read_text(errors="replace"))
    ]


def _data_files(folder: Path) -> list[Path]:
    return sorted(f for f in folder.iterdir() if f.is_file() and not f.name.startswith((".", "_")))


def _names(columns: Iterable[str]) -> str:
    return ", ".join(map(code, columns)) or "none"
