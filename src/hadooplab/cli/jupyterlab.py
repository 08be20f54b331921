"""Opening the course in JupyterLab."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import quote

from hadooplab.course.copy import lesson_ids, notebooks_folder
from hadooplab.course.course import Course
from hadooplab.engines import api
from hadooplab.sandbox.shell import interactive_bash

_HERE = Path(__file__).parent


def open_lab(options: Sequence[str]) -> NoReturn:
    # Errors and downloads come first, since Jupyter would log a config file's error and go on.
    notebooks_folder(Course.current())
    config = f"--config={_HERE}/jupyter_config.py"
    command = [sys.executable, "-P", "-m", "jupyterlab", config, *options]
    os.execve(sys.executable, command, api.environment())


def configure(config: Any) -> None:
    """Also for servers that others start, as Binder does. The command line overrides this."""
    course = Course.current()
    folder = notebooks_folder(course)
    ids = lesson_ids(folder, course)
    first = min((file.name for file in folder.glob("*.ipynb") if file.stem in ids), default="")
    os.environ.update(api.environment())
    if os.environ.get("HADOOPLAB_COURSE"):
        os.environ["HADOOPLAB_COURSE"] = str(course.root)  # it may have been a relative path
    config.ServerApp.root_dir = str(folder)
    config.ServerApp.terminado_settings = {"shell_command": interactive_bash(os.environ)}
    config.ServerApp.allow_root = True
    # Else any local user could subscribe to a kernel's outputs.
    config.MappingKernelManager.transport_encryption = "auto"
    config.ServerApp.session_manager_class = "hadooplab.notebook.head_start.Sessions"
    for app in (config.ServerApp, config.LabApp, config.JupyterNotebookApp):
        app.default_url = f"/lab/tree/{quote(first)}"
    config.LabApp.app_settings_dir = str(_HERE / "lab_settings")
    config.LabApp.extra_labextensions_path = [str(_HERE / "lab_extensions")]
    config.LabApp.news_url = None
    config.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
    config.LabApp.extension_manager = "readonly"
    if not os.environ.get("HADOOPLAB_KEEP_KERNELS"):
        config.ServerApp.jpserver_extensions.update({"hadooplab.notebook.idle_kernels": True})
    if os.environ.get("HADOOPLAB_PROXY_PAGES"):
        config.ServerApp.jpserver_extensions.update({"hadooplab.notebook.page_proxy": True})
