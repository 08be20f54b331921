"""For exercises on how a table is laid out: its buckets, and what a look-up in it costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hadooplab.checks.hive.scripts import HiveScene
from hadooplab.checks.hive.trial import Trial, as_table
from hadooplab.checks.tables.table import Row, Table, same_rows
from hadooplab.checks.verdict import NotYet, code
from hadooplab.engines.hive import tables

_HIVE_SEED = 104729
_WORD = 0xFFFFFFFF


def bucket_of(number: int, buckets: int) -> int:
    """Where Hive puts an INT, counting from 1 as TABLESAMPLE does: MurmurHash3 of its 4 bytes."""

    def rotate(word: int, bits: int) -> int:
        return (word << bits | word >> (32 - bits)) & _WORD

    block = int.from_bytes(number.to_bytes(4, signed=True), "little")
    block = rotate(block * 0xCC9E2D51 & _WORD, 15) * 0x1B873593 & _WORD
    mixed = (rotate(_HIVE_SEED ^ block, 13) * 5 + 0xE6546B64) & _WORD ^ 4
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        mixed = (mixed ^ mixed >> shift) * factor & _WORD
    return (mixed & _WORD >> 1) % buckets + 1


@dataclass(frozen=True, kw_only=True)
class LookUpScene(HiveScene):
    """The answer makes a table that is too large to compare row by row, and cheap to search."""

    table: str
    most_files: int
    summaries: Mapping[str, Sequence[Row]]
    """Queries that read all of the table, and their right results."""
    look_ups: Mapping[str, Sequence[Row]]
    """Likewise, but each may read only `most_rows`."""
    most_rows: int

    def judge_tables(self, trial: Trial) -> None:
        super().judge_tables(trial)
        facts = tables.describe(trial.session, self.table)
        assert facts, "`tables` must want it"
        if (count := len(tables.data_files(trial.session, facts.location))) > self.most_files:
            raise NotYet(
                f"`{self.table}` has {count:,} files, and may have only {self.most_files}. Small "
                "files make every other query slower."
            )
        for query, wanted in {**self.summaries, **self.look_ups}.items():
            reply = trial.attempt(query, f"The check could not read `{self.table}`:")[0]
            if not same_rows((got := as_table(reply)).rows, wanted):
                raise NotYet(
                    f"`{self.table}` does not hold the right rows. The check ran {code(query)}.",
                    got.shown("It gave", "NULL"),
                    Table(got.columns, wanted).shown("It should give", "NULL"),
                )
            read = reply.rows_read
            if query in self.look_ups and read > self.most_rows:
                raise NotYet(
                    f"The rows are right, but {code(query)} read {read:,} of them. It may read "
                    f"{self.most_rows:,}.",
                    "Hive skips a group of rows only if its lowest and highest values rule it out."
                    if facts.format == "ORC"
                    else f"`{self.table}` is stored as {facts.format}. Which format keeps the "
                    "lowest and highest values for every 10,000 rows?",
                )
