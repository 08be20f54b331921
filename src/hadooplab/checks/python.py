"""Kinds whose answer is a Python cell."""

import ast
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from hadooplab.checks import definitions
from hadooplab.checks.cells import Answer
from hadooplab.checks.kind import Kind
from hadooplab.checks.verdict import NotYet, block, code
from hadooplab.checks.workspace import Workspace

_WORKER = Path(__file__).with_name("python_worker.py")
_SECONDS = 10
_MAX_REPORT_BYTES = 1 << 20

type Arguments = tuple[Any, ...]


@dataclass(frozen=True, kw_only=True)
class Function(Kind):
    label = "function"

    name: str
    cases: Callable[[Random], Sequence[Arguments]]
    """Simplest first: the first that fails is the one shown."""
    expected: Callable[..., object]
    mistakes: Mapping[str, Callable[..., object]] = field(default_factory=dict)
    """A diagnosis, and what an answer with that mistake computes."""

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        cases = list(self.cases(random))
        results = _evaluate(answer, self.name, cases, workspace)["results"]
        for case, result in zip(cases, results, strict=True):
            call = code(f"{self.name}({', '.join(map(repr, case))})")
            if "error" in result:
                raise NotYet(block(f"The call {call} crashed:", result["error"].splitlines()))
            if not alike(result["value"], wanted := self.expected(*case)):
                raise NotYet(
                    self._cause(cases, results, result, wanted),
                    f"{call} returned {code(repr(result['value']))}; "
                    f"it should return {code(repr(wanted))}.",
                )
        return f"{code(self.name)} was right for all {len(cases)} inputs that the check tried."

    def _cause(
        self, cases: list[Arguments], results: list[Any], first: dict[str, Any], wanted: object
    ) -> str:
        if first["value"] is None:
            if first["printed"]:
                return "Your function prints its result. Hand it back with `return` instead."
            return "Your function returns nothing. Does every path end in a `return`?"
        values = [result.get("value") for result in results]
        for diagnosis, mistaken in self.mistakes.items():
            if alike(values, [mistaken(*case) for case in cases]):
                return diagnosis
        if isinstance(wanted, float) and first["value"] in [round(wanted, n) for n in range(9)]:
            return "Your function rounds its result. Return it with all its digits."
        if all(alike(value, values[0]) for value in values):
            return "Your function gives the same result whatever it is given. Use its parameters."
        if isinstance(first["value"], str) and not isinstance(wanted, str):
            return "Your function returns text. Return the value itself."
        return "Your function gives a wrong result."


@dataclass(frozen=True, kw_only=True)
class Prediction(Kind):
    label = "prediction"

    expected: object
    mistakes: Sequence[tuple[object, str]] = ()
    """Tempting values, each with what to think about."""
    otherwise: str

    def examine(self, answer: Answer, random: Random, workspace: Workspace) -> str:
        value = _evaluate(answer, "answer", None, workspace)["value"]
        if value == "...":
            raise NotYet("`answer` is still `...`. Put your prediction in place of the dots.")
        if self._means(value, self.expected):
            return "Your prediction is right."
        known = (advice for wrong, advice in self.mistakes if self._means(value, wrong))
        raise NotYet(f"You predicted {code(repr(value))}. {next(known, self.otherwise)}")

    @staticmethod
    def _means(value: object, meant: object) -> bool:
        """A prediction tests an idea, so quotes around a number do not matter."""
        if isinstance(value, list | tuple) and isinstance(meant, list | tuple):
            return len(value) == len(meant) and all(
                map(Prediction._means, value, meant, strict=True)
            )
        return alike(value, meant) or str(value).strip() == str(meant)


def alike(got: object, wanted: object) -> bool:
    """Equal, but for rounding noise, and for a tuple in place of a list."""
    if isinstance(got, bool) or isinstance(wanted, bool):
        return got is wanted
    if isinstance(got, int | float) and isinstance(wanted, float):
        return abs(got) < sys.float_info.max and math.isclose(got, wanted, abs_tol=1e-12)
    if isinstance(got, list | tuple) and isinstance(wanted, list | tuple):
        return len(got) == len(wanted) and all(map(alike, got, wanted, strict=True))
    if isinstance(got, dict) and isinstance(wanted, dict):
        return got.keys() == wanted.keys() and all(alike(got[key], wanted[key]) for key in got)
    return got == wanted


def _evaluate(
    answer: Answer, name: str, calls: list[Arguments] | None, workspace: Workspace
) -> dict[str, Any]:
    if answer.cell.magic not in ("", "time", "capture"):
        raise NotYet(f"This answer is Python. Remove the {code('%%' + answer.cell.magic)} line.")
    request = {
        "source": definitions.plain_python(answer.text),
        "definitions": definitions.needed_by(answer),
        "name": name,
        "calls": calls,
    }
    workspace.write(answer.files())
    file = workspace.root / "report"
    command = [sys.executable, "-P", str(_WORKER), str(file)]
    workspace.run(command, stdin=repr(request), seconds=_SECONDS)
    if not file.is_file():
        raise NotYet("Your code ended Python before the check could finish.")
    if file.stat().st_size > _MAX_REPORT_BYTES:
        raise NotYet("Your code gave a result of over a megabyte, far more than the right one.")
    try:
        report: dict[str, Any] = ast.literal_eval(file.read_text())
    except SyntaxError, ValueError, RecursionError:
        raise NotYet("Your result is not made of plain numbers, text, lists or dicts.") from None
    if "error" in report:
        reads_input = "EOFError" in report["error"]
        raise NotYet(
            block("Your cell stops with an error:", report["error"].splitlines()),
            "Nobody types anything during a check, so do not call `input()`."
            if reads_input
            else "",
        )
    if not report:
        raise NotYet(f"Your cell does not define {code(name)}. Keep that name as it was given.")
    return report
