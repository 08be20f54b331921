from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby
from random import Random

from hadooplab.checks import (
    Answer,
    HiveScene,
    HiveScript,
    LeanJoinMapper,
    NotYet,
    Prediction,
    Reducer,
    RowMapper,
    Scene,
    Task,
    Workspace,
    block,
    by_key,
)
from hadooplab.checks.airflow.called import Called, JobScript
from hadooplab.checks.airflow.dags import DailyDag
from hadooplab.checks.airflow.rehearsal import rehearse
from hadooplab.checks.cells import file_text, written_files
from hadooplab.checks.flume.agents import FlumeAgent
from hadooplab.checks.flume.flow import Flow, Folders, Round
from hadooplab.checks.kind import Kind
from hadooplab.checks.mysql.database import Database, create, insert, own_database
from hadooplab.checks.mysql.kinds import MySqlCommands, MySqlScene, MySqlTable
from hadooplab.checks.sqoop.kinds import SqoopCommands, ready_for_sqoop, without_chatter
from hadooplab.checks.verdict import code
from hadooplab.datasets.books import invented_word
from hadooplab.datasets.shoplog import ACTIONS, FIRST_DAY, HEADER, Event, events
from hadooplab.sandbox.errors import LabError

type Lines = Sequence[str]
type Row = tuple[str | int, ...]

EVE, DAY = "2026-04-30", "2026-05-01"
STEPS = ("count.sh", "report.sh", "export.sh")
DAG = "dags/shop.py"
TABLE = "product_report"
COUNTS = ("searches", "views", "baskets", "purchases")
DEFINITION = (
    f"day DATE, product VARCHAR(50), {' INT, '.join(COUNTS)} INT, PRIMARY KEY (day, product)"
)


def a_day(random: Random, day: str = DAY, count: int = 60) -> list[Event]:
    """Different events, with each awkward case whatever the seed."""
    product, moment = invented_word(random), f"{day}T12:00:00.000"
    awkward = [
        Event(moment, "u9001", "search", product.title()),
        Event(moment, "u9002", "search", f" {product} "),
        Event(f"{day}T13:00:00.000", "u9002", "search", product),
        Event(f"{day}T00:00:00.000", "u9003", "purchase", f"{product}, tall"),
        Event(f"{day}T23:59:59.999", "u9003", "search", f" {product.upper()}, Tall"),
        *(Event(moment, f"u910{n}", action, "kettle") for n, action in enumerate(ACTIONS)),
    ]
    return sorted([*awkward, *events(random, count, date.fromisoformat(day))])


