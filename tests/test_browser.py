"""`hadooplab lab`, in a real browser."""

import re
import socket
import subprocess

import pytest
from playwright.sync_api import expect
from support import EAVESDROP, eventually, unique, write_notebook

from hadooplab.course import pages
from hadooplab.sandbox.machine import free_port


@pytest.fixture
def notebook(lab, course, open_notebook):
    lab.cli("down")
    write_notebook(lab.folder / "00_start_here.ipynb", course.lesson("00_start_here"))
    list(pages.place(course.lesson("00_start_here"), lab.folder))
    for kind in ("JUPYTERLAB_SETTINGS", "JUPYTERLAB_WORKSPACES", "JUPYTER_DATA", "JUPYTER_CONFIG"):
        lab.variables[f"{kind}_DIR"] = str(lab.folder.parent / kind)
    port, token = free_port([], []), unique()
    options = [f"--port={port}", f"--IdentityProvider.token={token}", "--no-browser"]
    options += [f"--ServerApp.root_dir={lab.folder}"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with lab.spawn("lab", *options, **quiet) as server:
        try:
            eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            yield open_notebook(f"http://localhost:{port}/?token={token}")  # it finds lesson 00
        finally:
            server.terminate()


def visit_the_map_and_the_glossary(notebook):
    page = notebook.page
    course_map = notebook.run("show_course").get_by_role("figure", name="Course map")
    expect(course_map.get_by_role("row", name="Start here")).to_contain_text("1 of 3")
    notebook.run("seed = 0")
    page.get_by_role("link", name="Glossary").click()
    expect(page.get_by_role("heading", name="Glossary")).to_be_visible()
    page.locator(".jp-MarkdownViewer").get_by_role("link", name="00").first.click()
    expect(page.get_by_role("heading", name="Glossary")).to_be_hidden()
    page.locator(".jp-DirListing-item", has_text="commands.md").dblclick()
    expect(page.get_by_role("heading", name="Command sheet")).to_be_visible()
    page.get_by_role("tab", name="00_start_here.ipynb").click()


def test_a_wrong_answer_a_hint_a_pass_and_an_interrupted_job(notebook, lab):
    notebook.wait()
    eventually(lambda: lab.daemons()["nodemanager"]["state"] == "running")  # and no cell has run
    expect(notebook.run("progress()", f"{EAVESDROP}  # progress()")).to_contain_text("heard: 0")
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
    notebook.run("exercise: many-disks", "# the marker is gone")
    expect(notebook.run('check("many-disks")')).to_contain_text("Run the answer cell first")
    expect(notebook.run("progress()", "progress()")).to_contain_text("1 of 3 points")
    visit_the_map_and_the_glossary(notebook)

    cell = notebook.run("show_blocks", 'hadooplab.try_layouts("books/frankenstein.txt", "slid")')
    expect(cell).to_contain_text("826.7 KB on disk")
    cell.get_by_role("slider").last.press("ArrowLeft")
    expect(cell).to_contain_text("413.4 KB on disk")

    name = unique()
    lab.sh(f"echo x | hdfs dfs -put - {name}.txt")
    job = f"mapred streaming -input {name}.txt -output {name} -mapper 'sleep 600'"
    for start in ("%%bash -e\n", "!"):
        cell = notebook.run("ls books", f"{start}{job} # ls books")
        expect(cell).to_contain_text("Job running")
        language = "python" if start == "!" else "shell"
        expect(cell.locator(".cm-content")).to_have_attribute("data-language", language)
        link = cell.get_by_role("link").first.get_attribute("href")
        notebook.command("notebook:interrupt-kernel")
        expect(cell).to_contain_text("Job stopped")
        application = re.search(r"application_\w+", link)[0]
        eventually(lambda application=application: lab.final_state(application) == "KILLED")
        lab.sh(f"hdfs dfs -rm -r -f {name}")
        notebook.wait()
        expect(notebook.run("ls books", "!hdfs dfs -ls -d /tmp # ls books")).to_contain_text("drwx")
