"""Runs a Python answer in the worker process: python_worker.py REPORT < request

It sees the answer and the inputs, never the expected values, and reports plain data as a literal.
"""

import ast
import io
import linecache
import math
import os
import sys
import traceback
from typing import Any

CELL = "your cell"


def plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy and pandas
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return f"<{value}>"
    if value is None or type(value) in (bool, int, float, str, bytes):
        return value
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    for container in (list, tuple, set):
        if isinstance(value, container):
            return container(map(plain, value))
    if type(value).__name__ in ("Decimal", "Fraction"):
        return float(value)
    return "..." if value is ... else f"<a {type(value).__name__}>"


def describe(error: BaseException) -> str:
    """The traceback, from the learner's first frame on."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename == __file__:
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames, limit=-3, chain=False))


def run(request: dict[str, Any]) -> dict[str, Any]:
    namespace: dict[str, Any] = {"__name__": "__main__"}
    for definition in request["definitions"]:
        try:
            exec(compile(definition, "another cell", "exec"), namespace)
        except Exception:
            continue  # if the answer needs it, its own NameError says so
    name, source = request["name"], request["source"]
    namespace.pop(name, None)
    linecache.cache[CELL] = (len(source), None, source.splitlines(keepends=True), CELL)
    try:
        exec(compile(source, CELL, "exec"), namespace)
    except BaseException as error:
        return {"error": describe(error)}
    if name not in namespace:
        return {}
    if request["calls"] is None:
        return {"value": plain(namespace[name])}
    results: list[dict[str, Any]] = []
    for arguments in request["calls"]:
        printed_before = sys.stdout.tell()
        try:
            value = plain(namespace[name](*arguments))
            results.append({"value": value, "printed": sys.stdout.tell() > printed_before})
        except BaseException as error:
            results.append({"error": describe(error)})
    return {"results": results}


def main() -> None:
    report = sys.argv[1]
    request = ast.literal_eval(sys.stdin.read())
    sys.stdin = io.StringIO()
    sys.path.insert(0, os.getcwd())
    outcome = repr(run(request))
    with open(report, "w") as file:
        file.write(outcome)
    os._exit(0)  # threads that the answer started must not hold up its verdict


if __name__ == "__main__":
    main()
