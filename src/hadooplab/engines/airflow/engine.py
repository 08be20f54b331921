"""Airflow as a record for the sandbox: a Python of its own, and an empty database to copy."""

import os
from collections.abc import Mapping
from pathlib import Path
lazy import shutil
lazy import subprocess

from hadooplab.sandbox.errors import LabError
from hadooplab.sandbox.packages import Package
from hadooplab.sandbox.places import Places
from hadooplab.sandbox.records import Site, Tool

DATABASE = "airflow.db"
PACKAGE = Package(
    "Airflow",
    conda=("python=3.14",),  # Airflow 3.4 declares that it does not run on 3.15
    requirements=Path(__file__).with_name("requirements.txt"),
)

_ENTERED = "HADOOPLAB_AIRFLOW"


def _migrate(folder: Path) -> None:
    home = folder / "home"
    done = subprocess.run(
        [folder / "bin/python", "-I", "-m", "airflow", "db", "migrate"],
        env={"AIRFLOW_HOME": str(home), "HOME": str(home), "PATH": os.defpath},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise LabError(f"Airflow could not make its database:\n{done.stderr[-1000:]}")
    # The rest of that home holds generated keys, which each learner should have to themselves.
    (home / DATABASE).rename(folder / DATABASE)
    shutil.rmtree(home)


def _fetch(places: Places) -> None:
    PACKAGE.fetch(places, then=_migrate)


def _enter(site: Site, folder: Path, base: Mapping[str, str]) -> dict[str, str]:
    """Variables that were set before ours may name a real installation's database."""
    if _ENTERED in base:
        return dict(base)
    return {k: v for k, v in base.items() if not k.startswith("AIRFLOW")} | {_ENTERED: "1"}


ENGINE = Tool(
    name="airflow",
    fetch=_fetch,
    enter=_enter,
    commands=("airflow",),
    launcher="hadooplab.engines.airflow.launcher",
)
