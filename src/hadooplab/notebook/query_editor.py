"""A query editor with a table browser and an HDFS browser: what courses use Hue for."""

import posixpath
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import ipywidgets

from hadooplab.checks.tables.table import Table
from hadooplab.engines import api
from hadooplab.engines.hadoop import listing
from hadooplab.engines.hive import frames, tables
from hadooplab.engines.hive.session import Refused, Reply
from hadooplab.notebook import hive_cells, render
from hadooplab.sandbox.errors import LabError

_SHOWN_ROWS = 100
_UP = ".."
_FILL = {"width": "auto"}


def query_editor() -> None:
    """Open an editor for Hive. It has a session of its own, so cells can run beside it."""
    instead = "In JupyterLab, this is a query editor with a table browser and a file browser."
    render.show_widget(Editor().widget, instead)


def _html(*bundles: render.Bundle) -> str:
    """As the notebook would show them, for a widget's panel."""
    return render.html("panel", bundles=bundles)


class Editor:
    def __init__(self) -> None:
        self.tables = TableBrowser(self._offer)
        self._own = frames.OwnSession()
        self.files = FileBrowser(self._own.get(len).substitute("/user/${system:user.name}"))
        self.text = ipywidgets.Textarea(
            placeholder="SHOW TABLES;", tooltip="Your query", rows=8, layout=_FILL
        )
        self.text.add_class("hl-code")
        self.run_button = ipywidgets.Button(description="Run", button_style="primary")
        self.stop_button = ipywidgets.Button(description="Stop", disabled=True)
        self.history = ipywidgets.Dropdown(description="Earlier", layout={"flex": "1"})
        self.result = ipywidgets.HTML(_html())
        self._runner: Runner | None = None
        self.run_button.on_click(lambda _: self.start())
        self.stop_button.on_click(lambda _: self.stop())
        self.history.observe(lambda change: self._offer(change.new or self.text.value), "value")
        side = ipywidgets.Tab(
            [self.tables.widget, self.files.widget],
            titles=["Tables", "Files"],
            layout={"flex": "0 0 21em", "min_width": "0"},
        )
        bar = ipywidgets.HBox([self.run_button, self.stop_button, self.history])
        main = ipywidgets.VBox(
            [self.text, bar, self.result], layout={"flex": "1", "min_width": "0"}
        )
        self.widget = ipywidgets.HBox([side, main])

    def start(self) -> threading.Thread:
        """On a thread, so that the kernel is free to hear Stop."""
        self.run_button.disabled, self.stop_button.disabled = True, False
        self.result.value = _html({"text/plain": "Running…"})
        thread = threading.Thread(target=self._run, args=[self.text.value], daemon=True)
        thread.start()
        return thread

    def stop(self) -> None:
        if self._runner:
            self._runner.session.deadline = time.monotonic()

    def _offer(self, script: str) -> None:
        self.text.value = script

    def _run(self, script: str) -> None:
        shown: list[render.Bundle] = []
        began = time.monotonic()
        try:
            self._runner = Runner(self._own, shown.append)
            self._runner.run(script)
            shown.append({"text/plain": f"Done in {time.monotonic() - began:.1f} seconds."})
        except TimeoutError:
            shown.append({"text/plain": "The query was stopped."})
        except LabError as error:
            shown.append({"text/plain": str(error)})
        finally:
            if self._runner:
                self._runner.session.deadline, self._runner = None, None
            self.result.value = _html(*shown)
            self.run_button.disabled, self.stop_button.disabled = False, True
        earlier = [text for _, text in self.history.options if text and text != script]
        labelled = [(" ".join(text.split())[:80], text) for text in (script, *earlier)]
        self.history.options = [("", ""), *labelled]
        self.tables.refresh()


class Runner(hive_cells.Cell):
    shown_rows = _SHOWN_ROWS

    def __init__(self, own: frames.OwnSession, show: Callable[[render.Bundle], None]) -> None:
        self._show = show
        super().__init__(own)

    def show(self, bundle: render.Bundle) -> None:
        self._show(bundle)


