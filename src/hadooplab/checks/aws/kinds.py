"""Kinds whose answer talks to S3 or EMR, in a practice account of the check's own."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from hadooplab.checks.alike import alike
from hadooplab.checks.aws.account import Account, practice_account
from hadooplab.checks.cells import Answer
from hadooplab.checks.kind import Kind
from hadooplab.checks.python.evaluation import Result, evaluate, own_frames, slip_behind
from hadooplab.checks.shell.commands import Shell
from hadooplab.checks.shell.scene import Scene
from hadooplab.checks.shell.shell_slips import local_slips
from hadooplab.checks.verdict import NotYet, block, code
from hadooplab.checks.workspace import Workspace

S3, EMR = "<s3>", "<emr>"
"""Among a trial's arguments, these become boto3 clients."""
PAGE = 4
"""A function's listings of S3 come this many objects at a time, in place of 1,000."""

type Expectation = Callable[[Account], None]
"""Raises NotYet if the account is not as it should be. See expectations.py."""

_WORKER = Path(__file__).with_name("boto3_worker.py")
_SLIPS = {
    r"NoSuchBucket|bucket does not exist": (
        "The check has an account of its own, whose bucket has another name than yours. Use the "
        "name that you are given."
    ),
    r"Cluster id '.*' is not valid": (
        "The check has a cluster of its own. Use the id that you are given."
    ),
    r"IdleTimeout is \d+": "`IdleTimeout` counts seconds.",
    r"NameError: name 'BUCKET'": (
        "`BUCKET` belongs to your notebook, and the check has another bucket. Use the function's "
        "parameter `bucket`."
    ),
    r"NoSuchKey": (
        "There is no object with that key. A key has no `s3://`, bucket or leading `/`, and that "
        "of a log ends in `.gz`."
    ),
    r"decode byte 0x8b in position 1:": "Those bytes are still packed with gzip.",
    r"decode byte 0x[89ab]. in position 0:": (
        "Those bytes begin in the middle of a letter. Cut them down before you decode them."
    ),
    r"termination protected": "A protected cluster must have its protection switched off first.",
    r"only accepts keyword arguments": "boto3 takes arguments by name, as in `Bucket=bucket`.",
    r"Unknown parameter in": "boto3 does not know that name, or it belongs at another level.",
    r"valid types: <class 'list'>": "That parameter takes a list, even for one item.",
    r"valid types: <class 'int'>": "That parameter takes a whole number, with no quotes.",
    r"KeyError: 'Contents'": "When nothing matches, a page has no `Contents` at all.",
}
_STRAY_WORDS = r"Error parsing parameter|Unknown options"
# These raise no error, so they show only in the cell and in what it failed to do.
_SILENT_SLIPS = {
    r"--dryrun": "With `--dryrun`, a command only says what it would do.",
    r"--exclude \*(?!\S)": "Put `*` in quotes, or the shell replaces it with names of files.",
}


@dataclass(frozen=True, kw_only=True)
class CloudScene(Scene):
    variables: Mapping[str, str] = field(default_factory=dict)
    expect: Sequence[Expectation] = ()


@dataclass(frozen=True, kw_only=True)
class _InAccount(Kind):
    services = ("aws",)

    engines: tuple[str, ...] = ()
    """Those that its steps need. Started first, so that a download is not the answer's time."""

    @property
    def all_services(self) -> tuple[str, ...]:
        return (*self.services, *self.engines)

    @contextmanager
    def _account(self, answer: Answer, random: Random, workspace: Workspace) -> Iterator[Account]:
        workspace.write(answer.files())
        with practice_account(workspace, f"check-{random.randrange(10**5, 10**6)}") as account:
            yield account


