"""Opening the course in JupyterLab."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote

from hadooplab.course.course import Course
from hadooplab.engines import api
from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.shell import interactive_bash


def open_lab(course: Course, options: Sequence[str]) -> NoReturn:
    folder = course.root / "notebooks"
    first = min(folder.glob("*.ipynb"), default=None)
    if first is None:
        raise LabError(f"There are no notebooks in {folder}. Run `hadooplab build`.")
    environment = api.environment() | {"HADOOPLAB_COURSE": str(course.root)}
    settings = {
        "ServerApp.root_dir": folder,
        "LabApp.default_url": f"/lab/tree/{quote(first.name)}",
        "ServerApp.terminado_settings": {"shell_command": interactive_bash(environment)},
        "ServerApp.allow_root": True,
        "LabApp.app_settings_dir": Path(__file__).with_name("lab_settings"),
        "LabApp.news_url": None,
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "LabApp.extension_manager": "readonly",
    }
    given = " ".join(options).replace("--allow-root", "ServerApp.allow_root")
    defaults = [f"--{name}={value}" for name, value in settings.items() if name not in given]
    command = [sys.executable, "-m", "jupyterlab", *defaults, *options]
    os.execve(sys.executable, command, environment)