class TableBrowser:
    def __init__(self, offer: Callable[[str], None]) -> None:
        self.names = ipywidgets.Select(tooltip="Tables", rows=8, layout=_FILL)
        self.details = ipywidgets.HTML()
        self._own = frames.OwnSession()
        self._lock = threading.RLock()  # a query's thread refreshes the list too
        refresh = ipywidgets.Button(description="Refresh", layout=_FILL)
        sample = ipywidgets.Button(description="Start a query", layout=_FILL)
        refresh.on_click(lambda _: self.refresh())
        sample.on_click(lambda _: self._sample(offer))
        self.names.observe(lambda _: self._describe(), "value")
        self.widget = ipywidgets.VBox(
            [self.names, ipywidgets.HBox([sample, refresh]), self.details]
        )
        self.refresh()

    def refresh(self) -> None:
        with self._lock:
            try:
                listed = [
                    (table if database == "default" else f"{database}.{table}", (database, table))
                    for database in self._column("SHOW DATABASES")
                    for table in self._column(f"SHOW TABLES IN `{database}`")
                ]
            except (LabError, Refused) as error:
                self.details.value = _html({"text/plain": str(error)})
                return
            chosen = self.names.value
            self.names.options = listed
            self.names.value = chosen if chosen in dict(listed).values() else None
            self._describe()

    def _column(self, statement: str) -> list[str]:
        return [str(row[0]) for row in self._own.get(len).execute(statement, Reply()).rows]

    def _sample(self, offer: Callable[[str], None]) -> None:
        if self.names.value:
            name = "`{}`.`{}`".format(*self.names.value).removeprefix("`default`.")
            offer(f"SELECT *\nFROM {name}\nLIMIT 10;")

    def _describe(self) -> None:
        self.details.value = ""
        with self._lock, suppress(LabError, Refused):  # it may have been dropped since
            if self.names.value and (
                table := tables.describe(self._own.get(len), ".".join(self.names.value))
            ):
                parts = {f"{name} (partition)": t for name, t in table.partition_columns.items()}
                columns = Table(["column", "type"], list((table.columns | parts).items()))
                facts = [table.kind.replace("_", " ").lower(), table.format, table.location]
                caption = ", ".join(filter(None, facts))
                self.details.value = _html(
                    render.bundle("table", "", table=columns, caption=caption)
                )


class FileBrowser:
    def __init__(self, home: str) -> None:
        self.path = ipywidgets.Text(
            tooltip="A folder in HDFS", continuous_update=False, layout=_FILL
        )
        self.entries = ipywidgets.Select(tooltip="Its files", rows=8, layout=_FILL)
        self.preview = ipywidgets.HTML().add_class("hl-lines")
        self.path.observe(lambda _: self._list(), "value")
        self.entries.observe(lambda change: self._open(change.new), "value")
        self.widget = ipywidgets.VBox([self.path, self.entries, self.preview])
        self.path.value = home

    def _list(self) -> None:
        done = _dfs("-ls", self.path.value)
        entries = [(_UP, f"{posixpath.dirname(self.path.value.rstrip('/')).rstrip('/')}/")]
        for each in listing.entries(done.stdout):
            name = posixpath.basename(each.path)
            if each.is_folder:
                entries.append((f"{name}/", f"{each.path}/"))
            else:
                entries.append((f"{name} ({each.size:,} B)", each.path))
        self.entries.value = None
        self.entries.options = entries
        self.preview.value = _html({"text/plain": done.stderr}) if done.returncode else ""

    def _open(self, path: str | None) -> None:
        if path is None:
            return
        if path.endswith("/"):
            self.path.value = path.rstrip("/") or "/"
            return
        done = _dfs("-head", path)
        text = "This file is not text." if "\0" in done.stdout else done.stdout.replace("\x01", "␁")
        self.preview.value = _html({"text/plain": text or done.stderr or "This file is empty."})


def _dfs(option: str, path: str) -> subprocess.CompletedProcess[str]:
    return api.run(["hdfs", "dfs", option, listing.literal(path or "/")], check=False)
