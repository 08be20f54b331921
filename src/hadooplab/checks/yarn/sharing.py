"""The kind whose answer picks one container's share of a list, knowing only its own number."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from hadooplab.checks.cells import Answer, files_with
from hadooplab.checks.kind import Kind
from hadooplab.checks.verdict import NotYet, block, code
from hadooplab.checks.workspace import Workspace
from hadooplab.engines.hadoop import streaming

_SECONDS = 10


@dataclass(frozen=True, kw_only=True)
class Sharing(Kind):
    """Run as `YARN_SHELL_ID=n python3 FILE TOTAL` for each n. Any fair split passes."""

    label = "script"

    file: str
    lists: Callable[[Random], Sequence[tuple[Sequence[str], int]]]
    """Lines, and a number of containers. Simplest first."""
    weigh: Callable[[str], int] | None = None
    """The work in a line. Without it, shares may differ by one line."""
    slack: float = 0
    """How far the heaviest share may be above the mean."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        files = files_with(answer, self.file)
        tried = ""
        for lines, total in self.lists(random):
            workspace.write(files)
            shares = [self._share(lines, n, total, workspace) for n in range(1, total + 1)]
            if fault := _fault(lines, shares, even=not self.weigh):
                shown = (
                    block(f"Container {n} printed", share) for n, share in enumerate(shares, 1)
                )
                raise NotYet(fault, block(f"Each of {total} containers was given", lines), *shown)
            tried = self._cost(shares)
        return tried

    def _share(
        self, lines: Sequence[str], number: int, total: int, workspace: Workspace
    ) -> list[str]:
        # Containers share no hash seed.
        variables = [f"YARN_SHELL_ID={number}", f"PYTHONHASHSEED={number}"]
        command = ["env", *variables, "python3", self.file, str(total)]
        outcome = workspace.run(command, stdin=streaming.as_text(lines), seconds=_SECONDS)
        if outcome.code:
            said = streaming.last_traceback(outcome.stderr) or outcome.stderr
            raise NotYet(
                block(
                    f"As container {number} of {total}, your script crashed:",
                    said.splitlines()[-6:],
                )
            )
        return streaming.lines_of(outcome.stdout)

    def _cost(self, shares: list[list[str]]) -> str:
        if not self.weigh:
            return "Every line went to exactly one container, and the shares were even."
        loads = [sum(map(self.weigh, share)) for share in shares]
        excess = max(loads) * len(loads) / sum(loads) - 1
        cost = f"The busiest container got {max(loads):,} bytes, {excess:.1%} above the mean."
        if excess > self.slack:
            raise NotYet(f"Every line is dealt once. {cost} The goal is {self.slack:.0%} or less.")
        return cost


def _fault(lines: Sequence[str], shares: list[list[str]], *, even: bool) -> str:
    dealt = Counter(line for share in shares for line in share)
    if strange := [line for line in dealt if line not in lines]:
        what = code(strange[0]) if strange[0] else "an empty line"
        return f"Your script printed {what}, which is not in the list. Print lines unchanged."
    if twice := [line for line, count in dealt.items() if count > 1]:
        return f"{code(twice[0])} went to more than one container."
    if missing := [line for line in lines if line not in dealt]:
        return f"No container took {code(missing[0])}."
    if even and max(map(len, shares)) - min(map(len, shares)) > 1:
        return "Every line is dealt once, but the shares differ by more than one line."
    return ""
