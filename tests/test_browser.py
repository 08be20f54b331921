"""`hadooplab lab`, in a real browser."""

import re
import shutil
import socket
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright
from support import eventually, unique, write_notebook

from hadooplab.sandbox.machine import free_port

KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
PATIENCE_MS = 120_000


class Notebook:
    def __init__(self, page):
        self.page = page

    def wait(self):
        self.page.wait_for_function(f"{KERNEL}?.status == 'idle'")

    def command(self, name):
        self.page.evaluate("name => { jupyterapp.commands.execute(name) }", name)

    def run(self, holding, retyped=None):
        """Run the cell whose text holds `holding`, and return it."""
        self.page.evaluate(
            """async ([holding, retyped]) => {
                const book = jupyterapp.shell.currentWidget.content;
                book.activeCellIndex = book.widgets.findIndex(({model}) =>
                    model.type == 'code' && model.sharedModel.getSource().includes(holding));
                if (retyped) book.activeCell.model.sharedModel.setSource(retyped);
                await book.scrollToItem(book.activeCellIndex, 'center');
            }""",
            [holding, retyped],
        )
        self.command("notebook:run-cell")
        return self.page.locator(".jp-Cell.jp-mod-active")


@pytest.fixture
def notebook(lab, course):
    write_notebook(lab.folder / "00_start_here.ipynb", course.lesson("00_start_here"))
    for kind in ("JUPYTERLAB_SETTINGS", "JUPYTERLAB_WORKSPACES", "JUPYTER_DATA", "JUPYTER_CONFIG"):
        lab.variables[f"{kind}_DIR"] = str(lab.folder.parent / kind)
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    assert browser, "this test needs chromium or google-chrome on PATH"
    port, token = free_port([], []), unique()
    options = [f"--port={port}", f"--IdentityProvider.token={token}", "--no-browser"]
    options += [f"--ServerApp.root_dir={lab.folder}", "--LabApp.expose_app_in_browser=True"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with lab.spawn("lab", *options, **quiet) as server, sync_playwright() as playwright:
        try:
            eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            page = playwright.chromium.launch(executable_path=browser).new_page()
            page.set_default_timeout(PATIENCE_MS)
            expect.set_options(timeout=PATIENCE_MS)
            page.goto(f"http://localhost:{port}/?token={token}")  # it must open lesson 00 itself
            yield Notebook(page)
        finally:
            server.terminate()


def test_a_wrong_answer_a_hint_a_pass_and_an_interrupted_job(notebook, lab):
    notebook.wait()
    notebook.run("seed = 0")
    expect(notebook.run("start_lesson")).to_contain_text("Ready.")

    answer = (
        "# exercise: many-disks\ndef hours_to_read(t, d):\n    return t * 1e6 / 200 / 3600 {} d"
    )
    notebook.run("exercise: many-disks", answer.format("*"))
    cell = notebook.run('check("many-disks")')
    expect(cell).to_contain_text("More disks make your time longer")
    for step in ("Hint 1 of 2", "Hint 2 of 2"):
        cell.get_by_role("button", name="Hint").click()
        expect(cell).to_contain_text(step)

    cell = notebook.run("progress()", 'solution("many-disks")  # progress()')
    expect(cell).to_contain_text("You have not passed this one yet")
    expect(cell).not_to_contain_text("3600")

    notebook.run("exercise: many-disks", answer.format("/"))
    cell = notebook.run('check("many-disks")')
    expect(cell).to_contain_text("Passed")
    cell.get_by_role("button", name="Compare with the model answer").click()
    expect(cell).to_contain_text("return seconds / 3600 / disks")
    expect(notebook.run("progress()", "progress()")).to_contain_text("1 of 3 points")

    name = unique()
    lab.sh(f"echo x | hdfs dfs -put - {name}.txt")
    job = f"mapred streaming -input {name}.txt -output {name} -mapper 'sleep 600'"
    for start in ("%%bash -e\n", "!"):
        cell = notebook.run("ls books", f"{start}{job} # ls books")
        expect(cell).to_contain_text("Job running")
        link = cell.get_by_role("link").first.get_attribute("href")
        notebook.command("notebook:interrupt-kernel")
        expect(cell).to_contain_text("Job stopped")
        application = re.search(r"application_\w+", link)[0]
        eventually(lambda application=application: lab.final_state(application) == "KILLED")
        lab.sh(f"hdfs dfs -rm -r -f {name}")
        notebook.wait()
        expect(notebook.run("ls books", "!hdfs dfs -ls -d /tmp # ls books")).to_contain_text("drwx")