def sent(random: Random, happened: Sequence[Event]) -> list[str]:
    """Their lines, and a quarter of them again."""
    return [event.line for event in (*happened, *random.sample(happened, len(happened) // 4))]


def text(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def tidy(product: str) -> str:
    return product.strip().lower()


def records(lines: Lines, name: Callable[[str], str] = tidy) -> list[str]:
    rows = (line.split(",", 3) for line in lines)
    return [
        f"{name(product.strip('"'))}:{action}\t{timestamp},{user}"
        for timestamp, user, action, product in rows
    ]


def counts(happened: Iterable[Event]) -> list[str]:
    totals = Counter(f"{tidy(event.product)}:{event.action}" for event in happened)
    return sorted(f"{label}\t{total}" for label, total in totals.items())


def report(happened: Sequence[Event], cell: Callable[[int], str | int] = int) -> list[Row]:
    totals = Counter((event.day, tidy(event.product), event.action) for event in happened)
    return [
        (day, product, *(cell(totals[day, product, action]) for action in ACTIONS))
        for day, product in sorted({key[:2] for key in totals})
    ]


def tabbed(rows: Iterable[Row]) -> list[str]:
    return sorted("\t".join(map(str, row)) for row in rows)


def distinct(part: Callable[[str], str] = str) -> Callable[[Lines], Iterable[str]]:
    return by_key(lambda key, values: len(set(map(part, values))))


def log_file(lines: Lines) -> str:
    return text([HEADER, *lines])


def spooling(name: str, lines: Lines, **options: object) -> Round:
    return Round(events=1 + len(lines), files={f"spool/{name}": log_file(lines)}, **options)


def by_day(lines: Lines) -> Folders:
    return {f"activity/raw/{day}": [e for e in lines if e.startswith(day)] for day in (EVE, DAY)}


def few_files(files: Folders) -> None:
    if len(files) > 15:
        raise NotYet(
            f"Every event arrived, but in {len(files)} small files. A sink has three reasons to "
            "roll a file, and each applies until you switch it off."
        )


def agent_flow(random: Random) -> Flow:
    # With its heading, each file fills three of Flume's batches. Both hold both days.
    lines = [event.line for day in (EVE, DAY) for event in a_day(random, day, 290)]
    first, second = lines[::2], lines[1::2]
    return Flow(
        rounds=[spooling("1.csv", first, sinks_down=True, crashes=True), spooling("2.csv", second)],
        delivered=by_day(lines),
        story="The check killed your agent with events in its channel, and started it again.",
        mistakes={"The events that were in the channel died with the agent.": by_day(second)},
        judge_files=few_files,
    )


def reducer_input(random: Random) -> list[str]:
    happened = a_day(random, count=30)
    # Enough copies of one key's events that some are apart, however they are shuffled.
    busy = [Event(f"{DAY}T08:00:0{n}.000", "u9200", "view", "teapot") for n in range(6)]
    return records([*sent(random, happened), *(event.line for event in busy * 4)])


def count_scene(random: Random) -> Scene:
    happened, lines = a_day(random), sent(random, a_day(random, EVE))
    arrived = sent(random, happened)
    return Scene(
        hdfs={
            f"activity/raw/{DAY}/events.1": text(arrived[:40]),
            f"activity/raw/{DAY}/events.2": text(arrived[40:]),
            f"activity/raw/{EVE}/events.1": text(lines),
            f"activity/counts/day={DAY}/part-00000": "stale:search\t1\n",
            f"activity/counts/day={EVE}/part-00000": "kettle:view\t1\n",
        },
        prints=counts(happened),
        misprints={
            "No reducer counted the records. Is `-reducer` missing?": sorted(records(arrived))
        },
    )


def report_scene(random: Random) -> HiveScene:
    happened, before = a_day(random), a_day(random, EVE)
    return HiveScene(
        hdfs={
            f"activity/counts/day={DAY}/part-00000": text(counts(happened)),
            f"activity/counts/day={EVE}/part-00000": text(counts(before)),
            f"activity/report/{EVE}/000000_0": text(tabbed(report(before))),
        },
        given=(
            "CREATE EXTERNAL TABLE activity_counts (label STRING, events INT) "
            "PARTITIONED BY (day STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' "
            f"LOCATION 'activity/counts'; ALTER TABLE activity_counts ADD PARTITION (day='{EVE}')"
        ),
        variables={"day": DAY},
        kept=[f"activity/report/{EVE}/000000_0"],
        exports={f"activity/report/{DAY}": tabbed(report(happened))},
        misprints={
            "The query found no rows. Is the day's partition registered, and is the day between "
            "quotes? Without them, Hive reads a date as a subtraction.": [],
            "An action that never happened came out as NULL, which is written `\\N`. What does "
            "`CASE` give without an `ELSE`?": tabbed(report(happened, lambda n: n or "\\N")),
            "You count the lines of the table. Each holds a number of events already.": tabbed(
                report(happened, lambda n: min(n, 1))
            ),
            "The day before is in there too. The table holds every day so far.": tabbed(
                report([*before, *happened])
            ),
            "The fields are not parted by tabs. The folder needs a `ROW FORMAT` of its own.": [
                line.replace("\t", "\x01") for line in tabbed(report(happened))
            ],
        },
    )


class ReportTable(MySqlTable):
    """Says what a wrong key would do, since the key is the puzzle."""

    def judge(self, name: str, database: Database) -> None:
        super().judge(name, database)
        key = {column for column, facts in database.columns(name).items() if facts.in_key}
        if not key:
            raise NotYet("With no primary key, an export that is run again doubles every row.")
        if extra := sorted(key - {"day", "product"}):
            raise NotYet(
                f"{code(extra[0])} is part of your key. When late events change that number, the "
                "new row would be added beside the old one."
            )
        if "day" not in key:
            raise NotYet("With your key, Tuesday's row for kettles would replace Monday's.")
        if "product" not in key:
            raise NotYet("With your key, a day has room for only one product.")


def table_scene(random: Random) -> MySqlScene:
    columns = {"day": "date", "product": "varchar.*", **dict.fromkeys(COUNTS, "int.*|bigint.*")}
    return MySqlScene(tables={TABLE: ReportTable(rows=[], columns=columns)})


def export_scene(random: Random) -> MySqlScene:
    happened, before = a_day(random), report(a_day(random, EVE))
    right, stale = report(happened), report(happened, lambda n: n // 2)[::2]
    return MySqlScene(
        hdfs={f"activity/report/{DAY}/000000_0": text(tabbed(right))},
        given=create(TABLE, DEFINITION, [*before, *stale]),
        tables={
            TABLE: MySqlTable(
                rows=[*before, *right],
                mistakes={
                    "The rows that were there are updated, but the missing ones were not added.": [
                        *before,
                        *right[::2],
                    ],
                    "The day is right, but the other days' rows are gone.": right,
                },
            )
        },
    )


@dataclass(frozen=True, kw_only=True)
class ExportScript(Called, SqoopCommands):
    pass


@contextmanager
def stage(name: str, exercises: str) -> Iterator[None]:
    try:
        yield
    except NotYet as fault:
        if fault.args[0].startswith("Your audit is right"):  # a stage within this one
            raise
        blame = f"Your audit is right, but your pipeline goes wrong at {name}. See {exercises}."
        raise NotYet(blame, *fault.args) from None


class RawFlow(Flow):
    def judge(self, files: Folders) -> None:
        super().judge({name: f for name, f in files.items() if name.startswith("activity/raw/")})


@dataclass(frozen=True)
class Pipeline:
    """The real steps, in turn: on a small machine, starting one engine stops the last."""

    workspace: Workspace

    def run(self, arrived: Lines, happened: Sequence[Event], *, table_is_away: bool) -> None:
        with stage("Flume", "`shop-agent`"):
            self._require(f"activity/raw/{DAY}", arrived)
        with stage("MapReduce", "`shop-mapper`, `shop-reducer` and `shop-count`"):
            self._step("count.sh", "yarn")
            self._require(f"activity/counts/day={DAY}", counts(happened))
        with stage("Hive", "`shop-report`"):
            self._step("report.sh", "hive")
            self._require(f"activity/report/{DAY}", tabbed(report(happened)))
        with stage("Sqoop", "`shop-export`"):
            self._step("export.sh", "sqoop", fails=table_is_away)

    def _step(self, script: str, engine: str, *, fails: bool = False) -> None:
        running = self.workspace.venue.daemons([engine])
        outcome = self.workspace.run(["bash", script, DAY], seconds=180)
        if outcome.code and running.items() - self.workspace.venue.daemons().items():
            raise LabError("The sandbox stopped during the check.")
        if fails and not outcome.code:
            raise NotYet(f"MySQL had no table to export to, yet `{script}` reported success.")
        if outcome.code and not fails:
            raise NotYet(block(f"`{script}` failed:", without_chatter(outcome.stderr).splitlines()))

    def _require(self, folder: str, wanted: Lines) -> None:
        found = self.workspace.ask("sh", "-c", f"hdfs dfs -cat '{folder}/[^_.]*' || true")
        Scene().require_lines(f"`{folder}` holds", sorted(found.splitlines()), sorted(wanted))


@dataclass(frozen=True, kw_only=True)
class ExactlyOnce(Kind):
    """An audit script; and then the learner's own files, from the log to MySQL."""

    label = "pipeline"
    services = ("yarn", "mysql", "flume", "airflow")
    takes_turns = True

    @property
    def all_services(self) -> tuple[str, ...]:
        return (*self.services, "hive", "sqoop")

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        happened, before = a_day(random, count=300), a_day(random, EVE)
        written = written_files([*answer.after, *answer.before])
        own = {name: written[name] for name in self.builds_on if name in written}
        with own_database(workspace) as database:
            workspace.write({"audit.sh": file_text(answer, "audit.sh")})
            self._try_audit(random, happened, before, database)
            files = answer.files() | own
            self._try_pipeline(random, happened, before, files, ready_for_sqoop(database))
        lent = ", ".join(code(name) for name in self.builds_on if name not in own)
        return (
            f"Your audit tells right from wrong. And after a failed export, a killed agent and "
            f"repeated lines, MySQL counts each of {len(happened):,} unseen events exactly once."
        ) + (f" The check used its own {lent}, as those cells had not been run." if lent else "")

    def _try_audit(
        self, random: Random, happened: list[Event], before: list[Event], database: Database
    ) -> None:
        lines = sent(random, [*before, *happened])
        logs = {"logs/activity-1.csv": lines[::2], "logs/activity-2.csv": lines[1::2]}
        # Each file also repeats a line of the other's.
        logs = {name: [*part, happened[0].line] for name, part in logs.items()}
        database.workspace.write({name: log_file(part) for name, part in logs.items()})
        tables = {
            "": happened,
            "lacks one event": happened[1:],
            "counts one event twice": [*happened, happened[-1]],
            "has no rows for the day": [],
        }
        for fault, counted in tables.items():
            rows = report([*before, *counted])
            database.execute(f"DROP TABLE IF EXISTS {TABLE}; {create(TABLE, DEFINITION, rows)}")
            outcome = database.workspace.run(["bash", "audit.sh", DAY], seconds=30)
            said = (outcome.stdout + outcome.stderr).splitlines()
            if fault and not outcome.code:
                raise NotYet(
                    f"Your audit exits with 0 when the table {fault}. A scheduler sees only the "
                    "exit code, which is that of the script's last command.",
                    block("It printed", said),
                )
            if outcome.code and not fault:
                raise NotYet(
                    f"Your audit fails on a table that is right. {DAY} has {len(happened)} events. "
                    "They lie in two files, some more than once; and both the files and the table "
                    "also hold the day before.",
                    block("It printed", said),
                    "Print both numbers, to see which is wrong. Given several files, `grep` puts "
                    "the file's name before each line, so copies in two files look different.",
                )

    def _try_pipeline(
        self,
        random: Random,
        happened: list[Event],
        before: list[Event],
        files: Mapping[str, str],
        workspace: Workspace,
    ) -> None:
        database, pipeline = Database(workspace), Pipeline(workspace)
        with stage("Airflow", "`shop-dag`"):
            run = rehearse(DAG, files[DAG], DAY, dict.fromkeys(STEPS, 0), workspace)
            run.require_chain(STEPS, DAY, workspace.folder)
            run.require_all(STEPS)
        workspace.write(files)
        # With its heading, each part fills whole batches of Flume's, which is quicker.
        early, middle = happened[:80], happened[80:179]
        late = [*happened[179:], *random.sample(happened, 69)]
        parts = [[e.line for e in part] for part in ([*early, *early[:19]], middle, late)]

        def bad_night(_: Workspace) -> None:
            database.execute(f"RENAME TABLE {TABLE} TO away")
            pipeline.run(parts[0], early, table_is_away=True)
            # As an export leaves it that has died half way.
            database.execute(f"RENAME TABLE away TO {TABLE}; {insert(TABLE, report(early)[::2])}")

        arrived = [line for part in parts for line in part]
        rounds = [
            spooling("1.csv", parts[0]),
            spooling("2.csv", parts[1], feed=bad_night, sinks_down=True, crashes=True),
            spooling("3.csv", parts[2]),
        ]
        agent = replace(AGENT, flow=lambda _: RawFlow(rounds=rounds, delivered=by_day(arrived)))
        with stage("Flume", "`shop-agent`"):
            agent.examine(Answer(f"%%writefile shop.conf\n{files['shop.conf']}"), random, workspace)
        pipeline.run(arrived, happened, table_is_away=False)
        with stage("Sqoop", "`shop-export`"):
            MySqlTable(rows=report([*before, *happened])).judge(TABLE, database)


def busy_day(random: Random) -> list[Task]:
    # The same bulk for everyone, so that luck never decides a close result.
    happened = [*events(Random(1), 1500, date.fromisoformat(DAY)), *a_day(random, count=1)]
    # Events that differ in one digit, for each digit that can differ.
    first = Event(f"{DAY}T11:11:11.111", "u1111", "view", invented_word(random))
    twins = [
        first.line[:at] + "0" + first.line[at + 1 :]
        for at in range(len(DAY), len(first.timestamp) + 6)
        if first.line[at] == "1"
    ]
    lines = [*twins, first.line, *sent(random, happened)]
    return [Task.of(lines[:1000]), Task.of(lines[1000:])]


ARGUMENT_SLIPS = {
    "The check asks for a day of its own. Use the argument, not a fixed date.": (
        r"(?m)^[^#\n]*2026-03"
    ),
    "Between single quotes, bash does not fill in a variable.": r"'activity\S*\$(day|1)\S*'",
}
STATES = {"count": "success", "report": "failed", "export": "upstream_failed", "archive": "success"}

AGENT = FlumeAgent(file="shop.conf", flow=agent_flow)

EXERCISES = {
    "shop-agent": AGENT,
    "shop-mapper": RowMapper(
        file="mapper.py",
        inputs=lambda random: sent(random, a_day(random)),
        expected=records,
        mistakes={
            "`Kettle` and `kettle` would be counted apart.": lambda rows: records(rows, str.strip),
            "A space beside the name would make it another product.": (
                lambda rows: records(rows, str.lower)
            ),
            "The product is as the shopper typed it, so one product would get several keys.": (
                lambda rows: records(rows, str)
            ),
            "A quoted name was cut at its comma. Which module knows about quotes?": lambda rows: (
                records(rows, lambda name: tidy(f'"{name.split(",")[0]}' if "," in name else name))
            ),
            "A `1` does not say which event it stands for, so copies could not be told apart.": (
                lambda rows: [f"{record.split('\t')[0]}\t1" for record in records(rows)]
            ),
            "Leave the copies to the reducer. A mapper sees only its own share of them.": (
                lambda rows: set(records(rows))
            ),
        },
    ),
    "shop-reducer": Reducer(
        file="reducer.py",
        inputs=reducer_input,
        expected=distinct(),
        mistakes={
            "An event that was delivered twice is counted twice.": by_key(
                lambda key, values: len(values)
            ),
            "You drop a copy only when it follows its twin. Hadoop does not sort a key's values.": (
                by_key(lambda key, values: len(list(groupby(values))))
            ),
            "You count shoppers. One shopper's two searches are two events.": distinct(
                lambda event: event.split(",")[1]
            ),
            "Two shoppers can act in the same millisecond. A time does not name an event.": (
                distinct(lambda event: event.split(",")[0])
            ),
        },
    ),
    "shop-count": JobScript(
        file="count.sh",
        arguments=DAY,
        scene=count_scene,
        output=f"activity/counts/day={DAY}",
        kept=(f"activity/counts/day={EVE}/part-00000", f"activity/raw/{DAY}/events.1"),
        builds_on=("mapper.py", "reducer.py"),
        slips=ARGUMENT_SLIPS,
    ),
    "shop-report": HiveScript(scene=report_scene, twice=True),
    "shop-table": MySqlCommands(scene=table_scene, twice=True),
    "shop-export": ExportScript(
        file="export.sh", arguments=DAY, scene=export_scene, slips=ARGUMENT_SLIPS
    ),
    "shop-task-states": Prediction(
        expected=STATES,
        mistakes=[
            (STATES | {"export": "failed"}, "Did `export` fail, or did it never start?"),
            (
                STATES | {"archive": "upstream_failed"},
                "Follow the arrows back from `archive`. Does it wait for `report`?",
            ),
            (
                dict.fromkeys(STATES, "upstream_failed") | {"count": "failed"},
                "`count` gets a second try. How does that one go?",
            ),
        ],
        otherwise='Each is `"success"`, `"failed"` or `"upstream_failed"`. Take them in order.',
    ),
    "shop-dag": DailyDag(file=DAG, scripts=STEPS, first_day=FIRST_DAY, retries=True),
    "shop-green-run": DailyDag(
        file="dags/publish.py", scripts=STEPS[1:], first_day=FIRST_DAY, log="export.log"
    ),
    "shop-exactly-once": ExactlyOnce(
        points=3,
        builds_on=("shop.conf", "mapper.py", "reducer.py", "report.hql", *STEPS, DAG),
    ),
    "shop-lean-mapper": LeanJoinMapper(
        file="lean_mapper.py",
        tasks=busy_day,
        plain=records,
        reducer=distinct(),
        max_share=0.62,
        points=0,
    ),
}
