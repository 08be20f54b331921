"""PySpark in a notebook: finding it, a working link to its page, readable errors, and Stop."""

import os
import re
import sys
from pathlib import Path
from traceback import walk_tb
from typing import Any

from hadooplab.engines.spark import errors
from hadooplab.notebook import links

_SHOWN = (("pyspark.sql.session", "SparkSession"), ("pyspark.core.context", "SparkContext"))


def install(shell: Any) -> None:
    shell.events.register("post_execute", _find_pyspark)
    shell.events.register("post_execute", _shorten_errors)
    shell.events.register("post_run_cell", _cancel_stopped_jobs)
    for module, name in _SHOWN:
        shell.display_formatter.formatters["text/html"].for_type_by_name(module, name, _card)


def _find_pyspark() -> None:
    """The set-up cell names Spark's folder, and may only then have fetched it."""
    if "SPARK_CONF_DIR" in os.environ and (home := os.environ.get("SPARK_HOME")):
        packages = Path(home).parent
        if "pyspark" not in sys.modules and (packages / ".complete").exists():
            if str(packages) not in sys.path:
                sys.path.insert(0, str(packages))
            # If the kernel started with it on its path, Python has noted that it was missing.
            sys.path_importer_cache.pop(str(packages), None)


def _shorten_errors() -> None:
    if "pyspark" in sys.modules:
        sys.modules["py4j.protocol"].Py4JJavaError._render_traceback_ = _brief
        sys.modules["pyspark.errors"].PySparkException._render_traceback_ = _brief


def _cancel_stopped_jobs(result: Any) -> None:
    """PySpark's own handler of Ctrl-C does this, but a kernel replaces it for each cell."""
    if isinstance(stop := getattr(result, "error_in_exec", None), KeyboardInterrupt):
        modules = {frame.f_globals.get("__package__") for frame, _ in walk_tb(stop.__traceback__)}
        # Only if the cell was waiting for Spark: a stream in the background is to go on.
        if "py4j" in modules and (
            context := sys.modules["pyspark"].SparkContext._active_spark_context
        ):
            context.cancelAllJobs()


def _card(session: Any) -> str:
    link = f'href="({links.DAEMON_URL})"'
    html = session._repr_html_()
    return re.sub(link, lambda url: f'href="{links.for_browser(url[1])}/" target="_blank"', html)


def _brief(error: BaseException) -> list[str]:
    cause = errors.cause(f"{type(error).__name__}: {error}")
    advice = errors.advice_on("\n".join(cause))
    whole = "hadooplab: `import sys; print(sys.last_exc)` shows Spark's whole message."
    return [*cause, *([f"hadooplab: {advice}"] if advice else []), whole]