@dataclass(frozen=True, kw_only=True)
class AwsCommands(_InAccount, Shell):
    label = "aws"
    seconds = 120

    scene: Callable[[Random, Account], CloudScene]  # type: ignore[assignment]
    """It may fill the bucket and launch clusters."""
    uses: Mapping[str, str] = field(default_factory=dict)
    """Patterns that the cell must match, each with what to say if it does not."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        commands = re.sub(r"(?m)^\s*#.*", "", answer.cell.body)
        for pattern, advice in self.uses.items():
            if not re.search(pattern, commands):
                raise NotYet(advice)
        with self._account(answer, random, workspace) as account:
            scene = self.scene(random, account)
            self._play(answer, scene, account.workspace.with_variables(scene.variables))
            try:
                for expectation in scene.expect:
                    expectation(account)
            except NotYet as fault:
                raise NotYet(*_known_slips(commands, _SILENT_SLIPS), *fault.args) from None
        return "Your commands did the same job in an account that they had not seen."

    def _slips(self, cell: str, stderr: str) -> list[str]:
        if re.search(_STRAY_WORDS, stderr):
            if "--steps" in cell:
                return ["In the short form of `--steps`, commas join the parts, with no spaces."]
            if re.search(r"\bs3 +(cp|sync)\b", cell):
                return [
                    "`aws s3` copies from one source to one target, and the shell turns a pattern "
                    "without quotes into many names. Give the folder, and pick files with filters."
                ]
        return _known_slips(stderr) or local_slips(cell, "")


@dataclass(frozen=True)
class Trial:
    """One call of the learner's function."""

    arguments: Sequence[object]
    situation: str = ""
    """What the account held, as a paragraph for the verdict."""
    returns: object = None
    """Not compared if it is None."""
    mistakes: Sequence[tuple[object, str]] = ()
    """What an answer with a mistake returns, and its diagnosis."""
    expect: Sequence[Expectation] = ()
    most_bytes: int | None = None
    """That it may download."""
    returns_cluster_id: bool = False
    """Of the cluster that it starts, which `returns` cannot know beforehand."""


@dataclass(frozen=True, kw_only=True)
class Boto3Function(_InAccount):
    label = "boto3"

    name: str
    trials: Callable[[Random, Account], Sequence[Trial]]
    """Simplest first. It may fill the bucket and launch clusters."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        with self._account(answer, random, workspace) as account:
            trials = self.trials(random, account)
            calls = [list(trial.arguments) for trial in trials]
            report = evaluate(
                answer,
                self.name,
                account.workspace,
                worker=_WORKER,
                seconds=120,
                imports=["boto3"],
                calls=calls,
                page=PAGE,
            )
            for trial, result in zip(trials, report["results"], strict=True):
                self._judge(trial, result)
                if trial.returns_cluster_id:
                    _require_cluster_id(result["value"], account)
                for expectation in trial.expect:
                    expectation(account)
        passed = f"{code(self.name)} did its job in an account that it had not seen."
        if any(trial.most_bytes for trial in trials):
            most = max(result["downloaded"] for result in report["results"])
            return f"{passed} It downloaded {most:,} bytes at most."
        return passed

    def _judge(self, trial: Trial, result: Result) -> None:
        shown = (str(it).strip("<>") if it in (S3, EMR) else repr(it) for it in trial.arguments)
        call = code(f"{self.name}({', '.join(shown)})")
        if error := result.get("error"):
            causes = _known_slips(error) or [slip_behind(error)]
            crash = block(f"The call {call} crashed:", own_frames(error))
            raise NotYet(*causes, trial.situation, crash)
        if trial.returns is not None and not alike(value := result["value"], trial.returns):
            known = (cause for wrong, cause in trial.mistakes if alike(value, wrong))
            raise NotYet(
                next(known, _general_cause(value)),
                trial.situation,
                f"{call} returned {code(repr(value))}; "
                f"it should return {code(repr(trial.returns))}.",
            )
        if trial.most_bytes and result["downloaded"] > trial.most_bytes:
            raise NotYet(
                f"The result is right, but {call} downloaded {result['downloaded']:,} bytes. "
                f"The limit is {trial.most_bytes:,}."
            )


def _require_cluster_id(value: object, account: Account) -> None:
    # With no cluster at all, the expectations have the more useful thing to say.
    if (started := account.cluster_ids()) and value not in started:
        raise NotYet(
            "Your function starts a cluster, but does not return its id. `run_job_flow` answers "
            'with a dict, and the id is its `"JobFlowId"`.'
        )


def _known_slips(text: str, slips: Mapping[str, str] = _SLIPS) -> list[str]:
    return [advice for sign, advice in slips.items() if re.search(sign, text)][:1]


def _general_cause(value: object) -> str:
    if value is None:
        return "Your function returns nothing. Does every path end in a `return`?"
    if isinstance(value, bytes):
        return "Your function returns bytes. `.decode()` turns them into text."
    return "Your function gives a wrong result."
