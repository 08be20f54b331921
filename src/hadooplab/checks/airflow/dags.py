"""The kind whose answer is a DAG file that runs scripts one after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

from hadooplab.checks.airflow.rehearsal import ALWAYS, FAILING, Rehearsal, rehearse
from hadooplab.checks.cells import Answer, file_text
from hadooplab.checks.kind import Kind
from hadooplab.checks.verdict import NotYet, code
from hadooplab.checks.workspace import Workspace

_DAILY = ("@daily", "@midnight", "0 0 * * *")
_HIDDEN = (
    "Airflow sees only the exit code of a task's whole command. After `|`, `;` or `||`, that is "
    "the last part's."
)


@dataclass(frozen=True, kw_only=True)
class DailyDag(Kind):
    """One run, in which the last script always fails. With `retries`, the others fail once."""

    label = "dag"
    services = ("hdfs", "airflow")

    file: str
    """Such as dags/shop.py, whose DAG is then called shop."""
    scripts: Sequence[str]
    """In order. Each takes the run's date."""
    first_day: date
    retries: bool = False
    log: str = ""
    """A file in which the last script's error messages must be saved."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        day = str(self.first_day + timedelta(days=random.randint(20, 200)))
        last = self.scripts[-1]
        failures = dict.fromkeys(self.scripts, int(self.retries)) | {last: ALWAYS}
        run = rehearse(self.file, file_text(answer, self.file), day, failures, workspace)
        if not run.waits_for:
            raise NotYet("Your DAG has no tasks. Are they indented under the `with` line?")
        run.require_chain(self.scripts, day, workspace.folder)
        for script in self.scripts if self.retries else ():
            if run.tries(script) == 1:
                went_on = run.succeeded or run.calls[-1].script != script
                why = _HIDDEN if went_on else "Does every task have `retries`?"
                raise NotYet(f"{code(script)} failed, and was not tried again.", why, run.story)
        run.require_all(self.scripts)
        if run.succeeded:
            raise NotYet(
                f"The check made {code(last)} fail, yet Airflow calls the run a success.", _HIDDEN
            )
        saved = workspace.folder / self.log
        if self.log and not (saved.is_file() and FAILING in saved.read_text(errors="replace")):
            raise NotYet(
                f"The error that {code(last)} printed is not in {code(self.log)}.",
                "Errors go to standard error. `2>&1` sends that to wherever standard output goes "
                "at that point, so it must come after the `>` that names the file.",
            )
        self._require_schedule(run)
        retried = " tried again after a failure," if self.retries else ""
        return (
            f"Airflow ran your DAG for {day}, with stand-ins for the scripts. It kept their "
            f"order,{retried} and did not hide a script that kept failing."
        )

    def _require_schedule(self, run: Rehearsal) -> None:
        if run.schedule not in _DAILY:
            raise NotYet(
                f"The tasks are right, but the schedule is {code(run.schedule)}. The DAG should "
                "run every day at midnight."
            )
        if run.catchup:
            raise NotYet(
                "The tasks are right, but with `catchup=True` a scheduler would at once start a "
                "run for every day since `start_date`."
            )
